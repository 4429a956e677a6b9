//! Following requests attempt by attempt, as probability mass.
//!
//! The mass is split by whether the service is up or down: with exponential outages that is a
//! two-state Markov chain. Where times matter it is also split into cohorts, each of which is a
//! [`Request`] and decides as any other does.

use super::band::{self, bands};
use super::bounds::can_reach_deadline;
use super::drift::{Drift, Mass, total};
use crate::model::backoff::{Jitter, Wait};
use crate::model::latency::Latency;
use crate::model::policy::{Failure, Policy};
use crate::model::request::{Answer, Decision, Reply, Request, Stop};
use crate::model::service::{Outages, Service};
use crate::model::status::Status;
use crate::model::task::Watchdog;
use crate::model::units::{Seconds, Share};
use std::cmp::Ordering;

/// Beyond so many distinct paths, following each is no longer a closed form.
const MOST_COHORTS: usize = 2000;
const MOST_COHORT_STEPS: usize = 400_000;
/// Less mass than this is not followed.
const NEGLIGIBLE: f64 = 1e-300;
/// If no more than this is still retrying at the limit on calls, its fate changes no digit shown.
const NEGLIGIBLE_AT_THE_LIMIT: f64 = 1e-18;

pub struct Chain<'a> {
    /// Without its deadline, if that makes no difference.
    policy: Policy,
    service: &'a Service,
    /// Those of the service, listed once for all attempts.
    failures: Vec<(Failure, Share)>,
    drift: Drift,
    /// The chance that a call fails with the service up, and down.
    failure_rates: [Share; 2],
    /// Whether requests must be told apart by their times, which then have to be fixed.
    is_timed: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Totals {
    pub success: f64,
    /// The part of that which comes on the last attempt.
    pub gain: f64,
    pub fates: Fates,
}

/// What a request costs, and how it fails.
#[derive(Debug, Clone, Copy, Default)]
pub struct Fates {
    pub mean_calls: f64,
    /// The chances of failing in a way that a watchdog kicks, and in any other.
    pub stalled: f64,
    pub stuck: f64,
}

/// Requests that start an attempt at the same time.
#[derive(Debug, Clone, Copy)]
struct Cohort {
    request: Request,
    /// What is left of the latest hint, and the status that came with it.
    barred: Option<(Seconds, Status)>,
    mass: Mass,
}

impl<'a> Chain<'a> {
    /// `None` where there is no closed form.
    pub fn new(policy: &Policy, service: &'a Service) -> Option<Self> {
        // Every field is named, so that a new one does not compile until it is handled or declined.
        let Policy {
            backoff,
            // The request itself applies these.
            deadline: _,
            attempts: _,
            timeout: _,
            retry_on_timeout: _,
            retry_on: _,
            retry_on_hint: _,
            hints: _,
            // Repeated writes change no chance here.
            idempotent: _,
        } = policy;
        let Service {
            failure_rate,
            outage_failure_rate,
            outages,
            slow_calls,
            load,
            busy,
            // `answers` handles these.
            failure_statuses: _,
            permanent_rate: _,
            latency: _,
            failure_latency: _,
            hang_share: _,
            hint: _,
            // These are about what an answer holds, not whether it comes.
            lost_reply_share: _,
            bad_output_rate: _,
            false_success_rate: _,
        } = service;

        if slow_calls.is_some() || load.is_some() {
            return None;
        } else if policy.last_attempt() == 1 {
            return Some(Self::of_one_call(policy, service));
        }
        let outages = match outages {
            None => None,
            Some(Outages::Random(outages)) if outages.long_tail.is_none() => Some(outages),
            Some(Outages::Random(_) | Outages::Recorded(_)) => return None,
        };

        let deadline_binds = can_reach_deadline(policy, service);
        let is_timed = deadline_binds || can_call_early(policy, service);

        let has_fixed_times = service.has_fixed_latencies() && !backoff.is_random();
        let has_independent_waits = backoff.jitter != Jitter::Decorrelated || !backoff.is_random();
        let is_solvable = busy.is_none()
            && (!is_timed || has_fixed_times)
            && (outages.is_none() || service.has_fixed_latencies() && has_independent_waits);
        is_solvable.then(|| Self {
            policy: if deadline_binds {
                policy.clone()
            } else {
                policy.without_deadline()
            },
            service,
            failures: service.failures().collect(),
            drift: Drift::of(outages),
            failure_rates: [*failure_rate, *outage_failure_rate],
            is_timed,
        })
    }

