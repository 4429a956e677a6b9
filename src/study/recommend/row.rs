//! The table of `recommend`: a few policies, each with why it is shown.

use super::judge::Judge;
use super::ranking::LostOn;
use super::verdict::{Figures, Verdict};
use crate::findings::inputs::Inputs;
use crate::findings::table::Table;
use crate::findings::typed::{Detail, Heading, declare_row, named_cells};
use strum::{Display, EnumString};

declare_row! {
    /// Why `recommend` shows a policy. The same table holds its figures, as a
    /// [`RequestRow`](crate::rows::RequestRow) or a [`TaskRow`](crate::rows::TaskRow).
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct RecommendRow(_rows) {
        /// Its part in the answer.
        role: PolicyRole = Heading::main("role");
        /// For a runner-up, why it was not chosen.
        lost_on: Option<LostOn> = Heading::main("lost on");
        /// Whether it is shown to reach the target, within the limits.
        meets: bool = Heading::hidden("meets");
        /// The trials, weighted towards failures, that its success rate and interval come from.
        /// `None` if those come from the plain trials, as its other figures do.
        weighted_trials: Option<u64> = Heading::hidden("weighted trials");
    }
}

/// A policy's part in the answer of `recommend`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum PolicyRole {
    /// The one to use.
    Choice,
    /// Another that meets the goal.
    RunnerUp,
    /// The choice with fewer attempts.
    Fewer,
    /// The likeliest to meet the goal, where none is shown to.
    Likeliest,
    /// The most successful within the limits, where none meets the goal.
    Best,
    /// One that breaks a limit.
    #[strum(serialize = "over a limit")]
    OverALimit,
}

named_cells!(PolicyRole, LostOn);

pub fn table(judge: &Judge, reported: &[(PolicyRole, Verdict)]) -> Table {
    let mut indices = Vec::new();
    let mut roles = Vec::new();
    let mut ranges = Vec::new();
    let mut requests = Vec::new();
    let mut tasks = Vec::new();
    for (role, verdict) in reported {
        indices.push(verdict.row);
        ranges.push(verdict.from_log);
        roles.push(RecommendRow {
            role: *role,
            lost_on: (*role == PolicyRole::RunnerUp)
                .then(|| judge.why_behind(verdict.candidate, reported[0].1.candidate)),
            meets: judge.meets_goal(verdict),
            weighted_trials: verdict.weighted_trials,
        });
        match verdict.figures {
            Figures::Request(row) => requests.push(row),
            Figures::Task(row) => tasks.push(row),
        }
    }

    let mut table = Inputs::of(&judge.space.grid, &indices).table();
    table.add_rows(&roles, Detail::Brief);
    table.add_rows(&ranges, Detail::Brief);
    if judge.space.is_task {
        table.add_rows(&tasks, Detail::Brief);
    } else {
        table.add_rows(&requests, Detail::Brief);
    }
    table
}
