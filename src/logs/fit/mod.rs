//! From rows to a service: rates, outages and latency, each with its interval.

mod clusters;
mod fitted;
mod incidents;
mod lengths;
mod requests;
#[cfg(test)]
mod round_trips;

pub use fitted::{FateCounts, Fit, FittedOutages, Pattern};
pub use incidents::of_incidents;
pub use lengths::{lengths, total_length};
pub use requests::of_requests;
