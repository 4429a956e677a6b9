//! What the commands that repeat a whole simulation share.

use crate::error::{Result, bail};
use crate::findings::chart::{MOST_COLOURS, Point, Series, Style, thinned};
use crate::findings::inputs::Group;
use crate::findings::results::{Entry, Results};
use crate::model::ranges::MOST_ATTEMPTS;
use crate::model::rate_limit::Load;
use crate::scenario::grid::{Grid, Row};
use crate::text;
use rayon::prelude::*;

/// The most calls that one command simulates: an hour or two of one core.
const MOST_CALLS: f64 = 2e11;
/// More markers than this would hide their line.
const MOST_MARKERS: usize = 25;
const MOST_POINTS: usize = 200;

/// Refuses a shard with a bad row, the first of them, or with too many calls.
pub fn check_size(
    grid: &Grid,
    calls_in_row: impl Fn(Row) -> Result<f64> + Sync,
    remedy: &str,
) -> Result<()> {
    let rows: Vec<_> = grid
        .range()
        .into_par_iter()
        .map(|index| calls_in_row(grid.row(index)))
        .collect();
    let calls: f64 = rows.into_iter().sum::<Result<_>>()?;
    if calls <= MOST_CALLS {
        return Ok(());
    }

    let or_shard = if grid.range().len() > 1 {
        ", or split the rows with shard"
    } else {
        ""
    };
    let rows = text::counted(grid.range().len() as u64, "row");
    bail!(
        TooLarge,
        "too large: about {calls:.1e} calls to simulate in {rows}, over the limit of \
         {MOST_CALLS:e}; {remedy}{or_shard}"
    );
}

/// A line for each group of rows, through the points that `point` gives. Those past the palette are
/// dashed.
pub fn series<R>(
    results: &Results<R>,
    groups: &[Group],
    point: impl Fn(Entry<R>) -> Option<Point>,
) -> Vec<Series> {
    let of_group = |(index, group): (usize, &Group)| {
        let mut points: Vec<_> = group
            .rows
            .iter()
            .filter_map(|&row| point(results.get(row)))
            .collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));

        let style = match points.len() {
            _ if index >= MOST_COLOURS => Style::Dashed,
            ..=MOST_MARKERS => Style::LineAndPoints,
            _ => Style::Line,
        };
        Series::new(
            &group.label,
            index % MOST_COLOURS,
            style,
            thinned(points, MOST_POINTS),
        )
    };
    groups.iter().enumerate().map(of_group).collect()
}

/// A mean with its noun: `1 call`, `2.5 calls`.
pub fn amount(value: f64, noun: &str) -> String {
    let number = text::number(value);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// For a chart's subtitle, if it leaves some out.
pub fn shown_of(shown: usize, all: usize, things: &str) -> String {
    if shown < all {
        format!(
            " {shown} of {} {things} are shown.",
            text::count(all as u64)
        )
    } else {
        String::new()
    }
}

pub fn note_on_call_limit() -> String {
    format!(
        "Unlimited attempts end at {} calls, as exhausted, so success and calls are lower bounds.",
        text::count(MOST_ATTEMPTS.into())
    )
}

/// If new requests alone are more than a rate limit admits.
pub fn over_limit(load: Load) -> Option<String> {
    Some(format!(
        "{} a second are over the limit of {}, so no policy can help: in the long run at most {} \
         get through. Send fewer, or have the limit raised.",
        amount(load.rate, "request"),
        load.limit.rate,
        load.ceiling()?,
    ))
}
