//! Tools whose logs are known by their columns, and whose units are not in the columns' names.

use super::table::LogTable;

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

pub fn recognise(table: &LogTable) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| {
        tool.marks
            .iter()
            .chain([&tool.time, &tool.latency])
            .all(|name| table.find(name).is_some())
    })
}
