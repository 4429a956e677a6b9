//! Latency as it was seen, in a fit and in a history.

use super::logs::{Call, Moment, all_words, fit, log, run_on, with_outages};
use crate::support::{assert_near, first_cell, run, scenario};
use retrylab::Command::Sweep;
use retrylab::Findings;

const POLICY: &str = "timeout=2 attempts=3 base_delay=0.5 trials=200k";

fn replay(log: &str, keys: &str) -> retrylab::Result<Findings> {
    let scenario = scenario(keys).with("history", "log.csv");
    Sweep.run(&scenario.with_file("log.csv", log.as_bytes()))
}

fn failure(findings: &Findings) -> f64 {
    1.0 - first_cell(findings, "success_rate")
}

fn slow_in_spells(now: &mut Moment) -> Call {
    let median = if now.spell.is_some() { 8.0 } else { 0.2 };
    now.call(0.01, median)
}

#[test]
fn a_log_normal_needs_no_more_percentiles_and_has_no_slow_spells() {
    for seed in 0..10 {
        let fitted = fit(&log(seed, 10_000, |now| now.call(0.01, 0.2)));
        let service = fitted.scenario["service"].as_object().unwrap();
        let keys = ["failure_rate", "failure_statuses", "latency", "latency_p99"];
        assert!(service.keys().eq(keys), "{service:?}");
    }
}

#[test]
fn two_humps_keep_their_share_of_timeouts() {
    let fitted = fit(&log(1, 20_000, |now| {
        let median = if now.chance(0.1) { 5.0 } else { 0.2 };
        now.call(0.0, median)
    }));

    // Four standard errors, and the 5% that the shape may be off.
    for (timeout, share) in [(0.2, 0.55), (1.0, 0.1), (2.0, 0.1), (5.0, 0.05)] {
        let findings = run_on(
            &fitted,
            Sweep,
            &format!("timeout={timeout} attempts=1 trials=1"),
        );
        assert_near(
            first_cell(&findings, "failure_theory"),
            share,
            0.008 + 0.05 * share,
        );
    }

    let flat = run_on(
        &fitted,
        Sweep,
        "latency=0.1 latency_p99=0.1 timeout=1 attempts=1 trials=1",
    );
    assert_eq!(first_cell(&flat, "timeout_share"), 0.0);
}

#[test]
fn a_slow_spell_is_an_outage_to_a_client_with_a_timeout() {
    let text = log(1, 200_000, slow_in_spells);
    // The third call starts 5.5 s after the first. 200 spells give their share to ±10%.
    let want = 0.02 * (-5.5_f64 / 20.0).exp();

    let fitted = fit(&text);
    assert!(all_words(&fitted).contains("Slow calls come in spells"));
    assert_near(failure(&run_on(&fitted, Sweep, POLICY)) / want, 1.0, 0.3);
    assert_near(failure(&replay(&text, POLICY).unwrap()) / want, 1.0, 0.3);

    let patient = format!("{POLICY} timeout=none");
    assert!(failure(&run_on(&fitted, Sweep, &patient)) < 1e-4);
    assert!(failure(&replay(&text, &patient).unwrap()) < 1e-4);
}

#[test]
fn calls_that_slow_down_in_an_outage_do_so_in_the_fit() {
    let fitted = fit(&log(1, 50_000, |now| match now.spell {
        Some(_) => now.call(0.5, 8.0),
        None => now.call(0.01, 0.2),
    }));
    let service = |key: &str| fitted.scenario["service"][key].as_f64().unwrap();

    assert_near(service("outage_latency"), 8.0, 0.4);
    assert_near(service("outage_failure_rate"), 0.5, 0.07);
    assert_near(service("latency_p99"), 0.402, 0.02);
}

#[test]
fn slow_spells_beside_outages_count_in_the_range() {
    let fitted = fit(&log(1, 200_000, |now| match now.spell {
        Some(number) if number % 4 == 0 => with_outages(now),
        Some(_) | None => slow_in_spells(now),
    }));
    let worst = |keys: &str| 1.0 - first_cell(&run_on(&fitted, Sweep, keys), "logged_success_low");

    // A quarter of the spells defeat any client, and all of them one with a timeout.
    assert!((0.015..0.03).contains(&worst(POLICY)));
    assert!((0.004..0.01).contains(&worst(&format!("{POLICY} timeout=none"))));
}

#[test]
fn failures_keep_their_share_of_slow_ones() {
    let text = log(1, 40_000, |now| {
        let latency = if now.chance(0.4) { 30.0 } else { 0.01 };
        match now.call(0.05, 0.2) {
            Call { status: 503, .. } => Call {
                status: 504,
                latency,
            },
            success => success,
        }
    });

    // Without a timeout a slow failure ends the request: 2% of first calls, and a few retries.
    let keys = "attempts=3 deadline=10 trials=200k";
    assert_near(failure(&run_on(&fit(&text), Sweep, keys)), 0.0206, 0.003);
    assert_near(failure(&replay(&text, keys).unwrap()), 0.0206, 0.003);
}

#[test]
fn rows_that_are_stamped_at_their_end_give_the_same_spells() {
    let by_starts = log(1, 50_000, slow_in_spells);
    let at_its_end = |row: &str| {
        let (time, rest) = row.split_once(',').unwrap();
        let latency: f64 = rest.split_once(',').unwrap().1.parse().unwrap();
        format!("{:.4},{rest}\n", time.parse::<f64>().unwrap() + latency)
    };
    let mut rows: Vec<_> = by_starts.lines().skip(1).map(at_its_end).collect();
    rows.sort();

    let fits = [
        by_starts,
        format!("timestamp,status,latency_s\n{}", rows.concat()),
    ]
    .map(|text| fit(&text));
    let [starts, ends] = fits
        .each_ref()
        .map(|one| failure(&run_on(one, Sweep, POLICY)));
    assert_near(ends / starts, 1.0, 0.02);
    assert_eq!(
        fits.map(|one| one.notes.concat().contains("stamped")),
        [false, true]
    );
}

#[test]
fn a_history_has_its_latencies_unless_others_are_given() {
    let keys = "history=configs/requests.csv timeout=0.1 attempts=5 base_delay=5 deadline=120 \
        trials=100k";
    assert_near(first_cell(&run(Sweep, keys), "success_rate"), 0.4, 0.03);
    assert!(first_cell(&run(Sweep, &format!("{keys} latency=0.05")), "success_rate") > 0.99);
}

#[test]
fn a_latency_without_a_unit_is_refused_where_it_would_matter() {
    let text = log(1, 100, with_outages).replace("latency_s", "latency");
    assert!(replay(&text, "trials=1").is_ok());
    assert!(replay(&text, "trials=1 timeout=1 latency=0.2").is_ok());

    let error = replay(&text, "trials=1 timeout=1").unwrap_err().to_string();
    assert!(
        error.contains("no unit") && !error.contains("--"),
        "{error}"
    );
}

#[test]
fn the_single_failures_of_a_sparse_history_are_no_outages() {
    let mut text = String::from("time,status\n");
    for (probe, row) in log(1, 3000, |now| now.call(0.1, 0.2))
        .lines()
        .skip(1)
        .enumerate()
    {
        text += &format!(
            "{},{}\n",
            1_700_000_000 + 30 * probe,
            row.split(',').nth(1).unwrap()
        );
    }
    assert_near(
        failure(&replay(&text, "attempts=3").unwrap()),
        0.001,
        0.0005,
    );
}
