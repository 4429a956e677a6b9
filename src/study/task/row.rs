//! One row of `task`.

use crate::findings::typed::{Heading, declare_row};
use crate::model::units::{Seconds, Share};
use crate::study::success::{HasSuccess, Percentiles, Success};

declare_row! {
    /// What becomes of a long job. The rates of success and of the two other endings sum to 1.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct TaskRow(rows) {
        /// How often every step is truly done.
        success: Success;
        /// The share of tasks that stopped, and went to a person.
        handoff_rate: Share = Heading::main("to a person").observed();
        /// The share that finished on a false success.
        wrong_rate: Share = Heading::main("wrong")
            .observed()
            .only_if(rows.iter().any(|row| row.wrong_rate.is_some()));
        /// Calls for each task.
        mean_calls: f64 = Heading::main("mean calls");
        /// The watchdog's kicks for each task.
        mean_kicks: f64 =
            Heading::main("mean kicks").only_if(rows.iter().any(|row| row.mean_kicks > 0.0));
        /// The mean time from a task's start to its end.
        mean_time: Seconds = Heading::extra("mean time");
        /// How long tasks take.
        times: Percentiles;
        /// The share in which the simulation's limit of 100,000 calls stopped a request. `None` in
        /// results that were saved without it.
        call_limit_rate: Option<Share> = Heading::hidden("at the call limit").observed();
    }
}

impl HasSuccess for TaskRow {
    fn success(&self) -> &Success {
        &self.success
    }

    fn call_limit_rate(&self) -> Share {
        self.call_limit_rate.unwrap_or_default()
    }
}
