//! Rows as structs. One declaration gives a row's fields, its columns, and the way back from a
//! saved table, so no code finds a result by its name.

use super::table::{Column, Role, Table, Unit};
use crate::error::{Result, bail};
use crate::model::units::{Seconds, Share};
use crate::scenario::value::Value;

/// One row of a command's results, or a part of one. See [`Findings::rows`](super::Findings::rows).
pub trait TypedRow: Sized {
    #[doc(hidden)]
    fn add_columns(table: &mut Table, rows: &[&Self], detail: Detail);

    /// Whether the table has any of its columns.
    #[doc(hidden)]
    fn is_in(table: &Table) -> bool;

    #[doc(hidden)]
    fn read(table: &Table) -> Result<Vec<Self>>;
}

/// How much of a row people are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Full,
    /// For a command that borrows another's rows.
    Brief,
}

/// Declares a row. A field with a [`Heading`] is a column of the same name, with `_s` added for
/// seconds; the heading may look at all the rows. A field without one is a group of columns.
macro_rules! declare_row {
    (
        $(#[$meta:meta])*
        pub struct $name:ident($rows:ident) {$(
            $(#[doc = $doc:literal])+
            $field:ident: $type:ty $(= $heading:expr)?;
        )*}
    ) => {
        $(#[$meta])*
        #[non_exhaustive]
        pub struct $name {$(
            $(#[doc = $doc])+
            pub $field: $type,
        )*}

        const _: () = {
            use $crate::findings::table::Table;
            use $crate::findings::typed::{self, Detail, TypedRow, declare_row};

            impl TypedRow for $name {
                fn add_columns(table: &mut Table, $rows: &[&Self], detail: Detail) {
                    $(let parts = $rows.iter().map(|row| &row.$field);
                    declare_row!(@add table, parts, detail, $field $(, $heading)?);)*
                }

                fn is_in(table: &Table) -> bool {
                    $(declare_row!(@is_in table, $field, $type $(, $heading)?))||*
                }

                fn read(table: &Table) -> $crate::error::Result<Vec<Self>> {
                    $(let cells = declare_row!(@read table, $field, $type $(, $heading)?)?;
                    let mut $field = cells.into_iter();)*
                    let next = || Some(Self { $($field: $field.next()?),* });
                    Ok(std::iter::from_fn(next).collect())
                }
            }
        };
    };
    (@add $table:ident, $parts:ident, $detail:ident, $field:ident) => {
        TypedRow::add_columns($table, &$parts.collect::<Vec<_>>(), $detail)
    };
    (@add $table:ident, $parts:ident, $detail:ident, $field:ident, $heading:expr) => {
        typed::add_column($table, stringify!($field), $heading.in_detail($detail), $parts)
    };
    (@is_in $table:ident, $field:ident, $type:ty) => { <$type>::is_in($table) };
    (@is_in $table:ident, $field:ident, $type:ty, $heading:expr) => {
        typed::find_column::<$type>($table, stringify!($field)).is_some()
    };
    (@read $table:ident, $field:ident, $type:ty) => { <$type as TypedRow>::read($table) };
    (@read $table:ident, $field:ident, $type:ty, $heading:expr) => {
        typed::read_column::<$type>($table, stringify!($field))
    };
}
pub(crate) use declare_row;

/// A group of columns that a table has in all its rows, or in none.
impl<R: TypedRow> TypedRow for Option<R> {
    fn add_columns(table: &mut Table, rows: &[&Self], detail: Detail) {
        let present: Vec<_> = rows.iter().filter_map(|row| row.as_ref()).collect();
        if !present.is_empty() {
            R::add_columns(table, &present, detail);
        }
    }

    fn is_in(table: &Table) -> bool {
        R::is_in(table)
    }

    fn read(table: &Table) -> Result<Vec<Self>> {
        if R::is_in(table) {
            Ok(R::read(table)?.into_iter().map(Some).collect())
        } else {
            Ok((0..table.len()).map(|_| None).collect())
        }
    }
}

/// The figures of one of a system's services or calls. Its columns start with its name and a dot.
#[derive(Debug, Clone, PartialEq)]
pub struct Named<R> {
    /// `payment`, or `checkout.payment`.
    pub name: String,
    /// Its figures.
    pub row: R,
}

impl<R> std::ops::Deref for Named<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.row
    }
}

/// Groups of columns, the same in every row.
impl<R: TypedRow> TypedRow for Vec<Named<R>> {
    fn add_columns(table: &mut Table, rows: &[&Self], _: Detail) {
        for (place, Named { name, .. }) in rows.iter().take(1).copied().flatten().enumerate() {
            let mut own = Table::new("", rows.len());
            let parts: Vec<_> = rows.iter().map(|row| &row[place].row).collect();
            R::add_columns(&mut own, &parts, Detail::Brief);

            for mut column in own.columns().iter().cloned() {
                column.name = format!("{name}.{}", column.name);
                column.label = format!("{name} {}", column.label);
                table.push(column);
            }
        }
    }

    fn is_in(table: &Table) -> bool {
        Self::read(table).is_ok_and(|rows| rows.iter().any(|row| !row.is_empty()))
    }

    fn read(table: &Table) -> Result<Vec<Self>> {
        let results = table.columns().iter().filter(|column| !column.is_input());
        let dotted: Vec<_> = results
            .filter_map(|own| Some((own.name.rsplit_once('.')?, own)))
            .collect();

        let mut rows: Vec<_> = (0..table.len()).map(|_| Vec::new()).collect();
        for group in dotted.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
            let mut own = Table::new("", table.len());
            for &((_, field), column) in group {
                let mut column = column.clone();
                column.name = field.into();
                own.push(column);
            }

            // A group that does not read is of another type.
            let ((name, _), _) = group[0];
            for (all, row) in rows.iter_mut().zip(R::read(&own).unwrap_or_default()) {
                all.push(Named {
                    name: name.into(),
                    row,
                });
            }
        }
        Ok(rows)
    }
}

/// How a column is shown to people.
#[derive(Debug, Clone)]
pub struct Heading {
    label: String,
    role: Role,
    /// If not that of the field's type.
    unit: Option<Unit>,
    is_detail: bool,
}

impl Heading {
    pub fn new(label: impl Into<String>, role: Role) -> Self {
        Self {
            label: label.into(),
            role,
            unit: None,
            is_detail: false,
        }
    }

    /// Always shown.
    pub fn main(label: impl Into<String>) -> Self {
        Self::new(label, Role::Main)
    }

    /// Shown if there is room.
    pub fn extra(label: impl Into<String>) -> Self {
        Self::new(label, Role::Extra)
    }

    /// Only in CSV and JSON.
    pub fn hidden(label: impl Into<String>) -> Self {
        Self::new(label, Role::Hidden)
    }

    /// The low end of an interval. The next column must be its high end.
    pub fn interval() -> Self {
        Self::new("interval", Role::Interval)
    }

    /// A column that says nothing new in any row is not worth room on a screen.
    pub fn only_if(self, is_telling: bool) -> Self {
        let role = if is_telling { self.role } else { Role::Hidden };
        Self { role, ..self }
    }

    pub fn unit(self, unit: Unit) -> Self {
        Self {
            unit: Some(unit),
            ..self
        }
    }

    /// A share of the trials, without an interval.
    pub fn observed(self) -> Self {
        self.unit(Unit::Observed)
    }

    /// Shown only in [`Detail::Full`].
    pub fn detail(self) -> Self {
        Self {
            is_detail: true,
            ..self
        }
    }

    pub fn in_detail(self, detail: Detail) -> Self {
        let is_shown = !self.is_detail || detail == Detail::Full;
        self.only_if(is_shown)
    }
}

/// A type that a column can hold.
pub trait Cell: Sized {
    const UNIT: Unit = Unit::Plain;

    fn to_value(&self) -> Value;

    fn from_value(value: &Value) -> Option<Self>;
}

/// A count that may have no bound.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Count {
    /// So many.
    Finite(u64),
    /// Without end.
    Unlimited,
}

