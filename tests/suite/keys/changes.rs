//! Every key of every command, changed in the context that changes.txt gives it.

use super::command::{Subcommand, words};
use crate::support::assert_no_faults;
use rayon::prelude::*;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

const TABLE: &str = include_str!("changes.txt");

/// The table's name for the context of all a command's keys.
const BASE: &str = "*";

/// A line of the table.
struct Entry {
    /// Empty if the line is for every command.
    commands: Vec<&'static str>,
    key: &'static str,
    value: &'static str,
    context: &'static str,
}

impl Entry {
    fn parse(line: &'static str) -> Self {
        let (head, context) = line.split_once('|').unwrap_or((line, ""));
        let mut commands: Vec<_> = head.split_whitespace().collect();
        let change = commands.pop().expect("key=value");
        let (key, value) = change.split_once('=').unwrap_or((change, ""));

        Self {
            commands,
            key,
            value,
            context,
        }
    }

    /// The lines on this key that hold for this command, in order.
    fn all(command: &str, key: &str) -> impl Iterator<Item = Self> {
        TABLE
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(Self::parse)
            .filter(move |entry| entry.key == key)
            .filter(move |entry| entry.commands.is_empty() || entry.commands.contains(&command))
    }
}

/// Two scenarios that differ in one key.
struct Change {
    before: String,
    after: String,
}

impl Change {
    fn new(command: &str, key: &str) -> Option<Self> {
        let bases = Entry::all(command, BASE).map(|entry| entry.context);
        let mut before: String = bases.collect();

        // A key of the fallback goes by the service's line, moved to the fallback.
        let service_key = key.strip_prefix("fallback_");
        let entry = Entry::all(command, service_key.unwrap_or(key)).last()?;
        if service_key.is_some() {
            before += " fallback_failure_rate=0.5 fallback_latency=0.5";
        }
        for word in entry.context.split_whitespace() {
            before += &format!(" {word}");
            if service_key.is_some() {
                // The twin of a key outside [service] is not accepted, and so is left out.
                before += &format!(" fallback_{word}");
            }
        }

        let after = format!("{before} {key}={}", entry.value);
        Some(Self { before, after })
    }
}

/// The files that the table names.
fn files() -> TempDir {
    let mut log = String::from("time,later,day,status,retried,latency,wait,odd,path,n\n");
    for row in 0..60 {
        let time = 1_700_000_000 + row;
        let later = time + row;
        let day = format!("0{}/02/2024", 1 + row / 10);
        let status = [200, 200, 503, 200, 404][row % 5];
        let retried = [200, 200, 200, 503][row % 4];
        let path = ["/a", "/b", "/b"][row % 3];
        let number = [1, 1, 1, 1, 3][row % 5];
        log +=
            &format!("{time},{later},{day},{status},{retried},20,70,\"1,234\",{path},{number}\n");
    }
    let incidents = "start,end,closed\n\
        1700000000,1700000004,1700000005\n\
        1700000010,1700000013,1700000019\n";

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("log.csv"), log).unwrap();
    fs::write(folder.path().join("incidents.csv"), incidents).unwrap();
    folder
}

fn check(command: &Subcommand, key: &str, all: &[Subcommand], folder: &Path) -> Result<(), String> {
    let change = Change::new(&command.name, key).ok_or("changes.txt has no line for it")?;
    let before = command.run(&change.before, folder)?;
    let after = match command.run(&change.after, folder) {
        Ok(answer) => answer,
        // A refusal of the key names a command that honours it. One of the table's value does not.
        Err(message) => {
            let names = |name: &str| words(&message).any(|word| word == name);
            let mut others = all.iter().filter(|other| other.name != command.name);
            let is_referred = names(key) && others.any(|other| names(&other.name));
            return if is_referred { Ok(()) } else { Err(message) };
        }
    };

    let has_changed = before.results != after.results;
    let fault = if key == "threads" {
        has_changed.then_some("it changes the result")
    } else if has_changed {
        let is_denied = after.unused_keys(command).contains(&key);
        is_denied.then_some("it changes the result, though a note says that it is not used")
    } else {
        let is_reported = after.mentions_as_unused(key);
        (!is_reported).then_some("it changes nothing, and no note says so")
    };
    fault.map_or(Ok(()), |fault| Err(fault.to_owned()))
}

#[test]
fn every_key_changes_the_result_or_is_reported_or_refused() {
    let all = Subcommand::all();
    let folder = files();
    let mut pairs = Vec::new();
    for command in &all {
        pairs.extend(command.keys.iter().map(|key| (command, key)));
    }
    assert!(pairs.len() > 300, "the help was misread");

    let faults: Vec<_> = pairs
        .par_iter()
        .filter_map(|(command, key)| {
            let fault = check(command, key, &all, folder.path()).err()?;
            Some(format!("{} {key}: {fault}", command.name))
        })
        .collect();
    assert_no_faults(&faults);
}
