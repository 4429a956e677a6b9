//! The engine beside the simulator without shortcuts: on tiers, and on random systems.

use super::naive::{BASE_DELAY, Call, Counts, DURATION, INCIDENT, RATE, Run, Service, System};
use crate::capacity::{figure, from_toml};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use retrylab::Findings;

const RUNS: u64 = 40;

fn or_none<T: ToString>(value: Option<T>, none: &str) -> String {
    value.map_or(none.into(), |value| value.to_string())
}

fn shared_keys() -> String {
    format!(
        "policy = {{ base_delay = {BASE_DELAY}, jitter = 'full' }}\nrun.runs = {RUNS}\n\
         [fleet]\nrate = {RATE}\nduration = {DURATION}\nexponential_latency = true\n"
    )
}

fn server_keys(own: &Service) -> String {
    let incident = format!(
        "incident_at = {}\nincident_length = {}\nincident_workers_lost = 0.5\nincident_latency_factor = 2\n",
        INCIDENT.start,
        INCIDENT.end - INCIDENT.start
    );
    format!(
        "workers = '{}'\nqueue = '{}'\nqueue_order = '{}'\ndrop_abandoned = {}\n{}",
        or_none(own.workers, "unlimited"),
        or_none(own.queue, "unlimited"),
        if own.is_lifo { "lifo" } else { "fifo" },
        own.drops_abandoned,
        if own.has_incident { &incident } else { "" }
    )
}

fn service_keys(own: &Service) -> String {
    format!(
        "latency = {}\nfailure_rate = {}\n",
        own.latency, own.failure_rate
    )
}

fn client_keys(own: &Call) -> String {
    let budget = or_none(own.budget, "none");
    format!(
        "attempts = {}\ntimeout = {}\nretry_budget = '{budget}'\n",
        own.attempts, own.timeout
    )
}

fn as_system(system: &System) -> String {
    let mut text = shared_keys();
    for (index, own) in system.services.iter().enumerate() {
        text += &format!(
            "[services.s{index}]\n{}{}",
            service_keys(own),
            server_keys(own)
        );
    }
    for own in &system.calls {
        text += &format!(
            "[[call]]\n{}to = 's{}'\nstage = {}\nfan_out = {}\noptional = {}\npropagate_deadline = {}\n{}",
            or_none(own.from.map(|from| format!("from = 's{from}'\n")), ""),
            own.to,
            own.stage,
            own.fan_out,
            own.is_optional,
            own.propagates,
            client_keys(own)
        );
    }
    text
}

/// For a chain whose services but the last do nothing of their own.
fn as_tiers(system: &System) -> String {
    let last = system.services.last().unwrap();
    let tiers = system
        .calls
        .iter()
        .map(|own| format!("[[tier]]\n{}", client_keys(own)));
    format!(
        "{}{}[service]\n{}{}",
        shared_keys(),
        server_keys(last),
        service_keys(last),
        String::from_iter(tiers)
    )
}

/// `calls` names the columns that count the calls at some services.
fn assert_agrees(system: &System, findings: &Findings, calls: &[(String, usize)]) {
    let runs: Vec<_> = (0..RUNS).map(|seed| Run::play(system, seed)).collect();
    let compare = |name: &str, count: &dyn Fn(&Counts) -> f64| {
        let all = |count: &dyn Fn(&Counts) -> f64| runs.iter().map(count).sum::<f64>();
        let requests = all(&|run| run.requests);
        let mean = all(count) / requests;
        let error = all(&|run| (count(run) - mean * run.requests).powi(2)).sqrt() / requests;

        // Both sides err, and a few rare events can be all the difference.
        let ours = figure(findings, name);
        let allowed = 4.5 * f64::sqrt(2.0) * error + 6.0 / requests;
        assert!(
            (ours - mean).abs() < allowed,
            "{system:#?}: {name} is {ours}, not {mean} ± {error}"
        );
    };

    compare("success_rate", &|run| run.successes);
    compare("mean_time_s", &|run| run.time);
    for (name, service) in calls {
        compare(name, &|run| run.calls[*service]);
    }
    assert_eq!(figure(findings, "unfinished_rate"), 0.0);
}

fn random_service(rng: &mut ChaCha8Rng) -> Service {
    let workers = rng.random_bool(0.75).then(|| rng.random_range(2..16));
    Service {
        latency: rng.random_range(0.01..0.12),
        failure_rate: [0.0, 0.05, 0.25][rng.random_range(0..3)],
        workers,
        queue: rng.random_bool(0.5).then(|| rng.random_range(0..20)),
        is_lifo: rng.random_bool(0.25),
        drops_abandoned: rng.random_bool(0.3),
        has_incident: rng.random_bool(0.25),
    }
}

fn random_client(rng: &mut ChaCha8Rng, from: Option<usize>, to: usize) -> Call {
    Call {
        from,
        to,
        fan_out: 1,
        attempts: rng.random_range(1..4),
        timeout: rng.random_range(0.15..1.5),
        budget: rng.random_bool(0.2).then_some(0.25),
        ..Call::default()
    }
}

#[test]
fn random_tiers_agree() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..16 {
        let tiers = rng.random_range(1..4);
        let mut services = vec![Service::default(); tiers];
        services[tiers - 1] = Service {
            latency: 0.2,
            ..random_service(&mut rng)
        };
        let calls = (0..tiers).map(|tier| random_client(&mut rng, tier.checked_sub(1), tier));
        let system = System {
            services,
            calls: calls.collect(),
        };

        let column = [("mean_calls".into(), tiers - 1)];
        assert_agrees(&system, &from_toml(&as_tiers(&system)), &column);
    }
}

#[test]
fn random_systems_agree() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..40 {
        let count = rng.random_range(1..6);
        let services = (0..count).map(|_| random_service(&mut rng)).collect();
        let mut calls = vec![random_client(&mut rng, None, 0)];
        calls[0].propagates = rng.random_bool(0.4);

        // Each service has a caller, and the last sometimes two.
        let second = (count > 1 && rng.random_bool(0.5)).then_some(count - 1);
        for to in (1..count).chain(second) {
            let from = rng.random_range(0..to);
            calls.push(Call {
                stage: rng.random_range(1..3),
                fan_out: if rng.random_bool(0.25) { 2 } else { 1 },
                is_optional: rng.random_bool(0.25),
                propagates: rng.random_bool(0.4),
                ..random_client(&mut rng, Some(from), to)
            });
        }

        let system = System { services, calls };
        let columns: Vec<_> = (0..count)
            .map(|index| (format!("s{index}.mean_calls"), index))
            .collect();
        assert_agrees(&system, &from_toml(&as_system(&system)), &columns);
    }
}
