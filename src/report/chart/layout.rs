//! A whole chart: its title, rows of panels and legend.

use super::diagram;
use super::font::Font;
use super::legend::Legend;
use super::panel::{self, PanelLayout};
use super::shape::{Drawing, INK, MUTED};
use crate::findings::chart::{Chart, Panel};

const MARGIN: f64 = 24.0;
const ROW_GAP: f64 = 16.0;
const PANEL_GAP: f64 = 28.0;

/// Where a chart will be seen.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Medium {
    /// On its own, with its title.
    File,
    /// On a page that gives the title.
    Page,
    /// As on a page, with the panels one below the other.
    Phone,
}

pub fn lay_out(chart: &Chart, medium: Medium) -> Drawing {
    let (width, plot_height, abreast) = match (medium, chart.panels.len()) {
        (Medium::Phone, _) => (370.0, 240.0, 1),
        (Medium::File | Medium::Page, ..=1) => (900.0, 360.0, 1),
        (Medium::File | Medium::Page, 2) => (1000.0, 330.0, 2),
        (Medium::File | Medium::Page, _) => (1140.0, 300.0, 3),
    };
    let margin = if medium == Medium::File { MARGIN } else { 4.0 };
    let inner = width - 2.0 * margin;
    let mut drawing = Drawing::new(&chart.title, width);

    let mut top = margin;
    if medium == Medium::File {
        top = drawing.paragraph(&chart.title, Font::TITLE, INK, (margin, top), inner);
        top += 4.0;
        top = drawing.paragraph(&chart.subtitle, Font::LABEL, MUTED, (margin, top), inner);
        top += ROW_GAP;
    }

    top = diagram::draw(&chart.diagram, (margin, top), inner, &mut drawing);

    let shared = Legend::shared(&chart.panels);
    let row = PanelRow {
        left: margin,
        panel_width: (inner + PANEL_GAP) / abreast as f64 - PANEL_GAP,
        plot_height,
        has_legends: shared.is_none(),
    };
    for (index, panels) in chart.panels.chunks(abreast).enumerate() {
        if index > 0 {
            top += ROW_GAP;
        }
        top = row.draw(panels, top, &mut drawing);
    }

    if let Some(legend) = shared {
        top = legend.draw((margin, top), inner, &mut drawing);
    }
    drawing.height = (top + margin).ceil();
    drawing
}

/// Panels side by side, with their plots level.
struct PanelRow {
    left: f64,
    panel_width: f64,
    plot_height: f64,
    has_legends: bool,
}

impl PanelRow {
    /// Returns where it ends.
    fn draw(&self, panels: &[Panel], top: f64, drawing: &mut Drawing) -> f64 {
        let left = |place: usize| self.left + place as f64 * (self.panel_width + PANEL_GAP);
        let height = panels
            .iter()
            .map(|panel| panel::plot_height(panel, self.plot_height))
            .fold(0.0, f64::max);
        let lay_out =
            |(place, panel)| PanelLayout::new(panel, left(place), self.panel_width, height);
        let layouts: Vec<_> = panels.iter().enumerate().map(lay_out).collect();
        let plot_top = top
            + layouts
                .iter()
                .map(PanelLayout::head_room)
                .fold(0.0, f64::max);

        let mut lowest = top;
        for (place, layout) in layouts.into_iter().enumerate() {
            let mut bottom = layout.draw(top, plot_top, drawing);
            if self.has_legends {
                let legend = Legend::of(&panels[place..=place]);
                bottom = legend.draw((left(place), bottom), self.panel_width, drawing);
            }
            lowest = lowest.max(bottom);
        }
        lowest
    }
}
