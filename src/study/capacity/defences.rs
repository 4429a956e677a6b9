//! The usual defences, and the workers that a plan needs with each.

use super::row::CapacityRow;
use super::runner::FleetRunner;
use super::target::TargetRule;
use super::{plan, scale, sizes};
use crate::findings::Findings;
use crate::findings::chart::{Axis, Chart, Panel, Point, Scale, Series, Style};
use crate::findings::table::{Table, Unit};
use crate::findings::typed::{Detail, Heading, declare_row};
use crate::model::defences::{Breaker, BucketRule, Budget, ConcurrentBudget, Defences};
use crate::model::units::{Seconds, Share};
use crate::text::{self, count};
use rayon::prelude::*;

/// By this factor. An estimate that near to the confirmed plan does not beat it.
const MODELS_MAY_BE_OFF: f64 = 1.05;

pub struct UsualDefence {
    pub name: &'static str,
    pub flag: &'static str,
    pub defences: Defences,
}

declare_row! {
    /// A plan with one defence.
    #[derive(Debug, Clone)]
    pub struct DefenceRow(_rows) {
        /// Its name.
        defence: String = Heading::main("defence");
        /// `None` if no number meets the target.
        workers_needed: Option<u32> = Heading::main("workers");
        /// Whether any does.
        meets_target: bool = Heading::main("can meet the target");
        /// What sets it.
        flag: String = Heading::main("flag");
    }
}

/// Each with its keys at their defaults.
pub fn usual() -> [UsualDefence; 6] {
    let none = Defences::default();
    let budget = Some(Budget {
        share: Share(0.1),
        size: 10.0,
    });
    let concurrent_budget = Some(ConcurrentBudget {
        share: Share(0.2),
        least: 3,
    });
    let breaker = Some(Breaker {
        window: 20,
        least_calls: 20,
        threshold: Share(0.5),
        cooldown: Some(Seconds(5.0)),
    });
    let with_bucket = |rule: BucketRule| Defences {
        bucket: Some(rule.usual_bucket()),
        ..none
    };

    let all = [
        ("no defence", "", none),
        (
            "retry budget 10%",
            "--retry-budget 10%",
            Defences { budget, ..none },
        ),
        (
            "Envoy budget 20%",
            "--concurrent-retry-budget 20%",
            Defences {
                concurrent_budget,
                ..none
            },
        ),
        (
            "AWS bucket",
            "--token-bucket aws",
            with_bucket(BucketRule::Aws),
        ),
        (
            "gRPC bucket",
            "--token-bucket grpc",
            with_bucket(BucketRule::Grpc),
        ),
        (
            "breaker at 50%",
            "--breaker-threshold 50%",
            Defences { breaker, ..none },
        ),
    ];
    all.map(|(name, flag, defences)| UsualDefence {
        name,
        flag,
        defences,
    })
}

/// Adds a remark, a table and a chart, if the row's retries have trouble to meet.
pub fn compare(findings: &mut Findings, runner: &FleetRunner, row: &CapacityRow, rule: TargetRule) {
    let fleet = &runner.fleet;
    let has_trouble = fleet.trouble().is_some() || !fleet.is_steady();
    if !fleet.has_retries() || !has_trouble || row.workers_needed().is_none() {
        return;
    }

    let fraction = scale::fraction(fleet);
    let with = |usual: &UsualDefence| {
        let runner = runner.of(fleet.with_defences(usual.defences));
        let replicas =
            plan::fewest_roughly(&runner, rule.for_another(&runner, fraction), fraction)?;
        Some(sizes::sized(fleet, &replicas)?.planned_workers())
    };

    let row_of = |name: &str, flag: &str, workers_needed: Option<u32>| DefenceRow {
        defence: name.into(),
        workers_needed,
        meets_target: workers_needed.is_some(),
        flag: flag.into(),
    };
    let own_name = if fleet.has_defences() {
        "as given"
    } else {
        usual()[0].name
    };
    let mut rows = vec![row_of(own_name, "", row.workers_needed())];
    let others = usual()
        .into_par_iter()
        .filter(|own| fleet.with_defences(own.defences) != *fleet);
    rows.par_extend(others.map(|own| row_of(own.name, own.flag, with(&own))));
    rows.sort_by_key(|own| own.workers_needed.unwrap_or(u32::MAX));

    let mut evidence = "";
    if fraction.is_some() {
        let workers = |workers: Option<u32>| f64::from(workers.unwrap_or(0));
        if workers(rows[0].workers_needed) * MODELS_MAY_BE_OFF >= workers(row.workers_needed()) {
            rows.sort_by_key(|own| own.defence != own_name);
        }
        evidence = " The figures for other defences are estimates from smaller models. Before you rely \
                    on one, plan again with its flag.";
    }

    findings
        .remarks
        .insert(0, in_words(&rows, own_name) + evidence);
    findings.summarise("best_defence", rows[0].defence.as_str());
    findings.charts.insert(0, chart(&rows, own_name, evidence));

    let mut table = Table::new("The plan with each defence, in every client", rows.len());
    table.add_rows(&rows, Detail::Full);
    findings.extra_tables.push(table);
}

/// The fewest first.
fn in_words(rows: &[DefenceRow], own_name: &str) -> String {
    let (planned, missed) = rows.split_at(rows.partition_point(|row| row.meets_target));
    let with_workers = |row: &DefenceRow| {
        Some(format!(
            "{} ({})",
            count(row.workers_needed?.into()),
            row.defence
        ))
    };
    let others = planned
        .iter()
        .filter(|row| row.workers_needed > rows[0].workers_needed);

    let mut words = format!("{}.", winner(rows, own_name));
    let others = text::list(others.filter_map(with_workers), "and");
    if !others.is_empty() {
        words += &format!(" It takes more with the others: {others}.");
    }
    if !missed.is_empty() {
        let names = text::list(missed.iter().map(|row| &row.defence), "or");
        words += &format!(" With {names}, no number meets the target.");
    }
    words
}

/// Among equals the row as given stands first.
fn winner(rows: &[DefenceRow], own_name: &str) -> String {
    if rows[0].defence == own_name {
        return "No change of defence is shown to save workers".into();
    }

    let fewest = rows[0].workers_needed;
    let winners = rows.iter().filter(|row| row.workers_needed == fewest);
    format!(
        "The fewest workers are {}, with {}",
        count(fewest.unwrap_or(0).into()),
        text::list(winners.map(|row| &row.defence), "or")
    )
}

fn chart(rows: &[DefenceRow], own_name: &str, evidence: &str) -> Chart {
    let name = |row: &DefenceRow| match row.meets_target {
        true => row.defence.clone(),
        false => format!("{}: misses the target", row.defence),
    };
    let bar = |(place, row): (usize, &DefenceRow)| {
        Some(Point::new(row.workers_needed?.into(), place as f64))
    };
    let panel = Panel::new(
        Axis::new("Workers", Unit::Plain, Scale::FromZero),
        Axis::categories(rows.iter().map(name)),
        [Series::new(
            "",
            0,
            Style::Bars,
            rows.iter().enumerate().filter_map(bar),
        )],
    );

    let subtitle = format!("The workers that meet the target with each defence.{evidence}");
    Chart::new("defences", winner(rows, own_name), subtitle, vec![panel])
}
