//! What to draw, with no word on how.

use super::table::Unit;
use serde::{Deserialize, Serialize};

/// The most colours that one chart can tell apart.
pub(crate) const MOST_COLOURS: usize = 7;

/// One picture: of one to three panels side by side, or else a diagram.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    /// The file's name without its ending: lower-case letters and dashes.
    pub name: String,
    /// The finding that it shows.
    pub title: String,
    /// How to read it, and what it leaves out.
    pub subtitle: String,
    /// From left to right.
    pub panels: Vec<Panel>,
    /// Each box stands after those that have arrows to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diagram: Vec<DiagramBox>,
}

/// One part of a system.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DiagramBox {
    /// Its name.
    pub label: String,
    /// Its figures.
    pub text: String,
    /// Whether the finding is about it.
    pub is_marked: bool,
    /// Those that end at it.
    pub arrows: Vec<Arrow>,
}

/// A line from one box of a diagram to a later one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Arrow {
    /// The place of the box that it starts at.
    pub from: usize,
    /// Its figures.
    pub text: String,
    /// Whether the finding is about it.
    pub is_marked: bool,
}

/// A pair of axes and what is drawn on them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// Later ones are drawn on top.
    pub series: Vec<Series>,
    /// Annotations.
    pub marks: Vec<Mark>,
}

/// One direction of a panel. Its range follows from the data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// Without the unit, which the ticks show.
    pub label: String,
    /// How to show its values.
    pub unit: Unit,
    /// How values map to positions.
    pub scale: Scale,
}

/// How values map to positions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// Fitted to the data.
    Linear,
    /// Linear, and including 0.
    FromZero,
    /// Linear, with ticks at whole numbers only.
    Whole,
    /// Logarithmic. Points at 0 are left out; an interval that reaches 0 runs to the edge.
    Log,
    /// Names for the values 0, 1, 2 and so on. On the vertical axis they run downward, and bars
    /// lie flat.
    Categories(Vec<String>),
}

/// Points that belong together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// For the legend, which lists each label once. Empty for none.
    pub label: String,
    /// A place in the palette.
    pub colour: usize,
    /// How the points are drawn.
    pub style: Style,
    /// All finite.
    pub points: Vec<Point>,
}

/// How a series is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// Joined; intervals are a band.
    Line,
    /// Joined by dashes.
    Dashed,
    /// Each value holds until the next.
    Steps,
    /// Markers; intervals are whiskers.
    Points,
    /// Markers, joined.
    LineAndPoints,
    /// Bars from 0, beside those of other series.
    Bars,
    /// Bars, each on top of those of earlier series.
    Stacked,
}

/// One position on a panel.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// Along the horizontal axis.
    pub x: f64,
    /// Along the vertical axis.
    pub y: f64,
    /// A range around `y`; around `x` if the vertical axis has categories.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<(f64, f64)>,
}

/// An annotation, with its label first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// A ring around (x, y).
    Spot(String, f64, f64),
    /// A horizontal line at y.
    Level(String, f64),
    /// A vertical line at x.
    Moment(String, f64),
    /// Shading from one x to another.
    Span(String, f64, f64),
}

impl Chart {
    pub(crate) fn new(
        name: &str,
        title: impl Into<String>,
        subtitle: impl Into<String>,
        panels: Vec<Panel>,
    ) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            subtitle: subtitle.into(),
            panels,
            diagram: Vec::new(),
        }
    }
}

impl Panel {
    pub(crate) fn new(x: Axis, y: Axis, series: impl IntoIterator<Item = Series>) -> Self {
        Self {
            x,
            y,
            series: series
                .into_iter()
                .filter(|series| !series.points.is_empty())
                .collect(),
            marks: Vec::new(),
        }
    }

    pub(crate) fn marked(mut self, marks: impl IntoIterator<Item = Mark>) -> Self {
        self.marks
            .extend(marks.into_iter().filter(|mark| match *mark {
                Mark::Spot(_, a, b) | Mark::Span(_, a, b) => a.is_finite() && b.is_finite(),
                Mark::Level(_, at) | Mark::Moment(_, at) => at.is_finite(),
            }));
        self
    }
}

impl Axis {
    pub(crate) fn new(label: impl Into<String>, unit: Unit, scale: Scale) -> Self {
        Self {
            label: label.into(),
            unit,
            scale,
        }
    }

    /// Names for the values 0, 1, 2 and so on, which need no label.
    pub(crate) fn categories(names: impl Iterator<Item = String>) -> Self {
        Self::new("", Unit::Plain, Scale::Categories(names.collect()))
    }
}

impl Series {
    /// Leaves out the points that are not finite.
    pub(crate) fn new(
        label: impl Into<String>,
        colour: usize,
        style: Style,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let is_finite = |point: &Point| {
            (point.x + point.y + point.interval.map_or(0.0, |(low, high)| high - low)).is_finite()
        };
        Self {
            label: label.into(),
            colour,
            style,
            points: points.into_iter().filter(is_finite).collect(),
        }
    }
}

impl Point {
    pub(crate) fn new(x: f64, y: f64) -> Self {
        Self {
            x,
            y,
            interval: None,
        }
    }

    pub(crate) fn within(self, low: f64, high: f64) -> Self {
        Self {
            interval: Some((low, high)),
            ..self
        }
    }
}

/// At most `most` of the items, evenly spaced, with the first and the last.
pub(crate) fn thinned<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let len = items.len();
    if len <= most {
        return items;
    }

    let mut wanted = (0..most)
        .map(|place| place * (len - 1) / (most - 1).max(1))
        .peekable();
    let kept = items
        .into_iter()
        .enumerate()
        .filter(|(index, _)| wanted.next_if_eq(index).is_some());
    kept.map(|(_, item)| item).collect()
}
