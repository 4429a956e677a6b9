//! The fewest workers that meet a target and recover from the incident, with traffic to spare.

use super::fleet_runs::FleetRuns;
use super::runner::FleetRunner;
use super::screen::FleetScreen;
use super::sizes::{self, EnoughWorkers, Replicas, Shortage, fewest_passing};
use super::target::TargetRule;
use super::{demand, scale};
use crate::model::fleet::Fleet;
use crate::model::units::Share;
use crate::sim::events::ledger::Outcome;

/// The runs that size a fleet without retries, which is only a yardstick.
const YARDSTICK_RUNS: u64 = 8;
/// Shares of a size. A model is sized no more finely, and a fleet gets this much more than its
/// models suggest, as a run that fails is dear.
const MODEL_PRECISION: f64 = 0.005;
const BEYOND_THE_MODELS: f64 = 0.02;

/// The answer, with its full set of runs at the rate given.
pub fn fewest_workers(runner: &FleetRunner, screen: &mut FleetScreen) -> Option<EnoughWorkers> {
    let rule = screen.rule;
    let busier = runner.busier(rule.spare_rate);
    if !rule.is_in_reach || demand::is_overloaded(&busier, &runner.fleet, rule.target) {
        return None;
    }

    let (least, precision) = match scale::fraction(&runner.fleet) {
        Some(fraction) => (fewest_roughly(runner, rule, Some(fraction))?, f64::INFINITY),
        None => (least_replicas(&busier, rule.target), 0.0),
    };

    confirmed(&busier, screen, least, precision, |screen, enough| {
        let fleet = sizes::sized(&runner.fleet, &enough.replicas).expect("it has been run");
        let runs = match rule.spare_rate {
            0.0 => enough.runs,
            _ => screen.in_full(runner, &fleet)?,
        };
        Ok(EnoughWorkers {
            fleet,
            runs,
            replicas: enough.replicas,
        })
    })
}

/// The same with the spare traffic only, and for a large fleet by its models alone.
pub fn fewest_roughly(
    runner: &FleetRunner,
    rule: TargetRule,
    fraction: Option<f64>,
) -> Option<Replicas> {
    let busier = runner.busier(rule.spare_rate);
    match fraction {
        _ if !rule.is_in_reach => None,
        Some(fraction) => from_models(&busier, fraction, rule.target, |model| {
            search(model, rule, MODEL_PRECISION)
        }),
        None => search(&busier, rule, 0.0),
    }
}

fn least_replicas(runner: &FleetRunner, target: Share) -> Replicas {
    sizes::replicas_for(&runner.fleet, demand::least_stable(runner, target))
}

fn search(runner: &FleetRunner, rule: TargetRule, precision: f64) -> Option<Replicas> {
    let least = least_replicas(runner, rule.target);
    let enough = confirmed(
        runner,
        &mut FleetScreen::new(rule),
        least,
        precision,
        |_, enough| Ok(enough),
    )?;
    Some(enough.replicas)
}

/// Finds the fewest that get through the screen, and gives them the full set and a last test. If
/// they fail, it goes on from there.
fn confirmed(
    runner: &FleetRunner,
    screen: &mut FleetScreen,
    mut least: Replicas,
    precision: f64,
    last_test: impl Fn(&mut FleetScreen, EnoughWorkers) -> Result<EnoughWorkers, Shortage>,
) -> Option<EnoughWorkers> {
    let mut failed: Option<(Fleet, Shortage)> = None;
    loop {
        let test = |fleet: &Fleet| match &failed {
            Some((known, shortage)) if known == fleet => Err(shortage.clone()),
            Some(_) | None => screen.screen(runner, fleet),
        };
        let EnoughWorkers {
            fleet,
            replicas,
            runs,
        } = fewest_passing(&runner.fleet, &least, precision, test)?;
        least.clone_from(&replicas);

        let in_full = screen.confirm(runner, &fleet, runs);
        let enough = in_full.map(|runs| EnoughWorkers {
            fleet: fleet.clone(),
            replicas,
            runs,
        });
        match enough.and_then(|enough| last_test(screen, enough)) {
            Ok(enough) => return Some(enough),
            Err(shortage) => failed = Some((fleet, shortage)),
        }
    }
}

fn from_models(
    runner: &FleetRunner,
    fraction: f64,
    target: Share,
    solve: impl Fn(&FleetRunner) -> Option<Replicas> + Sync,
) -> Option<Replicas> {
    let of_model = |fraction| solve(&runner.of(scale::model(&runner.fleet, fraction)));
    let (larger, smaller) = rayon::join(
        || of_model(fraction),
        || of_model(fraction * scale::SMALLER),
    );

    let both = larger?.into_iter().zip(smaller?);
    let workers = both.map(|(larger, smaller)| scale::extrapolated(fraction, larger, smaller));
    let workers = workers.map(|own| (own * (1.0 + BEYOND_THE_MODELS)).ceil() as u32);
    let guess = sizes::replicas_for(&runner.fleet, workers);
    let both = guess.into_iter().zip(least_replicas(runner, target));
    Some(both.map(|(guess, least)| guess.max(least)).collect())
}

/// The fewest with which single attempts, in calm times, lose no more to overload than the target
/// allows.
pub fn fewest_without_retries(runner: &FleetRunner, rule: TargetRule) -> Option<Replicas> {
    let fleet = runner
        .fleet
        .untroubled()
        .without_retries()
        .busier(rule.spare_rate);
    let yardstick = runner.of(fleet).with_runs(runner.runs.min(YARDSTICK_RUNS));
    let solve = |runner: &FleetRunner| fewest_for_single_attempts(runner, rule.target);

    match scale::fraction(&runner.fleet) {
        None => solve(&yardstick),
        Some(fraction) => from_models(&yardstick, fraction, rule.target, solve),
    }
}

fn fewest_for_single_attempts(runner: &FleetRunner, target: Share) -> Option<Replicas> {
    let success = |runs: &FleetRuns| runs.share_ending(Outcome::Success).unwrap_or(0.0);
    let least_success = target.0 * success(&runner.run_all(&runner.fleet.healthy()));
    let test = |fleet: &Fleet| {
        let runs = runner.run_all(fleet);
        if success(&runs) >= least_success {
            Ok(runs)
        } else {
            Err(Shortage::of(&runs))
        }
    };

    let least = least_replicas(runner, target);
    Some(fewest_passing(&runner.fleet, &least, 0.0, test)?.replicas)
}
