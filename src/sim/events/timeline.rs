//! What happened when, at one station.

use crate::model::fleet::Fleet;
use crate::model::units::{Seconds, lesser};

/// The events in one stretch of a run.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Bin {
    pub calls: u64,
    pub turned_away: u64,
    /// Those of the outermost requests, in the first station's timeline.
    pub successes: u64,
    pub queue_joined: u64,
    pub queue_left: u64,
}

/// A run's duration in equal stretches, a multiple of eight of them, and one more for all that
/// comes later.
#[derive(Debug, Clone, PartialEq)]
pub struct Timeline {
    bins: Vec<Bin>,
    per_second: f64,
    last: f64,
}

impl Timeline {
    /// Half a second to a bin, unless that makes very many or nearly empty ones.
    pub(super) fn new(fleet: &Fleet) -> Self {
        let Seconds(duration) = fleet.duration;
        let wanted = (2.0 * duration).min(fleet.rate * duration / 2.0);
        let bins = 8.0 * (wanted / 8.0).ceil().clamp(10.0, 900.0);
        Self {
            bins: vec![Bin::default(); bins as usize + 1],
            per_second: bins / duration,
            last: bins,
        }
    }

    /// Those within the run's duration.
    pub fn bins(&self) -> &[Bin] {
        &self.bins[..self.bins.len() - 1]
    }

    pub fn bin_length(&self) -> Seconds {
        Seconds(1.0 / self.per_second)
    }

    /// The calls that wait at the end of each bin.
    pub fn queue_lengths(&self) -> impl Iterator<Item = u64> {
        self.bins().iter().scan(0, |waiting: &mut i64, bin| {
            *waiting += bin.queue_joined as i64 - bin.queue_left as i64;
            Some((*waiting).max(0) as u64)
        })
    }

    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.bins.iter_mut().zip(&other.bins) {
            ours.calls += theirs.calls;
            ours.turned_away += theirs.turned_away;
            ours.successes += theirs.successes;
            ours.queue_joined += theirs.queue_joined;
            ours.queue_left += theirs.queue_left;
        }
    }

    /// NaN goes with all that comes after the run's duration.
    #[inline(always)]
    pub(super) fn place(&self, time: f64) -> u32 {
        // Adding 1.5 · 2⁵² rounds to a whole number in the low bits, which is far quicker than a
        // cast. Taking off nearly a half first makes that round down.
        const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
        let place = lesser(time * self.per_second, self.last);
        (place - (0.5 - 1e-9) + ROUNDER).to_bits() as u32
    }

    /// The end of the bin that holds `time`.
    pub(super) fn end_of_bin(&self, time: f64) -> f64 {
        match f64::from(self.place(time)) {
            place if place < self.last => (place + 1.0) / self.per_second,
            _ => f64::INFINITY,
        }
    }

    #[inline(always)]
    pub(super) fn bin(&mut self, place: u32) -> &mut Bin {
        &mut self.bins[place as usize]
    }

    #[inline(always)]
    pub(super) fn at(&mut self, time: f64) -> &mut Bin {
        self.bin(self.place(time))
    }
}
