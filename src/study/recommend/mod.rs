//! `recommend`: the policy that meets a goal, or whether a given one does.

mod chart;
mod goal;
mod judge;
mod reasons;
mod search;
mod space;
mod what_if;

use super::{Study, sweep};
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::table::{Role, Table, Unit};
use crate::libraries::export::{self, Library};
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::{Key, REQUIRED, Uses};
use crate::scenario::keys::goal::{EXPORT, TARGET};
use crate::scenario::keys::policy::{
    ATTEMPTS, BACKOFF, BASE_DELAY, FACTOR, JITTER, MAX_DELAY, PRESET,
};
use crate::scenario::keys::{self, default_value, policy, run, service, task};
use crate::scenario::value::Value;
use crate::text;
use goal::Goal;
use judge::{Judge, Measured, Standing, Verdict};
use search::Outcome;
use serde_json::json;
use space::{Candidate, Space, TASK_CHOICES};

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "recommend",
        keys: &[
            service::ALL,
            policy::ALL,
            task::ALL,
            keys::goal::ALL,
            &[&run::TRIALS, &run::SEED, &run::CONFIDENCE, &run::THREADS],
        ],
        defaults: &[(&TARGET, REQUIRED), (&run::TRIALS, "10M")],
        fallback: true,
        ..Uses::NOTHING
    },
    question: "Which policy meets my target? Does my current one?",
    examples: &[
        "retrylab recommend --failure-rate 40% --target 99%",
        "retrylab recommend --failure-rate 1% --outage-share 2% --outage-length 20s --target 99.9% --max-wait 2m --export tenacity",
        "retrylab recommend --failure-rate 5% --preset openai --target 99.9%",
    ],
    run,
    explain: None,
};

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let library = grid
        .first()
        .text(&EXPORT)
        .map(export::library)
        .transpose()
        .map_err(|error| grid.first().error(&EXPORT, error))?;
    let space = Space::new(grid, library)?;
    let judge = Judge {
        space: &space,
        goal: Goal::new(grid),
        budget: budget(grid),
        progress,
    };
    let mut findings = Findings::new(grid, Table::default());
    record_only_what_was_given(&mut findings, grid);
    let reported = match judge.search() {
        Outcome::Meets(choice, runners_up) => {
            meets(&mut findings, &judge, choice, runners_up, library)?
        }
        Outcome::Inconclusive(likeliest) => {
            let (reason, trials) = judge.why_unsure(&likeliest);
            conclude(&mut findings, "inconclusive", reason, None);
            findings.summarise("trials_needed", trials);
            vec![("likeliest", likeliest)]
        }
        Outcome::Infeasible {
            best,
            too_costly,
            utmost,
        } => {
            let (binding, reason) =
                judge.why_infeasible(best.as_ref(), too_costly.as_ref(), &utmost);
            conclude(&mut findings, "infeasible", reason, None);
            findings.summarise("binding", binding);
            let rows = [
                best.map(|best| ("best", best)),
                too_costly.map(|verdict| ("over a limit", verdict)),
            ];
            let rows: Vec<_> = rows.into_iter().flatten().collect();
            if rows.is_empty() {
                vec![("over a limit", utmost)]
            } else {
                rows
            }
        }
    };
    let (roles, verdicts): (Vec<_>, Vec<_>) = reported.into_iter().unzip();
    findings.table = table(&judge, &roles, &verdicts);
    findings.remarks.extend(sweep::side_effects(
        &findings.table.filtered(|row| row == 0),
    ));
    findings.remarks.extend(caveats(&judge, &verdicts[0]));
    let title = match findings.goal_missed {
        false => format!(
            "{} meets the target of {}",
            judge.name(verdicts[0].candidate),
            judge.goal.percent()
        ),
        true => format!(
            "No policy here is shown to reach {} within the limits",
            judge.goal.percent()
        ),
    };
    findings
        .charts
        .push(chart::trade_off(&judge, &verdicts, title));
    findings.assumptions = sweep::rows::assumptions(grid);
    findings.assumptions.push(format!(
        "Searched: {} policies. Limits without an exact value are judged on their estimates.",
        text::count(space.len() as u64)
    ));
    Ok(findings)
}

/// The most trials for one estimate. Unless the user sets it, long tasks get fewer and targets of many nines more.
fn budget(grid: &Grid) -> u64 {
    let row = grid.first();
    if grid.is_given(&run::TRIALS) {
        return row.trials();
    }
    let resolving = (1000.0 / (1.0 - row.number(&TARGET))).clamp(row.trials() as f64, 1e8);
    (resolving * (5.0 / row.number(&task::STEPS)).min(1.0))
        .max(1000.0)
        .round() as u64
}

/// A policy key or a number of trials that is written down is fixed, so the record must leave out those left out.
fn record_only_what_was_given(findings: &mut Findings, grid: &Grid) {
    for key in policy::ALL
        .iter()
        .chain([&&run::TRIALS])
        .filter(|key| !grid.is_given(key))
    {
        if let Some(keys) = findings.scenario[&key.section.name()].as_object_mut() {
            keys.shift_remove(key.name);
        }
    }
}

