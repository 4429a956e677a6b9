//! Systems of services, against formulas and worked cases.

mod naive;
mod shortcuts;

use super::theory::erlang_b;
use super::{figure, from_toml};
use crate::support::{assert_near, assert_refused, column, stdout};
use retrylab::Command::{Capacity, Sweep};
use retrylab::rows::CapacityRow;
use retrylab::{Findings, Scenario};

const CHAIN: &str = "
    services.A = { latency = 0.01 }
    services.B = { latency = 0.05, workers = 4 }
    policy = { attempts = 3, base_delay = 0 }
    call = [{ to = 'A', timeout = 2 }, { from = 'A', to = 'B', timeout = 0.5 }]
    [fleet]
    rate = 50
    duration = 120
    exponential_latency = true
    spike_at = 30
    spike_length = 10
    spike_factor = 1.5";

fn with(text: &str, keys: &[(&str, &str)]) -> retrylab::Result<Findings> {
    let scenario = Scenario::from_toml(text)?;
    Capacity.run(
        &keys
            .iter()
            .fold(scenario, |all, (key, value)| all.with(key, value)),
    )
}

/// Within four standard errors, if the requests are independent.
#[track_caller]
fn assert_success(findings: &Findings, row: usize, want: f64) {
    let error = (want * (1.0 - want) / column(findings, "requests")[row]).sqrt();
    assert_near(column(findings, "success_rate")[row], want, 4.0 * error);
}

#[test]
fn all_of_a_fan_out_must_succeed_from_outside_and_inside() {
    let leaves = "services.leaf.failure_rate = 0.01\nfleet.rate = 5\nrun.runs = 10\n";
    let wide = "to = 'leaf', fan_out = 100, attempts = [1, 2]";
    for calls in [
        format!("call = [{{ {wide} }}]"),
        format!(
            "services.root = {{}}\ncall = [{{ to = 'root', attempts = 1 }}, {{ from = 'root', {wide} }}]"
        ),
    ] {
        let findings = from_toml(&format!("{leaves}{calls}"));
        assert_success(&findings, 0, 0.366032);
        assert_success(&findings, 1, 0.990049);
        assert_eq!(figure(&findings, "leaf.mean_calls"), 100.0);
    }
}

#[test]
fn a_worker_is_held_through_its_calls() {
    let findings = from_toml(
        "services.front = { latency = 0.2, workers = 10, queue = 0 }
         services.back.latency = 0.8
         policy.attempts = 1
         call = [{ to = 'front' }, { from = 'front', to = 'back' }]
         fleet = { rate = 8, duration = '1h' }
         run.runs = 10",
    );
    // Four standard errors of 288,000 requests whose losses come in bunches.
    assert_near(
        figure(&findings, "success_rate"),
        1.0 - erlang_b(8.0, 10),
        0.005,
    );
    assert_eq!(figure(&findings, "front.utilisation"), 0.8);
}

#[test]
fn a_failed_stage_skips_the_next_unless_it_is_optional() {
    let findings = from_toml(
        "services = { shop = {}, payment.failure_rate = 0.1, inventory.failure_rate = 0.2, ledger.failure_rate = 0.05 }
         call = [
             { to = 'shop', attempts = 1 },
             { from = 'shop', to = 'ledger', stage = 2, attempts = 3 },
             { from = 'shop', to = 'payment', stage = 1, attempts = 2 },
             { from = 'shop', to = 'inventory', stage = 1, attempts = 2, optional = true },
         ]
         fleet.rate = 20",
    );
    assert_success(&findings, 0, 0.98987625);
    // A request's calls to it have a variance of 0.066.
    assert_near(
        figure(&findings, "ledger.mean_calls"),
        1.041975,
        4.0 * (0.066_f64 / 6e5).sqrt(),
    );
}

#[test]
fn calls_without_a_stage_follow_one_another_and_times_add_exactly() {
    let text = "services = { a.latency = 0.1, b.latency = 0.2, c.latency = 0.3 }
        call = [{ to = 'a', attempts = 1, timeout = 0.6 }, { from = 'a', to = 'b' }, { from = 'a', to = 'c' }]
        fleet.rate = 5
        run.runs = 2";
    let findings = with(text, &[("a.c.stage", "1,2")]).unwrap();
    assert_eq!(column(&findings, "time_p99_s"), [0.4, 0.6]);
    assert_eq!(column(&findings, "success_rate"), [1.0, 1.0]);
}

