//! A schedule in words.

use super::plan::Plan;
use crate::exact::schedule::{Spread, pile_up};
use crate::model::backoff::Jitter;
use crate::model::service::DAY;
use crate::text::{self, counted, duration, percent};

/// `3`, `3 to 5`, `4 or more`, `unlimited`.
pub fn attempts(plan: &Plan) -> String {
    let count = |calls: f64| text::count(calls as u64);
    match (plan.counts.fewest, plan.counts.most) {
        (None, _) => "over 100,000".into(),
        (Some(f64::INFINITY), _) => "unlimited".into(),
        (Some(fewest), None | Some(f64::INFINITY)) => format!("{} or more", count(fewest)),
        (Some(fewest), Some(most)) if fewest == most => count(most),
        (Some(fewest), Some(most)) => format!("{} to {}", count(fewest), count(most)),
    }
}

/// The first waits: `0s-1s, 0s-2s, 0s-4s, …`.
pub fn first_waits(plan: &Plan) -> String {
    const SHOWN: usize = 3;
    let range = |Spread {
                     least, greatest, ..
                 }| match least == greatest {
        true => duration(least),
        false => format!("{}-{}", duration(least), duration(greatest)),
    };
    let shown = plan.steps[1..]
        .iter()
        .take(SHOWN)
        .map(|step| range(step.wait));
    shown
        .chain((plan.steps.len() > SHOWN + 1).then(|| "…".into()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// `3 attempts wait 1.5s in all`.
pub fn waiting(plan: &Plan) -> String {
    let (last, worst) = (plan.steps[plan.steps.len() - 1].total, plan.worst.wait);
    let subject = match attempts(plan).as_str() {
        "1" if worst == 0.0 => return "1 attempt needs no wait".into(),
        "1" => "1 attempt waits".into(),
        count => format!("{}{} attempts wait", count[..1].to_uppercase(), &count[1..]),
    };
    match last.mean.filter(|_| {
        plan.is_whole() && plan.counts.fewest == plan.counts.most && last.greatest == worst
    }) {
        _ if worst.is_infinite() && plan.is_whole() => format!("{subject} too long to count (inf)"),
        _ if worst.is_infinite() => format!("{subject} without bound"),
        _ if last.least == worst => format!("{subject} {} in all", duration(worst)),
        Some(mean) => format!(
            "{subject} at most {} in all, and {} on average",
            duration(worst),
            duration(mean)
        ),
        None => format!("{subject} at most {} in all", duration(worst)),
    }
}

pub fn headline(plan: &Plan) -> String {
    let time = match plan.worst.time {
        f64::INFINITY => "The whole time has no bound (inf).".into(),
        time => format!(
            "With its calls, a request takes at most {}.",
            duration(time)
        ),
    };
    format!("{}. {time}", waiting(plan))
}

pub fn remarks(plan: &Plan) -> Vec<String> {
    [
        unbounded(plan),
        overrun(plan),
        unreachable(plan),
        uncapped(plan),
        piled_up(plan),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn unbounded(plan: &Plan) -> Option<String> {
    let remark = match (plan.counts.most, plan.policy.deadline.is_set()) {
        _ if plan.worst.time.is_finite() => return None,
        (Some(f64::INFINITY), false) => "This policy never gives up. Set attempts or a deadline.",
        _ if plan.policy.timeout.is_finite() => return None,
        (_, true) => "This deadline does not end a call that hangs. Set a timeout.",
        (_, false) => "Nothing ends a call that hangs. Set a timeout or a deadline.",
    };
    Some(remark.into())
}

fn overrun(plan: &Plan) -> Option<String> {
    let limit = plan.policy.deadline.limit;
    let (what, worst) = if plan.worst.time.is_finite() {
        ("A request", plan.worst.time)
    } else {
        ("The waits alone", plan.worst.wait)
    };
    (worst > limit).then(|| {
        let by = if worst.is_finite() {
            format!("by {}", duration(worst - limit))
        } else {
            "without bound".into()
        };
        format!(
            "{what} can overrun the {} deadline {by}. Under deadline_rule = strict nothing does.",
            duration(limit)
        )
    })
}

fn unreachable(plan: &Plan) -> Option<String> {
    let (allowed, most) = (plan.policy.attempts?, plan.counts.most?);
    (most < f64::from(allowed)).then(|| {
        format!(
            "The deadline leaves room for only {most} of the {}. Shorten the waits, or raise it.",
            counted(allowed.into(), "attempt")
        )
    })
}

fn uncapped(plan: &Plan) -> Option<String> {
    let attempt = plan
        .steps
        .iter()
        .position(|step| step.wait.greatest > DAY)?
        + 1;
    let remark = format!("From attempt {attempt} on, one wait can last over a day. Set max_delay.");
    plan.policy.backoff.cap.is_infinite().then_some(remark)
}

fn piled_up(plan: &Plan) -> Option<String> {
    let backoff = plan.policy.backoff;
    let pile = pile_up(&backoff, plan.steps.len() as u32)?;
    let (cap, chance) = (duration(backoff.cap), percent(pile.chance));
    plan.steps
        .iter()
        .find(|step| step.wait.greatest >= backoff.cap)?;
    let (how, remedy) = match backoff.jitter {
        Jitter::Decorrelated if backoff.base < backoff.cap => {
            let chance = percent(1.0 - backoff.decorrelated(backoff.cap).drawn_within(backoff.cap));
            (
                format!("after a wait of {cap}, the next is exactly {cap} with chance {chance}"),
                "Full jitter avoids that",
            )
        }
        _ => (
            format!(
                "before attempt {} the wait is exactly {cap} with chance {chance}",
                text::count(plan.steps.len() as u64)
            ),
            "Full jitter with max_delay_applies = before-jitter avoids that",
        ),
    };
    Some(format!(
        "From attempt {} on, waits pile up at the cap and clients stay in step: {how}. {remedy}.",
        pile.from
    ))
}

pub fn notes(plans: &[Plan]) -> Vec<String> {
    let mut notes = Vec::new();
    if plans.iter().any(|plan| !plan.is_whole()) {
        notes.push("Of unlimited attempts, only the first are listed.".into());
    }
    if let Some(trials) = plans
        .iter()
        .map(|plan| plan.trials)
        .filter(|&trials| trials > 0)
        .min()
    {
        let trials = text::count(trials as u64);
        notes.push(format!(
            "Means marked simulated have no closed form; they come from {trials} trials or more."
        ));
    }
    if plans
        .iter()
        .flat_map(|plan| &plan.steps)
        .any(|step| step.chance.is_none())
    {
        notes.push("An attempt that is too rare to simulate has no chance or mean listed.".into());
    }
    notes
}