    /// One call comes at a random moment, whatever the service does over time.
    fn of_one_call(policy: &Policy, service: &'a Service) -> Self {
        Self {
            policy: policy.clone(),
            service,
            failures: service.failures().collect(),
            drift: Drift::of(None),
            failure_rates: [service.long_run_failure_rate(); 2],
            is_timed: false,
        }
    }

    /// The requests that the service can serve. `None` if they take too many paths.
    pub fn follow_served(&self) -> Option<Totals> {
        self.follow(|cohort, answer| self.answers(cohort, answer))
    }

    /// The same for those that it refuses on every call.
    pub fn follow_refused(&self) -> Option<Totals> {
        let latency = self.service.latency_of_failures(false);
        self.follow(|cohort, answer| {
            for (after, share) in self.durations(latency, cohort) {
                let result = Err(Failure::REFUSAL);
                answer(
                    Answer { after, result },
                    cohort.mass.map(|mass| mass * share.0),
                );
            }
        })
    }

    /// `answers` gives each answer that a cohort's call can get, with the mass that gets it.
    fn follow(&self, answers: impl Fn(&Cohort, &mut dyn FnMut(Answer, Mass))) -> Option<Totals> {
        let mut cohorts = vec![Cohort {
            request: Request::default(),
            barred: None,
            mass: self.drift.settled,
        }];
        let mut next = Vec::new();
        let mut totals = Totals::default();
        let mut at_the_limit = 0.0;
        let mut steps = 0;

        for wait in self.policy.backoff.widest_waits() {
            for cohort in &cohorts {
                totals.fates.mean_calls += total(cohort.mass);
                answers(cohort, &mut |answer, mass| {
                    if mass == [0.0; 2] {
                        return;
                    }
                    match self.attempt(cohort, answer, mass, wait) {
                        Ok(going_on) if total(mass) > NEGLIGIBLE => next.push(going_on),
                        Ok(_) => totals.count_too_little_to_follow(),
                        Err((Stop::CallLimit, _)) => {
                            at_the_limit += total(mass);
                            totals.count_too_little_to_follow();
                        }
                        Err((stop, reply)) => {
                            let is_last = cohort.request.attempts + 1 == self.policy.last_attempt();
                            totals.count(stop, reply, is_last, total(mass));
                        }
                    }
                });
            }

            merge_alike(&mut next);
            steps += next.len();
            if next.is_empty() || next.len() > MOST_COHORTS || steps > MOST_COHORT_STEPS {
                break;
            }
            std::mem::swap(&mut cohorts, &mut next);
            next.clear();
        }
        // What is left at the limit would go on in truth, so it is neither a success nor a failure.
        (next.is_empty() && at_the_limit <= NEGLIGIBLE_AT_THE_LIMIT).then_some(totals)
    }

    fn answers(&self, cohort: &Cohort, answer: &mut dyn FnMut(Answer, Mass)) {
        let service = self.service;
        let failure_times = self.durations(service.latency_of_failures(false), cohort);
        if let Some((left, status)) = cohort.barred {
            for (after, share) in failure_times {
                let hint = Some(after.until(left));
                let result = Err(Failure { status, hint });
                answer(
                    Answer { after, result },
                    cohort.mass.map(|mass| mass * share.0),
                );
            }
            return;
        }

        let part = |rates: [Share; 2], share: Share| {
            [0, 1].map(|state| cohort.mass[state] * rates[state].0 * share.0)
        };
        for (after, share) in self.durations(&service.latency, cohort) {
            answer(
                Answer {
                    after,
                    result: Ok(()),
                },
                part(self.failure_rates.map(Share::rest), share),
            );
        }
        answer(Answer::NEVER, part(self.failure_rates, service.hang_share));
        for &(failure, of_failures) in &self.failures {
            for (after, share) in failure_times {
                let share = service.hang_share.rest() * of_failures * share;
                answer(
                    Answer {
                        after,
                        result: Err(failure),
                    },
                    part(self.failure_rates, share),
                );
            }
        }
    }

    /// A call's duration if it is in time and if it is not, each with its chance. Where it is
    /// random nothing depends on more than that, so any time of each kind will do.
    fn durations(&self, latency: &Latency, cohort: &Cohort) -> [(Seconds, Share); 2] {
        if latency.is_constant() {
            return [
                (latency.median, Share::ALL),
                (Seconds::INFINITE, Share::NONE),
            ];
        }
        let too_slow = latency.above(cohort.request.patience(&self.policy));
        [
            (Seconds::ZERO, too_slow.rest()),
            (Seconds::INFINITE, too_slow),
        ]
    }

