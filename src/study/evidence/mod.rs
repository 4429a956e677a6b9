//! What a log leaves in doubt about a service, and what that means for a policy.
//!
//! `[service]` holds the estimates, and `[evidence]` how much log is behind each. The doubt has two
//! parts. [`lengths`] weighs each mean and tail that outages may have. All else moves along one
//! scale, in standard errors, on which [`services`] makes every rate and latency worse together: a
//! little cautious, as they could offset each other. An [`Outlook`] joins the two.

mod lengths;
mod outlook;
pub(super) mod remarks;
mod row;
mod services;

pub(super) use outlook::Outlook;
pub use row::LogRange;

use crate::error::Result;
use crate::logs::fit::{Flaw, Half};
use crate::model::latency::Latency;
use crate::model::service::RandomOutages;
use crate::model::units::{Seconds, Share};
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::{AnyKey, Key, any_keys};
use crate::scenario::keys::evidence::{self, *};
use crate::scenario::keys::run::CONFIDENCE;
use crate::scenario::keys::service::OUTAGE_LENGTH;
use lengths::LengthDoubt;

/// Each count is `None` where its key of `[service]` is taken at its word.
#[derive(Debug, Clone)]
pub struct Evidence {
    pub confidence: Share,
    pub span: Option<Seconds>,
    calls: Option<f64>,
    requests: Option<f64>,
    outages: Option<f64>,
    lengths: LengthDoubt,
    outage_calls: Option<f64>,
    has_some_total_outages: bool,
    latencies: Option<f64>,
    outage_latencies: Option<f64>,
    pub hidden_outage_length: Option<Seconds>,
    slow_spells: Option<LoggedSlowSpells>,
    /// For failures, and for latency.
    halves: [Option<Half>; 2],
    pub flaw: Option<Flaw>,
    /// Whether failures are taken to be as fitted, even if the log cannot show that retries help.
    is_trusting: bool,
}

#[derive(Debug, Clone)]
struct LoggedSlowSpells {
    count: f64,
    when: RandomOutages,
    lengths: LengthDoubt,
    latency: Latency,
}

impl Evidence {
    pub fn is_in(grid: &Grid) -> bool {
        let keys = grid.first();
        evidence::ALL.iter().any(|key| !keys.has_default(key))
    }

    /// `None` if the service is taken at its word.
    pub fn of(grid: &Grid) -> Result<Option<Self>> {
        Self::is_in(grid)
            .then(|| Self::times(grid, 1.0))
            .transpose()
    }

    /// As it would be from so many times as much log, all like this one.
    pub fn times(grid: &Grid, times: f64) -> Result<Self> {
        let keys = grid.first();
        let count = |key: &Key<Option<f64>>| keys.get(key).map(|count| count * times);
        let classes = keys.get(&LOGGED_LENGTHS).zip(keys.get(&OUTAGE_LENGTH));
        let histogram = classes.map(|(classes, mean)| {
            let relative = |&(from, count): &(Seconds, u64)| (from / mean, count as f64 * times);
            classes.iter().map(relative).collect::<Vec<_>>()
        });

        Ok(Self {
            confidence: keys.get(&CONFIDENCE),
            span: keys.get(&LOGGED_SPAN).map(|span| span * times),
            calls: count(&LOGGED_CALLS),
            requests: count(&LOGGED_REQUESTS),
            outages: count(&LOGGED_OUTAGES),
            lengths: LengthDoubt::new(count(&LOGGED_OUTAGES_TIMED), histogram.as_deref()),
            outage_calls: count(&LOGGED_OUTAGE_CALLS),
            has_some_total_outages: keys.get(&SOME_OUTAGES_TOTAL) == Some(true),
            latencies: count(&LOGGED_LATENCIES),
            outage_latencies: count(&LOGGED_OUTAGE_LATENCIES),
            hidden_outage_length: keys.get(&HIDDEN_OUTAGE_LENGTH),
            slow_spells: LoggedSlowSpells::of(keys, times)?,
            halves: [keys.get(&FAILURES_FROM_HALF), keys.get(&LATENCY_FROM_HALF)],
            flaw: keys.get(&LOG_FLAW),
            is_trusting: false,
        })
    }
}

impl LoggedSlowSpells {
    fn of(keys: Row, times: f64) -> Result<Option<Self>> {
        static KEYS: &[&AnyKey] = any_keys![
            SLOW_SPELLS,
            SLOW_SPELL_SHARE,
            SLOW_SPELL_LENGTH,
            SLOW_SPELL_LATENCY
        ];

        let (Some(count), Some(share), Some(mean_length), Some(points)) = (
            keys.get(&SLOW_SPELLS),
            keys.get(&SLOW_SPELL_SHARE),
            keys.get(&SLOW_SPELL_LENGTH),
            keys.get(&SLOW_SPELL_LATENCY),
        ) else {
            let first = |is_set| KEYS.iter().find(|key| keys.has_default(key) != is_set);
            return match first(true).zip(first(false)) {
                Some((set, unset)) => Err(keys.error(set, format!("it needs {}", unset.name))),
                None => Ok(None),
            };
        };

        let Some(&(_, median)) = points.iter().find(|(share, _)| *share == Share(0.5)) else {
            return Err(keys.error(&SLOW_SPELL_LATENCY, "it needs the median, as in 50%:4s"));
        };
        let latency = Latency::through(median, &points);
        Ok(Some(Self {
            count: count * times,
            when: RandomOutages {
                share,
                mean_length,
                long_tail: None,
            },
            lengths: LengthDoubt::new(Some(count * times), Some(&[])),
            latency: latency.map_err(|error| keys.blame(&SLOW_SPELL_LATENCY, error))?,
        }))
    }
}
