//! By how much the traffic can grow before a fleet misses its target.

use super::fleet_runs::FleetRuns;
use super::runner::FleetRunner;
use super::screen::FleetScreen;
use super::{demand, scale};
use crate::model::fleet::Fleet;
use crate::study::bisect::first_where;
use libm::{log, pow};

/// No more is tried: ten times the traffic.
pub const WIDEST_MARGIN: f64 = 9.0;
/// From one rate that is tried to the next.
const STEP: f64 = 1.01;

/// Whether a full set of runs meets the rule with so much more traffic.
pub fn holds(runner: &FleetRunner, screen: &mut FleetScreen, fleet: &Fleet, by: f64) -> bool {
    let runner = runner.busier(by);
    !demand::is_overloaded(&runner, fleet, screen.rule.target)
        && screen.in_full(&runner, &fleet.busier(by)).is_ok()
}

/// From a margin that is `known` to hold, and short of one that is `beyond` it. A large fleet's is
/// its model's, which errs low.
pub fn of(
    runner: &FleetRunner,
    screen: &mut FleetScreen,
    fleet: &Fleet,
    known: f64,
    beyond: Option<f64>,
) -> f64 {
    match scale::fraction(&runner.fleet) {
        None => search(runner, screen, fleet, known, beyond),
        Some(fraction) => {
            let model = runner.of(scale::model(&runner.fleet, fraction));
            search(
                &model,
                screen,
                &scale::model(fleet, fraction),
                known,
                beyond,
            )
        }
    }
}

fn search(
    runner: &FleetRunner,
    screen: &mut FleetScreen,
    fleet: &Fleet,
    known: f64,
    beyond: Option<f64>,
) -> f64 {
    let at = |steps: usize| {
        let margin = (1.0 + known) * pow(STEP, steps as f64) - 1.0;
        ((margin * 1e3 + 1e-6).floor() / 1e3).clamp(known, WIDEST_MARGIN)
    };
    let steps_to = |margin: f64| (log((1.0 + margin) / (1.0 + known)) / log(STEP)).ceil() as usize;
    let mut end = beyond.map_or(steps_to(WIDEST_MARGIN) + 1, steps_to).max(1);

    loop {
        let mut passed = None;
        let fails = |steps| {
            let runs = screened(runner, screen, fleet, at(steps));
            runs.map(|runs| passed = Some((steps, runs))).is_none()
        };
        first_where(1..end, fails);

        let Some((steps, runs)) = passed else {
            return known;
        };
        let margin = at(steps);
        if screen
            .confirm(&runner.busier(margin), &fleet.busier(margin), runs)
            .is_ok()
        {
            return margin;
        }
        end = steps;
    }
}

fn screened(
    runner: &FleetRunner,
    screen: &mut FleetScreen,
    fleet: &Fleet,
    by: f64,
) -> Option<FleetRuns> {
    let runner = runner.busier(by);
    if demand::is_overloaded(&runner, fleet, screen.rule.target) {
        return None;
    }
    screen.screen(&runner, &fleet.busier(by)).ok()
}
