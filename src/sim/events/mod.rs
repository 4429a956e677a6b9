//! Simulations in which clients affect one another, event by event in virtual time.
//!
//! Start with [`fleet`]. Its queues and tallies keep times as plain seconds, as the kernels' arrays
//! do.

mod arrivals;
pub mod batch;
mod client;
mod conditions;
pub mod contention;
mod defences;
mod event_queue;
pub mod fleet;
pub mod ledger;
mod open_requests;
mod places;
mod sample_buffer;
mod sequels;
mod server;
pub mod station_tally;
pub mod steady;
pub mod strata;
pub mod tally;
pub mod timeline;
mod wait_cache;
mod workers;
