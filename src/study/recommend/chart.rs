//! The trade-off between failure and time, around the policies reported.

use super::judge::Judge;
use super::space::Candidate;
use super::verdict::Verdict;
use crate::findings::chart::{Axis, Chart, Mark, Panel, Point, Scale, Series, Style, thinned};
use crate::findings::table::Unit;
use crate::study::evidence::remarks::AT_WORST;
use crate::study::success::HasSuccess;
use rayon::prelude::*;

/// `reported` starts with the policy that the verdict is about.
pub fn trade_off(judge: &Judge, reported: &[Verdict], goal_missed: bool) -> Chart {
    let space = judge.space;
    let first = &reported[0];
    let others = reported
        .iter()
        .filter(|other| other.candidate.shape != first.candidate.shape);
    let curves: Vec<_> = [first]
        .into_iter()
        .chain(others)
        .map(|verdict| {
            (
                space.name_of_shape(verdict.candidate),
                curve(judge, verdict.candidate, first),
            )
        })
        .collect();

    let panel = |y_axis, limit: Mark, y: fn(&Verdict) -> f64| {
        let point = |verdict: &Verdict| Point::new(space.attempts(verdict.candidate), y(verdict));
        let series = curves.iter().enumerate().map(|(colour, (label, curve))| {
            Series::new(label, colour, Style::LineAndPoints, curve.iter().map(point))
        });
        let ring = Mark::Spot(String::new(), point(first).x, point(first).y);
        Panel::new(
            Axis::new("attempts", Unit::Plain, Scale::Whole),
            y_axis,
            series,
        )
        .marked([limit, ring])
    };
    let target = judge.goal.percent();
    let mut failures = panel(
        Axis::new("share that fails", Unit::Share, Scale::Log),
        Mark::Level(format!("target {target}"), judge.goal.target.rest().0),
        |verdict| verdict.figures.success().best_failure().0,
    );
    let at_worst = |verdict: &Verdict| {
        let range = match verdict.candidate == first.candidate {
            true => first.from_log,
            false => judge.roughly().log_range(&space.case(verdict.row)),
        };
        let attempts = space.attempts(verdict.candidate);
        Some(Point::new(attempts, range?.logged_success_low.rest().0))
    };
    if judge.evidence.is_some() {
        let points = curves[0].1.iter().filter_map(at_worst);
        failures
            .series
            .push(Series::new(AT_WORST, 0, Style::Dashed, points));
    }
    let times = panel(
        Axis::new("p99 time", Unit::Seconds, Scale::FromZero),
        Mark::Level("max_p99".into(), judge.goal.limits.p99.0),
        |verdict| verdict.costs.p99.0,
    );

    let title = if goal_missed {
        format!("No policy here is shown to reach {target} within the limits")
    } else {
        format!(
            "{} meets the target of {target}",
            space.name(first.candidate)
        )
    };
    let subtitle = "What each attempt buys, and what it costs in time. The ring marks the first \
        row of the table.";
    Chart::new("trade-off", title, subtitle, vec![failures, times])
}

/// A dozen caps of one shape, up to a little past a policy's own.
fn curve(judge: &Judge, around: Candidate, first: &Verdict) -> Vec<Verdict> {
    let end = judge.space.caps(around.shape).min(around.cap + 3);
    let mut caps = thinned((0..end).collect(), 12);
    if let Err(place) = caps.binary_search(&around.cap) {
        caps.insert(place, around.cap);
    }

    // The ringed point must have the table's figures.
    let measure = |cap| match around.with_cap(cap) {
        candidate if candidate == first.candidate => *first,
        candidate => judge.ranked(candidate),
    };
    caps.into_par_iter().map(measure).collect()
}
