//! `export`: what it writes, and that it never differs in silence.
//! `checks/exports/run` loads exports into the real libraries.

use crate::schedule::properties::{policies, seeded};
use crate::support::{assert_refused, column, json, output, run, scenario, stdout};
use proptest::prelude::*;
use retrylab::Command::{Export, Schedule};
use retrylab::ErrorKind;

const LIBRARIES: [&str; 13] = [
    "tenacity",
    "urllib3",
    "botocore",
    "openai",
    "anthropic",
    "grpc",
    "envoy",
    "temporal",
    "backon",
    "cenkalti",
    "resilience4j",
    "polly",
    "p-retry",
];

#[track_caller]
fn assert_writes(arguments: &str, pieces: &[&str]) {
    let text = stdout(&format!("export {arguments}"));
    assert!(
        pieces.iter().all(|piece| text.contains(piece)),
        "{arguments}: one of {pieces:?} is not in\n{text}"
    );
}

fn differences(arguments: &str) -> String {
    json(&format!("export {arguments}"))["summary"]["differences"].to_string()
}

#[test]
fn counts_and_units_are_those_of_each_library() {
    for (library, pieces) in [
        (
            "tenacity",
            &["stop_after_attempt(4)", "multiplier=0.25", "max=20"][..],
        ),
        (
            "urllib3",
            &["total=3,", "backoff_factor=0.25", "backoff_max=20"],
        ),
        (
            "botocore",
            &["\"total_max_attempts\": 4", "\"mode\": \"standard\""],
        ),
        ("openai", &["\"max_retries\": 3"]),
        ("anthropic", &["\"max_retries\": 3", "anthropic.Anthropic"]),
        (
            "grpc",
            &[
                "\"maxAttempts\": 4",
                "\"initialBackoff\": \"0.25s\"",
                "\"maxBackoff\": \"20s\"",
            ],
        ),
        (
            "envoy",
            &[
                "num_retries: 3",
                "base_interval: 0.25s",
                "max_interval: 20s",
            ],
        ),
        (
            "temporal",
            &["maximum_attempts=4", "seconds=0.25", "seconds=20"],
        ),
        (
            "backon",
            &["with_max_times(3)", "from_millis(250)", "from_secs(20)"],
        ),
        (
            "cenkalti",
            &[
                "WithMaxTries(4)",
                "250 * time.Millisecond",
                "20 * time.Second",
            ],
        ),
        (
            "resilience4j",
            &[
                "maxAttempts: 4",
                "waitDuration: 250ms",
                "Multiplier: 2",
                "MaxWaitDuration: 20000ms",
            ],
        ),
        (
            "polly",
            &[
                "MaxRetryAttempts = 3",
                "FromSeconds(0.25)",
                "MaxDelay = TimeSpan.FromSeconds(20)",
            ],
        ),
        (
            "p-retry",
            &["retries: 3", "minTimeout: 250", "maxTimeout: 20000"],
        ),
    ] {
        assert_writes(
            &format!("{library} --attempts 4 --base-delay 250ms --max-delay 20s"),
            pieces,
        );
    }
}

#[test]
fn a_library_runs_its_own_preset_exactly() {
    for library in LIBRARIES {
        assert_eq!(
            differences(&format!("{library} --preset {library}")),
            "[]",
            "{library}"
        );
    }
}

#[test]
fn a_difference_is_in_the_listing_and_on_standard_error_with_its_worst_wait() {
    let output = output("export urllib3 --attempts 5");
    for stream in [output.stdout, output.stderr] {
        let text = String::from_utf8(stream).unwrap();
        assert!(
            text.contains("Waits: 0s, 2s, 4s, 8s. Asked for: 1s, 2s, 4s, 8s."),
            "{text}"
        );
        assert!(
            text.contains("Worst wait in all: 14s. Asked for: 15s."),
            "{text}"
        );
    }
}

