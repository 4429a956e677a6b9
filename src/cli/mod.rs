//! The command line: parse, run, print, exit status.

mod args;
mod key_flags;
mod output;
mod progress;
mod reference;
mod schema;
mod starter;

use crate::error::Result;
use crate::files::Files;
use crate::report::{self, Format};
use crate::scenario::keys::run;
use crate::study::merge::merge;
use crate::{Command, Findings, Scenario};
use clap::ArgMatches;
use output::Output;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    match args::parse().and_then(|(name, matches)| dispatch(&name, &matches)) {
        Ok(status) => status,
        Err(error) => {
            output::complain(&error);
            ExitCode::from(2)
        }
    }
}

fn dispatch(name: &str, matches: &ArgMatches) -> Result<ExitCode> {
    if let Some(command) = Command::named(name) {
        return answer(command, matches);
    }

    let format = || args::format(matches);
    match name {
        "report" => redraw(matches),
        "presets" => output::print(|out| reference::write_presets(format(), out)),
        "keys" => output::print(|out| reference::write_keys(format(), out)),
        "schema" => output::print(|out| writeln!(out, "{:#}", schema::schema())),
        "init" => starter::create(
            matches
                .get_one::<PathBuf>("file")
                .expect("it has a default"),
        ),
        "completions" => output::print(|out| out.write_all(&args::completions(matches))),
        "man" => output::print(args::write_manual),
        _ => unreachable!("{name} is not declared"),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn answer(command: Command, matches: &ArgMatches) -> Result<ExitCode> {
    // `fit` takes no scenario file.
    let file = matches
        .try_get_one::<PathBuf>(args::SCENARIO)
        .ok()
        .flatten();
    let flags = key_flags::given(&command.study().uses, matches);
    let mut scenario = file
        .map(Scenario::from_file)
        .transpose()?
        .unwrap_or_default();
    for (key, value) in &flags {
        scenario = scenario.with(key, value);
    }

    let is_whole_input = flags.iter().all(|(key, _)| key == run::THREADS.name);
    let output = Output::prepare(matches, file.filter(|_| is_whole_input))?;
    let findings = progress::watched(|progress| command.run_watched(&scenario, progress))?;

    limit_threads(matches);
    let is_source_code = command == Command::Export && args::format(matches) == Format::Table;
    output.deliver(&findings, is_source_code)?;
    Ok(ExitCode::from(u8::from(findings.goal_missed)))
}

/// Formatting and drawing use no more threads than the flag allows the simulation.
fn limit_threads(matches: &ArgMatches) {
    let flag = matches
        .try_get_one::<String>(run::THREADS.name)
        .ok()
        .flatten();
    if let Some(threads) = flag.and_then(|text| run::THREADS.read(text).ok()?.count()) {
        // If the pool has been started, it serves as it is.
        let _ = rayon::ThreadPoolBuilder::new()
            .num_threads(threads as usize)
            .build_global();
    }
}

fn redraw(matches: &ArgMatches) -> Result<()> {
    let output = Output::prepare(matches, None)?;
    let files: Vec<_> = matches
        .get_many::<PathBuf>("files")
        .into_iter()
        .flatten()
        .collect();
    let saved: Vec<_> = files.par_iter().map(|file| load(file)).collect();

    let findings = merge(saved.into_iter().collect::<Result<_>>()?)?;
    output.deliver(&findings, false)
}

/// A saved result, and what to call it.
fn load(path: &Path) -> Result<(String, Findings)> {
    let path = if path.is_dir() {
        path.join(report::JSON_FILE)
    } else {
        path.into()
    };
    let name = path.display().to_string();

    let findings = Files::default()
        .open(&path)
        .and_then(|stream| report::read(stream.bytes));
    Ok((name.clone(), findings.map_err(|error| error.at(name))?))
}
