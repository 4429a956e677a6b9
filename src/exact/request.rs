//! The true chances of one request, where a closed form exists.

use super::bounds::Calls;
use super::chain::{Chain, Fates};
use super::schedule;
use crate::model::backoff::Wait;
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::units::{Seconds, Share};
use crate::stats::binomial::Chance;

#[derive(Debug, Clone, Copy)]
pub struct Odds {
    pub success: Chance,
    /// The chance of succeeding on the last attempt that the policy allows.
    pub gain: Share,
    /// `None` where refused requests cannot be followed to their end.
    pub fates: Option<Fates>,
}

/// 1 − pⁿ, with p the long-run chance that a call fails or times out.
pub fn if_independent(policy: &Policy, service: &Service) -> Chance {
    let failing = service.long_run_failure_rate();
    let failing = failing.0 + (failing.rest() * service.long_run_timeout_share(policy.timeout)).0;
    if failing == 0.0 {
        return Chance::new(1.0);
    }

    // However small it is, success must not read as certain.
    let all_fail = libm::pow(failing, f64::from(policy.last_attempt())).max(f64::MIN_POSITIVE);
    Chance::new(all_fail).opposite()
}

/// The most attempts that a request can make; `None` if there is no end to them.
pub fn most_attempts(policy: &Policy, service: &Service) -> Option<u32> {
    let calls = Calls::to(service, policy);
    let shortest = |wait: Wait| Some(calls.waits(policy, wait.least(), wait.least())?.0);
    if shortest(policy.backoff.wait(1, Seconds::ZERO)).is_none() {
        return Some(1);
    }

    let count = schedule::calls(policy, calls.quickest_retried, &|wait| {
        shortest(wait).unwrap_or_default()
    })?;
    (count <= f64::from(policy.last_attempt())).then_some(count as u32)
}

pub fn odds(policy: &Policy, service: &Service) -> Option<Odds> {
    let chain = Chain::new(policy, service)?;
    let served = chain.follow_served()?;
    let refused = service.permanent_rate;
    let others = refused.rest();

    let fates = if refused.is_some() {
        chain
            .follow_refused()
            .map(|totals| totals.fates.mixed(refused, served.fates))
    } else {
        Some(served.fates)
    };
    Some(Odds {
        success: Chance {
            yes: others.0 * served.success,
            no: (refused.0 + others.0 * (served.fates.stalled + served.fates.stuck)).min(1.0),
        },
        gain: others * Share(served.gain),
        fates,
    })
}
