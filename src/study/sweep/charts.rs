//! A sweep's charts. Their axes follow the keys that vary.

use super::remarks::most_broken_promise;
use super::returns::{self, Knee};
use crate::findings::chart::{Axis, Chart, Mark, Panel, Point, Scale, Series, Style, thinned};
use crate::findings::table::{Column, Table, Unit};
use crate::stats::times::Times;
use crate::study::curves::{self, Curves, LEAST_DRAWN, SUCCESS, named_rows, span};
use crate::study::estimate::{best_success, place, success_in_words};
use crate::text::{duration, percent};

/// Every chart that the rows alone give.
pub fn from_rows(table: &Table, knees: &[Knee]) -> Vec<Chart> {
    let axes = curves::axes(table);
    let mut charts = Vec::new();
    match axes.first() {
        Some(x) => {
            let curves = Curves::new(table, x, SUCCESS);
            charts.extend([
                curves::success_chart("success", &curves, "requests that succeed"),
                failure(&curves),
            ]);
            charts.extend(promised(&curves));
        }
        None => charts.push(failure_by_row(table)),
    }
    if let Some(attempts) = table.column("attempts").filter(|_| !knees.is_empty()) {
        charts.extend([
            diminishing_returns(table, attempts, knees),
            success_by_wait(table, attempts),
        ]);
    }
    charts.extend(
        axes.iter()
            .skip(1)
            .take(3)
            .map(|x| curves::success_by(table, x, "requests that succeed")),
    );
    charts.extend(outcomes(table));
    charts
}

fn failure_axis() -> Axis {
    Axis::new("requests that fail", Unit::Share, Scale::Log)
}

fn failure_of(table: &Table, row: usize) -> f64 {
    table
        .number("failure_exact", row)
        .unwrap_or_else(|| 1.0 - best_success(table, row))
}

fn failure(curves: &Curves) -> Chart {
    let rows = curves.groups.iter().flat_map(|group| &group.rows);
    let (least, most) = span(
        rows.map(|&row| failure_of(curves.table, row))
            .filter(|&failure| failure > 0.0),
    );
    let title = match least <= most {
        true if least < LEAST_DRAWN => format!(
            "What still fails runs from {} down to next to nothing",
            percent(most)
        ),
        true => format!(
            "What still fails runs from {} down to {}",
            percent(most),
            percent(least)
        ),
        false => "No request fails".into(),
    };
    let subtitle = format!(
        "A straight line means that each step cuts failure by the same factor. {}",
        curves.key()
    );
    Chart::new(
        "failure",
        title,
        subtitle,
        vec![Panel::new(
            curves.x_axis(),
            failure_axis(),
            curves.failure(),
        )],
    )
}

fn promise_title(table: &Table, row: usize) -> String {
    let promised = percent(table.number("success_independent", row).unwrap_or_default());
    format!(
        "1−pⁿ promises {promised}{}, but the policy gets {}",
        place(table, row),
        success_in_words(table, row)
    )
}

fn promised_failure(table: &Table, row: usize) -> Option<f64> {
    Some(1.0 - table.number("success_independent", row)?).filter(|&failure| failure > LEAST_DRAWN)
}

fn promised(curves: &Curves) -> Option<Chart> {
    let title = promise_title(curves.table, most_broken_promise(curves.table)?);
    let mut series = curves.series(Style::Dashed, |row, x| {
        Some(Point::new(x, promised_failure(curves.table, row)?))
    });
    series.iter_mut().for_each(|series| series.label.clear());
    series.extend(curves.failure());
    let subtitle = format!("Dashes are what 1−pⁿ promises. {}", curves.key());
    Some(Chart::new(
        "promised",
        title,
        subtitle,
        vec![Panel::new(curves.x_axis(), failure_axis(), series)],
    ))
}

/// For a grid in which no number varies: the rows by name.
fn failure_by_row(table: &Table) -> Chart {
    let (names, rows): (Vec<_>, Vec<_>) = named_rows(table, 14).into_iter().unzip();
    let series = |label, colour, point: &dyn Fn(usize, f64) -> Option<Point>| {
        Series::new(
            label,
            colour,
            Style::Points,
            rows.iter()
                .enumerate()
                .filter_map(|(y, &row)| point(row, y as f64)),
        )
    };
    let rest = |name, row| Some(1.0 - table.number(name, row)?);
    let series = [
        series("promised by 1−pⁿ", 1, &|row, y| {
            Some(Point::new(promised_failure(table, row)?, y))
        }),
        series("simulated", 0, &|row, y| {
            Some(
                Point::new(rest("success_rate", row)?, y)
                    .within(rest("success_high", row)?, rest("success_low", row)?),
            )
        }),
    ];
    let title = match most_broken_promise(table) {
        Some(row) => promise_title(table, row),
        None if table.len() == 1 => format!("{} of requests succeed", success_in_words(table, 0)),
        None => returns::range_of_success(table, "Success")
            .trim_end_matches('.')
            .into(),
    };
    let panel = Panel::new(
        failure_axis(),
        Axis::new("", Unit::Plain, Scale::Categories(names)),
        series,
    );
    Chart::new(
        "promised",
        title,
        "Simulated failure with its interval, beside what independent failures would give.",
        vec![panel],
    )
}

