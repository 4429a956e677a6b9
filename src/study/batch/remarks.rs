//! What the rows show beside the headline.

use super::headline::Setting;
use super::measure::ENOUGH_TROUBLED_RUNS;
use super::row::BatchRow;
use crate::error::Result;
use crate::findings::results::{Results, extremes};
use crate::model::ranges;
use crate::scenario::keys::batch::CONCURRENCY;
use crate::scenario::keys::run::RUNS;
use crate::text::{count, number, percent, rounded_up};

/// A finish within this ratio of another is as good.
const AS_QUICK: f64 = 1.02;

pub fn all(results: &Results<BatchRow>, quickest: Option<Setting>) -> Result<Vec<String>> {
    let lossiest =
        results.greatest(|row| f64::from(row.meets == Some(false)) * row.failed_requests);
    let remarks = [
        quickest.and_then(|best| leaner(results, best)),
        in_doubt(results, quickest),
        lossiest.map(why_lost).transpose()?,
        quickest.and_then(uneven_runs),
    ];
    Ok(remarks.into_iter().flatten().collect())
}

fn leaner(results: &Results<BatchRow>, best: Setting) -> Option<String> {
    let workers = |row: Setting| row.keys().get(&CONCURRENCY);
    let is_as_good =
        |row: &Setting| row.meets == Some(true) && row.finish <= best.finish * AS_QUICK;
    let (leanest, _) = extremes(results.iter().filter(is_as_good), |row| Some(workers(row)))?;

    (workers(leanest) < workers(best)).then(|| {
        format!(
            "Fewer workers do about as well: {} finishes in {}, with {} calls.",
            leanest.name(),
            leanest.finish,
            number(leanest.total_calls)
        )
    })
}

/// The quickest row that might beat the answer.
fn in_doubt(results: &Results<BatchRow>, best: Option<Setting>) -> Option<String> {
    let might_win = |row: &Setting| {
        row.meets.is_none() && best.is_none_or(|best| row.finish * AS_QUICK < best.finish)
    };
    let (row, _) = extremes(results.iter().filter(might_win), |row| Some(row.finish))?;
    let place = row.place();

    let runs = row.keys().get(&RUNS) as f64;
    let advise = |runs: f64| count(rounded_up(runs).min(*ranges::RUNS.end() as f64) as u64);
    Some(match row.rare_trouble_chance {
        Some(chance) => format!(
            "At most {chance} of runs meet an outage or busy hours{place}, too few to show what \
             those do. Use {} runs, or script one with incident_at.",
            advise(ENOUGH_TROUBLED_RUNS / chance.0)
        ),
        None => format!(
            "Success{place} is {} to {}, too close to the target to tell. Try {} runs.",
            row.success_low,
            row.success_high,
            advise((10.0 * runs).max(100.0))
        ),
    })
}

fn why_lost(row: Setting) -> Result<String> {
    let endings = [
        (row.exhausted_rate, "use up their attempts"),
        (row.deadline_rate, "run into the deadline"),
        (row.blocked_rate, "meet a failure that is not retried"),
        (
            row.throttled_rate,
            "are stopped by a budget, bucket or breaker",
        ),
    ];
    let (_, (share, ending)) =
        extremes(endings.into_iter(), |(share, _)| Some(share)).expect("there are four");
    let mut words = format!("{share} of requests {ending}{}.", row.place());

    let (fleet, _) = row.keys().batch()?;
    let over_limit = row.limited_calls / row.total_calls;
    if let Some(limit) = fleet
        .front()
        .rate_limit
        .filter(|_| row.limited_calls > row.failed_requests / 2.0)
    {
        // Little's law.
        let workers = limit.rate.per_second() * fleet.front().service.latency.mean().0;
        words += &format!(" The limit turns away {} of the calls", percent(over_limit));
        words += &match workers {
            1.0.. => format!(
                "; about {} workers are enough to fill it.",
                number(workers.round())
            ),
            _ => "; even one worker is too quick for it.".into(),
        };
    }
    Ok(words)
}

fn uneven_runs(row: Setting) -> Option<String> {
    (row.slowest_finish > row.finish * 1.2).then(|| {
        format!(
            "Runs differ{}: the slowest took {}, against {} on average.",
            row.place(),
            row.slowest_finish,
            row.finish
        )
    })
}
