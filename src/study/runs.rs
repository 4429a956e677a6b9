//! What the commands that repeat a whole simulation share.

use crate::error::{Result, bail};
use crate::findings::Group;
use crate::findings::chart::{MOST_COLOURS, Point, Series, Style, thinned};
use crate::findings::table::Table;
use crate::scenario::grid::{Grid, Row};
use crate::text;
use rayon::prelude::*;

/// The most calls that one command simulates: an hour or two of one core.
const MOST_CALLS: f64 = 2e11;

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
    if calls > MOST_CALLS {
        let or_shard = if grid.range().len() > 1 {
            ", or split the rows with shard"
        } else {
            ""
        };
        let rows = text::counted(grid.range().len() as u64, "row");
        bail!(
            "too large: about {calls:.1e} calls to simulate in {rows}, over the limit of {MOST_CALLS:e}; {remedy}{or_shard}"
        );
    }
    Ok(())
}

/// One row of a table of results.
#[derive(Debug, Clone, Copy)]
pub struct Line<'t> {
    table: &'t Table,
    pub row: usize,
}

pub fn lines(table: &Table) -> impl Iterator<Item = Line<'_>> + Clone {
    (0..table.len()).map(|row| Line::new(table, row))
}

impl<'t> Line<'t> {
    pub fn new(table: &'t Table, row: usize) -> Self {
        Self { table, row }
    }

    /// The lines with the least and the greatest number in a column, the earliest of each.
    pub fn extremes(lines: impl Iterator<Item = Self>, column: &str) -> Option<(Self, Self)> {
        lines
            .filter(|line| line.optional(column).is_some())
            .fold(None, |found, line| {
                let (least, most) = found.unwrap_or((line, line));
                let value = line.get(column);
                Some((
                    if value < least.get(column) {
                        line
                    } else {
                        least
                    },
                    if value > most.get(column) { line } else { most },
                ))
            })
    }

    pub fn optional(&self, column: &str) -> Option<f64> {
        self.table.number(column, self.row)
    }

    /// 0 for an empty cell.
    pub fn get(&self, column: &str) -> f64 {
        self.optional(column).unwrap_or(0.0)
    }

    /// Empty unless the cell holds text.
    pub fn text(&self, column: &str) -> &'t str {
        self.table
            .column(column)
            .and_then(|column| column.cell(self.row).text())
            .unwrap_or_default()
    }

    /// The rate in the columns with this stem. If no request failed, or none succeeded, that is a bound and no rate.
    pub fn rate_in_words(&self, stem: &str) -> String {
        let [rate, low, high] =
            ["rate", "low", "high"].map(|part| self.optional(&format!("{stem}_{part}")));
        match (rate.unwrap_or(0.0), low.zip(high)) {
            (1.0, Some((low, _))) => format!("at least {}", text::percent(low)),
            (0.0, Some((_, high))) => format!("at most {}", text::percent(high)),
            (rate, _) => text::percent(rate),
        }
    }

    /// The inputs that set it apart.
    pub fn name(&self) -> String {
        self.table.describe(self.row, &[])
    }

    /// Its point on a chart, with the interval whose columns are `{stem}_low` and `{stem}_high`.
    pub fn point(&self, x: &str, y: &str, stem: &str) -> Option<Point> {
        let point = Point::new(self.optional(x)?, self.optional(y)?);
        let interval = self
            .optional(&format!("{stem}_low"))
            .zip(self.optional(&format!("{stem}_high")));
        Some(interval.map_or(point, |(low, high)| point.within(low, high)))
    }
}

/// A line for each group of rows, through the points that `point` gives. Those past the palette are dashed.
pub fn series(
    table: &Table,
    groups: &[Group],
    point: impl Fn(Line) -> Option<Point>,
) -> Vec<Series> {
    let series = |(index, group): (usize, &Group)| {
        let mut points: Vec<_> = group
            .rows
            .iter()
            .filter_map(|&row| point(Line::new(table, row)))
            .collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        let style = match points.len() {
            _ if index >= MOST_COLOURS => Style::Dashed,
            ..=25 => Style::LineAndPoints,
            _ => Style::Line,
        };
        Series::new(
            &group.label,
            index % MOST_COLOURS,
            style,
            thinned(points, 200),
        )
    };
    groups.iter().enumerate().map(series).collect()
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
