//! A sweep's charts. Their axes follow the keys that vary.

use super::remarks::SweepRemark;
use super::returns::{self, Returns, WORTH_MORE_ATTEMPTS};
use super::row::RequestRow;
use crate::findings::chart::{Axis, Chart, Mark, Panel, Point, Scale, Series, Style, thinned};
use crate::findings::inputs::{Group, Input};
use crate::findings::results::{Entry, Results, extremes};
use crate::findings::table::Unit;
use crate::model::units::Share;
use crate::scenario::key::Section;
use crate::scenario::keys::goal::TARGET;
use crate::study::curves::{self, Curves, LEAST_DRAWN, MOST_POINTS, differ_in_success, named_rows};
use crate::study::evidence::remarks::AT_WORST;
use crate::study::success::{HasSuccess, range_of_success};
use crate::text;

const SUCCEED: &str = "requests that succeed";

/// Every chart that the rows alone give.
pub fn from_rows(results: &Results<RequestRow>, returns: &[Returns]) -> Vec<Chart> {
    let axes = curves::axes(results);
    let mut charts = Vec::new();

    if let Some(x) = axes.first() {
        let curves = Curves::new(results, x, differ_in_success);
        charts.push(curves.success_chart("success", SUCCEED));
        charts.push(failure(&curves));
        charts.extend(promised(&curves));
    } else {
        charts.push(failure_by_row(results));
    }

    if let Some(attempts) = returns::attempts_input(results).filter(|_| !returns.is_empty()) {
        charts.push(diminishing_returns(results, attempts, returns));
        charts.extend(success_by_wait(results, attempts));
    }

    charts.extend(
        axes.iter()
            .skip(1)
            .take(3)
            .map(|x| curves::success_by(results, x, SUCCEED)),
    );
    charts.extend(outcomes(results));
    charts
}

fn failure_axis() -> Axis {
    Axis::new("requests that fail", Unit::Share, Scale::Log)
}

fn failure_panel(curves: &Curves<RequestRow>) -> Panel {
    let target = curves.results.grid.first().get(&TARGET);
    let level = target.map(|target| {
        let label = format!("target {}", text::exact_percent(target.0));
        Mark::Level(label, target.rest().0)
    });
    let mut at_worst = curves.series(Style::Dashed, |row, x| {
        Some(Point::new(x, row.from_log?.logged_success_low.rest().0))
    });
    at_worst.retain(|series| !series.points.is_empty());
    for series in &mut at_worst {
        series.label = AT_WORST.into();
    }
    let series = [curves.failure(), at_worst].concat();
    Panel::new(curves.x_axis(), failure_axis(), series).marked(level)
}

fn failure(curves: &Curves<RequestRow>) -> Chart {
    let failures = curves.rows().map(|row| row.success.best_failure());
    let title = match extremes(failures.filter(|share| share.is_some()), Some) {
        None => "No request fails".into(),
        Some((least, most)) if least.0 < LEAST_DRAWN => {
            format!("What still fails runs from {most} down to next to nothing")
        }
        Some((least, most)) => format!("What still fails runs from {most} down to {least}"),
    };

    let key = curves.key();
    let subtitle =
        format!("A straight line means that each step cuts failure by the same factor. {key}");
    Chart::new("failure", title, subtitle, vec![failure_panel(curves)])
}

fn broken_promise(results: &Results<RequestRow>) -> Option<String> {
    let row = SweepRemark::BrokenPromise.worst_row(results)?;
    let promised = row.success_independent;
    Some(format!(
        "1−pⁿ promises {promised}{}, but the policy gets {}",
        row.place(),
        row.success_in_words()
    ))
}

fn promised_failure(row: &RequestRow) -> Option<f64> {
    Some(row.success_independent.rest().0).filter(|&failure| failure > LEAST_DRAWN)
}

