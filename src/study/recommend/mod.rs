//! `recommend`: the policy that meets a goal, or whether a given one does.
//!
//! A [`Space`] holds the policies, a [`Judge`] says how one stands to the [`Goal`], and
//! [`search`](search::search) picks among them. The rest puts the result into words.

mod bisect;
mod chart;
mod exported;
mod goal;
mod judge;
mod lead;
mod margin;
mod names;
mod obstacle;
mod ranking;
mod remarks;
mod round_values;
mod row;
mod search;
mod shortfall;
mod space;
mod timeouts;
mod verdict;
mod weighing;
mod weighted;

pub use ranking::LostOn;
pub use row::{PolicyRole, RecommendRow};

use super::agreement::why_no_theory;
use super::definition::Study;
use super::export::listing;
use super::simulation::Simulation;
use super::sweep::model_notes;
use super::task::WRITES;
use crate::error::Result;
use crate::exact::theory::Solvers;
use crate::findings::Findings;
use crate::findings::table::Table;
use crate::libraries::export::{self, Library};
use crate::model::units::Share;
use crate::progress::Progress;
use crate::scenario::dimension::Dimension;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::{AnyKey, REQUIRED, Section, any_keys};
use crate::scenario::keys::goal::{EXPORT, TARGET};
use crate::scenario::keys::policy::{
    ATTEMPTS, BACKOFF, BASE_DELAY, FACTOR, JITTER, MAX_DELAY, PRESET, TIMEOUT,
};
use crate::scenario::keys::{self, policy, run, service, task};
use crate::scenario::uses::Uses;
use crate::scenario::value::Value;
use crate::text;
use goal::Goal;
use judge::Judge;
use search::Conclusion;
use serde_json::json;
use shortfall::Shortfall;
use space::{Space, TASK_CHOICES};
use verdict::Verdict;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "recommend",
        keys: &[
            service::ALL,
            policy::ALL,
            task::ALL,
            keys::goal::ALL,
            any_keys![run::TRIALS, run::SEED, run::CONFIDENCE, run::THREADS],
        ],
        defaults: &[(&TARGET.any, REQUIRED), (&run::TRIALS.any, "10M")],
        fallback: true,
        ..Uses::NOTHING
    },
    question: "Which policy meets my target? Does my current one?",
    examples: &[
        "retrylab recommend --failure-rate 40% --target 99%",
        "retrylab recommend --failure-rate 1% --outage-share 2% --outage-length 20s --target 99.9% \
         --max-wait 2m --export tenacity",
        "retrylab recommend --failure-rate 5% --preset openai --target 99.9%",
    ],
    run,
    rejoin: None,
};

/// More than the round shapes, each of which a search asks about several times.
const KEPT_SOLVERS: usize = 256;

