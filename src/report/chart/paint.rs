//! Drawing shapes with plotters, as SVG and as PNG.

use super::font::FAMILY;
use super::raster::{EMS_PER_LINE, Raster, UNITS};
use super::shape::{Align, Drawing, Position, Primitive};
use crate::report::view::printable;
use askama::filters::{Html, escape};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::io;

impl Drawing {
    pub fn svg(&self) -> io::Result<String> {
        let mut svg = String::new();
        let (across, down) = self.size();
        self.paint(SVGBackend::with_string(&mut svg, (across, down)))?;

        // Plotters' own opening tag would show each unit as a pixel.
        let shapes = svg.split_once('\n').map_or("", |(_, shapes)| shapes);
        let Ok(title) = escape(printable(&self.title), Html);
        let Self { width, height, .. } = self;
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {across} {down}\" role=\"img\" aria-label=\"{title}\" \
             stroke-linejoin=\"round\">\n<rect width=\"100%\" height=\"100%\" \
             fill=\"#FFFFFF\"/>\n{shapes}"
        ))
    }

    pub fn png(&self) -> io::Result<Vec<u8>> {
        let mut raster = Raster::new(self.size())?;
        self.paint(&mut raster)?;
        raster.png()
    }

    fn size(&self) -> (u32, u32) {
        (length(self.width), length(self.height))
    }

    fn paint(&self, backend: impl DrawingBackend) -> io::Result<()> {
        let area = backend.into_drawing_area();
        let painted = self.shapes.iter().try_for_each(|shape| match shape {
            Primitive::Line(points, colour, width) => area.draw(&PathElement::new(
                path(points),
                colour.stroke_width(length(*width)),
            )),
            Primitive::Dashes(points, colour, width) => {
                let style = colour.stroke_width(length(*width));
                area.draw(&DashedPathElement::new(
                    path(points),
                    length(6.0),
                    length(4.0),
                    style,
                ))
            }
            Primitive::Area(points, colour, opacity) => {
                area.draw(&Polygon::new(path(points), colour.mix(*opacity)))
            }
            Primitive::Disc(centre, colour, radius) => area.draw(&Circle::new(
                point(*centre),
                length(*radius),
                colour.filled(),
            )),
            Primitive::Ring(centre, colour, radius) => area.draw(&Circle::new(
                point(*centre),
                length(*radius),
                colour.stroke_width(length(1.5)),
            )),
            Primitive::Text {
                text,
                at: (x, y),
                align,
                font,
                colour,
            } => {
                let weight = if font.bold {
                    FontStyle::Bold
                } else {
                    FontStyle::Normal
                };
                let style = FontDesc::new(FAMILY.into(), font.size * UNITS * EMS_PER_LINE, weight)
                    .color(colour);
                let anchor = match align {
                    Align::Left => HPos::Left,
                    Align::Centre => HPos::Center,
                    Align::Right => HPos::Right,
                };
                let top = y + (font.line_height() - 0.8 * font.size) / 2.0;
                area.draw_text(
                    text,
                    &style.pos(Pos::new(anchor, VPos::Top)),
                    point((*x, top)),
                )
            }
        });

        painted
            .and_then(|()| area.present())
            .map_err(|error| io::Error::other(error.to_string()))
    }
}

fn length(pixels: f64) -> u32 {
    (pixels * UNITS).round() as u32
}

fn point((x, y): Position) -> (i32, i32) {
    (length(x) as i32, length(y) as i32)
}

fn path(points: &[Position]) -> Vec<(i32, i32)> {
    points.iter().copied().map(point).collect()
}
