//! The policies to search, and the services that each must hold for.

use crate::error::{Result, bail};
use crate::libraries::export::{Library, export};
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::units::Seconds;
use crate::scenario::dimension::Dimension;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::{AnyKey, Scope, Section, any_keys};
use crate::scenario::keys::policy::{self, *};
use crate::scenario::keys::{default_value, service, task};
use crate::study::task::case::TaskCase;
use crate::text;
use rustc_hash::FxHashMap;

/// The round values that are searched for a key that was left out.
static ROUND_VALUES: [(&AnyKey, &str); 4] = [
    (&ATTEMPTS.any, "1..100, 150, 200"),
    (&BASE_DELAY.any, "100ms, 200ms, 500ms, 1s, 2s, 5s"),
    (&MAX_DELAY.any, "60s, 30s, 20s, 10s, 5s, 2s, 1s, none"),
    (&JITTER.any, "full, equal"),
];
/// Only a base above this is searched without a cap.
const LONGEST_ROUND_CAP: Seconds = Seconds(60.0);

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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Candidate {
    pub shape: usize,
    pub cap: usize,
}

impl Candidate {
    pub fn with_cap(self, cap: usize) -> Self {
        Self { cap, ..self }
    }

    pub fn with_fewer_attempts(self) -> Option<Self> {
        Some(self.with_cap(self.cap.checked_sub(1)?))
    }
}

impl Space {
    pub fn new(given: &Grid, library: Option<&'static Library>) -> Result<Self> {
        let (grid, left_out) = widened(given, library)?;
        let mut shapes = shapes(&grid);
        if left_out.contains(&&MAX_DELAY.any) {
            shapes.retain(|shape| cap_suits_base(grid.row(shape.doubts[0])));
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
        Ok(Self {
            is_task: describes_a_task(&grid),
            grid,
            shapes,
            library,
            left_out,
            delays_are_moot,
        })
    }

    pub fn shapes(&self) -> usize {
        self.shapes.len()
    }

    /// The number of a shape's attempt caps.
    pub fn caps(&self, shape: usize) -> usize {
        self.shapes[shape].caps.len()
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
        self.delays_are_moot && self.left_out.contains(&delay)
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

    /// What to simulate for a row.
    pub fn case(&self, row: usize) -> TaskCase {
        let mut case = TaskCase::new(self.grid.row(row)).expect("checked when the space was made");

        // The target counts only what succeeds within the deadline, even where the library would
        // go on.
        let deadline = &mut case.request.policy.deadline;
        if deadline.can_be_overrun() {
            deadline.rule = DeadlineRule::Strict;
        }
        case
    }

    /// `6 attempts, base delay 1s, max delay 60s, jitter full`.
    pub fn name(&self, candidate: Candidate) -> String {
        let attempts = text::attempts(attempts_allowed(self.row(candidate)));
        match self.name_of_shape(candidate) {
            shape if shape.is_empty() => attempts,
            shape => format!("{attempts}, {shape}"),
        }
    }

    /// The same without the attempts.
    pub fn name_of_shape(&self, candidate: Candidate) -> String {
        static ABOUT_WAITS: &[&AnyKey] = any_keys![BASE_DELAY, MAX_DELAY, JITTER, JITTER_ADD];

        let keys = self.row(candidate);
        let ever_waits = attempts_allowed(keys) != Some(1);
        let is_telling = |dimension: &&Dimension| {
            let key = dimension.slot.key;
            let is_searched = dimension.is_list() && is_choice(dimension) && !key.is(&ATTEMPTS);
            if ABOUT_WAITS.contains(&key) {
                ever_waits && (is_searched || key.is(&BASE_DELAY) || !keys.has_default(key))
            } else {
                is_searched
            }
        };

        let telling = self
            .grid
            .dimensions
            .iter()
            .filter(is_telling)
            .map(|one| one.slot.key);
        let parts = telling.map(|key| {
            format!(
                "{} {}",
                key.name.replace('_', " "),
                key.write(keys.value(key))
            )
        });
        parts.collect::<Vec<_>>().join(", ")
    }
}

/// `None` if they are unlimited.
fn attempts_allowed(keys: Row) -> Option<u32> {
    [keys.get(&ATTEMPTS), keys.get(&ATTEMPTS_LIMIT)]
        .into_iter()
        .flatten()
        .min()
}

fn is_choice(dimension: &Dimension) -> bool {
    dimension.slot.key.section == Section::Policy || TASK_CHOICES.contains(&dimension.slot.key)
}

/// Whether some key has an effect that only a task can show.
fn describes_a_task(grid: &Grid) -> bool {
    let takes_effect = |dimension: &Dimension| {
        let key = dimension.slot.key;
        let is_of_tasks = key.section == Section::Task
            || (key.section == Section::Service && !service::CALLS.contains(&key));
        let is_changed = dimension
            .values
            .iter()
            .any(|value| value != default_value(key));
        is_of_tasks && is_changed && grid.why_unused(dimension).is_none()
    };
    grid.has_scope(Scope::Fallback) || grid.dimensions.iter().any(takes_effect)
}

/// Fills in the keys that were left out, and lists those that get round values.
fn widened(given: &Grid, library: Option<&Library>) -> Result<(Grid, Vec<&'static AnyKey>)> {
    let mut grid = given.clone();
    let mut left_out = Vec::new();
    // A preset is a whole policy, and leaves nothing out.
    if given.values(&PRESET).all(|preset| preset.is_some()) {
        return Ok((grid, left_out));
    }

    let of_library = library.map_or(&[][..], |library| library.search);
    for &key in policy::ALL.iter().filter(|key| !given.is_given(key)) {
        if let Some((_, values)) = of_library.iter().find(|(name, _)| *name == key.name) {
            grid = grid.with(key, values)?;
        } else if let Some((_, values)) = ROUND_VALUES.iter().find(|(round, _)| *round == key) {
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

/// A searched cap must not shorten the first wait.
fn cap_suits_base(keys: Row) -> bool {
    let first_wait = keys.get(&BASE_DELAY).max(keys.get(&MIN_DELAY));
    match keys.max_delay() {
        Some(cap) => cap >= first_wait,
        None => first_wait > LONGEST_ROUND_CAP,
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

/// How the library would differ from the policy, in more than a deadline or a timeout, which a
/// caller can enforce itself.
fn first_difference(library: &Library, mut policy: Policy) -> Option<String> {
    let difference_from = |policy: &Policy| match export(library, policy) {
        Ok(export) => export.differences.into_iter().next(),
        Err(error) => Some(error.to_string()),
    };

    let difference = difference_from(&policy)?;
    policy.deadline = policy.deadline.lifted();
    difference_from(&policy)?;
    policy.timeout = Seconds::INFINITE;
    difference_from(&policy)?;
    Some(difference)
}
