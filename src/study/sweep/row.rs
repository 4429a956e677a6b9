//! One row of a sweep.

use crate::findings::table::Role;
use crate::findings::typed::{Count, Heading, declare_row};
use crate::model::units::{Seconds, Share};
use crate::study::evidence::LogRange;
use crate::study::success::{HasSuccess, Percentiles, Success};

declare_row! {
    /// What becomes of the requests that one policy makes to one service. The rates of success and
    /// of the three other endings sum to 1.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct RequestRow(rows) {
        /// How often they succeed.
        success: Success;
        /// What a log behind the service leaves open; only in `sweep`.
        from_log: Option<LogRange>;
        /// 1 − pⁿ: what independent failures would give, if all were retried.
        success_independent: Share =
            Heading::main("1−pⁿ").only_if(departs_from_formula(rows)).detail();
        /// The share that succeeded on the last attempt allowed.
        gain: Share = gain_heading(rows).observed().only_if(!have_exact_gains(rows));
        /// The true chance of that.
        gain_exact: Option<Share> = gain_heading(rows).only_if(have_exact_gains(rows));
        /// The share that ended on a failure which the policy does not retry.
        blocked_rate: Share = Heading::extra("blocked")
            .observed()
            .only_if(rows.iter().any(|row| row.blocked_rate.is_some()));
        /// The share that ran out of attempts.
        exhausted_rate: Share = Heading::extra("exhausted")
            .observed()
            .only_if(rows.iter().any(|row| row.ends_otherwise()));
        /// The share that ran out of time.
        deadline_rate: Share = Heading::extra("past deadline")
            .observed()
            .only_if(rows.iter().any(|row| row.deadline_rate.is_some()));
        /// The share whose write was applied more than once.
        duplicate_rate: Share = Heading::main("applied twice")
            .observed()
            .only_if(rows.iter().any(|row| row.duplicate_rate.is_some()));
        /// Calls for each request.
        mean_calls: f64 = Heading::main("mean calls");
        /// The mean sum of a request's waits.
        mean_wait: Seconds = Heading::extra("mean wait").detail();
        /// The least upper bound on that sum.
        worst_wait: Seconds = Heading::main("worst wait");
        /// The same for calls and waits together.
        worst_time: Seconds = Heading::extra("worst time")
            .only_if(rows.iter().any(|row| row.worst_time != row.worst_wait));
        /// How long requests take.
        times: Percentiles;
        /// The share of healthy calls that outlast the timeout.
        timeout_share: Share = Heading::hidden("healthy calls timed out");
        /// The most attempts that a request can make.
        attempts_max: Count = Heading::hidden("most attempts");
        /// The part of `exhausted_rate` that only the simulation's limit of 100,000 calls stopped.
        /// `None` in results that were saved without it.
        call_limit_rate: Option<Share> = Heading::hidden("at the call limit").observed();
    }
}

impl HasSuccess for RequestRow {
    fn success(&self) -> &Success {
        &self.success
    }

    fn call_limit_rate(&self) -> Share {
        self.call_limit_rate.unwrap_or_default()
    }
}

impl RequestRow {
    /// Whether some requests fail other than by running out of attempts.
    pub(super) fn ends_otherwise(&self) -> bool {
        self.blocked_rate.is_some() || self.deadline_rate.is_some()
    }
}

fn departs_from_formula(rows: &[&RequestRow]) -> bool {
    /// The last digit that a percentage shows.
    const VISIBLE: f64 = 1e-12;

    rows.iter().any(|row| match row.success.theory() {
        Some(theory) => {
            (row.success.best().0 - row.success_independent.0).abs() > VISIBLE + theory.error
        }
        None => true,
    })
}

fn have_exact_gains(rows: &[&RequestRow]) -> bool {
    rows.iter().all(|row| row.gain_exact.is_some())
}

/// It gives way to 1 − pⁿ on a narrow screen.
fn gain_heading(rows: &[&RequestRow]) -> Heading {
    let role = if departs_from_formula(rows) {
        Role::Extra
    } else {
        Role::Main
    };
    Heading::new("last try gains", role).detail()
}
