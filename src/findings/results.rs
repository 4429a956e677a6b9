//! A command's typed rows, each beside its row of the grid. Headlines, remarks and charts are
//! functions of these, and so come out the same after shards are joined.

use super::inputs::Inputs;
use super::table::Table;
use super::typed::{Detail, TypedRow};
use super::whole::Findings;
use crate::error::Result;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::Slot;
use crate::text;
use std::ops::Deref;

pub struct Results<'g, R> {
    pub grid: &'g Grid,
    pub inputs: Inputs,
    rows: Vec<R>,
    /// Each row's place in the whole grid.
    indices: Vec<usize>,
}

/// One of the results. It dereferences to its typed row.
pub struct Entry<'r, R> {
    results: &'r Results<'r, R>,
    /// Its place among the results.
    pub index: usize,
}

impl<'g, R> Results<'g, R> {
    /// With a row for each of this shard's rows of the grid.
    pub fn new(grid: &'g Grid, rows: Vec<R>) -> Self {
        Self::at(grid, grid.range().collect(), rows)
    }

    /// With a row for each of these rows of the grid.
    pub fn at(grid: &'g Grid, indices: Vec<usize>, rows: Vec<R>) -> Self {
        let inputs = Inputs::of(grid, &indices);
        Self {
            grid,
            inputs,
            rows,
            indices,
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn get(&self, index: usize) -> Entry<'_, R> {
        Entry {
            results: self,
            index,
        }
    }

    /// The one row, if there are no others.
    pub fn only(&self) -> Option<Entry<'_, R>> {
        (self.len() == 1).then(|| self.get(0))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Entry<'_, R>> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The first row with the greatest score, if that is above 0.
    pub fn greatest(&self, score: impl Fn(Entry<R>) -> f64) -> Option<Entry<'_, R>> {
        let scored = |entry: Entry<R>| Some(score(entry)).filter(|&score| score > 0.0);
        extremes(self.iter(), scored).map(|(_, greatest)| greatest)
    }

    /// Only some of the rows.
    pub fn filtered(&self, keep: impl Fn(Entry<R>) -> bool) -> Self
    where
        R: Clone,
    {
        let kept = self.iter().filter(|&entry| keep(entry));
        let (indices, rows) = kept
            .map(|entry| (entry.keys().index, R::clone(&entry)))
            .unzip();
        Self::at(self.grid, indices, rows)
    }
}

impl<'g, R: TypedRow> Results<'g, R> {
    /// From the saved tables of all the shards of a grid, in order.
    pub fn joined(grid: &'g Grid, shards: &[&Table]) -> Result<Self> {
        let mut rows = Vec::with_capacity(grid.whole_len());
        for shard in shards {
            rows.extend(R::read(shard)?);
        }
        Ok(Self::new(grid, rows))
    }

    pub fn table(&self) -> Table {
        let mut table = self.inputs.table();
        table.add_rows(&self.rows, Detail::Full);
        table
    }

    /// Findings that hold the table, and nothing yet about it.
    pub fn findings(&self) -> Findings {
        Findings::new(self.grid, self.table())
    }
}

impl Table {
    /// Adds the columns of some typed rows, one for each row of the table.
    pub(crate) fn add_rows<'a, R: TypedRow + 'a>(
        &mut self,
        rows: impl IntoIterator<Item = &'a R>,
        detail: Detail,
    ) {
        R::add_columns(self, &Vec::from_iter(rows), detail);
    }
}

/// The items with the least and the greatest figure, the earliest of each, among those that have
/// one.
pub fn extremes<T: Copy, F: PartialOrd + Copy>(
    items: impl Iterator<Item = T>,
    figure: impl Fn(T) -> Option<F>,
) -> Option<(T, T)> {
    let mut figures = items.filter_map(|item| Some((figure(item)?, item)));
    let mut least = figures.next()?;
    let mut greatest = least;

    for next in figures {
        if next.0 < least.0 {
            least = next;
        } else if next.0 > greatest.0 {
            greatest = next;
        }
    }
    Some((least.1, greatest.1))
}

impl<'r, R> Entry<'r, R> {
    /// Its row of the grid, with the keys' values.
    pub fn keys(self) -> Row<'r> {
        self.results.grid.row(self.results.indices[self.index])
    }

    /// The inputs that set it apart: `failure rate 40%, attempts 3`. Empty if there are none.
    pub fn name(self) -> String {
        self.results.inputs.describe(self.index, &[])
    }

    /// The same without one key.
    pub fn name_without(self, slot: Slot) -> String {
        self.results.inputs.describe(self.index, &[slot])
    }

    /// ` at failure rate 40%, attempts 3`, or nothing if there is just one row.
    pub fn place(self) -> String {
        text::at(&self.name())
    }
}

impl<R> Deref for Entry<'_, R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.results.rows[self.index]
    }
}

// Deriving these would ask the same of `R`.
impl<R> Clone for Entry<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Entry<'_, R> {}
