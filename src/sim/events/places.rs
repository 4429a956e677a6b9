//! Things under way, by number.

use std::ops::{Index, IndexMut};

pub type Id = u32;
pub const NOBODY: Id = Id::MAX;

/// The place freed last is used first, so what ends at once stays in the cache.
#[derive(Debug)]
pub struct Places<T> {
    all: Vec<T>,
    free: Vec<Id>,
}

impl<T> Places<T> {
    pub fn new() -> Self {
        Self {
            all: Vec::new(),
            free: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, item: T) -> Id {
        match self.free.pop() {
            Some(id) => {
                self[id] = item;
                id
            }
            None => {
                self.all.push(item);
                self.all.len() as Id - 1
            }
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, id: Id) {
        self.free.push(id);
    }

    /// The most that have been held at once.
    #[inline(always)]
    pub fn peak(&self) -> usize {
        self.all.len()
    }
}

impl<T> Index<Id> for Places<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: Id) -> &T {
        &self.all[id as usize]
    }
}

impl<T> IndexMut<Id> for Places<T> {
    #[inline(always)]
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self.all[id as usize]
    }
}
