//! `export`: How do I write this policy for my retry library?

use super::schedule::plan::{self, Plan};
use super::{Study, per_attempt};
use crate::error::{Result, bail};
use crate::exact::bounds::{Calls, worst};
use crate::exact::schedule::counts;
use crate::findings::table::Table;
use crate::findings::{Findings, Listing};
use crate::libraries::export::{self, Export, Library};
use crate::model::policy::Policy;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::Uses;
use crate::scenario::keys::{export::LIBRARY, policy};
use crate::text::{self, duration};

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "export",
        keys: &[policy::ALL, &[&LIBRARY]],
        operand: Some(&LIBRARY),
        ..Uses::NOTHING
    },
    question: "How do I write this policy for my retry library?",
    examples: &[
        "retrylab export tenacity --attempts 5 --base-delay 0.5s --max-delay 30s --jitter full",
        "retrylab export urllib3 --attempts 5 --idempotent",
        "retrylab export openai --preset openai --attempts 6",
    ],
    run: |grid, _| write(grid),
    explain: None,
};

fn write(grid: &Grid) -> Result<Findings> {
    let row = grid.first();
    let library = export::library(row.text(&LIBRARY).unwrap_or_default())
        .map_err(|error| row.error(&LIBRARY, error))?;
    if let Some(list) = grid.lists().next() {
        bail!(
            "{} has {} values, but `export` writes one policy; give it one",
            list.slot.name(),
            list.values.len()
        );
    }
    let wanted = row.policy()?;
    let mut export = export::export(library, &wanted)?;
    export
        .differences
        .extend(lost_invitations(row, library, &export.policy)?);
    let listing = listing(&mut export, &wanted);

    let plan = Plan::new(export.policy.clone(), counts(&export.policy), row.seed());
    let mut table = Table::new("", plan.steps.len());
    plan::add_columns(&mut table, std::slice::from_ref(&plan));
    let mut findings = Findings::new(grid, table);
    findings.headline = match export.differences.is_empty() {
        true => format!("{} runs this policy exactly.", export.version),
        false => format!(
            "{} cannot run this policy exactly; this is the nearest.",
            export.version
        ),
    };
    findings.summarise("library", library.name);
    findings.summarise("exact", export.differences.is_empty());
    findings.summary.extend(plan.summary());
    findings.summarise("asked_worst_wait_s", worst(&wanted, Calls::ANY).wait);
    findings
        .summary
        .insert("differences".into(), export.differences.clone().into());
    findings.notes.extend(
        export
            .differences
            .iter()
            .map(|difference| format!("{} differs. {difference}", library.name)),
    );
    findings.notes.extend(lowered_attempts(grid, &wanted));
    findings.remarks = export.cautions;
    findings
        .assumptions
        .push("The rows are the schedule that the library will run.".into());
    findings.listing = Some(listing);
    Ok(findings)
}

/// Adds the library's own worst case to the differences, if there are any, and writes the listing.
pub(super) fn listing(export: &mut Export, wanted: &Policy) -> Listing {
    if !export.differences.is_empty() {
        let [asked, real] = [wanted, &export.policy].map(|policy| worst(policy, Calls::ANY));
        let contrast = |what: &str, real: f64, asked: f64| match real == asked {
            true => format!("{what}: {}, as asked for.", duration(real)),
            false => format!(
                "{what}: {}. Asked for: {}.",
                duration(real),
                duration(asked)
            ),
        };
        export
            .differences
            .push(contrast("Worst wait in all", real.wait, asked.wait));
        export.differences.extend(
            (real.time != asked.time).then(|| contrast("Worst time", real.time, asked.time)),
        );
    }
    Listing {
        language: export.language.into(),
        file_name: export.file_name.into(),
        text: export.text(),
    }
}

fn lost_invitations(row: Row, library: &Library, real: &Policy) -> Result<Option<String>> {
    let is_kept = |status: &u16| {
        real.retry_on.contains(*status) || library.retried_with_a_hint().contains(status)
    };
    let lost = text::list(
        per_attempt::retried_with_a_hint(row)?
            .iter()
            .filter(|status| !is_kept(status)),
        "or",
    );
    Ok((!lost.is_empty())
        .then(|| format!("Statuses: it does not retry {lost}, even with a Retry-After.")))
}

fn lowered_attempts(grid: &Grid, wanted: &Policy) -> Option<String> {
    let is_lowered =
        grid.first().limit(&policy::ATTEMPTS) > grid.first().limit(&policy::ATTEMPTS_LIMIT);
    is_lowered.then(|| {
        format!(
            "attempts_limit lowers attempts to {}.",
            wanted.last_attempt()
        )
    })
}
