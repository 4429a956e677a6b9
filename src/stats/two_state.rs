//! A hidden chain in continuous time that is up or down, seen only through calls that fail or not.

use libm::{expm1, log};
use rayon::prelude::*;
use std::ops::Range;

/// Chains that one pass over a sequence follows together. One alone would wait on each product
/// before the next.
const LANES: usize = 8;
/// Gaps fall into four classes to each doubling, and each stands for its mean: a pass then needs no
/// `exp`.
const CLASSES: usize = 4 * 64 + 1;
/// No weight falls further behind than this, so that none becomes a slow subnormal number.
const FLOOR: f64 = 1e-100;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct UpDownChain {
    /// The chance that a call fails, when up and when down.
    pub failure_rates: [f64; 2],
    /// The mean seconds for which it stays up, and down.
    pub stays: [f64; 2],
}

/// Calls in order of time, in two bytes each.
#[derive(Debug, Default)]
pub struct CallSequence {
    /// Twice the class of the gap before the call, plus 1 if it failed.
    steps: Vec<u16>,
    /// In seconds, by class. The first call's is endless.
    gaps: Vec<f64>,
    failures: usize,
}

/// What is taken to lie beyond the first and the last call.
#[derive(Debug, Clone, Copy)]
pub enum Boundary {
    /// Nothing is known: the sequence starts at a random moment.
    Open,
    /// The chain is up this many seconds before the first call, and as long after the last. An
    /// outage at an end then weighs as one of the same length in the middle does.
    Up(f64),
}

type Lanes = [f64; LANES];

impl UpDownChain {
    pub fn down_share(&self) -> f64 {
        self.stays[1] / (self.stays[0] + self.stays[1])
    }

    /// The chance by [state before a gap][state after].
    fn moves(&self, gap: f64) -> [[f64; 2]; 2] {
        let forgotten = -expm1(-gap * (1.0 / self.stays[0] + 1.0 / self.stays[1]));
        let falls = self.down_share() * forgotten;
        let rises = (1.0 - self.down_share()) * forgotten;
        [[1.0 - falls, falls], [rises, 1.0 - rises]]
    }

    /// The state that fails less. While a peak is being climbed, that may be either.
    fn better_state(&self) -> usize {
        usize::from(self.failure_rates[1] < self.failure_rates[0])
    }

    /// For a gap and then a success, and for a gap and then a failure: the chance by [state
    /// before][state after].
    fn chances(&self, gap: f64) -> [[[f64; 2]; 2]; 2] {
        let moves = self.moves(gap);
        [
            self.failure_rates.map(|rate| 1.0 - rate),
            self.failure_rates,
        ]
        .map(|[up, down]| moves.map(|[to_up, to_down]| [to_up * up, to_down * down]))
    }
}

/// A float's exponent and top two fraction bits, counted from 1 at one nanosecond.
fn class_of(gap: f64) -> usize {
    let top_bits = |value: f64| value.to_bits() >> 50;
    top_bits(gap).saturating_sub(top_bits(1.0) - 1) as usize
}

impl CallSequence {
    /// From each call's time in nanoseconds, and whether it failed.
    pub fn new(calls: impl Iterator<Item = (i64, bool)>) -> Self {
        let mut sequence = Self::default();
        // Only the classes that occur get a place in `sums`. Place 0 is the first call's.
        let mut places = [0_u16; CLASSES];
        let mut sums = vec![(f64::INFINITY, 1.0)];

        let mut previous = None;
        for (time, failed) in calls {
            let place = previous.replace(time).map_or(0, |previous| {
                let gap = (time - previous) as f64;
                let place = &mut places[class_of(gap)];
                if *place == 0 {
                    *place = sums.len() as u16;
                    sums.push((0.0, 0.0));
                }

                let (sum, count) = &mut sums[usize::from(*place)];
                *sum += gap;
                *count += 1.0;
                *place
            });

            sequence.steps.push(2 * place + u16::from(failed));
            sequence.failures += usize::from(failed);
        }

        sequence.gaps = sums.iter().map(|(sum, count)| sum / count / 1e9).collect();
        sequence
    }

    pub fn calls(&self) -> usize {
        self.steps.len()
    }

