//! Cutting trials into batches and sharing them among threads, so that threads cannot change a
//! result.

use super::rng::Seed;
use super::vector_rng::VectorRng;
use crate::progress::Progress;
use std::ops::Range;

/// How many trials to run, and from which seed.
#[derive(Debug, Clone, Copy)]
pub struct Trials<'a> {
    pub count: u64,
    pub seed: Seed,
    /// If false, the reference simulator runs them all.
    pub may_take_fast_paths: bool,
    pub progress: &'a Progress,
}

/// A simulation that runs a batch of trials at a time.
pub(super) trait Kernel: Sync {
    type Tally: Merge + Send;

    /// The trials of a full batch. It must not depend on `attempts`, or rows would not share their
    /// draws.
    fn batch_size(&self) -> u64;

    /// The batches that are worth handing to another thread.
    fn batches_per_job(&self) -> u64;

    /// Runs batches in turn, each given as its size and its generator.
    fn run(&self, batches: impl Iterator<Item = (usize, VectorRng)>) -> Self::Tally;
}

pub(super) trait Merge {
    fn merge(&mut self, other: Self);
}

impl Trials<'_> {
    pub(super) fn run<K: Kernel>(self, kernel: &K) -> K::Tally {
        self.run_batches(kernel, 0..self.count.div_ceil(kernel.batch_size()))
    }

    /// The tree of halves is fixed, and with it the order of every sum. Memory grows with its depth
    /// alone.
    fn run_batches<K: Kernel>(self, kernel: &K, batches: Range<u64>) -> K::Tally {
        let Range { start, end } = batches;
        if end - start <= kernel.batches_per_job() {
            return self.run_job(kernel, batches);
        }

        let middle = start.midpoint(end);
        let (mut tally, later) = rayon::join(
            || self.run_batches(kernel, start..middle),
            || self.run_batches(kernel, middle..end),
        );
        tally.merge(later);
        tally
    }

    fn run_job<K: Kernel>(self, kernel: &K, batches: Range<u64>) -> K::Tally {
        let trials_before = |batch: u64| self.count.min(batch * kernel.batch_size());
        let with_its_rng = |batch| {
            let size = trials_before(batch + 1) - trials_before(batch);
            (size as usize, VectorRng::new(self.seed, batch))
        };

        let tally = kernel.run(batches.clone().map(with_its_rng));
        self.progress
            .advance(trials_before(batches.end) - trials_before(batches.start));
        tally
    }
}
