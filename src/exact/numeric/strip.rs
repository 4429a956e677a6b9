//! Mass on a row of neighbouring points of one level of the mesh.

use super::mesh::{Mesh, neighbours};
use crate::exact::drift::{Drift, Mass, scaled, sum};
use crate::model::units::Seconds;
use crate::simd::vectorised;

/// Strips with no more empty points than this between them are one.
const WIDEST_GAP: i64 = 4;

#[derive(Debug, Clone)]
pub struct Strip {
    pub level: i32,
    /// The number of its first point, counted from time 0.
    pub first: i64,
    pub masses: Vec<Mass>,
}

impl Strip {
    /// An empty one that can take mass at any time in this range.
    pub fn across(range: [Seconds; 2], level: i32, mesh: &Mesh) -> Self {
        let [from, to] = range.map(|time| neighbours(time.0 / mesh.step(level)));
        let (first, _) = from[0];
        let (last, _) = to[3];
        Self {
            level,
            first,
            masses: vec![[0.0; 2]; (last - first + 1) as usize],
        }
    }

    /// Shares a mass among the points around a place, which is counted in steps.
    #[inline(always)]
    pub fn deposit(&mut self, place: f64, mass: Mass) {
        for (point, weight) in neighbours(place) {
            // Only rounding at an end of the range can put a point outside, with no weight.
            if let Some(ours) = self.masses.get_mut((point - self.first) as usize) {
                *ours = sum(*ours, scaled(mass, weight));
            }
        }
    }

    /// The number of the point after its last.
    pub fn end(&self) -> i64 {
        self.first + self.masses.len() as i64
    }

    /// The times between which its density is not 0.
    fn reach(&self, mesh: &Mesh) -> [Seconds; 2] {
        [self.first - 2, self.end() + 1].map(|point| Seconds(point as f64 * mesh.step(self.level)))
    }

    /// Takes in a strip that starts no earlier, if it is near enough to be one with this.
    fn absorb(&mut self, later: &Self) -> bool {
        if self.level != later.level || later.first > self.end() + WIDEST_GAP {
            return false;
        }

        let length = self.end().max(later.end()) - self.first;
        self.masses.resize(length as usize, [0.0; 2]);
        let overlap = &mut self.masses[(later.first - self.first) as usize..];
        for (ours, theirs) in overlap.iter_mut().zip(&later.masses) {
            *ours = sum(*ours, *theirs);
        }
        true
    }

    /// Where this mass is after the times of `kernel`, up to the point numbered `last`.
    pub fn convolved(&self, kernel: &Self, drift: Drift, last: i64, mesh: &Mesh) -> Option<Self> {
        let first = self.first + kernel.first;
        let room = usize::try_from(last - first).ok()? + 1;
        let length = room.min(self.masses.len() + kernel.masses.len() - 1);
        mesh.charge(200 + self.masses.len().min(length) * kernel.masses.len().min(length) * 4);

        let settle = |&mass: &Mass| drift.apply(mass, [0.0, 1.0]);
        let settled: Vec<Mass> = self.masses.iter().map(settle).collect();
        let mut masses = vec![[0.0; 2]; length];
        vectorised!({
            let sources = self
                .masses
                .as_flattened()
                .iter()
                .zip(settled.as_flattened());
            for (shift, &[kept, forgotten]) in kernel.masses.iter().enumerate().take(length) {
                let targets = masses[shift..].as_flattened_mut();
                for (target, (mass, settled)) in targets.iter_mut().zip(sources.clone()) {
                    *target += mass * kept + settled * forgotten;
                }
            }
        });
        Some(Self {
            level: self.level,
            first,
            masses,
        })
    }

    /// The same mass on a level that is no finer.
    pub fn coarsened(&self, level: i32, mesh: &Mesh) -> Self {
        mesh.charge(self.masses.len() * 50);
        let ratio = libm::scalbn(1.0, self.level - level);
        let ends = [self.first, self.end() - 1];
        let range = ends.map(|point| Seconds(point as f64 * mesh.step(self.level)));

        let mut coarser = Self::across(range, level, mesh);
        for (point, &mass) in (self.first..).zip(&self.masses) {
            coarser.deposit(point as f64 * ratio, mass);
        }
        coarser
    }

    /// Its part within a range.
    pub fn part(&self, [from, to]: [Seconds; 2], mesh: &Mesh) -> Option<Self> {
        let [first, last] = self.reach(mesh);
        let range = [from.max(first), to.min(last)];
        if range[0] >= range[1] {
            return None;
        }

        let step = mesh.step(self.level);
        let mut part = Self::across(range, self.level, mesh);
        self.integrate(range, &[], mesh, |time, mass| {
            part.deposit(time.0 / step, mass)
        });
        Some(part)
    }

    /// Gives the times and masses of a sum that stands for an integral over `from..to`, of a
    /// function that is smooth between the rising `knots`.
    pub fn integrate(
        &self,
        [from, to]: [Seconds; 2],
        knots: &[Seconds],
        mesh: &Mesh,
        mut each: impl FnMut(Seconds, Mass),
    ) {
        let step = mesh.step(self.level);
        let [first, last] = self.reach(mesh);
        let range = [from.max(first), to.min(last)];
        let knots = &knots[knots.partition_point(|&knot| knot <= range[0])..];

        mesh.nodes(range, knots.iter().copied(), self.level, |time, width| {
            let mut density = [0.0; 2];
            for (point, weight) in neighbours(time.0 / step) {
                let mass = self.masses.get((point - self.first) as usize);
                density = sum(density, scaled(mass.copied().unwrap_or_default(), weight));
            }
            each(time, scaled(density, width / step));
        });
    }

    /// Whether half as many points would do, as they do for a sum of many times. What lies past
    /// `limit` does not count.
    pub fn is_too_fine(&self, negligible: f64, limit: Seconds, mesh: &Mesh) -> bool {
        // A fourth difference is the fourth power of the step over the scale of the density.
        let ratio = (6.0 / mesh.fineness).min(1.0);
        let tolerance = ratio * ratio * ratio * ratio;
        let is_smooth = |five: &[Mass]| {
            (0..2).all(|state| {
                let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|point| five[point][state]);
                (a + e - 4.0 * (b + d) + 6.0 * c).abs() <= tolerance * c + negligible
            })
        };
        let before = limit.0 / mesh.step(self.level) - self.first as f64;
        let points = &self.masses[..self.masses.len().min(before as usize)];
        points.len() as f64 > 12.0 * mesh.fineness && points.windows(5).all(is_smooth)
    }

    /// Drops the ends that hold less than `negligible` a point, and returns what they held.
    pub fn trim(&mut self, negligible: f64) -> f64 {
        let counts = |mass: &Mass| size(*mass) > negligible;
        let end = self.masses.iter().rposition(counts).map_or(0, |at| at + 1);
        let start = self.masses.iter().position(counts).unwrap_or(0);

        let tail: f64 = self.masses.drain(end..).map(size).sum();
        let head: f64 = self.masses.drain(..start).map(size).sum();
        self.first += start as i64;
        head + tail
    }
}

/// Interpolation can leave a point with a little less than no mass.
pub fn size([up, down]: Mass) -> f64 {
    up.abs() + down.abs()
}

/// Puts strips in order of level and time, and joins those that meet.
pub fn merge(strips: &mut Vec<Strip>) {
    strips.sort_by_key(|strip| (strip.level, strip.first));
    strips.dedup_by(|later, kept| kept.absorb(later));
}
