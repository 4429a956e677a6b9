//! The policies to search, and the services that each must hold for.

use super::exported::{as_exported, first_difference};
use super::goal::Goal;
use super::round_values;
use crate::error::{Result, bail};
use crate::libraries::export::Library;
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::units::Seconds;
use crate::scenario::dimension::Dimension;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::{AnyKey, Scope, Section, any_keys};
use crate::scenario::keys::policy::{self, *};
use crate::scenario::keys::{default_value, limit, service, task};
use crate::study::bisect::first_where;
use crate::study::task::case::TaskCase;
use rustc_hash::FxHashMap;

/// The keys of a task that are the user's to choose, rather than facts about the job.
pub static TASK_CHOICES: &[&AnyKey] =
    any_keys![task::KICKS, task::KICK_INTERVAL, task::REASKS, task::VERIFY];

pub struct Space {
    /// The user's grid, with lists for the keys that were left out.
    pub grid: Grid,
    pub is_task: bool,
    shapes: Vec<Shape>,
    library: Option<&'static Library>,
    /// The keys that were left out, and for which round values are searched.
    left_out: Vec<&'static AnyKey>,
    /// No service gives a reason to prefer one delay to another.
    delays_are_moot: bool,
}

/// A policy apart from its attempts.
struct Shape {
    /// Its row for each service in doubt, at the grid's first attempt cap.
    doubts: Vec<usize>,
    /// From those rows to the rows of its attempt caps, fewest first.
    caps: Vec<usize>,
}

/// One policy: a shape, and one of its caps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub shape: usize,
    pub cap: usize,
}

impl Candidate {
    pub const FIRST: Self = Self { shape: 0, cap: 0 };

    pub fn with_cap(self, cap: usize) -> Self {
        Self { cap, ..self }
    }

    pub fn with_fewer_attempts(self) -> Option<Self> {
        Some(self.with_cap(self.cap.checked_sub(1)?))
    }
}

impl Space {
    pub fn new(given: &Grid, goal: &Goal, library: Option<&'static Library>) -> Result<Self> {
        // With many services in doubt, a grid may have room only for the usual delays.
        let (grid, left_out) = widened(given, round_values::room(given, goal), library)
            .or_else(|_| widened(given, round_values::USUAL_ROOM, library))?;
        Self::of(grid, left_out, library)
    }

    /// The same policies, with each of these timeouts that an export can keep to.
    pub fn with_timeouts(&self, timeouts: &str) -> Result<Self> {
        let grid = self.grid.clone().with(&TIMEOUT, timeouts)?;
        let left_out = [&self.left_out[..], &[&TIMEOUT.any]].concat();
        let mut space = Self::of(grid, left_out, self.library)?;

        let shapes = std::mem::take(&mut space.shapes);
        let is_kept = |shape: &Shape| space.timeout_asked_for(shape.doubts[0]).is_none();
        let kept = shapes.into_iter().filter(is_kept).collect();
        space.shapes = kept;
        Ok(space)
    }

    fn of(
        grid: Grid,
        left_out: Vec<&'static AnyKey>,
        library: Option<&'static Library>,
    ) -> Result<Self> {
        let mut shapes = shapes(&grid);
        if left_out.contains(&&MAX_DELAY.any) {
            let longest = grid
                .values(&MAX_DELAY)
                .flatten()
                .map(|cap| cap.for_base(Seconds::ZERO));
            let longest = longest.fold(Seconds::ZERO, Seconds::max);
            shapes.retain(|shape| cap_suits_base(grid.row(shape.doubts[0]), longest));
        }

        let mut delays_are_moot = true;
        for &row in shapes.iter().flat_map(|shape| &shape.doubts) {
            let case = TaskCase::new(grid.row(row))?;
            let mut services = case.task.fallback.iter().chain([&case.request.service]);
            delays_are_moot &=
                services.all(|service| service.is_steady() && !service.gives_hints());
        }

        if let Some(library) = library {
            keep_what_fits(&mut shapes, &grid, library)?;
        }
        let space = Self {
            is_task: describes_a_task(&grid),
            grid,
            shapes,
            library,
            left_out,
            delays_are_moot,
        };
        space.check_hangs_end()?;
        Ok(space)
    }

