//! One panel: its frame, ticks and labels, around the series and marks.

use super::font::Font;
use super::frame::Frame;
use super::shape::{Align, Drawing, GRID, INK, MUTED, Rect};
use super::ticks::Tick;
use super::{extent, marks, series};
use crate::findings::chart::{Panel, Scale};

const TICK_GAP: f64 = 7.0;
/// Room for half of the last label on the horizontal axis.
const RIGHT_MARGIN: f64 = 12.0;
const TALLEST_PLOT: f64 = 1400.0;

/// A panel with everything settled but how far down it stands.
pub struct PanelLayout<'a> {
    panel: &'a Panel,
    frame: Frame<'a>,
    left: f64,
    y_label: Vec<String>,
    y_ticks: Vec<(f64, Vec<String>)>,
    captions: Vec<marks::Caption>,
}

impl<'a> PanelLayout<'a> {
    pub fn new(panel: &'a Panel, left: f64, width: f64, height: f64) -> Self {
        let (x, y, bar_gap) = extent::rulers(panel);
        let y_ticks = match y.categories() {
            Some(names) => named_ticks(names, height, Font::SMALL.line_height(), |pitch| {
                (width * 0.36, (pitch / Font::SMALL.line_height()) as usize)
            }),
            None => one_line(y.ticks(height, |_| 42.0)),
        };

        let widths = y_ticks.iter().map(|(_, lines)| Font::SMALL.widest(lines));
        let indent = widths.fold(12.0, f64::max).ceil() + TICK_GAP;
        let spare = match y.categories() {
            Some(_) => RIGHT_MARGIN.max(series::room_for_values(panel, &x)),
            None => RIGHT_MARGIN,
        };
        let corner = ((left + indent).round(), 0.0);
        let area = Rect::sized(corner, (width - indent - spare).round(), height);

        let mut frame = Frame {
            x,
            y,
            area,
            bar_pitch: 0.0,
        };
        frame.bar_pitch = if frame.is_flat() {
            frame.y.share_of_span(bar_gap) * height
        } else {
            frame.x.share_of_span(bar_gap) * frame.width()
        };

        let y_label = Font::LABEL.wrap(&panel.y.label, width, 3);
        let captions = marks::captions(&panel.marks, &frame);
        Self {
            panel,
            frame,
            left,
            y_label,
            y_ticks,
            captions,
        }
    }

    /// The height of all that stands above the plot.
    pub fn head_room(&self) -> f64 {
        self.y_label.len() as f64 * Font::LABEL.line_height()
            + marks::height(&self.captions).max(4.0)
            + 6.0
    }

    /// Returns where the panel ends.
    pub fn draw(mut self, top: f64, plot_top: f64, drawing: &mut Drawing) -> f64 {
        let corner = (self.frame.area.left, plot_top);
        self.frame.area = Rect::sized(corner, self.frame.width(), self.frame.height());
        let Self { panel, frame, .. } = &self;
        let area = frame.area;

        let label_at = (self.left, top);
        drawing.lines(&self.y_label, Font::LABEL, INK, label_at, Align::Left);
        marks::draw_spans(&panel.marks, frame, drawing);
        self.draw_y_ticks(drawing);
        let bottom = self.draw_x_ticks(drawing);

        let first_of_data = drawing.shapes.len();
        let baseline = vec![(area.left, area.bottom), (area.right, area.bottom)];
        drawing.line(baseline, MUTED, 1.0);
        series::draw(&panel.series, frame, drawing);
        marks::draw(&panel.marks, &self.captions, frame, first_of_data, drawing);

        let label = Font::LABEL.wrap(&panel.x.label, frame.width(), 3);
        let label_at = (area.left + frame.width() / 2.0, bottom + 4.0);
        drawing.lines(&label, Font::LABEL, INK, label_at, Align::Centre)
    }

    fn draw_y_ticks(&self, drawing: &mut Drawing) {
        let area = self.frame.area;
        let has_flat_bars = self.frame.is_flat() && self.frame.bar_pitch != 0.0;

        for (value, lines) in &self.y_ticks {
            let (_, y) = self.frame.at(0.0, *value);
            if !has_flat_bars {
                drawing.line(vec![(area.left, y), (area.right, y)], GRID, 1.0);
            }

            let top = y - lines.len() as f64 * Font::SMALL.line_height() / 2.0;
            let at = (area.left - TICK_GAP, top);
            drawing.lines(lines, Font::SMALL, MUTED, at, Align::Right);
        }
    }

    fn x_ticks(&self) -> Vec<(f64, Vec<String>)> {
        let Frame { x, .. } = &self.frame;
        let length = self.frame.width();
        if let Some(names) = x.categories() {
            let least_pitch = Font::SMALL.widest(names).min(40.0) + 8.0;
            return named_ticks(names, length, least_pitch, |pitch| (pitch - 6.0, 4));
        }

        let least_room = if x.axis.scale == Scale::Whole {
            0.0
        } else {
            56.0
        };
        let room = |label: &str| (Font::SMALL.width(label) + 22.0).max(least_room);
        one_line(x.ticks(length, room))
    }

    /// Returns where their labels end.
    fn draw_x_ticks(&self, drawing: &mut Drawing) -> f64 {
        let area = self.frame.area;
        let top = area.bottom + 8.0;
        let mut bottom = top;
        let mut taken = f64::MIN;

        for (value, lines) in self.x_ticks() {
            let (x, _) = self.frame.at(value, 0.0);
            if self.frame.x.categories().is_none() {
                drawing.line(vec![(x, area.top), (x, area.bottom)], GRID, 1.0);
                drawing.line(vec![(x, area.bottom), (x, area.bottom + 4.0)], MUTED, 1.0);
            }

            // A label that is pushed in from the edge may reach its neighbour, and is then left
            // out.
            let half = Font::SMALL.widest(&lines) / 2.0;
            let x = x
                .min(area.right + RIGHT_MARGIN - half)
                .max(self.left + half);
            if x - half < taken {
                continue;
            }
            taken = x + half;
            let end = drawing.lines(&lines, Font::SMALL, MUTED, (x, top), Align::Centre);
            bottom = bottom.max(end);
        }
        bottom
    }
}

/// The height that a plot needs: the usual one, unless it has a line for each category.
pub fn plot_height(panel: &Panel, usual: f64) -> f64 {
    let Scale::Categories(names) = &panel.y.scale else {
        return usual;
    };
    let categories = names.len();
    let abreast = panel
        .series
        .iter()
        .filter(|series| series::takes_a_lane(series, &panel.series))
        .count();
    let pitch = (abreast as f64 * 22.0).max(if categories > 16 { 22.0 } else { 36.0 });
    (pitch * categories as f64).clamp(72.0, TALLEST_PLOT)
}

/// Every name, or every so many if they would crowd. `space` gives the width and lines of a name
/// from its pitch.
fn named_ticks(
    names: &[String],
    length: f64,
    least_pitch: f64,
    space: impl Fn(f64) -> (f64, usize),
) -> Vec<(f64, Vec<String>)> {
    let pitch = length / names.len().max(1) as f64;
    let stride = (least_pitch / pitch).ceil().max(1.0);
    let (width, lines) = space(pitch * stride);
    let shown = names.iter().enumerate().step_by(stride as usize);
    shown
        .map(|(place, name)| {
            (
                place as f64,
                Font::SMALL.wrap(name, width, lines.clamp(1, 4)),
            )
        })
        .collect()
}

fn one_line(ticks: Vec<Tick>) -> Vec<(f64, Vec<String>)> {
    ticks
        .into_iter()
        .map(|(value, label)| (value, vec![label]))
        .collect()
}
