//! Why the requests of a row fail, where that is more than each call's own bad luck.

use super::case::{Blocker, RequestCase};
use super::row::RequestRow;
use crate::exact::theory::Solvers;
use crate::findings::results::Entry;
use crate::model::service::Outages;
use crate::model::units::{Seconds, Share};
use strum::IntoStaticStr;

#[derive(Debug, Clone, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    PermanentErrors,
    NotRetried(Blocker),
    Deadline,
    Outages,
    Hints,
    BusyHours,
}

impl Cause {
    /// The one without which at least half of the row's failures would go. `None` if they are only
    /// a run of independent ones, or have no one cause.
    pub fn of(row: Entry<RequestRow>) -> Option<Self> {
        let case = RequestCase::new(row.keys()).ok()?;
        let RequestCase { policy, service } = &case;
        let is_most = |share: Share| share.0 > row.success.best_failure().0 / 2.0;
        let is_cured = |mend: fn(&mut RequestCase)| halves_failures(row, mend);

        let retrying_all = |case: &mut RequestCase| {
            case.policy.retry_on = case.policy.retry_on.clone().with(300..=599);
            case.policy.retry_on_timeout = true;
        };
        let lifting_deadline =
            |case: &mut RequestCase| case.policy = case.policy.without_deadline();
        let mut blockers = case.blockers().into_iter();

        if is_most(service.permanent_rate) {
            Some(Self::PermanentErrors)
        } else if let Some(blocker) = blockers.find(|one| *one != Blocker::Refusals)
            && (is_most(row.blocked_rate) || is_cured(retrying_all))
        {
            Some(Self::NotRetried(blocker))
        } else if policy.deadline.is_set()
            && (is_most(row.deadline_rate) || is_cured(lifting_deadline))
        {
            Some(Self::Deadline)
        } else if service.outages.is_some() && is_cured(|case| case.service.outages = None) {
            Some(Self::Outages)
        } else if service.gives_hints() && is_cured(|case| case.service.hint = None) {
            Some(Self::Hints)
        } else if service.busy.is_some() && is_cured(|case| case.service.busy = None) {
            Some(Self::BusyHours)
        } else {
            None
        }
    }

    /// Ends a sentence about the policy, and adds the remedy.
    pub fn in_words(&self, row: Entry<RequestRow>) -> String {
        let RequestCase { policy, service } = RequestCase::new(row.keys()).expect("it was run");
        let deadline = policy.deadline.limit;

        match (self, &service.outages) {
            (Self::PermanentErrors, _) => format!(
                "{} of requests are refused for good, which no retry can help",
                service.permanent_rate
            ),
            (Self::NotRetried(blocker), _) => {
                format!("it {}", blocker.remedy(&policy).unwrap_or_default())
            }
            (Self::Deadline, outages) => {
                let can_outlast = |outages: &Outages| match outages {
                    Outages::Random(outages) => outages.mean_length * 20.0 > deadline,
                    Outages::Recorded(_) => false,
                };
                let shortening = |case: &mut RequestCase| case.policy.backoff.base = Seconds::ZERO;
                let extending = |case: &mut RequestCase| {
                    case.policy.deadline.limit = case.policy.deadline.limit * 100.0;
                };
                let in_outage = outages.as_ref().is_some_and(can_outlast);
                let shorten = !in_outage && halves_failures(row, shortening);

                // A call that hangs, or always times out, outlasts any deadline.
                let remedy = match (shorten, halves_failures(row, extending)) {
                    (true, true) => ". Shorten the waits or extend the deadline",
                    (true, false) => ". Shorten the waits",
                    (false, true) => ". Extend the deadline",
                    (false, false) => "",
                };
                let outage = if in_outage {
                    ", and an outage can outlast it"
                } else {
                    ""
                };
                format!(
                    "the deadline of {deadline} ends requests that have attempts left{outage}{remedy}"
                )
            }
            (Self::Outages, Some(Outages::Random(outages))) => format!(
                "all its attempts can fall inside one outage, as the worst wait is {} and an \
                 outage lasts {} on average. Make the waits outlast an outage",
                row.worst_wait.as_bound(),
                outages.mean_length,
            ),
            (Self::Outages, _) => {
                "all its attempts can fall inside one recorded outage. Make the waits outlast it"
                    .into()
            }
            (Self::Hints, _) => {
                "it gives up on Retry-After, or retries before that has passed. Obey the hint"
                    .into()
            }
            (Self::BusyHours, _) => {
                "all its attempts fall in the same hours. Size the policy for the worst of them"
                    .into()
            }
        }
    }
}

fn halves_failures(row: Entry<RequestRow>, mend: fn(&mut RequestCase)) -> bool {
    failure_if(row, mend).is_some_and(|failure| failure < row.success.best_failure().0 / 2.0)
}

/// Trials may see none of the failures, so theory is asked what changing one thing would do.
pub fn failure_if(row: Entry<RequestRow>, change: fn(&mut RequestCase)) -> Option<f64> {
    let mut case = RequestCase::new(row.keys()).expect("it was run");
    change(&mut case);
    Some(case.theory(&Solvers::keeping(0)).ok()?.success.no)
}
