//! Making a [`Service`].

use super::setting::{blame, if_set, needs, refuse, setters};
use crate::error::{Error, ErrorKind, Result};
use crate::model::latency::{Latency, Percentile};
use crate::model::policy::Policy;
use crate::model::ranges;
use crate::model::recording::Recording;
use crate::model::service::{
    BusyHours, DailyWindow, Hint, LogNormal, Outages, RandomOutages, Service, SlowCalls,
};
use crate::model::status::{Status, StatusMix};
use crate::model::units::{Seconds, Share};
use std::sync::Arc;

/// The settings of a [`Service`], which [`build`](Self::build) checks. Shares run from 0 to 1.
///
/// ```
/// use retrylab::Service;
/// use std::time::Duration;
///
/// let service = Service::builder()
///     .failure_rate(0.05)
///     .failure_statuses([(429, 0.7), (503, 0.3)])
///     .outage_share(0.001)
///     .outage_length(Duration::from_secs(20))
///     .build()?;
/// # Ok::<(), retrylab::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct ServiceBuilder(Box<ServiceSettings>);

#[derive(Debug, Clone, Default)]
struct ServiceSettings {
    failure_rate: Option<Share>,
    failure_statuses: Option<Result<StatusMix>>,
    permanent_rate: Share,
    outage_share: Option<Share>,
    outage_every: Option<Seconds>,
    outage_length: Option<Seconds>,
    outage_length_p99: Option<Seconds>,
    outage_failure_rate: Option<Share>,
    history: Option<Arc<Recording>>,
    latency: Seconds,
    latency_p99: Option<Seconds>,
    latency_percentiles: Vec<Percentile>,
    outage_latency: Option<Seconds>,
    outage_latency_percentiles: Vec<Percentile>,
    failure_latency: Option<Seconds>,
    failure_latency_percentiles: Vec<Percentile>,
    hang_share: Share,
    retry_after: Option<Seconds>,
    retry_after_share: Option<Share>,
    lost_reply_share: Share,
    busy_hours: Option<[Seconds; 2]>,
    busy_failure_rate: Option<Share>,
    bad_output_rate: Share,
    false_success_rate: Share,
}

impl Service {
    /// One that answers at once, and never fails.
    pub(crate) fn flawless() -> Self {
        let built = Self::builder().failure_rate(Share::NONE).build();
        built.expect("it is valid")
    }

    /// Starts from a service that answers at once. It needs a failure rate, or outages.
    pub fn builder() -> ServiceBuilder {
        ServiceBuilder::default()
    }

    /// Refuses a policy that would wait for one of its calls for ever, or retry its successes.
    pub(crate) fn check_against(&self, policy: &Policy) -> Result<()> {
        if policy.retry_on.contains(200) {
            let problem = "a simulated success is a 200, and is never retried; take 200 out, or \
                           trace the policy with `retrylab replay`";
            return refuse("retry_on", problem);
        }

        let patience = policy.timeout.min(policy.deadline.cutoff());
        if self.hang_share.is_some() && !patience.is_finite() {
            let problem =
                "a hanging call would never end; set a timeout, or a deadline that cuts off calls";
            return refuse("hang_share", problem);
        }
        Ok(())
    }
}

