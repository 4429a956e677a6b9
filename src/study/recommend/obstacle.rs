//! What keeps every policy from the goal. Each remedy that can be computed is tried before it is
//! offered.

use super::goal::Costs;
use super::judge::Judge;
use super::margin::{highest_failure_rate, highest_traffic};
use super::shortfall::Shortfall;
use super::verdict::Verdict;
use crate::model::units::{Seconds, Share};
use crate::scenario::key::AnyKey;
use crate::scenario::keys::goal::{EXPORT, TARGET};
use crate::scenario::keys::limit::RATE_LIMIT;
use crate::scenario::keys::policy::*;
use crate::scenario::keys::service::{FAILURE_RATE, FALSE_SUCCESS_RATE, PERMANENT_RATE};
use crate::scenario::keys::task::REASKS;
use crate::stats::normal;
use crate::study::bisect::first_where;
use crate::study::runs::over_limit;
use crate::study::sweep::case::{Blocker, MANY_ATTEMPTS};
use crate::study::task::case::TaskCase;
use crate::text;

const ENOUGH_REASKS: u32 = 10;

pub struct Obstacle {
    /// The key that binds.
    pub key: &'static AnyKey,
    pub explanation: String,
}

/// The most successful policy, on the service where it does worst.
struct Inquiry<'a> {
    judge: &'a Judge<'a>,
    utmost: &'a Verdict,
    case: TaskCase,
    target: String,
}

/// The first obstacle that applies: the plainest come first.
pub fn find(judge: &Judge, shortfall: &Shortfall) -> Obstacle {
    if let Some(words) = judge.load_past_target().and_then(over_limit) {
        return Obstacle::new(&RATE_LIMIT, words);
    }

    let utmost = &shortfall.utmost;
    let inquiry = Inquiry {
        judge,
        utmost,
        case: judge.space.case(utmost.row),
        target: judge.goal.percent(),
    };

    shortfall
        .too_costly
        .and_then(|verdict| inquiry.limits(&verdict))
        .or_else(|| inquiry.refusals())
        .or_else(|| inquiry.false_successes())
        .or_else(|| inquiry.timeout_not_exported())
        .or_else(|| inquiry.timeout())
        .or_else(|| inquiry.attempts())
        .or_else(|| inquiry.unretried_failures())
        .or_else(|| inquiry.deadline())
        .unwrap_or_else(|| inquiry.service())
}

impl Obstacle {
    fn new(key: &'static AnyKey, explanation: String) -> Self {
        Self { key, explanation }
    }

    fn after(self, lead_in: String) -> Self {
        Self::new(self.key, lead_in + &self.explanation)
    }
}

