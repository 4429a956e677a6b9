//! The fast path of a batch, whose requests look up their [`Sequels`].

use super::BatchTally;
use super::pool::{self, Turn};
use crate::model::fleet::{BatchJob, Fleet};
use crate::model::rate_limit::Limiter;
use crate::model::units::Seconds;
use crate::sim::events::conditions::{Conditions, Opening};
use crate::sim::events::ledger::Outcome;
use crate::sim::events::sample_buffer::{Distribution, Purpose, Streams};
use crate::sim::events::sequels::{self, SUCCESS, Sequels};
use crate::sim::events::server;
use crate::sim::rng::Uniform;

/// For each attempt; `None` if this path cannot take the fleet.
pub fn table(fleet: &Fleet) -> Option<Vec<Sequels>> {
    let mut but_for_failures = fleet.front().clone();
    but_for_failures.service.failure_latency = None;

    let is_taken = server::is_plain(&but_for_failures) && but_for_failures.server.workers.is_none();
    sequels::table(fleet).filter(|_| is_taken)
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
