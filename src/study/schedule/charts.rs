//! The timeline of one policy, and of several side by side.

use super::plan::{Plan, Step};
use super::words;
use crate::exact::schedule::Spread;
use crate::findings::chart::{
    Axis, Chart, MOST_COLOURS, Mark, Panel, Point, Scale, Series, Style, thinned,
};
use crate::findings::table::{Table, Unit};
use crate::text;

const MOST_LANES: usize = 24;
const MOST_POINTS: usize = 200;
/// Later attempts, over 30,000 years away, would flatten all the others.
const HORIZON: f64 = 1e12;

pub fn timeline(plan: &Plan) -> Chart {
    let lanes = thinned(drawable(plan), MOST_LANES);
    let names = lanes
        .iter()
        .map(|(attempt, _)| text::count(*attempt as u64))
        .collect();
    let starts = lanes
        .iter()
        .enumerate()
        .map(|(lane, (_, Step { total, .. }))| {
            ranged(
                Point::new(total.mean.unwrap_or(total.least), lane as f64),
                *total,
            )
        });
    let when = Panel::new(
        Axis::new("time since the first call", Unit::Seconds, Scale::FromZero),
        Axis::new("attempt", Unit::Plain, Scale::Categories(names)),
        [Series::new("", 0, Style::Points, starts)],
    );
    let mut panels =
        vec![when.marked([Mark::Moment("deadline".into(), plan.policy.deadline.limit)])];
    if plan.steps.len() > 2 {
        let cap = plan.policy.backoff.cap;
        let is_reached = plan.steps.iter().any(|step| step.wait.greatest >= cap);
        let waits = by_attempt("wait before it", &[(String::new(), plan)], 1, |step| {
            step.wait
        });
        panels.push(waits.marked(is_reached.then(|| Mark::Level("max_delay".into(), cap))));
    }
    let mut subtitle = String::from(
        "When each attempt starts if every call fails at once: the mean, and the range that jitter allows.",
    );
    if let Some((last, _)) = lanes.last().filter(|(last, _)| *last < plan.steps.len()) {
        subtitle += &format!(
            " Attempts after {} are too rare or too late to draw.",
            text::count(*last as u64)
        );
    }
    Chart::new("schedule", words::waiting(plan), subtitle, panels)
}

pub fn comparison(plans: &[Plan], policies: &Table, title: &str) -> Chart {
    let shown = thinned((0..plans.len()).collect(), MOST_COLOURS);
    let named: Vec<_> = shown
        .iter()
        .map(|&row| (policies.describe(row, &[]), &plans[row]))
        .collect();
    let panels = vec![
        by_attempt("time since the first call", &named, 0, |step| step.total),
        by_attempt("wait before it", &named, 1, |step| step.wait),
    ];
    let mut subtitle =
        String::from("If every call fails at once: the mean, and the range that jitter allows.");
    if shown.len() < plans.len() {
        subtitle += &format!(
            " {} of {} policies are shown.",
            shown.len(),
            text::count(plans.len() as u64)
        );
    }
    Chart::new("schedule", title.trim_end_matches('.'), subtitle, panels)
}

fn by_attempt(
    label: &str,
    plans: &[(String, &Plan)],
    skipped: usize,
    of: fn(&Step) -> Spread,
) -> Panel {
    let series = plans.iter().enumerate().map(|(colour, (name, plan))| {
        let steps = thinned(drawable(plan).split_off(skipped), MOST_POINTS);
        let style = if steps.len() > 40 {
            Style::Line
        } else {
            Style::LineAndPoints
        };
        let points = steps.iter().filter_map(|(attempt, step)| {
            Some(ranged(
                Point::new(*attempt as f64, of(step).mean?),
                of(step),
            ))
        });
        Series::new(name, colour, style, points)
    });
    let series: Vec<_> = series.collect();
    let all = series.iter().flat_map(|series| &series.points);
    let is_wide =
        ratio(series.iter().filter_map(|series| series.points.last())) > 30.0 || ratio(all) > 1e4;
    let y = Axis::new(
        label,
        Unit::Seconds,
        if is_wide { Scale::Log } else { Scale::FromZero },
    );
    Panel::new(Axis::new("attempt", Unit::Plain, Scale::Whole), y, series)
}

/// Of the highest point to the lowest above 0.
fn ratio<'a>(points: impl Iterator<Item = &'a Point> + Clone) -> f64 {
    let heights = points.map(|point| point.y).filter(|&height| height > 0.0);
    heights.clone().fold(0.0, f64::max) / heights.fold(f64::INFINITY, f64::min)
}

fn drawable(plan: &Plan) -> Vec<(usize, &Step)> {
    (1..)
        .zip(&plan.steps)
        .take_while(|(_, step)| step.total.greatest < HORIZON && step.total.mean.is_some())
        .collect()
}

fn ranged(point: Point, spread: Spread) -> Point {
    if spread.least < spread.greatest {
        point.within(spread.least, spread.greatest)
    } else {
        point
    }
}
