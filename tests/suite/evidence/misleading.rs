//! Logs that would mislead a plain fit, and those that must not be taken for such.

use super::logs::{Call, Moment, all_words, fit, log, run_on, with_outages};
use crate::support::{assert_near, first_cell, scenario};
use rayon::prelude::*;
use retrylab::Command::{Recommend, Sweep};
use retrylab::Findings;

fn service(fitted: &Findings, key: &str) -> f64 {
    fitted.scenario["service"][key].as_f64().unwrap()
}

#[test]
fn the_worse_half_is_judged_whichever_it_is() {
    for (half, is_worse) in [("second", true), ("first", false)] {
        let fitted = fit(&log(1, 20_000, |now| {
            let is_bad = (now.time > 10_000.0) == is_worse;
            now.call(
                if is_bad { 0.1 } else { 0.01 },
                if is_bad { 0.2 } else { 0.6 },
            )
        }));

        assert_near(service(&fitted, "failure_rate"), 0.1, 0.012);
        assert_near(service(&fitted, "latency"), 0.6, 0.02);
        assert_eq!(fitted.scenario["evidence"]["failures_from_half"], half);
        assert!(all_words(&fitted).contains("second half differs"));

        let findings = run_on(&fitted, Recommend, "target=99.5% trials=100k");
        assert_eq!(findings.summary["policy"]["attempts"], 3);
        assert!(all_words(&findings).contains("halves differ"));
    }
}

#[test]
fn an_incident_list_that_gets_worse_is_judged_on_its_second_half() {
    let mut list = String::from("start,end\n");
    for day in 0..400 {
        let start = 1_700_000_000 + day * 86_400;
        let length = (600 + day * 7919 % 1200) * if day < 200 { 1 } else { 4 };
        list += &format!("{start},{}\n", start + length);
    }
    let keys =
        scenario("file=list.csv outage_failure_rate=1").with_file("list.csv", list.as_bytes());

    let fitted = retrylab::Command::Fit.run(&keys).unwrap();
    assert_near(service(&fitted, "outage_length"), 4800.0, 100.0);
}

#[test]
fn steady_logs_seldom_raise_an_alarm() {
    let alarms = |answer: fn(&mut Moment) -> Call| {
        let fits = (0..100)
            .into_par_iter()
            .map(|seed| fit(&log(seed, 10_000, answer)));
        let summaries: Vec<_> = fits
            .map(|fitted| (fitted.summary, fitted.scenario))
            .collect();
        for (summary, scenario) in &summaries {
            assert!(summary["log_flaw"].is_null() && summary["slow_spell_share"].is_null());
            assert!(scenario["evidence"].get("some_outages_total").is_none());
        }
        summaries
            .iter()
            .filter(|(summary, _)| summary["halves_differ"] == true)
            .count()
    };

    // 2% of 100, and three standard errors.
    assert!(alarms(with_outages) <= 6);
    assert!(alarms(|now| now.call(0.05, 0.2)) <= 6);
    assert!(alarms(|now| now.call(if now.spell.is_some() { 0.6 } else { 0.02 }, 0.2)) <= 6);
}

/// The log of clients that make up to three attempts, a second apart, with every call or only the
/// last. One call in ten fails.
fn with_retries(first: u32, has_every_call: bool) -> String {
    let mut text = String::from("time,status,attempt\n");
    let mut request = 0;
    log(1, 3000, |now| {
        request += 5;
        for number in 0..3 {
            let Call { status, .. } = now.call(0.1, 0.2);
            let is_last = status == 200 || number == 2;
            if has_every_call || is_last {
                text += &format!(
                    "{},{status},{}\n",
                    1_700_000_000 + request + number,
                    first + number
                );
            }
            if is_last {
                break;
            }
        }
        now.call(0.0, 0.2)
    });
    text
}