impl From<Option<u32>> for Count {
    fn from(count: Option<u32>) -> Self {
        count.map_or(Self::Unlimited, |count| Self::Finite(count.into()))
    }
}

impl Cell for Count {
    fn to_value(&self) -> Value {
        match *self {
            Self::Finite(count) => count.into(),
            Self::Unlimited => f64::INFINITY.into(),
        }
    }

    fn from_value(value: &Value) -> Option<Self> {
        if value.number()? == f64::INFINITY {
            return Some(Self::Unlimited);
        }
        value.count().map(Self::Finite)
    }
}

/// For a cell that may be empty.
impl<T: Cell> Cell for Option<T> {
    const UNIT: Unit = T::UNIT;

    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::None, T::to_value)
    }

    fn from_value(value: &Value) -> Option<Self> {
        if *value == Value::None {
            return Some(None);
        }
        T::from_value(value).map(Some)
    }
}

macro_rules! cells {
    ($($type:ty: $unit:ident, |$value:ident| $read:expr;)*) => {$(
        impl Cell for $type {
            const UNIT: Unit = Unit::$unit;

            fn to_value(&self) -> Value {
                self.to_owned().into()
            }

            fn from_value($value: &Value) -> Option<Self> {
                $read
            }
        }
    )*};
}

cells! {
    Share: Share, |value| value.number().map(Share);
    Seconds: Seconds, |value| value.number().map(Seconds);
    f64: Plain, |value| value.number();
    u64: Plain, |value| value.count();
    u32: Plain, |value| value.count()?.try_into().ok();
    bool: Plain, |value| value.flag();
    String: Plain, |value| value.text().map(Into::into);
}

