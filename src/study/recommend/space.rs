//! The policies to search, and the services that each must hold for.

use crate::error::{Result, bail};
use crate::libraries::export::{Library, export};
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::scenario::grid::{Axis, Grid, Row};
use crate::scenario::key::{Key, Scope, Section};
use crate::scenario::keys::policy::{self, ATTEMPTS, BASE_DELAY, JITTER, MAX_DELAY, PRESET};
use crate::scenario::keys::{default_value, service, task};
use crate::study::task::rows::Case;
use rustc_hash::FxHashMap;

/// The round values that are searched for a key that was left out.
static ROUND_VALUES: [(&Key, &str); 4] = [
    (&ATTEMPTS, "1..100, 150, 200"),
    (&BASE_DELAY, "100ms, 200ms, 500ms, 1s, 2s, 5s"),
    (&MAX_DELAY, "60s, 30s, 20s, 10s, 5s, 2s, 1s, none"),
    (&JITTER, "full, equal"),
];
/// Only a base above this is searched without a cap.
const LONGEST_ROUND_CAP: f64 = 60.0;

/// The keys of a task that are the user's to choose, rather than facts about the job.
pub static TASK_CHOICES: [&Key; 4] = [
    &task::KICKS,
    &task::KICK_INTERVAL,
    &task::REASKS,
    &task::VERIFY,
];

pub struct Space {
    /// The user's grid, with lists for the keys that were left out.
    pub grid: Grid,
    pub shapes: Vec<Shape>,
    pub is_task: bool,
    /// The model gives no reason to prefer one delay to another.
    pub delays_are_moot: bool,
    /// The keys that were left out and are searched.
    pub left_out: Vec<&'static Key>,
}

/// A policy apart from its attempts.
pub struct Shape {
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

impl Space {
    pub fn new(given: &Grid, library: Option<&Library>) -> Result<Self> {
        let (grid, left_out) = widened(given, library)?;
        let is_task = grid.axes.iter().any(|axis| {
            let key = axis.slot.key;
            let of_tasks = key.section == Section::Task
                || (key.section == Section::Service && !service::CALLS.contains(&key));
            axis.slot.scope == Scope::Fallback
                || (of_tasks && axis.values.iter().any(|value| value != default_value(key)))
        });
        let mut space = Self {
            shapes: shapes(&grid),
            grid,
            is_task,
            delays_are_moot: true,
            left_out,
        };
        if space.left_out.contains(&&MAX_DELAY) {
            space.drop_caps_below_the_base();
        }
        for row in space.shapes.iter().flat_map(|shape| &shape.doubts) {
            let case = Case::new(space.grid.row(*row))?;
            let mut services = case.task.fallback.iter().chain([&case.request.service]);
            space.delays_are_moot &=
                services.all(|service| service.is_steady() && service.hint.is_none());
        }
        if let Some(library) = library {
            space.keep_what_fits(library)?;
        }
        Ok(space)
    }

    /// The number of a shape's attempt caps.
    pub fn caps(&self, shape: usize) -> usize {
        self.shapes[shape].caps.len()
    }

