//! The log's timeline, how well the fitted distributions match, and the groups side by side.

use super::figures;
use super::groups::GroupFit;
use crate::findings::chart::{Axis, Chart, Mark, Panel, Point, Scale, Series, Style};
use crate::findings::table::Unit;
use crate::logs::fit::{self, Fit, FittedOutages, Pattern};
use crate::logs::{Fate, Log, LoggedRequest, Records, seconds};
use crate::model::service::LogNormal;
use crate::text::{self, counted, duration, percent};

const MOST_BINS: usize = 240;
const MOST_SHADED: usize = 60;
const MOST_GROUPS: usize = 20;
/// The latency chart is drawn from at most about this many requests, evenly spaced.
const MOST_LATENCIES: usize = 50_000;

pub fn of_whole(log: &Log, fit: &Fit) -> Vec<Chart> {
    let charts = match &log.rows {
        Records::Requests(requests) => [
            failures_over_time(log, requests, fit),
            latency(requests, fit),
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

fn failures_over_time(log: &Log, requests: &[LoggedRequest], fit: &Fit) -> Option<Chart> {
    let (counts, overall) = fit.counts.zip(fit.failure_rate)?;
    let period = fit.period.filter(|(first, last)| last > first);
    let place =
        |row: usize| period.map_or(row as f64, |(first, _)| seconds(requests[row].time - first));
    let extent = place(requests.len() - 1).max(f64::MIN_POSITIVE);
    let bins = (requests.len() / 10).clamp(10.min(requests.len()), MOST_BINS);
    let mut tallies = vec![(0_u32, 0_u32); bins];
    for (row, request) in requests
        .iter()
        .enumerate()
        .filter(|(_, request)| !request.fate.is_other())
    {
        let (failures, calls) =
            &mut tallies[((place(row) / extent * bins as f64) as usize).min(bins - 1)];
        (*failures, *calls) = (*failures + u32::from(request.fate.is_failure()), *calls + 1);
    }
    let width = extent / bins as f64;
    let is_unbroken = tallies.iter().all(|&(_, calls)| calls > 0);
    let point = |(bin, &(failures, calls))| {
        Point::new(
            (f64::from(bin) + 0.5) * width,
            f64::from(failures) / f64::from(calls),
        )
    };
    let style = if is_unbroken {
        Style::Line
    } else {
        Style::Points
    };
    let series = Series::new("", 0, style, (0_u32..).zip(&tallies).map(point));
    let (x, slice) = match period {
        Some((first, _)) => (time_axis(log, first), duration(width)),
        None => (
            Axis::new("row", Unit::Plain, Scale::FromZero),
            counted(width.round().max(1.0) as u64, "row"),
        ),
    };
    let (title, shading) = timeline_words(fit, counts.failures());
    let panel = Panel::new(
        x,
        Axis::new("requests that failed", Unit::Share, Scale::FromZero),
        [series],
    )
    .marked(
        fit.outages
            .iter()
            .zip(period)
            .flat_map(|(outages, (first, _))| shades(outages, first)),
    )
    .marked([Mark::Level(
        format!("failure_rate {}", percent(overall.value)),
        overall.value,
    )]);
    Some(Chart::new(
        "timeline",
        title,
        format!("The share of requests that failed in each {slice}.{shading}"),
        vec![panel],
    ))
}

/// The timeline's title, and what its shading means.
fn timeline_words(fit: &Fit, failures: u64) -> (String, String) {
    let title = match (&fit.outages, fit.pattern) {
        (Some(outages), _) if !outages.found.is_empty() => {
            let title = format!(
                "Failures cluster: {} found",
                counted(outages.found.len() as u64, "outage")
            );
            let which = if outages.found.len() > MOST_SHADED {
                format!("The {MOST_SHADED} longest outages")
            } else {
                "Outages".into()
            };
            return (title, format!(" {which} are shaded."));
        }
        (_, Some(Pattern::Clustered)) => "Failures cluster".into(),
        (_, Some(Pattern::Independent)) => "Failures look independent: no outage shows".into(),
        (_, Some(Pattern::AllFailed)) => format!("{} and no success", counted(failures, "failure")),
        _ if fit
            .counts
            .is_some_and(|counts| counts.successes < failures && !counts.are_few()) =>
        {
            format!(
                "{}: too few successes to tell a pattern",
                counted(failures, "failure")
            )
        }
        _ => format!(
            "{}: too few to tell a pattern",
            counted(failures, "failure")
        ),
    };
    (title, String::new())
}

fn shades(outages: &FittedOutages, first: i64) -> impl Iterator<Item = Mark> {
    let mut found = outages.found.clone();
    found.sort_by_key(|(start, end)| start - end);
    let shade =
        move |(start, end)| Mark::Span(String::new(), seconds(start - first), seconds(end - first));
    found.into_iter().take(MOST_SHADED).map(shade)
}

fn incidents_over_time(log: &Log, fit: &Fit) -> Option<Chart> {
    let (outages, (first, last)) = fit.outages.as_ref().zip(fit.period)?;
    let bins = MOST_BINS / 2;
    let (width, mut down) = (seconds(last - first) / bins as f64, vec![0.0; bins]);
    for &(start, end) in &outages.found {
        let (start, end) = (seconds(start - first) / width, seconds(end - first) / width);
        for (bin, share) in down
            .iter_mut()
            .enumerate()
            .take(end.ceil() as usize)
            .skip(start as usize)
        {
            *share += end.min(bin as f64 + 1.0) - start.max(bin as f64);
        }
    }
    // A step holds until the next, so the last needs a point to end on.
    let points = (0..=bins)
        .map(|bin| Point::new(bin as f64 * width, f64::min(down[bin.min(bins - 1)], 1.0)));
    let (y, share) = (
        Axis::new("time in an incident", Unit::Share, Scale::FromZero),
        outages.share.value,
    );
    let panel = Panel::new(
        time_axis(log, first),
        y,
        [Series::new("", 0, Style::Steps, points)],
    )
    .marked([Mark::Level(
        format!("outage_share {}", percent(share)),
        share,
    )]);
    let subtitle = format!(
        "The share of each {} that lies in an incident, with overlaps merged.",
        duration(width)
    );
    Some(Chart::new(
        "timeline",
        format!("Incidents cover {} of the time", percent(share)),
        subtitle,
        vec![panel],
    ))
}

fn latency(requests: &[LoggedRequest], fit: &Fit) -> Option<Chart> {
    let [median, p99] = fit.latency?.map(|estimate| estimate.value);
    let successes = requests
        .iter()
        .filter(|request| request.fate == Fate::Success && !request.latency.is_nan());
    let stride = 1 + fit.counts?.successes as usize / MOST_LATENCIES;
    let values = successes
        .step_by(stride)
        .map(|request| request.latency)
        .collect();
    let shape = (median > 0.0 && p99 > median).then(|| LogNormal::from_median(median, p99))?;
    let panel = tails(values, "latency", "successes that took longer", |limit| {
        shape.above(limit)
    })?;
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
    let (lengths, mean) = (fit::lengths(&outages.found), outages.length.value);
    let shape = outages
        .length_p99
        .and_then(|p99| LogNormal::from_mean(mean, p99));
    let longest = lengths.iter().copied().fold(0.0, f64::max);
    let above = |limit: f64| shape.map_or(libm::exp(-limit / mean), |shape| shape.above(limit));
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

/// The share of values above each limit, as found and as fitted. `None` for too few values to show a shape.
fn tails(mut values: Vec<f64>, x: &str, y: &str, fitted: impl Fn(f64) -> f64) -> Option<Panel> {
    values.sort_unstable_by(f64::total_cmp);
    let count = values.len() as f64;
    let (&least, &most) = values
        .iter()
        .find(|&&value| value > 0.0)
        .zip(values.last())
        .filter(|(a, b)| count >= 10.0 && a < b)?;
    let limits = (0..120).map(|step| least * libm::pow(most / least, f64::from(step) / 120.0));
    let found = limits.clone().map(|limit| {
        Point::new(
            limit,
            1.0 - values.partition_point(|&value| value <= limit) as f64 / count,
        )
    });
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
        Some(counts) => counts.failures() as f64 / counts.judged().max(1) as f64,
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
