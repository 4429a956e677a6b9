//! `textbook`: the well-known experiment, exactly as Python runs it, beside the theory.

mod convergence;

use super::Study;
use super::sweep::rows::Case;
use crate::error::Result;
use crate::exact::request;
use crate::findings::Findings;
use crate::findings::table::{Role, Table, Unit};
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::Uses;
use crate::scenario::keys::{policy::*, run, service::FAILURE_RATE};
use crate::sim::python::Experiment;
use crate::stats::binomial::{self, Chance};
use crate::study::estimate::measure_rows;
use crate::text::{self, counted, duration, percent};

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "textbook",
        keys: &[
            &[
                &FAILURE_RATE,
                &ATTEMPTS,
                &BASE_DELAY,
                &BACKOFF,
                &FACTOR,
                &MAX_DELAY,
                &JITTER,
            ],
            &[&run::TRIALS, &run::SEED, &run::CONFIDENCE, &run::THREADS],
        ],
        defaults: &[
            (&FAILURE_RATE, "0.4"),
            (&ATTEMPTS, "1..4"),
            (&BASE_DELAY, "0.5s"),
            (&run::TRIALS, "100"),
        ],
        ..Uses::NOTHING
    },
    question: "Where do 57 and 88 out of 100 come from, and why not 60 and 93.6?",
    examples: &[
        "retrylab textbook",
        "retrylab textbook --seed 0 --attempts 3 --trials 1000",
    ],
    run,
    explain: None,
};

/// One attempt cap's experiment, and what theory says of it.
struct Outcome {
    case: Case,
    trials: u64,
    successes: u64,
    calls: u64,
    exact: Chance,
    gain: f64,
}

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let outcomes = measure_rows(grid, progress, Case::new, |row, case, trials| {
        Outcome::new(row, case, trials.count, progress)
    })?;
    let mut findings = Findings::new(grid, table(grid, &outcomes));
    // The textbook sets one attempt against three.
    let featured = outcomes
        .iter()
        .position(|outcome| outcome.case.policy.attempts == Some(3))
        .unwrap_or(outcomes.len() - 1);
    let mut compared = vec![0, featured];
    compared.dedup();
    let names: Vec<_> = compared
        .iter()
        .map(|&row| name(&findings.table, &outcomes[row], row))
        .collect();
    let compared: Vec<_> = names
        .into_iter()
        .zip(compared.iter().map(|&row| &outcomes[row]))
        .collect();

    let counts = compared
        .iter()
        .map(|(name, outcome)| format!("{} with {name}", text::count(outcome.successes)));
    let theory = compared
        .iter()
        .map(|(_, outcome)| text::number(outcome.expected()));
    let trials = counted(outcomes[0].trials, "trial");
    findings.headline = format!(
        "Of {trials}, {} succeed. Theory says {}.",
        text::list(counts, "and"),
        text::list(theory, "and")
    );
    findings.remarks.push(outcomes[featured].luck());
    findings.remarks.extend(outcomes[featured].waits());
    findings.remarks.extend(all_fail(&outcomes));
    findings.summarise("chance_of_at_most", outcomes[featured].chance_of_at_most());
    findings.assumptions = vec![
        format!("A call fails when Python's random.Random({}).random() is below the failure rate.", grid.first().seed()),
        "The trials draw from one generator in turn, each stopping at its first success. It is reset for each attempt cap.".into(),
    ];
    convergence::add(&mut findings, grid, &compared);
    Ok(findings)
}

fn name(table: &Table, outcome: &Outcome, row: usize) -> String {
    let attempts = outcome
        .case
        .policy
        .attempts
        .map_or("unlimited attempts".into(), |attempts| {
            counted(attempts.into(), "attempt")
        });
    match table.describe(row, &["attempts"]) {
        others if others.is_empty() => attempts,
        others => format!("{attempts} at {others}"),
    }
}

