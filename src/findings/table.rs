//! Columns of values, with their units.

use crate::model::ties::without_drift;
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
    /// A share of the trials. That none or all of them did something does not show that it is
    /// never or always so.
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
    /// The low end of an interval, shown in one cell with the next column, its high end; if there
    /// is room.
    Interval,
    /// Never.
    Hidden,
}

impl Unit {
    /// A value as people read it.
    pub fn show(self, value: &Value) -> String {
        let number = match value {
            Value::Number(number) => *number,
            Value::Count(count) => return text::count(*count),
            Value::None | Value::Flag(_) | Value::Text(_) => return value.to_string(),
        };
        match self {
            Self::Observed if number == 0.0 => "none seen".into(),
            Self::Observed if number == 1.0 => "all seen".into(),
            Self::Share | Self::Observed => text::percent(number),
            Self::Seconds => text::duration(number),
            Self::Plain => text::number(number),
        }
    }
}

impl Column {
    /// `cells` has one value for each row, or just one for all. This is not generic, so that it is
    /// compiled once and not for each of some hundred columns.
    pub(crate) fn new(
        name: &str,
        label: &str,
        unit: Unit,
        role: Role,
        cells: &mut dyn Iterator<Item = Value>,
    ) -> Self {
        Self {
            name: name.into(),
            label: label.into(),
            unit,
            role,
            cells: one_if_alike(cells),
        }
    }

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
        let value = self.cell(row);
        if !self.is_input() {
            return self.unit.show(value);
        }

        match value {
            Value::None => "none".into(),
            Value::Number(f64::INFINITY) => "unlimited".into(),
            // A share that someone typed is shown in full, so that rows with nearly the same one
            // stay apart.
            Value::Number(share) if self.unit == Unit::Share && share.to_string().len() < 12 => {
                format!("{}%", without_drift(share * 100.0))
            }
            Value::Number(_) | Value::Count(_) | Value::Flag(_) | Value::Text(_) => {
                self.unit.show(value)
            }
        }
    }

    /// Whether it holds a key's values.
    pub fn is_input(&self) -> bool {
        matches!(self.role, Role::Input | Role::QuietInput)
    }
}

/// The cells, or just the first if all are equal: most columns of a large grid never change.
fn one_if_alike(mut cells: &mut dyn Iterator<Item = Value>) -> Vec<Value> {
    let Some(first) = cells.next() else {
        return Vec::new();
    };

    let mut alike = 1;
    let other = (&mut cells).find(|cell| {
        alike += usize::from(*cell == first);
        *cell != first
    });
    match other {
        Some(other) => std::iter::repeat_n(first, alike)
            .chain([other])
            .chain(cells)
            .collect(),
        None => vec![first],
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
        let mut cells = cells.into_iter().map(Into::into);
        self.push(Column::new(name, label, unit, role, &mut cells));
    }

    pub(crate) fn push(&mut self, column: Column) {
        debug_assert!(
            [1, self.len].contains(&column.cells.len()),
            "{}",
            column.name
        );
        self.columns.push(column);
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
