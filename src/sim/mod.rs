//! Seeded engines: random streams, the reference simulator, its fast paths and event simulations.
//!
//! [`reference`] takes every key, one call at a time. [`counting`] and [`batch`] give the same
//! results faster, for the scenarios that they accept; [`requests`] and [`tasks`] pick among them.

mod batch;
mod call;
mod counting;
pub mod events;
mod maths;
mod outage;
pub mod python;
mod reference;
pub mod requests;
pub mod rng;
pub mod schedule;
mod simd;
pub mod tally;
pub mod tasks;
pub mod trace;
pub mod trials;
mod vector_rng;
