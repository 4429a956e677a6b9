//! Do simulation and theory agree, and were there trials enough to tell?

use super::success::{HasSuccess, Success};
use crate::findings::Findings;
use crate::findings::results::{Entry, Results};
use crate::model::ranges;
use crate::model::units::Share;
use crate::stats::binomial::{self, Chance};
use crate::text;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// The chance that a correct run is said to disagree with theory, whatever its number of rows.
const FALSE_ALARM: f64 = 1e-3;
/// This many failures give their rate to about ±20%.
const ENOUGH_FAILURES: f64 = 100.0;

/// The row that disagrees most, of those that have theory.
#[derive(Debug, Clone, Copy)]
struct Disagreement {
    row: usize,
    /// Allowing for the number of rows.
    p_value: f64,
    rows_compared: usize,
}

pub fn check_against_theory<R: HasSuccess>(findings: &mut Findings, results: &Results<R>) {
    let rows: Vec<_> = results.iter().map(|row| *row.success()).collect();
    let found = Disagreement::among(&rows);

    findings.notes.extend(why_no_theory(results));
    findings.remarks.extend(too_few_trials(results));
    findings
        .remarks
        .extend(found.map(|found| found.in_words(results.get(found.row))));
    findings.summarise("agrees", found.map(Disagreement::is_chance));
    findings.summarise(
        "rows_compared",
        found.map_or(0, |found| found.rows_compared),
    );
    findings.summarise("agreement_p_value", found.map(|found| found.p_value));
}

impl Disagreement {
    fn among(rows: &[Success]) -> Option<Self> {
        let tested = |(row, success): (usize, &Success)| Some((row, p_value(success)?));
        let p_values: Vec<_> = rows.par_iter().enumerate().filter_map(tested).collect();
        let &(row, least) = p_values.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;

        // Bonferroni's allowance holds even though rows share their draws.
        let rows_compared = p_values.len();
        let p_value = (least * rows_compared as f64).min(1.0);
        Some(Self {
            row,
            p_value,
            rows_compared,
        })
    }

    fn is_chance(self) -> bool {
        self.p_value >= FALSE_ALARM
    }

    fn in_words<R: HasSuccess>(self, row: Entry<R>) -> String {
        if !self.is_chance() {
            return format!(
                "Simulation and theory disagree{}: {} against {}. Chance does that to one run in \
                 {}; if another seed does too, please report it.",
                row.place(),
                row.success().success_rate,
                row.success_in_words(),
                text::number(1.0 / FALSE_ALARM),
            );
        }
        match self.rows_compared as u64 {
            1 => "Simulation and theory agree.".into(),
            rows => format!(
                "Simulation and theory agree in all {} rows that have both.",
                text::count(rows)
            ),
        }
    }
}

/// Against the chance within the theory's error that is nearest to the simulated rate.
fn p_value(success: &Success) -> Option<f64> {
    let theory = success.theory()?;
    let Chance { yes, no } = theory.success;
    let shift = (success.success_rate.rest().0 - no).clamp(-theory.error, theory.error);
    let nearest = Chance {
        yes: (yes - shift).clamp(0.0, 1.0),
        no: (no + shift).clamp(0.0, 1.0),
    };
    Some(binomial::p_value(
        success.successes,
        success.trials,
        nearest,
    ))
}

/// Why some rows have no theory, if any have none.
pub fn why_no_theory<R: HasSuccess>(results: &Results<R>) -> Option<String> {
    let reasons = results.iter().filter_map(|row| row.success().no_theory);
    let reasons = BTreeSet::from_iter(reasons);
    let words = text::list(reasons.iter().map(|reason| reason.in_words()), "or");
    (!reasons.is_empty()).then(|| format!("Theory gives no value for {words}."))
}

fn too_few_trials<R: HasSuccess>(results: &Results<R>) -> Option<String> {
    let failures = |success: &Success| success.trials - success.successes;
    let unresolved = results.iter().filter(|row| {
        let never_fails = row.success().failure_exact == Some(Share::NONE);
        row.success().has_few_failures() && !never_fails
    });
    // Where theory gives no value, the simulation is all there is.
    let row = unresolved
        .clone()
        .min_by_key(|row| row.success().theory().is_some())?;
    let success = row.success();

    let rate = match success.theory() {
        Some(_) => success.best_failure(),
        None => Share::of(failures(success).max(1), success.trials),
    };
    let needed = libm::exp10(libm::log10(ENOUGH_FAILURES / rate.0).round());
    let remedy = if needed <= *ranges::TRIALS.end() as f64 {
        format!("use about {} trials", text::number(needed))
    } else {
        "go by the theory".into()
    };
    let others = match unresolved.count() as u64 - 1 {
        0 => String::new(),
        more => format!(" (and in {})", text::counted(more, "more row")),
    };

    Some(format!(
        "Too few trials to resolve the failure rate{}{others}: {} of {} failed, which only shows \
         that it is under {}; {remedy}.",
        row.place(),
        failures(success),
        text::count(success.trials),
        success.success_low.rest(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rows::RequestRow;
    use crate::{Command, Scenario};

    /// The verdict on a kernel that fails with one rate, beside the theory for another.
    fn agrees(simulated_rate: f64, stated_rate: f64) -> bool {
        let sweep = |rate| {
            let scenario = Scenario::new()
                .with("failure_rate", rate)
                .with("attempts", "1..10")
                .with("base_delay", "1..100");
            Command::Sweep
                .run(&scenario)
                .unwrap()
                .rows::<RequestRow>()
                .unwrap()
        };
        let mixed = |(simulated, stated): (RequestRow, RequestRow)| Success {
            successes: simulated.success.successes,
            ..stated.success
        };

        let rows: Vec<_> = sweep(simulated_rate)
            .into_iter()
            .zip(sweep(stated_rate))
            .map(mixed)
            .collect();
        Disagreement::among(&rows).unwrap().is_chance()
    }

    #[test]
    fn a_kernel_that_is_off_by_one_percent_is_caught() {
        assert!(agrees(0.4, 0.4));
        assert!(!agrees(0.404, 0.4));
    }
}
