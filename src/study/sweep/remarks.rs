//! What a sweep's rows show, in plain words. Each remark names the row where it matters most.

use super::case::RequestCase;
use super::row::RequestRow;
use crate::findings::results::{Entry, Results};
use crate::findings::typed::Count;
use crate::model::units::{Seconds, Share};
use crate::scenario::keys::policy::{ATTEMPTS, ATTEMPTS_LIMIT, DEADLINE, TIMEOUT};
use crate::scenario::keys::service::*;
use crate::study::success::{HasSuccess, call_limit_remark};
use strum::VariantArray;

/// A timeout may cut off this share of healthy calls without a word.
const TOLERATED_TIMEOUTS: Share = Share(0.01);

#[derive(Debug, Clone, Copy, VariantArray)]
pub enum SweepRemark {
    /// Failure is surely at least twice what 1−pⁿ promises.
    BrokenPromise,
    /// The deadline leaves no time for some of the attempts.
    UnreachableAttempts,
    /// Retries apply a write more than once.
    Duplicates,
    /// The timeout cuts off healthy calls.
    TightTimeout,
}

pub fn all(results: &Results<RequestRow>) -> Vec<String> {
    let own = SweepRemark::VARIANTS
        .iter()
        .filter_map(|remark| remark.about(results));
    call_limit_remark(results, "requests")
        .into_iter()
        .chain(own)
        .collect()
}

/// The harm that a policy does even where it succeeds.
pub fn side_effects(results: &Results<RequestRow>) -> Vec<String> {
    let remarks = [SweepRemark::Duplicates, SweepRemark::TightTimeout];
    remarks
        .iter()
        .filter_map(|remark| remark.about(results))
        .collect()
}

impl SweepRemark {
    /// The row of which it is most true, if it is true of any.
    pub fn worst_row<'r>(self, results: &'r Results<RequestRow>) -> Option<Entry<'r, RequestRow>> {
        results.greatest(|row| match self {
            Self::BrokenPromise => failure_beyond_promise(&row),
            Self::UnreachableAttempts => {
                unreachable_attempts(row).map_or(0.0, |range| range.count() as f64)
            }
            Self::Duplicates => row.duplicate_rate.0,
            Self::TightTimeout => row.timeout_share.0 - TOLERATED_TIMEOUTS.0,
        })
    }

    fn about(self, results: &Results<RequestRow>) -> Option<String> {
        let row = self.worst_row(results)?;
        let keys = row.keys();
        let place = row.place();

        Some(match self {
            Self::BrokenPromise => format!(
                "1−pⁿ promises {}{place}, but this policy gets {}: {}.",
                row.success_independent,
                row.success_in_words(),
                cause_of_failure(row),
            ),
            Self::UnreachableAttempts => {
                let attempts = match unreachable_attempts(row)?.into_inner() {
                    (first, last) if first == last => format!("Attempt {last}"),
                    (first, last) => format!("Attempts {first} to {last}"),
                };
                format!(
                    "{attempts} can never start before the deadline of {}{place}. Lower attempts, \
                     or shorten the waits.",
                    keys.get(&DEADLINE)?,
                )
            }
            Self::Duplicates => format!(
                "{} of writes are applied twice or more{place}. Send an idempotency key; for \
                 reads, set idempotent = true.",
                row.duplicate_rate,
            ),
            Self::TightTimeout => format!(
                "The timeout of {} cuts off {} of healthy calls{place}. Raise it above {}.",
                keys.get(&TIMEOUT)?,
                row.timeout_share,
                keys.get(&LATENCY_P99).unwrap_or(keys.get(&LATENCY)),
            ),
        })
    }
}

fn failure_beyond_promise(row: &RequestRow) -> f64 {
    let promised = row.success_independent.rest().0;
    let at_least = row
        .success
        .failure_exact
        .unwrap_or(row.success.success_high.rest());
    // Requests that the simulation stopped have not failed.
    let surely = at_least.0 - row.call_limit_rate.unwrap_or_default().0;
    if surely > 2.0 * promised {
        surely - promised
    } else {
        0.0
    }
}

/// The numbers of the attempts that the policy allows and the deadline does not.
fn unreachable_attempts(row: Entry<RequestRow>) -> Option<std::ops::RangeInclusive<u64>> {
    let keys = row.keys();
    keys.get(&DEADLINE)?;
    let Count::Finite(most) = row.attempts_max else {
        return None;
    };
    let limits = [keys.get(&ATTEMPTS), keys.get(&ATTEMPTS_LIMIT)];
    let allowed = u64::from(limits.into_iter().flatten().min()?);

    // A single attempt may instead be all there is because no failure is retried.
    let is_to_blame =
        || most > 1 || RequestCase::new(keys).is_ok_and(|case| case.is_cut_short_by_deadline());
    (allowed > most && is_to_blame()).then_some(most + 1..=allowed)
}

/// Why a row falls short of 1−pⁿ, with the remedy.
fn cause_of_failure(row: Entry<RequestRow>) -> String {
    let keys = row.keys();
    let is_most_of_it = |ending: Share| ending.0 > row.success.best().rest().0 / 2.0;

    if is_most_of_it(row.blocked_rate)
        && let Ok(case) = RequestCase::new(keys)
        && let Some(blocker) = case.blockers().first()
    {
        return match blocker.remedy(&case.policy) {
            Some(remedy) => format!("it {remedy}"),
            None => format!(
                "{} of requests are refused for good, which no retry can help",
                keys.get(&PERMANENT_RATE)
            ),
        };
    }

    if is_most_of_it(row.deadline_rate) {
        "the deadline ends requests that have attempts left. Shorten the waits or extend the \
         deadline"
            .into()
    } else if keys.get(&OUTAGE_SHARE).is_some_and(Share::is_some) {
        format!(
            "all its attempts can fall inside one outage, as the worst wait is {} and an outage \
             lasts {} on average. Make the waits outlast an outage",
            row.worst_wait.as_bound(),
            keys.get(&OUTAGE_LENGTH).unwrap_or_default(),
        )
    } else if keys.get(&HISTORY).is_some() {
        "all its attempts can fall inside one recorded outage. Make the waits outlast it".into()
    } else if keys
        .get(&RETRY_AFTER)
        .is_some_and(|hint| hint > Seconds::ZERO)
    {
        "it gives up on Retry-After, or retries before that has passed. Obey the hint".into()
    } else if keys.get(&BUSY_HOURS).is_some() {
        "all its attempts fall in the same hours. Size the policy for the worst of them".into()
    } else {
        "requests also end on refusals and at the deadline, which the formula leaves out".into()
    }
}