    pub fn failures(&self) -> usize {
        self.failures
    }

    /// The log-likelihood of independent failures, at their best rate.
    pub fn log_likelihood_if_independent(&self) -> f64 {
        let counts = [self.failures, self.calls() - self.failures]
            .into_iter()
            .filter(|&count| count > 0);
        counts
            .map(|count| count as f64 * log(count as f64 / self.calls() as f64))
            .sum()
    }

    /// The log-likelihood of each chain, by the forward algorithm.
    pub fn log_likelihoods(&self, chains: &[UpDownChain], ends: Boundary) -> Vec<f64> {
        // A short pass costs less than handing it to another thread.
        let least_batches = if self.calls() < 20_000 { usize::MAX } else { 1 };
        chains
            .par_chunks(LANES)
            .with_min_len(least_batches)
            .flat_map_iter(|batch| self.forward(batch, ends).into_iter().take(batch.len()))
            .collect()
    }

    fn forward(&self, chains: &[UpDownChain], ends: Boundary) -> Lanes {
        let mut up = [0.5; LANES];
        let mut down = [0.5; LANES];
        let mut doublings = [0_i64; LANES];
        let mut first_gap = f64::INFINITY;
        let mut closings = [[1.0; 2]; LANES];
        if let Boundary::Up(margin) = ends {
            first_gap = margin;
            for (lane, chain) in chains.iter().enumerate() {
                let better = chain.better_state();
                up[lane] = 1.0 - better as f64;
                down[lane] = better as f64;
                closings[lane] = chain.moves(margin).map(|to| to[better]);
            }
        }

        // Twelve steps cannot take a weight out of a float's range.
        let table = self.step_chances(chains, first_gap);
        for steps in self.steps.chunks(12) {
            for &step in steps {
                let [stay_up, fall, rise, stay_down] = &table[usize::from(step)];
                let next_up = std::array::from_fn(|i| up[i] * stay_up[i] + down[i] * rise[i]);
                down = std::array::from_fn(|i| up[i] * fall[i] + down[i] * stay_down[i]);
                up = next_up;
            }

            // Scaling by a power of two is exact, and its logarithm is a whole number.
            for i in 0..LANES {
                let exponent = (up[i] + down[i]).to_bits() >> 52;
                let scale = f64::from_bits(2046_u64.wrapping_sub(exponent) << 52);
                up[i] = up[i] * scale + FLOOR;
                down[i] = down[i] * scale + FLOOR;
                doublings[i] += exponent as i64 - 1023;
            }
        }

        std::array::from_fn(|i| {
            log(up[i] * closings[i][0] + down[i] * closings[i][1])
                + doublings[i] as f64 * std::f64::consts::LN_2
        })
    }

    /// For each kind of step, the chances of its four changes of state, with a lane for each chain.
    fn step_chances(&self, chains: &[UpDownChain], first_gap: f64) -> Vec<[Lanes; 4]> {
        let gaps = std::iter::once(&first_gap).chain(self.gaps.iter().skip(1));
        let mut table = vec![[[1.0; LANES]; 4]; 2 * self.gaps.len()];
        for (entries, &gap) in table.chunks_mut(2).zip(gaps) {
            for (lane, chain) in chains.iter().enumerate() {
                for (entry, chances) in entries.iter_mut().zip(chain.chances(gap)) {
                    for (lanes, &chance) in entry.iter_mut().zip(chances.as_flattened()) {
                        lanes[lane] = chance;
                    }
                }
            }
        }
        table
    }

