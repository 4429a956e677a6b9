//! What is recorded of one trial.

use super::reply::Reply;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum End {
    #[default]
    Success,
    Blocked,
    Exhausted,
    Deadline,
    /// The last request was answered, and the answer seen to be wrong.
    BadOutput,
}

#[derive(Clone, Debug, Default)]
pub struct Trial {
    pub end: End,
    /// Seconds since the trial began: its clock while it runs, and then the time that it took.
    pub time: f64,
    pub calls: f64,
    pub waited: f64,
    pub kicks: f64,
    /// A false success was taken for a true one.
    pub is_fooled: bool,
    /// A request's write was applied more than once, and that is not harmless.
    pub has_duplicate: bool,
    /// A request succeeded with the last of its attempts.
    pub needed_last_attempt: bool,
    /// A request was stopped at the simulation's limit on calls.
    pub met_call_limit: bool,
}

/// A trial with the reply to each of its calls.
#[derive(Default)]
pub struct Record {
    pub trial: Trial,
    pub replies: Vec<Reply>,
}
