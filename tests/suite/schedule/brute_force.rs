//! The bounds against a search of every course that a request can take, in whole ticks.
//! The search has its own backoff and deadline rules, written from the manual.

use super::figure;
use crate::support::{DEADLINE_RULES, column, run};
use retrylab::Command;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const TICKS: i32 = 4;
const ATTEMPTS: usize = 5;
const CAP: i32 = 6 * TICKS;

struct Case {
    rule: &'static str,
    jitter: &'static str,
    deadline: i32,
}

#[derive(Default)]
struct Found {
    wait: i32,
    time: i32,
    /// For each attempt after the first, its waits and the sums of waits.
    attempts: Vec<[BTreeSet<i32>; 2]>,
    fewest_calls: Option<usize>,
}

fn cases() -> impl Iterator<Item = Case> {
    let jitters = ["none", "full", "equal", "decorrelated"];
    let pairs = DEADLINE_RULES
        .into_iter()
        .flat_map(move |rule| jitters.map(|jitter| (rule, jitter)));
    pairs.flat_map(|(rule, jitter)| {
        [1, 3, 4, 7, 10, 40].map(|seconds| Case {
            rule,
            jitter,
            deadline: seconds * TICKS,
        })
    })
}

impl Case {
    fn keys(&self) -> String {
        let (Self { rule, jitter, .. }, deadline) = (self, self.deadline / TICKS);
        format!(
            "attempts={ATTEMPTS} max_delay=6 jitter={jitter} deadline={deadline} \
             deadline_rule={rule}"
        )
    }

    fn waits(&self, failures: usize, previous: i32) -> RangeInclusive<i32> {
        let nominal = CAP.min(TICKS << (failures - 1));
        match self.jitter {
            "none" => nominal..=nominal,
            "full" => 0..=nominal,
            "equal" => nominal / 2..=nominal,
            _ => TICKS..=CAP.min(3 * previous),
        }
    }

    /// The pause after a failure, and whether an attempt follows.
    fn next(&self, elapsed: i32, waited: i32, wait: i32) -> (i32, bool) {
        let left = self.deadline - elapsed;
        match self.rule {
            "interrupt" => (wait.min(left), wait < left),
            "truncate" if left > 0 => (wait.min(left), true),
            "after-failure" if left > 0 => (wait, true),
            "total-wait" if waited + wait <= self.deadline => (wait, true),
            "strict" | "before-wait" if wait < left => (wait, true),
            _ => (0, false),
        }
    }

    fn search(&self, durations: RangeInclusive<i32>, hint: i32) -> Found {
        let cutoff = if matches!(self.rule, "strict" | "interrupt") {
            self.deadline
        } else {
            i32::MAX
        };
        let mut found = Found::default();
        let mut starts = BTreeSet::from([(0, 0, TICKS)]);
        for attempt in 1..=ATTEMPTS {
            let called = |&(start, waited, previous): &(i32, i32, i32)| {
                durations
                    .clone()
                    .map(move |duration| (cutoff.min(start + duration), waited, previous))
            };
            let ends: BTreeSet<_> = starts.iter().flat_map(called).collect();
            let mut next_attempt = <[BTreeSet<i32>; 2]>::default();
            starts.clear();
            for (elapsed, waited, previous) in ends {
                found.time = found.time.max(elapsed);
                for wait in self.waits(attempt, previous).filter(|_| attempt < ATTEMPTS) {
                    let (pause, goes_on) = self.next(elapsed, waited, wait.max(hint));
                    found.wait = found.wait.max(waited + pause);
                    found.time = found.time.max(elapsed + pause);
                    if goes_on {
                        let remembered = if self.jitter == "decorrelated" {
                            wait
                        } else {
                            0
                        };
                        starts.insert((elapsed + pause, waited + pause, remembered));
                        next_attempt[0].insert(pause);
                        next_attempt[1].insert(waited + pause);
                    } else {
                        found.fewest_calls.get_or_insert(attempt);
                    }
                }
            }
            found
                .attempts
                .extend((!starts.is_empty()).then_some(next_attempt));
        }
        found
    }

    /// A bound is never passed, and the search comes as close to it as whole ticks can.
    #[track_caller]
    fn assert_tight(&self, what: &str, bound: f64, found: i32, direction: f64) {
        let slack = if self.jitter == "decorrelated" && self.rule == "after-failure" {
            4.0
        } else {
            1.5
        };
        let gap = direction * (bound * f64::from(TICKS) - f64::from(found));
        assert!(
            (-1e-9..=slack).contains(&gap),
            "{}: {what} is {bound}, the search found {found} ticks",
            self.keys()
        );
    }
}

#[test]
fn the_worst_wait_and_time_are_least_upper_bounds() {
    for case in cases() {
        let findings = run(Command::Schedule, &format!("{} timeout=2", case.keys()));
        let found = case.search(0..=2 * TICKS, 0);
        case.assert_tight(
            "the worst wait",
            figure(&findings, "worst_wait_s"),
            found.wait,
            1.0,
        );
        case.assert_tight(
            "the worst time",
            figure(&findings, "worst_time_s"),
            found.time,
            1.0,
        );
    }
}

#[test]
fn so_they_are_for_a_service_of_constant_latency() {
    for (case, hint) in cases().flat_map(|case| [(Case { ..case }, 0), (case, 2)]) {
        let keys = format!(
            "{} failure_rate=0.5 latency=1 retry_after={hint} trials=1",
            case.keys()
        );
        let findings = run(Command::Sweep, &keys);
        let found = case.search(TICKS..=TICKS, hint * TICKS);
        let what = |name| format!("with a hint of {hint}, the worst {name}");
        case.assert_tight(
            &what("wait"),
            column(&findings, "worst_wait_s")[0],
            found.wait,
            1.0,
        );
        case.assert_tight(
            &what("time"),
            column(&findings, "worst_time_s")[0],
            found.time,
            1.0,
        );
    }
}

#[test]
fn every_row_gives_the_range_that_its_attempt_can_have() {
    for case in cases() {
        let findings = run(Command::Schedule, &case.keys());
        let found = case.search(0..=0, 0);
        assert_eq!(
            figure(&findings, "attempts_max"),
            (found.attempts.len() + 1) as f64,
            "{}",
            case.keys()
        );
        assert_eq!(
            figure(&findings, "attempts_min"),
            found.fewest_calls.unwrap_or(ATTEMPTS) as f64,
            "{}",
            case.keys()
        );
        for (row, ranges) in (1..).zip(&found.attempts) {
            for (name, values) in ["wait", "total_wait"].into_iter().zip(ranges) {
                let [least, greatest] =
                    ["min", "max"].map(|end| column(&findings, &format!("{name}_{end}_s"))[row]);
                case.assert_tight(
                    &format!("least {name} {row}"),
                    least,
                    *values.first().unwrap(),
                    -1.0,
                );
                case.assert_tight(
                    &format!("greatest {name} {row}"),
                    greatest,
                    *values.last().unwrap(),
                    1.0,
                );
            }
        }
    }
}
