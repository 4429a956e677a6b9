//! Charts. Each is laid out once as shapes, which plotters then draws as SVG or PNG.

mod extent;
mod font;
mod legend;
mod marks;
mod paint;
mod panel;
mod raster;
mod ruler;
mod series;
mod shape;
#[cfg(test)]
mod tests;
mod ticks;

use crate::findings::chart::{Chart, Panel};
use font::Font;
use legend::Legend;
pub use shape::Drawing;
use shape::{INK, MUTED};

const MARGIN: f64 = 24.0;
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
    let (width, margin, plot_height, abreast) = match (medium, chart.panels.len()) {
        (Medium::Phone, _) => (400.0, 4.0, 240.0, 1),
        (_, ..=1) => (900.0, MARGIN, 360.0, 1),
        (_, 2) => (1000.0, MARGIN, 330.0, 2),
        _ => (1140.0, MARGIN, 300.0, 3),
    };
    let margin = if medium == Medium::File { margin } else { 4.0 };
    let (mut drawing, inner) = (Drawing::new(&chart.title, width), width - 2.0 * margin);
    let mut top = margin;
    if medium == Medium::File {
        top = drawing.paragraph(&chart.title, Font::TITLE, INK, (margin, top), inner) + 4.0;
        top = drawing.paragraph(&chart.subtitle, Font::LABEL, MUTED, (margin, top), inner) + 16.0;
    }
    let shared = Legend::shared(&chart.panels);
    let panel_width = (inner + PANEL_GAP) / abreast as f64 - PANEL_GAP;
    for (index, row) in chart.panels.chunks(abreast).enumerate() {
        top += if index > 0 { 16.0 } else { 0.0 };
        let left = |place: usize| margin + place as f64 * (panel_width + PANEL_GAP);
        let plan = |(place, panel): (usize, _)| panel::Plan::new(panel, left(place), panel_width, plot_height);
        let plans: Vec<_> = row.iter().enumerate().map(plan).collect();
        let plot_top = top + plans.iter().map(panel::Plan::head_room).fold(0.0, f64::max);
        let row_top = top;
        for (place, (plan, panel)) in plans.into_iter().zip(row).enumerate() {
            let mut bottom = plan.draw(row_top, plot_top, &mut drawing);
            if shared.is_none() {
                bottom = Legend::of(std::slice::from_ref::<Panel>(panel)).draw(
                    (left(place), bottom),
                    panel_width,
                    &mut drawing,
                );
            }
            top = top.max(bottom);
        }
    }
    drawing.height = (shared.map_or(top, |legend| legend.draw((margin, top), inner, &mut drawing)) + margin).ceil();
    drawing
}
