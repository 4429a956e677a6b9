//! The textbook's experiment, on the generator of CPython's `random.Random`.

use super::counting::Counting;
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::units::Share;
use rand_mt::Mt;

/// Trials that draw from one generator in turn, each stopping at its first success.
#[derive(Clone)]
pub struct Experiment {
    generator: Mt,
    failure_rate: Share,
    attempts: u32,
    pub trials: u64,
    pub successes: u64,
    pub calls: u64,
}

impl Experiment {
    /// `None` unless a request is nothing but tosses of one coin, as for [`Counting`].
    pub fn accepting(policy: &Policy, service: &Service, seed: u64) -> Option<Self> {
        let coin = Counting::accepting(policy, service)?;

        // CPython seeds with an integer's 32-bit words, least first, without leading zeros.
        let words = [seed as u32, (seed >> 32) as u32];
        let significant = if words[1] == 0 { 1 } else { 2 };
        Some(Self {
            generator: Mt::new_with_key(words.into_iter().take(significant)),
            failure_rate: coin.failure_rate,
            attempts: coin.policy.last_attempt(),
            trials: 0,
            successes: 0,
            calls: 0,
        })
    }

    /// Goes on until so many trials are done in all.
    pub fn run_to(&mut self, trials: u64) {
        let Self {
            trials: mut done,
            mut successes,
            mut calls,
            ..
        } = *self;
        let mut failures = 0;

        // One call a turn, without branches: the processor cannot guess a coin.
        while done < trials {
            let succeeds = self.random() >= self.failure_rate.0;
            let ends = succeeds | (failures + 1 == self.attempts);
            failures = (failures + 1) * u32::from(!ends);
            done += u64::from(ends);
            successes += u64::from(succeeds);
            calls += 1;
        }

        self.trials = done;
        self.successes = successes;
        self.calls = calls;
    }

    /// `random.random()`: 27 bits of one word and 26 of the next.
    fn random(&mut self) -> f64 {
        let high = self.generator.next_u32() >> 5;
        let low = self.generator.next_u32() >> 6;
        (f64::from(high) * f64::from(1 << 26) + f64::from(low)) / (1_u64 << 53) as f64
    }
}
