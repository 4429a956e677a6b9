//! A simulated success rate beside its exact value: what `sweep`, `task` and `recommend` have in common.

use crate::error::Result;
use crate::findings::Findings;
use crate::findings::table::{Role, Table, Unit};
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::sim::dice::Seed;
use crate::sim::trials::Trials;
use crate::stats::binomial::{self, Chance};
use crate::stats::times::Times;
use crate::study::runs::Line;
use crate::text;
use rayon::prelude::*;

/// The chance that a correct run is said to disagree with theory, whatever its number of rows.
const FALSE_ALARM: f64 = 1e-3;

#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub trials: u64,
    pub successes: u64,
    pub interval: (f64, f64),
    pub exact: Option<Chance>,
    pub mean_calls: f64,
    /// The median, and the 99th and 99.9th percentiles.
    pub times: [f64; 3],
}

impl Estimate {
    pub fn new(
        trials: u64,
        successes: u64,
        calls: u64,
        times: &Times,
        exact: Option<Chance>,
        confidence: f64,
    ) -> Self {
        Self {
            trials,
            successes,
            interval: binomial::interval(successes, trials, confidence),
            exact,
            mean_calls: calls as f64 / trials as f64,
            times: times.quantiles(Times::REPORTED).unwrap_or_default(),
        }
    }

    /// A count as a share of the trials.
    pub fn rate(&self, count: u64) -> f64 {
        count as f64 / self.trials as f64
    }

    /// The exact success rate, or else the simulated one.
    pub fn best(&self) -> f64 {
        self.exact.map_or(self.rate(self.successes), Chance::value)
    }
}

/// Checks every row of the grid, and only then measures this shard's rows in parallel.
pub fn measure_rows<C, M: Send>(
    grid: &Grid,
    progress: &Progress,
    case: impl Fn(Row) -> Result<C> + Sync,
    measure: impl Fn(Row, C, Trials) -> M + Sync,
) -> Result<Vec<M>> {
    if let Some(error) = (0..grid.whole_len())
        .into_par_iter()
        .find_map_first(|index| case(grid.row(index)).err())
    {
        return Err(error);
    }
    let trials = trials_of(grid, progress);
    progress.expect(trials.count.saturating_mul(grid.range().len() as u64));
    let rows = grid
        .range()
        .into_par_iter()
        .with_max_len(64)
        .map(|index| grid.row(index));
    let mut measured = Vec::new();
    rows.map(|row| measure(row, case(row).expect("checked above"), trials))
        .collect_into_vec(&mut measured);
    Ok(measured)
}

pub fn trials_of<'a>(grid: &Grid, progress: &'a Progress) -> Trials<'a> {
    Trials {
        count: grid.first().trials(),
        seed: Seed::new(grid.first().seed()),
        progress,
    }
}

pub fn add_success_columns<'a>(
    table: &mut Table,
    rows: impl Iterator<Item = &'a Estimate> + Clone,
) {
    let rows = || rows.clone();
    table.add(
        "trials",
        "trials",
        Unit::Plain,
        Role::Hidden,
        rows().map(|row| row.trials),
    );
    table.add(
        "successes",
        "successes",
        Unit::Plain,
        Role::Hidden,
        rows().map(|row| row.successes),
    );
    table.add(
        "success_rate",
        "success",
        Unit::Share,
        Role::Main,
        rows().map(|row| row.rate(row.successes)),
    );
    table.add(
        "success_low",
        "interval",
        Unit::Share,
        Role::Interval,
        rows().map(|row| row.interval.0),
    );
    table.add(
        "success_high",
        "interval, high end",
        Unit::Share,
        Role::Hidden,
        rows().map(|row| row.interval.1),
    );
    table.add(
        "success_exact",
        "exact",
        Unit::Share,
        Role::Main,
        rows().map(|row| row.exact.map(Chance::value)),
    );
    table.add(
        "failure_exact",
        "exact failure",
        Unit::Share,
        Role::Hidden,
        rows().map(|row| row.exact.map(|exact| exact.no)),
    );
}

pub fn add_time_columns<'a>(table: &mut Table, rows: impl Iterator<Item = &'a Estimate> + Clone) {
    let columns = [
        ("time_p50_s", "p50 time", Role::Extra),
        ("time_p99_s", "p99 time", Role::Main),
        ("time_p999_s", "p99.9 time", Role::Extra),
    ];
    for (place, (name, label, role)) in columns.into_iter().enumerate() {
        table.add(
            name,
            label,
            Unit::Seconds,
            role,
            rows.clone().map(|row| row.times[place]),
        );
    }
}

/// The exact success rate in a row of a finished table, or else the simulated one.
pub fn best_success(table: &Table, row: usize) -> f64 {
    table
        .number("success_exact", row)
        .or_else(|| table.number("success_rate", row))
        .unwrap_or_default()
}

/// A row's exact success in words, or else its simulated success.
pub fn success_in_words(table: &Table, row: usize) -> String {
    table.number("success_exact", row).map_or_else(
        || Line::new(table, row).rate_in_words("success"),
        text::percent,
    )
}

