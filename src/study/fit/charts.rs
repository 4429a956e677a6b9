//! The log's timeline, how well the fitted distributions match, and the groups side by side.

use super::figures;
use super::groups::GroupFit;
use crate::findings::chart::{Axis, Chart, Mark, Panel, Point, Scale, Series, Style};
use crate::findings::table::Unit;
use crate::logs::fit::{self, FateCounts, Fit, FittedOutages, Pattern, Portrait};
use crate::logs::{Fate, Log, LoggedRequest, Records, seconds};
use crate::model::service::LogNormal;
use crate::model::units::Seconds;
use crate::text::{self, counted, duration, percent};

const MOST_BINS: usize = 240;
const MOST_SHADED: usize = 60;
const MOST_GROUPS: usize = 20;
/// The latency chart is drawn from at most about this many requests, evenly spaced.
const MOST_LATENCIES: usize = 50_000;

pub fn of_whole(log: &Log, fit: &Fit, portrait: &Portrait) -> Vec<Chart> {
    let charts = match &log.rows {
        Records::Requests(requests) => [
            failures_over_time(log, requests, fit),
            latency(requests, fit, portrait),
        ],
        Records::Incidents(_) => [incidents_over_time(log, fit), None],
    };
    charts
        .into_iter()
        .chain([fit.outages.as_ref().and_then(outage_lengths)])
        .flatten()
        .collect()
}

fn time_axis(log: &Log, first: i64) -> Axis {
    let origin = figures::date(log, first).unwrap_or("the first row".into());
    Axis::new(
        format!("time since {origin}"),
        Unit::Seconds,
        Scale::FromZero,
    )
}

/// The successes and failures in one slice of the timeline.
#[derive(Clone, Copy, Default)]
struct TimeSlice {
    calls: u32,
    failures: u32,
}

fn failures_over_time(log: &Log, requests: &[LoggedRequest], fit: &Fit) -> Option<Chart> {
    let counts = fit.counts?;
    let rate = fit.failure_rate?.value;

    // Without two different times, rows go by their number.
    let period = fit.period.filter(|(first, last)| last > first);
    let origin = period.map(|(first, _)| first);
    let place = |row: usize| match origin {
        Some(first) => seconds(requests[row].time - first),
        None => row as f64,
    };
    let extent = place(requests.len() - 1).max(f64::MIN_POSITIVE);

    let bins = (requests.len() / 10).clamp(10.min(requests.len()), MOST_BINS);
    let mut slices = vec![TimeSlice::default(); bins];
    for (row, request) in requests.iter().enumerate() {
        let is_over_limit = request.fate == Fate::OverLimit;
        if !request.fate.is_other() || is_over_limit {
            let bin = (place(row) / extent * bins as f64) as usize;
            let slice = &mut slices[bin.min(bins - 1)];
            slice.calls += 1;
            slice.failures += u32::from(request.fate.is_failure() || is_over_limit);
        }
    }

    let width = extent / bins as f64;
    let points = (0_u32..).zip(&slices).map(|(bin, slice)| {
        let share = f64::from(slice.failures) / f64::from(slice.calls);
        Point::new((f64::from(bin) + 0.5) * width, share)
    });
    let is_unbroken = slices.iter().all(|slice| slice.calls > 0);
    let style = if is_unbroken {
        Style::Line
    } else {
        Style::Points
    };

    let (x, slice) = match origin {
        Some(first) => (time_axis(log, first), duration(width)),
        None => (
            Axis::new("row", Unit::Plain, Scale::FromZero),
            counted(width.round().max(1.0) as u64, "row"),
        ),
    };
    let y = Axis::new("requests that failed", Unit::Share, Scale::FromZero);
    let mut marks = Vec::new();
    if let Some((outages, first)) = fit.outages.as_ref().zip(origin) {
        marks.extend(shades(outages, first));
    }
    marks.push(Mark::Level(format!("failure_rate {}", percent(rate)), rate));
    let panel = Panel::new(x, y, [Series::new("", 0, style, points)]).marked(marks);

    let found = fit
        .outages
        .as_ref()
        .map_or(0, |outages| outages.found.len());
    let shading = match found {
        0 => String::new(),
        1..=MOST_SHADED => " Outages are shaded.".into(),
        _ => format!(" The {MOST_SHADED} longest outages are shaded."),
    };
    let title = timeline_title(fit.pattern, counts, found);
    let subtitle = format!("The share of requests that failed in each {slice}.{shading}");
    Some(Chart::new("timeline", title, subtitle, vec![panel]))
}

