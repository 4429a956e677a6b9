//! The rows that a scenario spans: one for each combination of its lists.

use super::dimension::{Dimension, MOST_ROWS, Source};
use super::key::{AnyKey, Key, Scope};
use super::keys::{self, policy, run};
use super::list;
use super::parse::Shard;
use super::system::SystemShape;
use super::typed::KeyType;
use super::uses::Uses;
use super::value::Value;
use crate::error::{Error, Result, bail};
use crate::files::Files;
use crate::model::recording::Recording;
use crate::text;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// A scenario, checked against one command.
#[derive(Debug, Clone)]
pub struct Grid {
    pub uses: &'static Uses,
    /// In the order of the columns.
    pub dimensions: Vec<Dimension>,
    /// What was skipped, and what to know of the presets.
    pub notes: Vec<String>,
    pub files: Files,
    pub system: SystemShape,
    pub(super) histories: Vec<(Scope, Arc<Recording>)>,
    len: usize,
    /// Where each key stands in `dimensions`, by its scope and its address.
    places: FxHashMap<(Scope, usize), usize>,
}

/// One combination of values.
#[derive(Debug, Clone, Copy)]
pub struct Row<'g> {
    pub grid: &'g Grid,
    /// Its place in the whole grid, whatever the shard.
    pub index: usize,
    pub(super) scope: Scope,
}

impl Grid {
    pub(super) fn new(uses: &'static Uses, dimensions: Vec<Dimension>) -> Result<Self> {
        let slots = dimensions.iter().map(|dimension| dimension.slot);
        let places = slots
            .map(|slot| (slot.scope, slot.key.address()))
            .zip(0..)
            .collect();

        let mut grid = Self {
            uses,
            dimensions,
            notes: Vec::new(),
            files: Files::default(),
            system: SystemShape::default(),
            histories: Vec::new(),
            len: 1,
            places,
        };
        grid.lay_out()?;
        Ok(grid)
    }

    /// The same grid with a key set as its flag would set it.
    pub fn with(&self, key: &AnyKey, text: &str) -> Result<Self> {
        let mut grid = self.clone();
        if let Some(&place) = self.places.get(&(Scope::Main, key.address())) {
            grid.dimensions[place].values = list::read(key, &[text.into()])?;
            grid.dimensions[place].source = Source::Flag;
        }
        grid.lay_out()?;
        Ok(grid)
    }

    /// Earlier keys change more slowly, and `attempts` fastest, so that its rows stand together.
    fn lay_out(&mut self) -> Result<()> {
        self.check_size()?;

        let mut lists: Vec<_> = self
            .dimensions
            .iter_mut()
            .filter(|one| one.is_list())
            .collect();
        lists.sort_by_key(|list| list.slot.key.is(&policy::ATTEMPTS));
        self.len = 1;
        for list in lists.into_iter().rev() {
            list.stride = self.len;
            self.len *= list.values.len();
        }

        // What a preset sets changes in step with the preset.
        for place in 0..self.dimensions.len() {
            let dimension = &self.dimensions[place];
            if dimension.source == Source::Preset {
                let presets = self.find(dimension.slot.scope, &policy::PRESET);
                self.dimensions[place].stride = presets.map_or(1, |presets| presets.stride);
            }
        }
        Ok(())
    }

    fn check_size(&self) -> Result<()> {
        let rows: f64 = self.lists().map(|list| list.values.len() as f64).product();
        if rows <= MOST_ROWS as f64 {
            return Ok(());
        }

        let size = |list: &Dimension| {
            format!(
                "{} {}",
                text::count(list.values.len() as u64),
                list.slot.name()
            )
        };
        let sizes = self.lists().map(size).collect::<Vec<_>>().join(" × ");
        let rows = text::number(rows);
        let limit = text::count(MOST_ROWS as u64);
        bail!(
            TooLarge,
            "the grid has {rows} rows ({sizes}), over the limit of {limit}; shorten a list"
        );
    }

