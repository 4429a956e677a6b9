//! The commands and their flags, for parsing, help, completions and the manual page.

use super::key_flags;
use crate::Command;
use crate::error::Result;
use crate::report::Format;
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgMatches, ValueHint, value_parser};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use std::io::{self, Write};
use std::path::PathBuf;

pub const SCENARIO: &str = "scenario";
pub const OUT: &str = "out";
const NAME: &str = "retrylab";
/// The last is only for `fit`.
const FORMATS: [(&str, Format); 5] = [
    ("table", Format::Table),
    ("csv", Format::Csv),
    ("json", Format::Json),
    ("markdown", Format::Markdown),
    ("toml", Format::Toml),
];
const VALUES: &str = "Service, policy, task and fleet values may be lists (1,3,5) or ranges (1..8, \
    0.1..0.9:0.1): each combination is a row. Durations: 500ms, 1m30s, 2h. Shares: 0.4 or 40%. \
    Counts: 1e6 or 1M.";
const EXIT_STATUS: &str = "Exit status: 0 done; 1 `recommend` found the goal not met, or could not \
    tell; 2 bad input or a failure.";

/// The chosen command and its arguments. Exits after help, or after a message on arguments that
/// make no sense.
pub fn parse() -> Result<(String, ArgMatches)> {
    let words = std::env::args_os().skip(1);
    let words: Vec<String> = words.map(|word| word.to_string_lossy().into()).collect();
    let command = words.first().and_then(|name| Command::named(name));
    if let Some(command) = command {
        key_flags::check_values(&command.study().uses, &words)?;
    }

    match program().try_get_matches() {
        Ok(mut matches) => Ok(matches.remove_subcommand().expect("a command is required")),
        Err(error) => {
            let explained = command.and_then(|command| key_flags::explain(&error, command, &words));
            Err(explained.unwrap_or_else(|| error.exit()))
        }
    }
}

pub fn format(matches: &ArgMatches) -> Format {
    let name = matches
        .get_one::<String>("format")
        .map_or("", String::as_str);
    FORMATS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
        .map_or(Format::Table, |(_, format)| *format)
}

fn program() -> clap::Command {
    let examples = [
        "retrylab textbook",
        "retrylab sweep --failure-rate 10%,40% --attempts 1..6 --out report",
    ];
    described(NAME, env!("CARGO_PKG_DESCRIPTION"), &examples)
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .max_term_width(110)
        .args_override_self(true)
        .after_help(format!(
            "`retrylab COMMAND --help` gives a command's examples and flags.\n{EXIT_STATUS}"
        ))
        .subcommands(Command::all().map(question))
        .subcommands(tools())
}

/// A command whose help opens with examples.
fn described(name: &'static str, about: &'static str, examples: &[&str]) -> clap::Command {
    let header = *clap::builder::Styles::default().get_header();
    let lines: String = examples
        .iter()
        .map(|example| format!("\n  {example}"))
        .collect();

    // As part of the template they are never wrapped, and so can be pasted.
    let template = format!(
        "{{about}}\n\n{header}Examples:{header:#}{lines}\n\n{{usage-heading}} {{usage}}\n\n\
         {{all-args}}{{after-help}}"
    );
    clap::Command::new(name)
        .about(about)
        .help_template(template)
}

fn question(command: Command) -> clap::Command {
    let study = command.study();
    // `fit` makes a scenario instead of taking one.
    let is_fit = command == Command::Fit;
    let scenario = path(SCENARIO, "SCENARIO").help("A TOML file of keys. A flag beats the file");
    let spans_grid = !is_fit && study.uses.slots().iter().any(|slot| slot.key.takes_list());

    described(study.uses.command, study.question, study.examples)
        .args(outputs(if is_fit { &FORMATS } else { &FORMATS[..4] }))
        .args(key_flags::declare(&study.uses))
        .args((!is_fit).then_some(scenario))
        .after_help(clap::builder::Resettable::from(
            spans_grid.then(|| VALUES.into()),
        ))
}

fn tools() -> [clap::Command; 7] {
    let files = path("files", "FILE").num_args(1..).required(true);
    let for_people = || format_flag(&[FORMATS[0], FORMATS[3]]);
    [
        described(
            "report",
            "Draw a saved results.json, or a whole set of shards, without simulating",
            &[
                "retrylab textbook --format json > saved.json",
                "retrylab report saved.json --out report",
            ],
        )
        .arg(files.help("What `--format json` printed, or a folder that `--out` wrote"))
        .args(outputs(&FORMATS[..4])),
        described(
            "init",
            "Write a commented scenario file to start from",
            &["retrylab init", "retrylab sweep retrylab.toml"],
        )
        .arg(
            path("file", "FILE")
                .default_value("retrylab.toml")
                .help("A file that does not exist yet"),
        ),
        described(
            "presets",
            "List the retry libraries that --preset knows",
            &["retrylab presets"],
        )
        .arg(for_people()),
        described("keys", "List every key of a scenario", &["retrylab keys"]).arg(for_people()),
        described(
            "schema",
            "Print a JSON Schema, with which editors complete scenario files",
            &["retrylab schema > retrylab.schema.json"],
        ),
        described(
            "completions",
            "Print a shell's completion script",
            &["retrylab completions bash > retrylab.bash"],
        )
        .arg(
            Arg::new("shell")
                .value_name("SHELL")
                .required(true)
                .value_parser(value_parser!(Shell)),
        ),
        described(
            "man",
            "Print the manual page",
            &["retrylab man > retrylab.1"],
        ),
    ]
}

fn path(id: &'static str, name: &'static str) -> Arg {
    Arg::new(id)
        .value_name(name)
        .value_parser(value_parser!(PathBuf))
        .value_hint(ValueHint::FilePath)
}

fn outputs(formats: &[(&'static str, Format)]) -> [Arg; 2] {
    let out = path(OUT, "DIR").long(OUT).value_hint(ValueHint::DirPath);
    [
        format_flag(formats),
        out.help("Also write tables, the scenario, charts and report.html to this folder"),
    ]
}

fn format_flag(formats: &[(&'static str, Format)]) -> Arg {
    let names = PossibleValuesParser::new(formats.iter().map(|(name, _)| name));
    let flag = Arg::new("format")
        .long("format")
        .value_name("FORMAT")
        .value_parser(names)
        .ignore_case(true);
    flag.default_value("table")
        .help("What goes to standard output")
}

pub fn completions(matches: &ArgMatches) -> Vec<u8> {
    let mut script = Vec::new();
    let shell = *matches.get_one::<Shell>("shell").expect("it is required");
    clap_complete::generate(shell, &mut program(), NAME, &mut script);
    script
}

/// One page, with a section for each command.
pub fn write_manual(out: &mut dyn Write) -> io::Result<()> {
    let mut program = program()
        .disable_help_subcommand(true)
        .after_help(None::<&str>);
    program.build();

    let page = Man::new(program.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;

    let mut roff = Roff::new();
    roff.control("SH", ["DESCRIPTION"])
        .text([roman(VALUES)])
        .control("PP", [])
        .text([roman(EXIT_STATUS)]);
    for command in program.get_subcommands() {
        let help = command.clone().term_width(72).render_help().to_string();
        roff.control("SH", [command.get_name().to_uppercase().as_str()])
            .control("nf", []);
        for line in help.lines() {
            roff.text([roman(line)]);
        }
        roff.control("fi", []);
    }
    roff.to_writer(out)
}
