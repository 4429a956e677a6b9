//! The verdict in words.

use super::judge::Judge;
use super::obstacle::with_longer_timeout;
use super::verdict::{Figures, Verdict};
use crate::findings::results::Results;
use crate::model::units::Share;
use crate::scenario::keys::default_of;
use crate::scenario::keys::policy::{ATTEMPTS, BASE_DELAY, DEADLINE};
use crate::study::evidence::Evidence;
use crate::study::evidence::remarks::{chance_in_words, flaw_in_words};
use crate::study::success::{HasSuccess, Standing, call_limit_remark};
use crate::study::sweep::remarks::{SweepRemark, TOLERATED_TIMEOUTS};
use crate::text;
use strum::VariantArray;

pub fn why_it_meets(judge: &Judge, choice: &Verdict) -> String {
    let name = judge.space.name(choice.candidate);
    let target = judge.goal.percent();
    let mut sentence = match choice.chance().map(chance_in_words).zip(judge.evidence) {
        Some((chance, evidence)) => format!(
            "{name} meets the target of {target}, with a chance of {chance} given {}: it \
             gets {}",
            evidence.in_words(),
            success(judge, choice)
        ),
        None => format!(
            "{name} meets the target of {target}: it gets {}",
            success(judge, choice)
        ),
    };

    if let Some(trials) = trials(choice, "fresh trial").filter(|_| judge.evidence.is_none()) {
        sentence += &trials;
    }
    if judge.space.rows(choice.candidate).count() > 1 {
        sentence += " on the worst of the services listed";
    }
    sentence + "."
}

pub fn why_not_fewer(judge: &Judge, fewer: &Verdict) -> String {
    let attempts = text::attempts(judge.space.row(fewer.candidate).get(&ATTEMPTS));
    let standing = match (fewer.standing, fewer.chance()) {
        (Standing::Short, _) => "short of the target".into(),
        (_, Some(chance)) => format!(
            "and its chance of meeting the target is {}",
            chance_in_words(chance)
        ),
        // Though these trials pass it, those of the search did not.
        (Standing::Unsure | Standing::Reaches, None) => "too close to the target to be sure".into(),
    };
    format!(
        "With {attempts} it gets {}, {standing}.",
        success(judge, fewer)
    )
}

pub fn why_unsure(judge: &Judge, likeliest: &Verdict, trials_needed: Option<u64>) -> String {
    let remedy = match trials_needed {
        _ if judge.goal.target == Share::ALL => {
            "Nothing can show that no request ever fails: lower the target".into()
        }
        Some(trials) => format!(
            "About {} trials would settle it: add --trials {trials}",
            text::count(trials)
        ),
        None => "The gap is within the theory's error: leave it more room".into(),
    };

    format!(
        "{} gets {}{}, too close to {} to tell. {remedy}.",
        judge.space.name(likeliest.candidate),
        success(judge, likeliest),
        trials(likeliest, "trial").unwrap_or_default(),
        judge.goal.percent(),
    )
}

/// `settled_by` is a multiple of the log, and whether the policy would then meet the goal.
pub fn why_log_is_not_enough(
    judge: &Judge,
    evidence: &Evidence,
    likeliest: &Verdict,
    settled_by: Option<(f64, bool)>,
) -> String {
    let name = judge.space.name(likeliest.candidate);
    let subject = match judge.space.len() {
        1 => format!("{name} gets"),
        _ => format!("The best policy is {name}. It gets"),
    };
    let figures = format!(
        "{subject} {}, but given {} its chance of meeting {} is {}",
        success(judge, likeliest),
        evidence.in_words(),
        judge.goal.percent(),
        chance_in_words(likeliest.chance().unwrap_or_default()),
    );
    if let Some(flaw) = evidence.flaw {
        return format!(
            "{} {subject} {}, which may be far off.",
            flaw_in_words(flaw),
            success(judge, likeliest)
        );
    }

    let remedy = match settled_by {
        Some((times, would_meet)) => {
            let span = evidence.span.map(|span| format!(" ({})", span * times));
            let end = if would_meet {
                "settle it"
            } else {
                "show that it falls short"
            };
            format!(
                "About {} times as much log{} would {end}, if the rest looks the same",
                text::number(times),
                span.unwrap_or_default(),
            )
        }
        None => {
            "More of the same log would hardly settle it: leave it more room, or log more calls \
                 with finer timestamps"
                .into()
        }
    };
    format!(
        "{figures}, where {} is needed. {remedy}.",
        evidence.confidence
    )
}

pub fn why_beyond_simulation(judge: &Judge, stopped: &Verdict) -> String {
    format!(
        "{} gets {}, and may reach {} with the trials that were still retrying when the \
         simulation stopped them.",
        judge.space.name(stopped.candidate),
        success(judge, stopped),
        judge.goal.percent(),
    )
}

