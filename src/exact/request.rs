//! The true chances of one request, where a closed form exists.
//!
//! Requests are followed attempt by attempt as probability mass, split by whether the service is up
//! or down. With exponential outages that is a two-state Markov chain.

use super::bounds::{Calls, worst};
use crate::model::backoff::{Jitter, Wait};
use crate::model::deadline::Deadline;
use crate::model::policy::Policy;
use crate::model::service::{Outages, RandomOutages, Service};
use crate::stats::binomial::Chance;
use crate::stats::tidy;
use libm::{exp, expm1};

/// Beyond so many distinct paths, following each is no longer a closed form.
const MOST_COHORTS: usize = 2000;
const MOST_COHORT_STEPS: usize = 400_000;

#[derive(Debug, Clone, Copy)]
pub struct Odds {
    pub success: Chance,
    /// The chance of succeeding on the last attempt that the policy allows.
    pub gain: f64,
    /// These two are unknown where a refusal may be retried, or come too late.
    pub blocked: Option<f64>,
    pub mean_calls: Option<f64>,
}

/// 1 − pⁿ, with p the long-run chance that a call fails or times out.
pub fn if_independent(policy: &Policy, service: &Service) -> Chance {
    let failing = service.long_run_failure_rate();
    let failing = failing + (1.0 - failing) * service.latency.above(policy.timeout);
    let all_fail = libm::pow(failing, f64::from(policy.last_attempt()));
    Chance::new(if failing > 0.0 {
        all_fail.max(f64::MIN_POSITIVE)
    } else {
        0.0
    })
    .opposite()
}

/// The most attempts that can start before the deadline; `None` if there is no end to them.
pub fn most_attempts(policy: &Policy, service: &Service) -> Option<u32> {
    let quickest = Calls::to(service, policy)
        .quickest_failure
        .min(policy.timeout);
    let shortest = |wait: &Wait| {
        wait.least().min(
            policy
                .hints
                .wait(wait.least(), service.hint.map_or(0.0, |hint| hint.seconds)),
        )
    };
    let calls = super::schedule::calls(policy, quickest, &shortest)?;
    (calls <= f64::from(policy.last_attempt())).then_some(calls as u32)
}

pub fn odds(policy: &Policy, service: &Service) -> Option<Odds> {
    let chain = Chain::new(policy, service)?;
    let served = chain.follow()?;
    let (refused, others) = (service.permanent_rate, 1.0 - service.permanent_rate);
    let slow_refusal = chain.slow_failure(policy.timeout.min(policy.deadline.cutoff()));
    let is_plain = refused == 0.0 || (slow_refusal == 0.0 && !policy.retries_refusals());
    Some(Odds {
        success: Chance {
            yes: others * served.success,
            no: refused + others * served.failure,
        },
        gain: others * served.gain,
        blocked: is_plain.then_some(refused),
        mean_calls: is_plain.then_some(refused + others * served.calls),
    })
}

struct Chain<'a> {
    policy: &'a Policy,
    service: &'a Service,
    outages: Option<&'a RandomOutages>,
    /// The chance that a call fails with the service up, and down.
    failure_rates: [f64; 2],
    timeout: f64,
    /// The deadline, if it can make a difference.
    deadline: Deadline,
    /// Whether requests must be told apart by their times, which then have to be fixed.
    is_timed: bool,
}

/// Requests that start an attempt at the same time.
#[derive(Debug, Clone, Copy)]
struct Cohort {
    times: Times,
    /// With the service up, and down.
    mass: [f64; 2],
}

#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
struct Times {
    elapsed: f64,
    waited: f64,
    /// What is left of the latest hint.
    barred: f64,
}

/// One way for a call to end without success.
struct Ending {
    mass: [f64; 2],
    duration: f64,
    hint: f64,
}

#[derive(Default)]
struct Totals {
    success: f64,
    failure: f64,
    gain: f64,
    calls: f64,
}

