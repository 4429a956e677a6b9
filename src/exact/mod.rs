//! Theory: closed forms, and numerical values where there are none. It shares the model with `sim`
//! and nothing else, so their agreement is evidence.

mod band;
pub mod bounds;
mod chain;
pub mod decorrelated;
mod drift;
mod numeric;
pub mod request;
pub mod schedule;
pub mod task;
pub mod theory;
