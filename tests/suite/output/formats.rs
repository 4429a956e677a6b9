use super::{SAVED, SWEEP, fails, shell, succeeds};
use crate::support::{json, run, stdout};
use retrylab::report::{self, Format, Screen};
use retrylab::{Command, Findings, Value};
use std::path::Path;
use textwrap::core::display_width;

fn saved() -> Findings {
    report::read(std::fs::File::open(SAVED).unwrap()).unwrap()
}

fn written(findings: &Findings, format: Format) -> String {
    let mut text = Vec::new();
    report::write(findings, format, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn on_screen(findings: &Findings, width: usize) -> String {
    let mut text = Vec::new();
    Screen {
        width,
        styled: false,
    }
    .write(findings, &mut text)
    .unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn the_first_stored_format_still_opens() {
    let findings = saved();
    let times = findings.table.column("worst_time_s").unwrap();
    assert_eq!(
        [0, 1, 2].map(|row| times.cell(row).clone()),
        [f64::INFINITY.into(), 1.5.into(), Value::None]
    );
    assert_eq!(
        findings.extra_tables[0].number("wait_s", 1),
        Some(f64::INFINITY)
    );
    assert_eq!(
        findings.table.column("requests").unwrap().cell(1),
        &Value::Count(1000)
    );
    assert_eq!(
        findings.charts[0].panels[0].series[0].points[0].interval,
        Some((0.4, 0.6))
    );
    assert_eq!(
        report::read(written(&findings, Format::Json).as_bytes()).unwrap(),
        findings
    );
}

#[test]
fn a_redrawn_result_names_the_release_that_computed_it() {
    let earlier = std::fs::read_to_string(SAVED)
        .unwrap()
        .replace("0.1.0", "0.0.7");
    let findings = report::read(earlier.as_bytes()).unwrap();
    assert!(
        [Format::Json, Format::Markdown, Format::Toml]
            .iter()
            .all(|&format| written(&findings, format).contains("0.0.7"))
    );
}

#[test]
fn json_reads_back_to_equal_findings() {
    for (command, keys) in [
        (Command::Textbook, "trials=100"),
        (
            Command::Sweep,
            "failure_rate=0,0.4,1 attempts=1,3 timeout=none,2s jitter=none,full trials=100",
        ),
        (
            Command::Sweep,
            "failure_rate=0.4 attempts=1..300 trials=10 seed=18446744073709551615",
        ),
        (Command::Schedule, "attempts=unlimited"),
        (Command::Replay, "statuses=429:30s,timeout,200 timeout=5s"),
        (Command::Export, "library=tenacity"),
        (
            Command::Task,
            "failure_rate=0.1 steps=5 kicks=0,1 trials=100",
        ),
        (
            Command::Recommend,
            "failure_rate=0.4 target=99% trials=1000",
        ),
        (
            Command::Capacity,
            "rate=5 duration=20s latency=1s workers=8 runs=2",
        ),
        (Command::Contention, "clients=5 runs=2"),
        (Command::Batch, "requests=9 latency=1 runs=2"),
    ] {
        let findings = run(command, keys);
        assert!(
            report::read(written(&findings, Format::Json).as_bytes()).unwrap() == findings,
            "{command:?} {keys}"
        );
    }
}

#[test]
fn a_file_that_cannot_be_drawn_gets_a_clear_message() {
    let folder = tempfile::tempdir().unwrap();
    for (make, words) in [
        (
            "sed 's/\"format\": 1/\"format\": 2/' $SAVED",
            "newer format; upgrade",
        ),
        ("head -c 500 $SAVED", "bad.json: it is empty or cut short"),
        (
            "retrylab report $SAVED --format csv",
            "not what `--format json`",
        ),
        (
            "sed 's/\"requests\":200,//' $SAVED",
            "lack the column requests",
        ),
        (
            "sed 's,policy.py,../policy.py,' $SAVED",
            "`../policy.py` cannot be the name of a file",
        ),
    ] {
        fails(
            folder.path(),
            &format!("{make} > bad.json; retrylab report bad.json --out out"),
            words,
        );
    }
    assert_eq!(succeeds(folder.path(), "ls -A"), "bad.json\n");
}

#[test]
fn csv_has_full_precision_and_no_formulas() {
    let expected = "\
        timeout_s,group,requests,failure_rate,low,high,worst_time_s,outage_share,busy\n\
        3,<script>alert(1)</script>,100,0.5,0.4,0.6,inf,,true\n\
        3,'=1+2,1000,1e-9,0,0.01,1.5,,false\n\
        3,\"a|b, \"\"c\"\" \\u{1b}[31m\\u{9b}日本\",200,0.25,0.2,0.3,,,false\n";
    assert_eq!(written(&saved(), Format::Csv), expected);
}

#[test]
fn csv_and_json_hold_the_same_rows_in_a_long_table() {
    let command = "sweep --failure-rate 0..0.999:0.001 --attempts 1..9 --trials 3";
    let whole = json(command);
    let text = stdout(&format!("{command} --format csv"));
    let keys: Vec<_> = whole.as_object().unwrap().keys().collect();
    assert_eq!(
        keys,
        [
            "version", "command", "scenario", "summary", "rows", "notes", "report"
        ]
    );
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let names = reader.headers().unwrap().clone();
    let rows = whole["rows"].as_array().unwrap();
    assert_eq!((text.lines().count(), rows.len()), (9001, 9000));
    for (record, row) in reader.records().zip(rows) {
        assert!(row.as_object().unwrap().keys().eq(&names));
        for (cell, value) in record
            .unwrap()
            .iter()
            .zip(row.as_object().unwrap().values())
        {
            match value {
                serde_json::Value::Null => assert!(["", "inf"].contains(&cell)),
                serde_json::Value::Number(number) => assert_eq!(cell.parse().ok(), number.as_f64()),
                _ => assert_eq!(cell, value.to_string().trim_matches('"')),
            }
        }
    }
}

#[test]
fn markdown_keeps_names_as_text() {
    let text = written(&saved(), Format::Markdown);
    for line in [
        r"**\<script\>alert(1)\</script\> fails most: 50% of its calls.**",
        "| group | requests | failure rate | 95% interval | worst time |",
        r#"| a\|b, "c" \\u{1b}\[31m\\u{9b}日本 | 200 | 25% | 20% to 30% |  |"#,
        r"- Add `--group-by host` to see \*why\*.",
        "````sh",
        "retrylab fit '```.log'",
    ] {
        assert!(
            text.lines().any(|written| written == line),
            "no line {line} in\n{text}"
        );
    }
}

#[test]
fn the_terminal_folds_fixed_inputs_into_the_heading() {
    let expected = r#"fit: timeout 3s

<script>alert(1)</script> fails most: 50% of its calls.

group                          requests  failure rate  95% interval  worst time
─────────────────────────────  ────────  ────────────  ────────────  ──────────
<script>alert(1)</script>           100      50%         40% to 60%         inf
=1+2                              1,000       1.0e-7%     0% to 1%         1.5s
a|b, "c" \u{1b}[31m\u{9b}日本       200      25%         20% to 30%

Waits
wait
────
0.5s
 inf

- Add `--group-by host` to see *why*.

ATTEMPTS = 3
"#;
    assert_eq!(written(&saved(), Format::Table), expected);
}

#[test]
fn no_line_is_wider_than_the_screen() {
    let sweep = run(
        Command::Sweep,
        "failure_rate=0.01,0.4 attempts=1,9 jitter=none,decorrelated trials=100",
    );
    for findings in [saved(), sweep] {
        for width in 20..=130 {
            let text = on_screen(&findings, width);
            assert!(
                text.lines().all(|line| display_width(line) <= width),
                "at {width}:\n{text}"
            );
        }
    }
    let narrow = on_screen(&saved(), 30);
    assert!(
        narrow.contains("1,000") && narrow.contains("25%") && !narrow.contains("interval"),
        "{narrow}"
    );
    let text = succeeds(Path::new("."), &format!("COLUMNS=50 retrylab {SWEEP}"));
    assert!(text.lines().all(|line| display_width(line) <= 50), "{text}");
}

#[test]
fn no_failure_in_n_trials_is_shown_as_a_bound() {
    // With none of 100, the upper end of the 95% interval is 1 - 0.025^(1/100), or 3.62%.
    let findings = run(
        Command::Sweep,
        "failure_rate=1e-9,0.999999999 attempts=1 trials=100",
    );
    for text in [
        on_screen(&findings, 40),
        written(&findings, Format::Markdown),
    ] {
        assert!(
            text.contains(">96.38%") && text.contains("<3.62%"),
            "{text}"
        );
    }
}

#[test]
fn a_long_table_shows_its_ends_and_how_to_get_the_rest() {
    let text = stdout("sweep --failure-rate 0.4 --attempts 1..777 --base-delay 0 --trials 10");
    let has_row = |attempts| {
        text.lines()
            .any(|line| line.split_whitespace().next() == Some(attempts))
    };
    assert!(has_row("1") && has_row("777") && !has_row("400"), "{text}");
    assert!(
        text.contains("40 of 777 rows") && text.contains("--format csv"),
        "{text}"
    );
}

#[test]
fn control_characters_reach_no_stream() {
    for format in ["table", "csv", "json", "markdown"] {
        let output = shell(
            Path::new("."),
            &format!("retrylab report $SAVED --format {format}"),
        );
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            text.contains("note: Skipped") && !text.contains(|c: char| c.is_control() && c != '\n'),
            "{text}"
        );
    }
}

#[test]
fn a_reader_that_stops_early_ends_it_quietly() {
    let folder = tempfile::tempdir().unwrap();
    let command =
        "retrylab sweep --failure-rate 0..1:0.001 --attempts 1..3 --trials 1 --format csv";
    let output = shell(
        folder.path(),
        &format!("({command}; echo $? > status) | head -1; cat status"),
    );
    assert!(
        String::from_utf8(output.stdout).unwrap().ends_with("\n0\n") && output.stderr.is_empty()
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_output_is_a_failure() {
    fails(
        Path::new("."),
        &format!("retrylab {SWEEP} > /dev/full"),
        "cannot write to standard output",
    );
}