#[test]
fn last_calls_are_not_fitted_as_calls() {
    for first in [0, 1] {
        let whole = fit(&with_retries(first, true));
        assert!(whole.summary["log_flaw"].is_null());
        assert_near(service(&whole, "failure_rate"), 0.1, 0.02);

        let text = with_retries(first, false);
        let fitted = fit(&text);
        assert_near(service(&fitted, "failure_rate"), 0.1, 0.02);
        let findings = run_on(&fitted, Recommend, "target=99% trials=100k");
        assert_eq!(findings.summary["verdict"], "inconclusive");
        assert!(findings.headline.contains("last call"));

        let history = scenario("history=log.csv").with_file("log.csv", text.as_bytes());
        assert!(
            Sweep
                .run(&history)
                .unwrap_err()
                .to_string()
                .contains("last call")
        );
    }
}

#[test]
fn failures_that_follow_the_load_get_no_pass() {
    // A token bucket of 4, which refills a little faster than the calls come, and answers 503.
    let mut tokens = 4.0_f64;
    let mut before = 0.0;
    let fitted = fit(&log(1, 5000, |now| {
        tokens = (tokens + 1.15 * (now.time - before)).min(4.0);
        before = now.time;
        let is_admitted = tokens >= 1.0;
        tokens -= f64::from(is_admitted);
        Call {
            status: if is_admitted { 200 } else { 503 },
            latency: 0.1,
        }
    }));

    assert_eq!(fitted.summary["log_flaw"], "follows-load");
    let findings = run_on(&fitted, Recommend, "target=50% trials=100k");
    assert_eq!(findings.summary["verdict"], "inconclusive");
    assert!(findings.headline.contains("follow the load"));
}

#[test]
fn a_load_that_follows_the_failures_is_no_rate_limit() {
    // Each failure is retried four times at once, and outages come like clockwork.
    let mut text = String::from("time,status\n");
    log(1, 20_000, |now| {
        for retry in 0..5 {
            let failure_rate = if now.time % 300.0 < 20.0 { 0.8 } else { 0.01 };
            let Call { status, .. } = now.call(failure_rate, 0.2);
            text += &format!(
                "{:.3},{status}\n",
                1.7e9 + now.time + 0.05 * f64::from(retry)
            );
            if status == 200 {
                break;
            }
        }
        now.call(0.0, 0.2)
    });
    assert!(fit(&text).summary["log_flaw"].is_null());
}

#[test]
fn outages_that_are_sometimes_total_are_not_counted_on_to_let_calls_through() {
    let fitted = fit(&log(1, 100_000, |now| match now.spell {
        Some(number) => now.call(if number % 4 == 0 { 1.0 } else { 0.6 }, 0.2),
        None => now.call(0.01, 0.2),
    }));

    // Twenty quick attempts fail in the total ones, which are 0.5% of the time.
    let findings = run_on(&fitted, Sweep, "attempts=20 base_delay=0 trials=1");
    assert!(first_cell(&findings, "logged_success_low") < 0.996);
}

#[test]
fn a_sparse_log_does_not_vouch_for_quick_retries() {
    let mut text = String::from("time,status\n");
    let mut probe = 0;
    log(1, 3000, |now| {
        probe += 30;
        let call = now.call(0.05, 0.2);
        text += &format!("{},{}\n", 1_700_000_000 + probe, call.status);
        call
    });

    let meets = |base| {
        let keys = format!("attempts=4 base_delay={base} target=99% trials=1");
        first_cell(&run_on(&fit(&text), Sweep, &keys), "chance_meets") >= 0.95
    };
    assert!(!meets(0.1) && meets(30.0));
}

#[test]
fn coarse_timestamps_do_not_hide_total_outages() {
    let text = log(1, 40_000, with_outages);
    for tick in [60, 3600] {
        let coarse = |row: &str| match row.split_once('.') {
            Some((second, rest)) => {
                let second: u64 = second.parse().unwrap();
                format!("{}{}\n", second / tick * tick, &rest[3..])
            }
            None => format!("{row}\n"),
        };
        let fitted = fit(&text.lines().map(coarse).collect::<String>());

        // Quick retries fail in the outages, which are 2% of the time.
        let findings = run_on(&fitted, Sweep, "attempts=6 base_delay=0.01 trials=1");
        assert!(
            first_cell(&findings, "logged_success_low") < 0.985,
            "{tick}"
        );
    }
}