#[test]
fn a_status_that_is_not_retried_passes_up() {
    let findings = from_toml(
        "services = { a = {}, b = { failure_rate = 1, failure_statuses = 404 } }
         call = [{ to = 'a' }, { from = 'a', to = 'b' }]
         fleet.rate = 5",
    );
    assert_eq!(
        ["blocked_rate", "b.mean_calls"].map(|name| figure(&findings, name)),
        [1.0, 1.0]
    );
}

#[test]
fn a_deadline_that_is_passed_on_stops_the_retries_and_the_work_beneath_it() {
    let text = "services = { a = {}, b = { latency = 1, failure_rate = 1 } }
        policy = { base_delay = 0, attempts = 5 }
        call = [{ to = 'a', attempts = 1, timeout = 2.5 }, { from = 'a', to = 'b' }]
        fleet.rate = 5
        run.runs = 10";
    let both = "false,true";
    let findings = with(
        text,
        &[
            ("outside.a.propagate_deadline", both),
            ("a.b.propagate_deadline", both),
        ],
    )
    .unwrap();
    assert_eq!(column(&findings, "b.mean_calls"), [5.0, 5.0, 3.0, 3.0]);

    let busy = column(&findings, "b.mean_busy_workers");
    assert_near(busy[3] / busy[2], 2.5 / 3.0, 0.002);
}

#[test]
fn limiting_the_middle_service_prevents_most_collapses() {
    let findings = with(CHAIN, &[("A.workers", "unlimited,32"), ("runs", "300")]).unwrap();
    // A plain simulation had 93 and 15 in 300 runs.
    for (ours, theirs) in column(&findings, "collapse_rate")
        .into_iter()
        .zip([0.31, 0.05])
    {
        assert_near(
            ours,
            theirs,
            3.0 * f64::sqrt(2.0 * theirs * (1.0 - theirs) / 300.0),
        );
    }
}

#[test]
fn the_answer_names_what_gives_way_where_load_multiplies_and_a_change_that_works() {
    let findings = from_toml(CHAIN);
    for words in [
        "first service to give way is B",
        "multiplies most from A to B",
    ] {
        assert!(findings.headline.contains(words), "{}", findings.headline);
    }
    let labels = findings.charts[0]
        .diagram
        .iter()
        .map(|own| (own.label.as_str(), own.is_marked));
    assert_eq!(
        Vec::from_iter(labels),
        [("outside", false), ("A", false), ("B", true)]
    );

    let change = findings.summary["best_change"].as_str().unwrap();
    let changed = with(CHAIN, &[change.split_once('=').unwrap()]).unwrap();
    assert!(figure(&changed, "success_low") > figure(&findings, "success_high"));
}

#[test]
fn a_collapse_by_slowdown_is_not_called_sound() {
    let findings = with(
        CHAIN,
        &[
            ("B.workers", "unlimited"),
            ("B.slowdown", "30ms"),
            ("duration", "60"),
            ("runs", "2"),
        ],
    )
    .unwrap();
    assert_eq!(figure(&findings, "collapse_rate"), 1.0);
    assert!(
        !findings.headline.contains("No service gives way"),
        "{}",
        findings.headline
    );
}

#[test]
fn no_changes_are_tried_on_a_system_that_is_large_and_has_no_smaller_model() {
    let findings = with(CHAIN, &[("rate", "5000"), ("runs", "1")]).unwrap();
    assert!(
        findings
            .notes
            .iter()
            .any(|note| note.starts_with("No change")),
        "{:?}",
        findings.notes
    );
    assert!(!findings.summary.contains_key("best_change"));
}

