//! The textbook's experiment, on the generator of CPython's `random.Random`.

use rand_mt::Mt;

/// Trials that draw from one generator in turn, each stopping at its first success.
pub struct Experiment {
    generator: Mt,
    failure_rate: f64,
    attempts: u32,
    pub trials: u64,
    pub successes: u64,
    pub calls: u64,
}

impl Experiment {
    pub fn new(seed: u64, failure_rate: f64, attempts: u32) -> Self {
        // CPython seeds with an integer's 32-bit words, least first, without leading zeros.
        let words = [seed as u32, (seed >> 32) as u32];
        let generator = Mt::new_with_key(words.into_iter().take(if words[1] == 0 { 1 } else { 2 }));
        Self {
            generator,
            failure_rate,
            attempts,
            trials: 0,
            successes: 0,
            calls: 0,
        }
    }

    /// Goes on until so many trials are done in all.
    pub fn run_to(&mut self, trials: u64) {
        let (mut done, mut successes, mut calls, mut attempt) =
            (self.trials, self.successes, self.calls, 0);
        // One call a turn, without branches: the processor cannot guess a coin.
        while done < trials {
            let succeeds = self.random() >= self.failure_rate;
            let ends = succeeds | (attempt + 1 == self.attempts);
            attempt = (attempt + 1) * u32::from(!ends);
            (done, successes, calls) = (
                done + u64::from(ends),
                successes + u64::from(succeeds),
                calls + 1,
            );
        }
        (self.trials, self.successes, self.calls) = (done, successes, calls);
    }

    /// `random.random()`: 27 bits of one word and 26 of the next.
    fn random(&mut self) -> f64 {
        let (high, low) = (
            self.generator.next_u32() >> 5,
            self.generator.next_u32() >> 6,
        );
        (f64::from(high) * f64::from(1 << 26) + f64::from(low)) / (1_u64 << 53) as f64
    }
}
