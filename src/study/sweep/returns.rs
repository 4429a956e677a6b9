//! Where further attempts stop paying: in points of success, as the textbook counts, and in how far
//! failures fall, as an SLO does. The step from 99% to 99.99999% is small only in the first.

use super::case::MANY_ATTEMPTS;
use super::cause::{Cause, failure_if};
use super::row::RequestRow;
use crate::findings::inputs::{Group, Input};
use crate::findings::results::{Entry, Results};
use crate::scenario::keys::policy::ATTEMPTS;
use crate::study::curves::{Curves, differ_in_success};
use crate::study::success::{HasSuccess, range_of_success};
use crate::text;
use serde_json::json;

/// Attempts that add less success than this, all together, are past the knee.
pub const WORTH_MORE_ATTEMPTS: f64 = 0.01;
/// Attempts that remove less than this share of the failures, all together, have stopped helping.
const STILL_HELPING: f64 = 0.1;
/// Failures must fall this many times over for that to outweigh the few points.
const STEEP_FALL: f64 = 2.0;

/// What the attempt caps on one curve return.
pub struct Returns<'r> {
    curve: String,
    /// The smallest cap that comes within a point of the largest, if any smaller one does.
    knee: Option<CapRow<'r>>,
    floor: Option<Floor<'r>>,
    before_largest: CapRow<'r>,
    largest: CapRow<'r>,
}

/// The smallest cap beyond which failures hardly fall, and what holds them up.
struct Floor<'r> {
    cap: CapRow<'r>,
    cause: Cause,
    /// Whether that holds far beyond the list too.
    is_final: bool,
}

impl<'r> Floor<'r> {
    fn new(cap: CapRow<'r>, largest: CapRow) -> Option<Self> {
        let cause = Cause::of(largest.row)?;
        // Without theory: further attempts can save only the requests that ran out of them.
        let least = failure_if(largest.row, |case| {
            case.policy.attempts = Some(MANY_ATTEMPTS)
        })
        .unwrap_or(largest.failure() - largest.row.exhausted_rate.0);
        let is_final = least > cap.failure() * (1.0 - STILL_HELPING);

        // Any slow fall looks level over its last few caps.
        let doubled = cap.count().map_or(u64::MAX, |count| count * 2);
        let is_long = doubled <= largest.count().unwrap_or(u64::MAX);
        (is_final || is_long).then_some(Self {
            cap,
            cause,
            is_final,
        })
    }
}

/// A row, as a point on a curve of attempts.
#[derive(Clone, Copy)]
pub struct CapRow<'r> {
    pub row: Entry<'r, RequestRow>,
    pub attempts: &'r Input,
}

impl CapRow<'_> {
    /// `None` if it is unlimited.
    pub fn count(self) -> Option<u64> {
        self.attempts.cell(self.row.index).count()
    }

    /// `3`, or `unlimited`.
    pub fn shown(self) -> String {
        self.attempts.show(self.row.index)
    }

    /// `3 attempts`.
    pub fn in_words(self) -> String {
        text::attempts(self.count().map(|count| count as u32))
    }

    fn failure(self) -> f64 {
        self.row.success.best_failure().0
    }
}

/// The input `attempts`, if it varies.
pub fn attempts_input<'r>(results: &'r Results<RequestRow>) -> Option<&'r Input> {
    results
        .inputs
        .varying()
        .find(|input| input.slot.key.is(&ATTEMPTS))
}

/// One for each charted curve; none unless `attempts` varies.
pub fn of_curves<'r>(results: &'r Results<RequestRow>) -> Vec<Returns<'r>> {
    let Some(attempts) = attempts_input(results) else {
        return Vec::new();
    };

    let of_curve = |curve: Group| {
        let cap = |&row: &usize| CapRow {
            row: results.get(row),
            attempts,
        };
        let mut smaller = curve.rows.iter().map(cap);
        let largest = smaller.next_back()?;

        let is_near = |cap: &CapRow| cap.failure() - largest.failure() < WORTH_MORE_ATTEMPTS;
        let is_level = |cap: &CapRow| largest.failure() > cap.failure() * (1.0 - STILL_HELPING);
        let level_from = smaller.clone().find(is_level);
        let level_from = level_from.filter(|_| largest.row.success.resolves_failure());
        Some(Returns {
            knee: smaller.clone().find(is_near),
            floor: level_from.and_then(|cap| Floor::new(cap, largest)),
            before_largest: smaller.next_back()?,
            largest,
            curve: curve.label,
        })
    };
    let curves = Curves::whole(results, attempts, differ_in_success);
    curves.groups.into_iter().filter_map(of_curve).collect()
}