/// Lets columns hold enums, by the names that their `Display` and `FromStr` give them.
macro_rules! named_cells {
    ($($type:ty),*) => {$(
        impl $crate::findings::typed::Cell for $type {
            fn to_value(&self) -> $crate::Value {
                self.to_string().into()
            }

            fn from_value(value: &$crate::Value) -> Option<Self> {
                value.text()?.parse().ok()
            }
        }
    )*};
}
pub(crate) use named_cells;

fn column_name<T: Cell>(field: &str) -> String {
    let suffix = if T::UNIT == Unit::Seconds { "_s" } else { "" };
    format!("{field}{suffix}")
}

pub fn add_column<'a, T: Cell + 'a>(
    table: &mut Table,
    field: &str,
    heading: Heading,
    cells: impl Iterator<Item = &'a T>,
) {
    let name = column_name::<T>(field);
    let unit = heading.unit.unwrap_or(T::UNIT);
    table.add(
        &name,
        &heading.label,
        unit,
        heading.role,
        cells.map(T::to_value),
    );
}

pub fn find_column<'t, T: Cell>(table: &'t Table, field: &str) -> Option<&'t Column> {
    let name = column_name::<T>(field);
    table
        .columns()
        .iter()
        .find(|column| column.name == name && !column.is_input())
}

/// A column that the table lacks reads as empty, so a new one that may be empty leaves earlier
/// results readable.
pub fn read_column<T: Cell>(table: &Table, field: &str) -> Result<Vec<T>> {
    let column = find_column::<T>(table, field);
    let cell = |row| column.map_or(&Value::None, |column| column.cell(row));

    match (0..table.len())
        .map(|row| T::from_value(cell(row)))
        .collect()
    {
        Some(cells) => Ok(cells),
        None => bail!(
            InvalidFile,
            "these results have no column {} that can be read; they are another command's, or were \
             changed",
            column_name::<T>(field)
        ),
    }
}
