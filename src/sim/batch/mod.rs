//! The fast path for nearly every request and task: many trials side by side, with each quantity in
//! an array of its own. Times in those arrays are plain seconds.
//!
//! The trials still at work are always the first so many: after each step they are swapped to the
//! front. So every step is a plain loop that vectorises, and finished trials cost nothing.
//! [`request`] takes the steps of [`Request`](crate::model::request::Request) in this way.

mod accept;
mod array;
mod arrays;
mod call;
mod endpoint;
mod request;
mod select;
mod skip_ahead;
mod state;
mod task;
mod wait;

pub use request::BatchRequests;
pub use task::BatchTasks;
