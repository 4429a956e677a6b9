//! The answer: the quickest setting that meets the target, and the floor that the limit sets.

use super::row::BatchRow;
use crate::findings::results::{Entry, Results, extremes};
use crate::scenario::key::{Section, Slot};
use crate::scenario::keys::batch::REQUESTS;
use crate::scenario::keys::fleet::OF_SERVER;
use crate::scenario::keys::goal::TARGET;
use crate::scenario::keys::limit::RATE_LIMIT;
use crate::study::runs::amount;
use crate::text::{self, counted, number};

pub type Setting<'r> = Entry<'r, BatchRow>;

/// The rows of each setting. They differ in what the user cannot choose: the service, and the job.
fn settings<'r>(results: &'r Results<BatchRow>) -> impl Iterator<Item = Vec<Setting<'r>>> {
    let is_given = |slot: &Slot| {
        slot.key.section == Section::Service
            || OF_SERVER.contains(&slot.key)
            || slot.key.is(&REQUESTS)
    };
    let slots = results.inputs.varying().map(|input| input.slot);
    let given: Vec<_> = slots.filter(is_given).collect();
    let groups = results.inputs.unnamed_groups(&given).into_iter();
    groups.map(|group| group.into_iter().map(|index| results.get(index)).collect())
}

/// Of the settings that are shown to meet the target in all their rows, each by its slowest.
pub fn quickest<'r>(results: &'r Results<BatchRow>) -> Option<Setting<'r>> {
    let by_finish = |row: Setting| Some(row.finish);
    let meeting = settings(results).filter(|rows| rows.iter().all(|row| row.meets == Some(true)));
    let slowest = meeting.filter_map(|rows| Some(extremes(rows.into_iter(), by_finish)?.1));
    Some(extremes(slowest, by_finish)?.0)
}

/// Each setting counts by its worst row.
fn safest<'r>(results: &'r Results<BatchRow>) -> Option<Setting<'r>> {
    let by_safety = |row: Setting| Some((row.success_rate, -row.finish.0));
    let worst = settings(results).filter_map(|rows| Some(extremes(rows.into_iter(), by_safety)?.0));
    Some(extremes(worst, by_safety)?.1)
}

/// For at least one row.
pub fn headline(results: &Results<BatchRow>, quickest: Option<Setting>) -> String {
    let target = results.grid.first().get(&TARGET).unwrap_or_default();
    let goal = format!("the target of {}", text::exact_percent(target.0));
    let safest = safest(results).expect("there is a row");
    let is_in_doubt = results.iter().any(|row| row.meets.is_none());

    let answer = match (results.only(), quickest) {
        (Some(only), _) => {
            let standing = match only.meets {
                Some(true) => format!("That meets {goal}"),
                Some(false) => format!("That misses {goal}"),
                None => format!("The runs cannot tell whether that meets {goal}"),
            };
            format!("The batch {}. {standing}.", figures(only))
        }
        (None, Some(row)) => format!(
            "The quickest setting that meets {goal} is {}: it {}.",
            row.name(),
            figures(row)
        ),
        (None, None) => format!(
            "No setting listed {} {goal}. The safest is {}: it {}.",
            if is_in_doubt {
                "is shown to meet"
            } else {
                "meets"
            },
            safest.name(),
            figures(safest)
        ),
    };
    answer + &floor(quickest.unwrap_or(safest)).unwrap_or_default()
}

/// Follows "it".
fn figures(row: Setting) -> String {
    let requests = row.keys().get(&REQUESTS);
    let losses = match row.failed_requests {
        0.0 => format!("no run loses any of its {}", counted(requests, "request")),
        lost => format!("loses {} of {}", number(lost), counted(requests, "request")),
    };
    let cost = match row.cost {
        0.0 => String::new(),
        cost => format!(" that cost {}", number(cost)),
    };
    format!(
        "finishes in {}, with {}{cost}, and {losses}",
        row.finish,
        amount(row.total_calls, "call")
    )
}

fn floor(row: Setting) -> Option<String> {
    let limit = row.keys().get(&RATE_LIMIT)?;
    Some(match row.floor? {
        floor if floor.0 > 0.0 => {
            format!(" The limit of {limit} sets a floor of {floor} for getting every request in.")
        }
        _ => format!(" The limit of {limit} sets no floor, as it admits them all at once."),
    })
}
