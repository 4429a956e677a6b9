//! Scenario files and flags: precedence, spellings, bad input and limits.

use crate::support::*;
use retrylab::{Command, Scenario};

/// Runs `test` with the path of a file that holds these bytes.
fn with_file<R>(content: impl AsRef<[u8]>, test: impl FnOnce(&str) -> R) -> R {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    std::fs::write(&path, content).unwrap();
    test(path.to_str().unwrap())
}

#[test]
fn a_flag_beats_the_file_which_beats_a_preset_which_beats_the_default() {
    let file =
        "[service]\nfailure_rate = 0.1\n[policy]\npreset = 'openai'\nattempts = 5\nmax_delay = 4";
    let row = with_file(file, |path| {
        json(&format!("sweep {path} --attempts 6 --trials 1"))["rows"][0].clone()
    });
    assert_eq!(
        ["attempts", "max_delay_s", "base_delay_s", "min_delay_s"]
            .map(|name| row[name].as_f64().unwrap()),
        [6.0, 4.0, 0.5, 0.0]
    );
}

#[test]
fn a_file_reads_the_same_however_it_is_typed_or_saved() {
    let rows = |content: &[u8]| {
        with_file(content, |path| {
            stdout(&format!("sweep {path} --format csv"))
        })
    };
    let clean = "[service]\nfailure_rate = [0.1, 0.2]\n[policy]\nattempts = [1, 2, 3]\nbase_delay \
        = 0.5\njitter = 'full'\n[run]\ntrials = 1000\n";
    let typed = "\u{feff}# Mine\r\n\r\n[Service]\r\nFailure-Rate = '10%, 20 %'\r\n[POLICY]\r\n\
        attempts = '1..3'\r\nbase_delay = '500 MS'\r\njitter = 'Full'\r\n[run]\r\ntrials = 1e3";
    let utf16: Vec<u8> = typed.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(rows(typed.as_bytes()), rows(clean.as_bytes()));
    assert_eq!(rows(&utf16), rows(clean.as_bytes()));
}

#[test]
fn one_file_serves_several_commands() {
    let file = "[service]\nfailure_rate = 0.1\n[goal]\ntarget = 0.99\nmax_wait = 9\n\
        [fleet]\nrate = 10\n[run]\nruns = 5";
    let findings = Command::Sweep
        .run(&Scenario::from_toml(file).unwrap())
        .unwrap();
    assert_eq!(
        findings.notes,
        ["`sweep` does not use [fleet], max_wait or runs: skipped."]
    );
}

#[test]
fn bad_flags_name_the_key_and_the_remedy() {
    for (flags, words) in [
        ("--failure-rate 40", &["failure_rate", "40%"][..]),
        ("--failure-rate nan", &["failure_rate", "0.4"]),
        ("", &["failure_rate", "required"]),
        (
            "--failure-rate 0.1 --base-delay -1s",
            &["base_delay", "negative"],
        ),
        ("--failure-rate 0.1 --attempts 0", &["attempts", "from 1"]),
        ("--failure-rate 0.1 --retries 3", &["attempts = 4"]),
        (
            "--failure-rate 0.1 --backoff exponental",
            &["did you mean exponential"],
        ),
        ("--failure-rate 0.1 --trials 1,2", &["trials", "one value"]),
        (
            "--failure-rate 0.1 --latency 2 --latency-p99 1",
            &["latency_p99", "below latency"],
        ),
        ("--outage-share 0.1", &["outage_share", "outage_length"]),
        (
            "--outage-share 1 --outage-length 5",
            &["outage_share", "below 1"],
        ),
        (
            "--outage-share 0.1 --outage-length 1 --outage-length-p99 15",
            &["outage_length_p99", "14.9"],
        ),
        (
            "--failure-rate 0.1 --hang-share 0.5",
            &["hang_share", "timeout"],
        ),
        (
            "--failure-rate 0.1 --busy-hours 09:00-18:00",
            &["busy_failure_rate"],
        ),
        (
            "--failure-rate 0.1 --outage-failure-rate 0.5",
            &["outage_failure_rate", "outage_share"],
        ),
    ] {
        assert_refused(&format!("sweep {flags}"), words);
    }
}

#[test]
fn bad_files_name_the_line() {
    for (line, words) in [
        ("atempts = 3", &["did you mean attempts"][..]),
        ("retries = 2", &["attempts = 3"]),
        ("base_delay = nan", &["base_delay"]),
        ("base_delay = inf", &["base_delay"]),
        ("base_delay = 500ms", &["quotes"]),
        ("attempts = []", &["attempts", "no value"]),
        ("trials = 5", &["[run]"]),
        ("[polcy]", &["[policy]"]),
    ] {
        let file = format!("[service]\nfailure_rate = 0.1\n[policy]\n{line}\n");
        with_file(file, |path| {
            assert_refused(
                &format!("sweep {path}"),
                &[&["mine.toml:4"], words].concat(),
            )
        });
    }
    let file = "[service]\nfailure_rate = 0.1\nbad_output_rate = 0.1";
    with_file(file, |path| {
        assert_refused(&format!("sweep {path}"), &["mine.toml:3", "retrylab task"])
    });
}

#[test]
fn each_limit_is_refused_just_above() {
    assert_refused(
        "sweep --failure-rate 0 --attempts 100001",
        &["attempts", "100,000"],
    );
    assert_refused(
        "sweep --failure-rate 0 --trials 10000000000001",
        &["trials", "10,000,000,000,000"],
    );
    assert_refused(
        "sweep --failure-rate 0..1:0.01 --attempts 1..9901",
        &["1,000,001 rows", "1,000,000"],
    );
    let text = "[service]\nfailure_rate = 0\n[policy]\nattempts = 100000\n";
    let padded = |size: usize| text.to_owned() + &"#".repeat(size - text.len());
    with_file(padded(1 << 20), |path| stdout(&format!("sweep {path}")));
    with_file(padded((1 << 20) + 1), |path| {
        assert_refused(&format!("sweep {path}"), &["1 MiB"])
    });
}

#[test]
fn a_long_range_is_recorded_as_a_range() {
    let findings = run(
        Command::Sweep,
        "failure_rate=0,0.2..0.3:0.0001 attempts=1..4 trials=1 seed=18446744073709551615",
    );
    assert_eq!(
        findings.scenario["service"]["failure_rate"],
        "0,0.2..0.3:0.0001"
    );
    assert_eq!(findings.scenario["run"]["seed"], "18446744073709551615");
    assert!(
        findings
            .reproduce
            .starts_with("retrylab sweep --failure-rate 0,0.2..0.3:0.0001 --attempts 1..4 ")
    );
}
