//! Making the model's values, with every check. A setter has the name of its key.
//!
//! Scenarios are built through these too, so a flag and a line of Rust are held to the same rules.

mod policy;
mod service;
mod setting;
mod task;

pub use policy::{Cap, PolicyBuilder};
pub use service::ServiceBuilder;
pub use setting::{blame, lacks};
pub use task::TaskBuilder;
