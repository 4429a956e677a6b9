//! The one change to a system that helps most.
//!
//! The likely ones are tried on a few runs each. The best of them is then set beside the system as
//! it is on fresh runs, as the best of many is partly lucky.

use super::candidates::{SystemChange, likely};
use crate::findings::Findings;
use crate::findings::table::Table;
use crate::findings::typed::{Detail, Heading, declare_row};
use crate::model::fleet::Fleet;
use crate::model::units::Share;
use crate::sim::events::ledger::Outcome;
use crate::sim::rng::Seed;
use crate::study::capacity::fleet_runs::{FleetRuns, JudgedRun};
use crate::study::capacity::row::CapacityRow;
use crate::study::capacity::runner::FleetRunner;
use crate::study::capacity::{scale, workload};
use crate::text::{self, count, counted};
use rayon::prelude::*;

const MOST_SHOWN: usize = 6;
const FEWEST_CHANGES: usize = 4;
/// The events that trying them all should take, and again the fresh runs.
const BUDGET: f64 = 1.5e6;
/// Some seconds' worth, for a system that no model can stand for.
const MOST_CALLS: f64 = 5e7;
const FEWEST_FRESH_RUNS: f64 = 4.0;
/// A model keeps so many workers of each service.
const FEWEST_WORKERS: f64 = 4.0;
/// A system that loses fewer requests needs no change.
const FEW_FAILURES: f64 = 1e-4;

declare_row! {
    /// One change, on a few runs.
    #[derive(Debug, Clone)]
    pub struct ChangeRow(rows) {
        /// As `--set` takes it.
        change: String = Heading::main("change");
        /// The share of the requests that succeed.
        success_rate: Share = Heading::main("success").observed();
        /// The runs that collapse.
        collapsed_runs: u64 = Heading::main("runs that collapse").only_if(rows.iter().any(|row| row.collapsed_runs > 0));
    }
}

/// So many runs, of a model with this share of the traffic.
#[derive(Debug, Clone, Copy)]
struct Tryout {
    fraction: f64,
    runs: u64,
}

impl Tryout {
    /// For so many fleets like this one, each with so many runs at least.
    fn affordable(runner: &FleetRunner, fleets: usize, least_runs: f64) -> Self {
        let runs = BUDGET / fleets as f64 / workload::events(&runner.fleet);
        let stations = runner.fleet.stations.iter();
        let workers = stations
            .clone()
            .filter_map(|own| Some(own.server.workers?.into()));
        let bursts = stations.filter_map(|own| Some(own.rate_limit?.burst));
        let smallest = FEWEST_WORKERS / workers.chain(bursts).fold(f64::INFINITY, f64::min);

        // A model of over half the size would save little.
        let fraction = (runs / least_runs).max(smallest);
        Self {
            fraction: if fraction < 0.5 { fraction } else { 1.0 },
            runs: runs.min(runner.runs as f64).max(least_runs) as u64,
        }
    }

    fn play(self, runner: &FleetRunner, fleet: &Fleet, seed: Seed) -> FleetRuns {
        let model = scale::model(fleet, self.fraction);
        FleetRunner::new(model.clone(), seed, self.runs, runner.progress).run_all(&model)
    }

    fn in_full_runs(self) -> f64 {
        self.fraction * self.runs as f64
    }

    fn in_words(self, runs: &FleetRuns, noun: &str) -> String {
        counted(runs.count(), noun)
            + if self.fraction < 1.0 {
                " of a smaller model"
            } else {
                ""
            }
    }
}

