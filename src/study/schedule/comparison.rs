//! Several policies' schedules, side by side.

use super::timetable::{self, Timetable};
use super::{charts, headline, remarks};
use crate::exact::bounds::WorstCase;
use crate::exact::schedule::CallRange;
use crate::findings::Findings;
use crate::findings::inputs::Inputs;
use crate::findings::results::{Entry, Results, extremes};
use crate::findings::table::{Role, Table, Unit};
use crate::scenario::grid::Grid;
use crate::study::per_attempt::SIDE_BY_SIDE;
use crate::text;
use serde_json::{Map, Value as Json};

const MOST_REMARKS: usize = 6;
/// The most policies that the summary lists one by one.
const MOST_SUMMARISED: usize = 1000;

pub fn add(findings: &mut Findings, grid: &Grid, timetables: &[Timetable]) {
    let policies = Results::new(grid, timetables.iter().collect());
    findings.headline = range_of_waits(&policies);
    findings.remarks = shared_remarks(&policies);
    findings
        .charts
        .push(charts::comparison(&policies, &findings.headline));
    findings
        .extra_tables
        .push(table(&policies.inputs, timetables));

    let record = |policy: Entry<&Timetable>| {
        let name = ("policy".into(), policy.name().into());
        Json::from_iter([name].into_iter().chain(policy.summary()))
    };
    findings.summary = bounds_of_all(timetables);
    findings.summary.insert(
        "policies".into(),
        policies.iter().take(MOST_SUMMARISED).map(record).collect(),
    );
}

fn range_of_waits(policies: &Results<&Timetable>) -> String {
    let by_wait = |policy: Entry<&Timetable>| Some(policy.worst.wait);
    let (least, most) = extremes(policies.iter(), by_wait).expect("a grid has a row");
    let shortest = least.worst.wait.to_string();
    let longest = most.worst.wait.to_string();

    if shortest == longest {
        format!(
            "All {} policies have a worst wait of {longest}.",
            text::count(policies.len() as u64)
        )
    } else {
        format!(
            "The worst wait runs from {shortest} ({}) to {longest} ({}).",
            least.name(),
            most.name()
        )
    }
}

fn table(inputs: &Inputs, timetables: &[Timetable]) -> Table {
    let all = || timetables.iter();
    let mut table = inputs.short_table(SIDE_BY_SIDE);
    table.add(
        "calls",
        "attempts made",
        Unit::Plain,
        Role::Main,
        all().map(headline::attempts),
    );
    table.add(
        "worst_wait_s",
        "worst wait",
        Unit::Seconds,
        Role::Main,
        all().map(|one| one.worst.wait),
    );
    table.add(
        "worst_time_s",
        "worst time",
        Unit::Seconds,
        Role::Main,
        all().map(|one| one.worst.time),
    );
    table.add(
        "first_waits",
        "waits",
        Unit::Plain,
        Role::Extra,
        all().map(first_waits),
    );
    table
}

/// `0s-1s, 0s-2s, 0s-4s, …`.
fn first_waits(timetable: &Timetable) -> String {
    const SHOWN: usize = 3;

    let retries = &timetable.rows[1..];
    let mut waits = Vec::new();
    for row in retries.iter().take(SHOWN) {
        let is_fixed = row.wait_min == row.wait_max;
        waits.push(if is_fixed {
            row.wait_min.to_string()
        } else {
            format!("{}-{}", row.wait_min, row.wait_max)
        });
    }
    if retries.len() > SHOWN {
        waits.push("…".into());
    }
    waits.join(", ")
}

fn bounds_of_all(timetables: &[Timetable]) -> Map<String, Json> {
    let mut worst = WorstCase::default();
    for one in timetables {
        worst.wait = worst.wait.max(one.worst.wait);
        worst.time = worst.time.max(one.worst.time);
    }

    let calls = CallRange {
        fewest: timetables
            .iter()
            .filter_map(|one| one.calls.fewest)
            .reduce(f64::min),
        most: timetables
            .iter()
            .map(|one| one.calls.most.unwrap_or(f64::INFINITY))
            .reduce(f64::max),
    };
    timetable::summary(worst, calls)
}

/// Each remark once, after the policies that it is about.
fn shared_remarks(policies: &Results<&Timetable>) -> Vec<String> {
    let mut found = Vec::<(String, Vec<Entry<&Timetable>>)>::new();
    for policy in policies.iter() {
        for remark in remarks::all(&policy) {
            match found.iter().position(|(known, _)| *known == remark) {
                Some(place) => found[place].1.push(policy),
                None if found.len() < MOST_REMARKS => found.push((remark, vec![policy])),
                None => {}
            }
        }
    }

    let with_names = |(remark, about): (String, Vec<Entry<&Timetable>>)| match about.len() {
        count if count == policies.len() => remark,
        ..=3 => {
            let names: Vec<_> = about.iter().map(|policy| policy.name()).collect();
            format!("With {}: {remark}", names.join("; "))
        }
        count => format!(
            "With {} and {} more: {remark}",
            about[0].name(),
            text::count(count as u64 - 1)
        ),
    };
    found.into_iter().map(with_names).collect()
}