#[test]
fn every_kind_of_difference_is_named() {
    for (arguments, words) in [
        ("grpc --preset grpc --timeout 3s", "Timeout of a call: none"),
        ("grpc --attempts 9", "Attempts: 5. Asked for: 9."),
        (
            "urllib3 --attempts unlimited --deadline 10s",
            "Attempts: 4. Asked for: unlimited.",
        ),
        ("tenacity --deadline 10s", "letting a running call go on"),
        ("openai", "also retries 408, 409"),
        ("botocore", "does not retry 501, 505-599"),
        ("p-retry", "Retry-After: ignored"),
        ("p-retry --attempts 30", "Waits from retry 23 on"),
        (
            "resilience4j --attempts 8 --jitter 50% --max-delay 10s",
            "8s-24s cut to 15s, 15s, 15s. Asked for: 5s-15s",
        ),
    ] {
        assert!(
            differences(arguments).contains(words),
            "{arguments}: {}",
            differences(arguments)
        );
    }
}

#[test]
fn a_timeout_is_left_alone_or_the_export_says_that_it_is_retried() {
    let able = ["tenacity", "grpc", "polly", "p-retry"];
    for library in LIBRARIES {
        let arguments = format!("{library} --preset {library} --retry-on-timeout=false");
        let said = differences(&arguments);
        if able.contains(&library) {
            assert_eq!(said, "[]", "{library}");
        } else {
            let difference = "A call that times out: retried. Asked for: not retried.";
            assert!(said.contains(difference), "{library}: {said}");
        }
    }

    let one_attempt = "temporal --attempts 1 --retry-on-timeout=false";
    assert_eq!(differences(one_attempt), "[]");
}

