//! The timeline of one policy, and of several side by side.

use super::headline;
use super::row::AttemptRow;
use super::timetable::Timetable;
use crate::exact::schedule::Spread;
use crate::findings::chart::{
    Axis, Chart, MOST_COLOURS, Mark, Panel, Point, Scale, Series, Style, thinned,
};
use crate::findings::results::Results;
use crate::findings::table::Unit;
use crate::model::units::Seconds;
use crate::study::curves::span;
use crate::study::runs::shown_of;
use crate::text;

const MOST_LANES: usize = 24;
const MOST_POINTS: usize = 200;
const MOST_MARKERS: usize = 40;
/// Later attempts, over 30,000 years away, would flatten all the others.
const HORIZON: Seconds = Seconds(1e12);
const SINCE_FIRST: &str = "time since the first call";

pub fn timeline(timetable: &Timetable) -> Chart {
    let Timetable { policy, rows, .. } = timetable;
    let drawn = drawable(timetable);
    let mut panels =
        vec![lanes(drawn).marked([Mark::Moment("deadline".into(), policy.deadline.limit.0)])];

    if rows.len() > 2 {
        let cap = policy.backoff.cap;
        let is_reached = rows.iter().any(|row| row.wait_max >= cap);
        let waits = waits(&[(String::new(), timetable)]);
        panels.push(waits.marked(is_reached.then(|| Mark::Level("max_delay".into(), cap.0))));
    }

    let mut subtitle = String::from(
        "When each attempt starts if every call fails at once: the mean, and the range that jitter \
         allows.",
    );
    if drawn.len() < rows.len() {
        let last = text::count(drawn.len() as u64);
        subtitle += &format!(" Attempts after {last} are too rare or too late to draw.");
    }
    Chart::new("schedule", headline::waiting(timetable), subtitle, panels)
}

pub fn comparison(policies: &Results<&Timetable>, title: &str) -> Chart {
    let shown = thinned(policies.iter().collect(), MOST_COLOURS);
    let named: Vec<_> = shown
        .iter()
        .map(|policy| (policy.name(), **policy))
        .collect();
    let panels = vec![
        by_attempt(SINCE_FIRST, &named, 0, AttemptRow::total),
        waits(&named),
    ];

    let subtitle = format!(
        "If every call fails at once: the mean, and the range that jitter allows.{}",
        shown_of(shown.len(), policies.len(), "policies"),
    );
    Chart::new("schedule", title.trim_end_matches('.'), subtitle, panels)
}

/// One lane for each attempt, with the times at which it can start.
fn lanes(rows: &[AttemptRow]) -> Panel {
    let lanes = thinned(rows.iter().collect(), MOST_LANES);
    let names = lanes.iter().map(|row| text::count(row.attempt.into()));
    let names = Axis::new("attempt", Unit::Plain, Scale::Categories(names.collect()));
    let start = |(lane, row): (u32, &&AttemptRow)| {
        Some(ranged(
            Point::new(row.total_wait_mean?.0, lane.into()),
            row.total(),
        ))
    };

    let starts = Series::new("", 0, Style::Points, (0..).zip(&lanes).filter_map(start));
    Panel::new(
        Axis::new(SINCE_FIRST, Unit::Seconds, Scale::FromZero),
        names,
        [starts],
    )
}

fn waits(named: &[(String, &Timetable)]) -> Panel {
    // No wait comes before the first attempt.
    by_attempt("wait before it", named, 1, AttemptRow::wait)
}

fn by_attempt(
    label: &str,
    named: &[(String, &Timetable)],
    skipped: usize,
    of: fn(&AttemptRow) -> Spread,
) -> Panel {
    let mut series = Vec::new();
    for (colour, (name, timetable)) in named.iter().enumerate() {
        let rows = thinned(drawable(timetable)[skipped..].iter().collect(), MOST_POINTS);
        let style = if rows.len() > MOST_MARKERS {
            Style::Line
        } else {
            Style::LineAndPoints
        };
        let point = |row: &AttemptRow| {
            Some(ranged(
                Point::new(row.attempt.into(), of(row).mean?.0),
                of(row),
            ))
        };
        series.push(Series::new(
            name,
            colour,
            style,
            rows.into_iter().filter_map(point),
        ));
    }

    let ends = series.iter().filter_map(|series| series.points.last());
    let all = series.iter().flat_map(|series| &series.points);
    let is_wide = ratio(ends) > 30.0 || ratio(all) > 1e4;
    let y = Axis::new(
        label,
        Unit::Seconds,
        if is_wide { Scale::Log } else { Scale::FromZero },
    );
    Panel::new(Axis::new("attempt", Unit::Plain, Scale::Whole), y, series)
}

/// Of the highest point to the lowest above 0.
fn ratio<'a>(points: impl Iterator<Item = &'a Point>) -> f64 {
    let (lowest, highest) = span(points.map(|point| point.y).filter(|&height| height > 0.0));
    highest / lowest
}

/// The first attempt is always among them.
fn drawable(timetable: &Timetable) -> &[AttemptRow] {
    let is_drawable =
        |row: &&AttemptRow| row.total_wait_max < HORIZON && row.total_wait_mean.is_some();
    &timetable.rows[..timetable.rows.iter().take_while(is_drawable).count()]
}

fn ranged(point: Point, spread: Spread) -> Point {
    if spread.least < spread.greatest {
        point.within(spread.least.0, spread.greatest.0)
    } else {
        point
    }
}