impl ServiceBuilder {
    setters! {
        /// The chance that a call fails, outside outages.
        failure_rate(share: impl Into<Share>) => failure_rate = Some(share.into());
        /// What failed calls answer, each with its share of them. By default all are 503.
        failure_statuses(mix: impl IntoIterator<Item = (impl Into<Status>, impl Into<Share>)>)
            => failure_statuses = Some(StatusMix::new(
                mix.into_iter().map(|(status, share)| (status.into(), share.into()))
            ));
        /// The share of requests that get a 400 on every call.
        permanent_rate(share: impl Into<Share>) => permanent_rate = share.into();
        /// The long-run share of time in outage.
        outage_share(share: impl Into<Share>) => outage_share = Some(share.into());
        /// The mean time from the start of one outage to that of the next, in place of a share.
        outage_every(mean: impl Into<Seconds>) => outage_every = Some(mean.into());
        /// The mean length of an outage.
        outage_length(mean: impl Into<Seconds>) => outage_length = Some(mean.into());
        /// Makes the lengths of outages log-normal, instead of exponential.
        outage_length_p99(p99: impl Into<Seconds>) => outage_length_p99 = Some(p99.into());
        /// The chance that a call fails during an outage. By default all do.
        outage_failure_rate(share: impl Into<Share>) => outage_failure_rate = Some(share.into());
        /// The median duration of a call.
        latency(median: impl Into<Seconds>) => latency = median.into();
        /// Makes the durations of calls log-normal, instead of constant.
        latency_p99(p99: impl Into<Seconds>) => latency_p99 = Some(p99.into());
        /// Further shares of the calls, each with the time within which it ends. They give
        /// latency any shape.
        latency_percentiles(
            points: impl IntoIterator<Item = (impl Into<Share>, impl Into<Seconds>)>
        ) => latency_percentiles = percentiles(points);
        /// The median duration of a call that starts in an outage. By default it is no different.
        outage_latency(median: impl Into<Seconds>) => outage_latency = Some(median.into());
        /// Other percentiles of that. By default it has the shape of `latency`.
        outage_latency_percentiles(
            points: impl IntoIterator<Item = (impl Into<Share>, impl Into<Seconds>)>
        ) => outage_latency_percentiles = percentiles(points);
        /// The duration of a failed call, if it differs.
        failure_latency(time: impl Into<Seconds>) => failure_latency = Some(time.into());
        /// Other percentiles of that, which is then the median. By default it is constant.
        failure_latency_percentiles(
            points: impl IntoIterator<Item = (impl Into<Share>, impl Into<Seconds>)>
        ) => failure_latency_percentiles = percentiles(points);
        /// The share of failures that never answer.
        hang_share(share: impl Into<Share>) => hang_share = share.into();
        /// The hint sent with a failure. A call made before it has passed fails again.
        retry_after(hint: impl Into<Seconds>) => retry_after = Some(hint.into());
        /// The share of failures that carry the hint. By default all do.
        retry_after_share(share: impl Into<Share>) => retry_after_share = Some(share.into());
        /// The share of failures in which the write was applied all the same.
        lost_reply_share(share: impl Into<Share>) => lost_reply_share = share.into();
        /// A daily window with its own failure rate, as two times after midnight.
        busy_hours(window: std::ops::Range<impl Into<Seconds>>)
            => busy_hours = Some([window.start.into(), window.end.into()]);
        /// The chance that a call fails in that window.
        busy_failure_rate(share: impl Into<Share>) => busy_failure_rate = Some(share.into());
        /// For tasks: the share of answers that are seen to be wrong.
        bad_output_rate(share: impl Into<Share>) => bad_output_rate = share.into();
        /// For tasks: the share of the remaining answers that claim success, wrongly.
        false_success_rate(share: impl Into<Share>) => false_success_rate = share.into();
    }

    pub(crate) fn history(mut self, history: Arc<Recording>) -> Self {
        self.0.history = Some(history);
        self
    }

    /// The service, or an error that names the setting at fault.
    pub fn build(self) -> Result<Service> {
        let mut service = self.0.checked()?;
        if let Some(history) = &self.0.history {
            history.fill_in(&mut service);
        }
        Ok(service)
    }
}

fn percentiles(
    points: impl IntoIterator<Item = (impl Into<Share>, impl Into<Seconds>)>,
) -> Vec<Percentile> {
    let convert = |(share, time): (_, _)| (Into::into(share), Into::into(time));
    points.into_iter().map(convert).collect()
}

