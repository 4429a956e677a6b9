//! The distribution of many durations, in bounded memory.

use rustc_hash::FxHashMap;

/// A bucket is a float's exponent and top seven fraction bits: under 0.8% wide.
const BUCKET_SHIFT: u32 = 45;
/// Shorter durations share the first bucket.
const SHORTEST: f64 = 1e-12;
/// Distinct values that are counted exactly; further ones go into buckets.
const MOST_EXACT: usize = 2048;

/// Durations in seconds: repeated values exactly, and the rest within 1%.
#[derive(Debug, Clone, Default)]
pub struct Times {
    exact: FxHashMap<u64, u64>,
    buckets: Vec<u64>,
    first_bucket: usize,
    /// The least and greatest value in the buckets.
    ends: Option<(f64, f64)>,
}

#[inline(always)]
fn bucket_of(seconds: f64) -> usize {
    (seconds.to_bits().max(SHORTEST.to_bits()) >> BUCKET_SHIFT) as usize
}

fn middle_of(bucket: usize) -> f64 {
    f64::from_bits((2 * bucket as u64 + 1) << (BUCKET_SHIFT - 1))
}

/// Round numbers differ only in their high bits, and the hash mixes low ones best.
#[inline(always)]
fn key_of(seconds: f64) -> u64 {
    seconds.to_bits().swap_bytes()
}

impl Times {
    /// The quantiles of the time columns.
    pub const REPORTED: [f64; 3] = [0.5, 0.99, 0.999];

    /// Counts a duration that occurs `count` times, keeping its exact value.
    #[inline]
    pub fn add_exact(&mut self, seconds: f64, count: u64) {
        if let Some(known) = self.exact.get_mut(&key_of(seconds)) {
            *known += count;
        } else if count > 0 && self.exact.len() < MOST_EXACT {
            self.exact.insert(key_of(seconds), count);
        } else if count > 0 {
            self.add_to_bucket(seconds, count);
        }
    }