fn promised(curves: &Curves<RequestRow>) -> Option<Chart> {
    let title = broken_promise(curves.results)?;

    let mut series = curves.series(Style::Dashed, |row, x| {
        Some(Point::new(x, promised_failure(row)?))
    });
    for dashes in &mut series {
        dashes.label.clear();
    }
    series.extend(curves.failure());

    let subtitle = format!("Dashes are what 1−pⁿ promises. {}", curves.key());
    let panel = Panel::new(curves.x_axis(), failure_axis(), series);
    Some(Chart::new("promised", title, subtitle, vec![panel]))
}

/// For a grid in which no number varies: the rows by name.
fn failure_by_row(results: &Results<RequestRow>) -> Chart {
    let (rows, names) = named_rows(results, 14);
    let mut promised = Vec::new();
    let mut simulated = Vec::new();
    let mut in_theory = Vec::new();
    for (y, row) in (0..).map(f64::from).zip(rows) {
        let success = row.success;
        let point = Point::new(success.success_rate.rest().0, y);
        simulated.push(point.within(success.success_high.rest().0, success.success_low.rest().0));
        let failure = success.theory().map(|theory| theory.success.no);
        let failure = failure.filter(|&failure| failure > LEAST_DRAWN);
        in_theory.extend(failure.map(|failure| Point::new(failure, y)));
        promised.extend(promised_failure(&row).map(|failure| Point::new(failure, y)));
    }
    let series = [
        Series::new("promised by 1−pⁿ", 1, Style::Points, promised),
        Series::new("simulated", 0, Style::Points, simulated),
        Series::new("theory", 2, Style::Points, in_theory),
    ];

    let title = broken_promise(results).unwrap_or_else(|| match results.only() {
        Some(row) => format!(
            "With this policy {} of requests succeed",
            row.success_in_words()
        ),
        None => range_of_success(results, "Success")
            .trim_end_matches('.')
            .into(),
    });
    let subtitle = "Simulated failure with its interval, beside theory and what 1−pⁿ promises.";
    Chart::new(
        "promised",
        title,
        subtitle,
        vec![Panel::new(failure_axis(), names, series)],
    )
}

fn diminishing_returns(
    results: &Results<RequestRow>,
    attempts: &Input,
    returns: &[Returns],
) -> Chart {
    let gains = Curves::new(results, attempts, differ_in_success);
    let gain = |row: &RequestRow, x| {
        (x > 1.0).then(|| Point::new(x, row.gain_exact.unwrap_or(row.gain).0))
    };
    let gain_panel = Panel::new(
        gains.x_axis(),
        Axis::new("success that it adds", Unit::Share, Scale::FromZero),
        gains.series(Style::LineAndPoints, gain),
    );
    let gain_panel = gain_panel.marked([Mark::Level("one point".into(), WORTH_MORE_ATTEMPTS)]);

    let subtitle = format!(
        "What each attempt after the first gains, what still fails, and what it costs.{}",
        gains.omitted
    );
    let panels = vec![gain_panel, failure_panel(&gains), added_wait(&gains)];
    Chart::new(
        "diminishing-returns",
        returns::title(returns),
        subtitle,
        panels,
    )
}

/// The worst wait that each attempt adds, to stand beside its gain.
fn added_wait(gains: &Curves<RequestRow>) -> Panel {
    let Curves {
        results,
        x: attempts,
        ..
    } = *gains;
    let costs = Curves::whole(results, attempts, |a, b| a.worst_wait != b.worst_wait);

    let step = |pair: &[usize]| {
        let fewer = attempts.cell(pair[0]).number()?;
        let more = attempts.cell(pair[1]).number()?;
        let added = results.get(pair[1]).worst_wait - results.get(pair[0]).worst_wait;
        Some(Point::new(more, added.0 / (more - fewer)))
    };
    let of_curve = |(place, curve): (usize, &Group)| {
        // A colour means the same in both panels.
        let same = gains
            .groups
            .iter()
            .position(|other| other.label == curve.label);
        let colour = same.unwrap_or(gains.groups.len() + place);
        let points = curve.rows.windows(2).filter_map(step).collect();
        Series::new(
            &curve.label,
            colour,
            Style::Dashed,
            thinned(points, MOST_POINTS),
        )
    };
    let series: Vec<_> = costs.groups.iter().enumerate().map(of_curve).collect();

    let waits = series
        .iter()
        .flat_map(|series| &series.points)
        .map(|point| point.y);
    let scale = curves::scale_for(waits, Scale::FromZero);
    Panel::new(
        costs.x_axis(),
        Axis::new("worst wait that it adds", Unit::Seconds, scale),
        series,
    )
}