fn timeline_title(pattern: Option<Pattern>, counts: FateCounts, outages: usize) -> String {
    if counts.over_limit > 0 {
        return format!("{} met a rate limit", counted(counts.over_limit, "call"));
    } else if outages > 0 {
        let outages = counted(outages as u64, "outage");
        return format!("Failures cluster: {outages} found");
    }

    let failures = counted(counts.failures(), "failure");
    match pattern {
        Some(Pattern::Clustered) => "Failures cluster".into(),
        Some(Pattern::Independent) => "Failures look independent: no outage shows".into(),
        Some(Pattern::AllFailed) => format!("{failures} and no success"),
        Some(Pattern::TooLittleData) | None => {
            if counts.successes < counts.failures() && !counts.are_few() {
                format!("{failures}: too few successes to tell a pattern")
            } else {
                format!("{failures}: too few to tell a pattern")
            }
        }
    }
}

fn shades(outages: &FittedOutages, first: i64) -> impl Iterator<Item = Mark> {
    let shade =
        move |(start, end)| Mark::Span(String::new(), seconds(start - first), seconds(end - first));
    figures::longest(&outages.found, MOST_SHADED)
        .into_iter()
        .map(shade)
}

fn incidents_over_time(log: &Log, fit: &Fit) -> Option<Chart> {
    let outages = fit.outages.as_ref()?;
    let (first, last) = fit.period?;

    let bins = MOST_BINS / 2;
    let width = seconds(last - first) / bins as f64;
    let mut down = vec![0.0_f64; bins];
    for &(start, end) in &outages.found {
        // In bins, so that an overlap is a share of one.
        let start = seconds(start - first) / width;
        let end = seconds(end - first) / width;
        let up_to_end = down.iter_mut().enumerate().take(end.ceil() as usize);
        for (bin, share) in up_to_end.skip(start as usize) {
            *share += end.min(bin as f64 + 1.0) - start.max(bin as f64);
        }
    }

    // A step holds until the next, so the last needs a point to end on.
    let step = |bin: usize| Point::new(bin as f64 * width, down[bin.min(bins - 1)].min(1.0));
    let series = Series::new("", 0, Style::Steps, (0..=bins).map(step));
    let share = outages.share.value;
    let level = Mark::Level(format!("outage_share {}", percent(share)), share);
    let y = Axis::new("time in an incident", Unit::Share, Scale::FromZero);
    let panel = Panel::new(time_axis(log, first), y, [series]).marked([level]);

    let title = format!("Incidents cover {} of the time", percent(share));
    let subtitle = format!(
        "The share of each {} that lies in an incident, with overlaps merged.",
        duration(width)
    );
    Some(Chart::new("timeline", title, subtitle, vec![panel]))
}

fn latency(requests: &[LoggedRequest], fit: &Fit, portrait: &Portrait) -> Option<Chart> {
    let [median, p99] = fit.latency?.map(|estimate| estimate.value);
    let successes = requests
        .iter()
        .filter(|request| request.fate == Fate::Success && !request.latency.is_nan());
    let stride = 1 + fit.counts?.successes as usize / MOST_LATENCIES;
    let values = successes
        .step_by(stride)
        .map(|request| request.latency)
        .collect();

    let shapes = portrait.timings.of_successes();
    let panel = tails(values, "latency", "successes that took longer", |limit| {
        let parts = shapes
            .iter()
            .map(|(shape, share)| shape.above(Seconds(limit)).0 * share);
        parts.sum()
    })
    .filter(|_| !shapes.is_empty())?;
    let title = format!(
        "Half of the successes take over {}, and 1% over {}",
        duration(median),
        duration(p99)
    );

    let subtitle =
        "Where the two lines part, the scenario misjudges how many calls a timeout would cut off.";
    Some(Chart::new("latency", title, subtitle, vec![panel]))
}

