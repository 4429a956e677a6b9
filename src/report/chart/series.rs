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
        let start = *top;
        *top += value;
        [start, *top]
    }
}

/// Whether the series stands beside others in a group of bars. All stacked ones share the lane of
/// the first.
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
        let shown: Vec<_> = series
            .points
            .iter()
            .filter(|point| frame.shows(point))
            .collect();
        let mut pen = Pen {
            series,
            frame,
            drawing,
            colour: colour(series.colour),
            shift: 0.0,
        };

        if matches!(series.style, Style::Bars | Style::Stacked) {
            let width = pen.take_lane(&lanes);
            for point in shown {
                pen.bar(point, width, &mut stacks);
            }
        } else {
            pen.trace(&shown);
            for point in series.points.iter().filter(|point| !frame.shows(point)) {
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
        && points.all(|point| places.insert(frame.along_and_value(point).0.to_bits()))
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

    let outline = corners
        .iter()
        .map(|(dx, dy)| (x + dx * radius, y + dy * radius));
    Primitive::Area(outline.collect(), colour(place), 1.0)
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

    /// Moves to the series' place in each group of bars, and returns the width of a bar.
    fn take_lane(&mut self, lanes: &[&Series]) -> f64 {
        let series = self.series;
        let abreast = if are_apart(lanes, self.frame) {
            &[series]
        } else {
            lanes
        };
        let is_own = |lane: &&Series| {
            let both_stack = lane.style == Style::Stacked && series.style == Style::Stacked;
            std::ptr::eq(*lane, series) || both_stack
        };
        let lane = abreast.iter().position(is_own).unwrap_or(0);

        let width = (self.frame.bar_pitch * BAR_FILL / abreast.len() as f64).clamp(0.5, WIDEST_BAR);
        self.shift = (lane as f64 - (abreast.len() - 1) as f64 / 2.0) * width;
        width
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
            for point in points {
                self.whisker(point, self.colour);
            }
        } else {
            self.band(points);
        }

        if style == Style::Dashed {
            self.drawing.dashes(places.clone(), self.colour, LINE_WIDTH);
        } else if style != Style::Points {
            self.drawing
                .line(self.joined(&places), self.colour, LINE_WIDTH);
        }

        let radius = (self.frame.width() / points.len() as f64 / 3.0).clamp(2.0, 4.0);
        for (point, place) in points.iter().zip(places) {
            if has_markers {
                let marker = marker(self.series.colour, place, radius);
                self.drawing.shapes.push(marker);
            }
            self.note(point, place);
        }
    }

    fn joined(&self, places: &[Position]) -> Vec<Position> {
        if self.series.style != Style::Steps {
            return places.to_vec();
        }

        let mut corners = Vec::from_iter(places.first().copied());
        for pair in places.windows(2) {
            corners.extend([(pair[1].0, pair[0].1), pair[1]]);
        }
        corners
    }

    fn band(&mut self, points: &[&Point]) {
        let edge = |end: fn((f64, f64)) -> f64| {
            let places = points
                .iter()
                .filter_map(|point| Some(self.at(point, end(point.interval?), 0.0)));
            self.joined(&places.collect::<Vec<_>>())
        };

        let mut outline = edge(|(low, _)| low);
        outline.extend(edge(|(_, high)| high).into_iter().rev());
        if !outline.is_empty() {
            self.drawing.area(outline, self.colour, 0.16);
        }
    }

    fn whisker(&mut self, point: &Point, colour: RGBColor) {
        let Some((low, high)) = point.interval else {
            return;
        };
        let from = self.at(point, low, 0.0);
        let to = self.at(point, high, 0.0);
        // A shorter one would only blur its marker.
        if (from.0 - to.0).abs() + (from.1 - to.1).abs() < 5.0 {
            return;
        }

        let (_, rise) = self.frame.base_and_rise();
        let width = if rise.shows(low) { 1.2 } else { 0.6 };
        for end in [low, high].into_iter().filter(|&end| rise.shows(end)) {
            let cap = vec![self.at(point, end, -3.0), self.at(point, end, 3.0)];
            self.drawing.line(cap, colour, width);
        }
        self.drawing.line(vec![from, to], colour, width);
    }

    /// Of a point at 0 on a logarithmic axis, its interval remains.
    fn bound(&mut self, point: &Point) {
        let has_markers = matches!(self.series.style, Style::Points | Style::LineAndPoints);
        let has_place = self.frame.is_flat() || self.frame.x.shows(point.x);
        if has_markers
            && has_place
            && let Some((_, high)) = point.interval
            && high > 0.0
        {
            self.whisker(point, self.colour);
            self.note(point, self.at(point, high, 0.0));
        }
    }

    fn bar(&mut self, point: &Point, width: f64, stacks: &mut Stacks) {
        let style = self.series.style;
        let (along, value) = self.frame.along_and_value(point);
        let [from, to] = stacks.bar(style, along, value);

        // Bars that can spare it leave a hairline between them.
        let half = width / 2.0 - if width > 6.0 { 0.5 } else { 0.0 };
        let bar = Rect::bounding(&[self.at(point, from, -half), self.at(point, to, half)]);
        self.drawing.area(bar.corners(), self.colour, 1.0);
        self.whisker(point, INK);

        let line_height = Font::SMALL.line_height();
        if self.frame.is_flat() && style == Style::Bars && width >= line_height {
            let end = point.interval.map_or(to, |(_, high)| high.max(to));
            let (x, y) = self.at(point, end.max(0.0), 0.0);
            let at = (x + VALUE_GAP, y - line_height / 2.0);
            let text = self.frame.x.show(point.x);
            self.drawing.text(&text, Font::SMALL, INK, at, Align::Left);
        }

        let pointed_at = if style == Style::Stacked {
            from / 2.0 + to / 2.0
        } else {
            to
        };
        self.note(point, self.at(point, pointed_at, 0.0));
    }

    /// Keeps a point's values for a reader who points at it.
    fn note(&mut self, point: &Point, place: Position) {
        let (base, rise) = self.frame.base_and_rise();
        let (along, value) = self.frame.along_and_value(point);
        let mut reading = rise.show(value);
        if let Some((low, high)) = point.interval {
            reading += &format!(" ({} to {})", rise.show(low), rise.show(high));
        }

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
            named(&rise.axis.label, reading),
        ];

        let lines: Vec<_> = lines
            .iter()
            .filter(|line| !line.is_empty())
            .map(|line| printable(line))
            .collect();
        self.drawing.readings.push((place, lines.join("\n")));
    }
}