impl Inquiry<'_> {
    fn limits(&self, too_costly: &Verdict) -> Option<Obstacle> {
        let name = self.judge.space.name(too_costly.candidate);
        Some(
            self.over_limits(too_costly.costs)?
                .after(format!("{name} reaches {}, but ", self.target)),
        )
    }

    /// The first limit that these costs break, and what to do about all that they do.
    fn over_limits(&self, costs: Costs) -> Option<Obstacle> {
        let excesses = self.judge.goal.excesses(costs);
        let first = excesses.first()?;

        let needs = text::list(excesses.iter().map(|excess| excess.in_words()), "and");
        let remedy = if costs.wait.is_finite() {
            format!(
                "Raise {}",
                text::list(excesses.iter().map(|excess| excess.key.name), "and")
            )
        } else {
            "Limit the attempts, or set a deadline".into()
        };
        Some(Obstacle::new(first.key, format!("with {needs}. {remedy}.")))
    }

    /// Other waits may fit the limits, which only a new search can tell.
    fn but_over_limits(&self, case: &TaskCase) -> String {
        match self.judge.but_over_limits(case) {
            but if but.is_empty() => but,
            but => but + ". Allow the retry and search again",
        }
    }

    fn refusals(&self) -> Option<Obstacle> {
        let ceiling = self.judge.refusals_cap_at(&self.case)?;
        let share = self.case.request.service.permanent_rate;
        let explanation = format!(
            "{share} of requests are permanent errors, so no policy passes {ceiling}. Fix those, \
             or lower the target."
        );
        Some(Obstacle::new(&PERMANENT_RATE, explanation))
    }

    fn false_successes(&self) -> Option<Obstacle> {
        let share = self.case.request.service.false_success_rate;
        let ceiling = Share(libm::pow(share.rest().0, self.case.task.steps.into()));
        if self.case.task.verify || ceiling >= self.judge.goal.target {
            return None;
        }

        let mut mended = self.case.clone();
        mended.task.verify = true;
        mended.task.reasks = mended.task.reasks.max(ENOUGH_REASKS);
        let explanation = format!(
            "{share} of answers claim success wrongly, which no retry catches. With verify and {} \
             re-asks it {}.",
            mended.task.reasks,
            self.judge.result_of(&mended),
        );
        Some(Obstacle::new(&FALSE_SUCCESS_RATE, explanation))
    }

    fn timeout_not_exported(&self) -> Option<Obstacle> {
        let (timeout, library) = self.judge.space.timeout_asked_for(self.utmost.row)?;
        let mut mended = self.case.clone();
        mended.request.policy.timeout = timeout;

        if !self.judge.reaches(&mended) {
            mended = with_attempts(&mended, self.attempts_needed(&mended)?);
        }

        let explanation = format!(
            "{library} cannot time each call out after {timeout}. In a library that can, {} {}.",
            text::attempts(mended.request.policy.attempts),
            self.judge.result_of(&mended),
        );
        Some(Obstacle::new(&EXPORT, explanation))
    }

    fn timeout(&self) -> Option<Obstacle> {
        let timeout = self.case.request.policy.timeout;
        let share = self.case.request.service.latency.above(timeout);
        if share <= Share(0.5) {
            return None;
        }

        let (longer, mended) = with_longer_timeout(&self.case);
        let explanation = format!(
            "The timeout of {timeout} cuts off {share} of healthy calls. With {longer} it {}.",
            self.judge.result_of(&mended)
        );
        Some(Obstacle::new(&TIMEOUT, explanation))
    }

    fn attempts(&self) -> Option<Obstacle> {
        let Self { judge, utmost, .. } = self;
        let attempts = self.attempts_needed(&self.case)?;
        let waits = match judge.space.name_of_shape(utmost.candidate) {
            shape if shape.is_empty() || judge.space.shapes() == 1 => String::new(),
            shape => format!(" ({shape})"),
        };
        let needs = format!(
            "It would take {attempts} attempts{waits} to reach {}",
            self.target
        );

        let allowed = judge.space.row(utmost.candidate).get(&ATTEMPTS_LIMIT);
        if let Some(allowed) = allowed.filter(|&allowed| allowed < attempts) {
            return Some(Obstacle::new(
                &ATTEMPTS,
                format!("{needs}, and the library allows {allowed}."),
            ));
        }

        let case = with_attempts(&self.case, attempts);
        if let Some((kept, library)) = judge.space.attempts_kept(&case.request.policy) {
            let explanation = format!("{needs}, but the export to {library} keeps only {kept}.");
            return Some(Obstacle::new(&EXPORT, explanation));
        }
        Some(match self.over_limits(judge.costs_of(&case)) {
            Some(limit) => limit.after(format!("{needs}, ")),
            None => Obstacle::new(&ATTEMPTS, format!("{needs}.")),
        })
    }

    fn unretried_failures(&self) -> Option<Obstacle> {
        let mut mended = self.case.clone();
        let policy = &mut mended.request.policy;
        let mut keys = Vec::<&AnyKey>::new();
        let mut failures = Vec::new();
        for blocker in self.case.request.blockers() {
            match &blocker {
                Blocker::Refusals => continue,
                Blocker::Statuses { codes, .. } => {
                    policy.retry_on = codes
                        .iter()
                        .fold(policy.retry_on.clone(), |set, &code| set.with(code..=code));
                    keys.push(&RETRY_ON);
                }
                Blocker::Timeouts => {
                    policy.retry_on_timeout = true;
                    keys.push(&RETRY_ON_TIMEOUT);
                }
            }
            failures.push(blocker.in_words());
        }
        let first = *keys.first()?;

        let remedy = format!(
            "If {} allowed that",
            text::list(keys.iter().map(|key| key.name), "and")
        );
        // With one attempt, every library retries the same: nothing.
        let retrying = with_attempts(&mended, 2).request.policy;
        let result = if let Some(library) = self.judge.space.library_against(&retrying) {
            format!("{library} cannot be set to")
        } else if self.judge.reaches(&mended) {
            let but = self.but_over_limits(&mended);
            format!("{remedy}, it would reach {}{but}", self.target)
        } else if let Some(attempts) = self.attempts_needed(&mended) {
            let but = self.but_over_limits(&with_attempts(&mended, attempts));
            format!(
                "{remedy}, it would reach {} with {attempts} attempts{but}",
                self.target
            )
        } else if self.deadline().is_none() {
            format!("{remedy}, it would still fall short of {}", self.target)
        } else {
            return None;
        };
        let failures = text::list(failures, "or");
        Some(Obstacle::new(
            first,
            format!("The policy does not retry {failures}. {result}."),
        ))
    }

    fn deadline(&self) -> Option<Obstacle> {
        let now =
            Some(self.case.request.policy.deadline.limit).filter(|limit| limit.is_finite())?;
        let is_enough = |&limit: &Seconds| {
            let mut case = with_attempts(&self.case, MANY_ATTEMPTS);
            case.request.policy.deadline.limit = limit;
            self.judge.reaches(&case)
        };
        let longer = [1.5, 2.0, 3.0, 5.0, 10.0, 20.0, 100.0].map(|times| now * times);
        let needed = longer.into_iter().find(is_enough)?;

        let target = &self.target;
        let explanation = format!(
            "The deadline of {now} binds: with {needed} and attempts enough, {target} is reachable."
        );
        Some(Obstacle::new(&DEADLINE, explanation))
    }

    /// When no change to the policy is found that helps.
    fn service(&self) -> Obstacle {
        let obstacle = if self.case.request.service.can_answer_wrongly() {
            Obstacle::new(
                &REASKS,
                ": only re-asks or a fallback mend a bad output.".into(),
            )
        } else if let Some(rate) = highest_traffic(self.judge, &self.case) {
            let rate = text::number(rate);
            Obstacle::new(
                &RATE_LIMIT,
                format!(" under this limit: the traffic would have to fall to {rate} a second."),
            )
        } else if let Some(rate) = highest_failure_rate(self.judge, &self.case) {
            Obstacle::new(
                &FAILURE_RATE,
                format!(": the failure rate would have to fall to {rate}."),
            )
        } else {
            let advice = " with these waits and this service.";
            Obstacle::new(&TARGET, advice.into())
        };

        let many = text::count(MANY_ATTEMPTS.into());
        obstacle.after(format!("Not even {many} attempts reach {}", self.target))
    }

    /// The fewest attempts, above its own, with which a case would reach the target.
    fn attempts_needed(&self, case: &TaskCase) -> Option<u32> {
        let own = case
            .request
            .policy
            .attempts
            .filter(|&own| own < MANY_ATTEMPTS)?;
        let reaches = |attempts: usize| self.judge.reaches(&with_attempts(case, attempts as u32));

        let many = MANY_ATTEMPTS as usize;
        reaches(many).then(|| first_where(own as usize + 1..many + 1, reaches) as u32)
    }
}

fn with_attempts(case: &TaskCase, attempts: u32) -> TaskCase {
    let mut case = case.clone();
    case.request.policy.attempts = Some(attempts);
    case
}

/// With a round timeout that cuts off at most one healthy call in a hundred.
pub fn with_longer_timeout(case: &TaskCase) -> (Seconds, TaskCase) {
    let p99 = case.request.service.latency.at(normal::Z99);
    let longer = Seconds(text::rounded_up(p99.0 * 1.01)).tidy();

    let mut case = case.clone();
    case.request.policy.timeout = longer;
    (longer, case)
}
