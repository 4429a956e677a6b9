//! Running the product as its users do.

use retrylab::{Command, Findings, Scenario};
use serde_json::Value;
use std::process::Output;

pub const DEADLINE_RULES: [&str; 6] = [
    "strict",
    "interrupt",
    "before-wait",
    "after-failure",
    "truncate",
    "total-wait",
];

/// A scenario from `key=value` words, as in `"failure_rate=0.4 attempts=1..4"`.
pub fn scenario(keys: &str) -> Scenario {
    let pairs = keys
        .split_whitespace()
        .map(|pair| pair.split_once('=').expect("key=value"));
    pairs.fold(Scenario::new(), |scenario, (key, value)| {
        scenario.with(key, value)
    })
}

/// The value that `key=value` words give a key: the last, as in a scenario.
pub fn value_of<'a>(keys: &'a str, key: &str) -> Option<&'a str> {
    keys.split_whitespace()
        .rev()
        .find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
}

/// Runs a command through the library.
#[track_caller]
pub fn run(command: Command, keys: &str) -> Findings {
    command
        .run(&scenario(keys))
        .unwrap_or_else(|error| panic!("{keys}: {error}"))
}

/// A column's numbers, with NaN for an empty cell.
#[track_caller]
pub fn column(findings: &Findings, name: &str) -> Vec<f64> {
    assert!(findings.table.column(name).is_some(), "no column {name}");
    (0..findings.table.len())
        .map(|row| findings.table.number(name, row).unwrap_or(f64::NAN))
        .collect()
}

/// A column's number in the first row.
#[track_caller]
pub fn first_cell(findings: &Findings, name: &str) -> f64 {
    column(findings, name)[0]
}

/// The binary with these arguments, split as a shell would, set to run in the project's root.
pub fn binary(arguments: &str) -> std::process::Command {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_retrylab"));
    command
        .args(shlex::split(arguments).expect("balanced quotes"))
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

pub fn output(arguments: &str) -> Output {
    binary(arguments).output().expect("the binary starts")
}

/// What a run that must succeed prints.
#[track_caller]
pub fn stdout(arguments: &str) -> String {
    let output = output(arguments);
    assert!(
        output.status.success(),
        "{arguments}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).expect("UTF-8")
}

#[track_caller]
pub fn json(arguments: &str) -> Value {
    serde_json::from_str(&stdout(&format!("{arguments} --format json"))).expect("JSON")
}

/// Asserts that a run exits 2, prints nothing, and gives a message with each of the words.
#[track_caller]
pub fn assert_refused(arguments: &str, words: &[&str]) {
    let output = output(arguments);
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{arguments}: {message}");
    assert!(output.stdout.is_empty(), "{arguments} printed a result");
    assert!(
        words.iter().all(|word| message.contains(word)),
        "{arguments}: `{message}` lacks one of {words:?}"
    );
}

#[track_caller]
pub fn assert_near(got: f64, want: f64, tolerance: f64) {
    assert!(
        got == want || (got - want).abs() <= tolerance,
        "{got} is not within {tolerance} of {want}"
    );
}

/// Fails with every fault, one to a line, so that a run shows them all.
#[track_caller]
pub fn assert_no_faults(faults: &[String]) {
    let count = faults.len();
    assert!(faults.is_empty(), "{count} faults:\n{}", faults.join("\n"));
}
