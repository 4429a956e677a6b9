//! One trial's timeline of outages, drawn as far as it is needed.

use super::dice::Dice;
use super::maths;
use crate::model::history::History;
use crate::model::service::{LogNormal, Outages, RandomOutages};

/// A stretch in which the service stays up or down. Times count from the start of the trial.
#[derive(Debug, Clone, Copy)]
pub struct Phase {
    pub down: bool,
    pub until: f64,
    /// Where in a recorded history the trial started.
    pub origin: f64,
}

impl Phase {
    pub const ALWAYS_UP: Self = Self {
        down: false,
        until: f64::INFINITY,
        origin: 0.0,
    };

    /// The phase at a random moment.
    #[inline(always)]
    pub fn first(outages: &Outages, dice: &mut Dice) -> Self {
        match outages {
            Outages::Random(random) => Self::settled(random, 0.0, dice),
            Outages::Recorded(history) => {
                Self::recorded(history, dice.uniform() * history.span(), 0.0)
            }
        }
    }

    /// The phase that holds `now`, which is at or after the end of this one.
    #[inline(always)]
    pub fn following(self, now: f64, outages: &Outages, dice: &mut Dice) -> Self {
        match outages {
            Outages::Random(random) => self.drawn_up_to(now, random, dice),
            Outages::Recorded(history) => Self::recorded(history, self.origin, now),
        }
    }

    #[inline(always)]
    fn recorded(history: &History, origin: f64, now: f64) -> Self {
        let (down, left) = history.state_at(origin + now);
        Self {
            down,
            until: now + left,
            origin,
        }
    }

    fn drawn_up_to(self, now: f64, random: &RandomOutages, dice: &mut Dice) -> Self {
        let mut phase = self;
        for passed in 0_u32.. {
            let gap = now - phase.until;
            if gap < 0.0 {
                break;
            }
            match random.long_tail {
                // Exponential phases have no memory, so any number of them can be crossed in one draw.
                None if passed == 2 || gap.is_nan() => {
                    let down = dice.chance(chance_down(random, !phase.down, gap));
                    return Self {
                        down,
                        until: now + remainder(random, down, dice),
                        ..self
                    };
                }
                Some(lengths) if passed == 16 && !remembers(random, lengths, gap, now) => {
                    return Self::settled(random, now, dice);
                }
                Some(lengths) if !phase.down => phase.until += dice.log_normal(lengths),
                _ => phase.until += remainder(random, !phase.down, dice),
            }
            phase.down = !phase.down;
        }
        phase
    }

    /// A phase that owes nothing to the past.
    fn settled(outages: &RandomOutages, now: f64, dice: &mut Dice) -> Self {
        let down = dice.chance(outages.share);
        Self {
            down,
            until: now + remainder(outages, down, dice),
            origin: 0.0,
        }
    }
}

/// The chance that exponential outages have the service down, `gap` after it was seen up or down.
#[inline(always)]
pub fn chance_down(outages: &RandomOutages, was_down: bool, gap: f64) -> f64 {
    outages.share
        + (f64::from(was_down) - outages.share) * maths::exp(-outages.forgetting_rate() * gap)
}

/// What is left of a phase that is under way at a random moment.
#[inline]
pub fn remainder(outages: &RandomOutages, down: bool, dice: &mut Dice) -> f64 {
    match outages.long_tail {
        _ if !down => outages.mean_gap() * dice.exponential(),
        None => outages.mean_length * dice.exponential(),
        Some(lengths) => dice.log_normal(length_biased(lengths)) * dice.uniform(),
    }
}

/// A random moment falls in an outage in proportion to its length.
fn length_biased(lengths: LogNormal) -> LogNormal {
    LogNormal {
        median: lengths.median * libm::exp(lengths.sigma * lengths.sigma),
        ..lengths
    }
}

/// Whether the state after `gap` may still depend on the present one by more than one part in a million.
fn remembers(outages: &RandomOutages, lengths: LogNormal, gap: f64, now: f64) -> bool {
    // Outages of nearly one length, with short gaps between them, keep their rhythm for many cycles.
    let cycle = outages.mean_length + outages.mean_gap();
    let cycles = 30.0
        / ((1.0 - outages.share) * (1.0 - outages.share) + lengths.sigma * lengths.sigma).min(1.0);
    let can_be_followed = now < 1e12 * cycle;
    can_be_followed && (gap < cycles * cycle || length_biased(lengths).above(gap) > 1e-6)
}
