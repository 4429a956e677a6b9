//! A verdict claims no more than the log behind it.

mod latency;
pub mod logs;
mod misleading;

use crate::support::{assert_near, assert_refused, column, first_cell, run};
use logs::{all_words, fit, log, run_on, with_outages};
use rayon::prelude::*;
use retrylab::Command::{Recommend, Sweep};
use statrs::distribution::{Beta, ContinuousCDF, Gamma};

const GOAL: &str = "target=99.5% deadline=120 timeout=none trials=100k";

fn chance(findings: &retrylab::Findings) -> f64 {
    findings.summary["chance_meets"].as_f64().unwrap()
}

#[test]
fn a_short_clean_log_does_not_vouch_for_five_nines() {
    let fitted = fit(&log(1, 200, |now| now.call(0.0, 0.2)));
    let findings = run_on(&fitted, Recommend, "target=99.999% export=tenacity");

    assert_eq!(findings.summary["verdict"], "inconclusive");
    assert!(findings.goal_missed && findings.listing.is_some());
    // The rate may be 1%, which takes three attempts.
    assert_eq!(findings.summary["policy"]["attempts"], 3);
    // By the rule of three, it takes of the order of 300,000 calls.
    assert_eq!(findings.summary["log_needed"], 1000.0);

    let words = all_words(&findings);
    assert!(
        !words.contains("exact") && !words.contains("100%"),
        "{words}"
    );
    assert!(words.contains("cannot show outages rarer than one every"));
}

#[test]
fn the_chance_for_a_failure_rate_is_that_of_its_posterior() {
    let posterior = Beta::new(50.5, 950.5).unwrap();
    for (attempts, allowed) in [(1, 0.045_f64), (1, 0.06), (2, 0.0035), (3, 0.00025)] {
        let keys = format!("failure_rate=5% logged_calls=1000 attempts={attempts} trials=1");
        let findings = run(Sweep, &format!("{keys} target={}", 1.0 - allowed));
        let want = posterior.cdf(allowed.powf(1.0 / f64::from(attempts)));
        assert_near(first_cell(&findings, "chance_meets"), want, 0.02);

        let worst = posterior.inverse_cdf(0.95).powi(attempts);
        let failure = 1.0 - first_cell(&findings, "logged_success_low");
        assert_near(failure / worst, 1.0, 0.02);
    }
}

#[test]
fn the_chance_for_a_mean_outage_is_that_of_its_posterior() {
    // Two calls a minute apart both fail with chance s(s + (1 − s)·exp(−60 / (L(1 − s)))).
    let share = 0.01;
    let failure =
        |mean: f64| share * (share + (1.0 - share) * (-60.0 / (mean * (1.0 - share))).exp());
    let keys = "outage_share=1% outage_length=20 logged_outages_timed=12 attempts=2 base_delay=60";

    for mean in [15.0, 22.0, 35.0] {
        let findings = run(
            Sweep,
            &format!("{keys} trials=1 target={}", 1.0 - failure(mean)),
        );
        let want = Gamma::new(12.0, 12.0).unwrap().sf(20.0 / mean);
        assert_near(first_cell(&findings, "chance_meets"), want, 0.04);
    }
}

#[test]
fn few_passes_are_false_and_the_range_holds_the_truth() {
    const TRUTH: &str =
        "failure_rate=1% outage_share=2% outage_length=20 latency=0.2 latency_p99=0.4";
    const POLICY: &str = "attempts=5 base_delay=5 max_delay=60 jitter=equal trials=1";
    let truth = first_cell(&run(Sweep, &format!("{TRUTH} {POLICY}")), "success_theory");

    // With a target just above the truth, every pass is false.
    let keys = format!("{POLICY} target={}", truth + 1e-6);
    let of_seed = |seed| {
        let findings = run_on(&fit(&log(seed, 15_000, with_outages)), Sweep, &keys);
        let [chance, low] =
            ["chance_meets", "logged_success_low"].map(|name| first_cell(&findings, name));
        assert_eq!(chance >= 0.95, low > truth, "seed {seed}");
        chance
    };
    let chances: Vec<_> = (0..100).into_par_iter().map(of_seed).collect();

    // At most 5% of 100, and two standard errors. Nor may it be timid.
    assert!(chances.iter().filter(|&&chance| chance >= 0.95).count() <= 9);
    assert!(chances.iter().filter(|&&chance| chance >= 0.5).count() >= 20);
}

