//! One policy against a rate limit, with all the traffic following it.

use super::case::RequestCase;
use super::row::RequestRow;
use crate::exact::theory::Solvers;
use crate::model::rate_limit::Load;
use crate::model::service::{Outages, RandomOutages};
use crate::model::units::{Seconds, Share};
use crate::progress::Progress;
use crate::sim::events::steady;
use crate::stats::across::Estimate;
use crate::stats::times::Times;
use crate::study::simulation::Simulation;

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
        let (mut row, times) = self.run_under(load, simulation, solvers, progress);
        let run_time = simulation.trials as f64 / load.rate;
        let meets_enough = match &self.service.outages {
            None => true,
            Some(Outages::Random(random)) => {
                run_time > MANY_OUTAGES * (random.mean_length + random.mean_gap()).0
            }
            Some(Outages::Recorded(history)) => run_time > 10.0 * history.span(),
        };
        if meets_enough && self.service.busy.is_none() {
            return (row, times);
        }

        // Requests then fail at least as often as the limit and the outages make them, each alone.
        let mut calm = self.clone();
        calm.service.outages = None;
        calm.service.busy = None;
        let mut unloaded = self.clone();
        unloaded.service.load = None;
        let mut neither = calm.clone();
        neither.service.load = None;

        progress.expect(3 * simulation.trials);
        let by_limit = calm
            .run_under(load, simulation, solvers, progress)
            .0
            .success;
        let [with_outages, without] =
            [unloaded, neither].map(|case| case.measure(simulation, solvers, progress).0.success);
        let at_worst = with_outages
            .success_theory
            .unwrap_or(with_outages.success_low);
        let alone = [with_outages.best(), at_worst].map(|own| (without.best().0 - own.0).max(0.0));
        let together =
            self.lost_to_outages(load, by_limit.success_rate, simulation, solvers, progress);
        let [likely, at_most] = [0, 1].map(|end| alone[end].max(together[end]));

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

    /// The share of requests that random outages cost, likely and at most, with the retries that
    /// crowd the limit afterwards. A run has them more often, and its loss is scaled back.
    fn lost_to_outages(
        &self,
        load: Load,
        when_calm: Share,
        simulation: Simulation,
        solvers: &Solvers,
        progress: &Progress,
    ) -> [f64; 2] {
        let Some(Outages::Random(outages)) = self.service.outages else {
            return [0.0; 2];
        };
        let length = outages.mean_length;
        let gap = outages
            .mean_gap()
            .min((length + self.longest()) * ROOM_TO_RECOVER);
        let share = Share(length / (length + gap));
        let trials = HASTENED_OUTAGES * (length + gap).0 * load.rate;
        if !outages.share.is_some() {
            return [0.0; 2];
        } else if trials > MOST_HASTENED_TRIALS {
            // Too long to run. The backlog is made of the requests that came in the outage.
            return [0.0, outages.share.0];
        }

        let mut hastened = self.clone();
        hastened.service.outages = Some(Outages::Random(RandomOutages { share, ..outages }));
        let simulation = simulation.trials(simulation.trials.max(trials as u64));
        progress.expect(simulation.trials);
        let seen = hastened
            .run_under(load, simulation, solvers, progress)
            .0
            .success;
        [seen.success_rate, seen.success_low]
            .map(|own| (when_calm.0 - own.0).max(0.0) * outages.share.0 / share.0)
    }

    /// Random latency has no worst case, but adds little to a long request.
    fn longest(&self) -> Seconds {
        let worst = self.worst();
        let in_calls = self.service.latency.at(3.0) * f64::from(self.policy.last_attempt());
        worst.time.min(worst.wait + in_calls)
    }

    fn run_under(
        &self,
        load: Load,
        simulation: Simulation,
        solvers: &Solvers,
        progress: &Progress,
    ) -> (RequestRow, Times) {
        let tally = steady::simulate(
            &self.policy,
            &self.service,
            load,
            self.longest(),
            simulation.watched(progress),
        );
        let (mut row, times) = self.row_of(tally.requests, simulation, solvers);

        // The interval is never narrower than if the requests were independent.
        let failing = Estimate::ratio(tally.parts.into_iter());
        if let Some((least, most)) = failing.and_then(|own| own.interval(simulation.confidence.0)) {
            let success = &mut row.success;
            success.success_low.0 = success.success_low.0.min(1.0 - most).max(0.0);
            success.success_high.0 = success.success_high.0.max(1.0 - least);
        }
        (row, times)
    }
}