/// Says whether simulation and theory agree, and where there were too few trials to tell.
pub fn check_against_theory(findings: &mut Findings) {
    let table = &findings.table;
    let count = |name, row| table.number(name, row).unwrap_or_default() as u64;
    let p_value = |row| {
        let exact = Chance {
            yes: table.number("success_exact", row)?,
            no: table.number("failure_exact", row)?,
        };
        Some((
            binomial::p_value(count("successes", row), count("trials", row), exact),
            row,
        ))
    };
    let p_values: Vec<_> = (0..table.len())
        .into_par_iter()
        .filter_map(p_value)
        .collect();
    let least = p_values.iter().min_by(|a, b| a.0.total_cmp(&b.0));
    // Bonferroni's allowance holds even though rows share their draws.
    let adjusted = least.map(|(p_value, _)| (p_value * p_values.len() as f64).min(1.0));
    let agrees = adjusted.map(|adjusted| adjusted >= FALSE_ALARM);
    let verdict = least.map(|&(_, row)| match (agrees, p_values.len()) {
        (Some(true), 1) => "Simulation and theory agree.".into(),
        (Some(true), rows) => format!("Simulation and theory agree in all {} rows that have an exact value.", text::count(rows as u64)),
        _ => format!(
            "Simulation and theory disagree{}: {} against {}. Chance does that to one run in {}; if another seed does too, please report it.",
            place(table, row),
            text::percent(table.number("success_rate", row).unwrap_or_default()),
            success_in_words(table, row),
            text::number(1.0 / FALSE_ALARM),
        ),
    });
    let unresolved = too_few_trials(table);
    findings
        .remarks
        .extend(unresolved.into_iter().chain(verdict));
    findings.summarise("agrees", agrees);
    findings.summarise("rows_compared", p_values.len());
    findings.summarise("agreement_p_value", adjusted);
}

/// ` at failure rate 40%, attempts 3`, or nothing if there is just one row.
pub fn place(table: &Table, row: usize) -> String {
    match table.describe(row, &[]) {
        inputs if inputs.is_empty() => inputs,
        inputs => format!(" at {inputs}"),
    }
}

fn too_few_trials(table: &Table) -> Option<String> {
    /// This many failures give their rate to about ±20%.
    const ENOUGH_FAILURES: f64 = 100.0;
    let number = |name, row| table.number(name, row).unwrap_or_default();
    let failures = |row| number("trials", row) - number("successes", row);
    let unresolved: Vec<_> = (0..table.len())
        .filter(|&row| failures(row) < 10.0 && table.number("failure_exact", row) != Some(0.0))
        .collect();
    // Where theory gives no value, the simulation is all there is.
    let row = unresolved
        .iter()
        .copied()
        .min_by_key(|&row| table.number("failure_exact", row).is_some())?;
    let (trials, bound) = (number("trials", row), 1.0 - number("success_low", row));
    let needed = ENOUGH_FAILURES
        / table
            .number("failure_exact", row)
            .unwrap_or(failures(row).max(1.0) / trials);
    let remedy = match libm::exp10(libm::log10(needed).round()) {
        needed if needed <= 1e13 => format!("use about {} trials", text::number(needed)),
        _ => "go by the exact value".into(),
    };
    let others = if unresolved.len() > 1 {
        format!(
            " (and in {})",
            text::counted(unresolved.len() as u64 - 1, "more row")
        )
    } else {
        String::new()
    };
    Some(format!(
        "Too few trials to resolve the failure rate{}{others}: {} of {} failed, which only shows that it is under {}; {remedy}.",
        place(table, row),
        failures(row),
        text::number(trials),
        text::percent(bound),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Command, Scenario};

    /// The verdict on a kernel that fails with one rate, beside the theory for another.
    fn verdict(simulated_rate: f64, stated_rate: f64) -> serde_json::Value {
        let sweep = |rate| {
            let scenario = Scenario::new()
                .with("failure_rate", rate)
                .with("attempts", "1..10")
                .with("base_delay", "1..100");
            Command::Sweep.run(&scenario).unwrap().table
        };
        let (simulated, stated) = (sweep(simulated_rate), sweep(stated_rate));
        let mut table = Table::new("", 1000);
        for column in stated.columns() {
            let source = if column.name == "successes" {
                simulated.column("successes").unwrap()
            } else {
                column
            };
            table.add(
                &column.name,
                &column.label,
                column.unit,
                column.role,
                (0..1000).map(|row| source.cell(row).clone()),
            );
        }
        let mut findings = Findings {
            table,
            ..Findings::default()
        };
        check_against_theory(&mut findings);
        findings.summary["agrees"].clone()
    }

    #[test]
    fn a_kernel_that_is_off_by_one_percent_is_caught() {
        assert_eq!(verdict(0.4, 0.4), true);
        assert_eq!(verdict(0.404, 0.4), false);
    }
}
