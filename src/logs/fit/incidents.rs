//! The outages of an incident list: its merged windows.

use super::fitted::{Fit, FittedOutages, OutageSample};
use super::lengths::{lengths, total_length, unusual_p99};
use crate::logs::records::LoggedIncident;
use crate::logs::timeline::{self, seconds};
use crate::stats::estimate::{IntervalEstimate, relative_variance};

/// From incidents in order of their starts. `period` is the whole list's, of which these may be one
/// group.
pub fn of_incidents(incidents: &[LoggedIncident], period: (i64, i64), confidence: f64) -> Fit {
    Fit {
        incidents: Some(incidents.len() as u64),
        period: Some(period),
        outages: outages(
            timeline::merged(incidents.iter().map(LoggedIncident::window)),
            period,
            confidence,
        ),
        ..Fit::default()
    }
}

/// `None` if no window has any length.
fn outages(
    found: Vec<(i64, i64)>,
    (first, last): (i64, i64),
    confidence: f64,
) -> Option<FittedOutages> {
    let down = total_length(&found);
    if down <= 0.0 {
        return None;
    }

    let count = found.len() as f64;
    let mut lengths = lengths(&found);
    let length = IntervalEstimate::of_mean_length(down / count, log_variance(&lengths), confidence);

    let gaps: Vec<_> = found
        .windows(2)
        .map(|pair| seconds(pair[1].0 - pair[0].1))
        .collect();
    let value = down / seconds(last - first);
    let share = if gaps.is_empty() {
        IntervalEstimate {
            value,
            low: 0.0,
            high: 1.0,
        }
    } else {
        let variance = log_variance(&lengths) + log_variance(&gaps);
        let mut share = IntervalEstimate::of_time_share(value, variance, confidence);
        // A list starts and ends in an incident, so it lacks one gap.
        share.low = share.low * gaps.len() as f64 / (count - share.low);
        share
    };

    Some(FittedOutages {
        share,
        length,
        length_p99: unusual_p99(&mut lengths, length.value),
        failure_rate: None,
        found,
        cut_off: 0,
        sample: OutageSample {
            // Incidents that come in bursts tell less of how often they come.
            outages: count / relative_variance(&gaps).max(1.0),
            timed: count,
            calls: None,
            surely_found: 0.0,
        },
    })
}

/// The variance of the log of the mean. A few lengths understate their spread, so it is never taken
/// as less than the exponential's.
fn log_variance(lengths: &[f64]) -> f64 {
    relative_variance(lengths).max(1.0) / lengths.len() as f64
}
