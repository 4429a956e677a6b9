//! Monte Carlo analysis of retries and backoff, beside exact theory.
//!
//! Build a [`Policy`] and a [`Service`], and a [`Simulation`] tells what becomes of their requests:
//!
//! ```
//! use retrylab::{Policy, Service, Simulation};
//! use std::time::Duration;
//!
//! let policy = Policy::builder().attempts(3).base_delay(Duration::from_millis(500)).build()?;
//! let service = Service::builder().failure_rate(0.4).build()?;
//! let row = Simulation::new().requests(&policy, &service)?;
//! assert_eq!(row.success.best().to_string(), "93.6%");
//! # Ok::<(), retrylab::Error>(())
//! ```
//!
//! Every command of the binary is three steps: a [`Scenario`] goes to a [`Command`], which returns
//! [`Findings`], which give typed [`rows`] and which [`report`] writes in any format.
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
// Help texts are declared beside what they describe, and only the command line reads them.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

mod api;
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
mod simd;
mod stats;
mod study;
mod text;

pub use error::{Error, ErrorKind, Result};
pub use exact::bounds::WorstCase;
pub use exact::theory::NoTheory;
pub use findings::Findings;
pub use model::backoff::{CapOrder, Growth, Jitter};
pub use model::builder::{PolicyBuilder, ServiceBuilder, TaskBuilder};
pub use model::deadline::DeadlineRule;
pub use model::hints::{HintRule, LongHint};
pub use model::policy::Policy;
pub use model::service::Service;
pub use model::status::Status;
pub use model::task::Task;
pub use model::units::{Seconds, Share};
pub use progress::Progress;
pub use scenario::Scenario;
pub use scenario::value::Value;
pub use study::Command;
pub use study::simulation::Simulation;
pub use study::success::Standing;

/// The rows of each command, as structs. [`Findings::rows`] gives them.
pub mod rows {
    pub use crate::findings::typed::{Count, Named, TypedRow};
    pub use crate::study::batch::BatchRow;
    pub use crate::study::capacity::*;
    pub use crate::study::contention::ContentionRow;
    pub use crate::study::evidence::LogRange;
    pub use crate::study::recommend::{LostOn, PolicyRole, RecommendRow};
    pub use crate::study::replay::{NextStep, ReplayRow};
    pub use crate::study::schedule::{AttemptRow, MeanSource};
    pub use crate::study::success::{Percentiles, Success};
    pub use crate::study::sweep::{RequestRow, TargetRow};
    pub use crate::study::task::TaskRow;
    pub use crate::study::textbook::TextbookRow;
}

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
