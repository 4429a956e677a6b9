//! The input columns of some rows of a grid, and telling the rows apart by them.

use super::table::{Column, Role, Table, Unit};
use crate::scenario::dimension::{Dimension, Source};
use crate::scenario::grid::Grid;
use crate::scenario::key::{AnyKey, Scope, Slot, any_keys};
use crate::scenario::keys::{self, policy::*, service::FAILURE_RATE};
use crate::scenario::kind::Kind;
use crate::scenario::value::Value;
use rustc_hash::FxHashMap;
use std::ops::Deref;

/// Shown even at their defaults.
static BASIC: &[&AnyKey] = any_keys![FAILURE_RATE, ATTEMPTS, BASE_DELAY, BACKOFF, JITTER];

/// A column for each service, policy, task and fleet key.
#[derive(Debug, Clone)]
pub struct Inputs {
    inputs: Vec<Input>,
    len: usize,
}

/// One key's column.
#[derive(Debug, Clone)]
pub struct Input {
    pub slot: Slot,
    column: Column,
}

/// Rows that agree in some inputs.
#[derive(Debug, Clone)]
pub struct Group {
    /// `failure rate 40%, jitter full`; empty if no such input varies.
    pub label: String,
    pub rows: Vec<usize>,
}

impl Inputs {
    /// With a row for each of these rows of the grid.
    pub fn of(grid: &Grid, indices: &[usize]) -> Self {
        let dimensions = grid
            .dimensions
            .iter()
            .filter(|one| one.slot.key.section.spans_grid());
        Self {
            inputs: dimensions
                .map(|one| Input::new(grid, one, indices))
                .collect(),
            len: indices.len(),
        }
    }

    /// A table that starts with all of them.
    pub fn table(&self) -> Table {
        self.table_of("", self.inputs.iter())
    }

    /// A table that starts with those that tell the rows apart.
    pub fn short_table(&self, title: &str) -> Table {
        self.table_of(title, self.varying())
    }

    fn table_of<'a>(&self, title: &str, inputs: impl Iterator<Item = &'a Input>) -> Table {
        let mut table = Table::new(title, self.len);
        inputs.for_each(|input| table.push(input.column.clone()));
        table
    }

    /// The inputs by which people tell the rows apart.
    pub fn varying(&self) -> impl Iterator<Item = &Input> + Clone {
        self.inputs
            .iter()
            .filter(|input| input.role == Role::Input && input.varies())
    }

    pub fn find(&self, slot: Slot) -> Option<&Input> {
        self.inputs.iter().find(|input| input.slot == slot)
    }

    /// Whether any two rows differ in a key, even if only through their presets.
    pub fn vary_in(&self, key: &'static AnyKey) -> bool {
        self.find(Slot::main(key))
            .is_some_and(|input| input.varies())
    }

    /// `failure rate 40%, attempts 3`: what sets a row apart, leaving out some keys.
    pub fn describe(&self, row: usize, except: &[Slot]) -> String {
        let named = self.varying().filter(|input| !except.contains(&input.slot));
        let parts: Vec<_> = named
            .map(|input| format!("{} {}", input.label, input.show(row)))
            .collect();
        parts.join(", ")
    }

    /// The rows, in groups that differ only in the given keys, in order of first appearance.
    pub fn groups(&self, except: &[Slot]) -> Vec<Group> {
        self.named_groups(self.unnamed_groups(except), except)
    }

    /// The rows of [`Self::groups`], for when there may be too many to name them all.
    pub fn unnamed_groups(&self, except: &[Slot]) -> Vec<Vec<usize>> {
        let telling: Vec<_> = self
            .varying()
            .filter(|input| !except.contains(&input.slot))
            .collect();
        let mut places = FxHashMap::default();
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut place = 0;

        for row in 0..self.len {
            // Most rows are in the group of the one before, which spares them the hashing.
            if row == 0
                || telling
                    .iter()
                    .any(|input| input.cell(row) != input.cell(row - 1))
            {
                let cells: Vec<_> = telling
                    .iter()
                    .map(|input| hashable(input.cell(row)))
                    .collect();
                place = *places.entry(cells).or_insert(groups.len());
            }
            if place == groups.len() {
                groups.push(Vec::new());
            }
            groups[place].push(row);
        }
        groups
    }

    pub fn named_groups(&self, groups: Vec<Vec<usize>>, except: &[Slot]) -> Vec<Group> {
        let named = |rows: Vec<usize>| Group {
            label: self.describe(rows[0], except),
            rows,
        };
        groups.into_iter().map(named).collect()
    }
}

fn hashable(cell: &Value) -> (Option<u64>, Option<&str>, Option<bool>) {
    // The hash mixes low bits best, and round numbers differ only in their high ones.
    let number = cell.number().map(|number| number.to_bits().swap_bytes());
    (number, cell.text(), cell.flag())
}

impl Input {
    fn new(grid: &Grid, dimension: &Dimension, indices: &[usize]) -> Self {
        let slot = dimension.slot;
        let unit = match slot.key.kind {
            kind if kind.is_share() => Unit::Share,
            kind if kind.is_duration() => Unit::Seconds,
            _ => Unit::Plain,
        };
        let role = if is_worth_a_mention(grid, dimension) {
            Role::Input
        } else {
            Role::QuietInput
        };

        // A cap such as `100x` is shown in seconds, and so follows the base.
        let follows_base =
            slot.key.is(&MAX_DELAY) && dimension.values.iter().any(|cap| cap.text().is_some());
        let cell = |&index: &usize| {
            let value = dimension.value_at(index);
            match value.text() {
                _ if follows_base => grid
                    .row(index)
                    .scoped(slot.scope)
                    .and_then(|row| row.max_delay())
                    .into(),
                // A file's folder differs from one machine to the next.
                Some(path) if slot.key.kind == Kind::Path => {
                    path.rsplit(std::path::is_separator).next().into()
                }
                _ => value.clone(),
            }
        };
        let can_vary = dimension.values.len() > 1 || follows_base;
        let mut cells = indices
            .iter()
            .take(if can_vary { usize::MAX } else { 1 })
            .map(cell);

        let label = match slot.scope.is_of_a_system() {
            true => slot.name(),
            false => slot.name().replace('_', " "),
        };
        let column = Column::new(&slot.column(), &label, unit, role, &mut cells);
        Self { slot, column }
    }
}

impl Deref for Input {
    type Target = Column;

    fn deref(&self) -> &Column {
        &self.column
    }
}

fn is_worth_a_mention(grid: &Grid, dimension: &Dimension) -> bool {
    let Slot { scope, key } = dimension.slot;
    match &dimension.values[..] {
        // A system has tables of its own.
        [_] if scope.is_of_a_system() => false,
        // A fitted shape would fill the heading.
        [Value::Text(pairs)] if key.kind == Kind::Percentiles && pairs.len() > 30 => false,
        [value] => {
            (scope == Scope::Main && BASIC.contains(&key) && grid.system.is_empty())
                || value != keys::default_value(key)
                    && (dimension.source != Source::Default || grid.system.is_empty())
        }
        _ => dimension.source != Source::Preset,
    }
}
