//! The charts that need more of the simulation than the rows keep.

use super::columns::Measured;
use super::lab::Lab;
use super::{charts, size, words};
use crate::findings::chart::{Axis, Chart, Mark, Panel, Point, Scale, Series, Style};
use crate::findings::table::{Table, Unit};
use crate::model::fleet::{Breaker, Bucket, Budget, Defences, Fleet};
use crate::sim::dice::Seed;
use crate::sim::events::fleet::{self, Limits};
use crate::sim::events::tally::Ending;
use crate::sim::events::timeline::{Bin, Timeline};
use crate::stats::binomial;
use crate::study::runs::{Line, shown_of};
use crate::text;
use rayon::prelude::*;

const MOST_POINTS: usize = 300;

/// Load, successes and the queue over time, for the rows whose timelines were kept.
pub fn timeline(table: &Table, timelines: &[Option<Timeline>]) -> Option<Chart> {
    let kept = |(row, timeline)| Some((Line::new(table, row), Option::as_ref(timeline)?));
    let shown: Vec<(Line, &Timeline)> = timelines.iter().enumerate().filter_map(kept).collect();
    let mut spans: Vec<Mark> = Vec::new();
    for span in shown
        .iter()
        .flat_map(|(line, _)| ["incident", "spike"].map(|stem| span(*line, stem)))
        .flatten()
    {
        if !spans.contains(&span) {
            spans.push(span);
        }
    }
    let panel = |label, points: &dyn Fn(&Timeline, f64) -> Vec<Point>| {
        let series = shown.iter().enumerate().map(|(colour, (line, timeline))| {
            Series::new(
                line.name(),
                colour,
                Style::Line,
                points(timeline, line.get("runs")),
            )
        });
        Panel::new(
            Axis::new("Time", Unit::Seconds, Scale::FromZero),
            Axis::new(label, Unit::Plain, Scale::FromZero),
            series,
        )
        .marked(spans.iter().take(2).cloned())
    };
    let mut panels = vec![
        panel("Calls a second (offered load)", &|timeline, runs| {
            per_second(timeline, runs, |bin| bin.calls)
        }),
        panel("Successes a second", &|timeline, runs| {
            per_second(timeline, runs, |bin| bin.successes)
        }),
    ];
    if shown
        .iter()
        .any(|(line, _)| line.optional("utilisation").is_some())
    {
        panels.push(panel("Calls in the queue", &queue));
    }
    let rows = shown.iter().map(|(line, _)| *line);
    let subtitle = format!(
        "Means over {}, which blend any that collapse with those that do not.{}",
        text::counted(shown.first()?.0.get("runs") as u64, "run"),
        shown_of(shown.len(), table.len(), "rows")
    );
    Some(Chart::new(
        "timeline",
        timeline_title(rows, table.len())?,
        subtitle,
        panels,
    ))
}

/// The highest peak and the worst fate, which may be those of different rows.
fn timeline_title<'t>(rows: impl Iterator<Item = Line<'t>> + Clone, all: usize) -> Option<String> {
    let most =
        |column| Line::extremes(rows.clone(), column).map(|(_, most)| (most, most.get(column)));
    let fate = match (
        most("collapse_rate")?,
        most("backlog_rate")?,
        most("recovery_s"),
    ) {
        ((line, share), ..) if share > 0.0 => {
            format!(", with a collapse in {}", words::runs_in_words(line, share))
        }
        (_, (line, share), _) if share > 0.0 => {
            format!(
                ", and a backlog remains in {}",
                words::runs_in_words(line, share)
            )
        }
        (.., None | Some((_, f64::INFINITY))) => String::new(),
        (.., Some((_, 0.0))) => ", and successes return at once".into(),
        (.., Some((_, time))) => format!(", and successes return after {}", text::duration(time)),
    };
    let peak = rows
        .clone()
        .map(|line| line.get("peak_rps") / line.get("rate"))
        .reduce(f64::max)?;
    let start = match rows.count() {
        shown if shown < all => "In the rows shown, load",
        1 => "Load",
        _ => "At worst, load",
    };
    Some(format!(
        "{start} peaks at {}× the request rate{fate}",
        words::times(peak)
    ))
}

fn span(line: Line, stem: &str) -> Option<Mark> {
    let (from, length) = (
        line.optional(&format!("{stem}_at_s"))?,
        line.optional(&format!("{stem}_length_s"))?,
    );
    (length > 0.0).then(|| Mark::Span(stem.into(), from, line.get("duration_s").min(from + length)))
}

/// Groups of bins, each with its start and length in seconds.
fn stretches(timeline: &Timeline) -> impl Iterator<Item = (f64, f64, &[Bin])> {
    let (size, seconds) = (
        timeline.bins().len().div_ceil(MOST_POINTS),
        timeline.bin_seconds(),
    );
    let stretch = move |(index, bins): (usize, _)| {
        (
            (index * size) as f64 * seconds,
            <[Bin]>::len(bins) as f64 * seconds,
            bins,
        )
    };
    timeline.bins().chunks(size).enumerate().map(stretch)
}

