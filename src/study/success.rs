//! A simulated success rate beside its exact value: what `sweep`, `task` and `recommend` have in
//! common.

use super::simulation::Simulation;
use crate::findings::results::{Entry, Results, extremes};
use crate::findings::typed::{Heading, declare_row};
use crate::model::ranges::MOST_ATTEMPTS;
use crate::model::ties;
use crate::model::units::{Seconds, Share};
use crate::stats::binomial::{self, Chance};
use crate::stats::times::Times;
use crate::text;

declare_row! {
    /// How often trials succeeded, and the model's true chance where theory gives it.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct Success(_rows) {
        /// The trials simulated.
        trials: u64 = Heading::hidden("trials");
        /// Those that succeeded.
        successes: u64 = Heading::hidden("successes");
        /// Their share of the trials.
        success_rate: Share = Heading::main("success");
        /// The low end of its Clopper–Pearson interval.
        success_low: Share = Heading::interval();
        /// The high end.
        success_high: Share = Heading::hidden("interval, high end");
        /// The true chance of success.
        success_exact: Option<Share> = Heading::main("exact");
        /// The true chance of failure, which keeps its digits when it is small.
        failure_exact: Option<Share> = Heading::hidden("exact failure");
    }
}

declare_row! {
    /// Percentiles of the time that a trial takes, whether it succeeds or not.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct Percentiles(_rows) {
        /// The median.
        time_p50: Seconds = Heading::extra("p50 time").detail();
        /// The 99th.
        time_p99: Seconds = Heading::main("p99 time");
        /// The 99.9th.
        time_p999: Seconds = Heading::extra("p99.9 time").detail();
    }
}

/// How a success rate stands to a target, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It is shown to be below the target.
    Short,
    /// There is no exact value, and the interval holds the target.
    Unsure,
    /// It is shown to be at the target or above.
    Reaches,
}

/// A row that has a [`Success`].
pub(crate) trait HasSuccess {
    fn success(&self) -> &Success;

    /// The share of trials that the simulation's limit on calls stopped.
    fn call_limit_rate(&self) -> Share;

    /// The exact chance in words, or else the simulated rate. Trials that the simulation stopped
    /// might have succeeded, which makes the rate a bound.
    fn success_in_words(&self) -> String {
        let success = self.success();
        match success.success_exact {
            Some(exact) => exact.to_string(),
            None if self.call_limit_rate().is_some() => format!("at least {}", success.success_low),
            None => rate_in_words(
                success.success_rate,
                Some((success.success_low, success.success_high)),
            ),
        }
    }
}

impl Success {
    pub(crate) fn new(successes: u64, exact: Option<Chance>, simulation: Simulation) -> Self {
        let trials = simulation.trials;
        let (low, high) = binomial::interval(successes, trials, simulation.confidence.0);
        Self {
            trials,
            successes,
            success_rate: Share::of(successes, trials),
            success_low: Share(low),
            success_high: Share(high),
            success_exact: exact.map(|exact| Share(exact.value())),
            failure_exact: exact.map(|exact| Share(exact.no)),
        }
    }

    /// The exact chance, or else the simulated rate.
    pub fn best(&self) -> Share {
        self.success_exact.unwrap_or(self.success_rate)
    }

    /// Goes by the exact value where there is one, and else by the whole interval.
    pub fn standing(&self, target: impl Into<Share>) -> Standing {
        match self.exact() {
            Some(exact) => Standing::of_exact(exact, target.into()),
            None => Standing::of_interval(self.success_low, self.success_high, target.into()),
        }
    }

    pub(crate) fn exact(&self) -> Option<Chance> {
        Some(Chance {
            yes: self.success_exact?.0,
            no: self.failure_exact?.0,
        })
    }

    pub(crate) fn best_failure(&self) -> Share {
        self.failure_exact.unwrap_or(self.success_rate.rest())
    }
}

impl Percentiles {
    pub(crate) fn of(times: &Times) -> Self {
        let quantiles = times.quantiles(Times::REPORTED).unwrap_or_default();
        let [time_p50, time_p99, time_p999] = quantiles.map(Seconds);
        Self {
            time_p50,
            time_p99,
            time_p999,
        }
    }
}

impl Standing {
    /// Meeting the target exactly counts.
    pub(crate) fn of_exact(success: Chance, target: Share) -> Self {
        // A target near 1 is itself rounded, by up to a float's last digit.
        let rounding = if target < Share::ALL {
            f64::EPSILON
        } else {
            0.0
        };
        if ties::exceeds(success.no, target.rest().0 + rounding) {
            Self::Short
        } else {
            Self::Reaches
        }
    }

    pub(crate) fn of_interval(low: Share, high: Share, target: Share) -> Self {
        if low >= target {
            Self::Reaches
        } else if high >= target {
            Self::Unsure
        } else {
            Self::Short
        }
    }
}

/// A measured rate. If no trial failed, or none succeeded, that is a bound and no rate.
pub(super) fn rate_in_words(rate: Share, interval: Option<(Share, Share)>) -> String {
    match (rate, interval) {
        (Share::ALL, Some((low, _))) => format!("at least {low}"),
        (Share::NONE, Some((_, high))) => format!("at most {high}"),
        _ => rate.to_string(),
    }
}

/// `Success runs from … to …`, naming both rows; for at least one row.
pub(super) fn range_of_success<R: HasSuccess>(results: &Results<R>, subject: &str) -> String {
    let (worst, best) =
        extremes(results.iter(), |row| Some(row.success().best())).expect("there is a row");
    if worst.index == best.index {
        return format!("{subject} is {} in every row.", best.success_in_words());
    }

    let words = |row: Entry<R>| format!("{}{}", row.success_in_words(), row.place());
    format!("{subject} runs from {} to {}.", words(worst), words(best))
}

/// Says so if the simulation's limit on calls, and not the policy, ended some trials.
pub(super) fn call_limit_remark<R: HasSuccess>(
    results: &Results<R>,
    trials: &str,
) -> Option<String> {
    let row = results.greatest(|row| row.call_limit_rate().0)?;
    let stopped = format!(
        "{} of {trials} were still retrying after {} calls{}, where the simulation stops them",
        row.call_limit_rate(),
        text::count(MOST_ATTEMPTS.into()),
        row.place(),
    );

    // Theory has a value only if none of them could have succeeded.
    Some(match row.success().success_exact {
        Some(_) => format!(
            "{stopped}. They are refused on every call, and would go on for ever: take 400 out of \
             retry_on, or limit the attempts."
        ),
        None => format!(
            "{stopped}, so success, calls and times are lower bounds. Limit the attempts, or set \
             a deadline and a wait between calls."
        ),
    })
}
