//! Seeded engines: random streams, the reference simulator, its fast paths and event simulations.
//!
//! [`reference`] takes every key, one call at a time. [`counting`] and [`batch`] give the same
//! results faster, for the scenarios that they accept; [`requests`] and [`tasks`] pick among them.
//! [`rare`] gives only the chance of failure, where that is too small to count.

mod batch;
mod call;
mod connection;
mod counting;
pub mod events;
mod job;
mod maths;
mod outage;
pub mod python;
pub mod rare;
mod reference;
pub mod requests;
pub mod rng;
pub mod schedule;
pub mod tally;
pub mod tasks;
pub mod trace;
pub mod trials;
mod vector_rng;
