//! The scenario, as a file that can be run.

use super::view::printable;
use crate::findings::Findings;
use std::io::{self, Write};

pub fn write(findings: &Findings, out: &mut dyn Write) -> io::Result<()> {
    let tables = toml::to_string(&findings.scenario).map_err(io::Error::other)?;
    let (command, version) = (printable(&findings.command), env!("CARGO_PKG_VERSION"));
    write!(out, "# Written by `retrylab {command}`, version {version}.\n\n{tables}")
}
