//! The verdict in words.

use super::goal::{Costs, Excess};
use super::judge::{Judge, Standing, Verdict};
use super::space::{Candidate, TASK_CHOICES};
use crate::findings::Findings;
use crate::scenario::key::Section;
use crate::scenario::keys::policy::{
    ATTEMPTS, ATTEMPTS_LIMIT, BASE_DELAY, DEADLINE, JITTER, JITTER_ADD, MAX_DELAY,
};
use crate::stats::normal;
use crate::text::{self, counted, duration, percent};

impl Judge<'_> {
    /// `6 attempts, base delay 1s, max delay 60s, jitter full`.
    pub fn name(&self, candidate: Candidate) -> String {
        let row = self.space.row(candidate);
        let attempts = row.policy().ok().and_then(|policy| policy.attempts);
        let mut parts = vec![attempts.map_or("unlimited attempts".into(), |attempts| {
            counted(attempts.into(), "attempt")
        })];
        for axis in &self.space.grid.axes {
            let (key, value) = (axis.slot.key, row.value(axis.slot.key));
            let is_searched = axis.is_list()
                && key != &ATTEMPTS
                && (key.section == Section::Policy || TASK_CHOICES.contains(&key));
            let is_about_waits = [&BASE_DELAY, &MAX_DELAY, &JITTER, &JITTER_ADD].contains(&key);
            let is_telling = match is_about_waits {
                true => {
                    attempts != Some(1)
                        && (key == &BASE_DELAY
                            || is_searched
                            || value != crate::scenario::keys::default_value(key))
                }
                false => is_searched,
            };
            parts.extend(
                is_telling.then(|| format!("{} {}", key.name.replace('_', " "), key.write(value))),
            );
        }
        parts.join(", ")
    }

    /// `99.59% (exact)`, or a simulated rate with its interval.
    fn success(&self, verdict: &Verdict) -> String {
        let estimate = verdict.measured.estimate();
        let (low, high) = (percent(estimate.interval.0), percent(estimate.interval.1));
        match estimate.exact {
            Some(exact) => format!("{} (exact)", percent(exact.value())),
            None if estimate.successes == estimate.trials => format!("at least {low}"),
            None if estimate.successes == 0 => format!("at most {high}"),
            None => format!("{} ({low} to {high})", percent(estimate.best())),
        }
    }

    pub fn why_it_meets(&self, choice: &Verdict) -> String {
        let estimate = choice.measured.estimate();
        let evidence = if estimate.exact.is_some() {
            String::new()
        } else {
            format!(" in {} fresh trials", text::count(estimate.trials))
        };
        let doubt = if self.space.rows(choice.candidate).count() > 1 {
            " on the worst of the services listed"
        } else {
            ""
        };
        format!(
            "{} meets the target of {}: it gets {}{evidence}{doubt}.",
            self.name(choice.candidate),
            self.goal.percent(),
            self.success(choice)
        )
    }

    pub fn why_not_fewer(&self, fewer: &Verdict) -> String {
        let attempts = counted(
            self.space.row(fewer.candidate).number(&ATTEMPTS) as u64,
            "attempt",
        );
        let standing = if fewer.standing == Standing::Short {
            "short of the target"
        } else {
            "too close to the target to be sure"
        };
        format!(
            "With {attempts} it gets {}, {standing}.",
            self.success(fewer)
        )
    }

    pub fn add_load_and_margin(&self, findings: &mut Findings, choice: &Verdict) {
        let case = self.space.case(choice.row);
        let (calls, steps) = (choice.costs.calls, f64::from(case.task.steps));
        let added = (calls / steps - 1.0).max(0.0);
        let at_worst = case
            .request
            .policy
            .attempts
            .filter(|&attempts| attempts > 1 && !self.space.is_task);
        let at_worst = at_worst
            .map(|attempts| format!(", and up to {attempts} while the service is down"))
            .unwrap_or_default();
        findings.remarks.push(format!(
            "Retries add {}% to the load: mean calls are {}{at_worst}.",
            text::number(added * 100.0),
            text::number(calls)
        ));
        findings.summarise("added_load", added);

        let (rate, outage) = rayon::join(
            || self.highest_failure_rate(&case),
            || self.longest_outage(&case),
        );
        let rate = rate.map(|rate| rate.max(case.request.service.failure_rate));
        let now = percent(case.request.service.failure_rate);
        let by_rate = rate.map(|rate| {
            if rate < 1.0 {
                format!("up to a failure rate of {} (now {now})", percent(rate))
            } else {
                "at any failure rate".into()
            }
        });
        let by_outage = outage.map(|length| match length {
            f64::INFINITY => "for outages of any length, at this share of time".into(),
            _ => format!(
                "up to a mean outage of {}, at this share of time",
                duration(length)
            ),
        });
        let margins: Vec<_> = by_rate.into_iter().chain(by_outage).collect();
        findings.remarks.extend(
            (!margins.is_empty())
                .then(|| format!("Margin: it meets the goal {}.", margins.join(", or "))),
        );
        findings.summarise("margin_failure_rate", rate);
        findings.summarise("margin_outage_length_s", outage);
    }

    /// The reason, and the trials that would settle it.
    pub fn why_unsure(&self, likeliest: &Verdict) -> (String, u64) {
        let (estimate, target) = (likeliest.measured.estimate(), self.goal.target);
        // Twice the interval's width in standard errors makes a verdict likely, not just possible.
        let z = 2.0 * normal::z_for(self.space.grid.first().confidence());
        let needed = z * z * target * (1.0 - target) / libm::pow(estimate.best() - target, 2.0);
        let needed = needed.max(4.0 * estimate.trials as f64).min(1e13);
        let round = libm::exp10(libm::log10(needed).floor());
        let needed = ((needed / round).ceil() * round) as u64;
        let remedy = match target {
            1.0 => "No number of trials can show that nothing ever fails: lower the target".into(),
            _ => format!(
                "About {} trials would settle it: add --trials {needed}",
                text::count(needed)
            ),
        };
        let (name, trials) = (
            self.name(likeliest.candidate),
            counted(estimate.trials, "trial"),
        );
        (
            format!(
                "{name} gets {} in {trials}, too close to {} to tell. {remedy}.",
                self.success(likeliest),
                self.goal.percent()
            ),
            needed,
        )
    }

    /// The key that binds, and the reason.
    pub fn why_infeasible(
        &self,
        best: Option<&Verdict>,
        too_costly: Option<&Verdict>,
        utmost: &Verdict,
    ) -> (&'static str, String) {
        let over = too_costly.and_then(|verdict| {
            let (key, over) = self.over(verdict.costs)?;
            Some((
                key,
                format!(
                    "{} reaches {}, but {over}",
                    self.name(verdict.candidate),
                    self.goal.percent()
                ),
            ))
        });
        let (binding, cause) = over.unwrap_or_else(|| self.out_of_reach(utmost));
        let reachable = match best {
            Some(best) if self.space.len() == 1 => {
                format!(
                    "{} gets {}, short of {}. ",
                    self.name(best.candidate),
                    self.success(best),
                    self.goal.percent()
                )
            }
            Some(best) => {
                format!(
                    "The best within the limits is {}, with {}. ",
                    self.success(best),
                    self.name(best.candidate)
                )
            }
            None => String::new(),
        };
        (binding, format!("{reachable}{cause}"))
    }

    /// The first key that binds, and what to do about all that do.
    fn over(&self, costs: Costs) -> Option<(&'static str, String)> {
        let excesses = self.goal.excesses(costs);
        let words = excesses.iter().map(
            |Excess {
                 key, needs, limit, ..
             }| format!("{needs}, where {key} is {limit}"),
        );
        let remedy = match costs.wait {
            f64::INFINITY => "Limit the attempts, or set a deadline".into(),
            _ => format!(
                "Raise {}",
                text::list(excesses.iter().map(|excess| excess.key), "and")
            ),
        };
        Some((
            excesses.first()?.key,
            format!("with {}. {remedy}.", text::list(words, "and")),
        ))
    }

    fn more_attempts(&self, utmost: &Verdict) -> Option<(&'static str, String)> {
        let (mut case, row) = (
            self.space.case(utmost.row),
            self.space.row(utmost.candidate),
        );
        let attempts = self.attempts_needed(&case)?;
        case.request.policy.attempts = Some(attempts);
        let costs = self.costs(
            &case,
            self.measure(&case, self.seed(), self.scaled(100_000))
                .estimate(),
        );
        let name = self.name(utmost.candidate);
        let waits = name
            .split_once(", ")
            .filter(|_| self.space.shapes.len() > 1)
            .map(|(_, rest)| format!(" ({rest})"));
        let needs = format!(
            "It would take {attempts} attempts{} to reach {}",
            waits.unwrap_or_default(),
            self.goal.percent()
        );
        Some(
            match (
                self.over(costs),
                row.count(&ATTEMPTS_LIMIT)
                    .filter(|&limit| limit < attempts.into()),
            ) {
                (_, Some(limit)) => (
                    ATTEMPTS.name,
                    format!("{needs}, and the library allows {limit}."),
                ),
                (Some((key, over)), _) => (key, format!("{needs}, {over}")),
                _ => (ATTEMPTS.name, format!("{needs}.")),
            },
        )
    }

    fn out_of_reach(&self, utmost: &Verdict) -> (&'static str, String) {
        let (case, target) = (self.space.case(utmost.row), self.goal.percent());
        let (service, task) = (&case.request.service, &case.task);
        if let Some(ceiling) = self.refusals_cap_at(&case) {
            let (share, ceiling) = (percent(service.permanent_rate), percent(ceiling));
            return (
                "permanent_rate",
                format!(
                    "{share} of requests are permanent errors, so no policy passes {ceiling}. Fix those, or lower the target."
                ),
            );
        }
        let ceiling = |rate: f64| libm::pow(1.0 - rate, f64::from(task.steps));
        if !task.verify && ceiling(service.false_success_rate) < self.goal.target {
            let share = percent(service.false_success_rate);
            return (
                "false_success_rate",
                format!(
                    "{share} of answers claim success wrongly, which no retry catches. Set verify, with re-asks."
                ),
            );
        }
        let timed_out = service.latency.above(case.request.policy.timeout);
        if timed_out > 0.5 {
            let (timeout, share) = (duration(case.request.policy.timeout), percent(timed_out));
            return (
                "timeout",
                format!("The timeout of {timeout} cuts off {share} of healthy calls. Raise it."),
            );
        }
        if let Some(reason) = self.more_attempts(utmost) {
            return reason;
        }
        if let Some(limit) = self.deadline_needed(&case) {
            let (now, needed) = (
                duration(case.request.policy.deadline.limit),
                duration(limit),
            );
            return (
                DEADLINE.name,
                format!(
                    "The deadline of {now} binds: with {needed} and attempts enough, {target} is reachable."
                ),
            );
        }
        if service.bad_output_rate + service.false_success_rate > 0.0 {
            return (
                "reasks",
                format!(
                    "Not even 1,000 attempts reach {target}: only re-asks or a fallback mend a bad output."
                ),
            );
        }
        match self.highest_failure_rate(&case) {
            Some(rate) => (
                "failure_rate",
                format!(
                    "Not even 1,000 attempts reach {target}: the failure rate would have to fall to {}.",
                    percent(rate)
                ),
            ),
            None => (
                "target",
                format!(
                    "Not even 1,000 attempts reach {target} with these waits and this service. Allow longer waits, or lower the target."
                ),
            ),
        }
    }
}
