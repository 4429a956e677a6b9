//! Simulations in which clients affect one another, event by event in virtual time.

mod agenda;
mod arrivals;
mod conditions;
pub mod contention;
mod defences;
pub mod fleet;
mod request;
mod server;
pub mod tally;
mod workers;