    pub fn len(&self) -> usize {
        self.shapes.iter().map(|shape| shape.caps.len()).sum()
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

    /// What to simulate for a row.
    pub fn case(&self, row: usize) -> Case {
        let mut case = Case::new(self.grid.row(row)).expect("checked when the space was made");
        // The target counts only what succeeds within the deadline, even where the library would go on.
        let deadline = &mut case.request.policy.deadline;
        if deadline.cutoff() > deadline.limit {
            deadline.rule = DeadlineRule::Strict;
        }
        case
    }

    /// A searched cap must not shorten the first wait.
    fn drop_caps_below_the_base(&mut self) {
        self.shapes.retain(|shape| {
            let row = self.grid.row(shape.doubts[0]);
            let first_wait = row.number(&BASE_DELAY).max(row.number(&policy::MIN_DELAY));
            row.max_delay()
                .map_or(first_wait > LONGEST_ROUND_CAP, |cap| cap >= first_wait)
        });
    }

    fn keep_what_fits(&mut self, library: &Library) -> Result<()> {
        let mut obstacle = None;
        for shape in &mut self.shapes {
            let searched = shape.caps.len();
            shape.caps.retain(|cap| {
                let found = self
                    .grid
                    .row(shape.doubts[0] + cap)
                    .policy()
                    .ok()
                    .and_then(|policy| first_difference(library, policy));
                let fits = found.is_none();
                obstacle = found.or(obstacle.take());
                fits
            });
            // Any library can make one attempt, but that is no answer to a search.
            if searched > 1
                && matches!(shape.caps[..], [only] if self.grid.row(shape.doubts[0] + only).limit(&ATTEMPTS) == 1.0)
            {
                shape.caps.clear();
            }
        }
        self.shapes.retain(|shape| !shape.caps.is_empty());
        if self.shapes.is_empty() {
            let obstacle = obstacle.unwrap_or_default();
            bail!(
                "{} can express none of these policies; leave out the keys that it fixes. {obstacle}",
                library.name
            );
        }
        Ok(())
    }
}

/// How the library would differ from the policy, in more than what a caller can enforce itself.
fn first_difference(library: &Library, mut policy: Policy) -> Option<String> {
    let differs = |policy: &Policy| {
        export(library, policy).map_or_else(
            |error| Some(error.to_string()),
            |export| export.differences.into_iter().next(),
        )
    };
    let difference = differs(&policy)?;
    policy.deadline.limit = f64::INFINITY;
    differs(&policy)?;
    policy.timeout = f64::INFINITY;
    differs(&policy).and(Some(difference))
}

/// Fills in the keys that were left out. A preset is a whole policy, and leaves nothing out.
fn widened(given: &Grid, library: Option<&Library>) -> Result<(Grid, Vec<&'static Key>)> {
    let (mut grid, mut left_out) = (given.clone(), Vec::new());
    if given
        .axis(&PRESET)
        .is_some_and(|axis| axis.values.iter().all(|value| value.text().is_some()))
    {
        return Ok((grid, left_out));
    }
    for &key in policy::ALL.iter().filter(|key| !given.is_given(key)) {
        let of_library = library
            .and_then(|library| library.search.iter().find(|(name, _)| *name == key.name))
            .map(|(_, text)| *text);
        let round = ROUND_VALUES
            .iter()
            .find(|(searched, _)| *searched == key)
            .map(|(_, text)| *text);
        if let Some(text) = of_library.or(round) {
            grid = grid.with_text(key, text)?;
        }
        left_out.extend(round.filter(|_| of_library.is_none()).map(|_| key));
    }
    Ok((grid, left_out))
}

fn is_choice(axis: &Axis) -> bool {
    axis.slot.key.section == Section::Policy || TASK_CHOICES.contains(&axis.slot.key)
}

fn shapes(grid: &Grid) -> Vec<Shape> {
    // `attempts` is the grid's fastest key, so a shape's caps are consecutive rows.
    let attempts = grid
        .lists()
        .find(|axis| axis.slot.key == &ATTEMPTS)
        .map_or(&[][..], |axis| &axis.values);
    let mut caps: Vec<usize> = (0..attempts.len().max(1)).collect();
    caps.sort_by_key(|&cap| {
        attempts
            .get(cap)
            .and_then(crate::Value::count)
            .unwrap_or(u64::MAX)
    });
    let (mut places, mut shapes) = (FxHashMap::default(), Vec::new());
    for row in (0..grid.whole_len()).step_by(caps.len()) {
        let choices: Vec<_> = grid
            .lists()
            .filter(|axis| is_choice(axis))
            .map(|axis| axis.position(row))
            .collect();
        let place = *places.entry(choices).or_insert(shapes.len());
        if place == shapes.len() {
            let mut caps = caps.clone();
            // Caps above a library's own limit are all one policy.
            caps.dedup_by_key(|cap| {
                grid.row(row + *cap)
                    .limit(&ATTEMPTS)
                    .min(grid.row(row).limit(&policy::ATTEMPTS_LIMIT))
            });
            shapes.push(Shape {
                doubts: Vec::new(),
                caps,
            });
        }
        shapes[place].doubts.push(row);
    }
    shapes
}
