//! Annotations, with their labels where they cover nothing.

use super::font::Font;
use super::frame::Frame;
use super::shape::{Align, Drawing, INK, MUTED, Position, Primitive, Rect};
use crate::findings::chart::Mark;
use plotters::style::WHITE;

const FONT: Font = Font::SMALL;
const RING: f64 = 8.0;

/// The label of a moment or a span, in one of the lines above the plot.
pub struct Caption {
    text: String,
    left: f64,
    /// Counted upward from 1.
    line: usize,
}

pub fn captions(marks: &[Mark], frame: &Frame) -> Vec<Caption> {
    let mut captions: Vec<Caption> = Vec::new();
    for mark in marks {
        let (label, middle) = match *mark {
            Mark::Moment(ref label, x) if frame.x.shows(x) => (label, frame.at(x, 0.0).0),
            Mark::Span(ref label, from, to) => {
                (label, (frame.at(from, 0.0).0 + frame.at(to, 0.0).0) / 2.0)
            }
            Mark::Moment(..) | Mark::Spot(..) | Mark::Level(..) => continue,
        };
        let text = FONT.shorten(label, frame.width());
        let width = FONT.width(&text);
        let left = (middle - width / 2.0)
            .min(frame.area.right - width)
            .max(frame.area.left);

        let is_near = |other: &Caption| {
            left < other.left + FONT.width(&other.text) + 10.0 && other.left < left + width + 10.0
        };
        let is_free = |&line: &usize| !captions.iter().any(|own| own.line == line && is_near(own));
        if !text.is_empty()
            && let Some(line) = (1..).find(is_free)
        {
            captions.push(Caption { text, left, line });
        }
    }
    captions
}

pub fn height(captions: &[Caption]) -> f64 {
    let lines = captions.iter().map(|caption| caption.line).max();
    lines.unwrap_or(0) as f64 * FONT.line_height()
}

/// The shading, which goes beneath everything else.
pub fn draw_spans(marks: &[Mark], frame: &Frame, drawing: &mut Drawing) {
    for mark in marks {
        if let Mark::Span(_, from, to) = *mark {
            let (left, _) = frame.at(from, 0.0);
            let (right, _) = frame.at(to, 0.0);
            // However brief, a span is a pixel wide.
            let band = Rect {
                left,
                right: right.max(left + 1.0),
                ..frame.area
            };
            drawing.area(band.corners(), MUTED, 0.13);
        }
    }
}

/// Lines, rings and labels. The labels avoid the drawing's shapes from `first_of_data` on.
pub fn draw(
    marks: &[Mark],
    captions: &[Caption],
    frame: &Frame,
    first_of_data: usize,
    drawing: &mut Drawing,
) {
    let area = frame.area;
    let mut labels = Vec::new();
    for mark in marks {
        match *mark {
            Mark::Spot(ref label, x, y) if frame.x.shows(x) && frame.y.shows(y) => {
                drawing
                    .shapes
                    .push(Primitive::Ring(frame.at(x, y), INK, RING));
                labels.push((label, frame.at(x, y), true));
            }
            Mark::Level(ref label, y) if frame.y.shows(y) => {
                let y = frame.at(0.0, y).1;
                drawing.dashes(vec![(area.left, y), (area.right, y)], MUTED, 1.2);
                labels.push((label, (area.right, y), false));
            }
            Mark::Moment(_, x) if frame.x.shows(x) => {
                let x = frame.at(x, 0.0).0;
                drawing.dashes(vec![(x, area.top), (x, area.bottom)], MUTED, 1.2);
            }
            Mark::Spot(..) | Mark::Level(..) | Mark::Moment(..) | Mark::Span(..) => {}
        }
    }

    for Caption { text, left, line } in captions {
        let top = area.top - 1.0 - *line as f64 * FONT.line_height();
        drawing.text(text, FONT, INK, (*left, top), Align::Left);
    }

    labels.retain(|(label, ..)| !label.is_empty());
    if !labels.is_empty() {
        let data = drawing.shapes[first_of_data..]
            .iter()
            .flat_map(Primitive::cover)
            .collect();
        let mut placer = Placer {
            area,
            data,
            labels: Vec::new(),
        };
        for (label, anchor, is_spot) in labels {
            placer.place(label, anchor, is_spot, drawing);
        }
    }
}

