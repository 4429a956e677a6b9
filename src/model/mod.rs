//! Policies, services and jobs as validated values, and the life of one request.
//!
//! Start with [`request`]: it alone knows the order of events in a request. [`backoff`], [`hints`]
//! and [`deadline`] hold the arithmetic of a wait, without branches, so that the vector kernels
//! share it too.

pub mod backoff;
pub mod builder;
pub mod deadline;
pub mod defences;
pub mod fleet;
pub mod hints;
pub mod history;
pub mod ladder;
pub mod latency;
pub mod policy;
pub mod ranges;
pub mod rate_limit;
pub mod recording;
pub mod request;
pub mod service;
pub mod status;
pub mod task;
pub mod ties;
pub mod units;
