//! What is wrong with a schedule, and what to know when reading it.

use super::timetable::Timetable;
use crate::exact::schedule::pile_up;
use crate::model::backoff::Jitter;
use crate::model::units::{Seconds, Share};
use crate::text;
use strum::VariantArray;

#[derive(Debug, Clone, Copy, VariantArray)]
enum ScheduleRemark {
    /// A request may never end.
    Unbounded,
    /// It can go on past its deadline.
    Overrun,
    /// The deadline leaves no time for some of the attempts.
    Unreachable,
    /// Without a cap, a wait grows past a day.
    Uncapped,
    /// The cap undoes the jitter.
    PiledUp,
}

pub fn all(timetable: &Timetable) -> Vec<String> {
    let about = |remark: &ScheduleRemark| match remark {
        ScheduleRemark::Unbounded => unbounded(timetable),
        ScheduleRemark::Overrun => overrun(timetable),
        ScheduleRemark::Unreachable => unreachable(timetable),
        ScheduleRemark::Uncapped => uncapped(timetable),
        ScheduleRemark::PiledUp => piled_up(timetable),
    };
    ScheduleRemark::VARIANTS.iter().filter_map(about).collect()
}

fn unbounded(
    Timetable {
        policy,
        calls,
        worst,
        ..
    }: &Timetable,
) -> Option<String> {
    let remark = match (calls.most, policy.deadline.is_set()) {
        _ if worst.time.is_finite() => return None,
        (Some(f64::INFINITY), false) => "This policy never gives up. Set attempts or a deadline.",
        _ if policy.timeout.is_finite() => return None,
        (_, true) => "This deadline does not end a call that hangs. Set a timeout.",
        (_, false) => "Nothing ends a call that hangs. Set a timeout or a deadline.",
    };
    Some(remark.into())
}

fn overrun(Timetable { policy, worst, .. }: &Timetable) -> Option<String> {
    let limit = policy.deadline.limit;
    let (what, longest) = if worst.time.is_finite() {
        ("A request", worst.time)
    } else {
        ("The waits alone", worst.wait)
    };
    if !longest.exceeds(limit) {
        return None;
    }

    let by = if longest.is_finite() {
        format!("by {}", longest - limit)
    } else {
        "without bound".into()
    };
    Some(format!(
        "{what} can overrun the {limit} deadline {by}. Under deadline_rule = strict nothing does."
    ))
}

fn unreachable(Timetable { policy, calls, .. }: &Timetable) -> Option<String> {
    let allowed = policy.attempts?;
    let most = calls.most.filter(|&most| most < f64::from(allowed))?;
    Some(format!(
        "The deadline leaves room for only {most} of the {}. Shorten the waits, or raise it.",
        text::attempts(Some(allowed)),
    ))
}

fn uncapped(Timetable { policy, rows, .. }: &Timetable) -> Option<String> {
    if policy.backoff.cap.is_finite() {
        return None;
    }
    let attempt = rows.iter().find(|row| row.wait_max > Seconds::DAY)?.attempt;
    Some(format!(
        "From attempt {attempt} on, one wait can last over a day. Set max_delay."
    ))
}

fn piled_up(Timetable { policy, rows, .. }: &Timetable) -> Option<String> {
    let backoff = policy.backoff;
    let cap = backoff.cap;
    // A deadline may end every request before its waits reach the cap.
    let is_reached = rows.iter().any(|row| row.wait_max >= cap);
    let pile = pile_up(&backoff, rows.len() as u32).filter(|_| is_reached)?;

    let how = if backoff.jitter == Jitter::Decorrelated && backoff.base < cap {
        let chance = Share(backoff.decorrelated(cap).drawn_within(cap)).rest();
        format!(
            "after a wait of {cap}, the next is exactly {cap} with chance {chance}. Full jitter \
             avoids that"
        )
    } else {
        format!(
            "before attempt {} the wait is exactly {cap} with chance {}. Full jitter with \
             max_delay_applies = before-jitter avoids that",
            text::count(rows.len() as u64),
            pile.chance,
        )
    };
    Some(format!(
        "From attempt {} on, waits pile up at the cap and clients stay in step: {how}.",
        pile.from
    ))
}

pub fn notes(timetables: &[Timetable]) -> Vec<String> {
    let mut notes = Vec::new();
    if !timetables.iter().all(Timetable::is_whole) {
        notes.push("Of unlimited attempts, only the first are listed.".into());
    }
    if let Some(trials) = timetables.iter().filter_map(|one| one.trials).min() {
        let trials = text::count(trials as u64);
        notes.push(format!(
            "Means marked simulated have no closed form; they come from {trials} trials or more."
        ));
    }
    if timetables
        .iter()
        .flat_map(|one| &one.rows)
        .any(|row| row.chance_made.is_none())
    {
        notes.push("An attempt that is too rare to simulate has no chance or mean listed.".into());
    }
    notes
}

pub fn assumptions(timetables: &[Timetable]) -> Vec<String> {
    let mut assumptions = vec![
        "Every call fails at once. Only in the worst time may a call take anything up to its \
         timeout."
            .into(),
        "The server sends no Retry-After, which can make a wait longer; `replay` shows how.".into(),
    ];
    if !timetables
        .iter()
        .flat_map(|one| &one.rows)
        .all(|row| row.is_certain())
    {
        assumptions.push(
            "Each row is about the requests that make that attempt before the deadline.".into(),
        );
    }
    assumptions
}
