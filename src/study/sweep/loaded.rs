//! One policy against a rate limit, with all the traffic following it.

use super::case::RequestCase;
use super::row::RequestRow;
use crate::exact::theory::Solvers;
use crate::model::rate_limit::Load;
use crate::model::service::{Outages, RandomOutages, Service};
use crate::model::units::{Seconds, Share};
use crate::progress::Progress;
use crate::sim::events::steady;
use crate::stats::across::Estimate;
use crate::stats::times::Times;
use crate::study::simulation::Simulation;
use crate::study::success::Success;

/// A run that expects fewer outages cannot be trusted to meet its share of them.
const MANY_OUTAGES: f64 = 100.0;
/// To see what the backlog after an outage costs: so many outages, so many times as far apart as
/// one and a request last, in so many requests at most.
const HASTENED_OUTAGES: f64 = 20.0;
const ROOM_TO_RECOVER: f64 = 5.0;
const MOST_HASTENED_TRIALS: f64 = 2e6;

impl RequestCase {
    pub(super) fn measure_under(
        &self,
        load: Load,
        simulation: Simulation,
        solvers: &Solvers,
        progress: &Progress,
    ) -> (RequestRow, Times) {
        let runs = LoadedRuns {
            load,
            simulation,
            solvers,
            progress,
        };
        runs.measure(self)
    }
}

/// The runs that one row under a limit is made from.
#[derive(Clone, Copy)]
struct LoadedRuns<'a> {
    load: Load,
    simulation: Simulation,
    solvers: &'a Solvers,
    progress: &'a Progress,
}

impl LoadedRuns<'_> {
    fn measure(self, case: &RequestCase) -> (RequestRow, Times) {
        let long_enough = match &case.service.outages {
            _ if case.service.busy.is_some() => f64::INFINITY,
            None => 0.0,
            Some(Outages::Random(random)) => {
                MANY_OUTAGES * (random.mean_length + random.mean_gap()).0
            }
            Some(Outages::Recorded(history)) => 10.0 * history.span(),
        };
        // One longer run can be cheaper than the three below.
        let enough = long_enough * self.load.rate;
        if enough <= 3.0 * self.simulation.trials as f64 {
            return self.run(case, enough as u64);
        }
        let (mut row, times) = self.run(case, 0);

        // Requests then fail at least as often as the limit and the outages make them, each alone.
        let mut calm = case.clone();
        calm.service.outages = None;
        calm.service.busy = None;
        self.progress.expect(3 * self.simulation.trials);
        let by_limit = self.run(&calm, 0).0.success;
        let [with_outages, without] = [case, &calm].map(|case| self.without_limit(case));
        let at_worst = with_outages
            .success_theory
            .unwrap_or(with_outages.success_low);
        let alone = [with_outages.best(), at_worst].map(|own| (without.best().0 - own.0).max(0.0));

        let together: Vec<_> = bad_spells(&case.service)
            .map(|(spells, service)| {
                let case = RequestCase {
                    service,
                    ..calm.clone()
                };
                self.lost_to(spells, case, by_limit.success_rate)
            })
            .collect();
        let [likely, at_most] =
            [0, 1].map(|end| alone[end].max(together.iter().map(|lost| lost[end]).sum()));

        let success = &mut row.success;
        for (own, of_limit, lost) in [
            (&mut success.success_rate, by_limit.success_rate, likely),
            (&mut success.success_low, by_limit.success_low, at_most),
            (&mut success.success_high, by_limit.success_high, likely),
        ] {
            own.0 = own.0.min(of_limit.0 - lost).max(0.0);
        }
        (row, times)
    }

    fn without_limit(self, case: &RequestCase) -> Success {
        let mut case = case.clone();
        case.service.load = None;
        let (row, _) = case.measure(self.simulation, self.solvers, self.progress);
        row.success
    }

    /// The share of requests that these spells cost, likely and at most, with the retries that
    /// crowd the limit afterwards. A run has them more often, and its loss is scaled back.
    fn lost_to(self, spells: RandomOutages, mut case: RequestCase, when_calm: Share) -> [f64; 2] {
        // Spells far longer than a request cost in proportion to their length, so shorter ones do.
        let longest = longest(&case);
        let cycle = Seconds(MOST_HASTENED_TRIALS / HASTENED_OUTAGES / self.load.rate);
        let affordable = (cycle - longest * ROOM_TO_RECOVER) / (1.0 + ROOM_TO_RECOVER);
        let length = spells.mean_length.min(affordable);
        if length < spells.mean_length.min(longest * ROOM_TO_RECOVER) {
            // Too long to run. The backlog is made of the requests that came in the spell.
            return [0.0, spells.share.0];
        }

        let shortened = spells.stretched(length / spells.mean_length);
        let gap = shortened
            .mean_gap()
            .min((length + longest) * ROOM_TO_RECOVER);
        let share = Share(length / (length + gap));
        case.service.outages = Some(Outages::Random(RandomOutages { share, ..shortened }));

        let trials = (HASTENED_OUTAGES * (length + gap).0 * self.load.rate) as u64;
        self.progress.expect(self.simulation.trials);
        let seen = self.run(&case, trials).0.success;
        [seen.success_rate, seen.success_low]
            .map(|own| (when_calm.0 - own.0).max(0.0) * spells.share.0 / share.0)
    }

    /// With at least so many trials.
    fn run(self, case: &RequestCase, least: u64) -> (RequestRow, Times) {
        let fewest = steady::fewest_trials(&case.service, self.load, longest(case)).max(least);
        let simulation = self.simulation.trials(self.simulation.trials.max(fewest));
        self.progress
            .expect(simulation.trials - self.simulation.trials);

        let trials = simulation.watched(self.progress);
        let tally = steady::simulate(
            &case.policy,
            &case.service,
            self.load,
            longest(case),
            trials,
        );
        let (mut row, times) = case.row_of(tally.requests, simulation, self.solvers);

        // The interval is never narrower than if the requests were independent.
        let failing = Estimate::ratio(tally.parts.into_iter());
        let confidence = self.simulation.confidence;
        if let Some((least, most)) = failing.and_then(|own| own.interval(confidence.0)) {
            let success = &mut row.success;
            success.success_low.0 = success.success_low.0.min(1.0 - most).max(0.0);
            success.success_high.0 = success.success_high.0.max(1.0 - least);
        }
        (row, times)
    }
}

/// Its outages and its busy hours, each as random outages of a service that has no others.
fn bad_spells(service: &Service) -> impl Iterator<Item = (RandomOutages, Service)> {
    let calm = Service {
        busy: None,
        ..service.clone()
    };
    let outages = service.outages.as_ref().and_then(Outages::as_random);
    let busy = service.busy.map(|busy| {
        let in_busy_hours = Service {
            outage_failure_rate: busy.failure_rate,
            slow_calls: None,
            ..calm.clone()
        };
        (
            RandomOutages::like(&[busy.window.length], Seconds::DAY),
            in_busy_hours,
        )
    });
    let all = outages
        .map(|outages| (outages, calm))
        .into_iter()
        .chain(busy);
    all.filter(|(spells, _)| spells.share.is_some())
}

/// Random latency has no worst case, but adds little to a long request.
fn longest(case: &RequestCase) -> Seconds {
    let worst = case.worst();
    let in_calls = case.service.latency.at(3.0) * f64::from(case.policy.last_attempt());
    worst.time.min(worst.wait + in_calls)
}
