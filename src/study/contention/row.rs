//! A row of `contention`.

use crate::findings::typed::{Heading, declare_row};
use crate::model::units::{Seconds, Share};

declare_row! {
    /// What it takes for clients that collide to get one write in each, as means over the runs. An
    /// interval is `None` for a single run.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct ContentionRow(rows) {
        /// The writes that reach the record, from all the clients.
        total_calls: f64 = Heading::main("total calls");
        /// The low end of its interval across the runs.
        total_calls_low: Option<f64> = Heading::interval();
        /// The high end.
        total_calls_high: Option<f64> = Heading::hidden("high");
        /// When the last client stops.
        finish: Seconds = Heading::main("finish");
        /// The low end of its interval across the runs.
        finish_low: Option<Seconds> = Heading::interval();
        /// The high end.
        finish_high: Option<Seconds> = Heading::hidden("high");
        /// The writes of one client.
        mean_calls: f64 = Heading::extra("calls a client");
        /// The share of the clients that hear of their success.
        success_rate: Share = Heading::main("success")
            .observed()
            .only_if(rows.iter().any(|row| row.success_rate < Share::ALL));
        /// The share that use up their attempts.
        exhausted_rate: Share = Heading::hidden("exhausted").observed();
    }
}