impl<'a> Chain<'a> {
    fn new(policy: &'a Policy, service: &'a Service) -> Option<Self> {
        let no_deadline = Deadline {
            limit: f64::INFINITY,
            ..policy.deadline
        };
        let failure_rates = [service.failure_rate, service.outage_failure_rate];
        let chain = Self {
            policy,
            service,
            outages: None,
            failure_rates,
            timeout: policy.timeout,
            deadline: no_deadline,
            is_timed: false,
        };
        if policy.last_attempt() == 1 {
            let timeout = policy.timeout.min(policy.deadline.cutoff());
            return Some(Self {
                failure_rates: [service.long_run_failure_rate(); 2],
                timeout,
                ..chain
            });
        }
        let outages = match &service.outages {
            None => None,
            Some(Outages::Random(outages)) if outages.long_tail.is_none() => Some(outages),
            Some(_) => return None,
        };
        let deadline_binds = policy.deadline.is_set()
            && worst(
                &Policy {
                    deadline: no_deadline,
                    ..policy.clone()
                },
                Calls::to(service, policy),
            )
            .time
                >= policy.deadline.limit;
        // Waits never shrink, so if the first outlasts a hint then all do.
        let calls_early = service.hint.is_some_and(|hint| {
            !policy.hints.stops(hint.seconds)
                && policy
                    .hints
                    .wait(policy.backoff.wait(1, 0.0).least(), hint.seconds)
                    < hint.seconds
        });
        let is_timed = deadline_binds || calls_early;
        let has_fixed_calls = service.latency.is_constant();
        let waits_are_independent =
            policy.backoff.jitter != Jitter::Decorrelated || !policy.backoff.is_random();
        let solvable = service.busy.is_none()
            && (!is_timed || has_fixed_calls && !policy.backoff.is_random())
            && (outages.is_none() || has_fixed_calls && waits_are_independent);
        solvable.then_some(Self {
            outages,
            is_timed,
            deadline: if deadline_binds {
                policy.deadline
            } else {
                no_deadline
            },
            ..chain
        })
    }

    fn follow(&self) -> Option<Totals> {
        let down = self.outages.map_or(0.0, |outages| outages.share);
        let mut cohorts = vec![Cohort {
            times: Times::default(),
            mass: [1.0 - down, down],
        }];
        let (mut totals, mut next, mut steps) = (Totals::default(), Vec::new(), 0);
        for (attempt, wait) in
            (1..=self.policy.last_attempt()).zip(self.policy.backoff.widest_waits())
        {
            let is_last = attempt == self.policy.last_attempt();
            for cohort in &cohorts {
                let (success, endings) = self.call(cohort);
                totals.calls += cohort.mass[0] + cohort.mass[1];
                totals.success += success;
                totals.gain += if is_last { success } else { 0.0 };
                for ending in endings.into_iter().filter(|ending| ending.mass != [0.0; 2]) {
                    match self.retry(cohort.times, &ending, wait).filter(|_| !is_last) {
                        Some(cohort) if cohort.mass[0] + cohort.mass[1] > 1e-300 => {
                            next.push(cohort)
                        }
                        // Too little to follow, yet not nothing: success must not read as certain.
                        Some(_) => totals.failure = totals.failure.max(f64::MIN_POSITIVE),
                        None => totals.failure += ending.mass[0] + ending.mass[1],
                    }
                }
            }
            merge_alike(&mut next);
            steps += next.len();
            if next.is_empty() {
                break;
            } else if next.len() > MOST_COHORTS || steps > MOST_COHORT_STEPS {
                return None;
            }
            cohorts.clear();
            cohorts.append(&mut next);
        }
        Some(totals)
    }

    /// The chance that a failed call takes longer than `limit`, hangs aside.
    fn slow_failure(&self, limit: f64) -> f64 {
        self.service.failure_latency.map_or_else(
            || self.service.latency.above(limit),
            |seconds| f64::from(seconds > limit),
        )
    }