#[test]
fn more_log_settles_a_verdict() {
    let [short, long] =
        [3000, 100_000].map(|calls| run_on(&fit(&log(2, calls, with_outages)), Recommend, GOAL));

    assert_eq!(short.summary["verdict"], "inconclusive");
    assert!(chance(&short) < 0.95 && short.headline.contains("times as much log"));
    assert_eq!(long.summary["verdict"], "meets");
    assert!(chance(&long) >= 0.95 && long.summary["policy"]["attempts"].as_u64() <= Some(8));
    assert!(first_cell(&long, "logged_success_low") >= 0.995);
}

#[test]
fn confidence_sets_the_chance_that_is_needed() {
    let keys = "failure_rate=5% logged_calls=1000 target=94% attempts=1";
    let verdict = |confidence| {
        let findings = run(Recommend, &format!("{keys} confidence={confidence}"));
        findings.summary["verdict"].clone()
    };
    // The rate is under 6% with a chance of 91%.
    assert_eq!([verdict(0.85), verdict(0.95)], ["meets", "inconclusive"]);
}

#[test]
fn a_goal_is_infeasible_only_if_the_log_rules_it_out() {
    let verdict = |calls| {
        let keys = format!("failure_rate=5% logged_calls={calls} target=96% attempts=1");
        run(Recommend, &keys).summary["verdict"].clone()
    };
    assert_eq!(
        [verdict(500), verdict(50_000)],
        ["inconclusive", "infeasible"]
    );
}

#[test]
fn a_long_tail_in_the_log_lowers_the_chance() {
    let chance = |lengths| {
        let keys = format!(
            "outage_share=2% outage_length=20 logged_outages=100 logged_outages_timed=100 \
             attempts=2 base_delay=100 target=99.8% trials=1 logged_lengths={lengths}"
        );
        first_cell(&run(Sweep, &keys), "chance_meets")
    };
    // As expected of exponential lengths, and of log-normal ones with σ 1.25.
    assert!(chance("10:24,20:23,40:12,80:2,160:0") > 0.9);
    assert!(chance("10:21,20:15,40:8,80:3,160:1,320:1,640:0") < 0.3);
}

#[test]
fn a_flag_is_taken_at_its_word_and_the_record_repeats_the_run() {
    let fitted = fit(&log(3, 5000, with_outages));
    let policy = "attempts=3,6 trials=1000";
    let width = |findings: &retrylab::Findings| {
        first_cell(findings, "logged_success_high") - first_cell(findings, "logged_success_low")
    };
    assert!(width(&run_on(&fitted, Sweep, policy)) > 0.01);

    let flags =
        "failure_rate=1% outage_share=2% outage_length=20 outage_failure_rate=1 latency=0.1";
    let at_its_word = run_on(&fitted, Sweep, &format!("{policy} {flags}"));
    assert!(width(&at_its_word) < 1e-4);
    assert!(at_its_word.notes.concat().contains("logged_outages"));

    let partly = run_on(&fitted, Sweep, &format!("{policy} outage_length=40"));
    let again = run_on(&partly, Sweep, "");
    assert_eq!(
        column(&again, "logged_success_low"),
        column(&partly, "logged_success_low")
    );
}

#[test]
fn a_task_is_judged_given_the_log() {
    let keys = "failure_rate=1% logged_calls=5000 steps=100 attempts=1 target=30%";
    // 0.3 = (1 − p)¹⁰⁰ at p = 1.1968%.
    let want = Beta::new(50.5, 4950.5).unwrap().cdf(0.011_968);
    assert_near(chance(&run(Recommend, keys)), want, 0.02);
}

#[test]
fn evidence_that_cannot_be_read_is_refused() {
    let sweep = "sweep --failure-rate 1%";
    for (flags, cause) in [
        ("--logged-calls 0", "from 1"),
        ("--logged-lengths 20s:3,10s:1", "must rise"),
        ("--logged-lengths 20s", "pairs"),
        ("--slow-spells 3", "needs slow_spell_share"),
        ("--latency 1 --latency-percentiles 90%:0.5", "must rise"),
        ("--latency-percentiles 90%:0.5", "needs latency"),
        ("--outage-latency 5", "needs outage_length"),
    ] {
        assert_refused(&format!("{sweep} {flags}"), &[cause]);
    }
}
