//! CSV: every row and column, at full precision.

use super::chunks;
use super::view::printable_lines;
use crate::findings::table::{Column, Table};
use crate::scenario::value::Value;
use csv::{ByteRecord, Writer};
use std::io::{self, Write};

pub fn write(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let mut header = Writer::from_writer(Vec::new());
    header.write_record(table.columns().iter().map(|column| &column.name))?;
    header.flush()?;
    out.write_all(header.get_ref())?;
    chunks::write(table.len(), out, |rows, buffer| {
        let mut writer = Writer::from_writer(buffer);
        let mut record = ByteRecord::new();
        let mut fields: Vec<_> = table.columns().iter().map(CachedColumn::new).collect();
        for row in rows {
            record.clear();
            for field in &mut fields {
                record.push_field(field.at(row)?);
            }
            writer.write_byte_record(&record)?;
        }
        writer.flush()
    })
}

/// A column's latest cell as text: most cells repeat the one above.
struct CachedColumn<'a> {
    column: &'a Column,
    value: Option<&'a Value>,
    text: Vec<u8>,
}

impl<'a> CachedColumn<'a> {
    fn new(column: &'a Column) -> Self {
        Self {
            column,
            value: None,
            text: Vec::new(),
        }
    }

    fn at(&mut self, row: usize) -> io::Result<&[u8]> {
        if self.column.varies() || self.value.is_none() {
            let value = self.column.cell(row);
            if self.value.replace(value) != Some(value) {
                self.text.clear();
                write_cell(value, &mut self.text)?;
            }
        }
        Ok(&self.text)
    }
}

fn write_cell(value: &Value, out: &mut Vec<u8>) -> io::Result<()> {
    match value {
        // The digits of JSON, which are also the quicker to make. Adding 0 turns -0 into 0.
        Value::Number(number) if number.is_finite() => {
            serde_json::to_writer(&mut *out, &(number + 0.0))?;
            out.truncate(out.strip_suffix(b".0").unwrap_or(out).len());
            Ok(())
        }
        Value::Text(text) => {
            // A spreadsheet would run such text as a formula.
            let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) {
                "'"
            } else {
                ""
            };
            write!(out, "{guard}{}", printable_lines(text))
        }
        Value::None | Value::Flag(_) | Value::Count(_) | Value::Number(_) => write!(out, "{value}"),
    }
}