/// The rows of the table. The first is the policy that the verdict is about.
type Reported = Vec<(PolicyRole, Verdict)>;

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let keys = grid.first();
    let library = keys.get(&EXPORT).map(export::library).transpose();
    let library = library.map_err(|error| keys.blame(&EXPORT, error))?;
    let goal = Goal::new(grid);
    let simulation = Simulation::of(grid).trials(budget(grid, goal.target));
    let solvers = Solvers::keeping(KEPT_SOLVERS);
    let judge_of = |space| Judge {
        space,
        goal,
        simulation,
        solvers: &solvers,
        progress,
    };

    let without_timeouts = Space::new(grid, &goal, library)?;
    let first_judge = judge_of(&without_timeouts);
    let mut conclusion = search::search(&first_judge);
    let nearest = match &conclusion {
        Conclusion::Meets { .. } => None,
        Conclusion::Inconclusive { likeliest } => Some(likeliest),
        Conclusion::Infeasible(shortfall) => Some(&shortfall.utmost),
    };

    let with_timeouts = nearest.and_then(|one| timeouts::wider_space(&first_judge, grid, one));
    let space = with_timeouts.as_ref().unwrap_or(&without_timeouts);
    let judge = judge_of(space);
    if with_timeouts.is_some() {
        conclusion = search::search(&judge);
    }

    let mut findings = begin(grid, space);
    let reported = match conclusion {
        Conclusion::Meets { choice, runners_up } => {
            meets(&mut findings, &judge, choice, runners_up, library)?
        }
        Conclusion::Inconclusive { likeliest } => inconclusive(&mut findings, &judge, likeliest),
        Conclusion::Infeasible(shortfall) => match shortfall.stopped_by_call_limit(&judge) {
            Some(stopped) => beyond_simulation(&mut findings, &judge, stopped),
            None => infeasible(&mut findings, &judge, shortfall),
        },
    };

    let verdicts: Vec<_> = reported.iter().map(|&(_, verdict)| verdict).collect();
    findings.table = row::table(&judge, &reported);
    findings
        .notes
        .extend(why_no_theory(&verdicts[0].alone(&space.grid)));
    findings
        .remarks
        .extend(remarks::caveats(&judge, &verdicts[0]));
    findings
        .charts
        .push(chart::trade_off(&judge, &verdicts, findings.goal_missed));
    findings.assumptions = model_notes::assumptions(grid);
    if verdicts[0].weighted_trials.is_some() {
        findings.assumptions.push(
            "Success is from trials that are made to fail and weighted by the chance of that, and \
             has a gamma interval. Calls and times are from plain trials."
                .into(),
        );
    }
    findings.assumptions.push(format!(
        "Policies searched: {}. Limits without an exact value are judged on their estimates.",
        text::count(space.len() as u64),
    ));
    Ok(findings)
}

/// The most trials for one estimate. Unless the user sets it, long tasks get fewer, and targets of
/// many nines more if the trials cannot be weighted.
fn budget(grid: &Grid, target: Share) -> u64 {
    let keys = grid.first();
    let trials = keys.get(&run::TRIALS);
    if grid.is_given(&run::TRIALS) {
        return trials;
    }

    let steps = keys.get(&task::STEPS);
    let (for_one_request, steps_for_free) = if weighted::is_worth_it(target, steps) {
        (trials as f64, 20.0)
    } else {
        let for_a_thousand_failures = 1000.0 / target.rest().0;
        (for_a_thousand_failures.clamp(trials as f64, 1e8), 5.0)
    };
    let for_its_length = (steps_for_free / f64::from(steps)).min(1.0);
    (for_one_request * for_its_length).max(1000.0).round() as u64
}

/// Findings that hold what is known before the search.
fn begin(given: &Grid, space: &Space) -> Findings {
    let mut findings = Findings::new(given, Table::default());

    // A policy key or a number of trials that is written down is fixed, so the record must leave
    // out those left out.
    let is_chosen_here =
        |one: &Dimension| one.slot.key.section == Section::Policy || one.slot.key.is(&run::TRIALS);
    findings.scenario = given.record_of(|one| one.is_given() || !is_chosen_here(one));

    // A key that does nothing beside the defaults may matter beside the values searched.
    findings.notes = [given.notes.clone(), space.grid.notes_on_unused_keys()].concat();
    if space.is_task {
        findings.notes.extend(given.note_on(&WRITES));
    }
    findings
}

