//! Findings in each output format. Nothing here knows a command.

use crate::findings::Findings;
use serde_json::{Map, json};
use std::io::{self, Write};

/// Writes the findings as one JSON object.
pub fn json(findings: &Findings, out: impl Write) -> io::Result<()> {
    let table = &findings.table;
    let row = |row| {
        table.columns().iter().map(|column| (column.name.clone(), json!(column.cell(row)))).collect::<Map<_, _>>()
    };
    let mut summary = findings.summary.clone();
    summary.insert("headline".into(), json!(findings.headline));
    summary.insert("findings".into(), json!(findings.remarks));
    let whole = json!({
        "version": env!("CARGO_PKG_VERSION"), "command": findings.command, "scenario": findings.scenario,
        "summary": summary, "rows": (0..table.len()).map(row).collect::<Vec<_>>(), "notes": findings.notes,
    });
    Ok(serde_json::to_writer_pretty(out, &whole)?)
}
