//! The command line: parse, run, print, exit status.

use crate::scenario::key::Kind;
use crate::{Command, Result, Scenario, report};
use clap::{Arg, ArgMatches};
use std::process::ExitCode;

pub fn main() -> ExitCode {
    let matches = clap::Command::new("retrylab")
        .subcommand_required(true)
        .subcommands(Command::ALL.map(subcommand))
        .get_matches();
    run(&matches).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn subcommand(command: Command) -> clap::Command {
    let uses = &command.study().uses;
    let flags = uses.slots().into_iter().map(|slot| match Arg::new(slot.name()).help(slot.key.help()) {
        arg if uses.operand == Some(slot.key) => arg.required(true),
        arg if slot.key.kind == Kind::Flag => {
            arg.long(slot.flag()).num_args(0..=1).require_equals(true).default_missing_value("true")
        }
        arg => arg.long(slot.flag()).allow_hyphen_values(true),
    });
    clap::Command::new(uses.command).args(flags).arg(Arg::new("scenario")).arg(Arg::new("format").long("format"))
}

fn run(matches: &ArgMatches) -> Result<ExitCode> {
    let (name, matches) = matches.subcommand().expect("required");
    let command = Command::ALL.into_iter().find(|command| command.study().uses.command == name).expect("declared");
    let mut scenario = matches.get_one::<String>("scenario").map(Scenario::from_file).transpose()?.unwrap_or_default();
    for slot in command.study().uses.slots() {
        if let Some(value) = matches.get_one::<String>(&slot.name()) {
            scenario = scenario.with(&slot.name(), value);
        }
    }
    let findings = command.run(&scenario)?;
    let _ = report::json(&findings, std::io::BufWriter::new(std::io::stdout().lock()));
    Ok(ExitCode::from(u8::from(findings.goal_missed)))
}