/// Finds free room in a plot.
struct Placer {
    area: Rect,
    data: Vec<Rect>,
    labels: Vec<Rect>,
}

impl Placer {
    fn place(&mut self, label: &str, anchor: Position, is_spot: bool, drawing: &mut Drawing) {
        let widest = ((self.area.right - self.area.left) * 0.6).min(320.0);
        let lines = FONT.wrap(label, widest, 3);
        let width = FONT.widest(&lines) + 4.0;
        let size = (width, lines.len() as f64 * FONT.line_height());
        let choices = if is_spot {
            around(anchor, size)
        } else {
            along(anchor, size, self.area.left)
        };

        let count = |rects: &[Rect], choice: Rect| {
            rects.iter().filter(|rect| rect.overlaps(choice)).count()
        };

        // Covering another label is worse than covering any amount of data.
        let cost = |&choice: &Rect| (count(&self.labels, choice), count(&self.data, choice));
        let inside = choices.into_iter().map(|choice| self.moved_inside(choice));
        let Some(best) = inside.min_by_key(cost) else {
            return;
        };

        drawing.shapes.extend(if is_spot {
            leader(anchor, RING, best)
        } else {
            leader(((best.left + best.right) / 2.0, anchor.1), 0.0, best)
        });
        if count(&self.data, best) > 0 {
            drawing.area(best.corners(), WHITE, 0.8);
        }
        drawing.lines(&lines, FONT, INK, (best.left + 2.0, best.top), Align::Left);
        self.labels.push(best);
    }

    fn moved_inside(&self, rect: Rect) -> Rect {
        let width = rect.right - rect.left;
        let height = rect.bottom - rect.top;
        let left = rect.left.min(self.area.right - width).max(self.area.left);
        let top = rect.top.min(self.area.bottom - height).max(self.area.top);
        Rect::sized((left, top), width, height)
    }
}

/// A line to a label that stands far from its mark, starting at this radius.
fn leader((x, y): Position, radius: f64, label: Rect) -> Option<Primitive> {
    let end = (
        x.clamp(label.left, label.right),
        y.clamp(label.top, label.bottom),
    );
    let distance = libm::hypot(end.0 - x, end.1 - y);
    let rim = |from: f64, to: f64| from + (to - from) * radius / distance;
    (distance > radius + 12.0)
        .then(|| Primitive::Line(vec![(rim(x, end.0), rim(y, end.1)), end], MUTED, 0.8))
}

/// Places around a ring, the nearest first.
fn around((x, y): Position, (width, height): (f64, f64)) -> Vec<Rect> {
    const SIDES: [Position; 8] = [
        (1.0, 0.0),
        (1.0, 1.0),
        (1.0, -1.0),
        (0.0, 1.0),
        (0.0, -1.0),
        (-1.0, 0.0),
        (-1.0, -1.0),
        (-1.0, 1.0),
    ];

    let place = |reach: f64, (dx, dy): Position| {
        let left = x + dx * reach + (dx - 1.0) * width / 2.0;
        let top = y + dy * reach + (dy - 1.0) * height / 2.0;
        Rect::sized((left, top), width, height)
    };
    [RING + 3.0, 28.0, 50.0, 80.0]
        .into_iter()
        .flat_map(|reach| SIDES.map(|side| place(reach, side)))
        .collect()
}

/// Places above and below a level line, from its right end leftward; then further away.
fn along((right, y): Position, (width, height): (f64, f64), left: f64) -> Vec<Rect> {
    let lefts =
        (0..=12).map(|step| right - width - f64::from(step) / 12.0 * (right - left - width));
    let beside = |gap: f64| {
        lefts.clone().flat_map(move |left| {
            [y - gap - height, y + gap].map(|top| Rect::sized((left, top), width, height))
        })
    };
    [2.0, 8.0, 30.0, 60.0, 100.0]
        .into_iter()
        .flat_map(beside)
        .collect()
}
