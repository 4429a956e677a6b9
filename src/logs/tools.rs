//! Tools whose logs are known by their columns, and whose units are not in the columns' names.

use super::cells::clock::Clock;
use super::cells::status::Telling;
use super::table::Table;

pub struct Tool {
    pub name: &'static str,
    /// Columns beyond the time and the latency that, together, mark its logs.
    marks: &'static [&'static str],
    pub time: &'static str,
    /// Where times count from the start of the run.
    pub time_unit: Option<&'static str>,
    pub latency: &'static str,
    pub latency_unit: &'static str,
    /// The rows that are requests, where not all are.
    pub requests: Option<&'static str>,
}

const fn tool(
    name: &'static str,
    marks: &'static [&'static str],
    columns: [&'static str; 3],
) -> Tool {
    let [time, latency, latency_unit] = columns;
    Tool {
        name,
        marks,
        time,
        time_unit: None,
        latency,
        latency_unit,
        requests: None,
    }
}

static TOOLS: [Tool; 8] = [
    tool(
        "JMeter",
        &["label", "responseCode"],
        ["timeStamp", "elapsed", "ms"],
    ),
    Tool {
        requests: Some("metric_name=http_req_duration"),
        ..tool("k6", &["metric_name"], ["timestamp", "metric_value", "ms"])
    },
    Tool {
        requests: Some("metric=http_req_duration,type=Point"),
        ..tool("k6", &["metric", "type"], ["data.time", "data.value", "ms"])
    },
    tool(
        "vegeta",
        &["code", "bytes_out", "bytes_in"],
        ["timestamp", "latency", "ns"],
    ),
    Tool {
        time_unit: Some("s"),
        ..tool(
            "hey",
            &["status-code", "DNS+dialup"],
            ["offset", "response-time", "s"],
        )
    },
    tool(
        "Caddy",
        &["logger", "request.uri", "size"],
        ["ts", "duration", "s"],
    ),
    tool(
        "Traefik",
        &["DownstreamStatus"],
        ["StartUTC", "Duration", "ns"],
    ),
    tool(
        "Envoy",
        &["response_code", "response_flags"],
        ["start_time", "duration", "ms"],
    ),
];

/// vegeta's CSV has no header. Older versions write the first nine of these.
pub const VEGETA_COLUMNS: [&str; 12] = [
    "timestamp",
    "code",
    "latency",
    "bytes_out",
    "bytes_in",
    "error",
    "body",
    "attack",
    "seq",
    "method",
    "url",
    "headers",
];

pub fn is_vegeta_row(cells: &[String]) -> bool {
    let is_number = |cell: &String| {
        cell.starts_with(|c: char| c.is_ascii_digit()) && !cell.contains([':', '/'])
    };
    let is_nanoseconds =
        |cell: &str| Clock::default().read(cell.as_bytes()).is_ok() && cell.len() >= 19;
    let is_status = |cell: &str| Telling::Status.read(cell.as_bytes()).is_some();
    cells.len() >= 9
        && cells[..5].iter().all(is_number)
        && is_nanoseconds(&cells[0])
        && is_status(&cells[1])
}

pub fn recognise(table: &Table) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| {
        tool.marks
            .iter()
            .chain([&tool.time, &tool.latency])
            .all(|name| table.find(name).is_some())
    })
}
