//! Which of many numbered slots is due first?

/// A tournament tree. A change replays one leaf's matches, along a path that is known in advance and
/// without a branch, which is several times quicker than a heap; and it can cancel as well as add.
///
/// A key is a time with its lowest bits replaced by the slot. Times that agree in their first nine
/// digits may therefore come out in either order; holders keep the exact ones.
#[derive(Debug, Clone)]
pub struct Agenda {
    /// Node 1 is the root, and the second half holds the leaves.
    tree: Vec<u64>,
}

const EMPTY: u64 = u64::MAX;

impl Agenda {
    pub fn new() -> Self {
        Self { tree: vec![EMPTY; 2] }
    }

    /// The slot that is due first, if any is set.
    #[inline(always)]
    pub fn first(&self) -> Option<usize> {
        self.first_by(f64::INFINITY)
    }

    /// The slot that is due first, if that is at or before `time`.
    #[inline(always)]
    pub fn first_by(&self, time: f64) -> Option<usize> {
        let (key, slot_bits) = (self.tree[1], self.leaves() as u64 - 1);
        (key <= time.to_bits() | slot_bits).then_some((key & slot_bits) as usize)
    }

    /// Sets or moves a slot. `time` is not negative.
    #[inline(always)]
    pub fn set(&mut self, slot: usize, time: f64) {
        if slot >= self.leaves() {
            self.grow(slot);
        }
        self.replay(slot, key(time.to_bits(), slot, self.leaves()));
    }

    /// Clears a slot that has been set.
    #[inline(always)]
    pub fn clear(&mut self, slot: usize) {
        self.replay(slot, EMPTY);
    }

    #[inline(always)]
    fn leaves(&self) -> usize {
        self.tree.len() / 2
    }

    #[inline(always)]
    fn replay(&mut self, slot: usize, mut winner: u64) {
        let mut node = self.leaves() + slot;
        let tree = &mut self.tree[..=node | 1];
        while node > 1 {
            tree[node] = winner;
            winner = winner.min(tree[node ^ 1]);
            node /= 2;
        }
        tree[1] = winner;
    }

    #[cold]
    fn grow(&mut self, slot: usize) {
        let leaves = (slot + 1).next_power_of_two();
        let mut tree = vec![EMPTY; 2 * leaves];
        for (slot, &old) in self.tree[self.leaves()..].iter().enumerate().filter(|(_, old)| **old != EMPTY) {
            tree[leaves + slot] = key(old, slot, leaves);
        }
        for node in (1..leaves).rev() {
            tree[node] = tree[2 * node].min(tree[2 * node + 1]);
        }
        self.tree = tree;
    }
}

#[inline(always)]
fn key(time_bits: u64, slot: usize, leaves: usize) -> u64 {
    time_bits & !(leaves as u64 - 1) | slot as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::collections::BTreeMap;

    proptest! {
        #![proptest_config(crate::seeded_cases(64))]
        #[test]
        fn the_first_slot_is_the_one_that_a_search_finds(
            changes in prop::collection::vec((0_usize..70, prop::option::of(0_u32..500)), 1..300),
        ) {
            let (mut agenda, mut times) = (Agenda::new(), BTreeMap::new());
            for (slot, time) in changes {
                match time {
                    Some(time) => {
                        agenda.set(slot, f64::from(time) / 8.0);
                        times.insert(slot, time);
                    }
                    None if times.remove(&slot).is_some() => agenda.clear(slot),
                    None => {}
                }
                let first = times.iter().min_by_key(|(slot, time)| (**time, **slot));
                prop_assert_eq!(agenda.first(), first.map(|(slot, _)| *slot));
                prop_assert_eq!(agenda.first_by(2.0), first.filter(|(_, time)| **time <= 16).map(|(slot, _)| *slot));
            }
        }
    }
}
