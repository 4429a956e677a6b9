//! The event queue: which of many numbered slots is due first? Times are plain seconds.

/// A tournament tree with four players to a match. A change replays one leaf's matches, along a
/// path that is known in advance and without a branch, which is several times quicker than a heap.
///
/// A key is a time with its lowest bits replaced by the slot: the bits of a float that is not
/// negative sort as it does. Times that agree in their first nine digits may therefore come out in
/// either order.
#[derive(Debug, Clone)]
pub struct EventQueue {
    /// The first round, whose players are the slots, then each later one up to the final.
    matches: Vec<Match>,
    /// A power of four.
    slots: usize,
    winner: u64,
}

#[derive(Debug, Clone, Copy)]
struct Match([u64; 4]);

const EMPTY: u64 = u64::MAX;

impl EventQueue {
    pub fn new() -> Self {
        Self::of(&[])
    }

    /// A slot for each time.
    pub fn of(times: &[f64]) -> Self {
        Self::with_slots(times.len(), times.iter().copied().map(Some))
    }

    /// The slot that is due first, if any is set.
    #[inline(always)]
    pub fn first(&self) -> Option<usize> {
        (self.winner < EMPTY).then(|| self.slot_of(self.winner))
    }

    /// The slot that is due first and its time, rounded down, in a queue that is not empty.
    #[inline(always)]
    pub fn first_with_time(&self) -> (usize, f64) {
        (self.slot_of(self.winner), self.time_of(self.winner))
    }

    /// The time of each slot, rounded down, if it is set.
    pub fn times(&self) -> impl Iterator<Item = Option<f64>> + '_ {
        let keys = self.matches[..self.slots / 4]
            .iter()
            .flat_map(|players| players.0);
        keys.map(|key| (key < EMPTY).then(|| self.time_of(key)))
    }

    /// The slot that is due first, if that is at or before `time`.
    #[inline(always)]
    pub fn first_by(&self, time: f64) -> Option<usize> {
        (self.winner <= self.key(time, self.slots - 1)).then(|| self.slot_of(self.winner))
    }

    /// In a queue too large for the cache, slots among which are most of those that are due next.
    #[inline(always)]
    pub fn front_runners(&self) -> impl Iterator<Item = usize> + '_ {
        // The round of 64 has sixteen matches, and five follow it.
        let round = if self.slots > 4096 {
            &self.matches[self.matches.len() - 21..][..16]
        } else {
            &[]
        };
        round
            .iter()
            .flat_map(|players| players.0)
            .filter(|&key| key < EMPTY)
            .map(|key| self.slot_of(key))
    }

    /// Sets or moves a slot. `time` is not negative.
    #[inline(always)]
    pub fn set(&mut self, slot: usize, time: f64) {
        if slot >= self.slots {
            self.grow(slot);
        }
        self.replay(slot, self.key(time, slot));
    }

    /// Clears a slot that has been set.
    #[inline(always)]
    pub fn clear(&mut self, slot: usize) {
        self.replay(slot, EMPTY);
    }

    #[inline(always)]
    fn key(&self, time: f64, slot: usize) -> u64 {
        time.to_bits() & !(self.slots as u64 - 1) | slot as u64
    }

    #[inline(always)]
    fn time_of(&self, key: u64) -> f64 {
        f64::from_bits(key & !(self.slots as u64 - 1))
    }

    #[inline(always)]
    fn slot_of(&self, key: u64) -> usize {
        key as usize & (self.slots - 1)
    }

    #[inline(always)]
    fn replay(&mut self, mut player: usize, mut winner: u64) {
        let matches = &mut self.matches[..];
        let slots = self.slots;

        while let Some(players) = matches.get_mut(player / 4) {
            let players = &mut players.0;
            let seat = player % 4;
            players[seat] = winner;
            // Reading back the seat just written would stall.
            let best_rival = players[seat ^ 1]
                .min(players[seat ^ 2])
                .min(players[seat ^ 3]);
            winner = winner.min(best_rival);
            player = slots + player / 4;
        }
        self.winner = winner;
    }

    #[cold]
    fn grow(&mut self, slot: usize) {
        *self = Self::with_slots(slot + 1, self.times());
    }

    fn with_slots(least: usize, times: impl Iterator<Item = Option<f64>>) -> Self {
        let slots = 1 << least.max(4).next_power_of_two().ilog2().next_multiple_of(2);
        let mut queue = Self {
            matches: vec![Match([EMPTY; 4]); (slots - 1) / 3],
            slots,
            winner: EMPTY,
        };

        for (slot, time) in times.enumerate() {
            queue.matches[slot / 4].0[slot % 4] = time.map_or(EMPTY, |time| queue.key(time, slot));
        }

        for index in 0..queue.matches.len() {
            queue.winner = queue.matches[index].0.into_iter().fold(EMPTY, u64::min);
            if let Some(next) = queue.matches.get_mut((slots + index) / 4) {
                next.0[index % 4] = queue.winner;
            }
        }
        queue
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use std::collections::BTreeMap;

    proptest! {
        #![proptest_config(crate::seeded_cases(64))]
        #[test]
        fn the_first_slot_is_the_one_that_a_search_finds(
            changes in vec((0_usize..70, prop::option::of(0_u32..500)), 1..300),
        ) {
            let mut queue = EventQueue::new();
            let mut times = BTreeMap::new();
            for (slot, time) in changes {
                match time {
                    Some(time) => {
                        queue.set(slot, f64::from(time) / 8.0);
                        times.insert(slot, time);
                    }
                    None if times.remove(&slot).is_some() => queue.clear(slot),
                    None => {}
                }
                let first = times.iter().min_by_key(|(slot, time)| (**time, **slot));
                prop_assert_eq!(queue.first(), first.map(|(slot, _)| *slot));
                let due = first.filter(|(_, time)| **time <= 16);
                prop_assert_eq!(queue.first_by(2.0), due.map(|(slot, _)| *slot));
            }
        }
    }
}
