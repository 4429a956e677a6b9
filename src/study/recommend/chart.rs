//! The trade-off between failure and time, around the policies reported.

use super::judge::{Judge, Verdict};
use super::space::Candidate;
use crate::findings::chart::{Axis, Chart, Mark, Panel, Point, Scale, Series, Style, thinned};
use crate::findings::table::Unit;
use crate::scenario::keys::policy::ATTEMPTS;
use rayon::prelude::*;

/// `reported` starts with the policy that the verdict is about.
pub fn trade_off(judge: &Judge, reported: &[Verdict], title: String) -> Chart {
    let mut shapes: Vec<_> = reported.iter().map(|verdict| verdict.candidate).collect();
    shapes.retain(|other| {
        other.shape != reported[0].candidate.shape || *other == reported[0].candidate
    });
    let attempts = |verdict: &Verdict| judge.space.row(verdict.candidate).limit(&ATTEMPTS);
    let failure = |verdict: &Verdict| {
        verdict
            .measured
            .estimate()
            .exact
            .map_or(1.0 - verdict.success(), |exact| exact.no)
    };
    let (mut failures, mut times) = (Vec::new(), Vec::new());
    for (colour, around) in shapes.into_iter().enumerate() {
        let mut caps = thinned(
            (0..judge.space.caps(around.shape).min(around.cap + 3)).collect(),
            12,
        );
        caps.insert(caps.partition_point(|&cap| cap < around.cap), around.cap);
        caps.dedup();
        let measure = |cap| {
            if (Candidate { cap, ..around }) == reported[0].candidate {
                reported[0]
            } else {
                judge.ranked(Candidate { cap, ..around })
            }
        };
        let curve: Vec<_> = caps.into_par_iter().map(measure).collect();
        let name = judge.name(around);
        let label = name.split_once(", ").map_or("", |(_, rest)| rest);
        let series = |y: &dyn Fn(&Verdict) -> f64| {
            Series::new(
                label,
                colour,
                Style::LineAndPoints,
                curve.iter().map(|at| Point::new(attempts(at), y(at))),
            )
        };
        failures.push(series(&failure));
        times.push(series(&|verdict| verdict.costs.p99));
    }
    let (first, x) = (&reported[0], || {
        Axis::new("attempts", Unit::Plain, Scale::Whole)
    });
    let target = Mark::Level(
        format!("target {}", judge.goal.percent()),
        1.0 - judge.goal.target,
    );
    let panels = vec![
        Panel::new(
            x(),
            Axis::new("share that fails", Unit::Share, Scale::Log),
            failures,
        )
        .marked([
            target,
            Mark::Spot(String::new(), attempts(first), failure(first)),
        ]),
        Panel::new(
            x(),
            Axis::new("p99 time", Unit::Seconds, Scale::FromZero),
            times,
        )
        .marked([
            Mark::Level("max_p99".into(), judge.goal.limits.p99),
            Mark::Spot(String::new(), attempts(first), first.costs.p99),
        ]),
    ];
    Chart::new(
        "trade-off",
        title,
        "What each attempt buys, and what it costs in time. The ring marks the first row of the table.",
        panels,
    )
}
