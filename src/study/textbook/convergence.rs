//! The same experiment carried on to millions of trials, closing in on the theory.

use super::remarks::name;
use super::row::{TextbookCase, TextbookRow};
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::chart::{Axis, Chart, Mark, Panel, Point, Scale, Series, Style};
use crate::findings::results::Entry;
use crate::findings::table::{Role, Table, Unit};
use crate::model::units::Share;
use crate::stats::binomial;
use crate::text;
use rayon::prelude::*;

const FEWEST_TRIALS: u64 = 100;
const MOST_TRIALS: u64 = 3_000_000;
/// Keeps the demonstration quick where each trial makes many calls.
const MOST_CALLS: f64 = 6e6;

/// One row's experiment, carried on.
struct Continuation {
    name: String,
    row: TextbookRow,
    /// So far, at each stop.
    successes: Vec<u64>,
}

pub fn add(
    findings: &mut Findings,
    compared: &[Entry<TextbookRow>],
    confidence: Share,
) -> Result<()> {
    let stops = stops(compared);
    let carry_on = |&row: &Entry<TextbookRow>| {
        let mut experiment = TextbookCase::new(row.keys())?.experiment;
        let mut successes = Vec::new();
        for &trials in &stops {
            experiment.run_to(trials);
            successes.push(experiment.successes);
        }
        Ok(Continuation {
            name: name(row),
            row: *row,
            successes,
        })
    };
    let continuations = compared
        .par_iter()
        .map(carry_on)
        .collect::<Result<Vec<_>>>()?;

    findings.extra_tables.push(table(&continuations, &stops));
    findings
        .charts
        .push(chart(&continuations, &stops, confidence));
    Ok(())
}

/// The numbers of trials at which successes are counted: 100, 200, 300, 500, 1,000 and so on.
fn stops(compared: &[Entry<TextbookRow>]) -> Vec<u64> {
    let calls_each = compared
        .iter()
        .map(|row| row.calls as f64 / row.trials as f64)
        .fold(1.0, f64::max);
    let most = ((MOST_CALLS / calls_each) as u64).clamp(FEWEST_TRIALS, MOST_TRIALS);

    let round = (2..7).flat_map(|power| [1, 2, 3, 5].map(|digit| digit * 10_u64.pow(power)));
    round.filter(|&trials| trials <= most).collect()
}

fn table(continuations: &[Continuation], stops: &[u64]) -> Table {
    let is_shown =
        |&stop: &usize| [FEWEST_TRIALS, 10_000].contains(&stops[stop]) || stop + 1 == stops.len();
    let shown: Vec<_> = (0..stops.len()).filter(is_shown).collect();

    let mut table = Table::new("The same experiment with more trials", shown.len() + 1);
    let trials = shown.iter().map(|&stop| text::count(stops[stop]));
    table.add(
        "trials",
        "trials",
        Unit::Plain,
        Role::Main,
        trials.chain(["theory".into()]),
    );

    for (number, one) in (1..).zip(continuations) {
        let rates = shown
            .iter()
            .map(|&stop| Share::of(one.successes[stop], stops[stop]));
        let cells = rates.chain([one.row.success_exact]);
        table.add(
            &format!("success_rate_{number}"),
            &one.name,
            Unit::Share,
            Role::Main,
            cells,
        );
    }
    table
}

fn chart(continuations: &[Continuation], stops: &[u64], confidence: Share) -> Chart {
    let point = |trials: u64, successes: u64| {
        let (low, high) = binomial::interval(successes, trials, confidence.0);
        Point::new(trials as f64, Share::of(successes, trials).0).within(low, high)
    };

    let mut series = Vec::new();
    let mut marks = Vec::new();
    for (
        colour,
        Continuation {
            name,
            row,
            successes,
        },
    ) in continuations.iter().enumerate()
    {
        let points = stops
            .iter()
            .zip(successes)
            .map(|(&trials, &count)| point(trials, count));
        series.push(Series::new(name, colour, Style::Line, points));

        let own = point(row.trials, row.successes);
        let count = format!(
            "{} of {}",
            text::count(row.successes),
            text::count(row.trials)
        );
        marks.push(Mark::Spot(count, own.x, own.y));
        marks.push(Mark::Level(
            format!("theory {}", row.success_exact),
            row.success_exact.0,
        ));
    }
    let panel = Panel::new(
        Axis::new("trials", Unit::Plain, Scale::Log),
        Axis::new("trials that succeed", Unit::Share, Scale::Linear),
        series,
    );

    let theory = text::list(continuations.iter().map(|one| one.row.success_exact), "and");
    let title = format!("With more trials the experiment closes in on the theory: {theory}");
    let subtitle =
        format!("One run of Python's generator, carried on. The bands are {confidence} intervals.");
    Chart::new("convergence", title, subtitle, vec![panel.marked(marks)])
}