fn outage_lengths(outages: &FittedOutages) -> Option<Chart> {
    let lengths = fit::lengths(&outages.found);
    let mean = outages.length.value;
    let shape = outages
        .length_p99
        .and_then(|p99| LogNormal::from_mean(Seconds(mean), Seconds(p99)));
    let longest = lengths.iter().copied().fold(0.0, f64::max);
    let above = |limit: f64| {
        shape.map_or(libm::exp(-limit / mean), |shape| {
            shape.above(Seconds(limit)).0
        })
    };
    let panel = tails(lengths, "length", "outages that lasted longer", above)?;
    let title = format!(
        "Outages last {} on average; the longest took {}",
        duration(mean),
        duration(longest)
    );

    let subtitle = match outages.failure_rate {
        Some(_) => "The fit allows for outages too short to be found one by one.",
        None => "Retries get past only the outages that end before they do.",
    };
    Some(Chart::new("outage-lengths", title, subtitle, vec![panel]))
}

/// The share of values above each limit, as found and as fitted. `None` for too few values to show
/// a shape.
fn tails(mut values: Vec<f64>, x: &str, y: &str, fitted: impl Fn(f64) -> f64) -> Option<Panel> {
    values.sort_unstable_by(f64::total_cmp);
    let count = values.len() as f64;
    let least = *values.iter().find(|&&value| value > 0.0)?;
    let most = *values.last()?;
    if count < 10.0 || least >= most {
        return None;
    }

    let limits = (0..120).map(|step| least * libm::pow(most / least, f64::from(step) / 120.0));
    let found = limits.clone().map(|limit| {
        let within = values.partition_point(|&value| value <= limit);
        Point::new(limit, 1.0 - within as f64 / count)
    });

    // The fitted line stops where no sample of this size could follow it.
    let fitted = limits
        .map(|limit| Point::new(limit, fitted(limit)))
        .filter(|point| point.y > 0.3 / count);
    let series = [
        Series::new("in the file", 0, Style::Line, found),
        Series::new("fitted", 1, Style::Dashed, fitted),
    ];

    Some(Panel::new(
        Axis::new(x, Unit::Seconds, Scale::Log),
        Axis::new(y, Unit::Share, Scale::Log),
        series,
    ))
}

pub fn of_groups(parts: &[GroupFit]) -> Option<Chart> {
    let share = |fit: &Fit| match fit.counts {
        Some(counts) => {
            (counts.failures() + counts.over_limit) as f64
                / (counts.judged() + counts.over_limit).max(1) as f64
        }
        None => fit
            .outages
            .as_ref()
            .map_or(0.0, |outages| outages.share.value),
    };
    let mut shown: Vec<_> = parts.iter().take(MOST_GROUPS).collect();
    shown.sort_by(|a, b| share(&b.fit).total_cmp(&share(&a.fit)));
    let [worst, _, ..] = &shown[..] else {
        return None;
    };

    let (measure, rows) = match worst.fit.counts {
        Some(_) => ("requests that failed", "failures"),
        None => ("time in an incident", "incidents"),
    };
    let names = shown.iter().map(|part| text::excerpt(&part.group.name));
    let bars = (0_u32..)
        .zip(&shown)
        .map(|(place, part)| Point::new(share(&part.fit), place.into()));
    let panel = Panel::new(
        Axis::new(measure, Unit::Share, Scale::FromZero),
        Axis::new("", Unit::Plain, Scale::Categories(names.collect())),
        [Series::new("", 0, Style::Bars, bars)],
    );

    let title = format!(
        "{} fares worst, at {}",
        text::excerpt(&worst.group.name),
        percent(share(&worst.fit))
    );
    let subtitle = match parts.len() {
        ..=MOST_GROUPS => format!("The share of {measure}, by group."),
        all => format!(
            "The {MOST_GROUPS} groups with the most {rows}, of {}.",
            text::count(all as u64)
        ),
    };
    Some(Chart::new("groups", title, subtitle, vec![panel]))
}
