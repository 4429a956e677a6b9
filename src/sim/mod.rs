//! Seeded engines: random streams, batch kernels and event simulations.

mod batch;
mod counting;
pub mod dice;
mod draws;
pub mod events;
mod maths;
pub mod outage;
pub mod python;
pub mod requests;
mod simd;
pub mod tasks;
pub mod trace;
pub mod trials;
pub mod waits;