#[test]
fn a_plan_sizes_the_services_that_have_no_workers_and_none_can_spare_many() {
    let text = "services.a = { latency = 0.02 }
        services.b = { latency = 0.2, workers_per_replica = 4 }
        services.c = { latency = 0.05, workers = 30 }
        services.d = { latency = 0.05, workers = 'unlimited' }
        policy = { attempts = 2, base_delay = 0.1, timeout = 0.8 }
        call = [{ to = 'a', timeout = 1.5 }, { from = 'a', to = 'b' }, { from = 'a', to = 'c' }, { from = 'c', to = 'd' }]
        fleet = { rate = 50, duration = 60, exponential_latency = true }
        goal.target = 0.995
        run.runs = 8";
    let plan = from_toml(text);
    let [a, b, c, d] =
        ["a", "b", "c", "d"].map(|name| figure(&plan, &format!("{name}.workers_needed")));
    assert!(c.is_nan() && d.is_nan());
    assert_eq!(figure(&plan, "workers_needed"), a + b);
    assert_eq!(figure(&plan, "b.replicas_needed") * 4.0, b);

    let meets = |a: f64, b: f64| {
        let checked = with(
            text,
            &[("a.workers", &a.to_string()), ("b.workers", &b.to_string())],
        )
        .unwrap();
        checked.table.column("meets_target").unwrap().show(0)
    };
    assert_eq!(
        [meets(a, b), meets(a - 3.0, b), meets(a, b - 4.0)],
        ["true", "false", "false"]
    );
}

#[test]
fn there_is_no_plan_while_a_service_with_given_workers_is_overloaded() {
    let findings = from_toml(
        "services = { a.latency = 0.01, b = { latency = 0.1, workers = 5 } }
         call = [{ to = 'a' }, { from = 'a', to = 'b' }]
         fleet.rate = 50
         goal.target = 0.99
         run.runs = 4",
    );
    assert!(figure(&findings, "workers_needed").is_nan());
    assert!(
        findings.headline.contains("110% of the workers' time at b"),
        "{}",
        findings.headline
    );
}

#[test]
fn a_system_reruns_from_its_record_and_joins_from_shards() {
    let command = "capacity configs/checkout.toml --runs 2 --rate 10 --set payment.workers=2,9 \
                   --set checkout.payment.preset=botocore --set Checkout.Ledger.Attempts=1..2";
    super::assert_reruns_and_joins(command);
    assert!(stdout(command).contains("AWS bucket"));
}

#[test]
fn the_typed_row_has_each_service_and_call() {
    let rows: Vec<CapacityRow> = with(CHAIN, &[("runs", "2")]).unwrap().rows().unwrap();
    let services = rows[0].services.iter().map(|own| own.name.as_str());
    let calls = rows[0].system_calls.iter().map(|own| own.name.as_str());
    assert_eq!(
        Vec::from_iter(services.chain(calls)),
        ["A", "B", "outside.A", "A.B"]
    );
    assert_eq!(rows[0].services[1].utilisation, Some(0.625));
}

#[test]
fn a_bad_system_is_one_clear_error() {
    let chain = "{ to = 'a' }, { from = 'a', to = 'b' }";
    for (calls, words) in [
        (
            format!("{chain}, {{ from = 'b', to = 'a' }}"),
            "cycle, a → b → a",
        ),
        (
            format!("{chain}, {{ from = 'b', to = 'b' }}"),
            "cycle, b → b",
        ),
        (
            format!("{chain}, {{ from = 'b', to = 'payment' }}"),
            "unknown service payment",
        ),
        (
            format!("{chain}, {{ to = 'b' }}"),
            "exactly one [[call]] has no `from`",
        ),
        (format!("{chain}, {{ from = 'a' }}"), "needs `to`"),
        ("{ to = 'a' }".into(), "no request reaches b"),
        (
            "{ to = 'a', workers = 3 }, { from = 'a', to = 'b' }".into(),
            "workers belongs under",
        ),
        (
            "{ to = 'a', fan_out = 5000 }, { from = 'a', to = 'b', fan_out = 5000 }".into(),
            "lower a fan_out",
        ),
    ] {
        let text = format!("services = {{ a = {{}}, b = {{}} }}\nfleet.rate = 1\ncall = [{calls}]");
        let error = with(&text, &[]).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }

    let error = Sweep.run(&Scenario::from_toml(CHAIN).unwrap()).unwrap_err();
    assert!(error.to_string().contains("retrylab capacity"));
    for (flags, words) in [
        ("--set paymnt.workers=3", "did you mean payment.workers"),
        (
            "--set checkout.payment.attempts=0",
            "checkout.payment.attempts = 0",
        ),
        ("--set payment.workers", "checkout.workers=32"),
        ("--workers 9", "would change nothing"),
        ("--tiers 2", "no tiers"),
    ] {
        assert_refused(&format!("capacity configs/checkout.toml {flags}"), &[words]);
    }
}
