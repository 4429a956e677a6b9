//! Simulating single requests, on the fastest path that accepts them.

use super::batch::BatchRequests;
use super::counting::Counting;
use super::reference::ReferenceRequests;
use super::tally::RequestTally;
use super::trials::Trials;
use crate::model::policy::Policy;
use crate::model::service::Service;

pub fn simulate(policy: &Policy, service: &Service, trials: Trials) -> RequestTally {
    if trials.may_take_fast_paths {
        if let Some(kernel) = Counting::accepting(policy, service) {
            return trials.run(&kernel);
        }
        if let Some(kernel) = BatchRequests::accepting(policy, service) {
            return trials.run(&kernel);
        }
    }
    trials.run(&ReferenceRequests { policy, service })
}

#[cfg(test)]
mod tests {
    use super::super::rng::Seed;
    use super::*;
    use crate::simd::FORCED;
    use crate::{Jitter, Progress, Seconds};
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

        let jittered = Policy::builder().attempts(6).jitter(Jitter::FULL);
        let plain = Service::builder().failure_rate(0.3);
        let realistic = plain
            .clone()
            .latency(Seconds(0.8))
            .latency_p99(Seconds(6.0))
            .outage_share(0.2)
            .outage_length(Seconds(5.0));
        for (policy, service) in [
            (jittered.clone(), plain),
            (jittered.deadline(Seconds(20.0)), realistic),
        ] {
            let policy = policy.build().unwrap();
            let service = service.build().unwrap();
            let results = levels.iter().map(|&level| {
                FORCED.set(Some(level));
                // Few enough trials to stay on this thread.
                let progress = Progress::default();
                let tally = simulate(
                    &policy,
                    &service,
                    Trials {
                        count: 30_001,
                        seed: Seed::new(7),
                        may_take_fast_paths: true,
                        progress: &progress,
                    },
                );
                (
                    tally.successes,
                    tally.calls,
                    tally.waited.0.to_bits(),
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
