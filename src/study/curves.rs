//! Choosing which rows of a grid to draw as curves, so that a chart stays legible however many there are.

use crate::findings::chart::{
    Axis, Chart, MOST_COLOURS, Panel, Point, Scale, Series, Style, thinned,
};
use crate::findings::inputs::Group;
use crate::findings::table::{Column, Table, Unit};
use crate::study::estimate::{best_success, success_in_words};
use crate::text;

const MOST_POINTS: usize = 40;
/// Rarer failures would flatten the rest of a log axis.
pub const LEAST_DRAWN: f64 = 1e-13;

/// The columns by which a chart of success tells rows apart.
pub const SUCCESS: &[&str] = &["successes", "failure_exact"];

/// Rows in groups that differ only in one input, which is the horizontal axis.
pub struct Curves<'t> {
    pub table: &'t Table,
    pub x: &'t Column,
    pub groups: Vec<Group>,
    /// A sentence on what is left out, with a space in front; or nothing.
    pub omitted: String,
}

impl<'t> Curves<'t> {
    /// Curves along `x`. An input that changes none of the columns `shown` gets no curves of its own.
    pub fn new(table: &'t Table, x: &'t Column, shown: &[&str]) -> Self {
        let mut curves = Self::whole(table, x, shown);
        for group in &mut curves.groups {
            group.rows = thinned(std::mem::take(&mut group.rows), MOST_POINTS);
        }
        curves
    }

    /// The same curves, with every one of their points.
    pub fn whole(table: &'t Table, x: &'t Column, shown: &[&str]) -> Self {
        let shown: Vec<_> = shown.iter().filter_map(|name| table.column(name)).collect();
        let others = table
            .varying_inputs()
            .filter(|input| input.name != x.name && !matters(table, input, &shown));
        let merged: Vec<_> = others.chain([x]).map(|input| input.name.as_str()).collect();
        let all = table.unnamed_groups(&merged);
        let omitted = match all.len() {
            ..=MOST_COLOURS => String::new(),
            count => {
                format!(
                    " {MOST_COLOURS} of {} curves are drawn; the table has them all.",
                    text::count(count as u64)
                )
            }
        };
        let mut groups = table.named_groups(thinned(all, MOST_COLOURS), &merged);
        for group in &mut groups {
            let at = |row: &usize| x.cell(*row).number().unwrap_or(f64::INFINITY);
            group.rows.sort_by(|a, b| at(a).total_cmp(&at(b)));
            group.rows.dedup_by_key(|row| x.cell(*row));
        }
        Self {
            table,
            x,
            groups,
            omitted,
        }
    }

    pub fn x_axis(&self) -> Axis {
        let values = self
            .groups
            .iter()
            .flat_map(|group| &group.rows)
            .map(|&row| self.x.cell(row));
        let linear = if values.clone().all(|value| value.count().is_some()) {
            Scale::Whole
        } else {
            Scale::Linear
        };
        let scale = scale_for(values.filter_map(|value| value.number()), linear);
        Axis::new(&self.x.label, self.x.unit, scale)
    }

    /// One series for each curve, from the point that `point` makes of a row and its x.
    pub fn series(&self, style: Style, point: impl Fn(usize, f64) -> Option<Point>) -> Vec<Series> {
        let points = |group: &Group| {
            group
                .rows
                .iter()
                .filter_map(|&row| point(row, self.x.cell(row).number()?))
                .collect::<Vec<_>>()
        };
        self.groups
            .iter()
            .enumerate()
            .map(|(colour, group)| Series::new(&group.label, colour, style, points(group)))
            .collect()
    }

    /// One series for each curve, of the numbers in a column.
    pub fn column(&self, style: Style, name: &str) -> Vec<Series> {
        self.series(style, |row, x| {
            Some(Point::new(x, self.table.number(name, row)?))
        })
    }

    /// Simulated success with its interval, on the exact curve where there is one.
    pub fn success(&self) -> Vec<Series> {
        let number = |name, row| self.table.number(name, row);
        let simulated = |row, x| {
            Some(
                Point::new(x, number("success_rate", row)?)
                    .within(number("success_low", row)?, number("success_high", row)?),
            )
        };
        [
            self.column(Style::Line, "success_exact"),
            self.series(self.simulated_style(), simulated),
        ]
        .concat()
    }

    /// The same for the share that fails.
    pub fn failure(&self) -> Vec<Series> {
        let rest = |name, row| Some(1.0 - self.table.number(name, row)?);
        let simulated = |row, x| {
            Some(
                Point::new(x, rest("success_rate", row)?)
                    .within(rest("success_high", row)?, rest("success_low", row)?),
            )
        };
        let exact = |row, x| {
            Some(Point::new(
                x,
                self.table
                    .number("failure_exact", row)
                    .filter(|&share| share > LEAST_DRAWN)?,
            ))
        };
        [
            self.series(Style::Line, exact),
            self.series(self.simulated_style(), simulated),
        ]
        .concat()
    }

