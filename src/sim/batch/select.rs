//! Finding the trials that meet a condition, and moving them to the front.

use super::array::Array;
use crate::simd::vectorised;
use fearless_simd::{f64x8, mask16x32, prelude::*, u8x64, u16x32};

/// Where few trials are listed, nearly every store lands near the start. A store across two pages
/// is many times slower, so the start keeps well away from the end of one.
type Places = Array<u16, 512>;

/// A set of trials, and the swaps that put them first.
#[derive(Default)]
pub struct Selection {
    /// One bit for each trial.
    words: Vec<u64>,
    len: usize,
    /// Places in front that other trials hold, and as many selected trials behind them.
    holes: Places,
    stragglers: Places,
    swaps: usize,
}

impl Selection {
    /// Selects the trials whose byte has none of these bits, and returns their number.
    pub fn select(&mut self, bytes: &[u8], bits: u8) -> usize {
        self.len = bytes.len();
        self.words.resize(bytes.len() / 64 + 1, 0);
        let words = &mut self.words[..];

        // The last block is filled up with bytes that are not selected.
        let (blocks, rest) = bytes.as_chunks::<64>();
        let mut last = [bits; 64];
        last[..rest.len()].copy_from_slice(rest);

        vectorised!(|simd| {
            for (word, block) in words.iter_mut().zip(blocks) {
                *word = (u8x64::from_slice(simd, block) & bits)
                    .simd_eq(0)
                    .to_bitmask();
            }
            words[blocks.len()] = (u8x64::from_slice(simd, &last) & bits)
                .simd_eq(0)
                .to_bitmask();
            ones(words)
        })
    }

    /// Selects the trials whose time has reached their limit, and returns their number.
    pub fn select_reached(&mut self, times: &[f64], limits: &[f64]) -> usize {
        self.len = times.len();
        self.words.resize(times.len() / 64 + 1, 0);
        let (blocks, rest) = times.as_chunks::<64>();
        let (limit_blocks, limit_rest) = limits[..times.len()].as_chunks::<64>();
        let words = &mut self.words[..];

        vectorised!(|simd| {
            for ((word, times), limits) in words.iter_mut().zip(blocks).zip(limit_blocks) {
                *word = 0;
                for at in (0..64).step_by(8) {
                    *word |= f64x8::from_slice(simd, &times[at..at + 8])
                        .simd_ge(f64x8::from_slice(simd, &limits[at..at + 8]))
                        .to_bitmask()
                        << at;
                }
            }

            let mut last = 0;
            for (at, (time, limit)) in rest.iter().zip(limit_rest).enumerate() {
                last |= u64::from(time >= limit) << at;
            }
            words[blocks.len()] = last;
            ones(words)
        })
    }

    /// The selected trials, in order.
    pub fn indices(&mut self) -> &[u16] {
        let count = list(&self.words, 0, self.len, 0, &mut self.holes);
        &self.holes[..count]
    }

    /// Plans the fewest swaps that put the `selected` trials first: at most a quarter of all, on
    /// average.
    pub fn plan_swaps(&mut self, selected: usize) {
        self.swaps = list(&self.words, 0, selected, u64::MAX, &mut self.holes);
        if self.swaps > 0 {
            list(&self.words, selected, self.len, 0, &mut self.stragglers);
        }
    }

    /// Carries out the swaps on one quantity, unless it is not kept.
    pub fn swap<T>(&self, values: &mut [T]) {
        if !values.is_empty() && self.swaps > 0 {
            for (&hole, &straggler) in self.holes[..self.swaps].iter().zip(&self.stragglers[..]) {
                values.swap(hole.into(), straggler.into());
            }
        }
    }
}

#[inline(always)]
fn ones(words: &[u64]) -> usize {
    let mut ones = 0;
    for word in words {
        ones += word.count_ones() as usize;
    }
    ones
}

/// Writes the places in `from..to` of the bits that are set after `flip`, and returns their number.
fn list(words: &[u64], from: usize, to: usize, flip: u64, places: &mut Places) -> usize {
    places.make_room(places.len().max(to - from + 32));
    let places = &mut places[..];
    let first = from / 64;
    let last = to / 64;

    vectorised!(|simd| {
        let mut count = 0;
        let mut from_start = u64::MAX << (from % 64);
        for (index, word) in (first..).zip(&words[first..=last]) {
            let up_to_end = if index == last {
                (1 << (to % 64)) - 1
            } else {
                u64::MAX
            };
            let word = (word ^ flip) & from_start & up_to_end;
            list_word(simd, word, index as u16 * 64, &mut places[count..]);
            count += word.count_ones() as usize;
            from_start = u64::MAX;
        }
        count
    })
}

/// Writes `first` plus the place of each set bit, and up to 32 values more: that saves branches
/// which no processor could predict.
#[inline(always)]
fn list_word<S: Simd>(simd: S, mut word: u64, first: u16, places: &mut [u16]) {
    // Only the widest vectors come with an instruction for this.
    if S::u16s::LEN == 32 {
        let low = (word as u32).count_ones() as usize;
        let indices = u16x32::from_fn(simd, |lane| lane as u16) + first;
        indices
            .compress(mask16x32::from_bitmask(simd, word & 0xffff_ffff))
            .store_slice(&mut places[..32]);
        (indices + 32)
            .compress(mask16x32::from_bitmask(simd, word >> 32))
            .store_slice(&mut places[low..low + 32]);
        return;
    }

    for places in places.as_chunks_mut::<4>().0 {
        for place in places {
            *place = first.wrapping_add(word.trailing_zeros() as u16);
            word &= word.wrapping_sub(1);
        }
        if word == 0 {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(256))]
        #[test]
        fn swaps_put_the_selected_first_and_lose_nobody(
            bytes in prop::collection::vec(0u8..4, 0..300),
            bits in 1u8..4,
        ) {
            let mut order: Vec<u16> = (0..bytes.len() as u16).collect();
            let mut want = order.clone();
            want.retain(|&index| bytes[index as usize] & bits == 0);

            let mut selection = Selection::default();
            let selected = selection.select(&bytes, bits);
            prop_assert_eq!(selection.indices(), &want);

            selection.plan_swaps(selected);
            selection.swap(&mut order);
            order[..selected].sort();
            prop_assert_eq!(&order[..selected], &want);
        }
    }
}
