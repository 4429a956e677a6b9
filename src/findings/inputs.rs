//! A table's input columns: making them from a grid, and telling rows apart by them.

use super::table::{Column, Role, Table, Unit};
use crate::scenario::grid::{Axis, Grid, Source};
use crate::scenario::key::{Kind, Scope};
use crate::scenario::keys::{policy, service};
use crate::scenario::value::Value;
use rustc_hash::FxHashMap;

/// Rows that agree in some inputs.
#[derive(Debug, Clone)]
pub(crate) struct Group {
    /// `failure rate 40%, jitter full`; empty if no such input varies.
    pub label: String,
    pub rows: Vec<usize>,
}

impl Table {
    /// A column for each service, policy, task and fleet key, with a row for each of these rows of the grid.
    pub(crate) fn of_inputs(
        grid: &Grid,
        indices: impl ExactSizeIterator<Item = usize> + Clone,
    ) -> Self {
        let mut table = Self::new("", indices.len());
        for axis in grid
            .axes
            .iter()
            .filter(|axis| axis.slot.key.section.spans_grid())
        {
            let unit = match axis.slot.key.kind {
                Kind::Share | Kind::OpenShare => Unit::Share,
                kind if kind.is_duration() => Unit::Seconds,
                _ => Unit::Plain,
            };
            let role = if is_worth_a_mention(axis) {
                Role::Input
            } else {
                Role::QuietInput
            };
            let is_multiple = axis.slot.key == &policy::MAX_DELAY
                && axis.values.iter().any(|cap| cap.text().is_some());
            let cell = |index| match &axis.values[axis.position(index)] {
                _ if is_multiple => grid
                    .row(index)
                    .scoped(axis.slot.scope)
                    .and_then(|row| row.max_delay())
                    .into(),
                // A file's folder differs from one machine to the next.
                Value::Text(path) if axis.slot.key.kind == Kind::Path => {
                    path.rsplit(std::path::is_separator).next().into()
                }
                value => value.clone(),
            };
            let rows = if axis.values.len() > 1 || is_multiple {
                usize::MAX
            } else {
                1
            };
            table.add(
                &axis.slot.column(),
                &axis.slot.name().replace('_', " "),
                unit,
                role,
                indices.clone().take(rows).map(cell),
            );
        }
        table
    }

    /// The inputs by which people tell the rows apart.
    pub(crate) fn varying_inputs(&self) -> impl Iterator<Item = &Column> {
        self.columns()
            .iter()
            .filter(|column| column.role == Role::Input && column.varies())
    }

    /// `failure rate 40%, attempts 3`: what sets a row apart, leaving out the named columns.
    pub(crate) fn describe(&self, row: usize, except: &[&str]) -> String {
        let named = self
            .varying_inputs()
            .filter(|column| !except.contains(&column.name.as_str()));
        named
            .map(|column| format!("{} {}", column.label, column.show(row)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The rows, in groups that differ only in the named columns, in order of first appearance.
    pub(crate) fn groups(&self, except: &[&str]) -> Vec<Group> {
        self.named_groups(self.unnamed_groups(except), except)
    }

    /// The rows of [`Self::groups`], for when there may be too many to name them all.
    pub(crate) fn unnamed_groups(&self, except: &[&str]) -> Vec<Vec<usize>> {
        let telling: Vec<_> = self
            .varying_inputs()
            .filter(|column| !except.contains(&column.name.as_str()))
            .collect();
        let (mut places, mut groups, mut place) = (FxHashMap::default(), Vec::new(), 0);
        for row in 0..self.len() {
            if row == 0
                || telling
                    .iter()
                    .any(|column| column.cell(row) != column.cell(row - 1))
            {
                let cells = telling.iter().map(|column| column.cell(row));
                // The hash mixes low bits best, and round numbers differ only in their high ones.
                let key = cells.map(|cell| {
                    (
                        cell.number().map(|number| number.to_bits().swap_bytes()),
                        cell.text(),
                        *cell == Value::Flag(true),
                    )
                });
                place = *places
                    .entry(key.collect::<Vec<_>>())
                    .or_insert(groups.len());
                groups.resize_with(groups.len().max(place + 1), Vec::new);
            }
            groups[place].push(row);
        }
        groups
    }

    pub(crate) fn named_groups(&self, groups: Vec<Vec<usize>>, except: &[&str]) -> Vec<Group> {
        groups
            .into_iter()
            .map(|rows| Group {
                label: self.describe(rows[0], except),
                rows,
            })
            .collect()
    }
}

fn is_worth_a_mention(axis: &Axis) -> bool {
    let key = axis.slot.key;
    let is_basic = [
        &service::FAILURE_RATE,
        &policy::ATTEMPTS,
        &policy::BASE_DELAY,
        &policy::BACKOFF,
        &policy::JITTER,
    ]
    .contains(&key);
    match &axis.values[..] {
        [value] => {
            (is_basic && axis.slot.scope == Scope::Main)
                || value != crate::scenario::keys::default_value(key)
        }
        _ => axis.source != Source::Preset,
    }
}
