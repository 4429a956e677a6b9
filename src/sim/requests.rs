//! Simulating single requests under a policy.

use super::batch::{self, Batch, Side, state};
use super::counting::Counting;
use super::draws::Draws;
use super::simd::vectorised;
use super::trials::{Kernel, Trials};
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::stats::times::Times;

/// What became of the requests. Those not counted here were exhausted.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub successes: u64,
    /// Successes on the last attempt that the policy allows.
    pub last_successes: u64,
    pub blocked: u64,
    pub late: u64,
    pub duplicated: u64,
    pub calls: u64,
    pub waited: f64,
    pub times: Times,
}

pub fn simulate(policy: &Policy, service: &Service, trials: Trials) -> Tally {
    match Counting::new(policy, service) {
        Some(kernel) => trials.run(&kernel),
        None => trials.run(&Requests { policy, service }),
    }
}

impl Tally {
    pub(super) fn merge(&mut self, other: Self) {
        self.successes += other.successes;
        self.last_successes += other.last_successes;
        self.blocked += other.blocked;
        self.late += other.late;
        self.duplicated += other.duplicated;
        self.calls += other.calls;
        self.waited += other.waited;
        self.times.merge(&other.times);
    }

    fn count_ends(&mut self, states: &[u8], on_last_attempt: bool) {
        let [successes, blocked, late] = [state::SUCCESS, state::BLOCKED, state::LATE]
            .map(|end| state::count(states, state::OUTCOME, end));
        self.successes += successes;
        self.last_successes += if on_last_attempt { successes } else { 0 };
        self.blocked += blocked;
        self.late += late;
        self.duplicated += state::count(states, state::SPOILT, state::SPOILT);
    }
}

/// The kernel for any policy and service.
struct Requests<'a> {
    policy: &'a Policy,
    service: &'a Service,
}

impl Kernel for Requests<'_> {
    type Tally = Tally;

    fn batch_size(&self) -> u64 {
        batch::SIZE
    }

    fn batches_per_job(&self) -> u64 {
        16
    }

    fn run(&self, batches: impl Iterator<Item = (usize, Draws)>) -> Tally {
        let mut tally = Tally::default();
        let mut batch = Batch::for_requests(self.policy, self.service);
        let few_times = batch.has_few_times();
        for (size, mut draws) in batches {
            batch.start(size, &mut draws);
            batch.request(Side::Primary, size, &mut draws, |attempt, states, times| {
                tally.count_ends(states, attempt == self.policy.last_attempt());
                add_times(&mut tally.times, times, few_times);
            });
        }
        Tally {
            calls: batch.calls,
            waited: batch.waited,
            ..tally
        }
    }

    fn merge(tally: &mut Tally, other: Tally) {
        tally.merge(other);
    }
}

/// Counts durations; each exactly, if they can take only a few values.
pub(super) fn add_times(times: &mut Times, seconds: &[f64], exactly: bool) {
    vectorised!(times.add_all(seconds, exactly))
}

#[cfg(test)]
mod tests {
    use super::super::dice::Seed;
    use super::super::simd::FORCED;
    use super::*;
    use crate::{Command, Progress, Scenario};
    use fearless_simd::Level;

    #[test]
    fn every_instruction_set_gives_the_same_bits() {
        let best = Level::new();
        let mut levels = vec![best, Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(
            best.as_avx2()
                .map(Level::Avx2)
                .into_iter()
                .chain(best.as_sse4_2().map(Level::Sse4_2)),
        );
        let jittered = Scenario::new()
            .with("failure_rate", 0.3)
            .with("attempts", 6)
            .with("jitter", "full");
        let keys = [
            ("latency", 0.8),
            ("latency_p99", 6.0),
            ("deadline", 20.0),
            ("outage_share", 0.2),
            ("outage_length", 5.0),
        ];
        let realistic = keys
            .iter()
            .fold(jittered.clone(), |scenario, (key, value)| {
                scenario.with(key, value)
            });
        for scenario in [jittered, realistic] {
            let grid = scenario.grid(&Command::Sweep.study().uses).unwrap();
            let policy = grid.first().policy().unwrap();
            let service = grid.first().service(&policy).unwrap();
            let results = levels.iter().map(|&level| {
                FORCED.set(Some(level));
                // Few enough trials to stay on this thread.
                let tally = simulate(
                    &policy,
                    &service,
                    Trials {
                        count: 30_001,
                        seed: Seed::new(7),
                        progress: &Progress::default(),
                    },
                );
                (
                    tally.successes,
                    tally.calls,
                    tally.waited.to_bits(),
                    tally.times.cumulative(),
                )
            });
            assert!(
                results
                    .collect::<Vec<_>>()
                    .windows(2)
                    .all(|pair| pair[0] == pair[1])
            );
        }
    }
}
