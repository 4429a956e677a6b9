//! The same experiment carried on to millions of trials, closing in on the theory.

use super::Outcome;
use crate::findings::Findings;
use crate::findings::chart::{Axis, Chart, Mark, Panel, Point, Scale, Series, Style};
use crate::findings::table::{Role, Table, Unit};
use crate::scenario::grid::Grid;
use crate::sim::python::Experiment;
use crate::stats::binomial;
use crate::text;
use rayon::prelude::*;

const MOST_TRIALS: u64 = 3_000_000;
/// Keeps the demonstration quick where each trial makes many calls.
const MOST_CALLS: f64 = 6e6;

pub fn add(findings: &mut Findings, grid: &Grid, compared: &[(String, &Outcome)]) {
    let calls_each = compared
        .iter()
        .map(|(_, outcome)| outcome.calls as f64 / outcome.trials as f64)
        .fold(1.0, f64::max);
    let round = (2..7).flat_map(|power| [1, 2, 3, 5].map(|digit| digit * 10_u64.pow(power)));
    let stops: Vec<u64> = round
        .filter(|&trials| {
            trials == 100 || trials <= MOST_TRIALS && trials as f64 * calls_each <= MOST_CALLS
        })
        .collect();
    let seed = grid.first().seed();
    let paths: Vec<Vec<u64>> = compared
        .par_iter()
        .map(|(_, outcome)| path(seed, outcome, &stops))
        .collect();
    findings.extra_tables.push(table(compared, &stops, &paths));
    findings
        .charts
        .push(chart(compared, &stops, &paths, grid.first().confidence()));
}

/// The successes so far at each stop.
fn path(seed: u64, outcome: &Outcome, stops: &[u64]) -> Vec<u64> {
    let mut experiment = Experiment::new(
        seed,
        outcome.case.service.failure_rate,
        outcome.case.policy.last_attempt(),
    );
    let successes = |&trials: &u64| {
        experiment.run_to(trials);
        experiment.successes
    };
    stops.iter().map(successes).collect()
}

fn table(compared: &[(String, &Outcome)], stops: &[u64], paths: &[Vec<u64>]) -> Table {
    let shown: Vec<_> = (0..stops.len())
        .filter(|&stop| [100, 10_000].contains(&stops[stop]) || stop + 1 == stops.len())
        .collect();
    let mut table = Table::new("The same experiment with more trials", shown.len() + 1);
    let trials = shown.iter().map(|&stop| text::count(stops[stop]));
    table.add(
        "trials",
        "trials",
        Unit::Plain,
        Role::Main,
        trials.chain(["theory".into()]),
    );
    for (place, ((name, outcome), path)) in compared.iter().zip(paths).enumerate() {
        let rates = shown
            .iter()
            .map(|&stop| path[stop] as f64 / stops[stop] as f64);
        table.add(
            &format!("success_rate_{}", place + 1),
            name,
            Unit::Share,
            Role::Main,
            rates.chain([outcome.exact.value()]),
        );
    }
    table
}

fn chart(
    compared: &[(String, &Outcome)],
    stops: &[u64],
    paths: &[Vec<u64>],
    confidence: f64,
) -> Chart {
    let (mut series, mut marks) = (Vec::new(), Vec::new());
    for (colour, ((name, outcome), path)) in compared.iter().zip(paths).enumerate() {
        let points = stops.iter().zip(path).map(|(&trials, &successes)| {
            let (low, high) = binomial::interval(successes, trials, confidence);
            Point::new(trials as f64, successes as f64 / trials as f64).within(low, high)
        });
        series.push(Series::new(name, colour, Style::Line, points));
        let count = format!(
            "{} of {}",
            text::count(outcome.successes),
            text::count(outcome.trials)
        );
        marks.push(Mark::Spot(
            count,
            outcome.trials as f64,
            outcome.successes as f64 / outcome.trials as f64,
        ));
        marks.push(Mark::Level(
            format!("theory {}", text::percent(outcome.exact.value())),
            outcome.exact.value(),
        ));
    }
    let theory = text::list(
        compared
            .iter()
            .map(|(_, outcome)| text::percent(outcome.exact.value())),
        "and",
    );
    let panel = Panel::new(
        Axis::new("trials", Unit::Plain, Scale::Log),
        Axis::new("trials that succeed", Unit::Share, Scale::Linear),
        series,
    );
    let subtitle = format!(
        "One run of Python's generator, carried on. The bands are {} intervals.",
        text::percent(confidence)
    );
    Chart::new(
        "convergence",
        format!("With more trials the experiment closes in on the theory: {theory}"),
        subtitle,
        vec![panel.marked(marks)],
    )
}
