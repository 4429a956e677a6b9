//! An array that starts on a cache line, so that no vector load straddles two.

use std::ops::{Deref, DerefMut, Range};

const CACHE_LINE: usize = 64;

#[derive(Default)]
pub struct Array<T> {
    storage: Vec<T>,
    range: Range<usize>,
}

impl<T: Copy + Default> Array<T> {
    /// Gives it this length, with any values.
    pub fn make_room(&mut self, len: usize) {
        let spare = CACHE_LINE / size_of::<T>();
        if len > 0 && self.storage.len() < len + spare {
            self.storage = vec![T::default(); len + spare];
        }
        let start = if len > 0 {
            self.storage.as_ptr().align_offset(CACHE_LINE).min(spare)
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

impl<T> Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.range.clone()]
    }
}

impl<T> DerefMut for Array<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.range.clone()]
    }
}
