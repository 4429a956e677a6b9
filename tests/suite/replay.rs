//! `replay`: decisions, hints, timeouts and the watchdog.

use crate::support::{assert_refused, json, stdout};
use serde_json::json;

#[track_caller]
fn assert_outcome(arguments: &str, status: &str, delays: &[f64]) {
    let result = json(&format!("replay {arguments}"));
    let summary = &result["summary"];
    let attempts = delays.len() + 1;
    let got = (
        &summary["status"],
        &summary["attempts"],
        &summary["delays_s"],
    );
    assert_eq!(
        got,
        (&json!(status), &json!(attempts), &json!(delays)),
        "{arguments}"
    );
    assert_eq!(result["rows"].as_array().unwrap().len(), attempts);
}

#[test]
fn the_default_policy_retries_429_and_5xx_twice() {
    assert_outcome("--statuses 403,200", "blocked", &[]);
    assert_outcome("--statuses 429,500,200", "success", &[1.0, 2.0]);
    assert_outcome("--statuses 500,500,500", "exhausted", &[1.0, 2.0]);
    assert_outcome("--statuses 200", "success", &[]);
    assert_outcome("--statuses 500", "exhausted", &[]);
    assert_outcome("--statuses 500,500,500,200", "exhausted", &[1.0, 2.0]);
    assert_outcome("--statuses 599,204", "success", &[1.0]);
    assert_outcome("--statuses 301,200", "blocked", &[]);
    assert_outcome(
        "--statuses '503 connection-error, 200,'",
        "success",
        &[1.0, 2.0],
    );
    assert_outcome(
        "--statuses 409,200 --retry-on 409,429,5xx",
        "success",
        &[1.0],
    );
}

#[test]
fn no_response_is_exhausted_with_no_attempt() {
    let result = json("replay --statuses ''");
    let summary = &result["summary"];
    assert_eq!(
        (&summary["status"], &summary["attempts"]),
        (&json!("exhausted"), &json!(0))
    );
    assert_eq!(
        (&summary["delays_s"], &result["rows"]),
        (&json!([]), &json!([]))
    );
}

#[test]
fn responses_after_the_end_are_shown_as_unused() {
    assert!(stdout("replay --statuses 403,500,200").contains("Unused responses: 500, 200."));
}

#[test]
fn a_hint_beats_the_backoff_and_its_cap_but_not_the_deadline() {
    let hinted = ["429:3600s"; 5].join(",");
    assert_outcome(
        &format!("--statuses {hinted} --attempts 5 --max-delay 30"),
        "exhausted",
        &[3600.0; 4],
    );
    assert_outcome(
        "--statuses 429:0.5,500:9,200 --retry-after 5",
        "success",
        &[1.0, 9.0],
    );
    assert_outcome(
        "--statuses 429,timeout,200 --retry-after 5",
        "success",
        &[5.0, 2.0],
    );
    assert_outcome(
        "--statuses 429:30s,200 --respect-retry-after=false",
        "success",
        &[1.0],
    );
    assert_outcome("--statuses 429:2m,200 --deadline 1m", "deadline", &[]);
    assert_outcome("--statuses 403:5s,200", "blocked", &[]);
}

#[test]
fn a_date_is_counted_from_the_time_of_its_response() {
    let date = "Mon, 04 Jan 2027 10:02:00 GMT";
    for now in [
        "Mon, 04 Jan 2027 10:00:00 GMT",
        "2027-01-04T10:00:00Z",
        "2027-01-04 10:00",
        "2027-01-04T11:00+01:00",
    ] {
        assert_outcome(
            &format!("--statuses 429,503,200 --retry-after '{date}' --now '{now}'"),
            "success",
            &[120.0, 2.0],
        );
        assert_outcome(
            &format!("--statuses '500,429:{date},200' --now '{now}'"),
            "success",
            &[1.0, 119.0],
        );
    }
    assert_refused(
        &format!("replay --statuses 429 --retry-after '{date}'"),
        &["retry_after", "--now"],
    );
    assert_refused("replay --statuses 429 --now noon", &["now", "noon", "2027"]);
}