    /// The cohort that makes the next attempt, or why these requests end.
    fn attempt(
        &self,
        cohort: &Cohort,
        answer: Answer,
        mass: Mass,
        wait: Wait,
    ) -> Result<Cohort, (Stop, Reply)> {
        let mut request = cohort.request;
        let (reply, decision) = request.attempt(&self.policy, answer, |_| wait.least());
        let pause = match decision {
            Decision::Retry { after } => after,
            Decision::Stop(stop) => return Err((stop, reply)),
        };

        let heard = match reply {
            Reply::Failed(failure) => failure.hint.map(|hint| (hint, failure.status)),
            Reply::Success | Reply::TimedOut | Reply::CutOff => None,
        };
        let call_time = answer.after.min(self.policy.timeout);
        let mass = if self.drift.rate > 0.0 {
            let hint = heard.map_or(Seconds::ZERO, |(hint, _)| hint);
            let in_pause = if wait.is_fixed() {
                self.drift.memory(pause)
            } else {
                band::memory(bands(wait, self.policy.hints, hint), self.drift)
            };
            let after_call = self.drift.apply(mass, self.drift.memory(call_time));
            self.drift.apply(after_call, in_pause)
        } else {
            mass
        };

        // A hint that a call was too slow to hear again still stands.
        let after_call = match heard {
            Some((hint, status)) => Some((hint, pause, status)),
            None => cohort
                .barred
                .map(|(left, status)| (left, call_time + pause, status)),
        };
        let barred = after_call
            .filter(|&(left, passed, _)| self.is_timed && !passed.reaches(left))
            .map(|(left, passed, status)| ((left - passed).tidy(), status));
        Ok(Cohort {
            request: self.without_needless_times(request),
            barred,
            mass,
        })
    }

    /// Cohorts merge if their times are equal, so those that decide nothing are dropped.
    fn without_needless_times(&self, request: Request) -> Request {
        let attempts = request.attempts;
        if !self.policy.deadline.is_set() {
            return Request {
                attempts,
                ..Request::default()
            };
        }
        Request {
            elapsed: request.elapsed.tidy(),
            waited: request.waited.tidy(),
            last_drawn: Seconds::ZERO,
            attempts,
        }
    }
}

/// Whether a retry can come before a hint has passed.
pub fn can_call_early(policy: &Policy, service: &Service) -> bool {
    // Waits never shrink, so if the first outlasts a hint then all do.
    let shortest = policy.backoff.wait(1, Seconds::ZERO).least();
    let retried = service
        .failures()
        .filter(|&(failure, _)| policy.retries(failure));
    retried
        .filter_map(|(failure, _)| failure.hint)
        .any(|hint| !policy.hints.stops(hint) && !policy.hints.wait(shortest, hint).reaches(hint))
}

impl Totals {
    fn count(&mut self, stop: Stop, reply: Reply, is_last_attempt: bool, mass: f64) {
        if stop == Stop::Success {
            self.success += mass;
            self.gain += if is_last_attempt { mass } else { 0.0 };
        } else if Watchdog::is_stalled(stop.ending(), reply) {
            self.fates.stalled += mass;
        } else {
            self.fates.stuck += mass;
        }
    }

    /// It is not nothing, so success must not read as certain.
    fn count_too_little_to_follow(&mut self) {
        self.fates.stalled = self.fates.stalled.max(f64::MIN_POSITIVE);
    }
}

impl Fates {
    /// For requests of which this share are of this kind, and the rest of the other.
    pub fn mixed(self, share: Share, other: Self) -> Self {
        let mix = |ours: f64, theirs: f64| share.0 * ours + share.rest().0 * theirs;
        Self {
            mean_calls: mix(self.mean_calls, other.mean_calls),
            stalled: mix(self.stalled, other.stalled),
            stuck: mix(self.stuck, other.stuck),
        }
    }
}

fn merge_alike(cohorts: &mut Vec<Cohort>) {
    if cohorts.len() < 2 {
        return;
    }

    let times = |cohort: &Cohort| (cohort.request.elapsed, cohort.request.waited, cohort.barred);
    cohorts.sort_by(|a, b| times(a).partial_cmp(&times(b)).unwrap_or(Ordering::Equal));

    cohorts.dedup_by(|later, kept| {
        let is_alike = times(later) == times(kept);
        if is_alike {
            kept.mass = [0, 1].map(|state| kept.mass[state] + later.mass[state]);
        }
        is_alike
    });
}
