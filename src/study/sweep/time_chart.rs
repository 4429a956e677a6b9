//! The share of requests that have ended by each time.

use super::row::RequestRow;
use crate::findings::chart::{Axis, Chart, Panel, Point, Scale, Series, Style};
use crate::findings::results::{Results, extremes};
use crate::findings::table::Unit;
use crate::stats::times::Times;
use crate::study::curves::{scale_for, span};

/// For a few of the rows, each with its place among the results. `None` if all end at one time.
pub fn chart(results: &Results<RequestRow>, drawn: &[(usize, Times)]) -> Option<Chart> {
    let mut series = Vec::new();
    for (colour, (row, times)) in drawn.iter().enumerate() {
        series.push(Series::new(
            results.get(*row).name(),
            colour,
            Style::Steps,
            visible_steps(times)?,
        ));
    }

    let times = series
        .iter()
        .flat_map(|series| &series.points)
        .map(|point| point.x);
    let (first, last) = span(times.clone());
    let (first_above_zero, _) = span(times.filter(|&time| time > 0.0));
    if first >= last {
        return None;
    }

    let scale = scale_for([first_above_zero, last].into_iter(), Scale::FromZero);
    for Series { points, .. } in &mut series {
        points.extend(points.last().map(|point| Point::new(last, point.y)));
        // A log axis has no 0, so what ends at once stands at its left edge.
        for point in points
            .iter_mut()
            .filter(|point| point.x == 0.0 && scale == Scale::Log)
        {
            point.x = first_above_zero / 2.0;
        }
    }

    let subtitle = format!(
        "From the first call to the end, successful or not. Simulated; {} of {} rows.",
        series.len(),
        results.len(),
    );
    let x = Axis::new("time", Unit::Seconds, scale);
    let y = Axis::new("requests ended", Unit::Share, Scale::Linear);
    Some(Chart::new(
        "time",
        title(results, drawn),
        subtitle,
        vec![Panel::new(x, y, series)],
    ))
}

/// A step is drawn once it moves the curve visibly, in either direction.
fn visible_steps(times: &Times) -> Option<Vec<Point>> {
    let steps = times.cumulative();
    let &(_, total) = steps.last()?;

    let mut points = Vec::new();
    let mut drawn = Point::new(f64::NEG_INFINITY, 0.0);
    for (time, count) in steps {
        let point = Point::new(time, count as f64 / total as f64);
        let rise = point.y - drawn.y;
        if rise > 0.01 || count == total || (time > 1.2 * drawn.x && rise > 0.001) {
            points.push(point);
            drawn = point;
        }
    }
    Some(points)
}

fn title(results: &Results<RequestRow>, drawn: &[(usize, Times)]) -> String {
    let p99s = drawn
        .iter()
        .map(|(row, _)| results.get(*row).times.time_p99);
    let (least, most) = extremes(p99s.filter(|p99| p99.is_finite()), Some).unwrap_or_default();

    let among = if results.len() > 1 {
        " in the rows drawn"
    } else {
        ""
    };
    let quickest = if least < most {
        format!(", and in the quickest within {least}")
    } else {
        String::new()
    };
    format!("99% of requests end within {most}{among}{quickest}")
}
