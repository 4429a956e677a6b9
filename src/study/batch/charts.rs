//! Progress over time, and finish time and losses against the setting that varies.

use super::headline::Setting;
use super::row::BatchRow;
use crate::findings::chart::{
    Axis, Chart, MOST_COLOURS, Mark, Panel, Point, Scale, Series, Style, thinned,
};
use crate::findings::results::{Results, extremes};
use crate::findings::table::Unit;
use crate::model::units::Seconds;
use crate::scenario::key::Slot;
use crate::scenario::keys::batch::CONCURRENCY;
use crate::scenario::keys::goal::TARGET;
use crate::study::curves::{self, Curves};
use crate::study::runs::shown_of;
use crate::text;

pub fn progress(results: &Results<BatchRow>, milestones: &[Vec<Seconds>]) -> Option<Chart> {
    let shown = thinned(results.iter().collect(), MOST_COLOURS);
    let (soonest, latest) = extremes(shown.iter().copied(), |row| Some(row.finish))?;

    let of_row = |(colour, row): (usize, &Setting)| {
        let times = &milestones[row.index];
        let point = |(place, time): (usize, &Seconds)| {
            Point::new(time.0, (place + 1) as f64 / times.len() as f64)
        };
        let points = [Point::new(0.0, 0.0)]
            .into_iter()
            .chain(times.iter().enumerate().map(point));
        let label = match row.meets {
            Some(false) => format!("{} (loses {})", row.name(), row.success_rate.rest()),
            Some(true) | None => row.name(),
        };
        Series::new(label.trim(), colour, Style::Line, points)
    };
    let panel = Panel::new(
        Axis::new("time", Unit::Seconds, Scale::FromZero),
        Axis::new("requests that have ended", Unit::Share, Scale::FromZero),
        shown.iter().enumerate().map(of_row),
    );

    let title = match soonest.finish.to_string() == latest.finish.to_string() {
        true => format!("The batch ends after {}", soonest.finish),
        false => format!(
            "The batch ends after {} to {}",
            soonest.finish, latest.finish
        ),
    };
    let subtitle = format!(
        "Means over the runs. Lost requests count too, so ending soon is not always good.{}",
        shown_of(shown.len(), results.len(), "rows")
    );
    let floor = common_floor(results).map(|floor| Mark::Moment(FLOOR.into(), floor.0));
    Some(Chart::new(
        "progress",
        title,
        subtitle,
        vec![panel.marked(floor)],
    ))
}

const FLOOR: &str = "the limit's floor";

fn common_floor(results: &Results<BatchRow>) -> Option<Seconds> {
    let floor = results.get(0).floor.filter(|floor| floor.0 > 0.0)?;
    results
        .iter()
        .all(|row| row.floor == Some(floor))
        .then_some(floor)
}

/// Against `concurrency` if that varies, and else against the first number that does.
pub fn by_setting(results: &Results<BatchRow>, quickest: Option<Setting>) -> Option<Chart> {
    let axes = curves::axes_of(results, |_, _| true);
    let by_workers = axes
        .iter()
        .find(|input| input.slot == Slot::main(&CONCURRENCY));
    let x = by_workers.or(axes.first())?;
    let curves = Curves::new(results, x, |a, b| a != b);

    let finish = |row: &BatchRow, x| {
        let point = Point::new(x, row.finish.0);
        let interval = row.finish_low.zip(row.finish_high);
        Some(interval.map_or(point, |(low, high)| point.within(low.0, high.0)))
    };
    let ring = quickest.and_then(|row| {
        Some(Mark::Spot(
            String::new(),
            x.cell(row.index).number()?,
            row.finish.0,
        ))
    });
    let floor = common_floor(results).map(|floor| Mark::Level(FLOOR.into(), floor.0));
    let times = Panel::new(
        curves.x_axis(),
        Axis::new("time to finish", Unit::Seconds, Scale::FromZero),
        curves.series(Style::LineAndPoints, finish),
    );

    let lost = |row: &BatchRow, x| Some(Point::new(x, row.success_rate.rest().0));
    let target = results.grid.first().get(&TARGET).unwrap_or_default();
    let level = Mark::Level(
        format!("target {}", text::exact_percent(target.0)),
        target.rest().0,
    );
    let losses = Panel::new(
        curves.x_axis(),
        Axis::new("requests lost", Unit::Share, Scale::Log),
        curves.series(Style::LineAndPoints, lost),
    );

    let title = match quickest {
        Some(row) => format!(
            "The quickest that meets the target is {}, in {}",
            row.name(),
            row.finish
        ),
        None => "No setting is shown to meet the target".into(),
    };
    let subtitle = format!(
        "Means over the runs. A setting that lost nothing has no point on the right.{}",
        curves.omitted
    );
    let panels = vec![
        times.marked(floor.into_iter().chain(ring)),
        losses.marked([level]),
    ];
    Some(Chart::new("settings", title, subtitle, panels))
}
