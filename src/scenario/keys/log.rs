//! `[log]`: how to read a log or an incident list.

use crate::scenario::key::{Kind::*, REQUIRED, declare_keys};

declare_keys! { Log:
    /// A request log or an incident list, plain or with gzip; `-` for standard input.
    FILE = "file", Path, REQUIRED;
    /// The column with each request's time or each incident's start: a name, a number or `none`.
    TIME_COLUMN = "time_column", Text, "auto";
    /// The column with each incident's end.
    END_COLUMN = "end_column", Text, "auto";
    /// The column with each request's status or success; `none` reads the file as an incident list.
    STATUS_COLUMN = "status_column", Text, "auto";
    /// The column with each request's duration, or `none`.
    LATENCY_COLUMN = "latency_column", Text, "auto";
    /// The unit of times that are plain numbers; `d` for a spreadsheet's days.
    TIME_UNIT = "time_unit", Choice(&["auto", "ns", "us", "ms", "s", "d"]), "auto";
    /// The unit of latencies that are plain numbers.
    LATENCY_UNIT = "latency_unit", Choice(&["auto", "ns", "us", "ms", "s"]), "auto";
    /// How to read a date such as 01/02/2024, if no other date in the file shows it.
    DATE_ORDER = "date_order", Choice(&["auto", "day-first", "month-first", "year-first"]), "auto";
    /// How to read a number such as 1,234, if no other number in its column shows it.
    DECIMAL_MARK = "decimal_mark", Choice(&["auto", "point", "comma"]), "auto";
    /// Fit the rows with each value of this column apart: each endpoint, or each caller.
    GROUP_BY = "group_by", Text, "none";
    /// Use only the rows with these values: `method=GET,POST` or `path=/api/*,region=eu`.
    ONLY = "only", Text, "none";
    /// Leave out the rows with any of these values: `impact=maintenance`.
    EXCLUDE = "exclude", Text, "none";
    /// Put the 4xx other than 429 into the fitted scenario, as `permanent_rate`.
    COUNT_4XX = "count_4xx", Flag, "false";
}
