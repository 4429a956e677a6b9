//! The true chance that a task is done, where failures are independent.

use super::request;
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::task::Task;
use crate::stats::binomial::Chance;

/// The chances that a try at a step ends other than truly done.
#[derive(Debug, Clone, Copy, Default)]
struct Undone {
    falsely_done: f64,
    /// On a failure that a kick may cure.
    stalled: f64,
    /// On a refusal or a bad output.
    stuck: f64,
}

/// The chance that every step is truly done.
pub fn success(policy: &Policy, service: &Service, task: &Task) -> Option<Chance> {
    // Every field is named, so that a new one does not compile until it is handled or declined.
    let Task {
        steps,
        fallback,
        watchdog,
        // `ask` handles these.
        reasks: _,
        verify: _,
        // `ask` declines any service for which time matters.
        step_time: _,
        start_time: _,
    } = task;

    let mut undone = ask(policy, service, task)?;
    if let Some(fallback) = fallback {
        undone = undone.with_fallback(ask(policy, fallback, task)?);
    }

    let (tries, all_stall) = repeated(undone.stalled, watchdog.kicks + 1);
    let step_undone = (tries * (undone.falsely_done + undone.stuck) + all_stall).min(1.0);
    let log_done = f64::from(*steps) * libm::log1p(-step_undone);
    // However long the task, a possible success must not read as impossible.
    let least = if step_undone < 1.0 {
        f64::MIN_POSITIVE
    } else {
        0.0
    };
    Some(Chance {
        yes: libm::exp(log_done).max(least),
        no: -libm::expm1(log_done),
    })
}

/// A request to one service, with its re-asks.
fn ask(policy: &Policy, service: &Service, task: &Task) -> Option<Undone> {
    // An outage, or a hint that a failed request leaves behind, ties one request to the next.
    let has_kicks = task.watchdog.kicks > 0;
    let hint_outlives = service.gives_hints() && (has_kicks || task.fallback.is_some());
    if !service.is_steady() || hint_outlives {
        return None;
    }

    let odds = request::odds(policy, service)?;
    let (stalled, stuck) = match odds.fates {
        Some(fates) => (fates.stalled, fates.stuck),
        // Without kicks it makes no difference why a request failed.
        None if !has_kicks => (odds.success.no, 0.0),
        None => return None,
    };

    let [seen, unseen] = task.wrong_answers(service);
    let (requests, all_bad) = repeated(odds.success.yes * seen, task.reasks + 1);
    Some(Undone {
        falsely_done: requests * odds.success.yes * unseen,
        stalled: requests * stalled,
        stuck: requests * stuck + all_bad,
    })
}

impl Undone {
    fn with_fallback(self, fallback: Self) -> Self {
        let reached = self.stalled + self.stuck;
        Self {
            falsely_done: self.falsely_done + reached * fallback.falsely_done,
            stalled: reached * fallback.stalled,
            stuck: reached * fallback.stuck,
        }
    }
}

/// For a try that is repeated with this chance, up to `most` in all: their mean number, and the
/// chance of running out.
fn repeated(chance: f64, most: u32) -> (f64, f64) {
    let mut tries = 0.0;
    let mut reached = 1.0;
    for _ in 0..most {
        tries += reached;
        reached *= chance;
    }
    (
        tries,
        if chance > 0.0 {
            reached.max(f64::MIN_POSITIVE)
        } else {
            0.0
        },
    )
}
