//! The rows that a scenario spans: one for each combination of its lists.

use super::key::{Key, Scope, Slot, Uses};
use super::keys::{policy, run, service};
use super::units;
use super::value::Value;
use crate::error::{Error, Result, bail};
use crate::model::history::History;
use crate::{logs, text};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

pub const MOST_ROWS: usize = 1_000_000;

/// A scenario, checked against one command.
#[derive(Debug, Clone)]
pub struct Grid {
    pub uses: &'static Uses,
    /// In the order of the columns.
    pub axes: Vec<Axis>,
    /// What was skipped, and what to know of the presets.
    pub notes: Vec<String>,
    len: usize,
    /// Where each key stands in `axes`, by its scope and its address.
    places: FxHashMap<(Scope, usize), usize>,
    histories: Vec<(Scope, Arc<History>)>,
}

/// One key and its values.
#[derive(Debug, Clone)]
pub struct Axis {
    pub slot: Slot,
    pub values: Vec<Value>,
    pub source: Source,
    /// The rows from one value to the next.
    stride: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    /// By a flag, or at this place in a file.
    Given {
        place: Option<String>,
    },
    /// One value for each preset, so it adds no rows.
    Preset,
    Default,
}

/// One combination of values.
#[derive(Debug, Clone, Copy)]
pub struct Row<'g> {
    grid: &'g Grid,
    /// Its place in the whole grid, whatever the shard.
    pub index: usize,
    scope: Scope,
}

impl Axis {
    pub(super) fn new(slot: Slot, values: Vec<Value>, source: Source) -> Self {
        Self {
            slot,
            values,
            source,
            stride: 1,
        }
    }

    pub fn is_given(&self) -> bool {
        matches!(self.source, Source::Given { .. })
    }

    /// Whether it multiplies the rows.
    pub fn is_list(&self) -> bool {
        self.values.len() > 1 && self.source != Source::Preset
    }

    /// Which of its values the row with this index has.
    pub fn position(&self, index: usize) -> usize {
        if self.values.len() == 1 {
            0
        } else {
            index / self.stride % self.values.len()
        }
    }

    /// Names the key, its value and where it was given, in front of what is wrong with it.
    pub(super) fn blame(&self, value: &str, problem: impl ToString) -> Error {
        let error = Error::new(problem.to_string()).at(format_args!(
            "{} = {}",
            self.slot.name(),
            text::excerpt(value)
        ));
        match &self.source {
            Source::Given { place: Some(place) } => error.at(place),
            Source::Given { place: None } if self.slot.name() != self.slot.flag() => {
                error.at(format_args!("--{}", self.slot.flag()))
            }
            _ => error,
        }
    }
}

impl Grid {
    pub(super) fn new(uses: &'static Uses, axes: Vec<Axis>, notes: Vec<String>) -> Result<Self> {
        let places = axes
            .iter()
            .enumerate()
            .map(|(place, axis)| ((axis.slot.scope, address(axis.slot.key)), place))
            .collect();
        let mut grid = Self {
            uses,
            axes,
            notes,
            len: 1,
            places,
            histories: Vec::new(),
        };
        grid.lay_out()?;
        for axis in grid
            .axes
            .iter()
            .filter(|axis| axis.slot.key == &service::HISTORY)
        {
            if let Some(path) = axis.values[0].text() {
                let history = crate::files::Files::default()
                    .open(path.as_ref())
                    .and_then(logs::history)
                    .map_err(|error| axis.blame(path, error))?;
                grid.histories.push((axis.slot.scope, Arc::new(history)));
            }
        }
        Ok(grid)
    }

