//! `export`: a policy as configuration for a retry library.

use super::definition::Study;
use super::schedule::timetable::Timetable;
use crate::error::{Result, bail};
use crate::exact::schedule::call_range;
use crate::findings::table::Table;
use crate::findings::typed::Detail;
use crate::findings::{Findings, Listing};
use crate::libraries::export::{self, Export};
use crate::model::policy::Policy;
use crate::model::units::Seconds;
use crate::scenario::grid::Grid;
use crate::scenario::key::any_keys;
use crate::scenario::keys::{export::LIBRARY, policy, run};
use crate::scenario::uses::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "export",
        keys: &[policy::ALL, any_keys![LIBRARY]],
        operand: Some(&LIBRARY.any),
        ..Uses::NOTHING
    },
    question: "How do I write this policy for my retry library?",
    examples: &[
        "retrylab export tenacity --attempts 5 --base-delay 0.5s --max-delay 30s --jitter full",
        "retrylab export urllib3 --attempts 5 --idempotent",
        "retrylab export openai --preset openai --attempts 6",
    ],
    run: |grid, _| run(grid),
    rejoin: None,
};

fn run(grid: &Grid) -> Result<Findings> {
    let keys = grid.first();
    let library =
        export::library(keys.get(&LIBRARY)).map_err(|error| keys.blame(&LIBRARY, error))?;
    if let Some(list) = grid.lists().next() {
        bail!(
            "{} has {} values, but `export` writes one policy; give it one",
            list.slot.name(),
            list.values.len()
        );
    }

    let wanted = keys.policy()?;
    let mut export = export::export(library, &wanted)?;
    let listing = listing(&mut export, &wanted);
    let Export {
        version,
        policy,
        differences,
        cautions,
        ..
    } = export;

    let calls = call_range(&policy);
    let timetable = Timetable::new(policy, calls, keys.get(&run::SEED));
    let mut table = Table::new("", timetable.rows.len());
    table.add_rows(&timetable.rows, Detail::Full);

    let mut findings = Findings::new(grid, table);
    findings.headline = if differences.is_empty() {
        format!("{version} runs this policy exactly.")
    } else {
        format!("{version} cannot run this policy exactly; this is the nearest.")
    };
    findings.listing = Some(listing);
    findings.remarks = cautions;
    findings
        .assumptions
        .push("The rows are the schedule that the library will run.".into());

    let notes = differences
        .iter()
        .map(|difference| format!("{} differs. {difference}", library.name));
    findings.notes.extend(notes);
    if keys.get(&policy::ATTEMPTS) != wanted.attempts {
        findings.notes.push(format!(
            "attempts_limit lowers attempts to {}.",
            wanted.last_attempt()
        ));
    }

    findings.summarise("library", library.name);
    findings.summarise("exact", differences.is_empty());
    findings.summary.extend(timetable.summary());
    findings.summarise("asked_worst_wait_s", wanted.worst_case().wait);
    findings
        .summary
        .insert("differences".into(), differences.into());
    Ok(findings)
}

/// Adds the library's own worst case to the differences, if there are any, and writes the listing.
pub(super) fn listing(export: &mut Export, wanted: &Policy) -> Listing {
    if !export.differences.is_empty() {
        let asked = wanted.worst_case();
        let real = export.policy.worst_case();
        export
            .differences
            .push(contrast("Worst wait in all", real.wait, asked.wait));
        if real.time != asked.time {
            export
                .differences
                .push(contrast("Worst time", real.time, asked.time));
        }
    }

    Listing {
        language: export.language.into(),
        file_name: export.file_name.into(),
        text: export.text(),
    }
}

fn contrast(what: &str, real: Seconds, asked: Seconds) -> String {
    if real == asked {
        format!("{what}: {real}, as asked for.")
    } else {
        format!("{what}: {real}. Asked for: {asked}.")
    }
}
