//! The embedded font, and measuring text in it.

use crate::report::view::printable;
use ab_glyph::{Font as _, FontRef, GlyphId};
use std::sync::LazyLock;
use textwrap::core::Fragment;

/// What a viewer of an SVG should use; none of them is wider than the first.
pub const FAMILY: &str = "DejaVu Sans,Verdana,Arial,sans-serif";

static FACES: LazyLock<[FontRef<'static>; 2]> = LazyLock::new(|| {
    [dejavu::sans::regular(), dejavu::sans::bold()]
        .map(|bytes| FontRef::try_from_slice(bytes).expect("a valid font"))
});

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Font {
    /// Pixels to the em.
    pub size: f64,
    pub bold: bool,
}

impl Font {
    pub const TITLE: Self = Self {
        size: 18.0,
        bold: true,
    };
    pub const LABEL: Self = Self {
        size: 13.0,
        bold: false,
    };
    pub const SMALL: Self = Self {
        size: 12.0,
        bold: false,
    };

    pub fn face(self) -> &'static FontRef<'static> {
        &FACES[usize::from(self.bold)]
    }

    /// Pixels to each of the font's own units.
    pub fn scale(self) -> f64 {
        self.size / f64::from(self.face().units_per_em().unwrap_or(2048.0))
    }

    pub fn line_height(self) -> f64 {
        (self.size * 1.35).round()
    }

    /// A character's glyph, and the width that it takes.
    pub fn glyph(self, c: char) -> (GlyphId, f64) {
        match self.face().glyph_id(c) {
            // A viewer takes it from another font, in which it may be square.
            missing @ GlyphId(0) => (missing, self.size),
            glyph => (
                glyph,
                f64::from(self.face().h_advance_unscaled(glyph)) * self.scale(),
            ),
        }
    }

    pub fn width(self, text: &str) -> f64 {
        text.chars().map(|c| self.glyph(c).1).sum()
    }

    /// The width of the widest line; 0 if there is none.
    pub fn widest(self, lines: &[String]) -> f64 {
        lines
            .iter()
            .map(|line| self.width(line))
            .fold(0.0, f64::max)
    }

    /// One printable line within a width, with its middle left out if need be: names often differ
    /// only at the end.
    pub fn shorten(self, text: &str, width: f64) -> String {
        let text = printable(text);
        if self.width(&text) <= width {
            return text;
        }

        let half = |chars: &mut dyn Iterator<Item = char>| -> Vec<char> {
            let mut room = (width - self.width("…")) / 2.0;
            let fits = |c: &char| {
                room -= self.glyph(*c).1;
                room >= 0.0
            };
            chars.take_while(fits).collect()
        };

        let start = half(&mut text.chars());
        let mut end = half(&mut text.chars().rev());
        end.reverse();
        start.into_iter().chain(['…']).chain(end).collect()
    }

    /// At most `most` printable lines within a width.
    pub fn wrap(self, text: &str, width: f64, most: usize) -> Vec<String> {
        let text = printable(text);
        let words: Vec<_> = text
            .split_whitespace()
            .map(|word| Word(word, self))
            .collect();
        let lines = textwrap::wrap_algorithms::wrap_first_fit(&words, &[width]);
        let mut lines: Vec<_> = lines
            .iter()
            .filter(|line| !line.is_empty())
            .map(|line| line.iter().map(|word| word.0).collect::<Vec<_>>().join(" "))
            .collect();

        if lines.len() > most {
            let rest = lines.split_off(most - 1).join(" ");
            lines.push(rest);
        }

        lines.iter().map(|line| self.shorten(line, width)).collect()
    }
}

#[derive(Debug)]
struct Word<'a>(&'a str, Font);

impl Fragment for Word<'_> {
    fn width(&self) -> f64 {
        self.1.width(self.0)
    }

    fn whitespace_width(&self) -> f64 {
        self.1.width(" ")
    }

    fn penalty_width(&self) -> f64 {
        0.0
    }
}
