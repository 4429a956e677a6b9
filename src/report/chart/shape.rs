//! A chart as plain shapes, in pixels from its top left corner.

use super::font::Font;
use crate::findings::chart::MOST_COLOURS;
use plotters::style::RGBColor;

pub type Position = (f64, f64);

pub const INK: RGBColor = RGBColor(0x1f, 0x23, 0x28);
pub const MUTED: RGBColor = RGBColor(0x59, 0x63, 0x6e);
pub const GRID: RGBColor = RGBColor(0xe4, 0xe7, 0xeb);

/// Okabe and Ito's colours, which readers with any common colour blindness tell apart; grey in
/// place of black.
const PALETTE: [RGBColor; MOST_COLOURS] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x4d, 0x4d, 0x4d),
];

pub fn colour(place: usize) -> RGBColor {
    PALETTE[place % MOST_COLOURS]
}

#[derive(Debug, Clone)]
pub enum Primitive {
    /// With its width.
    Line(Vec<Position>, RGBColor, f64),
    Dashes(Vec<Position>, RGBColor, f64),
    /// With its opacity.
    Area(Vec<Position>, RGBColor, f64),
    /// With its radius.
    Disc(Position, RGBColor, f64),
    Ring(Position, RGBColor, f64),
    /// One line, held at the top of its line by its left end, middle or right end.
    Text {
        text: String,
        at: Position,
        align: Align,
        font: Font,
        colour: RGBColor,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Centre,
    Right,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

/// A whole chart, ready to be painted.
#[derive(Debug, Clone)]
pub struct Drawing {
    pub title: String,
    pub width: f64,
    pub height: f64,
    /// Later ones lie on top.
    pub(super) shapes: Vec<Primitive>,
    /// Where each point is, and its values in words.
    pub readings: Vec<(Position, String)>,
}

impl Drawing {
    pub(super) fn new(title: &str, width: f64) -> Self {
        Self {
            title: title.into(),
            width,
            height: 0.0,
            shapes: Vec::new(),
            readings: Vec::new(),
        }
    }

    pub(super) fn line(&mut self, points: Vec<Position>, colour: RGBColor, width: f64) {
        self.shapes.push(Primitive::Line(points, colour, width));
    }

    pub(super) fn dashes(&mut self, points: Vec<Position>, colour: RGBColor, width: f64) {
        self.shapes.push(Primitive::Dashes(points, colour, width));
    }

    pub(super) fn area(&mut self, outline: Vec<Position>, colour: RGBColor, opacity: f64) {
        self.shapes.push(Primitive::Area(outline, colour, opacity));
    }

    pub(super) fn text(
        &mut self,
        text: &str,
        font: Font,
        colour: RGBColor,
        at: Position,
        align: Align,
    ) {
        if !text.is_empty() {
            self.shapes.push(Primitive::Text {
                text: text.into(),
                at,
                align,
                font,
                colour,
            });
        }
    }

    /// Returns where the lines end.
    pub(super) fn lines(
        &mut self,
        lines: &[String],
        font: Font,
        colour: RGBColor,
        (x, y): Position,
        align: Align,
    ) -> f64 {
        lines.iter().fold(y, |y, line| {
            self.text(line, font, colour, (x, y), align);
            y + font.line_height()
        })
    }

    /// Returns where the paragraph ends.
    pub(super) fn paragraph(
        &mut self,
        text: &str,
        font: Font,
        colour: RGBColor,
        at: Position,
        width: f64,
    ) -> f64 {
        let mut lines = font.wrap(text, width, 8);
        // A word or two alone on the last line gets company.
        if matches!(&lines[..], [_, .., last] if font.width(last) < width / 6.0) {
            let narrower = font.wrap(text, width * 0.85, 8);
            if narrower.len() == lines.len() {
                lines = narrower;
            }
        }
        self.lines(&lines, font, colour, at, Align::Left)
    }
}

impl Rect {
    pub fn sized((left, top): Position, width: f64, height: f64) -> Self {
        Self {
            left,
            top,
            right: left + width,
            bottom: top + height,
        }
    }

    pub fn around((x, y): Position, reach: f64) -> Self {
        Self::sized((x - reach, y - reach), 2.0 * reach, 2.0 * reach)
    }

    pub fn bounding(points: &[Position]) -> Self {
        let empty = Self {
            left: f64::MAX,
            top: f64::MAX,
            right: f64::MIN,
            bottom: f64::MIN,
        };
        points.iter().fold(empty, |rect, &(x, y)| Self {
            left: rect.left.min(x),
            top: rect.top.min(y),
            right: rect.right.max(x),
            bottom: rect.bottom.max(y),
        })
    }

    pub fn corners(self) -> Vec<Position> {
        vec![
            (self.left, self.top),
            (self.right, self.top),
            (self.right, self.bottom),
            (self.left, self.bottom),
        ]
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }
}

impl Primitive {
    /// Boxes that together cover it closely.
    pub fn cover(&self) -> Vec<Rect> {
        match self {
            Self::Line(points, ..) | Self::Dashes(points, ..) => {
                points.windows(2).flat_map(beads).collect()
            }
            // A label is legible on a pale band.
            Self::Area(_, _, opacity) if *opacity <= 0.5 => Vec::new(),
            Self::Area(points, ..) => vec![Rect::bounding(points)],
            Self::Disc(centre, _, radius) | Self::Ring(centre, _, radius) => {
                vec![Rect::around(*centre, *radius)]
            }
            Self::Text {
                text,
                at: (x, y),
                align,
                font,
                ..
            } => {
                let width = font.width(text);
                vec![Rect::sized(
                    (x - width * align.share(), *y),
                    width,
                    font.line_height(),
                )]
            }
        }
    }
}

/// Small boxes along a straight line.
fn beads(ends: &[Position]) -> impl Iterator<Item = Rect> {
    let (x, y) = ends[0];
    let dx = ends[1].0 - x;
    let dy = ends[1].1 - y;

    let count = (dx.abs().max(dy.abs()) / 6.0).ceil().max(1.0);
    (0..=count as u32)
        .map(move |bead| f64::from(bead) / count)
        .map(move |t| Rect::around((x + t * dx, y + t * dy), 1.5))
}

impl Align {
    /// How much of the text lies to the left of its anchor.
    pub fn share(self) -> f64 {
        match self {
            Self::Left => 0.0,
            Self::Centre => 0.5,
            Self::Right => 1.0,
        }
    }
}