fn conclude(findings: &mut Findings, verdict: &str, reason: String, choice: Option<Row>) {
    findings.goal_missed = choice.is_none();
    findings.headline = if choice.is_some() {
        reason.clone()
    } else {
        format!("The goal is {verdict}. {reason}")
    };
    findings.summarise("verdict", verdict);
    findings.summarise("reason", reason);
    findings.summary.insert(
        "policy".into(),
        json!(choice.map(|row| settings(row, policy::ALL))),
    );
}

/// The keys that set a row apart from the defaults, with values that the flags accept.
fn settings(row: Row, keys: &[&'static Key]) -> serde_json::Map<String, serde_json::Value> {
    let is_basic = |key| [&ATTEMPTS, &BASE_DELAY, &BACKOFF, &FACTOR, &JITTER].contains(&key);
    let telling = keys
        .iter()
        .filter(|&&key| key != &PRESET && (is_basic(key) || row.value(key) != default_value(key)));
    let value = |key: &Key| match row.value(key) {
        _ if key == &MAX_DELAY => json!(row.max_delay()),
        unlimited @ Value::Number(f64::INFINITY) => json!(key.write(unlimited)),
        value => json!(value),
    };
    telling.map(|key| (key.name.into(), value(key))).collect()
}

fn meets(
    findings: &mut Findings,
    judge: &Judge,
    choice: Verdict,
    runners_up: Vec<Verdict>,
    library: Option<&Library>,
) -> Result<Vec<(&'static str, Verdict)>> {
    let row = judge.space.row(choice.candidate);
    conclude(findings, "meets", judge.why_it_meets(&choice), Some(row));
    if judge.space.is_task {
        findings.summary.insert(
            "task".into(),
            TASK_CHOICES
                .iter()
                .map(|key| (key.name, json!(row.value(key))))
                .collect(),
        );
    }
    let fewer = choice.candidate.cap.checked_sub(1).map(|cap| {
        judge.reported(Candidate {
            cap,
            ..choice.candidate
        })
    });
    findings
        .remarks
        .extend(fewer.map(|fewer| judge.why_not_fewer(&fewer)));
    judge.add_load_and_margin(findings, &choice);
    if let Some(library) = library {
        let policy = row.policy()?;
        let mut export = export::export(library, &policy)?;
        findings.listing = Some(super::export::listing(&mut export, &policy));
        if !export.differences.is_empty() {
            findings.remarks.push(format!(
                "{} cannot keep to all of it. {}",
                library.name,
                export.differences.join(" ")
            ));
        }
    }
    let others = runners_up
        .into_iter()
        .map(|verdict| ("runner-up", verdict))
        .chain(fewer.map(|fewer| ("fewer", fewer)));
    Ok([("choice", choice)].into_iter().chain(others).collect())
}

fn table(judge: &Judge, roles: &[&str], verdicts: &[Verdict]) -> Table {
    let mut table = Table::of_inputs(
        &judge.space.grid,
        verdicts.iter().map(|verdict| verdict.row),
    );
    table.add(
        "role",
        "role",
        Unit::Plain,
        Role::Main,
        roles.iter().copied(),
    );
    let meets = verdicts
        .iter()
        .map(|verdict| verdict.standing == Standing::Reaches && judge.is_within_limits(verdict));
    table.add("meets", "meets", Unit::Plain, Role::Hidden, meets);
    Measured::add_columns(
        &mut table,
        &verdicts
            .iter()
            .map(|verdict| verdict.measured)
            .collect::<Vec<_>>(),
    );
    table.set_role(
        &[
            "success_independent",
            "gain",
            "gain_exact",
            "mean_wait_s",
            "time_p50_s",
            "time_p999_s",
        ],
        Role::Hidden,
    );
    table
}

fn caveats(judge: &Judge, first: &Verdict) -> impl Iterator<Item = String> {
    let (space, row) = (judge.space, judge.space.row(first.candidate));
    let moot = space.left_out.contains(&&BASE_DELAY)
        && space.delays_are_moot
        && row.limit(&ATTEMPTS) > 1.0;
    let base = match row.value(&BASE_DELAY) == default_value(&BASE_DELAY) {
        true => "the base stays at its default",
        false => "the base is the nearest to the default that the time limits allow",
    };
    let overruns = row
        .policy()
        .is_ok_and(|policy| policy.deadline.cutoff() > policy.deadline.limit);
    let caveats = [
        moot.then(|| format!("Failures are independent here, so the model cannot choose a delay: {base}. Describe the outages to have it chosen.")),
        judge.goal.assumes_max_wait.then(|| "No limit on time was given, so max_wait is 1m.".into()),
        overruns.then(|| "These figures end each request at the deadline, though the library may run past it.".into()),
    ];
    caveats.into_iter().flatten()
}
