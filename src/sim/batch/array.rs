//! An array that starts on a cache line, so that no vector load straddles two.

use crate::simd::vectorised;
use std::ops::{Deref, DerefMut, Range};

const CACHE_LINE: usize = 64;

#[derive(Default)]
pub struct Array<T, const ALIGN: usize = CACHE_LINE> {
    storage: Vec<T>,
    range: Range<usize>,
}

impl<T: Copy + Default, const ALIGN: usize> Array<T, ALIGN> {
    /// Gives it this length, with any values.
    pub fn make_room(&mut self, len: usize) {
        let spare = ALIGN / size_of::<T>();
        if len > 0 && self.storage.len() < len + spare {
            self.storage = vec![T::default(); len + spare];
        }

        let start = if len > 0 {
            self.storage.as_ptr().align_offset(ALIGN).min(spare)
        } else {
            0
        };
        self.range = start..start + len;
    }

    /// Fills it with `len` zeros if it is needed, and else empties it.
    pub fn reset(&mut self, len: usize, is_needed: bool) {
        self.make_room(if is_needed { len } else { 0 });
        self.fill(T::default());
    }
}

impl<T, const ALIGN: usize> Deref for Array<T, ALIGN> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.range.clone()]
    }
}

impl<T, const ALIGN: usize> DerefMut for Array<T, ALIGN> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.range.clone()]
    }
}

/// Adds `sign` times the terms to as many values as both have.
pub fn add(values: &mut [f64], terms: &[f64], sign: f64) {
    if !values.is_empty() {
        vectorised!(for (value, term) in values.iter_mut().zip(terms) {
            *value += sign * term;
        });
    }
}
