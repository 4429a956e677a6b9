//! Probability over time, on as many scales as it needs.
//!
//! Mass that has met only fixed times stays at exact times, so that ties fall as the manual says.
//! Mass that has met a random time is smooth on that time's scale, and lies on the level of the
//! mesh that suits it. Adding two times gives the coarser of their levels. So a call of 200 ms and
//! a wait of an hour each cost a few dozen points.

use super::mesh::Mesh;
use super::strip::{Strip, merge, size};
use crate::exact::drift::{Drift, Mass, sum, total, weighted};
use crate::model::ties;
use crate::model::units::Seconds;

/// Points that are kept past a limit, so that the density just before it is read from both sides.
const OVERHANG: i64 = 8;

/// Where requests are in time. If it holds a [`Memory`](crate::exact::drift::Memory) in place of
/// each mass, it is a kernel: the times that they are about to spend.
#[derive(Debug, Clone, Default)]
pub struct Measure {
    pub atoms: Vec<(Seconds, Mass)>,
    pub strips: Vec<Strip>,
}

impl Measure {
    pub fn at(time: Seconds, mass: Mass) -> Self {
        Self {
            atoms: vec![(time, mass)],
            strips: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.atoms.is_empty() && self.strips.is_empty()
    }

    pub fn masses(&self) -> impl Iterator<Item = Mass> {
        let of_strips = self.strips.iter().flat_map(|strip| &strip.masses);
        let of_atoms = self.atoms.iter().map(|(_, mass)| mass);
        of_atoms.chain(of_strips).copied()
    }

    pub fn mass(&self) -> Mass {
        self.masses().fold([0.0; 2], sum)
    }

    /// The same mass, all at time 0.
    pub fn untimed(&self) -> Self {
        Self::at(Seconds::ZERO, self.mass())
    }

    pub fn add(&mut self, mut other: Self) {
        if self.is_empty() {
            *self = other;
        } else {
            self.atoms.append(&mut other.atoms);
            self.strips.append(&mut other.strips);
        }
        self.tidy();
    }

    /// Puts its parts in order, and joins those that meet.
    fn tidy(&mut self) {
        merge(&mut self.strips);
        self.atoms.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        self.atoms.dedup_by(|later, kept| {
            let is_tie = ties::are_tied(later.0.0, kept.0.0);
            if is_tie {
                kept.1 = sum(kept.1, later.1);
            }
            is_tie
        });
    }

    /// With each state's mass times its own factor.
    pub fn weighted(mut self, factors: [f64; 2]) -> Self {
        if factors == [0.0; 2] {
            return Self::default();
        }

        let of_strips = self.strips.iter_mut().flat_map(|strip| &mut strip.masses);
        let of_atoms = self.atoms.iter_mut().map(|(_, mass)| mass);
        for mass in of_atoms.chain(of_strips) {
            *mass = weighted(*mass, factors);
        }
        self
    }

    /// Its part with these shares of each state's mass, which it keeps as it is.
    pub fn share(&self, shares: [f64; 2]) -> Self {
        if shares == [0.0; 2] {
            return Self::default();
        }
        self.clone().weighted(shares)
    }

    /// Where this mass is after the times of `kernel`. Strips end a little past `limit`.
    pub fn after(&self, kernel: &Self, drift: Drift, limit: Seconds, mesh: &Mesh) -> Self {
        let mut moved = Self::default();
        if self.is_empty() {
            return moved;
        }

        mesh.charge(1000 + self.atoms.len() * kernel.atoms.len() * 500);
        for &(time, mass) in &self.atoms {
            let shifted = |&(by, memory): &(Seconds, Mass)| (time + by, drift.apply(mass, memory));
            moved.atoms.extend(kernel.atoms.iter().map(shifted));
        }

        let all = self.strips.iter().chain(&kernel.strips);
        let mut levels: Vec<i32> = all.map(|strip| strip.level).collect();
        levels.sort_unstable();
        levels.dedup();

        // Each pair of parts meets on the level of the coarser one.
        let mut finer = self.atoms_before(limit);
        let mut finer_kernel = kernel.atoms_before(limit);
        for level in levels {
            let last = (limit.0 / mesh.step(level)).min(1e18) as i64 + OVERHANG;
            let mut convolve = |sources: &[Strip], kernels: &[Strip]| {
                for source in sources {
                    let each = |kernel| source.convolved(kernel, drift, last, mesh);
                    moved.strips.extend(kernels.iter().filter_map(each));
                }
            };

            let own = self.on_level(level);
            let of_kernel = kernel.on_level(level);
            if !of_kernel.is_empty() {
                convolve(finer.coarsened(level, mesh), of_kernel);
            }
            finer_kernel.strips.extend_from_slice(of_kernel);
            if !own.is_empty() {
                convolve(own, finer_kernel.coarsened(level, mesh));
            }
            if kernel
                .strips
                .last()
                .is_some_and(|strip| strip.level > level)
            {
                finer.strips.extend_from_slice(own);
            }
        }

        moved.tidy();
        moved
    }

    /// Gives the times and masses of a sum that stands for an integral over `range`, of a function
    /// that is smooth between the rising `knots`. Every atom is given, wherever it is.
    pub fn integrate(
        &self,
        range: [Seconds; 2],
        knots: &[Seconds],
        mesh: &Mesh,
        mut each: impl FnMut(Seconds, Mass),
    ) {
        for &(time, mass) in &self.atoms {
            each(time, mass);
        }
        for strip in &self.strips {
            strip.integrate(range, knots, mesh, &mut each);
        }
    }

    /// The probability that has not reached `limit`.
    pub fn total_before(&self, limit: Seconds, mesh: &Mesh) -> f64 {
        let mut before = 0.0;
        self.integrate([EARLIEST, limit], &[], mesh, |time, mass| {
            if !time.reaches(limit) {
                before += total(mass);
            }
        });
        before
    }

    /// Its parts before `time`, and from there on.
    pub fn split(&self, time: Seconds, mesh: &Mesh) -> [Self; 2] {
        let (late, early) = self.atoms.iter().partition(|atom| atom.0.reaches(time));
        let sides = [(early, [EARLIEST, time]), (late, [time, Seconds::INFINITE])];

        sides.map(|(atoms, range)| {
            let parts = self
                .strips
                .iter()
                .filter_map(|strip| strip.part(range, mesh));
            let mut strips = parts.collect();
            merge(&mut strips);
            Self { atoms, strips }
        })
    }

    /// Drops what holds less than `negligible` a point, and returns how much that was.
    pub fn trim(&mut self, negligible: f64) -> f64 {
        let slight = |atom: &mut (Seconds, Mass)| size(atom.1) <= negligible;
        let of_atoms = self.atoms.extract_if(.., slight).map(|atom| size(atom.1));
        let of_strips = self.strips.iter_mut().map(|strip| strip.trim(negligible));

        let dropped = of_atoms.chain(of_strips).sum();
        self.strips.retain(|strip| !strip.masses.is_empty());
        dropped
    }

    /// Moves up a level what has become smooth, but for ripples near where `trim` cuts it.
    pub fn relax(&mut self, negligible: f64, limit: Seconds, mesh: &Mesh) {
        let mut coarser = Self::default();
        let is_too_fine = |strip: &mut Strip| strip.is_too_fine(negligible * 1e3, limit, mesh);
        for strip in self.strips.extract_if(.., is_too_fine) {
            coarser.strips.push(strip.coarsened(strip.level + 1, mesh));
        }
        if !coarser.is_empty() {
            self.add(coarser);
        }
    }

    fn on_level(&self, level: i32) -> &[Strip] {
        let start = self.strips.partition_point(|strip| strip.level < level);
        let end = self.strips.partition_point(|strip| strip.level <= level);
        &self.strips[start..end]
    }

    fn atoms_before(&self, limit: Seconds) -> Self {
        let atoms = self.atoms.iter().filter(|atom| !atom.0.reaches(limit));
        Self {
            atoms: atoms.copied().collect(),
            strips: Vec::new(),
        }
    }

    /// Moves everything to one level, which no strip is above.
    fn coarsened(&mut self, level: i32, mesh: &Mesh) -> &[Strip] {
        for strip in self.strips.iter_mut().filter(|strip| strip.level < level) {
            *strip = strip.coarsened(level, mesh);
        }
        for (time, mass) in self.atoms.drain(..) {
            let mut strip = Strip::across([time; 2], level, mesh);
            strip.deposit(time.0 / mesh.step(level), mass);
            self.strips.push(strip);
        }

        merge(&mut self.strips);
        &self.strips
    }
}

/// Before any mass. Interpolation spreads some of it to a little before 0.
const EARLIEST: Seconds = Seconds(f64::NEG_INFINITY);