impl ServiceSettings {
    fn checked(&self) -> Result<Service> {
        let share = |key, share| blame(key, ranges::share(share));
        let statuses = self.failure_statuses.clone().transpose();
        let outage_failure_rate = self.outage_failure_rate.unwrap_or(Share::ALL);

        let latency = self.checked_latency()?;

        Ok(Service {
            failure_rate: self.checked_failure_rate()?,
            failure_statuses: blame("failure_statuses", statuses)?.unwrap_or_default(),
            permanent_rate: share("permanent_rate", self.permanent_rate)?,
            outages: self.checked_outages()?,
            outage_failure_rate: share("outage_failure_rate", outage_failure_rate)?,
            slow_calls: self.checked_slow_calls(&latency)?,
            latency,
            failure_latency: self.checked_failure_latency()?,
            hang_share: share("hang_share", self.hang_share)?,
            hint: self.checked_hint()?,
            lost_reply_share: share("lost_reply_share", self.lost_reply_share)?,
            busy: self.checked_busy_hours()?,
            load: None,
            bad_output_rate: share("bad_output_rate", self.bad_output_rate)?,
            false_success_rate: share("false_success_rate", self.false_success_rate)?,
        })
    }

    fn checked_failure_rate(&self) -> Result<Share> {
        let has_outages =
            self.outage_share.is_some() || self.outage_every.is_some() || self.history.is_some();
        let checked = match self.failure_rate {
            Some(rate) => ranges::share(rate),
            None if has_outages => Ok(Share::NONE),
            None => Err(Error::new("it is required, unless there are outages")
                .of_kind(ErrorKind::MissingKey)),
        };
        blame("failure_rate", checked)
    }

    fn checked_latency(&self) -> Result<Latency> {
        let median = blame("latency", ranges::duration(self.latency))?;
        let p99 = if_set("latency_p99", self.latency_p99, ranges::period)?;
        let needs_median = "it needs latency, the median, to be above 0";

        let problem = match p99 {
            Some(_) if median == Seconds::ZERO => needs_median.into(),
            Some(p99) if p99 < median => format!(
                "it is below latency, the median; write {}s or more",
                median.0
            ),
            Some(p99) if p99 > median * 1e6 => "it may be at most a million times latency".into(),
            Some(p99) if self.latency_percentiles.is_empty() => {
                return Ok(Latency::from_median(median, p99));
            }
            None if self.latency_percentiles.is_empty() => return Ok(Latency::constant(median)),
            _ if median == Seconds::ZERO => return refuse("latency_percentiles", needs_median),
            _ => {
                let mut points = self.latency_percentiles.clone();
                points.extend(p99.map(|p99| (Share(0.99), p99)));
                return blame("latency_percentiles", Latency::through(median, &points));
            }
        };
        refuse("latency_p99", problem)
    }

    fn checked_slow_calls(&self, usual: &Latency) -> Result<Option<SlowCalls>> {
        const OTHERS: &str = "outage_latency_percentiles";

        let median = if_set("outage_latency", self.outage_latency, ranges::duration)?;
        let latency = match (median, &self.outage_latency_percentiles[..]) {
            (None, []) => return Ok(None),
            (None, _) => return needs(OTHERS, "outage_latency", "5s"),
            (Some(_), _) if self.outage_length.is_none() && self.history.is_none() => {
                return needs("outage_latency", "outage_length", "20s");
            }
            (Some(median), []) => usual.moved_to(median),
            (Some(median), others) => blame(OTHERS, Latency::through(median, others))?,
        };

        let matters = latency != *usual && self.outage_share != Some(Share::NONE);
        Ok(matters.then_some(SlowCalls {
            latency,
            spells: None,
        }))
    }

    fn checked_failure_latency(&self) -> Result<Option<Latency>> {
        const OTHERS: &str = "failure_latency_percentiles";

        let median = if_set("failure_latency", self.failure_latency, ranges::duration)?;
        match (median, &self.failure_latency_percentiles[..]) {
            (_, []) => Ok(median.map(Latency::constant)),
            (None, _) => needs(OTHERS, "failure_latency", "10ms"),
            (Some(median), others) => blame(OTHERS, Latency::through(median, others)).map(Some),
        }
    }

