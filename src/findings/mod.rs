//! What a command found, as data that knows no output format.
//!
//! A study works on typed rows. They become a [`table::Table`] of named columns only at the end,
//! for the formats to write.

pub mod chart;
pub(crate) mod inputs;
pub(crate) mod results;
pub mod table;
pub(crate) mod typed;
mod whole;

pub use typed::TypedRow;
pub use whole::{Findings, Listing};