    /// The user's timeout ends them, but the library may have none.
    fn check_hangs_end(&self) -> Result<()> {
        let rows = self.shapes.iter().flat_map(|shape| &shape.doubts);
        for &row in rows.filter(|&&row| self.timeout_asked_for(row).is_some()) {
            let TaskCase { request, task } = self.case(row);
            let mut services = task.fallback.iter().chain([&request.service]);
            if let Some(library) = self.library
                && services.any(|service| service.check_against(&request.policy).is_err())
            {
                bail!(
                    "{} has no timeout for each call, so a hanging call would never end; set a \
                     deadline",
                    library.name
                );
            }
        }
        Ok(())
    }

    pub fn shapes(&self) -> usize {
        self.shapes.len()
    }

    /// The number of a shape's attempt caps.
    pub fn caps(&self, shape: usize) -> usize {
        self.shapes[shape].caps.len()
    }

    /// The number of those with at most so many attempts.
    pub fn caps_up_to(&self, shape: usize, attempts: f64) -> usize {
        let is_beyond = |cap| self.attempts(Candidate { shape, cap }) > attempts;
        first_where(0..self.caps(shape), is_beyond)
    }

    /// The number of policies.
    pub fn len(&self) -> usize {
        self.shapes.iter().map(|shape| shape.caps.len()).sum()
    }

    /// The name of the library to export to, if it cannot express this policy.
    pub fn library_against(&self, policy: &Policy) -> Option<&'static str> {
        let library = self.library?;
        first_difference(library, policy.clone()).map(|_| library.name)
    }

    /// Whether a delay is searched, although the model has no reason to prefer any.
    pub fn is_moot(&self, delay: &AnyKey) -> bool {
        self.delays_are_moot && self.is_left_out(delay)
    }

    /// A policy's rows of the grid: one for each service in doubt.
    pub fn rows(&self, candidate: Candidate) -> impl Iterator<Item = usize> {
        let shape = &self.shapes[candidate.shape];
        shape
            .doubts
            .iter()
            .map(move |row| row + shape.caps[candidate.cap])
    }

    /// A row that holds the policy's keys.
    pub fn row(&self, candidate: Candidate) -> Row<'_> {
        self.grid
            .row(self.rows(candidate).next().unwrap_or_default())
    }

    /// Infinite if they are unlimited.
    pub fn attempts(&self, candidate: Candidate) -> f64 {
        self.row(candidate)
            .get(&ATTEMPTS)
            .map_or(f64::INFINITY, f64::from)
    }

    /// Whether a key is searched because it was left out.
    pub fn is_left_out(&self, key: &AnyKey) -> bool {
        self.left_out.contains(&key)
    }

    /// A row's timeout and the library's name, if the library will not keep to it.
    pub fn timeout_asked_for(&self, row: usize) -> Option<(Seconds, &'static str)> {
        let library = self.library?;
        let wanted = self.grid.row(row).policy().ok()?;
        let exported = as_exported(self.library, wanted.clone());
        (exported.timeout != wanted.timeout).then_some((wanted.timeout, library.name))
    }

    /// The attempts that an export keeps and the library's name, if those are fewer than asked for.
    pub fn attempts_kept(&self, wanted: &Policy) -> Option<(u32, &'static str)> {
        let library = self.library?;
        let kept = as_exported(self.library, wanted.clone()).last_attempt();
        (kept < wanted.last_attempt()).then_some((kept, library.name))
    }

    /// A row's policy as it will really run: with `export`, as that library runs it.
    pub fn policy(&self, row: usize) -> Policy {
        let wanted = self.grid.row(row).policy();
        as_exported(
            self.library,
            wanted.expect("checked when the space was made"),
        )
    }

    /// What to simulate for a row.
    pub fn case(&self, row: usize) -> TaskCase {
        let mut case = TaskCase::new(self.grid.row(row)).expect("checked when the space was made");
        let limit = case.request.policy.deadline.limit;
        case.request.policy = as_exported(self.library, case.request.policy);

        // The target counts only what succeeds within the deadline, even where the library would
        // go on.
        let deadline = &mut case.request.policy.deadline;
        if deadline.cutoff() > limit {
            deadline.rule = DeadlineRule::Strict;
            deadline.limit = deadline.limit.min(limit);
        }
        case
    }
}

/// `None` if they are unlimited.
pub fn attempts_allowed(keys: Row) -> Option<u32> {
    [keys.get(&ATTEMPTS), keys.get(&ATTEMPTS_LIMIT)]
        .into_iter()
        .flatten()
        .min()
}

