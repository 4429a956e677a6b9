//! What a rate limit adds to a search: its checks, its ceiling and its margin.

use super::goal::Goal;
use super::judge::Judge;
use super::round_values;
use super::space::{Candidate, Space};
use crate::error::{ErrorKind, Result};
use crate::model::rate_limit::Load;
use crate::model::units::Share;
use crate::scenario::keys::fleet::RATE;
use crate::scenario::keys::limit::RATE_LIMIT;
use crate::sim::events::steady::LONGEST_WARM_UP;
use crate::study::bisect::last_to_hold;
use crate::study::task::case::TaskCase;
use crate::text;

/// The load on each service listed.
fn loads(space: &Space) -> impl Iterator<Item = Load> {
    let rows = space.rows(Candidate::FIRST);
    rows.filter_map(|row| space.case(row).request.service.load)
}

pub fn check(space: &Space, goal: &Goal) -> Result<()> {
    let keys = space.grid.first();
    let room = round_values::room(&space.grid, goal);
    for load in loads(space) {
        if space.is_task {
            let problem = "a task has no other traffic to meet; remove it or the task's keys";
            return Err(keys
                .error(&RATE_LIMIT, problem)
                .of_kind(ErrorKind::Unsupported));
        } else if load.rate * room > LONGEST_WARM_UP {
            let most = text::count(LONGEST_WARM_UP as u64);
            let problem = format!(
                "over {most} requests come while one may wait, which is too many to search with; \
                 shorten the deadline, or try policies with `retrylab capacity`"
            );
            return Err(keys.error(&RATE, problem).of_kind(ErrorKind::TooLarge));
        }
    }
    Ok(())
}

impl Judge<'_> {
    /// The heaviest load, if its limit lets fewer requests through than the target asks for.
    pub fn load_past_target(&self) -> Option<Load> {
        let ceiling = |load: &Load| load.ceiling().map_or(1.0, |share| share.0);
        let heaviest = loads(self.space).min_by(|a, b| ceiling(a).total_cmp(&ceiling(b)));
        heaviest.filter(|load| ceiling(load) < self.goal.target.0)
    }
}

/// The most new requests a second with which a case under a limit still passes a test.
pub fn highest_rate(
    case: &TaskCase,
    target: Share,
    holds: impl Fn(&TaskCase) -> bool,
) -> Option<f64> {
    let load = case.request.service.load?;
    let holds_at = |rate| {
        let mut case = case.clone();
        case.request.service.load = Some(Load { rate, ..load });
        holds(&case)
    };
    let limit = load.limit.rate.per_second();
    last_to_hold(limit / 1000.0, limit / target.0.max(0.01), holds_at)
}