pub fn advise(findings: &mut Findings, runner: &FleetRunner, row: &CapacityRow, confidence: Share) {
    let is_fine = row
        .success_rate
        .is_none_or(|rate| rate.rest().0 < FEW_FAILURES);
    let mut changes = if is_fine {
        Vec::new()
    } else {
        likely(&runner.fleet, row)
    };
    if changes.is_empty() {
        return;
    }

    let first = Tryout::affordable(runner, changes.len(), 1.0);
    let affordable = 2.0 * BUDGET / first.fraction / workload::events(&runner.fleet);
    changes.truncate(FEWEST_CHANGES.max(affordable as usize));

    let second = Tryout::affordable(runner, 2, FEWEST_FRESH_RUNS);
    let full_runs = changes.len() as f64 * first.in_full_runs() + 2.0 * second.in_full_runs();
    if is_too_dear(row, full_runs) {
        let note = "No change to the system was tried, as its runs are too large. Try some with --set, \
                    or divide rate and workers by ten.";
        return findings.notes.push(note.into());
    }

    let tried = changes
        .par_iter()
        .map(|change| (change, first.play(runner, &change.fleet, runner.seed)));
    let mut tried: Vec<_> = tried.collect();
    tried.sort_by(|(_, a), (_, b)| success(b).0.total_cmp(&success(a).0));
    let best = tried[0].0;

    let unchanged = first.play(runner, &runner.fleet, runner.seed);
    let none_helps = |evidence: &str| {
        format!(
            "Of {} tried, none is shown to help, in {evidence}.",
            counted(changes.len() as u64, "change")
        )
    };
    findings.summarise("best_change", None::<&str>);
    // With no failure to lose, the first runs say nothing.
    if success(&tried[0].1) <= success(&unchanged) && success(&unchanged) < Share::ALL {
        return findings
            .remarks
            .insert(0, none_helps(&first.in_words(&unchanged, "run")));
    }

    let fresh = |fleet| second.play(runner, fleet, runner.seed.fresh(1));
    let (before, after) = rayon::join(|| fresh(&runner.fleet), || fresh(&best.fleet));
    let evidence = second.in_words(&after, "fresh run");
    if !helps(&before, &after, confidence) {
        return findings.remarks.insert(0, none_helps(&evidence));
    }

    let remark = in_words(best, changes.len(), [&before, &after], &evidence);
    let equals = tried[1..]
        .iter()
        .filter(|(_, runs)| success(runs) == success(&tried[0].1));
    let as_good = match text::list(equals.map(|(change, _)| &change.words), "and") {
        others if others.is_empty() => others,
        others => format!(" In the first runs, {others} did as well."),
    };
    findings.remarks.insert(0, remark + &as_good);
    findings.summarise("best_change", best.setting.as_str());

    let shown = tried
        .iter()
        .take(MOST_SHOWN)
        .map(|(change, runs)| row_of(&change.setting, runs));
    let rows: Vec<_> = shown.chain([row_of("none", &unchanged)]).collect();
    let title = format!(
        "The best changes, each on {}",
        first.in_words(&tried[0].1, "run")
    );
    let mut table = Table::new(title, rows.len());
    table.add_rows(&rows, Detail::Full);
    findings.extra_tables.push(table);
}

/// Whether so many runs would take long, and longer than the row's own did.
fn is_too_dear(row: &CapacityRow, runs: f64) -> bool {
    let calls_a_request: f64 = row.services.iter().map(|own| own.mean_calls).sum();
    let calls = runs * calls_a_request * row.requests as f64 / row.runs as f64;
    row.runs_cut_short > 0 || calls > MOST_CALLS && runs > row.runs as f64
}

fn success(runs: &FleetRuns) -> Share {
    Share(runs.share_ending(Outcome::Success).unwrap_or(0.0))
}

fn row_of(change: &str, runs: &FleetRuns) -> ChangeRow {
    ChangeRow {
        change: change.into(),
        success_rate: success(runs),
        collapsed_runs: runs.collapses(),
    }
}

/// Run by run, as both meet the same arrivals.
fn helps(before: &FleetRuns, after: &FleetRuns, confidence: Share) -> bool {
    let successes = |run: &JudgedRun| run.counts.ended(Outcome::Success) as f64;
    let gain = after.estimate(|run| {
        let twin = before.each().find(|twin| twin.number == run.number);
        (
            successes(run) - twin.map_or(0.0, successes),
            run.counts.requests as f64,
        )
    });
    gain.and_then(|gain| gain.interval(confidence.0))
        .is_some_and(|(low, _)| low > 0.0)
}

fn in_words(
    best: &SystemChange,
    tried: usize,
    [before, after]: [&FleetRuns; 2],
    evidence: &str,
) -> String {
    let collapses = match [before, after].map(FleetRuns::collapses) {
        [0, 0] => String::new(),
        [from, to] => format!(", and collapses from {} to {}", count(from), count(to)),
    };
    format!(
        "Of {} tried, the one that helps most is {} (`--set {}`). In {evidence} it takes success from {} to {}{collapses}.",
        counted(tried as u64, "change"),
        best.words,
        best.setting,
        success(before),
        success(after),
    )
}
