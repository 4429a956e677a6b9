//! Columns of values, with their units.

use crate::scenario::value::Value;
use crate::text;
use serde::{Deserialize, Serialize};

/// Columns of equal length.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// Empty for the main table.
    pub title: String,
    columns: Vec<Column>,
    len: usize,
}

/// One named quantity, with a value for each row.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// As in CSV and JSON: `worst_wait_s`.
    pub name: String,
    /// As people read it: `worst wait`.
    pub label: String,
    /// How to show its values.
    pub unit: Unit,
    /// When to show it to people.
    pub role: Role,
    /// A single cell stands for every row.
    cells: Vec<Value>,
}

/// What a number measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// From 0 to 1, shown as a percentage.
    Share,
    /// A share of the trials. That none or all of them did something does not show that it is never or always so.
    Observed,
    /// A duration.
    Seconds,
    /// Any other number, a flag or text.
    Plain,
}

/// When a column is shown to people. CSV and JSON hold every column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A key: a column if it varies, else part of the heading.
    Input,
    /// A key that is left at its default or follows from a preset, and is not worth a mention.
    QuietInput,
    /// Always.
    Main,
    /// If there is room; earlier columns first.
    Extra,
    /// The low end of an interval, shown in one cell with the next column, its high end; if there is room.
    Interval,
    /// Never.
    Hidden,
}

impl Unit {
    /// A value as people read it.
    pub fn show(self, value: &Value) -> String {
        match (value, self) {
            (Value::Count(count), _) => text::count(*count),
            (Value::Number(0.0), Self::Observed) => "none seen".into(),
            (Value::Number(1.0), Self::Observed) => "all seen".into(),
            (Value::Number(share), Self::Share | Self::Observed) => text::percent(*share),
            (Value::Number(seconds), Self::Seconds) => text::duration(*seconds),
            (Value::Number(number), Self::Plain) => text::number(*number),
            _ => value.to_string(),
        }
    }
}

impl Column {
    /// The value in a row.
    pub fn cell(&self, row: usize) -> &Value {
        &self.cells[if self.cells.len() == 1 { 0 } else { row }]
    }

    /// Whether any two rows differ.
    pub fn varies(&self) -> bool {
        self.cells.len() > 1
    }

    /// The value in a row, as people read it.
    pub fn show(&self, row: usize) -> String {
        match self.cell(row) {
            Value::None if self.is_input() => "none".into(),
            Value::Number(f64::INFINITY) if self.is_input() => "unlimited".into(),
            // An input that someone typed is shown in full, so that rows with nearly the same one stay apart.
            Value::Number(share)
                if self.is_input() && self.unit == Unit::Share && share.to_string().len() < 12 =>
            {
                format!("{}%", crate::scenario::units::without_drift(share * 100.0))
            }
            value => self.unit.show(value),
        }
    }

    /// Whether it holds a key's values.
    pub fn is_input(&self) -> bool {
        matches!(self.role, Role::Input | Role::QuietInput)
    }
}

impl Table {
    pub(crate) fn new(title: impl Into<String>, len: usize) -> Self {
        Self {
            title: title.into(),
            columns: Vec::new(),
            len,
        }
    }

    /// Adds a column. `cells` has one value for each row, or just one for all.
    pub(crate) fn add(
        &mut self,
        name: &str,
        label: &str,
        unit: Unit,
        role: Role,
        cells: impl IntoIterator<Item = impl Into<Value>>,
    ) {
        self.add_values(
            name,
            label,
            unit,
            role,
            &mut cells.into_iter().map(Into::into),
        );
    }

    /// Not generic, so that it is compiled once and not for each of some hundred columns.
    fn add_values(
        &mut self,
        name: &str,
        label: &str,
        unit: Unit,
        role: Role,
        mut rest: &mut dyn Iterator<Item = Value>,
    ) {
        let (mut cells, mut alike) = (Vec::from_iter(rest.next()), 1);
        if let Some(other) = (&mut rest).find(|cell| {
            alike += 1;
            *cell != cells[0]
        }) {
            cells.reserve_exact(self.len.saturating_sub(1));
            cells.resize(alike - 1, cells[0].clone());
            cells.extend(std::iter::once(other).chain(rest));
        }
        debug_assert!(
            cells.len() == 1 || cells.len() == self.len,
            "{name} has {} of {} rows",
            cells.len(),
            self.len
        );
        self.columns.push(Column {
            name: name.into(),
            label: label.into(),
            unit,
            role,
            cells,
        });
    }

    pub(crate) fn set_role(&mut self, names: &[&str], role: Role) {
        self.columns
            .iter_mut()
            .filter(|column| names.contains(&column.name.as_str()))
            .for_each(|column| column.role = role);
    }

    /// The same columns, with only some of the rows.
    pub(crate) fn filtered(&self, keep: impl Fn(usize) -> bool) -> Self {
        let rows: Vec<_> = (0..self.len).filter(|&row| keep(row)).collect();
        let mut table = Self::new(&self.title, rows.len());
        for column in &self.columns {
            let cells = rows
                .iter()
                .take(if column.varies() { usize::MAX } else { 1 })
                .map(|&row| column.cell(row).clone());
            table.add(&column.name, &column.label, column.unit, column.role, cells);
        }
        table
    }

    /// The first row with the greatest score, if that is above 0.
    pub(crate) fn greatest(&self, score: impl Fn(usize) -> f64) -> Option<usize> {
        let scored = (0..self.len)
            .rev()
            .map(|row| (score(row), row))
            .filter(|(score, _)| *score > 0.0);
        scored
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, row)| row)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Inputs first, then results.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column with this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// The number in a cell; `None` if it is empty or there is no such cell.
    pub fn number(&self, name: &str, row: usize) -> Option<f64> {
        self.column(name)
            .filter(|_| row < self.len)?
            .cell(row)
            .number()
    }
}
