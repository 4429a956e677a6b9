//! A plotters backend on tiny-skia. Plotters' own bitmaps leave thick lines and polygons jagged.

use super::font::Font;
use ab_glyph::Font as _;
use plotters_backend::text_anchor::HPos;
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontStyle,
};
use std::convert::Infallible;
use std::io;
use tiny_skia::{Color, FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, Transform};

/// Plotters counts in whole units, so each pixel is given several.
pub const UNITS: f64 = 10.0;

/// Plotters sizes text by its line, which is this many ems.
pub const EMS_PER_LINE: f64 = 1.24;

/// Dots to a unit: a PNG is drawn at twice the size.
const ZOOM: f64 = 2.0 / UNITS;
/// From the top of a text to its baseline, in ems, as plotters has it in SVG.
const ASCENT: f64 = 0.76;

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

pub struct Raster {
    size: (u32, u32),
    dots: Pixmap,
}

impl Raster {
    pub fn new(size: (u32, u32)) -> io::Result<Self> {
        let dots = Pixmap::new(zoomed(size.0).round() as u32, zoomed(size.1).round() as u32);
        let mut dots = dots.ok_or_else(|| io::Error::other("a chart is too large to draw"))?;
        dots.fill(Color::WHITE);
        Ok(Self { size, dots })
    }

    pub fn png(&self) -> io::Result<Vec<u8>> {
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, self.dots.width(), self.dots.height());
        encoder.set_color(png::ColorType::Rgb);

        // The next level takes four times as long, to save a quarter.
        encoder.set_deflate_compression(png::DeflateCompression::Level(1));
        encoder.set_filter(png::Filter::Up);
        let opaque: Vec<_> = self
            .dots
            .data()
            .as_chunks()
            .0
            .iter()
            .map(|&[red, green, blue, _]| [red, green, blue])
            .collect();

        let mut writer = encoder.write_header()?;
        writer.write_image_data(opaque.as_flattened())?;
        writer.finish()?;
        Ok(png)
    }

    fn draw(&mut self, path: Option<Path>, style: &impl BackendStyle, is_filled: bool) -> Drawn {
        let Some(path) = path else { return Ok(()) };
        let BackendColor {
            rgb: (red, green, blue),
            alpha,
        } = style.color();
        let mut paint = Paint::default();
        paint.set_color_rgba8(red, green, blue, (alpha * 255.0).round() as u8);
        if is_filled {
            self.dots.fill_path(
                &path,
                &paint,
                FillRule::Winding,
                Transform::identity(),
                None,
            );
        } else {
            let stroke = Stroke {
                width: zoomed(style.stroke_width()),
                line_join: LineJoin::Round,
                ..Stroke::default()
            };
            self.dots
                .stroke_path(&path, &paint, &stroke, Transform::identity(), None);
        }
        Ok(())
    }

    fn blend(&mut self, (x, y): (i64, i64), (red, green, blue): (u8, u8, u8), share: f32) {
        let width = i64::from(self.dots.width());
        let start = usize::try_from((y * width + x) * 4)
            .ok()
            .filter(|_| (0..width).contains(&x));
        let dot = start.and_then(|start| self.dots.data_mut().get_mut(start..start + 3));
        for (old, new) in dot.into_iter().flatten().zip([red, green, blue]) {
            let change = (f32::from(new) - f32::from(*old)) * share.min(1.0);
            *old = (f32::from(*old) + change + 0.5) as u8;
        }
    }
}

fn zoomed(units: impl Into<f64>) -> f32 {
    (units.into() * ZOOM) as f32
}

fn path(points: impl IntoIterator<Item = BackendCoord>) -> Option<Path> {
    let mut path = PathBuilder::new();
    for (x, y) in points {
        if path.is_empty() {
            path.move_to(zoomed(x), zoomed(y))
        } else {
            path.line_to(zoomed(x), zoomed(y))
        }
    }
    path.finish()
}

impl DrawingBackend for &mut Raster {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.blend(
            (zoomed(x) as i64, zoomed(y) as i64),
            colour.rgb,
            colour.alpha as f32,
        );
        Ok(())
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        points: I,
        style: &S,
    ) -> Drawn {
        self.draw(path(points), style, false)
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        points: I,
        style: &S,
    ) -> Drawn {
        self.draw(path(points), style, true)
    }

    fn draw_circle<S: BackendStyle>(
        &mut self,
        (x, y): BackendCoord,
        radius: u32,
        style: &S,
        is_filled: bool,
    ) -> Drawn {
        self.draw(
            PathBuilder::from_circle(zoomed(x), zoomed(y), zoomed(radius)),
            style,
            is_filled,
        )
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Drawn {
        let font = Font {
            size: style.size() / EMS_PER_LINE * ZOOM,
            bold: matches!(style.style(), FontStyle::Bold),
        };
        let before_anchor = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => font.width(text) / 2.0,
            HPos::Right => font.width(text),
        };

        let mut pen = f64::from(x) * ZOOM - before_anchor;
        let baseline = (f64::from(y) * ZOOM + ASCENT * font.size).round();
        let height = font.scale() as f32 * font.face().height_unscaled();
        for (glyph, advance) in text.chars().map(|c| font.glyph(c)) {
            let glyph = glyph.with_scale_and_position(height, (pen as f32, baseline as f32));
            if let Some(outline) = font.face().outline_glyph(glyph) {
                let corner = outline.px_bounds().min;
                let colour = style.color().rgb;
                outline.draw(|x, y, share| {
                    let x = corner.x as i64 + i64::from(x);
                    let y = corner.y as i64 + i64::from(y);
                    self.blend((x, y), colour, share);
                });
            }
            pen += advance;
        }
        Ok(())
    }
}
