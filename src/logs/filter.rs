//! Conditions on rows: `impact=minor,major,source=updates`.

use super::table::{LogTable, PickedCells};
use super::{groups, names};
use crate::error::{Result, bail};
use crate::text;
use rustc_hash::FxHashMap;

/// A column, and the values of which its cell must be one.
#[derive(Default)]
pub struct Condition {
    pub column: usize,
    /// Where among a row's picked cells the column is.
    pub slot: usize,
    patterns: Vec<String>,
    is_secret: bool,
    /// Of patterns such as `(as on line 12)`, and the keys of the groups on those lines, once they
    /// are read.
    lines: Vec<u64>,
    keys: Vec<String>,
    by_cell: FxHashMap<Vec<u8>, bool>,
}

/// Reads `COLUMN=VALUE` items, and gives them slots from `first_slot` on. An item without `=` is a
/// further value.
pub fn conditions(spec: &str, table: &LogTable, first_slot: usize) -> Result<Vec<Condition>> {
    let mut conditions: Vec<Condition> = Vec::new();
    let mut current = None;
    for item in spec.split(',') {
        let mut value = item;
        if let Some((name, rest)) = item.split_once('=') {
            let Some(column) = table.find(name) else {
                bail!(
                    "there is no column {}; {}",
                    text::excerpt(name),
                    table.listing()
                );
            };
            if !conditions.iter().any(|own| own.column == column) {
                conditions.push(Condition {
                    column,
                    slot: first_slot + conditions.len(),
                    is_secret: names::is_secret(&table.names[column]),
                    ..Condition::default()
                });
            }
            current = Some(column);
            value = rest;
        }

        let Some(condition) = conditions
            .iter_mut()
            .find(|own| Some(own.column) == current)
        else {
            bail!("expected COLUMN=VALUE, such as impact=maintenance")
        };
        condition.patterns.push(value.trim().into());
        condition.lines.extend(groups::line_in(value.trim()));
    }
    Ok(conditions)
}

impl Condition {
    /// Whether the cell matches as it is written, or by the name that `--group-by` gives it.
    #[inline]
    pub fn holds(&mut self, line: u64, cells: &PickedCells) -> bool {
        let cell = cells[self.slot].unwrap_or_default();
        if self.lines.contains(&line) {
            let (key, _) = groups::key_of(groups::without_query(cell), self.is_secret);
            self.keys.push(key);
            self.by_cell.clear();
        }

        if self.patterns.iter().any(|pattern| matches(pattern, cell)) {
            return true;
        }

        // Cleaning a cell is slow, and would leave most as they are.
        let may_go_by_other_name = !self.keys.is_empty() || !groups::is_plain(cell);
        may_go_by_other_name && self.holds_for_group(groups::without_query(cell))
    }

    fn holds_for_group(&mut self, cell: &[u8]) -> bool {
        if let Some(&holds) = self.by_cell.get(cell) {
            return holds;
        }

        let (key, is_withheld) = groups::key_of(cell, self.is_secret);
        let name = groups::name_of(&key);
        // No `*` stands for the name of the empty group.
        let is_named = |pattern: &String| {
            matches(pattern, name.as_bytes()) && !(key.is_empty() && pattern.contains('*'))
        };
        let holds = self.keys.contains(&key) || !is_withheld && self.patterns.iter().any(is_named);
        if self.by_cell.len() < groups::MOST_REMEMBERED && cell.len() < 256 {
            self.by_cell.insert(cell.to_vec(), holds);
        }
        holds
    }
}

/// Letter case does not matter, and `*` at either end of a pattern stands for any text.
#[inline]
fn matches(pattern: &str, cell: &[u8]) -> bool {
    let is =
        |part: Option<&[u8]>, text: &[u8]| part.is_some_and(|part| part.eq_ignore_ascii_case(text));
    match pattern.as_bytes() {
        [b'*'] => !cell.is_empty(),
        [b'*', text @ .., b'*'] => {
            (0..=cell.len()).any(|at| is(cell.get(at..at + text.len()), text))
        }
        [text @ .., b'*'] => is(cell.get(..text.len()), text),
        [b'*', text @ ..] => is(cell.get(cell.len().saturating_sub(text.len())..), text),
        text => is(Some(cell), text),
    }
}
