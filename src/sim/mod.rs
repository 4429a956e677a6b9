//! Seeded engines: random streams, batch kernels and event simulations.

pub mod dice;
pub mod events;
pub mod outage;