    /// How to read [`Self::success`] and [`Self::failure`].
    pub fn key(&self) -> String {
        let lines = if self.simulated_style() == Style::Points {
            "; lines are exact"
        } else {
            ""
        };
        format!(
            "Points are simulated, with their intervals{lines}.{}",
            self.omitted
        )
    }

    fn simulated_style(&self) -> Style {
        let mut rows = self.groups.iter().flat_map(|group| &group.rows);
        if rows.all(|&row| self.table.number("success_exact", row).is_some()) {
            Style::Points
        } else {
            Style::LineAndPoints
        }
    }
}

/// Success along the curves, titled by the curve that changes most.
pub fn success_chart(name: &str, curves: &Curves, y_label: &str) -> Chart {
    let (table, x) = (curves.table, curves.x);
    let is_drawn = |row: &&usize| x.cell(**row).number().is_some_and(f64::is_finite);
    let ends = curves.groups.iter().filter_map(|curve| {
        Some((
            curve,
            *curve.rows.iter().find(is_drawn)?,
            *curve.rows.iter().rfind(is_drawn)?,
        ))
    });
    let change = |&(_, first, last): &(&Group, usize, usize)| {
        (best_success(table, last) - best_success(table, first)).abs()
    };
    let title = ends
        .max_by(|a, b| change(a).total_cmp(&change(b)))
        .map(|(curve, first, last)| {
            let at = if curve.label.is_empty() {
                String::new()
            } else {
                format!(", at {}", curve.label)
            };
            let (from, to) = (
                success_in_words(table, first),
                success_in_words(table, last),
            );
            format!(
                "Raising {} from {} to {} takes success from {from} to {to}{at}",
                x.label,
                x.show(first),
                x.show(last)
            )
        });
    let panel = Panel::new(
        curves.x_axis(),
        Axis::new(y_label, Unit::Share, Scale::Linear),
        curves.success(),
    );
    Chart::new(name, title.unwrap_or_default(), curves.key(), vec![panel])
}

/// Success against one input, in a chart named after it.
pub fn success_by(table: &Table, x: &Column, y_label: &str) -> Chart {
    success_chart(
        &format!("success-by-{}", x.label.replace(' ', "-")),
        &Curves::new(table, x, SUCCESS),
        y_label,
    )
}

/// A log scale if the values span decades, else the other.
pub fn scale_for(values: impl Iterator<Item = f64>, other: Scale) -> Scale {
    let (least, greatest) = span(values);
    if least > 0.0 && greatest > 60.0 * least {
        Scale::Log
    } else {
        other
    }
}

/// The inputs that take several finite numbers and change success, which can be a horizontal axis; `attempts` first.
pub fn axes(table: &Table) -> Vec<&Column> {
    let shown: Vec<_> = SUCCESS
        .iter()
        .filter_map(|name| table.column(name))
        .collect();
    let is_numeric = |input: &Column| {
        let (least, greatest) = span((0..table.len()).filter_map(|row| input.cell(row).number()));
        least < greatest
    };
    let mut axes: Vec<_> = table
        .varying_inputs()
        .filter(|input| is_numeric(input) && matters(table, input, &shown))
        .collect();
    axes.sort_by_key(|input| input.name != "attempts");
    axes
}

/// Whether rows that differ only in this input ever differ in one of the columns, or there are no such rows to tell by.
fn matters(table: &Table, input: &Column, columns: &[&Column]) -> bool {
    // In a grid such rows lie a fixed distance apart: that from one change of the input to the next.
    let mut changes = (1..table.len()).filter(|&row| input.cell(row) != input.cell(row - 1));
    let first = changes.next().unwrap_or(0);
    let stride = changes.next().map_or(first, |second| second - first);
    let others: Vec<_> = table
        .varying_inputs()
        .filter(|other| other.name != input.name)
        .collect();
    let differ = |columns: &[&Column], row: usize| {
        columns
            .iter()
            .any(|column| column.cell(row) != column.cell(row - stride))
    };
    let mut pairs = (stride..table.len())
        .filter(|&row| !differ(&others, row))
        .peekable();
    pairs.peek().is_none() || pairs.any(|row| differ(columns, row))
}

/// The least and the greatest of the finite values.
pub fn span(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let finite = values.filter(|value| value.is_finite());
    finite.fold(
        (f64::INFINITY, f64::NEG_INFINITY),
        |(least, greatest), value| (least.min(value), greatest.max(value)),
    )
}

/// A few rows, spread over the table, each with a name.
pub fn named_rows(table: &Table, most: usize) -> Vec<(String, usize)> {
    let name = |row| {
        Some(table.describe(row, &[]))
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| "this policy".into())
    };
    thinned((0..table.len()).collect(), most)
        .into_iter()
        .map(|row| (name(row), row))
        .collect()
}
