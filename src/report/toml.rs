//! The scenario, as a file that can be run.

use super::view::printable;
use crate::findings::Findings;
use std::io::{self, Write};

pub const FILE: &str = "scenario.toml";

pub fn write(findings: &Findings, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(text(findings)?.as_bytes())
}

fn text(findings: &Findings) -> io::Result<String> {
    let tables = toml::to_string(&findings.scenario).map_err(io::Error::other)?;
    let command = printable(&findings.command);
    let version = printable(&findings.version);
    Ok(format!(
        "# Written by `retrylab {command}`, version {version}.\n\n{tables}"
    ))
}

/// The scenario file, if the command that reproduces the findings cannot do without it.
pub fn needed_to_reproduce(findings: &Findings) -> io::Result<Option<String>> {
    let needs_file = findings
        .reproduce
        .ends_with(&format!("{} {FILE}", findings.command));
    needs_file.then(|| text(findings)).transpose()
}
