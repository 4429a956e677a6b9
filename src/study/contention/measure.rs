//! From a grid to its rows.

use super::row::ContentionRow;
use crate::error::Result;
use crate::model::backoff::Jitter;
use crate::model::fleet::Contention;
use crate::model::units::{Seconds, Share};
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::keys::policy::MAX_DELAY;
use crate::scenario::keys::run::{CONFIDENCE, RUNS, SEED};
use crate::sim::events::contention::{self, ContentionTally};
use crate::sim::rng::Seed;
use crate::stats::across::Estimate;
use crate::study::runs::check_size;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The rows of a shard that need simulating, and which of them stands for each row.
struct DistinctRows<'g> {
    rows: Vec<Row<'g>>,
    places: Vec<usize>,
}

pub fn rows(grid: &Grid, progress: &Progress) -> Result<Vec<ContentionRow>> {
    let runs = grid.first().get(&RUNS);
    let calls_in_row = |row: Row| Ok(runs as f64 * rough_calls(&row.contention()?));
    check_size(grid, calls_in_row, "lower clients, runs or attempts")?;

    let distinct = DistinctRows::of(grid)?;
    progress.expect(runs * distinct.rows.len() as u64);

    // In two steps, so that the error is that of the first bad row, whatever the threads do.
    let measured: Vec<_> = distinct
        .rows
        .par_iter()
        .map(|&row| measure(row, progress))
        .collect();
    let measured = measured.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(distinct
        .places
        .iter()
        .map(|&place| measured[place])
        .collect())
}

impl<'g> DistinctRows<'g> {
    /// Policies that never wait cost the most to simulate, and are all alike whatever their jitter.
    fn of(grid: &'g Grid) -> Result<Self> {
        let mut rows = Vec::new();
        let mut places = Vec::new();
        let mut never_waiting = FxHashMap::default();

        for row in grid.rows() {
            let mut model = row.contention()?;
            let mut place = rows.len();
            if !model.policy.backoff.ever_waits() {
                model.policy.backoff.jitter = Jitter::NONE;
                // A model holds floats, which have no hash; its text has.
                place = *never_waiting.entry(format!("{model:?}")).or_insert(place);
            }

            if place == rows.len() {
                rows.push(row);
            }
            places.push(place);
        }
        Ok(Self { rows, places })
    }
}

/// A client loses about once for each write that lands in one of its attempts, and jitter thins
/// those out.
fn rough_calls(model: &Contention) -> f64 {
    let policy = &model.policy;
    let clients = f64::from(model.clients);
    let attempt_time = model.message_delay.max(model.message_delay_sd) * 4.0;
    let late_wait = policy.backoff.widest_waits().nth(20);
    let spread = late_wait.map_or(Seconds::ZERO, |wait| wait.greatest() - wait.least());

    let share_attempting = attempt_time / (attempt_time + spread / 2.0);
    let needed = 5.0 + clients / 4.0 * share_attempting;
    let in_time = 1.0 + policy.deadline.cutoff() / attempt_time;
    let attempts = needed.min(in_time).min(policy.last_attempt().into());

    // Setting up a run costs about as much as 100 calls.
    100.0 + clients * attempts
}

fn measure(row: Row, progress: &Progress) -> Result<ContentionRow> {
    let model = row.contention()?;
    let seed = Seed::new(row.get(&SEED));

    let run = |number| contention::run(&model, seed, number).inspect(|_| progress.advance(1));
    let runs: Option<Vec<_>> = (0..row.get(&RUNS)).into_par_iter().map(run).collect();
    let Some(runs) = runs else {
        let horizon = contention::horizon(&model);
        let problem =
            format!("the clients are still waiting after {horizon}; cap the waits, or add jitter");
        return Err(row.error(&MAX_DELAY, problem));
    };

    Ok(row_of_runs(
        &runs,
        model.clients.into(),
        row.get(&CONFIDENCE),
    ))
}

fn row_of_runs(runs: &[ContentionTally], clients: f64, Share(confidence): Share) -> ContentionRow {
    let mean = |figure: fn(&ContentionTally) -> f64| {
        Estimate::mean(runs.iter().map(figure)).expect("there is a run")
    };
    let calls = mean(|run| run.calls as f64);
    let finish = mean(|run| run.finish.0);
    let (total_calls_low, total_calls_high) = calls.interval(confidence).unzip();
    let (finish_low, finish_high) = finish.interval(confidence).unzip();

    ContentionRow {
        total_calls: calls.value,
        total_calls_low,
        total_calls_high,
        finish: Seconds(finish.value),
        finish_low: finish_low.map(Seconds),
        finish_high: finish_high.map(Seconds),
        mean_calls: calls.value / clients,
        success_rate: Share(mean(|run| run.successes.into()).value / clients),
        exhausted_rate: Share(mean(|run| run.exhausted.into()).value / clients),
    }
}
