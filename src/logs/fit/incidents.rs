//! The outages of an incident list: its merged windows.

use super::fitted::{Fit, FittedOutages};
use super::lengths::{lengths, unusual_p99};
use crate::logs::records::LoggedIncident;
use crate::logs::timeline::{self, seconds};
use crate::stats::estimate::{IntervalEstimate, relative_variance};

/// From incidents in order of their starts. `period` is the whole list's, of which these may be one group.
pub fn of_incidents(incidents: &[LoggedIncident], period: (i64, i64), confidence: f64) -> Fit {
    let found = timeline::merged(incidents);
    let between: Vec<_> = found
        .windows(2)
        .map(|pair| seconds(pair[1].0 - pair[0].1))
        .collect();
    let (mut lengths, count) = (lengths(&found), found.len() as f64);
    let down = seconds(found.iter().map(|(start, end)| end - start).sum());
    let outages = (down > 0.0).then(|| {
        // A few lengths understate their spread, so it is never taken as less than the exponential's.
        let variance = |lengths: &[f64]| relative_variance(lengths).max(1.0) / lengths.len() as f64;
        let share = down / seconds(period.1 - period.0);
        let share = match between.len() {
            0 => IntervalEstimate {
                value: share,
                low: 0.0,
                high: 1.0,
            },
            gaps => {
                let own = IntervalEstimate::of_time_share(
                    share,
                    variance(&lengths) + variance(&between),
                    confidence,
                );
                // A list starts and ends in an incident, so it lacks one gap.
                IntervalEstimate {
                    low: own.low * gaps as f64 / (count - own.low),
                    ..own
                }
            }
        };
        let length = IntervalEstimate::of_mean_length(down / count, variance(&lengths), confidence);
        FittedOutages {
            share,
            length,
            length_p99: unusual_p99(&mut lengths, length.value),
            failure_rate: None,
            found,
            cut_off: 0,
        }
    });
    Fit {
        incidents: Some(incidents.len() as u64),
        period: Some(period),
        outages,
        ..Fit::default()
    }
}
