//! One attempt cap's experiment, and what theory says of it.

use crate::error::Result;
use crate::exact::request::{self, Odds};
use crate::findings::typed::{Heading, declare_row};
use crate::model::ranges::MOST_ATTEMPTS;
use crate::model::units::{Seconds, Share};
use crate::progress::Progress;
use crate::scenario::grid::Row;
use crate::scenario::keys::{policy::ATTEMPTS, run::SEED};
use crate::sim::python::Experiment;
use crate::stats::binomial::{self, Chance};
use crate::stats::tidy;
use crate::study::simulation::Simulation;
use crate::study::sweep::case::RequestCase;
use crate::text;

/// Between two reports of progress.
const TRIALS_A_STEP: u64 = 1 << 16;

declare_row! {
    /// The textbook's experiment with one attempt cap.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct TextbookRow(_rows) {
        /// The trials run.
        trials: u64 = Heading::hidden("trials");
        /// Those that succeeded, just as in Python.
        successes: u64 = Heading::main("successes");
        /// Those that theory expects to.
        successes_expected: f64 = Heading::main("theory");
        /// The calls of all the trials.
        calls: u64 = Heading::extra("calls");
        /// The low end of the success rate's Clopper–Pearson interval.
        success_low: Share = Heading::hidden("interval, low end");
        /// The high end.
        success_high: Share = Heading::hidden("interval, high end");
        /// The true chance of success.
        success_exact: Share = Heading::hidden("exact");
        /// The true chance that every attempt fails.
        failure_exact: Share = Heading::main("all fail");
        /// The true chance of succeeding on the last attempt.
        gain_exact: Share = Heading::main("last try gains");
        /// The longest wait before that attempt.
        last_wait: Seconds = Heading::extra("wait before it");
        /// The longest sum of the waits.
        worst_wait: Seconds = Heading::main("worst wait");
    }
}

impl TextbookRow {
    pub(super) fn exact(&self) -> Chance {
        Chance {
            yes: self.success_exact.0,
            no: self.failure_exact.0,
        }
    }

    /// The chance of so few successes, or fewer.
    pub(super) fn chance_of_at_most(&self) -> f64 {
        binomial::at_most(self.successes, self.trials, self.exact())
    }
}

pub struct TextbookCase {
    request: RequestCase,

    /// Before its first trial.
    pub experiment: Experiment,
}

impl TextbookCase {
    pub fn new(keys: Row) -> Result<Self> {
        let request = RequestCase::new(keys)?;
        let RequestCase { policy, service } = &request;
        let experiment = Experiment::accepting(policy, service, keys.get(&SEED));
        let experiment = experiment.expect("`textbook` takes only keys that leave a call one toss");

        Ok(Self {
            request,
            experiment,
        })
    }

    /// Independent failures have a closed form, unless the limit on calls decides the answer.
    fn odds(&self, keys: Row) -> Result<Odds> {
        let RequestCase {
            mut policy,
            service,
        } = self.request.clone();
        // The limit decides nothing if every call fails.
        if service.failure_rate == Share::ALL {
            policy.attempts = Some(policy.last_attempt());
        }

        request::odds(&policy, &service).ok_or_else(|| {
            let limit = text::count(MOST_ATTEMPTS.into());
            let problem = format!(
                "at this failure rate a trial can outlast the limit of {limit} calls; give a number"
            );
            keys.error(&ATTEMPTS, problem)
        })
    }

    pub fn measure(
        self,
        keys: Row,
        simulation: Simulation,
        progress: &Progress,
    ) -> Result<TextbookRow> {
        let odds = self.odds(keys)?;
        let Self {
            request,
            mut experiment,
        } = self;
        let trials = simulation.trials;
        while experiment.trials < trials {
            let step = (trials - experiment.trials).min(TRIALS_A_STEP);
            experiment.run_to(experiment.trials + step);
            progress.advance(step);
        }

        let (low, high) = binomial::interval(experiment.successes, trials, simulation.confidence.0);
        let policy = &request.policy;
        let waits = policy
            .backoff
            .widest_waits()
            .take(policy.last_attempt() as usize - 1);
        Ok(TextbookRow {
            trials,
            successes: experiment.successes,
            successes_expected: tidy(odds.success.value() * trials as f64),
            calls: experiment.calls,
            success_low: Share(low),
            success_high: Share(high),
            success_exact: Share(odds.success.value()),
            failure_exact: Share(odds.success.no),
            gain_exact: odds.gain,
            last_wait: waits.last().map_or(Seconds::ZERO, |wait| wait.greatest()),
            worst_wait: request.worst().wait,
        })
    }
}
