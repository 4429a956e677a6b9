//! A rate limit: what it admits, how `fit` finds it, and what `recommend` makes of it.

use crate::evidence::logs::{Call, Moment, fit, log, run_on};
use crate::support::{assert_near, assert_refused, column, first_cell, run};
use retrylab::Command::{Capacity, Recommend};
use statrs::distribution::{Discrete, Poisson};

/// A token bucket in front of a service that fails by chance.
fn bucket(rate: f64, burst: f64, failure_rate: f64) -> impl FnMut(&mut Moment) -> Call {
    let (mut tokens, mut before) = (burst, 0.0);
    move |now| {
        tokens = (tokens + rate * (now.time - before)).min(burst);
        before = now.time;
        if tokens < 1.0 {
            return throttled();
        }
        tokens -= 1.0;
        now.call(failure_rate, 0.1)
    }
}

fn throttled() -> Call {
    Call {
        status: 429,
        latency: 0.002,
    }
}

/// Within four of the row's standard errors, and a reference's rounding.
fn assert_success(findings: &retrylab::Findings, row: usize, want: f64) {
    let [low, got, high] =
        ["success_low", "success_rate", "success_high"].map(|name| column(findings, name)[row]);
    assert!(high - low < 0.01);
    assert_near(got, want, high - low + 5e-5);
}

#[test]
fn a_bucket_of_one_loses_as_erlang_says() {
    // It is one server that is busy for 1/20 s after each call.
    let findings = run(Capacity, "rate=10 rate_limit=20/s rate_burst=1 attempts=1");
    assert_success(&findings, 0, 1.0 / 1.5);
}

#[test]
fn a_window_admits_the_first_of_a_poisson_count() {
    let keys = "rate=9 rate_limit=10/s rate_limit_rule=window attempts=1";
    let counts = Poisson::new(9.0).unwrap();
    let admitted: f64 = (0..100).map(|n| counts.pmf(n) * n.min(10) as f64).sum();
    assert_success(&run(Capacity, keys), 0, admitted / 9.0);
}

#[test]
fn retries_count_against_the_limit() {
    // The values are from a separate simulation.
    let keys = "rate=19 rate_limit=20/s rate_burst=6 base_delay=0.2 max_delay=1 jitter=equal";
    let findings = run(Capacity, &format!("{keys} attempts=1,3"));
    assert_success(&findings, 0, 0.9352);
    assert_success(&findings, 1, 0.9689);

    let findings = run(Recommend, &format!("{keys} attempts=3 target=99.9%"));
    assert_eq!(findings.summary["verdict"], "infeasible");
    assert_success(&findings, 0, 0.9689);
    assert_near(first_cell(&findings, "mean_calls"), 1.245, 0.01);
}

#[test]
fn above_the_limit_no_policy_helps() {
    let findings = run(Recommend, "rate=25 rate_limit=20/s target=99% deadline=10");
    assert_eq!(findings.summary["verdict"], "infeasible");
    assert_eq!(findings.summary["success_ceiling"], 0.8);
    assert!(findings.headline.contains("no policy can help"));

    // However well runs do that never empty the bucket.
    let findings = run(Capacity, "rate=1 rate_limit=1000/h");
    assert!(findings.headline.contains("at most 27.78% get through"));
}

#[test]
fn the_margin_of_a_low_target_lies_above_the_limit() {
    let findings = run(Recommend, "rate=30 rate_limit=20/s target=50% attempts=1");
    assert_near(findings.summary["margin_rate"].as_f64().unwrap(), 40.0, 2.0);
}

#[test]
fn a_short_run_still_counts_the_backlog_after_an_outage() {
    let service = "rate=19 rate_limit=20/s rate_burst=6 outage_share=1% outage_length=10";
    let keys = format!("{service} attempts=30 base_delay=1 max_delay=1 jitter=full target=99.9%");
    let [short, long] =
        ["2k", "4M"].map(|trials| run(Recommend, &format!("{keys} trials={trials}")));
    assert!(first_cell(&short, "success_low") <= first_cell(&long, "success_high"));
}

#[test]
fn the_backlog_after_busy_hours_counts_as_that_after_an_incident_does() {
    let limit = "rate=19.95 rate_limit=20/s rate_burst=6";
    let keys = format!("{limit} attempts=30 base_delay=1 max_delay=1 jitter=full deadline=30");
    let busy = "busy_hours=09:00-09:10 busy_failure_rate=100% target=99.5%";
    let incident = "incident_at=1h incident_length=10m duration=1d runs=1";

    let judged = run(Recommend, &format!("{keys} {busy}"));
    let played = run(Capacity, &format!("{keys} {incident}"));
    assert!(first_cell(&played, "success_rate") < 0.99);
    assert!(first_cell(&judged, "success_low") < 0.99);
}