/// Leads in to the obstacle.
pub fn what_is_reachable(judge: &Judge, best: &Verdict) -> String {
    let name = judge.space.name(best.candidate);
    if judge.space.len() == 1 {
        format!(
            "{name} gets {}, short of {}. ",
            success(judge, best),
            judge.goal.percent()
        )
    } else {
        format!(
            "The best within the limits is {}, with {name}. ",
            success(judge, best)
        )
    }
}

/// ` in 1,000 trials`, if a verdict rests on trials.
fn trials(verdict: &Verdict, noun: &str) -> Option<String> {
    let success = verdict.figures.success();
    match (success.theory(), verdict.weighted_trials) {
        (Some(_), _) => None,
        (None, Some(trials)) => Some(format!(
            " in {} weighted towards failures",
            text::counted(trials, noun)
        )),
        (None, None) => Some(format!(" in {}", text::counted(success.trials, noun))),
    }
}

/// `99.59% (exact)`, a numerical value, a simulated rate with its interval, or a bound.
fn success(judge: &Judge, verdict: &Verdict) -> String {
    let figures = verdict.figures;
    let success = figures.success();
    let words = figures.success_in_words();

    let is_bound = [Share::NONE, Share::ALL].contains(&success.success_rate)
        || figures.call_limit_rate().is_some()
        || success.success_low.to_string() == success.success_high.to_string();
    match success.theory() {
        _ if judge.evidence.is_some() => match verdict.from_log {
            // A log without a failure must not read as a service without one.
            Some(range) if success.best() == Share::ALL => {
                format!("at least {}", range.logged_success_low)
            }
            Some(_) | None => format!("{words} on the service as fitted"),
        },
        Some(_) if success.success_exact.is_some() => format!("{words} (exact)"),
        Some(_) => format!("{words} (by theory)"),
        None if is_bound => words,
        None => format!(
            "{words} ({} to {})",
            success.success_low, success.success_high
        ),
    }
}

/// What to know before trusting the verdict on a policy.
#[derive(Debug, Clone, Copy, VariantArray)]
enum Caveat {
    /// The timeout cuts off healthy calls.
    TightTimeout,
    /// The model gave no reason for the base delay.
    MootDelay,
    AssumedMaxWait,
    /// The library does not stop at the deadline, where the figures do.
    DeadlineOverrun,
}

/// All that qualifies the verdict on a policy, or tells of harm that it does.
pub fn caveats(judge: &Judge, verdict: &Verdict) -> Vec<String> {
    let grid = &judge.space.grid;
    let mut remarks = Vec::from_iter(call_limit_remark(&verdict.alone(grid), "trials"));

    if let Figures::Request(row) = verdict.figures {
        let alone = Results::at(grid, vec![verdict.row], vec![row]);
        remarks.extend(SweepRemark::Duplicates.about(&alone, &[]));
    }
    remarks.extend(
        Caveat::VARIANTS
            .iter()
            .filter_map(|caveat| caveat.about(judge, verdict)),
    );

    remarks
}

impl Caveat {
    fn about(self, judge: &Judge, verdict: &Verdict) -> Option<String> {
        let keys = judge.space.row(verdict.candidate);
        match self {
            Self::TightTimeout => {
                let case = judge.space.case(verdict.row);
                let timeout = case.request.policy.timeout;
                let share = case.request.service.latency.above(timeout);
                if share <= TOLERATED_TIMEOUTS {
                    return None;
                }

                let (longer, mended) = with_longer_timeout(&case);
                let result = judge.result_of(&mended);
                Some(format!(
                    "The timeout of {timeout} cuts off {share} of healthy calls. With {longer} it \
                     {result}."
                ))
            }
            Self::MootDelay => {
                let base = if keys.has_default(&BASE_DELAY) {
                    "the base stays at its default"
                } else {
                    "the base is the nearest to the default that the time limits allow"
                };
                // Doubt about outages too short to show is a reason for a delay.
                let hidden = judge
                    .evidence
                    .and_then(|evidence| evidence.hidden_outage_length);
                let applies = judge.space.is_moot(&BASE_DELAY)
                    && judge
                        .evidence
                        .is_none_or(|evidence| evidence.flaw.is_none())
                    && keys.get(&ATTEMPTS) != Some(1)
                    && hidden.is_none_or(|length| length * 10.0 < default_of(&BASE_DELAY));
                applies.then(|| {
                    format!(
                        "Failures are independent here, so the model cannot choose a delay: \
                         {base}. Describe the outages to have it chosen."
                    )
                })
            }
            Self::AssumedMaxWait => {
                let words = "No limit on time was given, so max_wait is 1m.";
                judge.goal.assumes_max_wait.then(|| words.into())
            }
            Self::DeadlineOverrun => {
                let words = "These figures end each request at the deadline, though the library \
                             may run past it.";
                let cutoff = judge.space.policy(verdict.row).deadline.cutoff();
                (cutoff > keys.get(&DEADLINE)?).then(|| words.into())
            }
        }
    }
}
