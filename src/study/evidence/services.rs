//! The services that a log may have come from, by the standard errors that they are worse than the
//! one fitted.

use super::Evidence;
use super::lengths::LengthDoubt;
use crate::logs::fit::ENOUGH_TO_TELL;
use crate::model::service::{Outages, RandomOutages, Service, SlowCalls};
use crate::model::units::{Seconds, Share};
use crate::stats::{normal, share_off_by};

/// `hidden_outage_length` is a bound at 95%, which is so many standard errors.
const HIDDEN_AT: f64 = 1.645;

/// Many outages are total, and so many successes may have come between two of them. No policy may
/// count on getting through by sheer number of attempts.
const FEW_SUCCESSES: f64 = 4.0;

/// Outages, or slow spells, with the doubt about how often they come and how long they last.
pub struct SpellDoubt<'e> {
    /// The service that has them, but for when they come.
    service: Service,
    fitted: RandomOutages,
    /// How many times as often as fitted.
    frequency: f64,
    /// How far their share of time follows their length. It does not, where their length is in
    /// doubt only as the log is too sparse to time them.
    share_follows: f64,
    pub lengths: &'e LengthDoubt,
}

impl Evidence {
    /// With its outages as fitted.
    pub(super) fn worse_by(&self, fitted: &Service, errors: f64) -> Service {
        let rate = |rate: Share, calls: Option<f64>| {
            // Half a call of each fate, so that 0 is in doubt too.
            let centred = |calls: f64| (rate.0 * calls + 0.5) / (calls + 1.0);
            calls.map_or(rate, |calls| {
                Share(share_off_by(centred(calls), errors, calls))
            })
        };

        let mut service = fitted.clone();
        service.failure_rate = rate(fitted.failure_rate, self.calls);
        service.outage_failure_rate = match self.outage_calls {
            Some(calls) if may_be_total(fitted.outage_failure_rate, calls) => Share::ALL,
            calls => rate(fitted.outage_failure_rate, calls),
        };
        if let Some(Outages::Random(outages)) = &mut service.outages
            && self.has_some_total_outages
            && errors > 0.0
        {
            // As many failures, in fewer outages.
            outages.share = outages.share * service.outage_failure_rate;
            service.outage_failure_rate = Share::ALL;
        }
        if let Some((load, requests)) = service.load.as_mut().zip(self.requests) {
            load.rate *= libm::exp(errors / requests.sqrt());
        }
        if let Some(calls) = self.latencies {
            service.latency = fitted.latency.slower_by(errors, calls);
        }
        if let Some((slow, calls)) = service.slow_calls.as_mut().zip(self.outage_latencies) {
            slow.latency = slow.latency.slower_by(errors, calls);
        }

        let lasting = self.lasting_failures(fitted, &service, errors);
        service.permanent_rate.0 += service.permanent_rate.rest().0 * lasting;
        service
    }

    /// The share of requests that may meet a failure which outlasts every retry, as the log cannot
    /// show otherwise.
    fn lasting_failures(&self, fitted: &Service, worse: &Service, errors: f64) -> f64 {
        let rank = normal::above(-errors);
        match self.calls {
            _ if self.flaw.is_some() => rank * worse.long_run_failure_rate().0,
            // None was seen, and so their number has Jeffreys' gamma distribution.
            Some(calls) if self.has_few_failures(fitted) => {
                let deviations = normal::z_for(rank);
                (deviations * deviations / (2.0 * calls)).min(1.0)
            }
            Some(_) | None => 0.0,
        }
    }

    /// Whether there are too few to show that they come singly.
    pub fn has_few_failures(&self, fitted: &Service) -> bool {
        let failures = self
            .calls
            .map(|calls| (calls * fitted.failure_rate.0).round());
        !self.is_trusting
            && self.flaw.is_none()
            && self.outages.is_none()
            && failures.is_some_and(|own| own < ENOUGH_TO_TELL as f64)
    }

