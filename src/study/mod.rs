//! One module for each command: from a grid to typed rows, and from those to findings.
//!
//! In each, `run` is the place to start. [`command`] lists them.

mod agreement;
pub mod batch;
mod bisect;
pub mod capacity;
mod command;
pub mod contention;
mod curves;
mod definition;
pub mod evidence;
mod export;
mod fit;
#[cfg(feature = "cli")]
pub mod merge;
mod per_attempt;
pub mod recommend;
pub mod replay;
mod runs;
pub mod schedule;
pub mod simulation;
pub mod success;
pub mod sweep;
pub mod task;
pub mod textbook;

pub use command::Command;