    /// The stretches of calls that the likeliest path has down, by Viterbi's algorithm.
    pub fn down_stretches(&self, chain: &UpDownChain) -> Vec<Range<usize>> {
        let table: Vec<_> = self
            .gaps
            .iter()
            .flat_map(|&gap| chain.chances(gap))
            .map(|from| from.map(|to| to.map(log)))
            .collect();

        // The log odds of the best path that ends down against the best that ends up.
        let mut lead = 0.0;
        // Bit s of a call's origins is the state before it, on the best path to state s.
        let advance = |&step: &u16| {
            let [from_up, from_down] = table[usize::from(step)];
            let best = |to: usize| from_up[to].max(lead + from_down[to]);
            let origin = |to: usize| u8::from(lead + from_down[to] > from_up[to]);
            let origins = origin(0) | (origin(1) << 1);
            lead = best(1) - best(0);
            origins
        };

        let origins: Vec<u8> = self.steps.iter().map(advance).collect();
        let mut stretches = Vec::<Range<usize>>::new();
        let mut is_down = lead > 0.0;
        for (call, origin) in origins.into_iter().enumerate().rev() {
            match stretches.last_mut() {
                Some(stretch) if is_down && stretch.start == call + 1 => stretch.start = call,
                _ if is_down => stretches.push(call..call + 1),
                _ => {}
            }
            is_down = (origin >> u8::from(is_down)) & 1 == 1;
        }

        stretches.reverse();
        stretches
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// The chance of the calls along one path of states, from the textbook's transition
    /// probabilities.
    fn chance_of_path(chain: &UpDownChain, calls: &[(i64, bool)], path: u32) -> f64 {
        let share = chain.stays[1] / (chain.stays[0] + chain.stays[1]);
        let step = |(call, &(time, failed)): (usize, &(i64, bool))| {
            let down = call.checked_sub(1).map_or(share, |before| {
                let gap = (time - calls[before].0) as f64 / 1e9;
                share
                    + (f64::from(path >> before & 1) - share)
                        * (-gap / chain.stays[0] - gap / chain.stays[1]).exp()
            });
            let state = path >> call & 1;
            let either = |chance: f64, yes: bool| if yes { chance } else { 1.0 - chance };
            either(down, state == 1) * either(chain.failure_rates[state as usize], failed)
        };

        calls.iter().enumerate().map(step).product()
    }

    const SECOND: i64 = 1_000_000_000;

    /// The chance of the calls along each path, by the bits of its states.
    fn chances_of_paths(chain: &UpDownChain, calls: &[(i64, bool)]) -> Vec<f64> {
        (0..1 << calls.len())
            .map(|path| chance_of_path(chain, calls, path))
            .collect()
    }

    /// Two more calls, a second beyond each end, pin the chain up there. Their own chances are
    /// divided out.
    fn chance_with_ends_up(chain: &UpDownChain, calls: &[(i64, bool)]) -> f64 {
        let before = (calls[0].0 - SECOND, false);
        let after = (calls[calls.len() - 1].0 + SECOND, false);
        let longer = [&[before], calls, &[after]].concat();

        let paths = (0..1 << calls.len()).map(|path| path << 1);
        let pinned: f64 = paths.map(|path| chance_of_path(chain, &longer, path)).sum();
        pinned / (1.0 - chain.down_share()) / (1.0 - chain.failure_rates[0]).powi(2)
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(24))]
        #[test]
        fn both_passes_agree_with_trying_every_path(
            steps in prop::collection::vec((0..4_i64, any::<bool>()), 1..15),
            failure_rates in [0.01..0.4, 0.5..0.99],
            stays in [1.0..30.0, 1.0..9.0],
        ) {
            let add = |time: &mut i64, (gap, failed): (i64, bool)| {
                *time += gap * SECOND;
                Some((*time, failed))
            };
            let calls: Vec<_> = steps.into_iter().scan(0, add).collect();
            let chain = UpDownChain { failure_rates, stays };
            let sequence = CallSequence::new(calls.iter().copied());

            let chances = chances_of_paths(&chain, &calls);
            let open = sequence.log_likelihoods(&[chain], Boundary::Open)[0];
            prop_assert!((open - chances.iter().sum::<f64>().ln()).abs() < 1e-9);

            let pinned = chance_with_ends_up(&chain, &calls);
            let mirrored = UpDownChain {
                failure_rates: [failure_rates[1], failure_rates[0]],
                stays: [stays[1], stays[0]],
            };
            for likelihood in sequence.log_likelihoods(&[chain, mirrored], Boundary::Up(1.0)) {
                prop_assert!((likelihood - pinned.ln()).abs() < 1e-9);
            }

            let down_calls = sequence.down_stretches(&chain).into_iter().flatten();
            let path: usize = down_calls.map(|call| 1 << call).sum();
            prop_assert!(chances.iter().all(|&other| other <= chances[path] * (1.0 + 1e-9)));
        }
    }
}