pub fn summary(all: &[Returns]) -> serde_json::Value {
    let record = |one: &Returns| {
        json!({
            "curve": one.curve,
            "attempts": one.knee.and_then(CapRow::count),
            "failure": one.knee.map(CapRow::failure),
            "failure_at_most_attempts": one.largest.failure(),
            "stops_helping_at": one.floor.as_ref().and_then(|floor| floor.cap.count()),
            "cause": one.floor.as_ref().map(|floor| <&str>::from(&floor.cause)),
        })
    };
    all.iter().map(record).collect()
}

pub fn headline(results: &Results<RequestRow>, all: &[Returns]) -> String {
    if let Some(row) = results.only() {
        return format!("With this policy {}.", outcome(row));
    }

    match all {
        [] => range_of_success(results, "Success"),
        [only] => {
            let cap = only.knee.unwrap_or(only.largest);
            format!(
                "{}. With {}, {}.",
                title(all),
                cap.shown(),
                outcome(cap.row)
            )
        }
        _ if are_alike(all) => format!("{}. {}", title(all), range_of_success(results, "Success")),
        _ => each_knee(all),
    }
}

/// The finding in a few words, for the curve with the latest knee.
pub fn title(all: &[Returns]) -> String {
    let latest = latest(all);
    let largest = latest.largest.shown();
    let at = if are_alike(all) { "" } else { &latest.at() };
    let of_failures = latest.fall(if are_alike(all) {
        latest.at()
    } else {
        String::new()
    });

    match latest.knee {
        Some(knee) => format!(
            "After {}{at}, going on to {largest} adds under one point, {of_failures}",
            knee.in_words()
        ),
        None => {
            format!("Even the last step, to {largest} attempts, adds over one point, {of_failures}")
        }
    }
}

/// Where more attempts stop helping: a remark for each cause, and those causes.
pub fn floors(all: &[Returns]) -> (Vec<String>, Vec<Cause>) {
    let mut causes = Vec::new();
    let mut remarks = Vec::new();
    for one in all {
        if let Some(Floor {
            cap,
            cause,
            is_final,
        }) = &one.floor
            && !causes.contains(cause)
        {
            causes.push(cause.clone());
            remarks.push(format!(
                "More attempts stop helping at {}{}{}. With {}, failures are still {}: {}.",
                cap.shown(),
                one.at(),
                if *is_final {
                    ""
                } else {
                    ", as far as this list goes"
                },
                one.largest.in_words(),
                one.largest.row.success.failure_in_words(),
                cause.in_words(one.largest.row),
            ));
        }
    }
    (remarks, causes)
}

impl Returns<'_> {
    fn at(&self) -> String {
        text::at(&self.curve)
    }

    /// How far failures fall over the attempts that the points are counted for.
    fn fall(&self, at: String) -> String {
        let start = self.knee.unwrap_or(self.before_largest);
        let [from, to] = [start, self.largest].map(|cap| cap.row.success.failure_in_words());
        let is_steep = start.failure() >= STEEP_FALL * self.largest.failure();

        if start.row.success.theory().is_none() && !start.row.success.resolves_failure() {
            format!("but the trials are too few to tell how far failures fall{at}")
        } else if start.failure() == 0.0 {
            format!("as{at} no request fails")
        } else if from == to {
            format!("and{at} leaves failures at {to}")
        } else if is_steep && self.knee.is_some() {
            format!("but{at} cuts failures from {from} to {to}")
        } else {
            format!("and{at} takes failures from {from} to {to}")
        }
    }
}

fn latest<'a, 'r>(all: &'a [Returns<'r>]) -> &'a Returns<'r> {
    let latest = all
        .iter()
        .max_by_key(|one| one.knee.and_then(CapRow::count));
    latest.expect("there is a curve")
}

fn outcome(row: Entry<RequestRow>) -> String {
    format!(
        "{} of requests succeed; mean calls are {}, and the worst wait is {}",
        row.success_in_words(),
        text::number(row.mean_calls),
        row.worst_wait.as_bound(),
    )
}

fn each_knee(all: &[Returns]) -> String {
    let mut found = Vec::new();
    let mut rising = Vec::new();
    for one in all {
        match one.knee {
            Some(knee) => found.push(format!("{}{}", knee.in_words(), one.at())),
            None => rising.push(one.curve.as_str()),
        }
    }

    let latest = latest(all);
    let mut sentence = format!(
        "Returns diminish after {}: going on to {} adds under one point, {}.",
        found.join("; "),
        latest.largest.shown(),
        latest.fall(latest.at()),
    );
    if !rising.is_empty() {
        sentence += &format!(" They have not yet at {}.", rising.join("; or "));
    }
    sentence
}

fn are_alike(all: &[Returns]) -> bool {
    let knee = |one: &Returns| one.knee.and_then(CapRow::count);
    all.iter().all(|one| knee(one) == knee(&all[0]))
}
