//! The key to the series, below the plots.

use super::font::Font;
use super::series::{LINE_WIDTH, marker};
use super::shape::{Align, Drawing, INK, Position, Primitive, Rect, colour};
use crate::findings::chart::{Panel, Series, Style};

const FONT: Font = Font::SMALL;
const SWATCH: f64 = 26.0;
const SWATCH_GAP: f64 = 6.0;
const ENTRY_GAP: f64 = 20.0;

/// For each label, the series that bear it.
pub struct Legend<'a>(Vec<Vec<&'a Series>>);

impl<'a> Legend<'a> {
    pub fn of(panels: &'a [Panel]) -> Self {
        let mut entries: Vec<Vec<&Series>> = Vec::new();
        let all = panels.iter().flat_map(|panel| &panel.series);
        for series in all.filter(|series| !series.label.is_empty()) {
            let known = entries
                .iter_mut()
                .find(|entry| entry[0].label == series.label);
            match known {
                // The series drawn last lies on top, so its colour is the one to give.
                Some(entry) => entry.insert(0, series),
                None => entries.push(vec![series]),
            }
        }

        entries.sort_by_key(|entry| entry[0].colour);
        Self(entries)
    }

    /// One legend for all the panels, unless a colour means different things in them.
    pub fn shared(panels: &'a [Panel]) -> Option<Self> {
        let has =
            |panel: &Panel, is_sought: &dyn Fn(&Series) -> bool| panel.series.iter().any(is_sought);
        let is_clear = |series: &Series| {
            let same_colour =
                |other: &Series| other.colour == series.colour && !other.label.is_empty();
            let same_label = |other: &Series| other.label == series.label;
            let agrees = |panel| has(panel, &same_colour) == has(panel, &same_label);
            series.label.is_empty() || panels.iter().all(agrees)
        };

        panels
            .iter()
            .flat_map(|panel| &panel.series)
            .all(is_clear)
            .then(|| Self::of(panels))
    }

    /// Returns where it ends.
    pub fn draw(&self, (left, top): Position, width: f64, drawing: &mut Drawing) -> f64 {
        let labels: Vec<_> = self
            .0
            .iter()
            .map(|entry| FONT.wrap(&entry[0].label, width - SWATCH - SWATCH_GAP, 3))
            .collect();
        let span = |lines: &Vec<String>| FONT.widest(lines) + SWATCH + SWATCH_GAP + ENTRY_GAP;

        // Entries that take several lines stand in columns.
        let is_one_line = labels.iter().map(span).sum::<f64>() <= width + ENTRY_GAP;
        let column = if is_one_line {
            0.0
        } else {
            labels.iter().map(span).fold(0.0, f64::max)
        };
        let mut x = left;
        let mut y = top + 12.0;
        let mut bottom = top;

        for (entry, lines) in self.0.iter().zip(&labels) {
            if x > left && x + span(lines).max(column) > left + width + ENTRY_GAP {
                x = left;
                y = bottom + 3.0;
            }

            let middle = (x, y + FONT.line_height() / 2.0);
            for series in entry.iter().filter(|own| own.colour == entry[0].colour) {
                drawing.shapes.extend(swatch(series, middle));
            }

            let text_at = (x + SWATCH + SWATCH_GAP, y);
            bottom = bottom.max(drawing.lines(lines, FONT, INK, text_at, Align::Left));
            x += span(lines).max(column);
        }
        bottom
    }
}

fn swatch(series: &Series, (x, y): Position) -> Vec<Primitive> {
    let ends = vec![(x, y), (x + SWATCH, y)];
    let middle = (x + SWATCH / 2.0, y);
    let colour = colour(series.colour);
    match series.style {
        Style::Points => vec![marker(series.colour, middle, 4.0)],
        Style::Bars | Style::Stacked => vec![Primitive::Area(
            Rect::around(middle, 6.0).corners(),
            colour,
            1.0,
        )],
        _ if series.points.len() == 1 => vec![marker(series.colour, middle, 4.0)],
        Style::Line | Style::Steps => vec![Primitive::Line(ends, colour, LINE_WIDTH)],
        Style::Dashed => vec![Primitive::Dashes(ends, colour, LINE_WIDTH)],
        Style::LineAndPoints => vec![
            Primitive::Line(ends, colour, LINE_WIDTH),
            marker(series.colour, middle, 4.0),
        ],
    }
}
