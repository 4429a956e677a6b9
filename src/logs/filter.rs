//! Conditions on rows: `impact=minor,major,source=updates`.

use super::table::{Cells, Table};
use crate::error::{Result, bail};
use crate::text;

/// A column, and the values of which its cell must be one.
pub struct Condition {
    pub column: usize,
    /// Where among a row's picked cells the column is.
    pub slot: usize,
    patterns: Vec<String>,
}

/// Reads `COLUMN=VALUE` items, and gives them slots from `first_slot` on. An item without `=` is a further value.
pub fn conditions(spec: &str, table: &Table, first_slot: usize) -> Result<Vec<Condition>> {
    let (mut conditions, mut current) = (Vec::<Condition>::new(), None);
    for item in spec.split(',') {
        let mut value = item;
        if let Some((name, rest)) = item.split_once('=') {
            let Some(column) = table.find(name) else {
                bail!("there is no column {}; {}", text::excerpt(name), table.listing());
            };
            current = conditions.iter().position(|own| own.column == column).or(Some(conditions.len()));
            if current == Some(conditions.len()) {
                conditions.push(Condition { column, slot: first_slot + conditions.len(), patterns: Vec::new() });
            }
            value = rest;
        }
        let Some(current) = current else { bail!("expected COLUMN=VALUE, such as impact=maintenance") };
        conditions[current].patterns.push(value.trim().into());
    }
    Ok(conditions)
}

impl Condition {
    /// Letter case does not matter, and `*` at either end of a value stands for any text.
    #[inline]
    pub fn holds(&self, cells: &Cells) -> bool {
        let cell = cells[self.slot].unwrap_or_default();
        self.patterns.iter().any(|pattern| {
            let is = |part: Option<&[u8]>, text: &[u8]| part.is_some_and(|part| part.eq_ignore_ascii_case(text));
            match pattern.as_bytes() {
                [b'*'] => !cell.is_empty(),
                [b'*', text @ .., b'*'] => (0..=cell.len()).any(|at| is(cell.get(at..at + text.len()), text)),
                [text @ .., b'*'] => is(cell.get(..text.len()), text),
                [b'*', text @ ..] => is(cell.get(cell.len().saturating_sub(text.len())..), text),
                text => is(Some(cell), text),
            }
        })
    }
}
