//! JSON: everything that was found, with one row to a line.

use super::chunks;
use super::saved::Extras;
use crate::findings::Findings;
use crate::findings::table::{Column, Table};
use crate::scenario::value::Value;
use serde::Serialize;
use serde_json::json;
use std::io::{self, Write};

pub fn write(findings: &Findings, out: &mut dyn Write) -> io::Result<()> {
    let mut summary = findings.summary.clone();
    summary.insert("headline".into(), json!(findings.headline));
    summary.insert("findings".into(), json!(findings.remarks));

    writeln!(out, "{{\n  \"version\": {},", compact(&findings.version)?)?;
    writeln!(out, "  \"command\": {},", compact(&findings.command)?)?;
    writeln!(out, "  \"scenario\": {},", indented(&findings.scenario)?)?;
    write!(
        out,
        "  \"summary\": {},\n  \"rows\": [",
        indented(&summary)?
    )?;
    write_rows(&findings.table, out)?;
    writeln!(out, "\n  ],\n  \"notes\": {},", indented(&findings.notes)?)?;
    writeln!(out, "  \"report\": {}\n}}", compact(&Extras::of(findings))?)
}

fn write_rows(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    if table.is_empty() {
        return Ok(());
    }

    // All that stands between two cells that vary is the same in every row.
    let mut varying = Vec::<(String, &Column)>::new();
    let mut fixed = String::from("\n    {");
    for (index, column) in table.columns().iter().enumerate() {
        let comma = if index == 0 { "" } else { "," };
        fixed += &format!("{comma}{}:", compact(&column.name)?);
        if column.varies() {
            varying.push((std::mem::take(&mut fixed), column));
        } else {
            fixed += &compact(column.cell(0))?;
        }
    }

    chunks::write(table.len(), out, |rows, buffer| {
        for row in rows {
            for (before, column) in &varying {
                buffer.extend(before.as_bytes());
                // Only text can need an escape of ours.
                let cell = column.cell(row);
                if matches!(cell, Value::Text(_)) {
                    buffer.extend(compact(cell)?.as_bytes());
                } else {
                    serde_json::to_writer(&mut *buffer, cell)?;
                }
            }
            buffer.extend(fixed.as_bytes());
            buffer.push(b'}');
            if row + 1 < table.len() {
                buffer.push(b',');
            }
        }
        Ok(())
    })
}

fn compact(value: &(impl Serialize + ?Sized)) -> io::Result<String> {
    Ok(escaped(serde_json::to_string(value)?, is_high_control))
}

fn indented(value: &impl Serialize) -> io::Result<String> {
    Ok(escaped(serde_json::to_string_pretty(value)?, is_high_control).replace('\n', "\n  "))
}

/// JSON allows these as they are, but a terminal may obey them.
fn is_high_control(c: char) -> bool {
    ('\x7f'..='\u{9f}').contains(&c)
}

/// The same JSON, with an escape for each chosen character. It may choose only what stands in
/// strings alone.
pub(super) fn escaped(json: String, is_chosen: fn(char) -> bool) -> String {
    super::view::replaced(&json, is_chosen, |c| format!("\\u{:04x}", u32::from(c))).unwrap_or(json)
}