fn diminishing_returns(table: &Table, attempts: &Column, knees: &[Knee]) -> Chart {
    let (gains, costs) = (
        Curves::new(table, attempts, SUCCESS),
        Curves::whole(table, attempts, &["worst_wait_s"]),
    );
    let gain = |row, x| {
        Some(Point::new(
            x,
            table
                .number("gain_exact", row)
                .or(table.number("gain", row))?,
        ))
        .filter(|_| x > 1.0)
    };
    let gain_panel = Panel::new(
        gains.x_axis(),
        Axis::new("success that it adds", Unit::Share, Scale::FromZero),
        gains.series(Style::LineAndPoints, gain),
    );
    let added = |rows: &[usize]| {
        let step = |name| Some(table.number(name, rows[1])? - table.number(name, rows[0])?);
        Some(Point::new(
            table.number("attempts", rows[1])?,
            step("worst_wait_s")? / step("attempts")?,
        ))
    };
    let cost_series = costs.groups.iter().enumerate().map(|(place, curve)| {
        // A colour means the same in both panels.
        let same = gains
            .groups
            .iter()
            .position(|other| other.label == curve.label);
        let points = thinned(curve.rows.windows(2).filter_map(added).collect(), 40);
        Series::new(
            &curve.label,
            same.unwrap_or(gains.groups.len() + place),
            Style::Dashed,
            points,
        )
    });
    let cost_series: Vec<_> = cost_series.collect();
    let scale = curves::scale_for(
        cost_series
            .iter()
            .flat_map(|series| &series.points)
            .map(|point| point.y),
        Scale::FromZero,
    );
    let cost_panel = Panel::new(
        costs.x_axis(),
        Axis::new("worst wait that it adds", Unit::Seconds, scale),
        cost_series,
    );
    let subtitle = format!(
        "What each attempt after the first gains, beside what it costs.{}",
        gains.omitted
    );
    Chart::new(
        "diminishing-returns",
        returns::title(knees),
        subtitle,
        vec![
            gain_panel.marked([Mark::Level("one point".into(), 0.01)]),
            cost_panel,
        ],
    )
}

fn success_by_wait(table: &Table, attempts: &Column) -> Chart {
    // One service, the one in the middle of the grid, keeps the curves about the policy.
    let about_service = |input: &&Column| {
        crate::scenario::keys::service::ALL
            .iter()
            .any(|key| input.name.trim_end_matches("_s") == key.name)
    };
    let fixed: Vec<_> = table.varying_inputs().filter(about_service).collect();
    let middle = table.len() / 2;
    let table = &table.filtered(|row| {
        fixed
            .iter()
            .all(|input| input.cell(row) == input.cell(middle))
    });
    let at = fixed
        .iter()
        .map(|input| format!(" At {} {}.", input.label, input.show(middle)))
        .collect::<String>();
    let curves = Curves::new(
        table,
        table.column(&attempts.name).unwrap_or(attempts),
        &["successes", "worst_wait_s"],
    );
    let wait = |row| table.number("worst_wait_s", row);
    let scale = curves::scale_for(
        (0..table.len()).filter_map(wait).filter(|&wait| wait > 0.0),
        Scale::FromZero,
    );
    let series = curves.series(Style::LineAndPoints, |row, _| {
        Some(Point::new(wait(row)?, best_success(table, row)))
    });
    let best = (0..table.len())
        .map(|row| best_success(table, row))
        .fold(0.0, f64::max);
    let near_best = (0..table.len()).filter(|&row| best_success(table, row) > best - 0.01);
    let cheapest = near_best
        .min_by(|&a, &b| {
            wait(a)
                .unwrap_or_default()
                .total_cmp(&wait(b).unwrap_or_default())
        })
        .unwrap_or(0);
    let title = format!(
        "A worst wait of {} buys {}, within a point of the best here",
        duration(wait(cheapest).unwrap_or_default()),
        success_in_words(table, cheapest)
    );
    let unwaited = if scale == Scale::Log {
        " Caps that never wait are off the axis."
    } else {
        ""
    };
    let subtitle = format!(
        "Each point is one attempt cap.{at}{unwaited}{}",
        curves.omitted
    );
    let axes = (
        Axis::new("worst cumulative wait", Unit::Seconds, scale),
        Axis::new("requests that succeed", Unit::Share, Scale::Linear),
    );
    Chart::new(
        "success-by-wait",
        title,
        subtitle,
        vec![Panel::new(axes.0, axes.1, series)],
    )
}