pub fn is_choice(dimension: &Dimension) -> bool {
    dimension.slot.key.section == Section::Policy || TASK_CHOICES.contains(&dimension.slot.key)
}

/// Whether some key has an effect that only a task can show.
fn describes_a_task(grid: &Grid) -> bool {
    let takes_effect = |dimension: &Dimension| {
        let key = dimension.slot.key;
        let is_of_tasks = key.section == Section::Task
            || (key.section == Section::Service
                && !service::CALLS.contains(&key)
                && !limit::ALL.contains(&key));
        let is_changed = dimension
            .values
            .iter()
            .any(|value| value != default_value(key));
        is_of_tasks && is_changed && grid.why_unused(dimension).is_none()
    };
    grid.has_scope(Scope::Fallback) || grid.dimensions.iter().any(takes_effect)
}

/// Fills in the keys that were left out, and lists those that get round values.
fn widened(
    given: &Grid,
    room: f64,
    library: Option<&Library>,
) -> Result<(Grid, Vec<&'static AnyKey>)> {
    let mut grid = given.clone();
    let mut left_out = Vec::new();
    // A preset is a whole policy, and leaves nothing out.
    if given.values(&PRESET).all(|preset| preset.is_some()) {
        return Ok((grid, left_out));
    }

    let of_library = library.map_or(&[][..], |library| library.search);
    let round_values = round_values::for_policy(room);
    for &key in policy::ALL.iter().filter(|key| !given.is_given(key)) {
        if let Some((_, values)) = of_library.iter().find(|(name, _)| *name == key.name) {
            grid = grid.with(key, values)?;
        } else if let Some((_, values)) = round_values.iter().find(|(round, _)| *round == key) {
            grid = grid.with(key, values)?;
            left_out.push(key);
        }
    }
    Ok((grid, left_out))
}

fn shapes(grid: &Grid) -> Vec<Shape> {
    let caps = grid.attempt_caps();
    let mut fewest_first: Vec<_> = (0..caps).collect();
    fewest_first.sort_by_key(|&cap| grid.row(cap).get(&ATTEMPTS).unwrap_or(u32::MAX));

    let mut places = FxHashMap::default();
    let mut shapes = Vec::new();
    for row in (0..grid.whole_len()).step_by(caps) {
        let choices = grid
            .lists()
            .filter(|list| is_choice(list))
            .map(|list| list.position(row));
        let place = *places
            .entry(Vec::from_iter(choices))
            .or_insert(shapes.len());
        if place == shapes.len() {
            // Caps above a library's own limit are all one policy.
            let mut caps = fewest_first.clone();
            caps.dedup_by_key(|cap| attempts_allowed(grid.row(row + *cap)));
            shapes.push(Shape {
                doubts: Vec::new(),
                caps,
            });
        }
        shapes[place].doubts.push(row);
    }
    shapes
}

/// A searched cap must not shorten the first wait. Only a base above the longest gets none.
fn cap_suits_base(keys: Row, longest_cap: Seconds) -> bool {
    let first_wait = keys.get(&BASE_DELAY).max(keys.get(&MIN_DELAY));
    match keys.max_delay() {
        Some(cap) => cap >= first_wait,
        None => first_wait > longest_cap,
    }
}

/// Drops the policies that the library cannot express.
fn keep_what_fits(shapes: &mut Vec<Shape>, grid: &Grid, library: &Library) -> Result<()> {
    let mut last_difference = String::new();
    for Shape { doubts, caps } in shapes.iter_mut() {
        let keys = |cap: usize| grid.row(doubts[0] + cap);
        let searched = caps.len();
        caps.retain(|&cap| {
            let difference = keys(cap)
                .policy()
                .ok()
                .and_then(|policy| first_difference(library, policy));
            difference
                .map(|difference| last_difference = difference)
                .is_none()
        });

        // Any library can make one attempt, but that is no answer to a search.
        if searched > 1 && matches!(caps[..], [only] if keys(only).get(&ATTEMPTS) == Some(1)) {
            caps.clear();
        }
    }

    shapes.retain(|shape| !shape.caps.is_empty());
    if shapes.is_empty() {
        bail!(
            "{} can express none of these policies; leave out the keys that it fixes. \
             {last_difference}",
            library.name
        );
    }
    Ok(())
}
