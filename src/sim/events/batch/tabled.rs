//! The fast path of a batch. Where a request's next step depends on nothing but its attempts and
//! its last reply, [`Request`] is asked about each of them once, and the run looks the answers up.

use super::BatchTally;
use super::pool::{self, Turn};
use crate::model::backoff::Wait;
use crate::model::fleet::{BatchJob, Fleet};
use crate::model::policy::{Failure, Policy};
use crate::model::rate_limit::Limiter;
use crate::model::request::{Decision, Reply, Request};
use crate::model::status::Status;
use crate::model::units::Seconds;
use crate::sim::events::conditions::{Conditions, Opening};
use crate::sim::events::ledger::Outcome;
use crate::sim::events::sample_buffer::{Distribution, Purpose, Streams};
use crate::sim::events::server;
use crate::sim::rng::Uniform;

const MOST_ATTEMPTS: u32 = 1000;

/// What follows a call, in a form that takes no branch to apply.
#[derive(Debug, Clone, Copy)]
struct Sequel {
    /// Nothing, if the request ends.
    wait: Wait,
    /// As in the worker's next [`Turn`].
    attempts: u32,
    /// Unfinished, if it goes on.
    outcome: Outcome,
}

const SUCCESS: Sequel = Sequel {
    wait: Wait {
        low: Seconds::ZERO,
        span: Seconds::ZERO,
        cap: Seconds::ZERO,
    },
    attempts: 0,
    outcome: Outcome::Success,
};

/// What follows each way in which one attempt can fail.
#[derive(Debug, Clone, Copy)]
pub struct Sequels {
    over_limit: Sequel,
    failed: Sequel,
    timed_out: Sequel,
}

/// For each attempt; `None` if this path cannot take the fleet.
pub fn table(fleet: &Fleet) -> Option<Vec<Sequels>> {
    let policy = fleet.innermost();
    let station = fleet.front();
    let mut but_for_failures = station.clone();
    but_for_failures.service.failure_latency = None;

    let is_taken = server::is_plain(&but_for_failures)
        && station.server.workers.is_none()
        && !fleet.has_defences()
        && is_memoryless(policy);
    let status = station
        .service
        .failure_statuses
        .sole()
        .filter(|_| is_taken)?;

    let failed = |status| Reply::Failed(Failure::plain(status));
    let of_attempt = |attempts| Sequels {
        over_limit: sequel(policy, attempts, failed(Status::TOO_MANY_REQUESTS)),
        failed: sequel(policy, attempts, failed(status)),
        timed_out: sequel(policy, attempts, Reply::TimedOut),
    };
    Some((1..=policy.last_attempt()).map(of_attempt).collect())
}

fn is_memoryless(policy: &Policy) -> bool {
    // Every field is named, so that a new one does not compile until it is handled or declined.
    let Policy {
        backoff,
        deadline,
        attempts: _,
        timeout: _,
        // The table holds what these decide.
        retry_on_timeout: _,
        retry_on: _,
        // No reply has a hint, and a batch does not count duplicates.
        retry_on_hint: _,
        hints: _,
        idempotent: _,
    } = policy;

    let last = policy.last_attempt();
    last <= MOST_ATTEMPTS && !deadline.is_set() && !backoff.follows_previous(last)
}

fn sequel(policy: &Policy, attempts: u32, reply: Reply) -> Sequel {
    let mut request = Request {
        attempts,
        ..Request::default()
    };
    match request.on_reply(policy, reply, |_| Seconds::ZERO) {
        Decision::Retry { .. } => Sequel {
            wait: request.next_wait(policy),
            attempts,
            outcome: Outcome::Unfinished,
        },
        Decision::Stop(stop) => Sequel {
            outcome: stop.ending().into(),
            ..SUCCESS
        },
    }
}

#[inline(never)]
pub fn play(
    fleet: &Fleet,
    job: &BatchJob,
    table: &[Sequels],
    streams: Streams,
) -> Option<BatchTally> {
    let station = fleet.front();
    let timeout = fleet.innermost().timeout;
    let mut limiter = station.rate_limit.map(Limiter::new);
    let mut conditions = Conditions::new(station, fleet.duration, Opening::default(), streams);
    let mut latencies =
        server::latencies(station, streams, Purpose::Latency, &station.service.latency);
    let mut failure_latencies = server::failure_latencies(station, streams);
    let mut luck = streams.buffer(Purpose::Failures, Distribution::Uniform);
    let mut jitter = streams.buffer(Purpose::Jitter, Distribution::Uniform);
    let mut tally = BatchTally::default();

    // Each worker's wait after a 429 is drawn a turn ahead, which spares the commonest turn of a
    // crowded batch its longest chain of arithmetic.
    let after_429 = |attempts: u32, draw: f64| table[attempts as usize].over_limit.wait.at(draw);
    let mut drawn_ahead = Vec::new();
    drawn_ahead.resize_with(pool::size(job), || after_429(0, jitter.uniform()));

    let milestones = pool::work_through(
        job,
        #[inline(always)]
        |worker, turn| {
            let now = turn.due;
            let sequels = &table[turn.attempts as usize];
            let is_admitted = limiter.as_mut().is_none_or(|limiter| limiter.admits(now));
            tally.calls += 1;

            let (due, sequel) = if !is_admitted && failure_latencies.is_none() {
                tally.over_limit += 1;
                (now + drawn_ahead[worker], &sequels.over_limit)
            } else {
                tally.over_limit += u64::from(!is_admitted);
                let failure = match is_admitted {
                    true => luck
                        .chance(conditions.failure_rate(now))
                        .then_some(&sequels.failed),
                    false => Some(&sequels.over_limit),
                };
                let takes = match (failure, &mut failure_latencies) {
                    (Some(_), Some(own)) => Seconds(own.take()),
                    _ => Seconds(latencies.take()),
                };

                let times_out = takes.exceeds(timeout);
                match times_out.then_some(&sequels.timed_out).or(failure) {
                    Some(sequel) => (
                        now + takes.min(timeout) + sequel.wait.at(jitter.uniform()),
                        sequel,
                    ),
                    None => (now + takes, &SUCCESS),
                }
            };

            tally.outcomes[sequel.outcome as usize] += 1;
            drawn_ahead[worker] = after_429(sequel.attempts, jitter.uniform());
            Turn {
                due,
                attempts: sequel.attempts,
            }
        },
    )?;

    tally.outcomes[Outcome::Unfinished as usize] = 0;
    Some(BatchTally {
        milestones,
        turned_away: tally.over_limit,
        ..tally
    })
}
