//! The stored format: what JSON holds beside the rows, and reading it all back.

mod rows;

use crate::error::{Error, ErrorKind, Result, bail};
use crate::findings::chart::Chart;
use crate::findings::table::{Column, Role, Table, Unit};
use crate::findings::{Findings, Listing};
use crate::scenario::value::Value;
use crate::text;
use rows::{SavedCell, SavedColumn, SavedRows};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use std::io::{BufReader, Read};

/// Raised when an older release would misread the file. Every earlier format stays readable.
const FORMAT: u64 = 1;

#[derive(Deserialize)]
struct Document {
    version: String,
    command: String,
    scenario: Map<String, Json>,
    summary: Map<String, Json>,
    rows: SavedRows,
    notes: Vec<String>,
    report: Json,
}

/// The value of the key `report`.
#[derive(Serialize, Deserialize)]
pub struct Extras {
    format: u64,
    reproduce: String,
    goal_missed: bool,
    assumptions: Vec<String>,
    listing: Option<Listing>,
    columns: Vec<ColumnHeader>,
    tables: Vec<ExtraTable>,
    charts: Vec<Chart>,
}

#[derive(Serialize, Deserialize)]
struct ColumnHeader {
    name: String,
    label: String,
    unit: Unit,
    role: Role,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    infinite: Option<Infinite>,
}

/// Which of a column's nulls stand for a value without bound.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Infinite {
    EveryNull,
    Rows(Vec<usize>),
}

#[derive(Serialize, Deserialize)]
struct ExtraTable {
    title: String,
    columns: Vec<ColumnHeader>,
    rows: Vec<Vec<SavedCell>>,
}

/// Reads back what [`Format::Json`](super::Format::Json) wrote, in this release or an earlier one.
pub fn read(json: impl Read) -> Result<Findings> {
    let json = BufReader::with_capacity(1 << 16, encoding_rs_io::DecodeReaderBytes::new(json));
    let Document {
        version,
        command,
        scenario,
        mut summary,
        rows,
        notes,
        report,
    } = serde_json::from_reader(json).map_err(unreadable)?;

    let format = report["format"].as_u64();
    if format.is_some_and(|format| format > FORMAT) {
        bail!(
            InvalidFile,
            "retrylab {} saved it in a newer format; upgrade to open it",
            text::excerpt(&version)
        );
    }

    let extras = Extras::deserialize(report).map_err(unreadable)?;
    let mut take = |name| summary.shift_remove(name).unwrap_or_default();
    Ok(Findings {
        version,
        headline: Deserialize::deserialize(take("headline")).map_err(unreadable)?,
        remarks: Deserialize::deserialize(take("findings")).map_err(unreadable)?,
        table: table(String::new(), &extras.columns, rows)?,
        extra_tables: extras
            .tables
            .into_iter()
            .map(ExtraTable::restore)
            .collect::<Result<_>>()?,
        charts: extras.charts,
        listing: extras.listing,
        assumptions: extras.assumptions,
        reproduce: extras.reproduce,
        goal_missed: extras.goal_missed,
        command,
        scenario,
        summary,
        notes,
    })
}

fn unreadable(error: serde_json::Error) -> Error {
    if error.is_io() {
        return Error::new(format!("cannot read it: {error}")).of_kind(ErrorKind::Io);
    }

    let problem = if error.is_eof() {
        "it is empty or cut short; run the command that wrote it again".into()
    } else {
        format!("it is not what `--format json` or `--out` writes as results.json ({error})")
    };
    Error::new(problem).of_kind(ErrorKind::InvalidFile)
}

fn table(title: String, headings: &[ColumnHeader], mut rows: SavedRows) -> Result<Table> {
    let mut table = Table::new(title, rows.len);
    for heading in headings {
        let Some(mut cells) = rows.take(&heading.name) else {
            bail!(
                InvalidFile,
                "its rows lack the column {}; use the file as it was saved",
                text::excerpt(&heading.name)
            );
        };

        heading.restore_infinities(&mut cells, table.len());
        table.add(
            &heading.name,
            &heading.label,
            heading.unit,
            heading.role,
            cells,
        );
    }
    Ok(table)
}

impl Extras {
    pub fn of(findings: &Findings) -> Self {
        Self {
            format: FORMAT,
            reproduce: findings.reproduce.clone(),
            goal_missed: findings.goal_missed,
            assumptions: findings.assumptions.clone(),
            listing: findings.listing.clone(),
            columns: ColumnHeader::all(&findings.table),
            tables: findings.extra_tables.iter().map(ExtraTable::of).collect(),
            charts: findings.charts.clone(),
        }
    }
}

impl ColumnHeader {
    fn all(table: &Table) -> Vec<Self> {
        table
            .columns()
            .iter()
            .map(|column| Self::of(column, table.len()))
            .collect()
    }

    fn of(column: &Column, len: usize) -> Self {
        let rows = 0..if column.varies() { len } else { len.min(1) };
        let is_infinite = |&row: &usize| *column.cell(row) == Value::Number(f64::INFINITY);
        let infinite_rows: Vec<_> = rows.clone().filter(is_infinite).collect();

        let infinite = if infinite_rows.is_empty() {
            None
        } else if rows.clone().any(|row| *column.cell(row) == Value::None) {
            Some(Infinite::Rows(infinite_rows))
        } else {
            Some(Infinite::EveryNull)
        };

        Self {
            name: column.name.clone(),
            label: column.label.clone(),
            unit: column.unit,
            role: column.role,
            infinite,
        }
    }

    fn restore_infinities(&self, cells: &mut Vec<Value>, len: usize) {
        let Some(infinite) = &self.infinite else {
            return;
        };

        // A column of nulls alone was read as one value, and its rows are about to differ.
        if matches!(infinite, Infinite::Rows(_)) {
            cells.resize(len, cells.first().cloned().unwrap_or_default());
        }

        let is_infinite = |row: usize| match infinite {
            Infinite::EveryNull => true,
            Infinite::Rows(rows) => rows.binary_search(&row).is_ok(),
        };
        for (row, cell) in cells.iter_mut().enumerate() {
            if *cell == Value::None && is_infinite(row) {
                *cell = f64::INFINITY.into();
            }
        }
    }
}

impl ExtraTable {
    fn of(table: &Table) -> Self {
        let row = |row| {
            table
                .columns()
                .iter()
                .map(|column| SavedCell(column.cell(row).clone()))
                .collect()
        };
        Self {
            title: table.title.clone(),
            columns: ColumnHeader::all(table),
            rows: (0..table.len()).map(row).collect(),
        }
    }

    fn restore(self) -> Result<Table> {
        let mut columns: Vec<_> = self
            .columns
            .iter()
            .map(|heading| SavedColumn::named(&heading.name))
            .collect();
        let len = self.rows.len();
        for row in self.rows {
            for (column, SavedCell(value)) in columns.iter_mut().zip(row) {
                column.push(value);
            }
        }

        table(self.title, &self.columns, SavedRows { columns, len })
    }
}
