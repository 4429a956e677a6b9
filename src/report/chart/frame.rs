//! A plot's area and its two axes.

use super::ruler::Ruler;
use super::shape::{Position, Rect};
use crate::findings::chart::Point;

/// Where values lie in the drawing.
pub struct Frame<'a> {
    pub x: Ruler<'a>,
    pub y: Ruler<'a>,
    pub area: Rect,
    /// The distance between neighbouring bars, in pixels.
    pub bar_pitch: f64,
}

impl Frame<'_> {
    pub fn at(&self, x: f64, y: f64) -> Position {
        let down = if self.is_flat() {
            self.y.share(y)
        } else {
            1.0 - self.y.share(y)
        };
        (
            self.area.left + self.x.share(x) * self.width(),
            self.area.top + down * self.height(),
        )
    }

    /// Whether categories run down the side, and values across.
    pub fn is_flat(&self) -> bool {
        self.y.categories().is_some()
    }

    /// A point's place along the axis that bars stand on, and its value.
    pub fn along_and_value(&self, point: &Point) -> (f64, f64) {
        if self.is_flat() {
            (point.y, point.x)
        } else {
            (point.x, point.y)
        }
    }

    /// The axis that bars stand on, and the axis of their values.
    pub fn base_and_rise(&self) -> (&Ruler<'_>, &Ruler<'_>) {
        if self.is_flat() {
            (&self.y, &self.x)
        } else {
            (&self.x, &self.y)
        }
    }

    pub fn shows(&self, point: &Point) -> bool {
        self.x.shows(point.x) && self.y.shows(point.y)
    }

    pub fn width(&self) -> f64 {
        self.area.right - self.area.left
    }

    pub fn height(&self) -> f64 {
        self.area.bottom - self.area.top
    }
}
