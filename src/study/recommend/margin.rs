//! What the chosen policy costs in load, and how far the service may change before it stops meeting
//! the goal.

use super::judge::Judge;
use super::load;
use super::verdict::Verdict;
use crate::findings::Findings;
use crate::model::service::Outages;
use crate::model::units::{Seconds, Share};
use crate::study::bisect::last_to_hold;
use crate::study::task::case::TaskCase;
use crate::text;

/// Enough to place a margin to a few percent.
const MARGIN_TRIALS: u64 = 1_000_000;
/// Outages this many times as long stand for outages of any length.
const LONGEST_STRETCH: f64 = 1e4;
const STRETCH_STEP: f64 = 1.5;

pub fn add_load(findings: &mut Findings, judge: &Judge, choice: &Verdict) {
    let case = judge.space.case(choice.row);
    let calls = choice.costs.calls;
    let added = (calls / f64::from(case.task.steps) - 1.0).max(0.0);

    let at_worst = match case.request.policy.attempts {
        Some(attempts @ 2..) if !judge.space.is_task => {
            format!(", and up to {attempts} while the service is down")
        }
        Some(_) | None => String::new(),
    };
    findings.remarks.push(format!(
        "Retries add {}% to the load: mean calls are {}{at_worst}.",
        text::number(added * 100.0),
        text::number(calls),
    ));
    findings.summarise("added_load", added);
}

pub fn add_margin(findings: &mut Findings, judge: &Judge, choice: &Verdict) {
    let case = judge.space.case(choice.row);
    let subject = judge
        .evidence
        .map_or("it", |_| "with all else as fitted, it");
    if let Some(load) = case.request.service.load {
        let most = highest_traffic(judge, &case).map_or(load.rate, |most| most.max(load.rate));
        findings.remarks.push(format!(
            "Margin: {subject} meets the goal up to {} requests a second (now {}).",
            text::number(most),
            text::number(load.rate)
        ));
        return findings.summarise("margin_rate", most);
    }

    let now = case.request.service.failure_rate;
    let (rate, outage) = rayon::join(
        || highest_failure_rate(judge, &case),
        || longest_outage(judge, &case),
    );
    // The bisection may stop just short of the rate at which the verdict was reached.
    let rate = rate.map(|rate| if rate > now { rate } else { now });

    let by_rate = rate.map(|rate| match rate {
        Share::ALL => "at any failure rate".into(),
        _ => format!("up to a failure rate of {rate} (now {now})"),
    });
    let by_outage = outage.map(|length| match length {
        Seconds::INFINITE => "for outages of any length, at this share of time".into(),
        _ => format!("up to a mean outage of {length}, at this share of time"),
    });
    let margins: Vec<String> = by_rate.into_iter().chain(by_outage).collect();
    if !margins.is_empty() {
        findings.remarks.push(format!(
            "Margin: {subject} meets the goal {}.",
            margins.join(", or ")
        ));
    }

    findings.summarise("margin_failure_rate", rate);
    findings.summarise("margin_outage_length_s", outage);
}

/// Under a rate limit, the most new requests a second with which the case meets the goal.
pub fn highest_traffic(judge: &Judge, case: &TaskCase) -> Option<f64> {
    load::highest_rate(case, judge.goal.target, |case| holds(judge, case))
}

/// The highest failure rate at which the case meets the goal, if there is any.
pub fn highest_failure_rate(judge: &Judge, case: &TaskCase) -> Option<Share> {
    let holds_at = |rate| {
        let mut case = case.clone();
        case.request.service.failure_rate = Share(rate);
        holds(judge, &case)
    };
    last_to_hold(1e-7, 1.0, holds_at).map(Share)
}

/// The mean outage up to which it does, at the same share of time; infinite if their length is
/// no obstacle.
fn longest_outage(judge: &Judge, case: &TaskCase) -> Option<Seconds> {
    let Some(Outages::Random(outages)) = case.request.service.outages else {
        return None;
    };
    let holds_at = |stretch| {
        let mut case = case.clone();
        case.request.service.outages = Some(Outages::Random(outages.stretched(stretch)));
        holds(judge, &case)
    };

    // Longer outages are also rarer, and a task may meet fewer of them. So the goal can fail at one
    // length and hold again beyond it, and the lengths are tried in turn from the present one.
    let mut stretch = 1.0;
    while stretch < LONGEST_STRETCH {
        let longer = stretch * STRETCH_STEP;
        if !holds_at(longer) {
            let last = last_to_hold(stretch, longer, holds_at).unwrap_or(stretch);
            return Some(outages.mean_length * last);
        }
        stretch = longer;
    }
    Some(Seconds::INFINITE)
}

/// On the best estimate, without the caution that a verdict needs.
fn holds(judge: &Judge, case: &TaskCase) -> bool {
    let most = judge.scaled(MARGIN_TRIALS);
    if !judge.weigh_case(case, most).is_likely {
        return false;
    }

    let trials = if judge.goal.limits_an_estimate() {
        most
    } else {
        1
    };
    let figures = judge.measure(case, judge.simulation.trials(trials));
    judge.goal.excesses(judge.costs(case, &figures)).is_empty()
}
