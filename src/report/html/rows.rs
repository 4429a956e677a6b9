//! A table in the form that the page's script sorts and filters quickly.

use crate::report::view::Field;
use crate::scenario::value::Value;
use rayon::prelude::*;
use serde::Serialize;
use std::cmp::Ordering;

/// More would make the page slow to open.
pub const MOST: usize = 200_000;

#[derive(Serialize)]
pub struct Packed {
    /// Each different cell as it is shown, from least to greatest.
    texts: Vec<String>,
    /// Each row's place among them.
    ranks: Vec<usize>,
}

pub fn pack(fields: &[Field], len: usize) -> Vec<Packed> {
    fields
        .par_iter()
        .map(|field| pack_field(field, len.min(MOST)))
        .collect()
}

fn pack_field(field: &Field, len: usize) -> Packed {
    let order = |&a: &usize, &b: &usize| {
        field.columns().fold(Ordering::Equal, |order, column| {
            order.then_with(|| compare(column.cell(a), column.cell(b)))
        })
    };
    let mut rows: Vec<_> = (0..len).collect();
    rows.sort_unstable_by(order);
    let mut packed = Packed {
        texts: Vec::new(),
        ranks: vec![0; len],
    };

    for alike in rows.chunk_by(|a, b| order(a, b).is_eq()) {
        for &row in alike {
            packed.ranks[row] = packed.texts.len();
        }
        packed.texts.push(field.show(alike[0]));
    }
    packed
}

/// Numbers by size, then words, then empty cells.
fn compare(a: &Value, b: &Value) -> Ordering {
    if let (Some(a), Some(b)) = (a.number(), b.number()) {
        return a.total_cmp(&b);
    }
    let kind = |value: &Value| {
        (
            value.number().is_none(),
            *value == Value::None,
            *value == Value::Flag(true),
        )
    };
    kind(a).cmp(&kind(b)).then_with(|| a.text().cmp(&b.text()))
}
