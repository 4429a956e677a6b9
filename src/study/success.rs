//! A simulated success rate beside theory: what `sweep`, `task` and `recommend` have in common.

use super::simulation::Simulation;
use crate::exact::theory::{NoTheory, RAREST, Theory};
use crate::findings::results::{Entry, Results, extremes};
use crate::findings::typed::{Heading, declare_row, named_cells};
use crate::model::ranges::MOST_ATTEMPTS;
use crate::model::ties;
use crate::model::units::{Seconds, Share};
use crate::stats::binomial::{self, Chance};
use crate::stats::times::Times;
use crate::text;

declare_row! {
    /// How often trials succeeded, and the model's true chance where theory gives it.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct Success(rows) {
        /// The trials simulated.
        trials: u64 = Heading::hidden("trials");
        /// Those that succeeded.
        successes: u64 = Heading::hidden("successes");
        /// Their share of the trials; or `recommend`'s estimate, if it has `weighted_trials`.
        success_rate: Share = Heading::main("success");
        /// The low end of its interval.
        success_low: Share = Heading::interval();
        /// The high end.
        success_high: Share = Heading::hidden("interval, high end");
        /// The true chance of success, where it has a closed form.
        success_exact: Option<Share> = Heading::main("exact").only_if(lack_theory_columns(rows));
        /// The same for failure, which keeps its digits when it is small.
        failure_exact: Option<Share> = Heading::hidden("exact failure");
        /// The model's chance of success, by closed form or numerically; never by sampling.
        success_theory: Option<Share> = Heading::main("theory");
        /// The same for failure.
        failure_theory: Option<Share> = Heading::hidden("failure in theory");
        /// How far off those two may be; 0 for a closed form.
        failure_theory_error: Option<Share> = Heading::hidden("error of the theory");
        /// Why they are empty.
        no_theory: Option<NoTheory> = Heading::hidden("why there is no theory");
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

named_cells!(NoTheory);

/// As results of an earlier release do.
fn lack_theory_columns(rows: &[&Success]) -> bool {
    let lacks = |row: &&Success| row.success_exact.is_some() && row.success_theory.is_none();
    rows.iter().any(lacks)
}

/// Fewer failures say little of their rate.
const FEWEST_FAILURES: u64 = 10;

/// How a success rate stands to a target, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It is shown to be below the target.
    Short,
    /// The target lies within the theory's error, or without theory within the interval.
    Unsure,
    /// It is shown to be at the target or above.
    Reaches,
}

/// A row that has a [`Success`].
pub(crate) trait HasSuccess {
    fn success(&self) -> &Success;

    /// The share of trials that the simulation's limit on calls stopped.
    fn call_limit_rate(&self) -> Share;

    /// The theory's chance in words, or else the simulated rate. Trials that the simulation stopped
    /// might have succeeded, which makes the rate a bound.
    fn success_in_words(&self) -> String {
        let success = self.success();
        match success.theory() {
            Some(_) => success.best().to_string(),
            None if self.call_limit_rate().is_some() => format!("at least {}", success.success_low),
            None => rate_in_words(
                success.success_rate,
                Some((success.success_low, success.success_high)),
            ),
        }
    }
}

impl Success {
    pub(crate) fn new(
        successes: u64,
        theory: Result<Theory, NoTheory>,
        simulation: Simulation,
    ) -> Self {
        let trials = simulation.trials;
        let (low, high) = binomial::interval(successes, trials, simulation.confidence.0);
        let known = theory.ok();
        let exact = known
            .filter(|known| known.error == 0.0)
            .map(|known| known.success);
        Self {
            trials,
            successes,
            success_rate: Share::of(successes, trials),
            success_low: Share(low),
            success_high: Share(high),
            success_exact: exact.map(|exact| Share(exact.value())),
            failure_exact: exact.map(|exact| Share(exact.no)),
            success_theory: known.map(|known| Share(known.success.value())),
            failure_theory: known.map(|known| Share(known.success.no)),
            failure_theory_error: known.map(|known| Share(known.error)),
            no_theory: theory.err(),
        }
    }

    /// The theory's chance, or else the simulated rate.
    pub fn best(&self) -> Share {
        let in_theory = self.success_theory.or(self.success_exact);
        in_theory.unwrap_or(self.success_rate)
    }

    /// Goes by theory and its error where there is theory, and else by the whole interval.
    pub fn standing(&self, target: impl Into<Share>) -> Standing {
        match self.theory() {
            Some(theory) => Standing::of_theory(theory, target.into()),
            None => Standing::of_interval(self.success_low, self.success_high, target.into()),
        }
    }

    pub(crate) fn theory(&self) -> Option<Theory> {
        Some(Theory {
            success: Chance {
                no: self.failure_theory.or(self.failure_exact)?.0,
                yes: self.best().0,
            },
            error: self.failure_theory_error.unwrap_or_default().0,
        })
    }

    #[inline]
    pub(crate) fn best_failure(&self) -> Share {
        let in_theory = self.failure_theory.or(self.failure_exact);
        in_theory.unwrap_or(self.success_rate.rest())
    }

    /// The share of plain trials that failed, with half a failure more: none seen is not none.
    pub(crate) fn cautious_failure(&self) -> f64 {
        let trials = self.trials as f64;
        (self.success_rate.rest().0 * trials + 0.5) / (trials + 1.0)
    }

    pub(crate) fn has_few_failures(&self) -> bool {
        self.trials - self.successes < FEWEST_FAILURES
    }

    /// Whether [`Self::best_failure`] has a digit or more that is right.
    pub(crate) fn resolves_failure(&self) -> bool {
        match self.theory() {
            Some(theory) => theory.success.no >= RAREST,
            None => !self.has_few_failures(),
        }
    }

    /// `1 in 10 million`, or a bound.
    pub(crate) fn failure_in_words(&self) -> String {
        match self.theory() {
            _ if self.resolves_failure() => text::odds(self.best_failure().0),
            Some(theory) if theory.success.no == 0.0 => "none".into(),
            Some(_) => "under 1 in a trillion".into(),
            None => format!("under {}", text::odds(self.success_low.rest().0)),
        }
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
    pub(crate) fn of_theory(theory: Theory, target: Share) -> Self {
        // A target near 1 is itself rounded, by up to a float's last digit.
        let rounding = if target < Share::ALL {
            f64::EPSILON
        } else {
            0.0
        };
        let is_too_much = |failure| ties::exceeds(failure, target.rest().0 + rounding);
        if is_too_much(theory.success.no - theory.error) {
            Self::Short
        } else if is_too_much(theory.success.no + theory.error) {
            Self::Unsure
        } else {
            Self::Reaches
        }
    }

    /// Whether it reaches the target, unless that is unsure.
    pub(crate) fn if_sure(self) -> Option<bool> {
        (self != Self::Unsure).then_some(self == Self::Reaches)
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
    Some(match row.success().theory() {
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