    /// The same without any failure that outlasts every retry, if it allows for some.
    pub fn trusting(&self, fitted: &Service) -> Option<Self> {
        (self.flaw.is_some() || self.has_few_failures(fitted)).then(|| Self {
            flaw: None,
            is_trusting: true,
            ..self.clone()
        })
    }

    /// The service without its spells, and each kind of those: outages, and slow spells.
    pub(super) fn service_at(
        &self,
        fitted: &Service,
        errors: f64,
    ) -> (Service, [Option<SpellDoubt<'_>>; 2]) {
        let worse = self.worse_by(fitted, errors);
        let Some(Outages::Random(outages)) = worse.outages else {
            let slow_spells = self.slow_spells_of(&worse, errors);
            return (self.with_hidden_outages(worse, errors), [None, slow_spells]);
        };

        let calm = Service {
            outages: None,
            slow_calls: None,
            ..worse.clone()
        };
        let slow_spells = self.slow_spells_of(&calm, errors);
        let outages = SpellDoubt::new(worse, outages, self.outages, &self.lengths, errors);
        (calm, [Some(outages), slow_spells])
    }

    fn slow_spells_of(&self, calm: &Service, errors: f64) -> Option<SpellDoubt<'_>> {
        let spells = self.slow_spells.as_ref()?;
        let service = Service {
            outage_failure_rate: calm.failure_rate,
            slow_calls: Some(SlowCalls {
                latency: spells.latency.clone(),
                spells: None,
            }),
            ..calm.clone()
        };
        let count = Some(spells.count);
        Some(SpellDoubt::new(
            service,
            spells.when,
            count,
            &spells.lengths,
            errors,
        ))
    }

    fn with_hidden_outages(&self, service: Service, errors: f64) -> Service {
        let is_open = errors > 0.0
            && service.outages.is_none()
            && service.busy.is_none()
            && service.failure_rate < Share::ALL;
        let Some(longest) = self.hidden_outage_length.filter(|_| is_open) else {
            return service;
        };

        let outages = RandomOutages {
            share: service.failure_rate,
            mean_length: longest * (errors / HIDDEN_AT),
            long_tail: None,
        };
        Service {
            outages: outages.share.is_some().then_some(Outages::Random(outages)),
            outage_failure_rate: Share::ALL,
            failure_rate: Share::NONE,
            ..service
        }
    }
}

fn may_be_total(failure_rate: Share, calls: f64) -> bool {
    failure_rate > Share(0.5) && calls * failure_rate.rest().0 < FEW_SUCCESSES
}

impl<'e> SpellDoubt<'e> {
    fn new(
        service: Service,
        mut fitted: RandomOutages,
        count: Option<f64>,
        lengths: &'e LengthDoubt,
        errors: f64,
    ) -> Self {
        if lengths.doubts_tail {
            fitted.long_tail = None;
        }
        // The square root of a count has a standard error of a half.
        let frequency = |count: f64| {
            let root = ((count + 0.5).sqrt() + errors / 2.0).max(0.1);
            root * root / count
        };
        let timed_share = lengths.timed.zip(count).map(|(timed, all)| timed / all);
        Self {
            service,
            fitted,
            frequency: count.map_or(1.0, frequency),
            share_follows: timed_share.unwrap_or(0.0).min(1.0),
            lengths,
        }
    }

    /// Their share of time, if their mean is so many times that fitted.
    pub fn share(&self, mean: f64) -> Share {
        let times = self.frequency * libm::pow(mean, self.share_follows);
        let down = self.fitted.share.0 * times;
        Share(down / (down + self.fitted.share.rest().0))
    }

    /// With lengths so many times those fitted.
    pub fn service(&self, share: Share, scale: f64) -> Service {
        let scale = scale.min(Seconds(1e9) / self.fitted.mean_length);
        let outages = RandomOutages {
            share,
            ..self.fitted.stretched(scale)
        };
        Service {
            outages: Some(Outages::Random(outages)),
            ..self.service.clone()
        }
    }
}
