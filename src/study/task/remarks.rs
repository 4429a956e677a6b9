//! What the rows of `task` show, in plain words. Each remark names the row where it matters most.

use super::row::TaskRow;
use crate::findings::results::{Entry, Results};
use crate::model::units::Share;
use crate::scenario::key::{Key, Scope};
use crate::scenario::keys::service::{BAD_OUTPUT_RATE, PERMANENT_RATE};
use crate::scenario::keys::task::{KICKS, REASKS};
use crate::study::success::{HasSuccess, call_limit_remark};
use crate::study::sweep::case::RequestCase;
use strum::VariantArray;

/// So many tasks may go to a person without a word.
const TOLERATED_HANDOFFS: Share = Share(0.01);

#[derive(Debug, Clone, Copy, VariantArray)]
enum TaskRemark {
    /// Tasks finish on a false success.
    Wrong,
    /// Tasks go to a person, and a rung that the grid lacks would help.
    Handoffs,
}

pub fn all(results: &Results<TaskRow>) -> Vec<String> {
    let own = TaskRemark::VARIANTS
        .iter()
        .filter_map(|remark| remark.about(results));
    call_limit_remark(results, "tasks")
        .into_iter()
        .chain(own)
        .collect()
}

impl TaskRemark {
    fn about(self, results: &Results<TaskRow>) -> Option<String> {
        let row = results.greatest(|row| match self {
            Self::Wrong => row.wrong_rate.0,
            // A task that the simulation stopped has gone to nobody.
            Self::Handoffs => row.handoff_rate.0 - row.call_limit_rate().0 - TOLERATED_HANDOFFS.0,
        })?;
        let place = row.place();

        Some(match self {
            Self::Wrong => format!(
                "{} of tasks finish on a false success{place}. No retry catches that: set verify, \
                 with a re-ask or two.",
                row.wrong_rate,
            ),
            Self::Handoffs => {
                format!(
                    "{} of tasks are handed to a person{place}. {}.",
                    row.handoff_rate,
                    missing_rung(results, row)?
                )
            }
        })
    }
}

fn missing_rung(results: &Results<TaskRow>, row: Entry<TaskRow>) -> Option<String> {
    let keys = row.keys();
    // One row's advice would mislead in a grid that already tries the remedy.
    let lacks = |key: &'static Key<u32>| keys.get(key) == 0 && !results.inputs.vary_in(key);
    let has_refusals = keys.get(&PERMANENT_RATE).is_some();

    let case = RequestCase::new(keys).ok()?;
    // A watchdog leaves a blocked request alone, so this comes before any advice on kicks.
    if let Some(blocker) = case.blockers().first()
        && let Some(remedy) = blocker.remedy(&case.policy)
    {
        return Some(format!("The policy {remedy}"));
    }

    if lacks(&REASKS) && keys.get(&BAD_OUTPUT_RATE).is_some() {
        Some("Bad outputs are never asked for again: set reasks".into())
    } else if lacks(&KICKS) && !has_refusals {
        Some("There is no watchdog: try kicks = 3".into())
    } else if has_refusals && !results.grid.has_scope(Scope::Fallback) {
        Some("Only a [fallback] gets past a refusal".into())
    } else {
        None
    }
}