#[test]
fn requests_that_fail_on_every_attempt_get_no_pass() {
    let mut text = String::from("time,status,attempt\n");
    log(1, 10_000, |now| {
        let failure_rate = if now.chance(0.01) { 1.0 } else { 0.02 };
        for attempt in 1..=3 {
            let Call { status, .. } = now.call(failure_rate, 0.2);
            text += &format!(
                "{:.3},{status},{attempt}\n",
                1.7e9 + now.time + 0.1 * f64::from(attempt)
            );
            if status == 200 {
                break;
            }
        }
        now.call(0.0, 0.2)
    });

    let findings = run_on(&fit(&text), Recommend, "target=99.9% trials=100k");
    assert_eq!(findings.summary["verdict"], "inconclusive");
    assert!(findings.headline.contains("own retries fail"));
}

#[test]
fn a_trend_is_followed_to_its_end() {
    let fitted = fit(&log(1, 80_000, |now| {
        now.call(0.02 + now.time / 400_000.0, 0.2)
    }));
    // The second half has 17%, and the last quarter 19.5%.
    assert!(service(&fitted, "failure_rate") > 0.185);
}

#[test]
fn outages_count_for_the_traffic_that_they_meet() {
    // One hour in four has ten times the calls, and all the outages: a fifth of that hour.
    let mut text = String::from("time,status\n");
    for second in 0..80 * 3600 {
        let is_peak = second / 3600 % 4 == 1;
        let status = if is_peak && second % 600 >= 480 {
            503
        } else {
            200
        };
        if is_peak || second % 10 == 0 {
            text += &format!("{},{status}\n", 1_700_000_000 + second);
        }
    }
    assert_near(
        service(&fit(&text), "outage_share"),
        0.2 * 10.0 / 13.0,
        0.02,
    );
}

#[test]
fn a_silence_is_no_evidence() {
    let rows =
        (0..2000).map(|row| format!("{},200\n", 1_700_000_000 + row + row / 1000 * 2_000_000));
    let fitted = fit(&format!("time,status\n{}", rows.collect::<String>()));
    assert_eq!(fitted.scenario["evidence"]["logged_span"], 1999.0);
}

#[test]
fn a_few_long_hints_are_kept_and_dates_are_read() {
    let mut text = String::from("time,status,retry_after\n");
    for row in 0..1000 {
        let answer = match row {
            // A minute after that row.
            0 => "429,\"Tue, 14 Nov 2023 22:14:20 GMT\"",
            _ if row % 50 == 0 => "429,1",
            _ => "200,",
        };
        text += &format!("{},{answer}\n", 1_700_000_000 + row);
    }
    let fitted = fit(&text);
    assert_eq!(service(&fitted, "retry_after"), 60.0);
    assert_eq!(service(&fitted, "retry_after_share"), 0.05);
}

#[test]
fn statuses_and_hints_are_written() {
    let mut text = String::from("time,status,Retry-After\n");
    for row in 0..1000 {
        let answer = match row % 100 {
            0 | 20 | 40 => "429,30",
            60 => "502,",
            80 => "ECONNRESET,",
            _ => "200,",
        };
        text += &format!("{},{answer}\n", 1_700_000_000 + row);
    }

    let fitted = fit(&text);
    let statuses = &fitted.scenario["service"]["failure_statuses"];
    assert_eq!(statuses, "429:60%,502:20%,connection-error:20%");
    assert_eq!(service(&fitted, "retry_after"), 30.0);
    assert_eq!(service(&fitted, "retry_after_share"), 0.75);

    let blocked = run_on(&fitted, Sweep, "retry_on=429 attempts=2 trials=1");
    assert_near(
        first_cell(&blocked, "failure_theory"),
        0.05 * (0.2 + 0.8 * 0.05),
        1e-9,
    );
}
