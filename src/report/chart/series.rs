//! The data: lines, markers and bars, with their intervals.

use super::font::Font;
use super::frame::Frame;
use super::ruler::Ruler;
use super::shape::{Align, Drawing, INK, Position, Primitive, Rect, colour};
use crate::findings::chart::{Panel, Point, Series, Style};
use crate::report::view::printable;
use plotters::style::RGBColor;
use rustc_hash::FxHashMap;

pub const LINE_WIDTH: f64 = 2.0;
const VALUE_GAP: f64 = 5.0;
const WIDEST_BAR: f64 = 72.0;
/// The share of the distance between two groups of bars that a group takes.
const BAR_FILL: f64 = 0.76;

/// How high the stacked bars at each place have come.
#[derive(Default)]
pub struct Stacks(FxHashMap<u64, f64>);

impl Stacks {
    /// Where the next bar starts and ends.
    pub fn bar(&mut self, style: Style, along: f64, value: f64) -> [f64; 2] {
        if style != Style::Stacked {
            return [0.0, value];
        }
        let top = self.0.entry(along.to_bits()).or_default();
        [std::mem::replace(top, *top + value), *top]
    }
}

/// Whether the series stands beside others in a group of bars. All stacked ones share the lane of the first.
pub fn takes_a_lane(series: &Series, all: &[Series]) -> bool {
    let first_stacked = all.iter().find(|series| series.style == Style::Stacked);
    series.style == Style::Bars || first_stacked.is_some_and(|first| std::ptr::eq(first, series))
}

pub fn draw(all: &[Series], frame: &Frame, drawing: &mut Drawing) {
    let lanes: Vec<_> = all
        .iter()
        .filter(|series| takes_a_lane(series, all))
        .collect();
    let mut stacks = Stacks::default();
    for series in all {
        let is_shown = |point: &&Point| frame.x.shows(point.x) && frame.y.shows(point.y);
        let mut pen = Pen {
            series,
            frame,
            drawing,
            colour: colour(series.colour),
            shift: 0.0,
        };
        if matches!(series.style, Style::Bars | Style::Stacked) {
            let is_own = |lane: &&Series| {
                std::ptr::eq(*lane, series) || [lane.style, series.style] == [Style::Stacked; 2]
            };
            let abreast = if are_apart(&lanes, frame) {
                &[series]
            } else {
                &lanes[..]
            };
            let width = (frame.bar_pitch * BAR_FILL / abreast.len() as f64).clamp(0.5, WIDEST_BAR);
            let lane = abreast.iter().position(is_own).unwrap_or(0);
            pen.shift = (lane as f64 - (abreast.len() - 1) as f64 / 2.0) * width;
            series
                .points
                .iter()
                .filter(is_shown)
                .for_each(|point| pen.bar(point, width, &mut stacks));
        } else {
            pen.trace(&series.points.iter().filter(is_shown).collect::<Vec<_>>());
            // Of a point at 0 on a logarithmic axis, its interval remains.
            let is_bound = |point: &&Point| {
                !is_shown(point) && point.interval.is_some_and(|(_, high)| high > 0.0)
            };
            for point in series
                .points
                .iter()
                .filter(is_bound)
                .filter(|point| frame.is_flat() || frame.x.shows(point.x))
            {
                pen.bound(point);
            }
        }
    }
}

/// The width to keep beside flat bars for their values.
pub fn room_for_values(panel: &Panel, ruler: &Ruler) -> f64 {
    let points = panel
        .series
        .iter()
        .filter(|series| series.style == Style::Bars)
        .flat_map(|series| &series.points);
    points
        .map(|point| Font::SMALL.width(&ruler.show(point.x)) + VALUE_GAP + 1.0)
        .fold(0.0, f64::max)
}

/// Whether no two series have a bar in one place, as when colour only picks some out.
fn are_apart(lanes: &[&Series], frame: &Frame) -> bool {
    let mut places = rustc_hash::FxHashSet::default();
    let mut points = lanes.iter().flat_map(|series| &series.points);
    lanes.iter().all(|lane| lane.style == Style::Bars)
        && points
            .all(|point| places.insert(if frame.is_flat() { point.y } else { point.x }.to_bits()))
}

/// A marker whose outline, like its colour, tells the series apart.
pub fn marker(place: usize, (x, y): Position, radius: f64) -> Primitive {
    let corners: &[Position] = match place % 5 {
        0 => return Primitive::Disc((x, y), colour(place), radius),
        1 => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
        2 => &[(0.0, -1.3), (1.2, 0.85), (-1.2, 0.85)],
        3 => &[(0.0, -1.25), (1.25, 0.0), (0.0, 1.25), (-1.25, 0.0)],
        _ => &[(0.0, 1.3), (1.2, -0.85), (-1.2, -0.85)],
    };
    Primitive::Area(
        corners
            .iter()
            .map(|(dx, dy)| (x + dx * radius, y + dy * radius))
            .collect(),
        colour(place),
        1.0,
    )
}

/// Draws one series.
struct Pen<'a> {
    series: &'a Series,
    frame: &'a Frame<'a>,
    drawing: &'a mut Drawing,
    colour: RGBColor,
    /// How far to the side of its place a bar stands.
    shift: f64,
}

