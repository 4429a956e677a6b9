//! `[evidence]`: how much log is behind the keys of `[service]`. `fit` writes it.

use crate::logs::fit::{Flaw, Half};
use crate::model::latency::Percentile;
use crate::model::units::{Seconds, Share};
use crate::scenario::key::declare_keys;
use crate::scenario::kind::{Kind, number};

const AT_LEAST_ONE: Kind = number(1.0..=1e15);

declare_keys! { Evidence:
    /// The time that the log covers, without its silences. Rarer outages cannot show in it.
    LOGGED_SPAN: Option<Seconds> = "logged_span", "none", Kind::Period;
    /// The independent calls that `failure_rate` is as good as.
    LOGGED_CALLS: Option<f64> = "logged_calls", "none", AT_LEAST_ONE;
    /// The outages that show how often they come.
    LOGGED_OUTAGES: Option<f64> = "logged_outages", "none", AT_LEAST_ONE;
    /// The exactly timed outages that `outage_length` is as good as.
    LOGGED_OUTAGES_TIMED: Option<f64> = "logged_outages_timed", "none", AT_LEAST_ONE;
    /// How many outages lasted from each length up to the next, which shows their tail:
    /// `10s:31,20s:4,30s:0`.
    LOGGED_LENGTHS: Option<Vec<(Seconds, u64)>> = "logged_lengths", "none";
    /// The independent calls that `outage_failure_rate` is as good as.
    LOGGED_OUTAGE_CALLS: Option<f64> = "logged_outage_calls", "none", AT_LEAST_ONE;
    /// The failures in outages may all come from total ones, whatever `outage_failure_rate` says.
    SOME_OUTAGES_TOTAL: Option<bool> = "some_outages_total", "none";
    /// The calls behind `latency` and its percentiles.
    LOGGED_LATENCIES: Option<f64> = "logged_latencies", "none", AT_LEAST_ONE;
    /// The calls behind `outage_latency` and its percentiles.
    LOGGED_OUTAGE_LATENCIES: Option<f64> = "logged_outage_latencies", "none", AT_LEAST_ONE;
    /// The requests behind `rate`, the traffic that meets a `rate_limit`.
    LOGGED_REQUESTS: Option<f64> = "logged_requests", "none", AT_LEAST_ONE;
    /// Where no outage shows: the failures may yet be outages of up to this mean length.
    HIDDEN_OUTAGE_LENGTH: Option<Seconds> = "hidden_outage_length", "none", Kind::Period;
    /// Spells of slow calls that the log shows apart from its outages.
    SLOW_SPELLS: Option<f64> = "slow_spells", "none", AT_LEAST_ONE;
    /// Their share of the time.
    SLOW_SPELL_SHARE: Option<Share> = "slow_spell_share", "none", Kind::OpenShare;
    /// Their mean length.
    SLOW_SPELL_LENGTH: Option<Seconds> = "slow_spell_length", "none", Kind::Period;
    /// Percentiles of a call's duration in them, with the median: `50%:4s,99%:9s`.
    SLOW_SPELL_LATENCY: Option<Vec<Percentile>> = "slow_spell_latency", "none";
    /// The half of the log that the failures are from, as it is worse than the other beyond chance.
    FAILURES_FROM_HALF: Option<Half> = "failures_from_half", "none";
    /// The same for latency.
    LATENCY_FROM_HALF: Option<Half> = "latency_from_half", "none";
    /// Why the log cannot show that a retry helps.
    LOG_FLAW: Option<Flaw> = "log_flaw", "none";
}