fn per_second(timeline: &Timeline, runs: f64, count: fn(&Bin) -> u64) -> Vec<Point> {
    let point = |(start, length, bins): (f64, f64, &[Bin])| {
        Point::new(
            start + length / 2.0,
            bins.iter().map(count).sum::<u64>() as f64 / length / runs,
        )
    };
    stretches(timeline).map(point).collect()
}

fn queue(timeline: &Timeline, runs: f64) -> Vec<Point> {
    let lengths: Vec<u64> = timeline.queue_lengths().collect();
    let point = |passed: &mut usize, (start, length, bins): (f64, f64, &[Bin])| {
        *passed += bins.len();
        Some(Point::new(
            start + length,
            lengths[*passed - 1] as f64 / runs,
        ))
    };
    stretches(timeline).scan(0, point).collect()
}

/// What becomes of the planned fleet with fewer workers, from a few runs of each size.
pub fn near_the_plan(lab: &Lab, planned: &Measured, confidence: f64) -> Option<Chart> {
    let workers = planned
        .plan
        .filter(|_| lab.fleet.trouble().is_some())?
        .workers;
    let point = |workers: u32, collapses: u64, runs: u64| {
        let (low, high) = binomial::interval(collapses, runs, confidence);
        Point::new(
            lab.fleet.first_attempt_load() / f64::from(workers),
            collapses as f64 / runs as f64,
        )
        .within(low, high)
    };
    let mut fewer: Vec<_> = [0.99, 0.97, 0.93, 0.85, 0.7, 0.5]
        .map(|share| (share * f64::from(workers)) as u32)
        .into();
    fewer.retain(|&workers| f64::from(workers) > lab.fleet.first_attempt_load());
    fewer.dedup();
    let runs = lab.runs.div_ceil(10).max(lab.runs.min(6));
    let mut points = vec![point(workers, planned.collapses, planned.runs)];
    for workers in fewer {
        let collapses = lab
            .run(&lab.fleet.with_workers(Some(workers)), 0..runs)
            .collapses();
        points.push(point(workers, collapses, runs));
        if collapses == runs {
            break;
        }
    }
    let mark = Mark::Moment(text::counted(workers.into(), "worker"), points[0].x);
    let aside = format!(
        " Smaller fleets than the planned one have {} each.",
        text::counted(runs, "run")
    );
    let mut chart = (points.len() > 1).then(|| {
        charts::collapse(
            vec![Series::new("", 0, Style::LineAndPoints, points)],
            &aside,
        )
    })?;
    chart.panels[0].marks.push(mark);
    Some(chart)
}

/// What each defence would do for this policy at steady failure rates, from one short run of each.
pub fn defences(fleet: &Fleet, seed: Seed) -> Option<Chart> {
    const REQUESTS: f64 = 1500.0;
    let none = Defences::default();
    let choices = [
        ("no defence", none),
        (
            "retry budget 10%",
            Defences {
                budget: Some(Budget {
                    share: 0.1,
                    size: 10.0,
                }),
                ..none
            },
        ),
        (
            "AWS bucket",
            Defences {
                bucket: Some(Bucket::AWS),
                ..none
            },
        ),
        (
            "gRPC bucket",
            Defences {
                bucket: Some(Bucket::GRPC),
                ..none
            },
        ),
        (
            "breaker at 50%",
            Defences {
                breaker: Some(Breaker::new(0.5, 20, Some(5.0))),
                ..none
            },
        ),
    ];
    let measure = |defences, failure_rate| {
        let mut fleet = Fleet {
            duration: REQUESTS / 5.0,
            rate: 5.0,
            clients: 1,
            ..fleet.healthy()
        };
        fleet
            .tiers
            .iter_mut()
            .for_each(|tier| tier.defences = defences);
        (
            fleet.service.failure_rate,
            fleet.service.outages,
            fleet.service.busy,
        ) = (failure_rate, None, None);
        let counts = (size::events(&fleet) < 300.0 * REQUESTS)
            .then(|| fleet::run(&fleet, seed, 0, Limits::events(1_000_000)).counts);
        let counts = counts.filter(|counts| !counts.was_cut_short)?;
        Some(
            [counts.calls, counts.ended(Ending::Success)]
                .map(|count| Point::new(failure_rate, count as f64 / counts.requests as f64)),
        )
    };
    let series = |(colour, (label, defences)): (usize, (&str, Defences))| {
        let points: Vec<_> = [0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0]
            .into_iter()
            .filter_map(|rate| measure(defences, rate))
            .collect();
        [0, 1]
            .map(|panel| {
                Series::new(
                    label,
                    colour,
                    Style::LineAndPoints,
                    points.iter().map(|pair| pair[panel]),
                )
            })
            .into()
    };
    fleet
        .tiers
        .iter()
        .find(|tier| tier.policy.last_attempt() > 1)?;
    let (calls, successes) = choices
        .into_par_iter()
        .enumerate()
        .map(series)
        .unzip::<_, _, Vec<Series>, Vec<Series>>();
    charts::load(
        calls,
        successes,
        " One client in each tier, and unlimited workers.",
    )
}