    /// The same grid with other values for one key.
    pub fn with(
        &self,
        key: &Key,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Result<Self> {
        let mut grid = self.clone();
        if let Some(axis) = grid
            .axes
            .iter_mut()
            .find(|axis| axis.slot.scope == Scope::Main && axis.slot.key == key)
        {
            axis.values = values.into_iter().map(Into::into).collect();
            axis.source = Source::Given { place: None };
        }
        grid.lay_out()?;
        Ok(grid)
    }

    /// The same grid with a key set as its flag would set it.
    pub fn with_text(&self, key: &Key, text: &str) -> Result<Self> {
        self.with(key, super::list::read(key, &[text.into()])?)
    }

    /// Earlier keys change more slowly, and `attempts` fastest, so that its rows stand together.
    fn lay_out(&mut self) -> Result<()> {
        let mut lists: Vec<_> = self.axes.iter_mut().filter(|axis| axis.is_list()).collect();
        let rows: f64 = lists.iter().map(|axis| axis.values.len() as f64).product();
        if rows > MOST_ROWS as f64 {
            let sizes = lists.iter().map(|axis| {
                format!(
                    "{} {}",
                    text::count(axis.values.len() as u64),
                    axis.slot.name()
                )
            });
            let (sizes, limit) = (
                sizes.collect::<Vec<_>>().join(" × "),
                text::count(MOST_ROWS as u64),
            );
            bail!(
                "the grid has {} rows ({sizes}), over the limit of {limit}; shorten a list",
                text::number(rows)
            );
        }
        lists.sort_by_key(|axis| axis.slot.key == &policy::ATTEMPTS);
        self.len = 1;
        for axis in lists.into_iter().rev() {
            axis.stride = self.len;
            self.len *= axis.values.len();
        }
        for index in 0..self.axes.len() {
            if self.axes[index].source == Source::Preset {
                self.axes[index].stride = self
                    .find(self.axes[index].slot.scope, &policy::PRESET)
                    .map_or(1, |preset| preset.stride);
            }
        }
        Ok(())
    }

    /// The number of rows in all shards together.
    pub fn whole_len(&self) -> usize {
        self.len
    }

    /// The indices of this shard's rows.
    pub fn range(&self) -> Range<usize> {
        let (index, of) = self
            .first()
            .text(&run::SHARD)
            .and_then(|text| units::shard(text).ok())
            .unwrap_or((1, 1));
        let edge = |shard: u64| (self.len as u64 * shard).div_ceil(of) as usize;
        edge(index - 1)..edge(index)
    }

    /// This shard's rows.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.range().map(|index| self.row(index))
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        Row {
            grid: self,
            index,
            scope: Scope::Main,
        }
    }

    /// The first row, from which keys that take no list can be read.
    pub fn first(&self) -> Row<'_> {
        self.row(0)
    }

    /// The key's values, if the command uses it.
    pub fn axis(&self, key: &Key) -> Option<&Axis> {
        self.find(Scope::Main, key)
    }

    /// Whether the user set the key.
    pub fn is_given(&self, key: &Key) -> bool {
        self.axis(key).is_some_and(Axis::is_given)
    }

    /// The keys that multiply the rows.
    pub fn lists(&self) -> impl Iterator<Item = &Axis> {
        self.axes.iter().filter(|axis| axis.is_list())
    }

    fn find(&self, scope: Scope, key: &Key) -> Option<&Axis> {
        self.places
            .get(&(scope, address(key)))
            .map(|&place| &self.axes[place])
    }
}

/// Every key is a static, so its address names it.
fn address(key: &Key) -> usize {
    std::ptr::from_ref(key).addr()
}

impl<'g> Row<'g> {
    /// The same row as `[fallback]` or a `[[tier]]` sees it, if the scenario has that table.
    pub fn scoped(&self, scope: Scope) -> Option<Self> {
        self.grid
            .axes
            .iter()
            .any(|axis| axis.slot.scope == scope)
            .then_some(Self { scope, ..*self })
    }

    /// The key's value; its default if the command does not use it.
    pub fn value(&self, key: &Key) -> &'g Value {
        self.axis(key).map_or_else(
            || super::keys::default_value(key),
            |axis| &axis.values[axis.position(self.index)],
        )
    }

    /// `None` if the key is unset; infinite if it is unlimited.
    pub fn optional(&self, key: &Key) -> Option<f64> {
        self.value(key).number()
    }

    /// 0 if the key is unset.
    pub fn number(&self, key: &Key) -> f64 {
        self.optional(key).unwrap_or(0.0)
    }

    /// Infinite if the key is unset.
    pub fn limit(&self, key: &Key) -> f64 {
        self.optional(key).unwrap_or(f64::INFINITY)
    }

    /// `None` if the key is unset or unlimited.
    pub fn count(&self, key: &Key) -> Option<u64> {
        self.value(key).count()
    }

    pub fn flag(&self, key: &Key) -> bool {
        *self.value(key) == Value::Flag(true)
    }

    pub fn text(&self, key: &Key) -> Option<&'g str> {
        self.value(key).text()
    }

    /// An error that names the key, its value in this row and where it was given.
    pub fn error(&self, key: &Key, problem: impl ToString) -> Error {
        match self.axis(key) {
            Some(axis) => axis.blame(&key.write(self.value(key)), problem),
            None => Error::new(problem.to_string()).at(key.name),
        }
    }

    pub(super) fn varies(&self, key: &Key) -> bool {
        self.axis(key).is_some_and(Axis::is_list)
    }

    pub(super) fn history(&self) -> Option<Arc<History>> {
        self.grid
            .histories
            .iter()
            .find(|(scope, _)| *scope == self.scope)
            .map(|(_, history)| history.clone())
    }

    fn axis(&self, key: &Key) -> Option<&'g Axis> {
        self.grid
            .find(self.scope, key)
            .or_else(|| self.grid.axis(key))
    }
}
