//! Monte Carlo analysis of retries and backoff, beside exact theory.
//!
//! Every command is the same three steps: a [`Scenario`] goes to a [`Command`], which returns
//! [`Findings`], which [`report`] writes in any format.
//!
//! ```
//! use retrylab::{Command, Scenario};
//!
//! let scenario = Scenario::new().with("failure_rate", "40%").with("target", "99%");
//! let findings = Command::Recommend.run(&scenario)?;
//! assert_eq!(findings.summary["policy"]["attempts"], 6);
//! # Ok::<(), retrylab::Error>(())
//! ```
//!
//! Keys and values are those of the command line; `retrylab keys` lists them. The default features
//! `charts` and `cli` are needed only for [`report`]'s folder of charts and for the binary.

#![forbid(unsafe_code)]
#![warn(missing_docs)]
// Help texts and the like are declared beside what they describe, and only the command line reads them.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod duration;
mod error;
mod exact;
mod files;
pub mod findings;
mod libraries;
mod logs;
mod model;
mod progress;
pub mod report;
mod scenario;
mod sim;
mod stats;
mod study;
mod text;

pub use error::{Error, ErrorKind, Result};
pub use findings::Findings;
pub use progress::Progress;
pub use scenario::Scenario;
pub use scenario::value::Value;
pub use study::Command;

/// The manual's examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

/// Settings under which a property test tries the same cases on every run.
#[cfg(test)]
fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
