//! The policy's own waits: "How a wait is drawn" in docs/policies.md.

use super::keys::{Keys, number};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

enum Growth {
    Exponential { factor: f64 },
    Linear,
    Constant,
    Fibonacci,
}

enum Jitter {
    /// From `low` to `high` times the nominal wait.
    Band {
        low: f64,
        high: f64,
    },
    Decorrelated,
}

impl Jitter {
    fn new(text: &str) -> Self {
        let band = |low, high| Self::Band { low, high };
        match text {
            "none" => band(1.0, 1.0),
            "full" => band(0.0, 1.0),
            "equal" => band(0.5, 1.0),
            "decorrelated" => Self::Decorrelated,
            _ => match text.split_once('-') {
                Some((low, high)) => band(number(low), number(high)),
                None => band(1.0 - number(text), 1.0 + number(text)),
            },
        }
    }
}

pub struct Backoff {
    base: f64,
    growth: Growth,
    floor: f64,
    cap: f64,
    caps_nominal: bool,
    caps_jittered: bool,
    jitter: Jitter,
    jitter_add: f64,
    immediate_first_retry: bool,
}

impl Backoff {
    pub fn new(keys: &mut Keys) -> Self {
        let base = keys.number_or("base_delay", 1.0);
        let factor = keys.number_or("factor", 2.0);
        let growth = match keys.text_or("backoff", "exponential").as_str() {
            "exponential" => Growth::Exponential { factor },
            "linear" => Growth::Linear,
            "constant" => Growth::Constant,
            "fibonacci" => Growth::Fibonacci,
            other => panic!("backoff: {other}"),
        };

        let max_delay = keys.text_or("max_delay", "unlimited");
        let cap = match max_delay.strip_suffix('x') {
            Some(multiple) => base * number(multiple),
            None => number(&max_delay),
        };
        let cap_applies = keys.text_or("max_delay_applies", "before-jitter");

        Self {
            base,
            growth,
            floor: keys.number_or("min_delay", 0.0),
            cap,
            caps_nominal: cap_applies != "after-jitter",
            caps_jittered: cap_applies != "before-jitter",
            jitter: Jitter::new(&keys.text_or("jitter", "none")),
            jitter_add: keys.number_or("jitter_add", 0.0),
            immediate_first_retry: keys.flag_or("immediate_first_retry", false),
        }
    }

    /// The wait after failure `k`, counted from 1. `previous` is what this gave last, at first 0.
    pub fn wait(&self, k: u32, previous: f64, rng: &mut ChaCha8Rng) -> f64 {
        if k == 1 && self.immediate_first_retry {
            return 0.0;
        }

        match self.jitter {
            Jitter::Band { low, high } => {
                let nominal = self.nominal(k);
                let wait = self.uniform(low * nominal, high * nominal, rng);
                if self.caps_jittered {
                    wait.min(self.cap)
                } else {
                    wait
                }
            }
            // The previous wait counts as at least the base, and the cap always applies.
            Jitter::Decorrelated => {
                let top = 3.0 * previous.max(self.base);
                self.uniform(self.base, top, rng).min(self.cap)
            }
        }
    }

    fn nominal(&self, k: u32) -> f64 {
        let multiple = match self.growth {
            Growth::Exponential { factor } => factor.powf(f64::from(k - 1)),
            Growth::Linear => f64::from(k),
            Growth::Constant => 1.0,
            Growth::Fibonacci => fibonacci(k),
        };

        let nominal = (self.base * multiple).max(self.floor);
        if self.caps_nominal {
            nominal.min(self.cap)
        } else {
            nominal
        }
    }

    /// The floor narrows the range, so draws do not pile up on it.
    fn uniform(&self, low: f64, high: f64, rng: &mut ChaCha8Rng) -> f64 {
        let bottom = low.max(self.floor);
        let top = (high + self.jitter_add).max(self.floor);
        bottom + (top - bottom) * rng.random::<f64>()
    }
}

/// 1, 1, 2, 3, 5 and so on, from k = 1.
fn fibonacci(k: u32) -> f64 {
    let mut before = 0.0;
    let mut current = 1.0;
    for _ in 1..k {
        let next = before + current;
        before = current;
        current = next;
    }
    current
}