#[test]
fn code_that_leaves_timeouts_alone_is_written_only_on_request() {
    for (arguments, piece) in [
        ("tenacity", "or isinstance(error, TimeoutError):"),
        ("tenacity --retry-on 4xx,5xx", "not is_timeout(error)"),
        ("p-retry", r#"=== "TimeoutError") return false"#),
        (
            "p-retry --retry-on 4xx,5xx",
            r#""TimeoutError") return false"#,
        ),
        ("polly --retry-on 4xx,5xx", "and not Polly.Timeout."),
    ] {
        assert_writes(&format!("{arguments} --retry-on-timeout=false"), &[piece]);
        assert!(!stdout(&format!("export {arguments}")).contains(piece));
    }

    let handler = "Handle<Polly.Timeout.TimeoutRejectedException>";
    assert_writes("polly", &[handler]);
    assert!(!stdout("export polly --retry-on-timeout=false").contains(handler));
}

#[test]
fn a_status_that_is_not_retried_even_with_a_hint_is_named() {
    for (arguments, lost) in [
        ("tenacity --preset urllib3", "413, 429 or 503"),
        ("tenacity --retry-on-hint 409,429", "409"),
        ("urllib3 --preset urllib3 --retry-on-hint 409,413", "409"),
        ("openai --preset urllib3", "413"),
    ] {
        let said = differences(arguments);
        let difference = format!("Statuses: it does not retry {lost}, even with a Retry-After.");
        assert!(said.contains(&difference), "{arguments}: {said}");
    }

    for arguments in [
        "tenacity --retry-on-hint 429,503",
        "tenacity --preset urllib3 --respect-retry-after=false",
    ] {
        assert_eq!(differences(arguments), "[]", "{arguments}");
    }
}

#[test]
fn what_urllib3_also_retries_with_a_hint_is_a_caution() {
    let arguments = "urllib3 --preset urllib3 --retry-on 503 --retry-on-hint none";
    assert_eq!(differences(arguments), "[]");
    assert_writes(arguments, &["also retries 413, 429 when"]);
}

#[test]
fn a_band_of_jitter_is_rescaled_where_that_is_exact() {
    let keys = "--base-delay 2s --max-delay 10s --attempts 8 --respect-retry-after=false";
    assert_writes(
        &format!("backon --jitter equal {keys}"),
        &["min_delay(Duration::from_secs(1))", "from_secs(5)"],
    );
    assert_writes(
        &format!("cenkalti --jitter full {keys}"),
        &["1 * time.Second", "RandomizationFactor: 1,"],
    );
    assert_eq!(differences(&format!("backon --jitter equal {keys}")), "[]");
    assert_eq!(differences(&format!("cenkalti --jitter full {keys}")), "[]");
}

#[test]
fn a_default_cap_does_not_stand_in_for_none() {
    assert_writes("envoy --attempts 8", &["max_interval: 64s", "timeout: 0s"]);
    assert_writes(
        "temporal --attempts 10",
        &["maximum_interval=timedelta(seconds=256)"],
    );
    assert_writes(
        "cenkalti --attempts 10",
        &["256 * time.Second", "WithMaxElapsedTime(0)"],
    );
}

#[test]
fn urllib3_retries_a_post_only_if_it_is_idempotent() {
    assert_writes("urllib3 --idempotent", &["allowed_methods=None"]);
    assert!(!stdout("export urllib3").contains("allowed_methods"));
    assert_writes("urllib3", &["POST", "--idempotent"]);
}

#[test]
fn a_grpc_config_is_plain_json_and_valid_for_one_attempt() {
    let method = |arguments| {
        serde_json::from_str::<serde_json::Value>(&stdout(arguments)).unwrap()["methodConfig"][0]
            .take()
    };
    assert_eq!(
        method("export grpc --preset grpc")["retryPolicy"]["retryableStatusCodes"][0],
        "UNAVAILABLE"
    );
    assert!(method("export grpc --attempts 1")["retryPolicy"].is_null());
    assert!(!stdout("export polly --attempts 1").contains("AddRetry"));
}

#[test]
fn an_unknown_library_is_invalid_and_what_a_known_one_cannot_do_is_unsupported() {
    let kind = |keys| Export.run(&scenario(keys)).unwrap_err().kind();
    assert_eq!(kind("library=tenacty"), ErrorKind::InvalidValue);
    assert_eq!(kind("library=kubernetes"), ErrorKind::Unsupported);
    assert_eq!(
        kind("library=botocore attempts=unlimited"),
        ErrorKind::Unsupported
    );
}

#[test]
fn what_cannot_be_written_is_refused() {
    assert_refused("export kubernetes", &["cannot configure", "schedule"]);
    assert_refused("export tenacty", &["did you mean tenacity"]);
    assert_refused(
        "export tenacity --attempts 3,4",
        &["attempts", "one policy"],
    );
    assert_refused("export botocore --attempts unlimited", &["--attempts"]);
}

/// Whether a number that no library reads got into the code. Python's `float("inf")` is fine.
fn has_a_stray_infinity(text: &str) -> bool {
    let is_comment =
        |line: &str| line.trim_start().starts_with(['#', '/']) || line.contains("\"- ");
    let code = text.lines().filter(|line| !is_comment(line));
    code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '"'))
        .any(|word| word == "inf" || word.starts_with("infs") || word == "NaN")
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn waits_differ_only_if_the_export_says_so(
        library in proptest::sample::select(&LIBRARIES[..]),
        keys in policies(&["1", "2", "5", "30"]),
    ) {
        let export = Export
            .run(&scenario(&format!("library={library} {keys}")))
            .unwrap();
        let text = &export.listing.as_ref().unwrap().text;
        prop_assert!(!has_a_stray_infinity(text), "{text}");

        let topics = ["- Waits", "- Attempts", "- Deadline"];
        if !topics.iter().any(|topic| text.contains(topic)) {
            let asked = run(Schedule, &keys);
            prop_assert_eq!(asked.table.len(), export.table.len());
            for name in ["wait_min_s", "wait_max_s"] {
                for (asked, real) in column(&asked, name).into_iter().zip(column(&export, name)) {
                    prop_assert!((asked - real).abs() <= 1e-8 * asked, "{text}");
                }
            }
        }
    }
}
