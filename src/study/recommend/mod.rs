//! `recommend`: the policy that meets a goal, or whether a given one does.
//!
//! A [`Space`] holds the policies, a [`Judge`] says how one stands to the [`Goal`], and
//! [`search`](search::search) picks among them. The rest puts the result into words.

mod answer;
mod chart;
mod exported;
mod given_log;
mod goal;
mod judge;
mod lead;
mod load;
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
use super::evidence::Evidence;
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
use crate::scenario::grid::Grid;
use crate::scenario::key::{REQUIRED, Section, any_keys};
use crate::scenario::keys::goal::{EXPORT, TARGET};
use crate::scenario::keys::{self, fleet, limit, policy, run, service, task};
use crate::scenario::uses::Uses;
use crate::scenario::value::Value;
use crate::text;
use answer::{add_export, add_policy};
use goal::Goal;
use judge::Judge;
use search::Conclusion;
use shortfall::Shortfall;
use space::Space;
use verdict::Verdict;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "recommend",
        keys: &[
            service::ALL,
            limit::ALL,
            policy::ALL,
            task::ALL,
            any_keys![fleet::RATE],
            keys::evidence::ALL,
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
    let evidence = Evidence::of(grid)?;
    let services = evidence.as_ref().map_or(0, Evidence::most_services);
    let rough_solvers = Solvers::keeping(2 * services * rayon::current_num_threads()).rough();
    let judge_of = |space| Judge {
        space,
        goal,
        simulation,
        solvers: &solvers,
        rough_solvers: &rough_solvers,
        is_rough: false,
        progress,
        evidence: evidence.as_ref(),
        chances: Default::default(),
    };

    let without_timeouts = Space::new(grid, &goal, library)?;
    load::check(&without_timeouts, &goal)?;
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
        Conclusion::Inconclusive { likeliest } => match (judge.evidence, likeliest.chance()) {
            (Some(evidence), Some(chance)) if !evidence.vouches_for(chance) => {
                log_is_not_enough(&mut findings, &judge, evidence, likeliest, library)?
            }
            _ => inconclusive(&mut findings, &judge, likeliest),
        },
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
    if let Some(evidence) = &evidence {
        findings.summarise("chance_meets", verdicts[0].chance().unwrap_or_default());
        evidence.explain(&mut findings, &space.case(verdicts[0].row).request.service);
    }
    if verdicts[0].weighted_trials.is_some() {
        findings.assumptions.push(
            "Success is from trials that are made to fail and weighted by the chance of that, and \
             has a gamma interval. Calls and times are from plain trials."
                .into(),
        );
    }
    findings.assumptions.push(format!(
        "Policies searched: {}. Limits without a closed form are judged on their estimates.",
        text::count(space.len() as u64),
    ));
    Ok(findings)
}

/// The most trials for one estimate. Unless the user sets it, long tasks and loads get fewer, and
/// targets of many nines more if the trials cannot be weighted.
fn budget(grid: &Grid, target: Share) -> u64 {
    let keys = grid.first();
    let trials = keys.get(&run::TRIALS);
    if grid.is_given(&run::TRIALS) {
        return trials;
    }

    if keys.get(&limit::RATE_LIMIT).is_some() {
        return (1000.0 / target.rest().0).clamp(1e6, 1e7).round() as u64;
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
    conclude(findings, "meets", remarks::why_it_meets(judge, &choice));
    add_policy(findings, judge, &choice);

    let fewer = choice
        .candidate
        .with_fewer_attempts()
        .map(|fewer| judge.roughly().reported(fewer));
    findings
        .remarks
        .extend(fewer.map(|fewer| remarks::why_not_fewer(judge, &fewer)));
    margin::add_load(findings, judge, &choice);
    margin::add_margin(findings, judge, &choice);

    add_export(findings, judge, &choice, library)?;

    let mut reported = vec![(PolicyRole::Choice, choice)];
    reported.extend(
        runners_up
            .into_iter()
            .map(|verdict| (PolicyRole::RunnerUp, verdict)),
    );
    reported.extend(fewer.map(|fewer| (PolicyRole::Fewer, fewer)));
    Ok(reported)
}

fn log_is_not_enough(
    findings: &mut Findings,
    judge: &Judge,
    evidence: &Evidence,
    likeliest: Verdict,
    library: Option<&Library>,
) -> Result<Reported> {
    let can_settle = evidence.flaw.is_none();
    let settled_by = can_settle
        .then(|| judge.log_to_settle(&likeliest))
        .flatten();
    let reason = remarks::why_log_is_not_enough(judge, evidence, &likeliest, settled_by);
    conclude(findings, "inconclusive", reason);
    findings.summarise("trials_needed", Value::None);
    findings.summarise("log_needed", settled_by.map(|(times, _)| times));

    add_policy(findings, judge, &likeliest);
    add_export(findings, judge, &likeliest, library)?;
    Ok(vec![(PolicyRole::Likeliest, likeliest)])
}

fn inconclusive(findings: &mut Findings, judge: &Judge, likeliest: Verdict) -> Reported {
    let trials = judge.trials_to_settle(&likeliest);
    conclude(
        findings,
        "inconclusive",
        remarks::why_unsure(judge, &likeliest, trials),
    );
    findings.summarise("trials_needed", trials);
    vec![(PolicyRole::Likeliest, likeliest)]
}

fn beyond_simulation(findings: &mut Findings, judge: &Judge, stopped: Verdict) -> Reported {
    conclude(
        findings,
        "inconclusive",
        remarks::why_beyond_simulation(judge, &stopped),
    );
    findings.summarise("trials_needed", Value::None);
    vec![(PolicyRole::Likeliest, stopped)]
}

fn infeasible(findings: &mut Findings, judge: &Judge, shortfall: Shortfall) -> Reported {
    let obstacle = obstacle::find(&judge.at_its_word(), &shortfall);
    if judge.evidence.is_some() && judge.load_past_target().is_none() {
        let words =
            "The remedy is for the service as fitted. The log may be too short to vouch for it.";
        findings.remarks.push(words.into());
    }
    let reachable = shortfall
        .best
        .map(|best| remarks::what_is_reachable(judge, &best));
    conclude(
        findings,
        "infeasible",
        reachable.unwrap_or_default() + &obstacle.explanation,
    );
    findings.summarise("binding", obstacle.key.name);
    if let Some(load) = judge.load_past_target() {
        findings.summarise("success_ceiling", load.ceiling());
    }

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

fn conclude(findings: &mut Findings, verdict: &str, reason: String) {
    findings.goal_missed = verdict != "meets";
    findings.headline = match findings.goal_missed {
        true => format!("The goal is {verdict}. {reason}"),
        false => reason.clone(),
    };

    findings.summarise("verdict", verdict);
    findings.summarise("reason", reason);
    findings.summarise("policy", Value::None);
}
