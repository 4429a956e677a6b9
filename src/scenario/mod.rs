//! What the user asks about: keys and their values, and the grid of rows that they span.
//!
//! Text comes in as a [`Scenario`], from flags or a file. [`bind`] checks it against one command
//! and finds each key by its name, for the last time. From there on a [`grid::Row`] gives each
//! key's value in the key's own type, and [`build`] makes the model's values from those.

mod at_its_word;
mod bind;
mod build;
mod defences;
mod dependent;
pub mod dimension;
mod file;
mod fleet;
mod given;
pub mod grid;
pub mod key;
pub mod keys;
pub mod kind;
mod layers;
mod limit;
mod list;
pub mod parse;
mod record;
pub mod system;
pub mod typed;
mod unused;
pub mod uses;
pub mod value;

pub use given::Scenario;
