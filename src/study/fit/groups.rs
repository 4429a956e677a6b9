//! A fit for each group of rows.

use crate::logs::fit::{self, Fit};
use crate::logs::{Log, Records, RowGroup};
use rayon::prelude::*;

/// The fit of one group's rows.
pub struct GroupFit {
    pub group: RowGroup,
    pub fit: Fit,
}

/// Those with the most failures or incidents first. Empty without `group_by`.
///
/// Sorts the log's rows by group, so that none has to be copied.
pub fn fit_each(log: &mut Log, whole: &Fit, confidence: f64) -> Vec<GroupFit> {
    if log.groups.is_empty() {
        return Vec::new();
    }

    let named = |group: u16, fit| GroupFit {
        group: log.groups[usize::from(group)].clone(),
        fit,
    };
    let mut parts: Vec<GroupFit> = match &mut log.rows {
        Records::Requests(requests) => {
            requests.par_sort_unstable_by_key(|own| (own.group, own.time, own.place));
            let times = log.times;
            requests
                .par_chunk_by(|a, b| a.group == b.group)
                .map(|own| named(own[0].group, fit::of_requests(own, times, confidence)))
                .collect()
        }
        Records::Incidents(incidents) => {
            incidents.par_sort_unstable_by_key(|own| (own.group, own.start, own.end));
            let period = whole.period.unwrap_or_default();
            incidents
                .chunk_by(|a, b| a.group == b.group)
                .map(|own| named(own[0].group, fit::of_incidents(own, period, confidence)))
                .collect()
        }
    };

    let trouble = |fit: &Fit| {
        let in_requests = fit.counts.map(|own| (own.failures(), own.requests()));
        (in_requests, fit.incidents)
    };
    parts.sort_by(|a, b| {
        let worst_first = trouble(&b.fit).cmp(&trouble(&a.fit));
        worst_first.then_with(|| a.group.name.cmp(&b.group.name))
    });
    parts
}
