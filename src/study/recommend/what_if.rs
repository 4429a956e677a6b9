//! How far the service may change before a policy stops meeting the goal, and what would make one meet it.

use super::judge::{Judge, Standing};
use super::search::first_where;
use crate::model::service::Outages;
use crate::stats::binomial::Chance;
use crate::study::task::rows::Case;

/// Enough to place a margin to a few percent.
const MARGIN_TRIALS: u64 = 1_000_000;
const HALVINGS: u32 = 14;

impl Judge<'_> {
    /// The highest failure rate at which the case meets the goal, if there is any.
    pub fn highest_failure_rate(&self, case: &Case) -> Option<f64> {
        let with = |log_rate: f64| {
            changed(case, |case| {
                case.request.service.failure_rate = libm::exp(log_rate)
            })
        };
        self.last_to_hold(libm::log(1e-7), 0.0, with).map(libm::exp)
    }

    /// The longest mean outage at which it does, at the same share of time; infinite if their length is no obstacle.
    pub fn longest_outage(&self, case: &Case) -> Option<f64> {
        let Some(Outages::Random(outages)) = case.request.service.outages else {
            return None;
        };
        let with = |log_scale: f64| {
            let (mut outages, scale) = (outages, libm::exp(log_scale));
            outages.mean_length *= scale;
            outages
                .long_tail
                .iter_mut()
                .for_each(|lengths| lengths.median *= scale);
            changed(case, |case| {
                case.request.service.outages = Some(Outages::Random(outages))
            })
        };
        let most = libm::log(1e4);
        self.last_to_hold(libm::log(0.01), most, with).map(|found| {
            if found == most {
                f64::INFINITY
            } else {
                outages.mean_length * libm::exp(found)
            }
        })
    }

    /// The fewest attempts, up to 1,000, with which the case would reach the target.
    pub fn attempts_needed(&self, case: &Case) -> Option<u32> {
        let reaches = |attempts: usize| {
            self.reaches(&changed(case, |case| {
                case.request.policy.attempts = Some(attempts as u32)
            }))
        };
        let more = case.request.policy.attempts? as usize + 1..1001;
        (!more.is_empty() && reaches(1000)).then(|| first_where(more, reaches) as u32)
    }

    /// A longer deadline with which the case would reach the target, given attempts enough.
    pub fn deadline_needed(&self, case: &Case) -> Option<f64> {
        let longer = [1.5, 2.0, 3.0, 5.0, 10.0, 20.0, 100.0]
            .map(|times| case.request.policy.deadline.limit * times);
        longer
            .into_iter()
            .filter(|limit| limit.is_finite())
            .find(|&limit| {
                self.reaches(&changed(case, |case| {
                    (
                        case.request.policy.deadline.limit,
                        case.request.policy.attempts,
                    ) = (limit, Some(1000))
                }))
            })
    }

    fn reaches(&self, case: &Case) -> bool {
        self.standing_of(case, self.budget).0 == Standing::Reaches
    }

    /// By bisection, where the goal holds at `low` and fails from some point on.
    fn last_to_hold(&self, mut low: f64, mut high: f64, case: impl Fn(f64) -> Case) -> Option<f64> {
        if self.holds(&case(high)) {
            return Some(high);
        }
        self.holds(&case(low)).then(|| {
            for _ in 0..HALVINGS {
                let middle = low.midpoint(high);
                *if self.holds(&case(middle)) {
                    &mut low
                } else {
                    &mut high
                } = middle;
            }
            low
        })
    }

    /// On the best estimate, without the caution that a verdict needs.
    fn holds(&self, case: &Case) -> bool {
        let exact = self.exact(case);
        let needs_trials =
            exact.is_none() || self.goal.limits.p99.min(self.goal.limits.calls).is_finite();
        let measured = self.measure(
            case,
            self.seed(),
            if needs_trials {
                self.scaled(MARGIN_TRIALS)
            } else {
                1
            },
        );
        let estimate = measured.estimate();
        self.goal
            .is_reached_by(exact.unwrap_or(Chance::new(estimate.best())))
            && self.goal.excesses(self.costs(case, estimate)).is_empty()
    }
}

fn changed(case: &Case, change: impl FnOnce(&mut Case)) -> Case {
    let mut case = case.clone();
    change(&mut case);
    case
}
