//! Options that were given, and that nothing in the file needs.

use crate::logs::layout::Layout;
use crate::logs::options::{ColumnChoice, Options, UnusedOption};

/// What the latencies have shown. Each is looked for only if the option that it needs was given.
#[derive(Debug, Clone, Copy, Default)]
pub struct LatenciesSeen {
    pub without_unit: bool,
    pub with_mark: bool,
}

/// Once every row has been read.
pub fn options(options: &Options, layout: &Layout, latencies: LatenciesSeen) -> Vec<UnusedOption> {
    let mut unused = Vec::new();
    let mut add = |key, reason| unused.push(UnusedOption { key, reason });
    let times = layout.clock.seen;
    let is_request_log = layout.status.is_some();

    // A request's end does count where it gives the latency.
    if options.end.name().is_some() && layout.end.is_none() {
        add("end_column", "this is a request log, not an incident list");
    }
    if options.time_unit.is_some() && !times.number {
        add("time_unit", "no time is a plain number");
    }
    if options.date_order.is_some() && !times.ordered_date {
        add("date_order", "no date leaves the order open");
    }
    if options.decimal_mark.is_some() && !times.marked_number && !latencies.with_mark {
        add(
            "decimal_mark",
            "no time or latency is a number with a point or a comma",
        );
    }

    if is_request_log {
        if options.latency_unit.is_some() && !latencies.without_unit {
            add("latency_unit", "no latency is a plain number");
        }
    } else {
        for (key, choice) in [
            ("latency_column", options.latency),
            ("attempt_column", options.attempt),
            ("retry_after_column", options.retry_after),
        ] {
            if choice != ColumnChoice::Usual {
                unused.push(UnusedOption::with_incidents(key));
            }
        }
        if options.latency_unit.is_some() {
            unused.push(UnusedOption::with_incidents("latency_unit"));
        }
    }
    unused
}
