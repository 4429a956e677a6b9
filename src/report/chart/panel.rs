//! One panel: its frame, ticks and labels, around the series and marks.

use super::font::Font;
use super::frame::Frame;
use super::shape::{Align, Drawing, GRID, INK, MUTED, Primitive, Rect};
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
        let labels = y_ticks.iter().flat_map(|(_, lines)| lines);
        let indent = labels
            .map(|line| Font::SMALL.width(line))
            .fold(12.0, f64::max)
            .ceil()
            + TICK_GAP;
        let spare = RIGHT_MARGIN.max(if y.categories().is_some() {
            series::room_for_values(panel, &x)
        } else {
            0.0
        });
        let area = Rect::sized(
            ((left + indent).round(), 0.0),
            (width - indent - spare).round(),
            height,
        );
        let mut frame = Frame {
            x,
            y,
            area,
            bar_pitch: 0.0,
        };
        frame.bar_pitch = match frame.is_flat() {
            true => frame.y.share_of_span(bar_gap) * height,
            false => frame.x.share_of_span(bar_gap) * frame.width(),
        };
        let (y_label, captions) = (
            Font::LABEL.wrap(&panel.y.label, width, 3),
            marks::captions(&panel.marks, &frame),
        );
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
        self.frame.area = Rect::sized(
            (self.frame.area.left, plot_top),
            self.frame.width(),
            self.frame.height(),
        );
        let (frame, area) = (&self.frame, self.frame.area);
        drawing.lines(
            &self.y_label,
            Font::LABEL,
            INK,
            (self.left, top),
            Align::Left,
        );
        marks::draw_spans(&self.panel.marks, frame, drawing);
        self.draw_y_ticks(drawing);
        let bottom = self.draw_x_ticks(drawing);
        let first_of_data = drawing.shapes.len();
        drawing.shapes.push(Primitive::Line(
            vec![(area.left, area.bottom), (area.right, area.bottom)],
            MUTED,
            1.0,
        ));
        series::draw(&self.panel.series, frame, drawing);
        marks::draw(
            &self.panel.marks,
            &self.captions,
            frame,
            first_of_data,
            drawing,
        );
        let label = Font::LABEL.wrap(&self.panel.x.label, frame.width(), 3);
        drawing.lines(
            &label,
            Font::LABEL,
            INK,
            (area.left + frame.width() / 2.0, bottom + 4.0),
            Align::Centre,
        )
    }

    fn draw_y_ticks(&self, drawing: &mut Drawing) {
        let area = self.frame.area;
        for (value, lines) in &self.y_ticks {
            let y = self.frame.at(0.0, *value).1;
            if !self.frame.is_flat() || self.frame.bar_pitch == 0.0 {
                drawing.shapes.push(Primitive::Line(
                    vec![(area.left, y), (area.right, y)],
                    GRID,
                    1.0,
                ));
            }
            let top = y - lines.len() as f64 * Font::SMALL.line_height() / 2.0;
            drawing.lines(
                lines,
                Font::SMALL,
                MUTED,
                (area.left - TICK_GAP, top),
                Align::Right,
            );
        }
    }

    /// Returns where their labels end.
    fn draw_x_ticks(&self, drawing: &mut Drawing) -> f64 {
        let (frame, area) = (&self.frame, self.frame.area);
        let ticks = match frame.x.categories() {
            Some(names) => {
                let widest = names
                    .iter()
                    .map(|name| Font::SMALL.width(name))
                    .fold(0.0, f64::max);
                named_ticks(names, frame.width(), widest.min(40.0) + 8.0, |pitch| {
                    (pitch - 6.0, 4)
                })
            }
            None => one_line(frame.x.ticks(frame.width(), |label| {
                (Font::SMALL.width(label) + 22.0).max(if frame.x.axis.scale == Scale::Whole {
                    0.0
                } else {
                    56.0
                })
            })),
        };
        let mut taken = f64::MIN;
        ticks
            .iter()
            .fold(area.bottom + 8.0, |bottom, (value, lines)| {
                let x = frame.at(*value, 0.0).0;
                if frame.x.categories().is_none() {
                    drawing.shapes.push(Primitive::Line(
                        vec![(x, area.top), (x, area.bottom)],
                        GRID,
                        1.0,
                    ));
                    drawing.shapes.push(Primitive::Line(
                        vec![(x, area.bottom), (x, area.bottom + 4.0)],
                        MUTED,
                        1.0,
                    ));
                }
                let half = lines
                    .iter()
                    .map(|line| Font::SMALL.width(line))
                    .fold(0.0, f64::max)
                    / 2.0;
                let x = x
                    .min(area.right + RIGHT_MARGIN - half)
                    .max(self.left + half);
                // A label that was pushed in from the edge may reach its neighbour.
                if x - half < taken {
                    return bottom;
                }
                taken = x + half;
                bottom.max(drawing.lines(
                    lines,
                    Font::SMALL,
                    MUTED,
                    (x, area.bottom + 8.0),
                    Align::Centre,
                ))
            })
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

/// Every name, or every so many if they would crowd. `space` gives the width and lines of a name from its pitch.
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
