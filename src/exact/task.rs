//! The true chance that a task is done, where failures are independent.

use super::request;
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::task::Task;
use crate::stats::binomial::Chance;

/// How a try at a step ends, other than truly done.
#[derive(Debug, Clone, Copy, Default)]
struct Ends {
    falsely_done: f64,
    /// On a failure that a kick may cure.
    stalled: f64,
    /// On a refusal or a bad output.
    stuck: f64,
}

/// The chance that the first `steps` steps are all truly done.
pub fn success(policy: &Policy, service: &Service, task: &Task, steps: u32) -> Option<Chance> {
    let mut ends = ask(policy, service, task)?;
    if let Some(fallback) = &task.fallback {
        let (other, reached) = (ask(policy, fallback, task)?, ends.stalled + ends.stuck);
        let falsely_done = ends.falsely_done + reached * other.falsely_done;
        ends = Ends {
            falsely_done,
            stalled: reached * other.stalled,
            stuck: reached * other.stuck,
        };
    }
    let (tries, all_stall) = repeated(ends.stalled, task.watchdog.kicks + 1);
    let undone = (tries * (ends.falsely_done + ends.stuck) + all_stall).min(1.0);
    let log_done = f64::from(steps) * libm::log1p(-undone);
    let least = if undone < 1.0 { f64::MIN_POSITIVE } else { 0.0 };
    Some(Chance {
        yes: libm::exp(log_done).max(least),
        no: -libm::expm1(log_done),
    })
}

/// A request to one service, with its re-asks.
fn ask(policy: &Policy, service: &Service, task: &Task) -> Option<Ends> {
    // An outage, or a hint that a failed request leaves behind, ties one request to the next.
    let hint_outlives =
        service.hint.is_some() && (task.watchdog.kicks > 0 || task.fallback.is_some());
    if !service.is_steady() || hint_outlives {
        return None;
    }
    let odds = request::odds(policy, service)?;
    // Without kicks it makes no difference why a request failed.
    let blocked = if task.watchdog.kicks > 0 {
        odds.blocked?
    } else {
        0.0
    };
    let false_success = (1.0 - service.bad_output_rate) * service.false_success_rate;
    let (bad, unseen) = if task.verify {
        (service.bad_output_rate + false_success, 0.0)
    } else {
        (service.bad_output_rate, false_success)
    };
    let (requests, all_bad) = repeated(odds.success.yes * bad, task.reasks + 1);
    Some(Ends {
        falsely_done: requests * odds.success.yes * unseen,
        stalled: requests * (odds.success.no - blocked).max(0.0),
        stuck: requests * blocked + all_bad,
    })
}

/// For a try that is repeated with this chance, up to `most` in all: their mean number, and the chance of running out.
fn repeated(chance: f64, most: u32) -> (f64, f64) {
    let (tries, all) = (0..most).fold((0.0, 1.0), |(tries, reached), _| {
        (tries + reached, reached * chance)
    });
    (
        tries,
        if chance > 0.0 {
            all.max(f64::MIN_POSITIVE)
        } else {
            0.0
        },
    )
}
