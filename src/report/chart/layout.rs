//! A whole chart: its title, rows of panels and legend.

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
        (_, ..=1) => (900.0, 360.0, 1),
        (_, 2) => (1000.0, 330.0, 2),
        _ => (1140.0, 300.0, 3),
    };
    let margin = if medium == Medium::File { MARGIN } else { 4.0 };
    let (mut drawing, inner, mut top) = (
        Drawing::new(&chart.title, width),
        width - 2.0 * margin,
        margin,
    );
    if medium == Medium::File {
        top = drawing.paragraph(&chart.title, Font::TITLE, INK, (margin, top), inner) + 4.0;
        top =
            drawing.paragraph(&chart.subtitle, Font::LABEL, MUTED, (margin, top), inner) + ROW_GAP;
    }
    let shared = Legend::shared(&chart.panels);
    let panel_width = (inner + PANEL_GAP) / abreast as f64 - PANEL_GAP;
    let row = PanelRow {
        left: margin,
        panel_width,
        plot_height,
        has_legends: shared.is_none(),
    };
    for (index, panels) in chart.panels.chunks(abreast).enumerate() {
        top = row.draw(
            panels,
            top + if index > 0 { ROW_GAP } else { 0.0 },
            &mut drawing,
        );
    }
    drawing.height = (shared.map_or(top, |legend| {
        legend.draw((margin, top), inner, &mut drawing)
    }) + margin)
        .ceil();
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
        let plan = |(place, panel)| PanelLayout::new(panel, left(place), self.panel_width, height);
        let plans: Vec<_> = panels.iter().enumerate().map(plan).collect();
        let plot_top = top + plans.iter().map(PanelLayout::head_room).fold(0.0, f64::max);
        let bottoms = plans.into_iter().enumerate().map(|(place, plan)| {
            let bottom = plan.draw(top, plot_top, drawing);
            let own = if self.has_legends {
                &panels[place..=place]
            } else {
                &[]
            };
            Legend::of(own).draw((left(place), bottom), self.panel_width, drawing)
        });
        bottoms.fold(top, f64::max)
    }
}
