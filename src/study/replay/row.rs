//! One call of a replay, and all those of one policy.

use super::reasons::reason;
use crate::findings::typed::{Heading, declare_row, named_cells};
use crate::model::policy::Policy;
use crate::model::request::{Decision, Ending};
use crate::model::task::Watchdog;
use crate::model::units::Seconds;
use crate::sim::trace::{Response, Trace, TracedCall, trace};
use strum::{Display, EnumString};

declare_row! {
    /// One call of a replay, and what the policy made of its response.
    #[derive(Debug, Clone, PartialEq)]
    pub struct ReplayRow(rows) {
        /// Its number, from 1. Kicks do not start the count again.
        attempt: u32 = Heading::main("attempt");
        /// The watchdog's kicks before it.
        kicks_so_far: u32 = Heading::hidden("kicks so far");
        /// Since the first call.
        start: Seconds = Heading::main("at");
        /// A status, `timeout` or `connection-error`.
        response: String = Heading::main("response");
        /// The hint that came with a failure which the policy retries.
        retry_after: Option<Seconds> = Heading::main("Retry-After")
            .only_if(rows.iter().any(|row| row.retry_after.is_some()));
        /// What follows it.
        decision: NextStep = Heading::main("decision");
        /// The wait before the next call, if there is one.
        wait: Option<Seconds> = Heading::main("then wait");
        /// Why, in words.
        reason: String = Heading::main("reason");
    }
}

/// What follows a call in a replay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum NextStep {
    /// Another attempt, after a wait.
    Retry,
    /// The watchdog starts the request over.
    Kick,
    /// The request has succeeded.
    Success,
    /// It ends on a response that is not retried.
    Blocked,
    /// It has run out of attempts, or of responses.
    Exhausted,
    /// It has run out of time.
    Deadline,
}

named_cells!(NextStep);

impl From<Ending> for NextStep {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Success => Self::Success,
            Ending::Blocked => Self::Blocked,
            Ending::Exhausted => Self::Exhausted,
            Ending::Deadline => Self::Deadline,
        }
    }
}

/// What one policy did with the responses.
pub struct Replayed {
    pub policy: Policy,
    pub trace: Trace,
    pub rows: Vec<ReplayRow>,
}

impl Replayed {
    pub fn new(policy: Policy, watchdog: Watchdog, responses: &[Response], seed: u64) -> Self {
        let trace = trace(&policy, watchdog, responses, seed);

        let row = |(attempt, call): (u32, &TracedCall)| ReplayRow {
            attempt,
            kicks_so_far: call.kicks,
            start: call.start.tidy(),
            response: call.response.to_string(),
            retry_after: call.hint(&policy).map(Seconds::tidy),
            decision: match (call.pause, call.decision) {
                (Some(_), Decision::Retry { .. }) => NextStep::Retry,
                (Some(_), Decision::Stop(_)) => NextStep::Kick,
                (None, _) => trace.ending().into(),
            },
            wait: call.pause.map(Seconds::tidy),
            reason: reason(call, &trace, &policy, watchdog),
        };
        let rows = (1..).zip(&trace.calls).map(row).collect();
        Self {
            policy,
            trace,
            rows,
        }
    }

    pub fn status(&self) -> &'static str {
        self.trace.ending().into()
    }

    /// In seconds.
    pub fn delays(&self) -> Vec<f64> {
        self.rows
            .iter()
            .filter_map(|row| Some(row.wait?.0))
            .collect()
    }

    /// Whether a write was sent again after a call that may have applied it.
    pub fn may_apply_twice(&self) -> bool {
        let is_repeated = |call: &TracedCall| call.was_abandoned() && call.pause.is_some();
        !self.policy.idempotent && self.trace.calls.iter().any(is_repeated)
    }
}
