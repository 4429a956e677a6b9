//! One row's services and calls, each as a table with its settings.

use crate::findings::table::{Role, Table, Unit};
use crate::findings::typed::{Cell, Count, Detail};
use crate::model::defences::BucketRule;
use crate::model::fleet::{Fleet, Tier};
use crate::scenario::value::Value;
use crate::study::capacity::row::CapacityRow;

pub fn of(row: &CapacityRow, fleet: &Fleet, place: &str) -> [Table; 2] {
    let mut services = Table::new(format!("Services{place}"), row.services.len());
    let stations = || fleet.stations.iter();
    let workers = stations()
        .zip(&row.services)
        .map(|(station, own)| station.server.workers.or(own.workers_needed));
    add_setting(
        &mut services,
        "service",
        Unit::Plain,
        stations().map(|own| own.name.into()),
    );
    add_setting(
        &mut services,
        "workers",
        Unit::Plain,
        workers.map(|own| Count::from(own).to_value()),
    );
    services.add_rows(row.services.iter().map(|own| &own.row), Detail::Full);

    let mut calls = Table::new(format!("Calls{place}"), row.system_calls.len());
    let timeout = |tier: &Tier| {
        Some(tier.policy.timeout)
            .filter(|own| own.is_finite())
            .into()
    };
    add_setting(
        &mut calls,
        "call",
        Unit::Plain,
        row.system_calls.iter().map(|own| own.name.as_str().into()),
    );
    add_setting(
        &mut calls,
        "attempts",
        Unit::Plain,
        fleet
            .callers()
            .map(|own| Count::from(own.policy.attempts).to_value()),
    );
    add_setting(
        &mut calls,
        "timeout",
        Unit::Seconds,
        fleet.callers().map(timeout),
    );
    if fleet.has_defences() {
        add_setting(
            &mut calls,
            "defences",
            Unit::Plain,
            fleet.callers().map(defences),
        );
    }
    calls.add_rows(row.system_calls.iter().map(|own| &own.row), Detail::Full);
    [services, calls]
}

fn add_setting(table: &mut Table, name: &str, unit: Unit, cells: impl Iterator<Item = Value>) {
    // Inputs show `none` and `unlimited`. A table that starts with them has them sorted.
    let role = if table.columns().is_empty() {
        Role::Main
    } else {
        Role::Input
    };
    table.add(name, name, unit, role, cells);
}

/// Those from a preset too.
fn defences(Tier { defences, .. }: &Tier) -> Value {
    let names = [
        defences.budget.map(|own| format!("budget {}", own.share)),
        defences
            .concurrent_budget
            .map(|own| format!("Envoy budget {}", own.share)),
        defences.bucket.map(|own| match own.rule {
            BucketRule::Aws => "AWS bucket".into(),
            BucketRule::Grpc => "gRPC bucket".into(),
        }),
        defences
            .breaker
            .map(|own| format!("breaker at {}", own.threshold)),
    ];
    let names: Vec<_> = names.into_iter().flatten().collect();
    (!names.is_empty()).then(|| names.join(", ")).into()
}