    /// Counts many durations: exactly if all are the same or `exactly` is set, else to within 1%.
    #[inline(always)]
    pub fn add_all(&mut self, seconds: &[f64], exactly: bool) {
        // Floats that are not negative order as their bits do, and integer reductions vectorise.
        let (least, greatest) = seconds.iter().fold((u64::MAX, 0), |(least, greatest), s| {
            (least.min(s.to_bits()), greatest.max(s.to_bits()))
        });
        if least == greatest {
            self.add_exact(seconds[0], seconds.len() as u64);
        } else if exactly && self.exact.len() < MOST_EXACT {
            seconds.iter().for_each(|&value| self.add_exact(value, 1));
        } else if least < greatest {
            self.cover(f64::from_bits(least), f64::from_bits(greatest));
            let buckets = &mut self.buckets[..];
            let first = self.first_bucket;

            // Finding the buckets vectorises if it is kept apart from counting.
            let mut places = [0_u32; 256];
            for block in seconds.chunks(places.len()) {
                for (place, &value) in places.iter_mut().zip(block) {
                    *place = (bucket_of(value) - first) as u32;
                }

                // One at a time, the loop is so short that its speed depends on where it lies.
                let (fours, rest) = places[..block.len()].as_chunks::<4>();
                let mut count = |place: u32| buckets[place as usize] += 1;
                fours
                    .iter()
                    .for_each(|four| four.iter().copied().for_each(&mut count));
                rest.iter().copied().for_each(count);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (value, count) in other.exact_values() {
            self.add_exact(value, count);
        }
        if let Some((least, greatest)) = other.ends {
            self.cover(least, greatest);
            let ours = &mut self.buckets[other.first_bucket - self.first_bucket..];
            ours.iter_mut()
                .zip(&other.buckets)
                .for_each(|(ours, theirs)| *ours += theirs);
        }
    }

    /// With each duration so many times.
    pub fn repeated(&self, times: u64) -> Self {
        let mut all = self.clone();
        let counts = all.exact.values_mut().chain(&mut all.buckets);
        counts.for_each(|count| *count *= times);
        all
    }

    /// For each share, the least duration that so many are at or below. `None` if nothing was
    /// counted.
    pub fn quantiles<const N: usize>(&self, shares: [f64; N]) -> Option<[f64; N]> {
        let steps = self.cumulative();
        let total = steps.last()?.1 as f64;
        Some(shares.map(|share| {
            // A product that should be whole may come out just above it.
            let rank = (share * total * (1.0 - 1e-15)).ceil() as u64;
            super::tidy(steps[steps.partition_point(|step| step.1 < rank)].0)
        }))
    }

    /// Each distinct duration in order, with the count at or below it.
    pub fn cumulative(&self) -> Vec<(f64, u64)> {
        let mut steps = self.exact_values();
        let last = self.buckets.len().wrapping_sub(1);
        let (least, greatest) = self.ends.unwrap_or_default();

        let buckets = self.buckets.iter().enumerate();
        for (place, &count) in buckets.filter(|(_, count)| **count > 0) {
            // The ends are often values that many trials share: a deadline, a constant latency.
            let value = match place {
                0 => least,
                _ if place == last => greatest,
                _ => middle_of(self.first_bucket + place),
            };
            steps.push((value, count));
        }
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut so_far = 0;
        for step in &mut steps {
            so_far += step.1;
            step.1 = so_far;
        }
        steps
    }

    fn exact_values(&self) -> Vec<(f64, u64)> {
        let mut values: Vec<_> = self
            .exact
            .iter()
            .map(|(&bits, &count)| (f64::from_bits(bits.swap_bytes()), count))
            .collect();
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        values
    }

    #[inline]
    fn add_to_bucket(&mut self, seconds: f64, count: u64) {
        let covers = |(least, greatest)| (least..=greatest).contains(&seconds);
        if !self.ends.is_some_and(covers) {
            self.cover(seconds, seconds);
        }
        self.buckets[bucket_of(seconds) - self.first_bucket] += count;
    }

    /// Widens the buckets to hold both values.
    fn cover(&mut self, least: f64, greatest: f64) {
        let (least, greatest) = match self.ends {
            Some((low, high)) => (low.min(least), high.max(greatest)),
            None => (least, greatest),
        };
        let first = bucket_of(least);
        if self.ends.is_some() && first < self.first_bucket {
            self.buckets
                .splice(..0, std::iter::repeat_n(0, self.first_bucket - first));
        }

        self.buckets.resize(bucket_of(greatest) - first + 1, 0);
        self.first_bucket = first;
        self.ends = Some((least, greatest));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn repeated_values_come_back_exactly() {
        let mut times = Times::default();
        assert_eq!(times.quantiles([0.5]), None);
        times.add_exact(0.0, 60);
        times.add_all(&[1.5; 39], false);
        times.add_exact(f64::INFINITY, 1);
        assert_eq!(
            times.quantiles([0.6, 0.61, 0.99, 0.999]),
            Some([0.0, 1.5, 1.5, f64::INFINITY])
        );
    }

    proptest! {
            #![proptest_config(crate::seeded_cases(128))]
            #[test]
            fn quantiles_are_within_one_percent_of_the_sorted_values(
                logs in prop::collection::vec(-20.0f64..60.0, 2..300), share in 0.001f64..1.0,
            ) {
                let mut values: Vec<f64> = logs.into_iter().map(libm::exp).collect();
    let mut times = Times::default();
    let mut rest = Times::default();
                let (front, back) = values.split_at(values.len() / 2);
                times.add_all(front, false);
                rest.add_all(back, false);
                times.merge(&rest);
                values.sort_by(f64::total_cmp);
                let want = values[(share * values.len() as f64).ceil() as usize - 1];
                prop_assert!((times.quantiles([share]).unwrap()[0] / want - 1.0).abs() < 0.01);
            }
        }
}
