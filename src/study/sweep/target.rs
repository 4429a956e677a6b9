//! With a `target`: the rows that meet it, the least attempt cap that does, and what that costs.

use super::returns::{CapRow, attempts_input};
use super::row::RequestRow;
use crate::findings::Findings;
use crate::findings::inputs::Group;
use crate::findings::results::{Entry, Results};
use crate::findings::typed::{Heading, declare_row};
use crate::model::ties;
use crate::model::units::Share;
use crate::scenario::keys::policy::DEADLINE;
use crate::scenario::keys::service::PERMANENT_RATE;
use crate::study::curves::{Curves, differ_in_success};
use crate::study::success::{HasSuccess, Standing};
use crate::text;
use serde_json::json;

declare_row! {
    /// How a row of `sweep` stands to its `target`. The same table holds the row itself.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct TargetRow(_rows) {
        /// Whether it reaches the target; `None` if it is too close to tell.
        meets: Option<bool> = Heading::main("meets");
    }
}

/// The caps on one curve that matter to the target.
struct Needed<'r> {
    curve: String,
    target: Share,
    /// The least that is shown to reach it.
    least: Option<CapRow<'r>>,
    /// A smaller one that is too close to tell.
    unsure: Option<CapRow<'r>>,
    largest: CapRow<'r>,
}

pub fn rows(results: &Results<RequestRow>, target: Share) -> Vec<TargetRow> {
    let of_row = |row: Entry<RequestRow>| TargetRow {
        meets: standing(row, target).if_sure(),
    };
    results.iter().map(of_row).collect()
}

/// Puts the answer about the target before the headline, and its costs before the remarks.
pub fn explain(findings: &mut Findings, results: &Results<RequestRow>, target: Share) {
    let goal = format!("the target of {}", text::exact_percent(target.0));
    let (curves, omitted) = needed(results, target);
    let mut remarks = Vec::new();

    let answer = match &curves[..] {
        [] => rows_that_meet(results, target, &goal),
        [only] => only.in_words(&goal),
        _ => {
            remarks.extend(curves.iter().map(|one| one.in_words("it")));
            let each = curves.iter().map(Needed::in_brief);
            let each = each.collect::<Vec<_>>().join("; ");
            format!("The least cap listed that meets {goal} is {each}.{omitted}")
        }
    };
    remarks.extend(overrun(results));

    findings.headline = match &curves[..] {
        [] => format!("{answer} {}", findings.headline),
        [..] => {
            remarks.push(std::mem::take(&mut findings.headline));
            answer
        }
    };
    findings.remarks.splice(..0, remarks);
    let records = curves.iter().map(Needed::record);
    findings
        .summary
        .insert("least_cap".into(), records.collect());
}

fn standing(row: Entry<RequestRow>, target: Share) -> Standing {
    let as_given = standing_as_given(row, target);
    row.from_log
        .map_or(as_given, |range| range.standing(as_given, row.keys()))
}

fn standing_as_given(row: Entry<RequestRow>, target: Share) -> Standing {
    // Refusals that use up all that the target allows leave no room, however few others fail.
    let refused = row.keys().get(&PERMANENT_RATE);
    let can_fail_otherwise = row.success_independent < Share::ALL;
    if refused.is_some() && ties::reaches(refused.0, target.rest().0) && can_fail_otherwise {
        return Standing::Short;
    }

    // Requests that the simulation stopped might have succeeded.
    let might_reach = row.success.success_high.0 + row.call_limit_rate().0 >= target.0;
    match row.success.standing(target) {
        Standing::Short if row.success.theory().is_none() && might_reach => Standing::Unsure,
        standing => standing,
    }
}

/// One for each charted curve, and a sentence on any others. None unless `attempts` varies.
fn needed<'r>(results: &'r Results<RequestRow>, target: Share) -> (Vec<Needed<'r>>, String) {
    let Some(attempts) = attempts_input(results) else {
        return Default::default();
    };

    let of_curve = |curve: Group| {
        let cap = |&row: &usize| CapRow {
            row: results.get(row),
            attempts,
        };
        let caps = curve.rows.iter().map(cap);
        let is = |wanted| move |cap: &CapRow| standing(cap.row, target) == wanted;
        let reaches = is(Standing::Reaches);

        let mut smaller = caps.clone().take_while(|cap| !reaches(cap));
        Some(Needed {
            least: caps.clone().find(reaches),
            unsure: smaller.find(is(Standing::Unsure)),
            largest: caps.clone().next_back()?,
            curve: curve.label,
            target,
        })
    };

    // Policies that succeed alike may differ in their cost.
    let differ =
        |a: &RequestRow, b: &RequestRow| differ_in_success(a, b) || a.worst_wait != b.worst_wait;
    let curves = Curves::whole(results, attempts, differ);
    let needed = curves.groups.into_iter().filter_map(of_curve);
    (needed.collect(), curves.omitted)
}