    fn checked_hint(&self) -> Result<Option<Hint>> {
        let length = if_set("retry_after", self.retry_after, ranges::duration)?;
        let share = if_set("retry_after_share", self.retry_after_share, ranges::share)?;
        let share = share.unwrap_or(Share::ALL);

        match length {
            None if share < Share::ALL => needs("retry_after_share", "retry_after", "30s"),
            Some(length) if length > Seconds::ZERO && share.is_some() => {
                Ok(Some(Hint { length, share }))
            }
            _ => Ok(None),
        }
    }

    fn checked_busy_hours(&self) -> Result<Option<BusyHours>> {
        let rate = if_set("busy_failure_rate", self.busy_failure_rate, ranges::share)?;
        let ([from, until], failure_rate) = match (self.busy_hours, rate) {
            (None, None) => return Ok(None),
            (Some(_), None) => return needs("busy_hours", "busy_failure_rate", "30%"),
            (None, Some(_)) => return needs("busy_failure_rate", "busy_hours", "09:00-18:00"),
            (Some(hours), Some(rate)) => (hours, rate),
        };

        let day = Seconds::ZERO..=Seconds::DAY;
        if from == until || !day.contains(&from) || !day.contains(&until) {
            return refuse("busy_hours", "give two different times within one day");
        }
        let window = DailyWindow::between(from, until);
        Ok(Some(BusyHours {
            window,
            failure_rate,
        }))
    }

    fn checked_outage_share(&self, mean_length: Option<Seconds>) -> Result<Option<Share>> {
        let share = if_set("outage_share", self.outage_share, ranges::share)?;
        let Some(every) = if_set("outage_every", self.outage_every, ranges::period)? else {
            return Ok(share);
        };

        let problem = match mean_length {
            _ if share.is_some() => "outage_share already says how often; remove one of them",
            Some(length) if length < every => return Ok(Some(Share(length / every))),
            Some(_) => "it counts from start to start, so it must be above outage_length",
            None => return needs("outage_every", "outage_length", "20s"),
        };
        refuse("outage_every", problem)
    }

    fn checked_outages(&self) -> Result<Option<Outages>> {
        let mean_length = if_set("outage_length", self.outage_length, ranges::period)?;
        let share = self.checked_outage_share(mean_length)?;
        let p99 = if_set("outage_length_p99", self.outage_length_p99, ranges::period)?;
        let is_partial = self
            .outage_failure_rate
            .is_some_and(|rate| rate < Share::ALL);

        if let Some(history) = &self.history {
            let problem = "history already says when the service is down; remove one of them";
            return match (share, mean_length, p99) {
                (Some(_), ..) if self.outage_every.is_some() => refuse("outage_every", problem),
                (Some(_), ..) => refuse("outage_share", problem),
                (_, Some(_), _) => refuse("outage_length", problem),
                (.., Some(_)) => refuse("outage_length_p99", problem),
                (None, None, None) => Ok(Some(Outages::Recorded(history.outages.clone()))),
            };
        }

        match (share, mean_length) {
            (None, Some(_)) => needs("outage_length", "outage_share", "2%"),
            (None, None) if is_partial => needs("outage_failure_rate", "outage_share", "2%"),
            (_, None) if p99.is_some() => needs("outage_length_p99", "outage_length", "20s"),
            (None | Some(Share::NONE), _) => Ok(None),
            (Some(Share::ALL), _) => refuse(
                "outage_share",
                "it must be below 1; for a service that is always down, set failure_rate = 1",
            ),
            (Some(_), None) => needs("outage_share", "outage_length", "20s"),
            (Some(share), Some(mean_length)) => Ok(Some(Outages::Random(RandomOutages {
                share,
                mean_length,
                long_tail: p99.map(|p99| long_tail(mean_length, p99)).transpose()?,
            }))),
        }
    }
}

fn long_tail(mean: Seconds, p99: Seconds) -> Result<LogNormal> {
    let problem = "a log-normal's 99th percentile is from 1 to 14.9 times its mean, \
                   outage_length; change one of them";
    LogNormal::from_mean(mean, p99).map_or_else(|| refuse("outage_length_p99", problem), Ok)
}
