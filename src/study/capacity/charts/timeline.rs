//! Load, successes and the queue over time.

use crate::findings::chart::{Axis, Chart, Mark, Panel, Point, Scale, Series, Style};
use crate::findings::results::{Entry, Results, extremes};
use crate::findings::table::Unit;
use crate::model::units::Seconds;
use crate::sim::events::timeline::{Bin, Timeline};
use crate::study::capacity::phrases::{multiple, peak_over_rate, share_of_runs};
use crate::study::capacity::row::CapacityRow;
use crate::study::runs::shown_of;
use crate::text::counted;
use std::ops::Range;

const MOST_POINTS: usize = 300;
/// More would shade the whole chart.
const MOST_SPANS: usize = 2;

/// A row, with the sum of its runs' timelines.
struct RowOverTime<'r> {
    row: Entry<'r, CapacityRow>,
    timeline: &'r Timeline,
}

/// The bins that make one point.
struct BinGroup {
    bins: Range<usize>,
    start: Seconds,
    length: Seconds,
}

/// For the rows whose timelines were kept.
pub fn chart(results: &Results<CapacityRow>, timelines: &[Option<Timeline>]) -> Option<Chart> {
    let with_timeline = |(row, timeline)| {
        Some(RowOverTime {
            row,
            timeline: Option::as_ref(timeline)?,
        })
    };
    let shown: Vec<_> = results
        .iter()
        .zip(timelines)
        .filter_map(with_timeline)
        .collect();
    let rows: Vec<_> = shown.iter().map(|shown| shown.row).collect();
    let spans = troubled_spans(&rows);

    let panel = |label, points: fn(&RowOverTime) -> Vec<Point>| {
        let line = |(colour, shown): (usize, &RowOverTime)| {
            Series::new(shown.row.name(), colour, Style::Line, points(shown))
        };
        let time = Axis::new("Time", Unit::Seconds, Scale::FromZero);
        let values = Axis::new(label, Unit::Plain, Scale::FromZero);
        Panel::new(time, values, shown.iter().enumerate().map(line)).marked(spans.clone())
    };
    let mut panels = vec![
        panel("Calls a second (offered load)", |shown| {
            shown.per_second(|bin| bin.calls)
        }),
        panel("Successes a second", |shown| {
            shown.per_second(|bin| bin.successes)
        }),
    ];
    if rows.iter().any(|row| row.has_limited_workers()) {
        panels.push(panel("Calls in the queue", |shown| shown.queue()));
    }

    let subtitle = format!(
        "Means over {}, which blend any that collapse with those that do not.{}",
        counted(rows.first()?.runs, "run"),
        shown_of(rows.len(), results.len(), "rows")
    );
    Some(Chart::new(
        "timeline",
        title(&rows, results.len()),
        subtitle,
        panels,
    ))
}

/// The highest peak and the worst fate, which may be those of different rows.
fn title(rows: &[Entry<CapacityRow>], all_rows: usize) -> String {
    let subject = match rows.len() {
        shown if shown < all_rows => "In the rows shown, load",
        1 => "Load",
        _ => "At worst, load",
    };
    let peak = rows
        .iter()
        .map(|&row| peak_over_rate(row))
        .fold(0.0, f64::max);
    format!(
        "{subject} peaks at {}× the request rate{}",
        multiple(peak),
        worst_fate(rows)
    )
}

fn worst_fate(rows: &[Entry<CapacityRow>]) -> String {
    let collapsing = rows.iter().filter(|row| row.has_collapses());
    if let Some((_, worst)) = extremes(collapsing, |row| Some(row.collapse_rate)) {
        return format!(
            ", with a collapse in {}",
            share_of_runs(worst, worst.collapse_rate)
        );
    }

    let backlogged = rows.iter().filter(|row| row.has_backlogs());
    if let Some((_, worst)) = extremes(backlogged, |row| Some(row.backlog_rate)) {
        return format!(
            ", and a backlog remains in {}",
            share_of_runs(worst, worst.backlog_rate)
        );
    }

    match rows
        .iter()
        .filter_map(|row| row.recovery)
        .reduce(Seconds::max)
    {
        None | Some(Seconds::INFINITE) => String::new(),
        Some(Seconds::ZERO) => ", and successes return at once".into(),
        Some(time) => format!(", and successes return after {time}"),
    }
}

/// The first few distinct incidents and spikes.
fn troubled_spans(rows: &[Entry<CapacityRow>]) -> Vec<Mark> {
    let mut marks = Vec::new();
    for fleet in rows.iter().flat_map(|row| row.keys().fleet()) {
        let incident = fleet.incident.map(|incident| ("incident", incident.span));
        let spike = fleet.spike.map(|spike| ("spike", spike.span));

        for (label, span) in incident.into_iter().chain(spike) {
            let mark = Mark::Span(label.into(), span.from.0, span.until.min(fleet.duration).0);
            if !marks.contains(&mark) {
                marks.push(mark);
            }
        }
    }

    marks.truncate(MOST_SPANS);
    marks
}

impl RowOverTime<'_> {
    /// The mean rate in each group of bins, at its middle.
    fn per_second(&self, count: fn(&Bin) -> u64) -> Vec<Point> {
        let point = |group: BinGroup| {
            let total: u64 = self.timeline.bins()[group.bins].iter().map(count).sum();
            let middle = group.start + group.length / 2.0;
            Point::new(
                middle.0,
                total as f64 / group.length.0 / self.row.runs as f64,
            )
        };
        self.groups().map(point).collect()
    }

    /// The mean length of the queue at the end of each group of bins.
    fn queue(&self) -> Vec<Point> {
        let lengths: Vec<u64> = self.timeline.queue_lengths().collect();
        let point = |group: BinGroup| {
            let end = group.start + group.length;
            Point::new(
                end.0,
                lengths[group.bins.end - 1] as f64 / self.row.runs as f64,
            )
        };
        self.groups().map(point).collect()
    }

    fn groups(&self) -> impl Iterator<Item = BinGroup> {
        let all = self.timeline.bins().len();
        let size = all.div_ceil(MOST_POINTS);
        let bin_length = self.timeline.bin_length();

        (0..all).step_by(size).map(move |first| {
            let bins = first..all.min(first + size);
            BinGroup {
                start: bin_length * first as f64,
                length: bin_length * bins.len() as f64,
                bins,
            }
        })
    }
}
