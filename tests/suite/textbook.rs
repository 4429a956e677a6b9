//! `textbook`. The counts are those of CPython 3.11.

use crate::support::*;
use retrylab::Command::Textbook;

#[test]
fn the_counts_are_pythons() {
    let findings = run(Textbook, "attempts=1..6");
    assert_eq!(
        column(&findings, "successes"),
        [57.0, 77.0, 88.0, 94.0, 96.0, 99.0]
    );
    assert_eq!(
        column(&findings, "calls"),
        [100.0, 150.0, 168.0, 176.0, 184.0, 187.0]
    );
    assert_eq!(
        column(&findings, "worst_wait_s"),
        [0.0, 0.5, 1.5, 3.5, 7.5, 15.5]
    );
}

#[test]
fn any_seed_of_64_bits_is_pythons() {
    for (seed, successes, calls) in [
        (0, 936.0, 1555.0),
        ((1 << 40) + 1, 945.0, 1515.0),
        (u64::MAX, 941.0, 1535.0),
    ] {
        let findings = run(Textbook, &format!("attempts=3 trials=1000 seed={seed}"));
        assert_eq!(
            [column(&findings, "successes"), column(&findings, "calls")],
            [[successes], [calls]]
        );
    }
}

#[test]
fn one_screen_tells_the_whole_story() {
    let screen = stdout("textbook");
    assert!(
        screen.lines().count() <= 24 && screen.lines().all(|line| line.chars().count() <= 100),
        "{screen}"
    );
    for words in [
        "57",
        "88",
        "60 and 93.6",
        "0.400, 0.160, 0.064, 0.026",
        "3.8 points",
        "0.5s, 1s, 2s",
        "at most 1.5s",
        "2.6% chance",
    ] {
        assert!(screen.contains(words), "{words} is missing from\n{screen}");
    }
}

#[test]
fn the_chances_of_the_two_counts_match_mpmath() {
    for (attempts, chance) in [(1, 0.303260), (3, 0.026170)] {
        let findings = run(Textbook, &format!("attempts={attempts}"));
        assert_near(
            findings.summary["chance_of_at_most"].as_f64().unwrap(),
            chance,
            1e-6,
        );
    }
}

#[test]
fn millions_of_trials_close_in_on_the_theory() {
    let table = &run(Textbook, "").extra_tables[0];
    assert_eq!(table.columns()[0].show(2), "3,000,000");
    for (name, theory) in [("success_rate_1", 0.6), ("success_rate_2", 0.936)] {
        assert_near(
            table.number(name, 2).unwrap(),
            theory,
            4.0 * (theory * (1.0 - theory) / 3e6_f64).sqrt(),
        );
    }
}

#[test]
fn certain_outcomes_work() {
    assert_eq!(
        column(
            &run(Textbook, "failure_rate=0,1 attempts=2 trials=1"),
            "calls"
        ),
        [1.0, 2.0]
    );
}