#[test]
fn libraries_take_hints_in_their_own_ways() {
    let steady = "--jitter none --statuses";
    assert_outcome(
        &format!("--preset openai {steady} 429:0.1,429:120,200"),
        "success",
        &[0.1, 120.0],
    );
    assert_outcome(
        &format!("--preset openai {steady} 429:121,200"),
        "exhausted",
        &[],
    );
    assert_outcome(
        &format!("--preset openai-legacy {steady} 429:61,200"),
        "success",
        &[0.5],
    );
    assert_outcome(
        &format!("--preset anthropic {steady} 429:100d,200"),
        "success",
        &[4_294_967.0],
    );
    assert_outcome(
        &format!("--preset urllib3 {steady} 503:0,413:1d,200"),
        "success",
        &[0.0, 21_600.0],
    );
    assert_outcome(
        &format!("--preset urllib3 {steady} 503,200"),
        "blocked",
        &[],
    );
}

#[test]
fn a_timeout_takes_time_and_may_have_been_applied() {
    let result = json("replay --statuses timeout,200 --timeout 30s");
    assert_eq!(result["rows"][1]["start_s"], 31.0);
    assert!(
        result["notes"]
            .to_string()
            .contains("may have been applied")
    );
    let cut_off = json("replay --statuses timeout,timeout,200 --timeout 3 --deadline 5");
    assert_eq!(
        (&cut_off["summary"]["status"], &cut_off["summary"]["time_s"]),
        (&json!("deadline"), &json!(5.0))
    );
}

#[test]
fn the_watchdog_kicks_a_stalled_request_but_never_a_blocked_one() {
    let watched = "--attempts 1 --kicks 3 --statuses";
    assert_outcome(
        &format!("{watched} 500,500,500,500,200"),
        "exhausted",
        &[60.0; 3],
    );
    assert_outcome(&format!("{watched} 500,500,200"), "success", &[60.0; 2]);
    assert_outcome(&format!("{watched} 400,200"), "blocked", &[]);
    assert_outcome(&format!("{watched} 500,400,200"), "blocked", &[60.0]);
    assert_outcome(&format!("{watched} 500,500"), "exhausted", &[60.0]);
}

#[test]
fn a_kick_restarts_the_backoff_and_the_deadline() {
    let arguments = "--statuses 500,500,500,500,500,500,200 --attempts 9 --deadline 5 --kicks 1 \
        --kick-interval 10s";
    assert_outcome(arguments, "deadline", &[1.0, 2.0, 10.0, 1.0, 2.0]);
}

#[test]
fn jitter_follows_the_seed() {
    let delays = |seed| {
        json(&format!(
            "replay --statuses 500,500,200 --jitter full --seed {seed}"
        ))["summary"]
            .clone()
    };
    assert_eq!(delays(1), delays(1));
    assert_ne!(delays(1), delays(2));
}

#[test]
fn lists_replay_each_policy() {
    let result = json("replay --statuses 500,500,200 --attempts 2,3");
    let statuses = result["summary"]["policies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|policy| policy["status"].as_str());
    assert!(statuses.eq(["exhausted", "success"].map(Some)));
    assert_eq!(result["rows"].as_array().unwrap().len(), 5);
}

#[test]
fn what_is_no_response_is_refused() {
    for item in ["99", "600", "5xx", "ok"] {
        assert_refused(
            &format!("replay --statuses 200,{item}"),
            &["statuses", item, "100 to 599"],
        );
    }
    assert_refused("replay --statuses 429:-5", &["statuses", "negative"]);
    assert_refused("replay --statuses timeout:5s", &["statuses", "no hint"]);
    assert_refused("replay", &["statuses is required"]);
}
