//! The textbook's lessons, in words.

use super::row::TextbookRow;
use crate::error::Result;
use crate::findings::results::{Entry, Results};
use crate::scenario::grid::Grid;
use crate::scenario::key::Slot;
use crate::scenario::keys::{policy::ATTEMPTS, run::SEED, service::FAILURE_RATE};
use crate::stats::binomial;
use crate::text;
use std::ops::Range;

/// Chances that the textbook's three decimals show well enough.
const ORDINARY: Range<f64> = 0.001..0.999;

/// `3 attempts`, with whatever else sets the row apart.
pub fn name(row: Entry<TextbookRow>) -> String {
    let attempts = text::attempts(row.keys().get(&ATTEMPTS));
    match row.name_without(Slot::main(&ATTEMPTS)) {
        others if others.is_empty() => attempts,
        others => format!("{attempts} at {others}"),
    }
}

pub fn headline(compared: &[Entry<TextbookRow>]) -> String {
    let counts = compared
        .iter()
        .map(|&row| format!("{} with {}", text::count(row.successes), name(row)));
    let theory = compared
        .iter()
        .map(|row| text::number(row.successes_expected));
    format!(
        "Of {}, {} succeed. Theory says {}.",
        text::counted(compared[0].trials, "trial"),
        text::list(counts, "and"),
        text::list(theory, "and"),
    )
}

pub fn all(results: &Results<TextbookRow>, featured: Entry<TextbookRow>) -> Result<Vec<String>> {
    let mut remarks = vec![luck(&featured)];
    remarks.extend(waits(featured)?);
    remarks.extend(all_fail(results));
    Ok(remarks)
}

pub fn assumptions(grid: &Grid) -> Vec<String> {
    let seed = grid.first().get(&SEED);
    vec![
        format!(
            "A call fails when Python's random.Random({seed}).random() is below the failure rate."
        ),
        "The trials draw from one generator in turn, each stopping at its first success. It is \
         reset for each attempt cap."
            .into(),
    ]
}

fn luck(row: &TextbookRow) -> String {
    let count = text::count(row.successes);
    let expected = text::number(row.successes_expected);
    if count == expected {
        return format!("Here the count, {count}, is just what theory expects.");
    }

    let (side, chance) = if (row.successes as f64) < row.successes_expected {
        ("fewer", row.chance_of_at_most())
    } else {
        let failures = row.trials - row.successes;
        (
            "more",
            binomial::at_most(failures, row.trials, row.exact().opposite()),
        )
    };
    let chance = if ORDINARY.contains(&chance) {
        format!("{:.1}%", chance * 100.0)
    } else {
        text::percent(chance)
    };

    let trials = text::count(row.trials);
    format!(
        "Why {count} and not {expected}? Luck: {count} or {side} of {trials} has a {chance} chance."
    )
}

fn waits(row: Entry<TextbookRow>) -> Result<Option<String>> {
    let policy = row.keys().policy()?;
    let Some(attempts @ 2..) = policy.attempts else {
        return Ok(None);
    };

    let first: Vec<_> = policy
        .backoff
        .widest_waits()
        .take(3)
        .map(|wait| wait.greatest().to_string())
        .collect();
    let up_to = if policy.backoff.is_random() {
        " up to"
    } else {
        ""
    };
    Ok(Some(format!(
        "Waits go{up_to} {}, but none follows the last attempt: {attempts} attempts wait at most \
         {}.",
        first.join(", "),
        row.worst_wait,
    )))
}

/// How the chance that every attempt fails falls, for a few caps on one service.
fn all_fail(results: &Results<TextbookRow>) -> Option<String> {
    if !(2..=8).contains(&results.len()) || results.inputs.vary_in(&FAILURE_RATE) {
        return None;
    }
    let last = results.get(results.len() - 1);
    let attempt = last
        .keys()
        .get(&ATTEMPTS)
        .filter(|&attempts| attempts > 1)?;

    let rounded = |chance: f64| {
        if ORDINARY.contains(&chance) {
            format!("{chance:.3}")
        } else {
            text::number(chance)
        }
    };
    let chances: Vec<_> = results
        .iter()
        .map(|row| rounded(row.failure_exact.0))
        .collect();
    let points = last.gain_exact.0 * 100.0;
    let points = if points >= 0.1 {
        format!("{points:.1}")
    } else {
        text::number(points)
    };

    Some(format!(
        "The chance that all attempts fail goes {}: attempt {attempt} adds {points} points.",
        chances.join(", "),
    ))
}