    /// The mass of a cohort that succeeds with its call, and how the rest ends.
    fn call(&self, Cohort { times, mass }: &Cohort) -> (f64, [Ending; 4]) {
        let (service, is_early) = (self.service, times.barred > 0.0);
        let rates = if is_early {
            [1.0; 2]
        } else {
            self.failure_rates
        };
        let failed = |share: f64| [0, 1].map(|state| mass[state] * rates[state] * share);
        let healthy = |share: f64| [0, 1].map(|state| mass[state] * (1.0 - rates[state]) * share);
        let answer = service.latency.median.min(self.timeout);
        let slow = if self.deadline.cuts(times.elapsed + answer) {
            1.0
        } else {
            service.latency.above(self.timeout)
        };
        let failure = service
            .failure_latency
            .map_or(answer, |seconds| seconds.min(self.timeout));
        let hangs = if is_early { 0.0 } else { service.hang_share };
        let (hint, hinted) = match service.hint {
            _ if is_early => ((times.barred - failure).max(0.0), 1.0),
            Some(hint) => (
                hint.seconds,
                hint.share * (1.0 - self.slow_failure(self.timeout)),
            ),
            None => (0.0, 0.0),
        };
        let endings = [
            Ending {
                mass: healthy(slow),
                duration: answer,
                hint: 0.0,
            },
            Ending {
                mass: failed(hangs),
                duration: self.timeout,
                hint: 0.0,
            },
            Ending {
                mass: failed((1.0 - hangs) * hinted),
                duration: failure,
                hint,
            },
            Ending {
                mass: failed((1.0 - hangs) * (1.0 - hinted)),
                duration: failure,
                hint: 0.0,
            },
        ];
        (healthy(1.0 - slow).iter().sum(), endings)
    }

    /// The cohort that makes the next attempt, unless these requests end here.
    fn retry(&self, times: Times, ending: &Ending, wait: Wait) -> Option<Cohort> {
        let (hints, elapsed) = (self.policy.hints, times.elapsed + ending.duration);
        let (shortest, longest) = (
            hints.wait(wait.least(), ending.hint),
            hints.wait(wait.greatest(), ending.hint),
        );
        let next = self.deadline.next(elapsed, times.waited, shortest);
        if hints.stops(ending.hint) || self.deadline.cuts(elapsed) || !next.go_on {
            return None;
        }
        let (mut times, mut mass) = (times, ending.mass);
        if self.is_timed {
            let barred = ending.hint - next.pause;
            times.barred = if barred > 1e-9 * ending.hint {
                tidy(barred)
            } else {
                0.0
            };
            if self.deadline.is_set() {
                (times.elapsed, times.waited) =
                    (tidy(elapsed + next.pause), tidy(times.waited + next.pause));
            }
        }
        if let Some(outages) = self.outages {
            let rate = outages.forgetting_rate();
            let in_wait = if shortest == longest {
                -expm1(-rate * next.pause)
            } else {
                mean_forgotten(wait, shortest, rate)
            };
            let forgotten = in_wait - (1.0 - in_wait) * expm1(-rate * ending.duration);
            let (to_down, to_up) = (
                mass[0] * outages.share * forgotten,
                mass[1] * (1.0 - outages.share) * forgotten,
            );
            mass = [mass[0] - to_down + to_up, mass[1] - to_up + to_down];
        }
        Some(Cohort { times, mass })
    }
}

/// The mean of 1 − exp(−rate · w), for w drawn as `wait` and then raised to `least`.
fn mean_forgotten(wait: Wait, least: f64, rate: f64) -> f64 {
    let greatest = wait.greatest();
    let (at_least, at_greatest) = (wait.drawn_within(least), 1.0 - wait.drawn_within(greatest));
    let width = rate * (greatest - least);
    let between = 1.0 + exp(-rate * least) * expm1(-width) / width;
    (1.0 - at_least - at_greatest) * between
        - at_least * expm1(-rate * least)
        - at_greatest * expm1(-rate * greatest)
}

fn merge_alike(cohorts: &mut Vec<Cohort>) {
    cohorts.sort_by(|a, b| {
        a.times
            .partial_cmp(&b.times)
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    cohorts.dedup_by(|later, kept| {
        let alike = later.times == kept.times;
        if alike {
            kept.mass = [kept.mass[0] + later.mass[0], kept.mass[1] + later.mass[1]];
        }
        alike
    });
}
