//! Load, successes and the queue over time.

use crate::findings::chart::{Axis, Chart, MOST_COLOURS, Mark, Panel, Point, Scale, Series, Style};
use crate::findings::results::{Entry, Results, extremes};
use crate::findings::table::Unit;
use crate::model::units::Seconds;
use crate::study::capacity::fleet_runs::MeanTimeline;
use crate::study::capacity::phrases::{multiple, peak_over_rate, share_of_runs};
use crate::study::capacity::row::{CapacityRow, ServiceRow};
use crate::study::runs::shown_of;
use crate::text::counted;
use std::ops::Range;

const MOST_POINTS: usize = 300;
/// More would shade the whole chart.
const MOST_SPANS: usize = 2;

/// One line of each panel: a row, or a service of the only row.
struct RowOverTime<'r> {
    label: String,
    timeline: &'r MeanTimeline,
}

/// The bins that make one point.
struct BinGroup {
    bins: Range<usize>,
    start: Seconds,
    length: Seconds,
}

/// For the rows whose timelines were kept.
pub fn chart(results: &Results<CapacityRow>, timelines: &[Vec<MeanTimeline>]) -> Option<Chart> {
    let kept = results
        .iter()
        .zip(timelines)
        .filter(|(_, own)| !own.is_empty());
    let rows: Vec<_> = kept.clone().map(|(row, _)| row).collect();
    let of_rows: Vec<_> = kept
        .map(|(row, own)| RowOverTime {
            label: row.name(),
            timeline: &own[0],
        })
        .collect();
    let of_services = results
        .only()
        .map(|only| busiest_services(&only, &timelines[0]));
    let of_load = of_services
        .as_ref()
        .filter(|own| !own.is_empty())
        .unwrap_or(&of_rows);
    let spans = troubled_spans(&rows);

    let panel = |label, lines: &[RowOverTime], points: fn(&RowOverTime) -> Vec<Point>| {
        let line = |(colour, shown): (usize, &RowOverTime)| {
            Series::new(&shown.label, colour, Style::Line, points(shown))
        };
        let time = Axis::new("Time", Unit::Seconds, Scale::FromZero);
        let values = Axis::new(label, Unit::Plain, Scale::FromZero);
        Panel::new(time, values, lines.iter().enumerate().map(line)).marked(spans.clone())
    };
    let mut panels = vec![
        panel("Calls a second (offered load)", of_load, |own| {
            own.per_second(&own.timeline.calls)
        }),
        panel("Successes a second", &of_rows, |own| {
            own.per_second(&own.timeline.successes)
        }),
    ];
    if rows.iter().any(|row| row.has_limited_workers()) {
        panels.push(panel("Calls in the queue", of_load, |own| own.queue()));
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

/// As many as have a colour: those with a queue first, then those with the highest peak.
fn busiest_services<'r>(row: &CapacityRow, timelines: &'r [MeanTimeline]) -> Vec<RowOverTime<'r>> {
    let mut services: Vec<_> = row.services.iter().zip(timelines).collect();
    if services.len() > MOST_COLOURS {
        let strain = |own: &ServiceRow| (own.mean_queue, own.peak_rps);
        services
            .sort_by(|(a, _), (b, _)| strain(b).partial_cmp(&strain(a)).expect("they are numbers"));
    }
    let shown = services.into_iter().take(MOST_COLOURS);
    shown
        .map(|(own, timeline)| RowOverTime {
            label: own.name.clone(),
            timeline,
        })
        .collect()
}

/// The highest peak and the worst fate, which may be those of different rows.
fn title(rows: &[Entry<CapacityRow>], all_rows: usize) -> String {
    let subject = match rows.len() {
        1 if all_rows == 1 && !rows[0].services.is_empty() => "Load from outside",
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
            share_of_runs(worst, worst.collapsed_share())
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
        let incident = fleet
            .incidents()
            .map(|incident| ("incident", incident.span));
        let spike = fleet.spike.map(|spike| ("spike", spike.span));

        for (label, span) in incident.chain(spike) {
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
    fn per_second(&self, counts: &[f64]) -> Vec<Point> {
        let point = |group: BinGroup| {
            let total: f64 = counts[group.bins].iter().sum();
            let middle = group.start + group.length / 2.0;
            Point::new(middle.0, total / group.length.0)
        };
        self.groups().map(point).collect()
    }

    /// The mean length of the queue at the end of each group of bins.
    fn queue(&self) -> Vec<Point> {
        let point = |group: BinGroup| {
            let end = group.start + group.length;
            Point::new(end.0, self.timeline.queue[group.bins.end - 1])
        };
        self.groups().map(point).collect()
    }

    fn groups(&self) -> impl Iterator<Item = BinGroup> {
        let all = self.timeline.calls.len();
        let size = all.div_ceil(MOST_POINTS);
        let bin_length = self.timeline.bin_length;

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
