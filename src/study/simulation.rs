//! How much to simulate, and doing so for every row of a grid.

use crate::error::Result;
use crate::model::builder::blame;
use crate::model::ranges;
use crate::model::units::Share;
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::keys::run;
use crate::sim::rng::Seed;
use crate::sim::trials::Trials;
use rayon::prelude::*;

/// How much to simulate, and from which seed. It runs on rayon's current thread pool.
///
/// ```
/// use retrylab::{Policy, Service, Simulation, Standing};
///
/// let policy = Policy::builder().attempts(6).build()?;
/// let service = Service::builder().failure_rate(0.4).build()?;
/// let row = Simulation::new().trials(100_000).requests(&policy, &service)?;
/// assert_eq!(row.success.standing(0.99), Standing::Reaches);
/// # Ok::<(), retrylab::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Simulation {
    pub(crate) trials: u64,
    pub(crate) seed: Seed,
    pub(crate) confidence: Share,
    may_take_fast_paths: bool,
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            trials: 1_000_000,
            seed: Seed::new(7),
            confidence: Share(0.95),
            may_take_fast_paths: true,
        }
    }
}

impl Simulation {
    /// A million trials from seed 7, with 95% intervals.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of trials.
    #[must_use]
    pub fn trials(self, trials: u64) -> Self {
        Self { trials, ..self }
    }

    /// One seed always gives the same results.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self {
            seed: Seed::new(seed),
            ..self
        }
    }

    /// The level of every interval.
    #[must_use]
    pub fn confidence(self, level: impl Into<Share>) -> Self {
        Self {
            confidence: level.into(),
            ..self
        }
    }

    /// Runs every trial on the reference simulator, one call at a time: many times slower, and a
    /// check on the fast paths.
    #[must_use]
    pub fn without_fast_paths(self) -> Self {
        Self {
            may_take_fast_paths: false,
            ..self
        }
    }

    pub(crate) fn of(grid: &Grid) -> Self {
        let keys = grid.first();
        Self::new()
            .trials(keys.get(&run::TRIALS))
            .seed(keys.get(&run::SEED))
            .confidence(keys.get(&run::CONFIDENCE))
    }

    pub(crate) fn check(&self) -> Result<()> {
        blame("trials", ranges::count(self.trials, ranges::TRIALS))?;
        blame("confidence", ranges::open_share(self.confidence))?;
        Ok(())
    }

    /// The same, on trials that share nothing with these or with those of any other label.
    pub(crate) fn afresh(self, label: u64) -> Self {
        Self {
            seed: self.seed.fresh(label),
            ..self
        }
    }

    pub(crate) fn watched(self, progress: &Progress) -> Trials<'_> {
        Trials {
            count: self.trials,
            seed: self.seed,
            may_take_fast_paths: self.may_take_fast_paths,
            progress,
        }
    }
}

/// Checks every row of the grid, and only then measures this shard's rows in parallel. Whether
/// `case` fails must not depend on `attempts`.
pub(super) fn measure_rows<Case, Measured: Send>(
    grid: &Grid,
    progress: &Progress,
    case: impl Fn(Row) -> Result<Case> + Sync,
    measure: impl Fn(Row, Case) -> Measured + Sync,
) -> Result<Vec<Measured>> {
    let all = (0..grid.whole_len())
        .into_par_iter()
        .step_by(grid.attempt_caps());
    if let Some(error) = all.find_map_first(|index| case(grid.row(index)).err()) {
        return Err(error);
    }
    progress.expect(
        grid.first()
            .get(&run::TRIALS)
            .saturating_mul(grid.range().len() as u64),
    );

    // Rows differ greatly in cost, so they are handed out a few at a time.
    let rows = grid
        .range()
        .into_par_iter()
        .with_max_len(64)
        .map(|index| grid.row(index));
    let mut measured = Vec::new();
    rows.map(|row| measure(row, case(row).expect("checked above")))
        .collect_into_vec(&mut measured);
    Ok(measured)
}