/// Where the requests end that do not succeed, if that is anywhere but `exhausted`.
fn outcomes(table: &Table) -> Option<Chart> {
    let ends = [
        ("blocked_rate", "refused for good"),
        ("exhausted_rate", "out of attempts"),
        ("deadline_rate", "out of time"),
    ];
    let (names, rows): (Vec<_>, Vec<_>) = named_rows(table, 12).into_iter().unzip();
    let totals = ends.map(|(name, _)| {
        rows.iter()
            .filter_map(|&row| table.number(name, row))
            .sum::<f64>()
    });
    if totals[0] + totals[2] == 0.0 {
        return None;
    }
    let commonest = (0..ends.len()).max_by(|&a, &b| totals[a].total_cmp(&totals[b]))?;
    let series = ends.iter().enumerate().map(|(colour, (name, label))| {
        let points = rows
            .iter()
            .enumerate()
            .filter_map(|(y, &row)| Some(Point::new(table.number(name, row)?, y as f64)));
        Series::new(*label, colour, Style::Stacked, points)
    });
    let panel = Panel::new(
        Axis::new("share of all requests", Unit::Share, Scale::FromZero),
        Axis::new("", Unit::Plain, Scale::Categories(names)),
        series,
    );
    let title = format!("Requests that fail are most often {}", ends[commonest].1);
    Some(Chart::new(
        "outcomes",
        title,
        "Where requests end, other than in success. Simulated.",
        vec![panel],
    ))
}

/// The share of requests that have ended by each time, for a few rows.
pub fn time<'a>(table: &Table, rows: impl Iterator<Item = (usize, &'a Times)>) -> Option<Chart> {
    let (mut series, mut p99s) = (Vec::new(), Vec::new());
    for (colour, (row, times)) in rows.enumerate() {
        let steps = times.cumulative();
        let total = steps.last()?.1 as f64;
        // A step is drawn once it moves the curve visibly in either direction.
        let mut drawn = Point::new(f64::NEG_INFINITY, 0.0);
        let points = steps
            .iter()
            .map(|&(time, count)| Point::new(time, count as f64 / total))
            .filter(|point| {
                let is_visible = point.y - drawn.y > 0.01
                    || point.y == 1.0
                    || (point.x > 1.2 * drawn.x && point.y - drawn.y > 0.001);
                drawn = if is_visible { *point } else { drawn };
                is_visible
            });
        series.push(Series::new(
            table.describe(row, &[]),
            colour,
            Style::Steps,
            points,
        ));
        p99s.extend(table.number("time_p99_s", row));
    }
    let times = || {
        series
            .iter()
            .flat_map(|series| &series.points)
            .map(|point| point.x)
    };
    let ((first, last), (first_above_zero, _)) =
        (span(times()), span(times().filter(|&time| time > 0.0)));
    let scale = curves::scale_for([first_above_zero, last].into_iter(), Scale::FromZero);
    let among = if table.len() > 1 {
        " in the rows drawn"
    } else {
        ""
    };
    let title = match span(p99s.into_iter()) {
        _ if first >= last => return None,
        (least, most) if least == most => {
            format!("99% of requests end within {}{among}", duration(most))
        }
        (least, most) => {
            format!(
                "99% of requests end within {}{among}, and in the quickest within {}",
                duration(most),
                duration(least)
            )
        }
    };
    for series in &mut series {
        series
            .points
            .extend(series.points.last().map(|point| Point::new(last, point.y)));
        // A log axis has no 0, so what ends at once stands at its left edge.
        let at_once = series
            .points
            .iter_mut()
            .filter(|point| point.x == 0.0 && scale == Scale::Log);
        at_once.for_each(|point| point.x = first_above_zero / 2.0);
    }
    let subtitle = format!(
        "From the first call to the end, successful or not. Simulated; {} of {} rows.",
        series.len(),
        table.len()
    );
    let x = Axis::new("time", Unit::Seconds, scale);
    Some(Chart::new(
        "time",
        title,
        subtitle,
        vec![Panel::new(
            x,
            Axis::new("requests ended", Unit::Share, Scale::Linear),
            series,
        )],
    ))
}