impl Needed<'_> {
    fn at(&self) -> String {
        text::at(&self.curve)
    }

    fn in_brief(&self) -> String {
        match self.least {
            Some(least) => format!("{}{}", least.shown(), self.at()),
            None if self.unsure.is_some() => format!("in doubt{}", self.at()),
            None => format!("none of those listed{}", self.at()),
        }
    }

    fn in_words(&self, goal: &str) -> String {
        let at = self.at();
        let doubt = self.unsure.map_or(String::new(), |cap| {
            if cap.row.from_log.is_some() {
                return format!(" From {} on, the log cannot tell.", cap.shown());
            }
            let remedy = match cap.row.success.theory() {
                Some(_) => "",
                None => "; use more trials, or `retrylab recommend`",
            };
            format!(" With {} it is too close to tell{remedy}.", cap.shown())
        });

        let Some(least) = self.least else {
            let verb = if self.unsure.is_some() {
                "is shown to meet"
            } else {
                "meets"
            };
            let success = self.largest.row.success_in_words();
            let is_rounded_up = self.unsure.is_none() && success == self.target.to_string();
            let nearly = if is_rounded_up { "just under " } else { "" };
            return format!(
                "No cap listed {verb} {goal}{at}: with {}, {nearly}{success} of requests \
                 succeed.{doubt}",
                self.largest.in_words(),
            );
        };
        format!(
            "The least cap listed that meets {goal}{at} is {}: {} of requests succeed, for a \
             worst wait of {}, a p99 time of {} and {}% more calls.{doubt}",
            least.in_words(),
            least.row.success_in_words(),
            least.row.worst_wait.as_bound(),
            least.row.times.time_p99,
            text::number((least.row.mean_calls - 1.0) * 100.0),
        )
    }

    fn record(&self) -> serde_json::Value {
        let row = self.least.map(|cap| cap.row);
        json!({
            "curve": self.curve,
            "meets": row.is_some(),
            "attempts": self.least.and_then(CapRow::count),
            "worst_wait_s": row.map(|row| row.worst_wait.0),
            "time_p99_s": row.map(|row| row.times.time_p99.0),
            "mean_calls": row.map(|row| row.mean_calls),
        })
    }
}

fn rows_that_meet(results: &Results<RequestRow>, target: Share, goal: &str) -> String {
    let count = |wanted| {
        let rows = results
            .iter()
            .filter(|&row| standing(row, target) == wanted);
        rows.count() as u64
    };

    match (
        results.len(),
        count(Standing::Reaches),
        count(Standing::Unsure),
    ) {
        (1, 1, _) => format!("It meets {goal}."),
        (1, _, 1) if results.get(0).from_log.is_some() => {
            format!("The log cannot tell whether it meets {goal}.")
        }
        (1, _, 1) => format!("It is too close to {goal} to tell."),
        (1, ..) => format!("It misses {goal}."),
        (rows, meeting, unsure) => format!(
            "Rows that meet {goal}: {} of {}{}.",
            text::count(meeting),
            text::count(rows as u64),
            match unsure {
                0 => String::new(),
                _ => format!(", with {} too close to tell", text::count(unsure)),
            }
        ),
    }
}

/// `recommend` counts only what succeeds within the deadline.
fn overrun(results: &Results<RequestRow>) -> Option<String> {
    let overruns = |row: Entry<RequestRow>| {
        let deadline = row.keys().get(&DEADLINE);
        deadline.is_some_and(|deadline| row.worst_time.exceeds(deadline))
    };
    let words = "A success counts here even if it comes after the deadline, which this \
                 deadline_rule allows. `retrylab recommend` counts only those in time.";
    results.iter().any(overruns).then(|| words.into())
}
