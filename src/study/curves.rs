//! Choosing which rows of a grid to draw as curves, so that a chart stays legible however many
//! there are.

use super::success::{HasSuccess, Success};
use crate::findings::chart::{
    Axis, Chart, MOST_COLOURS, Panel, Point, Scale, Series, Style, thinned,
};
use crate::findings::inputs::{Group, Input};
use crate::findings::results::{Entry, Results, extremes};
use crate::findings::table::Unit;
use crate::scenario::keys::policy::ATTEMPTS;
use crate::text;

pub const MOST_POINTS: usize = 40;
/// Rarer failures would flatten the rest of a log axis.
pub const LEAST_DRAWN: f64 = 1e-13;

/// Whether two rows differ in what a chart shows.
pub type Differ<R> = fn(&R, &R) -> bool;

pub fn differ_in_success<R: HasSuccess>(a: &R, b: &R) -> bool {
    let shown = |success: &Success| (success.successes, success.best_failure());
    shown(a.success()) != shown(b.success())
}

/// Rows in groups that differ only in one input, which is the horizontal axis.
pub struct Curves<'r, R> {
    pub results: &'r Results<'r, R>,
    pub x: &'r Input,
    pub groups: Vec<Group>,
    /// A sentence on what is left out, with a space in front; or nothing.
    pub omitted: String,
}

impl<'r, R> Curves<'r, R> {
    /// Curves along `x`. An input that never makes rows differ gets no curves of its own.
    pub fn new(results: &'r Results<R>, x: &'r Input, differ: Differ<R>) -> Self {
        let mut curves = Self::whole(results, x, differ);
        for group in &mut curves.groups {
            group.rows = thinned(std::mem::take(&mut group.rows), MOST_POINTS);
        }
        curves
    }

    /// The same curves, with every one of their points.
    pub fn whole(results: &'r Results<R>, x: &'r Input, differ: Differ<R>) -> Self {
        let inputs = &results.inputs;
        let is_merged = |input: &&Input| input.slot == x.slot || !matters(results, input, differ);
        let merged: Vec<_> = inputs
            .varying()
            .filter(is_merged)
            .map(|input| input.slot)
            .collect();

        let all = inputs.unnamed_groups(&merged);
        let omitted = if all.len() > MOST_COLOURS {
            let count = text::count(all.len() as u64);
            format!(" {MOST_COLOURS} of {count} curves are drawn; the table has them all.")
        } else {
            String::new()
        };

        let mut groups = inputs.named_groups(thinned(all, MOST_COLOURS), &merged);
        let position = |&row: &usize| x.cell(row).number().unwrap_or(f64::INFINITY);
        for group in &mut groups {
            group
                .rows
                .sort_by(|a, b| position(a).total_cmp(&position(b)));
            group.rows.dedup_by_key(|row| x.cell(*row));
        }
        Self {
            results,
            x,
            groups,
            omitted,
        }
    }

    /// Every row that is drawn.
    pub fn rows(&self) -> impl Iterator<Item = Entry<'r, R>> + Clone {
        let rows = self.groups.iter().flat_map(|group| &group.rows);
        rows.map(|&row| self.results.get(row))
    }

    pub fn x_axis(&self) -> Axis {
        let values = self.rows().map(|row| self.x.cell(row.index));
        let are_whole = values.clone().all(|value| value.count().is_some());
        let linear = if are_whole {
            Scale::Whole
        } else {
            Scale::Linear
        };

        let scale = scale_for(values.filter_map(|value| value.number()), linear);
        Axis::new(&self.x.label, self.x.unit, scale)
    }

    /// One series for each curve, from the point that `point` makes of a row and its x.
    pub fn series(&self, style: Style, point: impl Fn(&R, f64) -> Option<Point>) -> Vec<Series> {
        let of_row = |&row: &usize| point(&self.results.get(row), self.x.cell(row).number()?);
        let of_group = |(colour, group): (usize, &Group)| {
            Series::new(
                &group.label,
                colour,
                style,
                group.rows.iter().filter_map(of_row),
            )
        };
        self.groups.iter().enumerate().map(of_group).collect()
    }
}

