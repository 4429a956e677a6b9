//! `[log]`: how to read a log or an incident list.

use crate::logs::{DateOrder, DecimalMark};
use crate::scenario::key::{REQUIRED, declare_keys};
use crate::scenario::kind::Kind;
use crate::scenario::typed::Auto;

declare_keys! { Log:
    /// A request log or an incident list, plain or with gzip; `-` for standard input.
    FILE: &'static str = "file", REQUIRED, Kind::Path;
    /// The column with each request's time or each incident's start: a name, a number or `none`.
    TIME_COLUMN: &'static str = "time_column", "auto";
    /// The column with each incident's end.
    END_COLUMN: &'static str = "end_column", "auto";
    /// The column with each request's status or success; `none` reads the file as an incident list.
    STATUS_COLUMN: &'static str = "status_column", "auto";
    /// The column with each request's duration, or `none`.
    LATENCY_COLUMN: &'static str = "latency_column", "auto";
    /// The column that numbers each request's calls, or `none`. It shows if only last calls are
    /// logged.
    ATTEMPT_COLUMN: &'static str = "attempt_column", "auto";
    /// The column with each failure's `Retry-After`, in seconds unless it says otherwise, or `none`.
    RETRY_AFTER_COLUMN: &'static str = "retry_after_column", "auto";
    /// The unit of times that are plain numbers; `d` for a spreadsheet's days.
    TIME_UNIT: &'static str = "time_unit", "auto",
        Kind::Choice(&["auto", "ns", "us", "ms", "s", "d"]);
    /// The unit of latencies that are plain numbers.
    LATENCY_UNIT: &'static str = "latency_unit", "auto",
        Kind::Choice(&["auto", "ns", "us", "ms", "s"]);
    /// How to read a date such as 01/02/2024, if no other date in the file shows it.
    DATE_ORDER: Auto<DateOrder> = "date_order", "auto";
    /// How to read a number such as 1,234, if no other number in its column shows it.
    DECIMAL_MARK: Auto<DecimalMark> = "decimal_mark", "auto";
    /// Fit the rows with each value of this column apart: each endpoint, or each caller.
    GROUP_BY: Option<&'static str> = "group_by", "none";
    /// Use only the rows with these values: `method=GET,POST` or `path=/api/*,region=eu`.
    ONLY: Option<&'static str> = "only", "none";
    /// Leave out the rows with any of these values: `impact=maintenance`.
    EXCLUDE: Option<&'static str> = "exclude", "none";
    /// Put the 4xx other than 429 into the fitted scenario, as `permanent_rate`.
    COUNT_4XX: bool = "count_4xx", "false";
}
