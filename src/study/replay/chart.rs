//! When each call of a replay starts, and what follows it.

use super::row::{NextStep, Replayed};
use crate::findings::chart::{Axis, Chart, Panel, Point, Scale, Series, Style, thinned};
use crate::findings::table::Unit;

const MOST_LANES: usize = 24;

pub fn timeline(replayed: &Replayed, headline: &str) -> Chart {
    let lanes = thinned(replayed.rows.iter().collect(), MOST_LANES);
    let names = lanes
        .iter()
        .map(|row| format!("{}: {}", row.attempt, row.response));

    let followed_by = |(colour, step): (usize, NextStep)| {
        let calls = (0..).zip(&lanes).filter(|(_, row)| row.decision == step);
        let points = calls.map(|(lane, row)| Point::new(row.start.0, f64::from(lane)));
        Series::new(step.to_string(), colour, Style::Points, points)
    };
    let steps = [
        NextStep::Retry,
        NextStep::Kick,
        replayed.trace.ending().into(),
    ];
    let panel = Panel::new(
        Axis::new("time since the first call", Unit::Seconds, Scale::FromZero),
        Axis::new(
            "attempt and response",
            Unit::Plain,
            Scale::Categories(names.collect()),
        ),
        steps.into_iter().enumerate().map(followed_by),
    );

    let subtitle = "When each call starts, and what follows it.";
    Chart::new(
        "replay",
        headline.trim_end_matches('.'),
        subtitle,
        vec![panel],
    )
}
