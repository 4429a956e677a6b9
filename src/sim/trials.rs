//! Cutting trials into batches and sharing them among threads, so that threads cannot change a result.

use super::dice::Seed;
use super::draws::Draws;
use crate::progress::Progress;
use std::ops::Range;

/// How many trials to run, and from which seed.
#[derive(Debug, Clone, Copy)]
pub struct Trials<'a> {
    pub count: u64,
    pub seed: Seed,
    pub progress: &'a Progress,
}

/// A simulation that runs a batch of trials at a time.
pub(super) trait Kernel: Sync {
    type Tally: Default + Send;

    /// The trials of a full batch. It must not depend on `attempts`, or rows would not share their draws.
    fn batch_size(&self) -> u64;

    /// The batches that are worth handing to another thread.
    fn batches_per_job(&self) -> u64;

    /// Runs batches in turn, each given as its size and its draws.
    fn run(&self, batches: impl Iterator<Item = (usize, Draws)>) -> Self::Tally;

    fn merge(tally: &mut Self::Tally, other: Self::Tally);
}

impl Trials<'_> {
    pub(super) fn run<K: Kernel>(self, kernel: &K) -> K::Tally {
        self.run_batches(kernel, 0..self.count.div_ceil(kernel.batch_size()))
    }

    /// The tree of halves is fixed, and with it the order of every sum. Memory grows with its depth alone.
    fn run_batches<K: Kernel>(self, kernel: &K, batches: Range<u64>) -> K::Tally {
        let (Range { start, end }, size) = (batches.clone(), kernel.batch_size());
        if end - start <= kernel.batches_per_job() {
            let tally = kernel.run(batches.map(|batch| {
                (
                    size.min(self.count - batch * size) as usize,
                    Draws::new(self.seed, batch),
                )
            }));
            self.progress
                .advance(self.count.min(end * size) - start * size);
            return tally;
        }
        let middle = start.midpoint(end);
        let (mut tally, other) = rayon::join(
            || self.run_batches(kernel, start..middle),
            || self.run_batches(kernel, middle..end),
        );
        K::merge(&mut tally, other);
        tally
    }
}