fn success_by_wait(results: &Results<RequestRow>, attempts: &Input) -> Option<Chart> {
    // One service, the one in the middle of the grid, keeps the curves about the policy.
    let middle = results.len() / 2;
    let fixed: Vec<_> = results
        .inputs
        .varying()
        .filter(|input| input.slot.key.section == Section::Service)
        .collect();
    let results = results.filtered(|row| {
        fixed
            .iter()
            .all(|input| input.cell(row.index) == input.cell(middle))
    });
    let at: String = fixed
        .iter()
        .map(|input| format!(" At {} {}.", input.label, input.show(middle)))
        .collect();

    let differ = |a: &RequestRow, b: &RequestRow| {
        a.success.successes != b.success.successes || a.worst_wait != b.worst_wait
    };
    let curves = Curves::new(&results, results.inputs.find(attempts.slot)?, differ);
    let series = curves.series(Style::LineAndPoints, |row, _| {
        Some(Point::new(row.worst_wait.0, row.success.best().0))
    });

    let (_, best) = extremes(results.iter(), |row| Some(row.success.best()))?;
    let near_best = results
        .iter()
        .filter(|row| row.success.best().0 > best.success.best().0 - WORTH_MORE_ATTEMPTS);
    let (cheapest, _) = extremes(near_best, |row| Some(row.worst_wait))?;
    let title = format!(
        "A worst wait of {} buys {}, within a point of the best here, which is {}",
        cheapest.worst_wait,
        cheapest.success_in_words(),
        best.success_in_words(),
    );

    let waits = results
        .iter()
        .map(|row| row.worst_wait.0)
        .filter(|&wait| wait > 0.0);
    let scale = curves::scale_for(waits, Scale::FromZero);
    let unwaited = if scale == Scale::Log {
        " Caps that never wait are off the axis."
    } else {
        ""
    };
    let subtitle = format!(
        "Each point is one attempt cap.{at}{unwaited}{}",
        curves.omitted
    );

    let x = Axis::new("worst cumulative wait", Unit::Seconds, scale);
    let y = Axis::new(SUCCEED, Unit::Share, Scale::Linear);
    Some(Chart::new(
        "success-by-wait",
        title,
        subtitle,
        vec![Panel::new(x, y, series)],
    ))
}

/// Where the requests end that do not succeed, if that is anywhere but `exhausted`.
fn outcomes(results: &Results<RequestRow>) -> Option<Chart> {
    let (rows, names) = named_rows(results, 12);
    if !rows.iter().any(|row| row.ends_otherwise()) {
        return None;
    }

    let bars = |label, colour, rate: fn(&Entry<RequestRow>) -> Share| {
        let points = (0..)
            .zip(&rows)
            .map(|(y, row)| Point::new(rate(row).0, f64::from(y)));
        Series::new(label, colour, Style::Stacked, points)
    };
    let series = [
        bars("not retried", 0, |row| row.blocked_rate),
        bars("out of attempts", 1, |row| row.exhausted_rate),
        bars("out of time", 2, |row| row.deadline_rate),
    ];

    let total = |series: &Series| Some(series.points.iter().map(|point| point.x).sum::<f64>());
    let (_, commonest) = extremes(series.iter().rev(), total)?;
    let title = format!("Requests that fail are most often {}", commonest.label);

    let shares = Axis::new("share of all requests", Unit::Share, Scale::FromZero);
    let subtitle = "Where requests end, other than in success. Simulated.";
    Some(Chart::new(
        "outcomes",
        title,
        subtitle,
        vec![Panel::new(shares, names, series)],
    ))
}
