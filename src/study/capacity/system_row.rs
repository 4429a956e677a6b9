//! The columns of a system's services and calls.

use crate::findings::table::Unit;
use crate::findings::typed::{Heading, declare_row};
use crate::model::units::{Seconds, Share};

declare_row! {
    /// One service of a system.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct ServiceRow(rows) {
        /// In a plan, if it has none given.
        workers_needed: Option<u32> = Heading::hidden("workers");
        /// The same in replicas.
        replicas_needed: Option<u32> = Heading::main("replicas")
            .only_if(rows.iter().any(|row| row.replicas_needed != row.workers_needed))
            .detail();
        /// The calls that reach it, for each request from outside.
        mean_calls: f64 = Heading::main("calls").detail();
        /// The most calls in one whole second, as a mean over the runs.
        peak_rps: f64 = Heading::main("peak calls/s").detail();
        /// The part of its workers' time that first attempts need, with the time that their
        /// dependencies take. `None` if workers are unlimited.
        utilisation: Option<f64> = Heading::main("utilisation").unit(Unit::Share).detail();
        /// The workers that are busy, as a mean over the run's duration.
        mean_busy_workers: f64 = Heading::extra("busy").detail();
        /// The calls in its queue, likewise.
        mean_queue: f64 = Heading::extra("queue")
            .only_if(rows.iter().any(|row| row.mean_queue > 0.0))
            .detail();
        /// The share of its calls that are shed, or are over its rate limit.
        turned_away_share: Share = Heading::extra("turned away")
            .observed()
            .only_if(rows.iter().any(|row| row.turned_away_share.is_some()))
            .detail();
        /// The share of the runs in which it is the first to give way: for two seconds and twenty
        /// calls, nine in ten find no worker or one in ten is turned away, and some are lost by it.
        gives_way_first_rate: Share = Heading::hidden("first to give way").observed();
        /// The median time at which that begins, in those runs.
        gives_way: Option<Seconds> = Heading::hidden("gives way at");
    }
}

declare_row! {
    /// One `[[call]]` of a system.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct CallRow(_rows) {
        /// Its attempts for each request from outside, with any that a breaker stops.
        mean_calls: f64 = Heading::main("calls").detail();
        /// The attempts that one of its own requests makes; 0 if it has none.
        mean_attempts: f64 = Heading::main("attempts made").detail();
        /// The share of those requests that fail.
        failed_share: Option<Share> = Heading::main("fail").observed().detail();
    }
}
