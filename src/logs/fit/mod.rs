//! From rows to a service: rates, outages and latency, each with its interval.

mod clusters;
mod drift;
mod fitted;
mod hidden;
mod incidents;
mod lengths;
mod limit;
mod load;
mod percentiles;
mod portrait;
mod requests;
#[cfg(test)]
mod round_trips;
mod slow;
mod spells;

pub use drift::{Aspect, Change, Half};
pub use fitted::{ENOUGH_TO_TELL, FateCounts, Fit, FittedOutages, Pattern};
pub use incidents::of_incidents;
pub use lengths::{histogram, lengths, rounded, total_length};
pub use limit::{FittedLimit, take_out as take_out_limit};
pub use percentiles::SeenLatency;
pub use portrait::{Flaw, Portrait};
pub use requests::of_requests;
pub use slow::Timings;