fn meets(
    findings: &mut Findings,
    judge: &Judge,
    choice: Verdict,
    runners_up: Vec<Verdict>,
    library: Option<&Library>,
) -> Result<Reported> {
    let keys = judge.space.row(choice.candidate);
    conclude(
        findings,
        "meets",
        remarks::why_it_meets(judge, &choice),
        Some(keys),
    );
    if let Some(policy) = findings.summary["policy"].as_object_mut()
        && !judge.space.policy(choice.row).timeout.is_finite()
    {
        policy.shift_remove(TIMEOUT.name);
    }
    if judge.space.is_task {
        let chosen = TASK_CHOICES
            .iter()
            .map(|key| (key.name, json!(keys.value(key))));
        findings.summary.insert("task".into(), chosen.collect());
    }

    let fewer = choice
        .candidate
        .with_fewer_attempts()
        .map(|fewer| judge.reported(fewer));
    findings
        .remarks
        .extend(fewer.map(|fewer| remarks::why_not_fewer(judge, &fewer)));
    margin::add_load(findings, judge, &choice);
    margin::add_margin(findings, judge, &choice);

    if let Some(library) = library {
        let policy = keys.policy()?;
        let mut export = export::export(library, &policy)?;
        findings.listing = Some(listing(&mut export, &policy));
        if export.leaves_timeout_to_caller() {
            findings.remarks.push(format!(
                "{} does not time calls out. The verdict holds only if you give each call a \
                 timeout of {} yourself.",
                library.name, policy.timeout
            ));
        }
        if !export.differences.is_empty() {
            let differences = export.differences.join(" ");
            findings.remarks.push(format!(
                "{} cannot keep to all of it. {differences}",
                library.name
            ));
        }
    }

    let mut reported = vec![(PolicyRole::Choice, choice)];
    reported.extend(
        runners_up
            .into_iter()
            .map(|verdict| (PolicyRole::RunnerUp, verdict)),
    );
    reported.extend(fewer.map(|fewer| (PolicyRole::Fewer, fewer)));
    Ok(reported)
}

fn inconclusive(findings: &mut Findings, judge: &Judge, likeliest: Verdict) -> Reported {
    let trials = judge.trials_to_settle(&likeliest);
    conclude(
        findings,
        "inconclusive",
        remarks::why_unsure(judge, &likeliest, trials),
        None,
    );
    findings.summarise("trials_needed", trials);
    vec![(PolicyRole::Likeliest, likeliest)]
}

fn beyond_simulation(findings: &mut Findings, judge: &Judge, stopped: Verdict) -> Reported {
    conclude(
        findings,
        "inconclusive",
        remarks::why_beyond_simulation(judge, &stopped),
        None,
    );
    findings.summarise("trials_needed", Value::None);
    vec![(PolicyRole::Likeliest, stopped)]
}

fn infeasible(findings: &mut Findings, judge: &Judge, shortfall: Shortfall) -> Reported {
    let obstacle = obstacle::find(judge, &shortfall);
    let reachable = shortfall
        .best
        .map(|best| remarks::what_is_reachable(judge, &best));
    conclude(
        findings,
        "infeasible",
        reachable.unwrap_or_default() + &obstacle.explanation,
        None,
    );
    findings.summarise("binding", obstacle.key.name);

    let mut reported = Reported::new();
    reported.extend(shortfall.best.map(|best| (PolicyRole::Best, best)));
    reported.extend(
        shortfall
            .too_costly
            .map(|verdict| (PolicyRole::OverALimit, verdict)),
    );
    if reported.is_empty() {
        reported.push((PolicyRole::OverALimit, shortfall.utmost));
    }
    reported
}

fn conclude(findings: &mut Findings, verdict: &str, reason: String, choice: Option<Row>) {
    findings.goal_missed = choice.is_none();
    findings.headline = match choice {
        Some(_) => reason.clone(),
        None => format!("The goal is {verdict}. {reason}"),
    };

    findings.summarise("verdict", verdict);
    findings.summarise("reason", reason);
    findings
        .summary
        .insert("policy".into(), json!(choice.map(settings)));
}

/// The keys that set a policy apart from the defaults, with values that the flags accept.
fn settings(keys: Row) -> serde_json::Map<String, serde_json::Value> {
    static BASIC: &[&AnyKey] = any_keys![ATTEMPTS, BASE_DELAY, BACKOFF, FACTOR, JITTER];

    let is_telling =
        |key: &&&AnyKey| !key.is(&PRESET) && (BASIC.contains(key) || !keys.has_default(key));
    let value = |key: &AnyKey| match keys.value(key) {
        _ if key.is(&MAX_DELAY) => json!(Value::from(keys.max_delay())),
        unlimited @ Value::Number(f64::INFINITY) => json!(key.write(unlimited)),
        value => json!(value),
    };
    policy::ALL
        .iter()
        .filter(is_telling)
        .map(|key| (key.name.into(), value(key)))
        .collect()
}
