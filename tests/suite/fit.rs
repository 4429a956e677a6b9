//! `fit`: from logs and incident lists to a service. The statistics are tested beside their code.

mod formats;
mod mutations;
mod privacy;
mod refusals;
mod unused_keys;

use crate::support::{self, assert_near, assert_refused, column, scenario};
use retrylab::{Command, Findings, Scenario};
use serde_json::json;
use std::io::Write;
use std::process::Stdio;

fn saved(content: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

fn try_fit(content: impl AsRef<[u8]>, keys: &str) -> retrylab::Result<Findings> {
    Command::Fit.run(&scenario(keys).with("file", saved(content).path().display()))
}

#[track_caller]
fn fit(content: impl AsRef<[u8]>, keys: &str) -> Findings {
    let shown = String::from_utf8_lossy(content.as_ref())
        .chars()
        .take(300)
        .collect::<String>();
    try_fit(content, keys).unwrap_or_else(|error| panic!("{error}\n{shown}"))
}

/// Figures of the summary, with NaN for one that does not apply.
fn figures<const N: usize>(findings: &Findings, names: [&str; N]) -> [f64; N] {
    names.map(|name| findings.summary[name].as_f64().unwrap_or(f64::NAN))
}

fn groups(findings: &Findings) -> Vec<String> {
    (0..findings.table.len())
        .map(|row| findings.table.column("group").unwrap().show(row))
        .collect()
}

/// One request a second, with the status that `status` gives for each.
fn log(seconds: u32, status: impl Fn(u32) -> u32) -> String {
    let rows =
        (0..seconds).map(|second| format!("{},{},100\n", 1_700_000_000 + second, status(second)));
    rows.fold("time,status,latency_ms\n".to_owned(), |log, row| log + &row)
}

/// Out of order. The windows are 00:00 to 00:30, a point at 01:00, and 02:00 to 04:00.
const INCIDENTS: &str = "title,start,end,impact\n\
    \"Planned, in two steps\",2025-01-01T02:00:00Z,2025-01-01T04:00:00Z,maintenance\n\
    a,2025-01-01T00:00:00Z,2025-01-01T00:20:00Z,minor\n\
    b,2025-01-01T00:05:00Z,2025-01-01T00:10:00Z,major\n\
    c,2025-01-01T00:20:00Z,2025-01-01T00:30:00Z,minor\n\
    d,2025-01-01T01:00:00Z,2025-01-01T01:00:00Z,minor\n";

#[test]
fn other_4xx_stay_out_of_the_scenario_unless_asked_for() {
    let log = log(10, |second| {
        [200, 301, 404, 429, 200, 503, 403, 0, 204, 200][second as usize]
    });
    let found = fit(&log, "");
    assert_eq!(
        figures(&found, ["requests", "failures", "other", "failure_rate"]),
        [10.0, 3.0, 2.0, 0.375]
    );

    assert_eq!(
        found.scenario["service"],
        json!({"failure_rate": 0.375, "failure_statuses": "429:33.33%,503:33.33%,connection-error:33.33%", "latency": 0.1})
    );
    assert_eq!(
        fit(&log, "count_4xx=true").scenario["service"]["permanent_rate"],
        0.2
    );

    assert_eq!(found.summary["pattern"], "too little data");
}

#[test]
fn the_failure_rate_leaves_out_outages_and_failures_counts_them() {
    let is_down = |second| (300..330).contains(&second) || (700..710).contains(&second);
    let found = fit(
        log(1000, |second| {
            if is_down(second) || second % 100 == 50 {
                503
            } else {
                200
            }
        }),
        "",
    );

    assert_eq!(
        figures(
            &found,
            [
                "failures",
                "outages",
                "outage_time_s",
                "outage_failure_rate"
            ]
        ),
        [50.0, 2.0, 40.0, 1.0]
    );

    let [rate, share, length] =
        figures(&found, ["failure_rate", "outage_share", "outage_length_s"]);
    assert_near(rate, 10.0 / 960.0, 0.001);
    assert_near(share, 0.04, 0.003);
    assert_near(length, 20.0, 3.0);
    assert_eq!(
        found.charts[0].panels[0].marks.len(),
        3,
        "two outages and the level"
    );
}

#[test]
fn no_failures_come_with_a_bound() {
    let found = fit(log(1000, |_| 200), "");
    assert_near(
        figures(&found, ["failure_rate_high"])[0],
        1.0 - 0.025_f64.powf(0.001),
        1e-9,
    );
    assert!(found.remarks[0].contains("0.368%"), "{:?}", found.remarks);
}

#[test]
fn a_log_without_times_has_runs_but_no_outages() {
    let rows = (0..150).map(|row| {
        if (10..130).contains(&row) {
            "429\n"
        } else {
            "200\n"
        }
    });
    let found = fit("status\n".to_owned() + &rows.collect::<String>(), "");
    assert_eq!(
        figures(&found, ["failure_rate", "failure_runs", "longest_run"]),
        [0.8, 1.0, 120.0]
    );

    assert_eq!(
        (&found.summary["pattern"], &found.summary["outage_share"]),
        (&json!("clustered"), &json!(null))
    );
    assert!(
        figures(&found, ["failure_rate_low"])[0] < 0.6,
        "independent rows would give 0.73"
    );
}

#[test]
fn one_callers_failures_cluster_while_the_total_looks_calm() {
    // Ten callers take turns to be down, so one request in ten fails throughout.
    let row = |row: u32| {
        format!(
            "{},{},c{}\n",
            1_700_000_000 + row / 10,
            200 + 303 * u32::from(row / 300 == row % 10),
            row % 10
        )
    };

    let found = fit(
        "time,status,caller\n".to_owned() + &(0..3000).map(row).collect::<String>(),
        "group_by=caller",
    );
    assert_eq!(found.summary["pattern"], "independent");
    assert_eq!(column(&found, "outages"), [1.0; 10]);
    assert!(found.remarks[0].contains("c0, c1, c2 and 7 more, though the total does not show it"));
    assert_eq!(
        found.scenario["service"],
        json!({ "failure_rate": 0.1, "failure_statuses": "503" })
    );
}

#[test]
fn incidents_merge_and_can_be_filtered() {
    let names = [
        "incidents",
        "outages",
        "outage_share",
        "outage_length_s",
        "incident_median_s",
        "incident_mean_s",
    ];

    assert_eq!(
        figures(&fit(INCIDENTS, ""), names),
        [5.0, 3.0, 0.625, 3000.0, 600.0, 1860.0]
    );

    for filter in [
        "exclude=impact=Maintenance",
        "only=impact=minor,major",
        "exclude=title=planned*",
        "exclude=1=*two*",
    ] {
        assert_eq!(
            figures(&fit(INCIDENTS, filter), names),
            [4.0, 2.0, 0.5, 900.0, 450.0, 525.0],
            "{filter}"
        );
    }

    let by_impact = fit(INCIDENTS, "group_by=impact");
    assert_eq!(groups(&by_impact), ["minor", "maintenance", "major"]);
    assert_eq!(
        column(&by_impact, "outage_share"),
        [0.125, 0.5, 300.0 / 14_400.0]
    );
}

#[test]
fn a_status_or_an_error_does_not_turn_incidents_into_requests() {
    let file = |header: &str, [a, b, c]: [&str; 3]| {
        format!(
            "start,end,{header}\n2025-01-01,2025-01-02,{a}\n2025-01-03,2025-01-04,{b}\n\
             2025-01-05,2025-01-06,{c}\n"
        )
    };

    for list in [
        file("status", ["completed", "completed", "resolved"]),
        file("impact,error", ["minor,", "major,disk full", "minor,"]),
    ] {
        assert_eq!(
            figures(&fit(list, ""), ["incidents", "outage_share"]),
            [3.0, 0.6]
        );
    }

    for log in [
        file("status", ["completed", "failed", "completed"]),
        file("error", ["", "host not resolved", ""]),
    ] {
        assert_eq!(figures(&fit(log, ""), ["requests", "failures"]), [3.0, 1.0]);
    }

    assert!(
        try_fit(file("status", ["completed"; 3]), "")
            .unwrap_err()
            .to_string()
            .contains("--status-column none")
    );
}

#[test]
fn an_incident_list_gives_a_scenario_only_with_a_rate() {
    assert_refused(
        "fit configs/incidents.csv --format toml",
        &["--outage-failure-rate"],
    );
    let service = json!({
        "failure_rate": 0.0,
        "outage_share": 0.625,
        "outage_length": 3000.0,
        "outage_failure_rate": [0.2, 1.0],
    });

    assert_eq!(
        fit(INCIDENTS, "outage_failure_rate=20%,100%").scenario["service"],
        service
    );
    assert!(
        fit(
            "start,end\n2025-01-01,2025-01-02\n",
            "outage_failure_rate=1"
        )
        .scenario
        .is_empty()
    );
}

#[test]
fn other_commands_take_the_fitted_scenario() {
    for source in [
        "configs/requests.csv --count-4xx",
        "configs/incidents.csv --outage-failure-rate 50%",
    ] {
        let file = saved(support::stdout(&format!("fit {source} --format toml")));
        for command in [
            "sweep --trials 100",
            "task --trials 100",
            "recommend --target 50%",
            "capacity --rate 1 --runs 2",
        ] {
            support::stdout(&format!("{command} {}", file.path().display()));
        }
    }
}

#[test]
fn standard_input_may_be_compressed() {
    let mut child = support::binary("fit - --format json")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut gzip =
        flate2::write::GzEncoder::new(child.stdin.take().unwrap(), flate2::Compression::fast());

    gzip.write_all(log(50, |second| 200 + 300 * (second % 2)).as_bytes())
        .unwrap();
    drop(gzip.finish().unwrap());
    let result: serde_json::Value =
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(
        (
            &result["summary"]["requests"],
            &result["summary"]["failures"]
        ),
        (&json!(50), &json!(25))
    );
}

#[test]
fn trials_run_against_a_recorded_history() {
    let success = |content: &str| {
        let file = saved(content);
        let scenario = Scenario::new()
            .with("history", file.path().display())
            .with("attempts", 1)
            .with("trials", "100k");
        Command::Sweep
            .run(&scenario)
            .map(|findings| column(&findings, "success_rate")[0])
    };

    // Four standard errors.
    assert_near(success(INCIDENTS).unwrap(), 0.375, 0.0062);
    let without_unit =
        log(100, |second| if second < 25 { 500 } else { 200 }).replace("latency_ms", "latency");
    assert_near(success(&without_unit).unwrap(), 0.75, 0.0055);

    for (content, cause) in [
        ("status\n200\n500\n", "no times"),
        ("time,status\n1/2/2024,200\n", "month first"),
    ] {
        let message = success(content).unwrap_err().to_string();
        assert!(
            message.contains(cause) && !message.contains("--"),
            "{message}"
        );
    }
}

#[test]
fn an_outage_at_the_end_is_said_to_be_cut_off() {
    let is_said = |down: std::ops::Range<u32>| {
        let found = fit(
            log(
                1000,
                |second| if down.contains(&second) { 503 } else { 200 },
            ),
            "",
        );
        assert_near(figures(&found, ["outage_share"])[0], 0.05, 0.005);
        found
            .remarks
            .iter()
            .any(|remark| remark.contains("1 outage, which may have been longer"))
    };

    assert_eq!(
        [0..50, 500..550, 950..1000].map(is_said),
        [true, false, true]
    );
}

#[test]
fn a_long_log_is_not_called_too_little_data() {
    let said = |status: fn(u32) -> u32| {
        let found = fit(log(4000, status), "");
        format!(
            "{} {:?} {}",
            found.headline, found.remarks, found.charts[0].title
        )
    };

    for (said, expected) in [
        (said(|_| 503), "never shows the service working"),
        (said(|_| 200), "Without a failure"),
        (
            said(|second| if second % 1000 == 7 { 200 } else { 503 }),
            "too few successes",
        ),
        (
            said(|second| if second % 1000 == 7 { 503 } else { 200 }),
            "too few failures",
        ),
    ] {
        assert!(
            said.contains(expected) && !said.contains("little data") && !said.contains("unlike"),
            "{said}"
        );
    }

    assert_eq!(fit(log(4000, |_| 503), "").summary["pattern"], "all failed");
}

#[test]
fn a_filter_takes_a_group_by_its_name() {
    let long = "word-".repeat(30);
    let cells = [
        "https://example.com/",
        "https://example.com/?a=b",
        "/users/17",
        "/users/18",
        "/users/19?a=b",
    ];

    let cells = cells.into_iter().chain([
        "192.0.2.1:50",
        "192.0.2.2:50",
        "192.0.2.1:51",
        "",
        "two  words",
        &long,
    ]);

    let log = cells.fold("status,url\n".to_owned(), |log, cell| {
        log + "200," + cell + "\n"
    });
    let kept = |key: &str, value: &str| {
        let file = saved(&log);
        let scenario = Scenario::new()
            .with("file", file.path().display())
            .with(key, format!("url={value}"));
        figures(&Command::Fit.run(&scenario).unwrap(), ["requests"])[0]
    };

    let grouped = fit(&log, "group_by=url");
    assert_eq!(grouped.table.len(), 7);
    for (name, requests) in groups(&grouped).iter().zip(column(&grouped, "requests")) {
        assert_eq!(
            [kept("only", name), kept("exclude", name)],
            [requests, 11.0 - requests],
            "{name}"
        );
    }

    assert_eq!(
        ["/users/17", "example.com*", "*"].map(|value| kept("only", value)),
        [1.0, 2.0, 10.0]
    );
}

#[test]
fn the_scenario_has_the_summarys_values_in_few_digits() {
    let found = fit(
        log(1000, |second| {
            if (300..330).contains(&second) || second % 97 == 50 {
                503
            } else {
                200
            }
        }),
        "",
    );

    for (key, name) in [
        ("failure_rate", "failure_rate"),
        ("outage_share", "outage_share"),
        ("outage_length", "outage_length_s"),
    ] {
        let value = &found.scenario["service"][key];
        assert_eq!(value, &found.summary[name]);
        assert!(
            value.to_string().trim_start_matches(['0', '.']).len() <= 5,
            "{key} = {value}"
        );
    }
}
