//! Keys that the user set and that cannot change the answer. Each gets a note, so that nobody takes
//! "it made no difference" for a finding.

use super::bind::implied;
use super::dimension::Dimension;
use super::grid::{Grid, Row};
use super::key::{AnyKey, Scope, Section, any_keys};
use super::keys::{
    evidence::LOGGED_REQUESTS, export, fleet::*, goal, limit::*, policy::*, service::*, task::*,
};
use super::uses::Unused;
use crate::model::backoff::{GrowthKind, Jitter};
use crate::model::defences::BreakerStops;
use crate::model::rate_limit::LimitRule;
use crate::model::status::Status;
use crate::model::units::Share;
use crate::text;

/// Some keys, and when they do nothing.
struct Idle {
    keys: &'static [&'static AnyKey],
    because: &'static str,
    when: fn(Row) -> bool,
}

/// The first that applies to a key gives the reason.
static IDLE: &[Idle] = &[
    Idle {
        keys: any_keys![
            OUTAGE_LENGTH,
            OUTAGE_LENGTH_P99,
            OUTAGE_FAILURE_RATE,
            OUTAGE_LATENCY,
            OUTAGE_LATENCY_PERCENTILES
        ],
        because: "outage_share is 0",
        when: |row| row.get(&OUTAGE_SHARE) == Some(Share::NONE),
    },
    Idle {
        keys: any_keys![BACKOFF, FACTOR, MAX_DELAY_APPLIES],
        because: "with decorrelated jitter each wait follows from the one before",
        when: |row| row.get(&JITTER) == Jitter::Decorrelated,
    },
    Idle {
        keys: any_keys![FACTOR],
        because: "the backoff is not exponential",
        when: |row| row.get(&BACKOFF) != GrowthKind::Exponential,
    },
    Idle {
        keys: any_keys![MAX_DELAY_APPLIES],
        because: "there is no max_delay",
        when: |row| row.get(&MAX_DELAY).is_none(),
    },
    Idle {
        keys: any_keys![DEADLINE_RULE],
        because: "there is no deadline",
        when: |row| row.get(&DEADLINE).is_none(),
    },
    Idle {
        keys: any_keys![FAILURE_STATUSES],
        because: "no call fails with an answer",
        when: |row| row.get(&HANG_SHARE) == Share::ALL || never_fails(row),
    },
    Idle {
        keys: any_keys![RETRY_AFTER, RETRY_AFTER_SHARE],
        because: "a connection error carries no Retry-After",
        // In a fleet, a call that is shed does, and so does a 429.
        when: |row| {
            row.get(&FAILURE_STATUSES).sole() == Some(Status::ConnectionError)
                && !row.grid.uses.has_a_server()
                && row.get(&RATE_LIMIT).is_none()
        },
    },
    Idle {
        keys: any_keys![RETRY_ON_TIMEOUT],
        because: "there is no timeout",
        when: |row| has_service(row) && row.get(&TIMEOUT).is_none(),
    },
    Idle {
        keys: HINTS,
        because: "the service sends no Retry-After. Set retry_after",
        when: |row| has_service(row) && row.get(&RETRY_AFTER).is_none(),
    },
    Idle {
        keys: any_keys![
            RETRY_AFTER_RULE,
            MAX_RETRY_AFTER,
            LONG_RETRY_AFTER,
            RETRY_ON_HINT
        ],
        because: "respect_retry_after is false",
        when: |row| !row.get(&RESPECT_RETRY_AFTER),
    },
    Idle {
        keys: any_keys![LONG_RETRY_AFTER],
        because: "there is no max_retry_after",
        when: |row| row.get(&MAX_RETRY_AFTER).is_none(),
    },
    Idle {
        keys: any_keys![LOST_REPLY_SHARE, IDEMPOTENT],
        because: "a system's results do not count writes that are applied twice",
        when: |row| !row.grid.system.is_empty(),
    },
    Idle {
        keys: any_keys![RATE],
        because: "without a rate_limit, the load changes nothing here",
        when: |row| !row.grid.uses.has_a_server() && row.get(&RATE_LIMIT).is_none(),
    },
    Idle {
        keys: any_keys![LOGGED_REQUESTS],
        because: "there is no rate_limit",
        when: |row| row.get(&RATE_LIMIT).is_none(),
    },
    Idle {
        keys: any_keys![RATE_BURST],
        because: "a window admits all its calls at once",
        when: |row| row.get(&RATE_LIMIT_RULE) == LimitRule::Window,
    },
    Idle {
        keys: any_keys![STEP_TIME],
        because: "there is only one step",
        when: |row| row.get(&STEPS) == 1,
    },
    Idle {
        keys: any_keys![KICK_INTERVAL],
        because: "kicks is 0",
        when: |row| row.get(&KICKS) == 0,
    },
    Idle {
        keys: any_keys![START_TIME],
        because: "without busy_hours every time of day is alike",
        when: |row| row.get(&BUSY_HOURS).is_none(),
    },
    Idle {
        keys: any_keys![QUEUE, QUEUE_ORDER, MAX_QUEUE_WAIT, DROP_ABANDONED],
        because: "workers are unlimited, so no call ever queues. Set workers",
        // With a target, the planner tries limited workers.
        when: |row| row.get(&WORKERS).is_none() && !is_planned(row),
    },
    Idle {
        keys: any_keys![INCIDENT_WORKERS_LOST],
        because: "workers are unlimited, and so are those that are left. Set workers",
        when: |row| {
            row.get(&WORKERS).is_none()
                && !is_planned(row)
                && row.get(&INCIDENT_WORKERS_LOST) < Share::ALL
        },
    },
    Idle {
        keys: any_keys![SPARE_RATE, WORKERS_PER_REPLICA],
        because: "there is no target",
        when: |row| !is_planned(row),
    },
    Idle {
        keys: any_keys![WORKERS_PER_REPLICA],
        because: "workers are given, so there is nothing to plan",
        when: |row| !row.grid.leaves_workers_open(),
    },
    Idle {
        keys: any_keys![DROP_ABANDONED],
        because: "without a timeout or a deadline no client abandons a call",
        when: |row| row.get(&TIMEOUT).is_none() && row.get(&DEADLINE).is_none() && !is_planned(row),
    },
    Idle {
        keys: any_keys![BREAKER_COOLDOWN],
        because: "a breaker that stops only retries makes no trial calls",
        when: |row| row.get(&BREAKER_STOPS) == BreakerStops::Retries,
    },
    Idle {
        keys: any_keys![CLIENTS],
        because: "clients differ only in their budget, bucket or breaker, and there is none",
        when: |row| {
            let fleet = row
                .grid
                .uses
                .has_a_server()
                .then(|| row.grid.row(row.index).fleet());
            matches!(fleet, Some(Ok(fleet)) if !fleet.has_defences())
        },
    },
];

