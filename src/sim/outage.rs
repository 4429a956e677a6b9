//! One trial's timeline of outages, drawn as far as it is needed.

use super::maths;
use super::rng::{Rng, Uniform};
use crate::model::history::History;
use crate::model::service::{LogNormal, Outages, RandomOutages, Service};
use crate::model::units::{Seconds, Share};

/// A stretch in which the service stays up or down. Times count from the start of the trial.
#[derive(Debug, Clone, Copy)]
pub struct Phase {
    pub down: bool,
    pub until: Seconds,
    /// Where in a recorded history the trial started.
    pub origin: Seconds,
}

impl Phase {
    /// The phase at a random moment.
    #[inline(always)]
    pub fn first(service: &Service, rng: &mut Rng) -> Self {
        match &service.outages {
            None => Self {
                down: false,
                until: Seconds::INFINITE,
                origin: Seconds::ZERO,
            },
            Some(Outages::Random(random)) => Self::settled(random, Seconds::ZERO, rng),
            Some(Outages::Recorded(history)) => Self::recorded(
                history,
                Seconds(rng.uniform() * history.span()),
                Seconds::ZERO,
            ),
        }
    }

    /// The phase that holds `now`: this one, or a later one.
    #[inline(always)]
    pub fn at(self, now: Seconds, service: &Service, rng: &mut Rng) -> Self {
        match &service.outages {
            _ if now < self.until => self,
            None => self,
            Some(Outages::Random(random)) => self.drawn_up_to(now, random, rng),
            Some(Outages::Recorded(history)) => Self::recorded(history, self.origin, now),
        }
    }

    /// Whether a call at `now`, which this phase holds, has the latency of slow calls.
    #[inline]
    pub fn is_slow(&self, service: &Service, now: Seconds) -> bool {
        match service.slow_calls.as_ref().map(|slow| &slow.spells) {
            None => false,
            Some(None) => self.down,
            Some(Some(spells)) => spells.state_at((self.origin + now).0).0,
        }
    }

    #[inline(always)]
    fn recorded(history: &History, origin: Seconds, now: Seconds) -> Self {
        let (down, left) = history.state_at((origin + now).0);
        Self {
            down,
            until: now + Seconds(left),
            origin,
        }
    }

    fn drawn_up_to(self, now: Seconds, random: &RandomOutages, rng: &mut Rng) -> Self {
        let mut phase = self;
        for passed in 0_u32.. {
            // It is NaN if both times are infinite, after waits beyond any float.
            let gap = now - phase.until;
            if gap < Seconds::ZERO {
                break;
            }

            phase.until += match random.long_tail {
                // Exponential phases have no memory, so any number of them can be crossed in one
                // draw.
                None if passed == 2 || gap.0.is_nan() => {
                    let down = rng.chance(chance_down(random, !phase.down, gap));
                    let until = now + remainder(random, down, rng);
                    return Self {
                        down,
                        until,
                        ..self
                    };
                }
                Some(lengths) if passed == 16 && !remembers(random, lengths, gap, now) => {
                    return Self::settled(random, now, rng);
                }
                Some(lengths) if !phase.down => rng.log_normal(lengths),
                Some(_) | None => remainder(random, !phase.down, rng),
            };
            phase.down = !phase.down;
        }
        phase
    }

    /// A phase that owes nothing to the past.
    fn settled(outages: &RandomOutages, now: Seconds, rng: &mut Rng) -> Self {
        let down = rng.chance(outages.share);
        Self {
            down,
            until: now + remainder(outages, down, rng),
            origin: Seconds::ZERO,
        }
    }
}

/// The chance that exponential outages have the service down, `gap` after it was seen up or down.
#[inline(always)]
pub fn chance_down(outages: &RandomOutages, was_down: bool, gap: Seconds) -> Share {
    let remembered = maths::exp(-outages.forgetting_rate() * gap.0);
    Share(outages.share.0 + (f64::from(was_down) - outages.share.0) * remembered)
}

/// What is left of a phase that is under way at a random moment.
#[inline]
pub fn remainder(outages: &RandomOutages, down: bool, rng: &mut Rng) -> Seconds {
    match outages.long_tail {
        _ if !down => rng.exponential(outages.mean_gap()),
        None => rng.exponential(outages.mean_length),
        Some(lengths) => rng.log_normal(length_biased(lengths)) * rng.uniform(),
    }
}

/// A random moment falls in an outage in proportion to its length.
pub fn length_biased(lengths: LogNormal) -> LogNormal {
    LogNormal {
        median: lengths.median * libm::exp(lengths.sigma * lengths.sigma),
        ..lengths
    }
}

/// Whether the state after `gap` may still depend on the present one by more than one part in a
/// million.
pub fn remembers(outages: &RandomOutages, lengths: LogNormal, gap: Seconds, now: Seconds) -> bool {
    // Outages of nearly one length, with short gaps between them, keep their rhythm for many
    // cycles.
    let cycle = outages.mean_length + outages.mean_gap();
    let up = outages.share.rest().0;
    let cycles = 30.0 / (up * up + lengths.sigma * lengths.sigma).min(1.0);

    // Later than that, adding a phase no longer moves a float.
    let can_be_followed = now < cycle * 1e12;
    can_be_followed && (gap < cycle * cycles || length_biased(lengths).above(gap) > Share(1e-6))
}
