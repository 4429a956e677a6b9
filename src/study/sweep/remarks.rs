//! What a sweep's rows show, in plain words. Each remark names the row where it matters most.

use super::case::RequestCase;
use super::cause::Cause;
use super::row::RequestRow;
use crate::findings::results::{Entry, Results};
use crate::findings::typed::Count;
use crate::model::units::Share;
use crate::scenario::keys::policy::{ATTEMPTS, ATTEMPTS_LIMIT, DEADLINE, TIMEOUT};
use crate::stats::normal::Z99;
use crate::study::success::{HasSuccess, call_limit_remark};
use strum::VariantArray;

/// A timeout may cut off this share of healthy calls without a word.
pub const TOLERATED_TIMEOUTS: Share = Share(0.01);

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

/// `told` are the causes of failure that have been explained already.
pub fn all(results: &Results<RequestRow>, told: &[Cause]) -> Vec<String> {
    let own = SweepRemark::VARIANTS
        .iter()
        .filter_map(|remark| remark.about(results, told));
    call_limit_remark(results, "requests")
        .into_iter()
        .chain(own)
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

    pub fn about(self, results: &Results<RequestRow>, told: &[Cause]) -> Option<String> {
        let row = self.worst_row(results)?;
        let keys = row.keys();
        let place = row.place();

        Some(match self {
            Self::BrokenPromise => format!(
                "1−pⁿ promises {}{place}, but this policy gets {}{}.",
                row.success_independent,
                row.success_in_words(),
                Cause::of(row)
                    .filter(|cause| !told.contains(cause))
                    .map_or(String::new(), |cause| format!(": {}", cause.in_words(row))),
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
                keys.service().ok()?.latency.at(Z99),
            ),
        })
    }
}

fn failure_beyond_promise(row: &RequestRow) -> f64 {
    let promised = row.success_independent.rest().0;
    let at_least = match row.success.theory() {
        Some(theory) => theory.success.no - theory.error,
        None => row.success.success_high.rest().0,
    };
    // Requests that the simulation stopped have not failed.
    let surely = at_least - row.call_limit_rate.unwrap_or_default().0;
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
