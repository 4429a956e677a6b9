//! Policies, services and jobs as validated values. Durations are seconds, infinite when unbounded.

pub mod backoff;
pub mod deadline;
pub mod fleet;
pub mod hints;
pub mod history;
pub mod policy;
pub mod service;
pub mod statuses;
pub mod task;

/// The lesser of two numbers. Unlike `f64::min` it ignores NaN, and so is one vector instruction.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The greater of two numbers; see [`lesser`].
#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
