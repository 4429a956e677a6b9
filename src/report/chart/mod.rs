//! Charts. Each is laid out once as shapes, which plotters then draws as SVG or PNG.

mod diagram;
mod extent;
mod font;
mod frame;
mod layout;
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

pub use layout::{Medium, lay_out};