    /// The number of rows in all shards together.
    pub fn whole_len(&self) -> usize {
        self.len
    }

    /// The indices of this shard's rows.
    pub fn range(&self) -> Range<usize> {
        let Shard { index, count } = self.first().get(&run::SHARD).unwrap_or(Shard::WHOLE);
        let edge = |shards: u64| (self.len as u64 * shards).div_ceil(count) as usize;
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
    pub fn dimension(&self, key: &AnyKey) -> Option<&Dimension> {
        self.find(Scope::Main, key)
    }

    /// Every value that the key has in some row; none if the command does not use it.
    pub fn values<'g, T: KeyType<'g>>(
        &'g self,
        key: &Key<T>,
    ) -> impl Iterator<Item = T> + use<'g, T> {
        let values = self
            .dimension(key)
            .into_iter()
            .flat_map(|dimension| &dimension.values);
        values.map(typed)
    }

    /// Whether the user set the key.
    pub fn is_given(&self, key: &AnyKey) -> bool {
        self.dimension(key).is_some_and(Dimension::is_given)
    }

    /// The number of rows that stand together, and differ only in `attempts`.
    pub fn attempt_caps(&self) -> usize {
        let caps = self
            .lists()
            .find(|list| list.slot.key.is(&policy::ATTEMPTS));
        caps.map_or(1, |list| list.values.len())
    }

    /// The keys that multiply the rows.
    pub fn lists(&self) -> impl Iterator<Item = &Dimension> {
        self.dimensions
            .iter()
            .filter(|dimension| dimension.is_list())
    }

    pub fn has_scope(&self, scope: Scope) -> bool {
        self.dimensions
            .iter()
            .any(|dimension| dimension.slot.scope == scope)
    }

    pub(super) fn find(&self, scope: Scope, key: &AnyKey) -> Option<&Dimension> {
        let place = self.places.get(&(scope, key.address()))?;
        Some(&self.dimensions[*place])
    }
}

fn typed<'v, T: KeyType<'v>>(value: &'v Value) -> T {
    T::from_value(value).expect("the key checked its value when it read it")
}

impl<'g> Row<'g> {
    /// The key's value; its default if the command does not use it.
    pub fn get<T: KeyType<'g>>(&self, key: &Key<T>) -> T {
        typed(self.value(key))
    }

    /// The same as a cell of a table, for code that treats all keys alike.
    pub fn value(&self, key: &AnyKey) -> &'g Value {
        match self.dimension(key) {
            Some(dimension) => dimension.value_at(self.index),
            None => keys::default_value(key),
        }
    }

    pub fn has_default(&self, key: &AnyKey) -> bool {
        self.value(key) == keys::default_value(key)
    }

    /// The same row as `[fallback]` or a `[[tier]]` sees it, if the scenario has that table.
    pub fn scoped(&self, scope: Scope) -> Option<Self> {
        self.grid
            .has_scope(scope)
            .then_some(Self { scope, ..*self })
    }

    /// The same for a layer, which may have no key of its own.
    pub fn within(&self, scope: Scope) -> Self {
        Self { scope, ..*self }
    }

    /// An invalid value, with the key, its value in this row and where it was given.
    pub fn error(&self, key: &AnyKey, problem: impl Into<String>) -> Error {
        self.blame(key, Error::new(problem))
    }

    /// The same for an error that is made already.
    pub fn blame(&self, key: &AnyKey, error: Error) -> Error {
        match self.dimension(key) {
            Some(dimension) => dimension.blame(&key.write(self.value(key)), error),
            None => error.at(key.name).about(key.name),
        }
    }

    pub(super) fn varies(&self, key: &AnyKey) -> bool {
        self.dimension(key).is_some_and(Dimension::is_list)
    }

    /// A layer's key that is not set follows the main table's.
    pub(super) fn dimension(&self, key: &AnyKey) -> Option<&'g Dimension> {
        self.grid
            .find(self.scope, key)
            .or_else(|| self.grid.dimension(key))
    }
}
