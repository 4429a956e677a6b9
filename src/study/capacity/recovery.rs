//! Did a run collapse, and when did it recover?

use crate::model::fleet::Fleet;
use crate::sim::events::tally::Tally;
use crate::sim::events::timeline::Bin;

/// The share of a run, at its end, by which it is judged.
pub const LAST_PART: f64 = 1.0 / 8.0;
/// Shares of the healthy successes.
const COLLAPSED_BELOW: f64 = 0.5;
const RECOVERED_ABOVE: f64 = 0.9;
/// A shortfall of fewer standard deviations is noise.
const NOISE: f64 = 3.5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Verdict {
    pub collapsed: bool,
    /// From the end of the trouble; infinite if never. `None` without trouble that ends before the last part.
    pub recovery: Option<f64>,
    /// Healthy successes per second in the last part.
    pub healthy_rate: f64,
    /// The calls in the queue at the end.
    pub final_queue: u64,
    /// The queue is never empty in the last part, and ends with more calls than there are workers.
    pub has_backlog: bool,
}

impl Verdict {
    pub fn is_well(&self) -> bool {
        self.fault().is_none()
    }

    /// What rules out the fleet that had this run, whatever its success rate.
    pub fn fault(&self) -> Option<Fault> {
        match self.recovery {
            _ if self.collapsed => Some(Fault::Collapse),
            Some(f64::INFINITY) => Some(Fault::NoRecovery),
            Some(_) if self.has_backlog => Some(Fault::Backlog),
            _ => None,
        }
    }
}

/// Why a fleet misses its target, the gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Collapse,
    NoRecovery,
    Backlog,
    LowSuccess,
    /// More work comes than the workers can do.
    Overload,
}

impl Fault {
    pub fn name(self) -> &'static str {
        match self {
            Self::Collapse => "collapse",
            Self::NoRecovery => "no recovery",
            Self::Backlog => "backlog",
            Self::LowSuccess => "low success",
            Self::Overload => "overload",
        }
    }
}

/// Whether enough of the run follows the trouble to see a recovery.
pub fn can_be_seen(trouble_ends: f64, duration: f64) -> bool {
    trouble_ends <= duration * (1.0 - LAST_PART) * (1.0 + 1e-12)
}

/// `healthy` has the successes that each bin should hold.
pub fn judge(run: &Tally, healthy: &[f64], fleet: &Fleet) -> Verdict {
    let (bins, seconds) = (run.timeline.bins(), run.timeline.bin_seconds());
    let (duration, last_part) = (
        bins.len() as f64 * seconds,
        (bins.len() as f64 * (1.0 - LAST_PART)) as usize,
    );
    let expected: f64 = healthy[last_part..].iter().sum();
    let collapsed =
        run.counts.was_cut_short || successes(&bins[last_part..]) < COLLAPSED_BELOW * expected;
    let recovery = fleet
        .trouble()
        .filter(|trouble| can_be_seen(trouble.until, duration))
        .map(|trouble| {
            let first = (trouble.from / seconds) as usize;
            match first + end_of_last_shortfall(&bins[first..], &healthy[first..]) {
                end if collapsed || end > last_part => f64::INFINITY,
                end => crate::stats::tidy((end as f64 * seconds - trouble.until).max(0.0)),
            }
        });
    let late_queue = || run.timeline.queue_lengths().skip(last_part);
    let final_queue = late_queue().last().unwrap_or(0);
    let has_backlog = fleet
        .server
        .workers
        .is_some_and(|workers| final_queue > workers.into())
        && late_queue().all(|waiting| waiting > 0);
    Verdict {
        collapsed,
        recovery,
        healthy_rate: expected / (duration * LAST_PART),
        final_queue,
        has_backlog,
    }
}

/// The successes per second of a healthy run, if they have settled and are many enough to stand for every run.
pub fn steady_rate(healthy: &Tally, request_rate: f64) -> Option<f64> {
    let bins = healthy.timeline.bins();
    let late = &bins[bins.len() / 2..];
    let (third, fourth) = late.split_at(late.len() / 2);
    let (third, fourth) = (successes(third), successes(fourth));
    let is_steady = fourth >= 1000.0 && (third - fourth).abs() <= 4.0 * (third + fourth).sqrt();
    // As a share of that run's own requests, which cancels the luck of their number.
    is_steady.then(|| request_rate * (third + fourth) / healthy.counts.late_requests as f64)
}

fn successes(bins: &[Bin]) -> f64 {
    bins.iter().map(|bin| bin.successes as f64).sum()
}

/// A cumulative-sum test (Page, 1954), which needs no window, whatever the rate: a shortfall builds up while
/// successes are low, and if it is more than noise it ends where it is deepest. The test then starts afresh from there.
fn end_of_last_shortfall(bins: &[Bin], healthy: &[f64]) -> usize {
    let (mut end, mut since_end, mut latest) = (0, Shortfall::default(), Shortfall::default());
    for (index, (bin, &healthy)) in bins.iter().zip(healthy).enumerate() {
        since_end.add(bin, healthy);
        latest.add(bin, healthy);
        let goes_on = end > 0 && since_end.missing > 0.0;
        if goes_on || latest.missing > NOISE * latest.healthy.sqrt() {
            (end, since_end, latest) = (index + 1, Shortfall::default(), Shortfall::default());
        } else if latest.missing <= 0.0 {
            latest = Shortfall::default();
        }
    }
    end
}

/// Over some bins: the successes that are missing from the level of a recovery, and the healthy ones.
#[derive(Debug, Clone, Copy, Default)]
struct Shortfall {
    missing: f64,
    healthy: f64,
}

impl Shortfall {
    fn add(&mut self, bin: &Bin, healthy: f64) {
        self.missing += RECOVERED_ABOVE * healthy - bin.successes as f64;
        self.healthy += healthy;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn end_of(successes: &[u64]) -> usize {
        let bins: Vec<_> = successes
            .iter()
            .map(|&successes| Bin {
                successes,
                ..Bin::default()
            })
            .collect();
        end_of_last_shortfall(&bins, &vec![100.0; bins.len()])
    }

    #[test]
    fn a_shortfall_ends_with_its_last_low_bin_but_noise_is_none() {
        assert_eq!(end_of(&[100, 78, 104, 85, 99]), 0);
        assert_eq!(end_of(&[0, 0, 40, 85, 100, 100, 100, 78, 100]), 4);
        assert_eq!(end_of(&[80; 40]), 40);
    }

    #[test]
    fn a_burst_does_not_hide_the_dip_after_it() {
        assert_eq!(end_of(&[0, 0, 900, 10, 100, 100]), 4);
    }
}
