//! Why the requests of a row fail, where that is more than each call's own bad luck.

use super::case::{Blocker, RequestCase};
use super::row::RequestRow;
use crate::exact::theory::Solvers;
use crate::findings::results::Entry;
use crate::model::service::Outages;
use crate::model::units::Share;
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
    /// The one that is behind most of the row's failures. `None` if they are only a run of
    /// independent ones, or have no one cause.
    pub fn of(row: Entry<RequestRow>) -> Option<Self> {
        let case = RequestCase::new(row.keys()).ok()?;
        let RequestCase { policy, service } = &case;
        let failure = row.success.best_failure().0;

        // Trials may see none of the failures, so theory is asked what mending one thing would do.
        let is_most_of_it = |seen: Share, policy| {
            let service = service.clone();
            let mended = || RequestCase { policy, service }.theory(&Solvers::keeping(0));
            seen.0 > failure / 2.0
                || row.success.theory().is_some()
                    && mended().is_ok_and(|theory| theory.success.no < failure / 2.0)
        };
        let mut retrying = policy.clone();
        retrying.retry_on = retrying.retry_on.with(300..=599);
        retrying.retry_on_timeout = true;

        let mut blockers = case.blockers().into_iter();
        if service.permanent_rate.0 > failure / 2.0 {
            Some(Self::PermanentErrors)
        } else if let Some(blocker) = blockers.find(|one| *one != Blocker::Refusals)
            && is_most_of_it(row.blocked_rate, retrying)
        {
            Some(Self::NotRetried(blocker))
        } else if policy.deadline.is_set()
            && is_most_of_it(row.deadline_rate, policy.without_deadline())
        {
            Some(Self::Deadline)
        } else if service.outages.is_some() {
            Some(Self::Outages)
        } else if service.gives_hints() {
            Some(Self::Hints)
        } else {
            service.busy.map(|_| Self::BusyHours)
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
            (Self::Deadline, Some(Outages::Random(outages)))
                if outages.mean_length * 20.0 > deadline =>
            {
                format!(
                    "the deadline of {deadline} ends requests that have attempts left, and an outage \
                 can outlast it. Extend the deadline"
                )
            }
            (Self::Deadline, _) => format!(
                "the deadline of {deadline} ends requests that have attempts left. Shorten the \
                 waits or extend the deadline"
            ),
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
