//! Reading rows straight into columns, so that a large file takes no more memory than its table.

use crate::scenario::value::Value;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;
use std::fmt;

#[derive(Default)]
pub struct SavedRows {
    pub columns: Vec<SavedColumn>,
    pub len: usize,
}

/// A column that keeps one value until a second one comes.
pub struct SavedColumn {
    name: String,
    values: Vec<Value>,
    len: usize,
}

#[derive(Serialize)]
pub struct SavedCell(pub Value);

impl SavedRows {
    /// A column's cells, if every row has one: one for each row, or one for all.
    pub fn take(&mut self, name: &str) -> Option<Vec<Value>> {
        let is_it = |column: &SavedColumn| column.name == name && column.len == self.len;
        match self.columns.iter().position(is_it) {
            Some(index) => Some(self.columns.remove(index).values),
            None => (self.len == 0).then(Vec::new),
        }
    }
}

impl SavedColumn {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            values: Vec::new(),
            len: 0,
        }
    }

    pub fn push(&mut self, value: Value) {
        match &self.values[..] {
            [only] if *only == value => {}
            [only] => {
                self.values = vec![only.clone(); self.len];
                self.values.push(value);
            }
            // Repeated text is shared.
            [.., last] if *last == value => self.values.push(last.clone()),
            _ => self.values.push(value),
        }
        self.len += 1;
    }
}

impl<'de> Deserialize<'de> for SavedCell {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        Ok(Self(match Json::deserialize(json)? {
            Json::Null => Value::None,
            Json::Bool(flag) => flag.into(),
            Json::Number(number) => number
                .as_u64()
                .map_or_else(|| number.as_f64().into(), Value::Count),
            Json::String(text) => text.into(),
            Json::Array(_) | Json::Object(_) => {
                return Err(Error::custom("a cell holds more than one value"));
            }
        }))
    }
}

impl<'de> Deserialize<'de> for SavedRows {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for SavedRows {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<Self, A::Error> {
        while rows
            .next_element_seed(RowSeed(&mut self.columns))?
            .is_some()
        {
            self.len += 1;
        }
        Ok(self)
    }
}

/// Adds one row to these columns.
struct RowSeed<'a>(&'a mut Vec<SavedColumn>);

impl<'de> DeserializeSeed<'de> for RowSeed<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for RowSeed<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a row")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut row: A) -> Result<(), A::Error> {
        let mut likely = 0;
        while let Some(index) = row.next_key_seed(NameSeed {
            columns: self.0,
            likely,
        })? {
            self.0[index].push(row.next_value::<SavedCell>()?.0);
            likely = index + 1;
        }
        Ok(())
    }
}

/// Finds the column that a key names, or starts it.
struct NameSeed<'a> {
    columns: &'a mut Vec<SavedColumn>,
    /// Where the search starts: rows have their keys in one order.
    likely: usize,
}

impl<'de> DeserializeSeed<'de> for NameSeed<'_> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<usize, D::Error> {
        json.deserialize_str(self)
    }
}

impl Visitor<'_> for NameSeed<'_> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a column's name")
    }

    fn visit_str<E>(self, name: &str) -> Result<usize, E> {
        let found = (self.likely..self.columns.len())
            .chain(0..self.likely)
            .find(|&at| self.columns[at].name == name);
        Ok(found.unwrap_or_else(|| {
            self.columns.push(SavedColumn::named(name));
            self.columns.len() - 1
        }))
    }
}
