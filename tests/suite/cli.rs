//! The command line's manners.

use crate::output::{fails, shell, succeeds};
use crate::support::{assert_refused, json, output, stdout};
use serde_json::{Value, json};
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The indented lines under a heading of a help text.
fn section(help: &str, heading: &str) -> Vec<String> {
    let lines = help.lines().skip_while(|line| *line != heading).skip(1);
    lines
        .map_while(|line| line.strip_prefix("  "))
        .filter(|line| !line.starts_with(' '))
        .map(Into::into)
        .collect()
}

fn commands() -> Vec<String> {
    let lines = section(&stdout("--help"), "Commands:");
    lines
        .iter()
        .filter_map(|line| line.split(' ').next())
        .filter(|name| *name != "help")
        .map(Into::into)
        .collect()
}

#[test]
fn every_help_opens_with_examples_that_work() {
    let commands = commands();
    assert_eq!(commands.len(), 18);
    for command in commands.iter().map(String::as_str).chain([""]) {
        let folder = tempfile::tempdir().unwrap();
        let help = stdout(&format!("{command} --help"));
        let examples = section(&help, "Examples:");
        assert!(
            !examples.is_empty() && help.find("Examples:") < help.find("Usage:"),
            "{help}"
        );
        succeeds(
            folder.path(),
            &format!("cp -r '{ROOT}/configs' .; {}", examples.join("\n")),
        );
    }
}

#[test]
fn help_groups_flags_by_section_with_the_commands_own_defaults() {
    let help = stdout("textbook --help")
        .split_whitespace()
        .skip_while(|word| *word != "Usage:")
        .collect::<Vec<_>>()
        .join(" ");
    let places = [
        "[service]:",
        "--failure-rate <SHARE>",
        "[default: 0.4]",
        "[policy]:",
        "--attempts",
        "[run]:",
        "--seed",
    ];
    assert!(
        places
            .map(|words| help.find(words).expect(words))
            .is_sorted(),
        "{help}"
    );
}

#[test]
fn a_mistake_gets_one_message_with_its_remedy() {
    for (flags, words) in [
        ("--base-delay -1s", &["base_delay = -1s", "negative"][..]),
        ("--attempts -3", &["attempts = -3"]),
        ("--retries 3", &["--attempts 4"]),
        ("--max-retries=5", &["--attempts 6"]),
        ("--atempts 3", &["--attempts"]),
        ("--rate 5", &["`sweep` cannot honour rate"]),
        ("--attempts --trials 5", &["--attempts needs a value"]),
        ("--idempotent false", &["write --idempotent=false"]),
        ("--backoff linaer", &["did you mean linear"]),
        ("--format toml", &["table, csv, json, markdown"]),
        ("missing.toml", &["cannot read the scenario missing.toml"]),
    ] {
        let arguments = format!("sweep --failure-rate 0.4 {flags}");
        assert_refused(&arguments, words);
        assert_eq!(
            String::from_utf8(output(&arguments).stderr)
                .unwrap()
                .matches("error:")
                .count(),
            1
        );
    }
    assert_refused("swep", &["sweep"]);
    assert_refused("", &["Usage"]);
}

#[test]
fn flags_take_lists_and_booleans_and_the_last_one_wins() {
    let flags = "--idempotent --respect-retry-after=false --backoff linear,constant --base_delay \
        2s --attempts 2 --attempts 5";
    let policy =
        &json(&format!("sweep --failure-rate 0.4 --trials 10 {flags}"))["scenario"]["policy"];
    let given = [
        "idempotent",
        "respect_retry_after",
        "backoff",
        "base_delay",
        "attempts",
    ]
    .map(|key| policy[key].clone());
    assert_eq!(
        given,
        [
            json!(true),
            json!(false),
            json!(["linear", "constant"]),
            json!(2.0),
            json!(5)
        ]
    );
}

#[test]
fn export_prints_only_source_code() {
    let printed = output("export tenacity --attempts 4");
    assert_eq!(
        json("export tenacity --attempts 4")["report"]["listing"]["text"],
        String::from_utf8(printed.stdout).unwrap()
    );
    assert!(!printed.stderr.is_empty());
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let is_styled = |variables| {
        succeeds(
            Path::new("."),
            &format!("{variables} retrylab report $SAVED"),
        )
        .contains('\x1b')
    };
    assert_eq!(
        [
            "",
            "NO_COLOR= CLICOLOR_FORCE=1",
            "NO_COLOR=1 CLICOLOR_FORCE=1"
        ]
        .map(is_styled),
        [false, true, false]
    );
}

#[test]
fn the_starter_scenario_runs_as_it_says_and_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let starter = succeeds(folder.path(), "retrylab init; cat retrylab.toml");
    let suggested: Vec<_> = starter
        .lines()
        .filter_map(|line| line.strip_prefix("#   ")?.split("  ").next())
        .collect();
    assert_eq!(suggested.len(), 3);
    // With every optional key in force too.
    succeeds(
        folder.path(),
        r"sed 's/^# \([a-z_0-9]* = \)/\1/' retrylab.toml > all.toml
          retrylab sweep all.toml --trials 100",
    );
    for command in suggested {
        succeeds(folder.path(), &command.replace("FILE", "retrylab.toml"));
    }
    fails(
        folder.path(),
        "echo mine > retrylab.toml; retrylab init",
        "exists already",
    );
    assert_eq!(succeeds(folder.path(), "cat retrylab.toml"), "mine\n");
}

#[test]
fn the_key_reference_is_current() {
    let path = Path::new(ROOT).join("docs/keys.md");
    let reference = stdout("keys --format markdown");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &reference).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == reference,
        "run the tests with UPDATE=1"
    );
}

#[test]
fn the_schema_has_every_key_that_a_run_records() {
    let schema: Value = serde_json::from_str(&stdout("schema")).unwrap();
    let recorded = json("task --failure-rate 0.1 --fallback-failure-rate 0.2 --trials 10");
    for (table, keys) in recorded["scenario"].as_object().unwrap() {
        let declared = &schema["properties"][table];
        assert_eq!(declared["additionalProperties"], false);
        assert!(
            keys.as_object()
                .unwrap()
                .keys()
                .all(|key| declared["properties"][key]["description"].is_string())
        );
    }
    let backoff = &schema["properties"]["tier"]["items"]["properties"]["backoff"];
    assert_eq!(
        backoff["anyOf"][0]["enum"],
        json!(["exponential", "linear", "constant", "fibonacci"])
    );
}

#[test]
fn bash_completes_flags_and_their_values() {
    let complete = |words: &str| {
        let script = format!(
            "source <(retrylab completions bash); COMP_WORDS=({words}); \
             COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _retrylab retrylab ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        String::from_utf8(shell(Path::new("."), &format!("bash -c '{script}'")).stdout).unwrap()
    };
    assert_eq!(complete("retrylab sweep --base"), "--base-delay\n");
    assert_eq!(complete("retrylab schedule --backoff fib"), "fibonacci\n");
}

#[test]
fn the_manual_page_and_the_list_of_presets_are_complete() {
    let manual = stdout("man");
    assert!(
        commands()
            .iter()
            .all(|command| manual.contains(&format!(".SH {}\n", command.to_uppercase())))
    );
    let presets = stdout("presets");
    for name in ["tenacity", "urllib3", "botocore", "p-retry", "kubernetes"] {
        assert!(
            presets
                .lines()
                .any(|line| line.starts_with(&format!("{name} "))),
            "{name}"
        );
    }
}