impl<R: HasSuccess> Curves<'_, R> {
    /// Simulated success with its interval, on the curve of theory where there is one.
    pub fn success(&self) -> Vec<Series> {
        let theory = |row: &R, x| Some(Point::new(x, row.success().theory()?.success.value()));
        let simulated = |row: &R, x| {
            let success = row.success();
            let point = Point::new(x, success.success_rate.0);
            Some(point.within(success.success_low.0, success.success_high.0))
        };
        [
            self.series(Style::Line, theory),
            self.series(self.simulated_style(), simulated),
        ]
        .concat()
    }

    /// The same for the share that fails.
    pub fn failure(&self) -> Vec<Series> {
        let theory = |row: &R, x| {
            let failure = row.success().theory()?.success.no;
            (failure > LEAST_DRAWN).then_some(Point::new(x, failure))
        };
        let simulated = |row: &R, x| {
            let success = row.success();
            let point = Point::new(x, success.success_rate.rest().0);
            Some(point.within(success.success_high.rest().0, success.success_low.rest().0))
        };
        [
            self.series(Style::Line, theory),
            self.series(self.simulated_style(), simulated),
        ]
        .concat()
    }

    /// How to read [`Self::success`] and [`Self::failure`].
    pub fn key(&self) -> String {
        let lines = if self.all_have_theory() {
            "; lines are theory"
        } else {
            ""
        };
        format!(
            "Points are simulated, with their intervals{lines}.{}",
            self.omitted
        )
    }

    /// Success along the curves, titled by the curve that changes most.
    pub fn success_chart(&self, name: &str, y_label: &str) -> Chart {
        let y_axis = Axis::new(y_label, Unit::Share, Scale::Linear);
        let panel = Panel::new(self.x_axis(), y_axis, self.success());
        Chart::new(
            name,
            self.greatest_change().unwrap_or_default(),
            self.key(),
            vec![panel],
        )
    }

    fn greatest_change(&self) -> Option<String> {
        let x = self.x;
        let success = |row| *self.results.get(row).success();
        let ends = |curve: &Group| {
            let is_drawn = |row: &&usize| x.cell(**row).number().is_some_and(f64::is_finite);
            Some((
                *curve.rows.iter().find(is_drawn)?,
                *curve.rows.iter().rfind(is_drawn)?,
            ))
        };
        let change = |curve: &Group| {
            let (first, last) = ends(curve)?;
            Some((success(last).best().0 - success(first).best().0).abs())
        };

        let (_, curve) = extremes(self.groups.iter().rev(), change)?;
        let (first, last) = ends(curve)?;
        let at = if curve.label.is_empty() {
            String::new()
        } else {
            format!(", at {}", curve.label)
        };
        Some(format!(
            "Raising {} from {} to {} takes success from {} to {}{at}",
            x.label,
            x.show(first),
            x.show(last),
            self.results.get(first).success_in_words(),
            self.results.get(last).success_in_words(),
        ))
    }

    fn all_have_theory(&self) -> bool {
        self.rows().all(|row| row.success().theory().is_some())
    }

    fn simulated_style(&self) -> Style {
        if self.all_have_theory() {
            Style::Points
        } else {
            Style::LineAndPoints
        }
    }
}

/// Success against one input, in a chart named after it.
pub fn success_by<R: HasSuccess>(results: &Results<R>, x: &Input, y_label: &str) -> Chart {
    let name = format!("success-by-{}", x.label.replace(' ', "-"));
    Curves::new(results, x, differ_in_success).success_chart(&name, y_label)
}

/// The inputs that can be a horizontal axis: they take several finite numbers, and change success.
/// `attempts` comes first.
pub fn axes<'r, R: HasSuccess>(results: &'r Results<R>) -> Vec<&'r Input> {
    axes_of(results, differ_in_success)
}

/// The same for any other figure.
pub fn axes_of<'r, R>(results: &'r Results<R>, differ: Differ<R>) -> Vec<&'r Input> {
    let is_axis = |input: &&Input| {
        let (least, greatest) = span((0..results.len()).filter_map(|row| input.cell(row).number()));
        least < greatest && matters(results, input, differ)
    };

    let mut axes: Vec<_> = results.inputs.varying().filter(is_axis).collect();
    axes.sort_by_key(|input| !input.slot.key.is(&ATTEMPTS));
    axes
}

/// Whether rows that differ only in this input ever differ, or there are no such rows to tell by.
fn matters<R>(results: &Results<R>, input: &Input, differ: Differ<R>) -> bool {
    // In a grid such rows lie a fixed distance apart: from one change of the input to the next.
    let mut changes = (1..results.len()).filter(|&row| input.cell(row) != input.cell(row - 1));
    let first = changes.next().unwrap_or(0);
    let stride = changes.next().map_or(first, |second| second - first);

    let others: Vec<_> = results
        .inputs
        .varying()
        .filter(|other| other.slot != input.slot)
        .collect();
    let is_a_pair = |&row: &usize| {
        others
            .iter()
            .all(|other| other.cell(row) == other.cell(row - stride))
    };
    let mut pairs = (stride..results.len()).filter(is_a_pair).peekable();
    pairs.peek().is_none() || pairs.any(|row| differ(&results.get(row), &results.get(row - stride)))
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

/// The least and the greatest of the finite values; the wrong way round if there are none.
pub fn span(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let finite = values.filter(|value| value.is_finite());
    extremes(finite, Some).unwrap_or((f64::INFINITY, f64::NEG_INFINITY))
}

/// A few rows, spread over the results, and an axis with their names.
pub fn named_rows<'r, R>(results: &'r Results<R>, most: usize) -> (Vec<Entry<'r, R>>, Axis) {
    let rows = thinned(results.iter().collect(), most);
    let name = |row: &Entry<R>| match row.name() {
        name if name.is_empty() => "this policy".into(),
        name => name,
    };

    let axis = Axis::categories(rows.iter().map(name));
    (rows, axis)
}