impl Pen<'_> {
    /// Where a point would be with another value, and moved sideways.
    fn at(&self, point: &Point, value: f64, aside: f64) -> Position {
        let area = self.frame.area;
        if self.frame.is_flat() {
            let (x, y) = self.frame.at(value, point.y);
            (x, (y + self.shift + aside).clamp(area.top, area.bottom))
        } else {
            let (x, y) = self.frame.at(point.x, value);
            ((x + self.shift + aside).clamp(area.left, area.right), y)
        }
    }

    fn value(&self, point: &Point) -> f64 {
        if self.frame.is_flat() {
            point.x
        } else {
            point.y
        }
    }

    fn trace(&mut self, points: &[&Point]) {
        let style = self.series.style;
        let places: Vec<_> = points
            .iter()
            .map(|point| self.frame.at(point.x, point.y))
            .collect();
        // A line of one point would not show.
        let has_markers =
            matches!(style, Style::Points | Style::LineAndPoints) || points.len() == 1;
        if has_markers {
            points
                .iter()
                .for_each(|point| self.whisker(point, self.colour));
        } else {
            self.band(points);
        }
        match style {
            Style::Points => {}
            Style::Dashed => {
                self.drawing
                    .shapes
                    .push(Primitive::Dashes(places.clone(), self.colour, LINE_WIDTH))
            }
            _ => self.drawing.shapes.push(Primitive::Line(
                self.joined(&places),
                self.colour,
                LINE_WIDTH,
            )),
        }
        let radius = (self.frame.width() / points.len() as f64 / 3.0).clamp(2.0, 4.0);
        for (point, place) in points.iter().zip(places) {
            self.drawing
                .shapes
                .extend(has_markers.then(|| marker(self.series.colour, place, radius)));
            self.note(point, place);
        }
    }

    fn joined(&self, places: &[Position]) -> Vec<Position> {
        if self.series.style != Style::Steps {
            return places.to_vec();
        }
        places
            .iter()
            .take(1)
            .copied()
            .chain(
                places
                    .windows(2)
                    .flat_map(|pair| [(pair[1].0, pair[0].1), pair[1]]),
            )
            .collect()
    }

    fn band(&mut self, points: &[&Point]) {
        let edge = |end: fn((f64, f64)) -> f64| {
            let places = points
                .iter()
                .filter_map(|point| Some(self.at(point, end(point.interval?), 0.0)));
            self.joined(&places.collect::<Vec<_>>())
        };
        let outline: Vec<_> = edge(|(low, _)| low)
            .into_iter()
            .chain(edge(|(_, high)| high).into_iter().rev())
            .collect();
        if !outline.is_empty() {
            self.drawing
                .shapes
                .push(Primitive::Area(outline, self.colour, 0.16));
        }
    }

    fn whisker(&mut self, point: &Point, colour: RGBColor) {
        let Some((low, high)) = point.interval else {
            return;
        };
        let (from, to) = (self.at(point, low, 0.0), self.at(point, high, 0.0));
        // A shorter one would only blur its marker.
        if (from.0 - to.0).abs() + (from.1 - to.1).abs() < 5.0 {
            return;
        }
        let values = if self.frame.is_flat() {
            &self.frame.x
        } else {
            &self.frame.y
        };
        let width = if values.shows(low) { 1.2 } else { 0.6 };
        let caps = [low, high].into_iter().filter(|&end| values.shows(end));
        let lines: Vec<_> = caps
            .map(|end| vec![self.at(point, end, -3.0), self.at(point, end, 3.0)])
            .collect();
        self.drawing.shapes.extend(
            lines
                .into_iter()
                .chain([vec![from, to]])
                .map(|line| Primitive::Line(line, colour, width)),
        );
    }

    fn bound(&mut self, point: &Point) {
        if let (Style::Points | Style::LineAndPoints, Some((_, high))) =
            (self.series.style, point.interval)
        {
            self.whisker(point, self.colour);
            self.note(point, self.at(point, high, 0.0));
        }
    }

    fn bar(&mut self, point: &Point, width: f64, stacks: &mut Stacks) {
        let along = if self.frame.is_flat() {
            point.y
        } else {
            point.x
        };
        let [from, to] = stacks.bar(self.series.style, along, self.value(point));
        let half = width / 2.0 - if width > 6.0 { 0.5 } else { 0.0 };
        let bar = Rect::bounding(&[self.at(point, from, -half), self.at(point, to, half)]);
        self.drawing
            .shapes
            .push(Primitive::Area(bar.corners(), self.colour, 1.0));
        self.whisker(point, INK);
        if self.frame.is_flat()
            && self.series.style == Style::Bars
            && width >= Font::SMALL.line_height()
        {
            let (x, y) = self.at(
                point,
                point.interval.map_or(to, |(_, high)| high.max(to)).max(0.0),
                0.0,
            );
            let at = (x + VALUE_GAP, y - Font::SMALL.line_height() / 2.0);
            self.drawing.text(
                &self.frame.x.show(point.x),
                Font::SMALL,
                INK,
                at,
                Align::Left,
            );
        }
        let is_stacked = self.series.style == Style::Stacked;
        self.note(
            point,
            self.at(
                point,
                if is_stacked {
                    from / 2.0 + to / 2.0
                } else {
                    to
                },
                0.0,
            ),
        );
    }

    /// Keeps a point's values for a reader who points at it.
    fn note(&mut self, point: &Point, place: Position) {
        let (x, y) = ((&self.frame.x, point.x), (&self.frame.y, point.y));
        let [(base, along), (rise, value)] = if self.frame.is_flat() { [y, x] } else { [x, y] };
        let range = point
            .interval
            .map(|(low, high)| format!(" ({} to {})", rise.show(low), rise.show(high)));
        let named = |label: &str, value: String| {
            if label.is_empty() {
                value
            } else {
                format!("{label}: {value}")
            }
        };
        let lines = [
            self.series.label.clone(),
            named(&base.axis.label, base.show(along)),
            named(
                &rise.axis.label,
                rise.show(value) + &range.unwrap_or_default(),
            ),
        ];
        let lines: Vec<_> = lines
            .iter()
            .filter(|line| !line.is_empty())
            .map(|line| printable(line))
            .collect();
        self.drawing.readings.push((place, lines.join("\n")));
    }
}