fn table(grid: &Grid, outcomes: &[Outcome]) -> Table {
    use {Role::*, Unit::*};
    let (mut table, rows) = (Table::of_inputs(grid, grid.range()), || outcomes.iter());
    let intervals: Vec<_> = rows()
        .map(|row| binomial::interval(row.successes, row.trials, grid.first().confidence()))
        .collect();
    table.add(
        "trials",
        "trials",
        Plain,
        Hidden,
        rows().map(|row| row.trials),
    );
    table.add(
        "successes",
        "successes",
        Plain,
        Main,
        rows().map(|row| row.successes),
    );
    table.add(
        "successes_expected",
        "theory",
        Plain,
        Main,
        rows().map(Outcome::expected),
    );
    table.add("calls", "calls", Plain, Extra, rows().map(|row| row.calls));
    table.add(
        "success_low",
        "interval, low end",
        Share,
        Hidden,
        intervals.iter().map(|interval| interval.0),
    );
    table.add(
        "success_high",
        "interval, high end",
        Share,
        Hidden,
        intervals.iter().map(|interval| interval.1),
    );
    table.add(
        "success_exact",
        "exact",
        Share,
        Hidden,
        rows().map(|row| row.exact.value()),
    );
    table.add(
        "failure_exact",
        "all fail",
        Share,
        Main,
        rows().map(|row| row.exact.no),
    );
    table.add(
        "gain_exact",
        "last try gains",
        Share,
        Main,
        rows().map(|row| row.gain),
    );
    table.add(
        "last_wait_s",
        "wait before it",
        Seconds,
        Extra,
        rows().map(|row| row.longest_waits().last().unwrap_or(0.0)),
    );
    table.add(
        "worst_wait_s",
        "worst wait",
        Seconds,
        Main,
        rows().map(|row| row.case.worst().wait),
    );
    table
}

/// How the chance that every attempt fails falls, for a few caps on one service.
fn all_fail(outcomes: &[Outcome]) -> Option<String> {
    let last = outcomes.last().filter(|last| {
        (2..=8).contains(&outcomes.len()) && last.case.service == outcomes[0].case.service
    })?;
    let attempt = last.case.policy.attempts.filter(|&attempts| attempts > 1)?;
    let rounded = |chance: f64| {
        if (0.001..0.999).contains(&chance) {
            format!("{chance:.3}")
        } else {
            text::number(chance)
        }
    };
    let chances: Vec<_> = outcomes
        .iter()
        .map(|outcome| rounded(outcome.exact.no))
        .collect();
    let points = if last.gain >= 0.001 {
        format!("{:.1}", last.gain * 100.0)
    } else {
        text::number(last.gain * 100.0)
    };
    Some(format!(
        "The chance that all attempts fail goes {}: attempt {attempt} adds {points} points.",
        chances.join(", ")
    ))
}

impl Outcome {
    fn new(row: Row, case: Case, trials: u64, progress: &Progress) -> Self {
        let mut experiment = Experiment::new(
            row.seed(),
            case.service.failure_rate,
            case.policy.last_attempt(),
        );
        while experiment.trials < trials {
            let step = (trials - experiment.trials).min(1 << 16);
            experiment.run_to(experiment.trials + step);
            progress.advance(step);
        }
        let odds = request::odds(&case.policy, &case.service)
            .expect("independent failures have a closed form");
        Self {
            case,
            trials,
            successes: experiment.successes,
            calls: experiment.calls,
            exact: odds.success,
            gain: odds.gain,
        }
    }

    fn expected(&self) -> f64 {
        crate::stats::tidy(self.exact.value() * self.trials as f64)
    }

    fn chance_of_at_most(&self) -> f64 {
        binomial::at_most(self.successes, self.trials, self.exact)
    }

    fn luck(&self) -> String {
        let (count, expected) = (text::count(self.successes), text::number(self.expected()));
        let (side, chance) = match self.successes as f64 {
            _ if count == expected => {
                return format!("Here the count, {count}, is just what theory expects.");
            }
            successes if successes < self.expected() => ("fewer", self.chance_of_at_most()),
            _ => (
                "more",
                binomial::at_most(
                    self.trials - self.successes,
                    self.trials,
                    self.exact.opposite(),
                ),
            ),
        };
        let chance = if (0.001..0.999).contains(&chance) {
            format!("{:.1}%", chance * 100.0)
        } else {
            percent(chance)
        };
        format!(
            "Why {count} and not {expected}? Luck: {count} or {side} of {} has a {chance} chance.",
            text::count(self.trials)
        )
    }

    fn longest_waits(&self) -> impl Iterator<Item = f64> {
        let policy = &self.case.policy;
        policy
            .backoff
            .widest_waits()
            .take(policy.last_attempt() as usize - 1)
            .map(|wait| wait.greatest())
    }

    fn waits(&self) -> Option<String> {
        let attempts = self.case.policy.attempts.filter(|&attempts| attempts > 1)?;
        let first: Vec<_> = self
            .case
            .policy
            .backoff
            .widest_waits()
            .take(3)
            .map(|wait| duration(wait.greatest()))
            .collect();
        let (up_to, worst) = (
            if self.case.policy.backoff.is_random() {
                " up to"
            } else {
                ""
            },
            duration(self.case.worst().wait),
        );
        Some(format!(
            "Waits go{up_to} {}, but none follows the last attempt: {attempts} attempts wait at most {worst}.",
            first.join(", ")
        ))
    }
}