#[test]
fn a_limit_needs_a_load() {
    assert_refused("recommend --rate-limit 20/s --target 99%", &["rate"]);
    assert_refused("capacity --rate 5 --rate-limit fast", &["20/s"]);
}

#[test]
fn fit_finds_a_bucket_and_keeps_other_failures_apart() {
    for (rate, burst) in [
        (1.15, 4.0),
        (1.05, 20.0),
        (0.5, 10.0),
        (0.33, 6.0),
        (2.0, 2.0),
    ] {
        let fitted = fit(&log(1, 10_000, bucket(rate, burst, 0.05)));
        let figure = |name: &str| fitted.summary[name].as_f64().unwrap();

        assert_near(figure("rate_limit_per_s") / rate, 1.0, 0.05);
        assert_near(figure("rate_burst"), burst, 2.0);
        // Four standard errors, of 10,000 requests and of at least 3,300 admitted.
        assert_near(figure("rate"), 1.0, 0.04);
        assert_near(figure("failure_rate"), 0.05, 0.0152);
        assert_eq!(fitted.scenario["service"].get("outage_share"), None);
    }
}

#[test]
fn fit_finds_a_window() {
    let (mut window, mut count) = (0.0, 0);
    let fitted = fit(&log(1, 10_000, |now| {
        let current = (now.time / 60.0).floor();
        count = if current == window { count + 1 } else { 1 };
        window = current;
        if count > 60 {
            throttled()
        } else {
            now.call(0.0, 0.1)
        }
    }));
    assert_eq!(fitted.summary["rate_limit_rule"], "window");
    assert_eq!(fitted.summary["rate_limit_per_s"], 1.0);
}

#[test]
fn fit_invents_no_limit_for_chance_or_outages() {
    for seed in 0..5 {
        for [calm, in_spells] in [[0.01, 0.01], [0.3, 0.3], [0.0, 1.0]] {
            let fitted = fit(&log(seed, 5000, |now| {
                let chance = now.spell.map_or(calm, |_| in_spells);
                if now.chance(chance) {
                    throttled()
                } else {
                    now.call(0.0, 0.1)
                }
            }));
            assert!(fitted.summary["rate_limit_per_s"].is_null(), "seed {seed}");
        }
    }
}

#[test]
fn a_fitted_limit_is_judged_under_its_load() {
    let fitted = fit(&log(1, 10_000, bucket(1.05, 4.0, 0.0)));
    // Retries that come at once meet the same empty bucket.
    let policy = "attempts=5 base_delay=1ms max_delay=1ms jitter=none";
    let findings = run_on(&fitted, Recommend, &format!("{policy} target=99%"));
    assert_eq!(findings.summary["verdict"], "infeasible");
    assert!(first_cell(&findings, "success_rate") < 0.95);
}

#[test]
fn fit_invents_no_window_for_429s_that_come_by_the_clock() {
    let fitted = fit(&log(1, 10_000, |now| match now.time % 60.0 > 40.0 {
        true => throttled(),
        false => now.call(0.0, 0.1),
    }));
    assert!(fitted.summary["rate_limit_per_s"].is_null());
}

#[test]
fn fit_finds_a_limit_in_rows_stamped_at_their_ends() {
    let mut service = bucket(1.1, 6.0, 0.0);
    let mut text = String::from("timestamp,status,latency_s\n");
    log(1, 10_000, |now| {
        let Call { status, latency } = service(now);
        let latency = latency * 400.0;
        text += &format!("{:.3},{status},{latency:.3}\n", 1.7e9 + now.time + latency);
        throttled()
    });
    assert_near(
        fit(&text).summary["rate_limit_per_s"].as_f64().unwrap(),
        1.1,
        0.055,
    );
}

#[test]
fn of_a_limit_that_changed_fit_takes_the_later() {
    let mut services = [bucket(1.2, 6.0, 0.0), bucket(0.6, 6.0, 0.0)];
    let fitted = fit(&log(1, 10_000, |now| {
        services[usize::from(now.time > 5000.0)](now)
    }));
    assert_near(
        fitted.summary["rate_limit_per_s"].as_f64().unwrap(),
        0.6,
        0.03,
    );
}
