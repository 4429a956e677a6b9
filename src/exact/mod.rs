//! Closed forms. They share the model with `sim` and nothing else, so their agreement is evidence.

pub mod bounds;
mod chain;
pub mod decorrelated;
pub mod request;
pub mod schedule;
pub mod task;