fn is_planned(row: Row) -> bool {
    row.grid.uses.takes(&DURATION) && row.get(&goal::TARGET).is_some()
}

fn has_service(row: Row) -> bool {
    row.grid.uses.takes(&FAILURE_RATE)
}

/// Refusals, timeouts and shed calls aside.
fn never_fails(row: Row) -> bool {
    row.get(&FAILURE_RATE) == Share::NONE
        && row.get(&OUTAGE_SHARE).is_none()
        && row.get(&OUTAGE_EVERY).is_none()
        && row.get(&HISTORY).is_none()
        && row.get(&BUSY_HOURS).is_none()
        && row.get(&INCIDENT_AT).is_none()
 // The margin of a goal is found at higher failure rates.
 && row.get(&goal::TARGET).is_none()
}

impl Grid {
    /// A note for each reason why keys that the user set do nothing in any row.
    pub fn notes_on_unused_keys(&self) -> Vec<String> {
        let mut reasons = Vec::<(&str, Vec<&Dimension>)>::new();
        for dimension in self.dimensions.iter().filter(|one| self.was_changed(one)) {
            let Some(reason) = self.why_unused(dimension) else {
                continue;
            };
            match reasons.iter_mut().find(|(known, _)| *known == reason) {
                Some((_, unused)) => unused.push(dimension),
                None => reasons.push((reason, vec![dimension])),
            }
        }
        reasons
            .iter()
            .filter_map(|(reason, unused)| self.note(unused, reason))
            .collect()
    }

    /// The same for keys that only the command can tell to be unused.
    pub fn note_on(&self, unused: &Unused) -> Option<String> {
        let is_meant =
            |one: &&Dimension| unused.keys.contains(&one.slot.key) && self.was_changed(one);
        let changed: Vec<_> = self.dimensions.iter().filter(is_meant).collect();
        self.note(&changed, unused.because)
    }

    pub fn why_unused(&self, dimension: &Dimension) -> Option<&'static str> {
        let slot = dimension.slot;
        let mut of_command = self.uses.unused.iter();
        if let Some(unused) = of_command.find(|unused| unused.keys.contains(&slot.key)) {
            return Some(unused.because);
        }
        // Any key of a policy may reach the configuration.
        let is_exported = self.is_given(&export::LIBRARY) || self.is_given(&goal::EXPORT);
        if slot.key.section == Section::Policy && is_exported {
            return None;
        }
        if slot.scope == Scope::Main && self.every_layer_sets(slot.key) {
            return Some(match self.system.is_empty() {
                true => "every [[tier]] sets its own, or has a preset that does",
                false => "every service or call has its own",
            });
        }

        // A key of [service] or of a tier holds for that alone, and any other for all of them.
        // In a system a call's keys can depend on a service's, and the other way round.
        let is_shared = slot.scope == Scope::Main && slot.key.section != Section::Service
            || !self.system.is_empty();
        let mut scopes: Vec<_> = self.dimensions.iter().map(|one| one.slot.scope).collect();
        scopes.retain(|&scope| is_shared || scope == slot.scope);
        scopes.dedup();

        let holds = |idle: &&Idle| {
            let mut rows = (0..self.whole_len()).map(|index| self.row(index));
            rows.all(|row| {
                scopes
                    .iter()
                    .all(|&scope| (idle.when)(Row { scope, ..row }))
            })
        };
        let mut about_the_key = IDLE.iter().filter(|idle| idle.keys.contains(&slot.key));
        about_the_key.find(holds).map(|idle| idle.because)
    }

    /// A saved scenario spells out every key, so only one that differs from what leaving it out
    /// would give shows an intent.
    fn was_changed(&self, dimension: &Dimension) -> bool {
        dimension.is_given()
            && match implied(dimension.slot, self.uses, &self.dimensions) {
                Ok(Some(left_out)) => left_out.values != dimension.values,
                Ok(None) | Err(_) => true,
            }
    }

    fn note(&self, unused: &[&Dimension], reason: &str) -> Option<String> {
        let names = text::list(unused.iter().map(|one| one.slot.name()), "or");
        let command = self.uses.command;
        (!unused.is_empty()).then(|| format!("`{command}` does not use {names}: {reason}."))
    }
}
