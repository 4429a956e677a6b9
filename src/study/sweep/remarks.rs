//! What a sweep's rows show, in plain words. Each remark names the row where it matters most.

use crate::Value;
use crate::findings::table::Table;
use crate::model::policy::MOST_ATTEMPTS;
use crate::study::estimate::{best_success, place, success_in_words};
use crate::text::{self, duration, percent};

pub fn remarks(table: &Table) -> Vec<String> {
    let rows = Rows(table);
    [rows.broken_promise(), rows.unreachable_attempts()]
        .into_iter()
        .flatten()
        .chain(side_effects(table))
        .collect()
}

/// The harm that a policy does even where it succeeds.
pub fn side_effects(table: &Table) -> impl Iterator<Item = String> + use<> {
    [Rows(table).duplicates(), Rows(table).tight_timeout()]
        .into_iter()
        .flatten()
}

pub fn notes(table: &Table) -> Vec<String> {
    let rows = Rows(table);
    let any = |holds: &dyn Fn(usize) -> bool| (0..table.len()).any(holds);
    let endless = any(&|row| rows.number("attempts_max", row).is_infinite());
    let overflows = any(&|row| {
        rows.number("attempts", row).is_finite() && rows.number("worst_wait_s", row).is_infinite()
    });
    let endless = endless.then(|| {
        format!(
            "The simulation ends an unlimited policy at {} calls, as exhausted.",
            text::count(MOST_ATTEMPTS.into())
        )
    });
    let overflows =
        overflows.then(|| "Waits beyond 10³⁰⁸ seconds are shown as inf; set max_delay.".into());
    [endless, overflows].into_iter().flatten().collect()
}

/// The row in which failure most exceeds what 1−pⁿ promises, if it surely is at least twice that anywhere.
pub fn most_broken_promise(table: &Table) -> Option<usize> {
    let rows = Rows(table);
    table.greatest(|row| {
        let promised = 1.0 - rows.number("success_independent", row);
        let surely = table
            .number("failure_exact", row)
            .unwrap_or_else(|| 1.0 - rows.number("success_high", row));
        if surely > 2.0 * promised {
            surely - promised
        } else {
            0.0
        }
    })
}

struct Rows<'t>(&'t Table);

impl Rows<'_> {
    fn number(&self, name: &str, row: usize) -> f64 {
        self.0.number(name, row).unwrap_or_default()
    }

    fn broken_promise(&self) -> Option<String> {
        let row = most_broken_promise(self.0)?;
        let number = |name| self.number(name, row);
        let is_set = |name| {
            self.0
                .column(name)
                .is_some_and(|column| *column.cell(row) != Value::None)
        };
        let failure = 1.0 - best_success(self.0, row);
        let cause = if number("blocked_rate") > failure / 2.0 {
            format!(
                "{} of requests are refused for good, which no retry can help",
                percent(number("permanent_rate"))
            )
        } else if number("deadline_rate") > failure / 2.0 {
            "the deadline ends requests that have attempts left. Shorten the waits or extend the deadline".into()
        } else if number("outage_share") > 0.0 {
            let (wait, length) = (
                text::bound(number("worst_wait_s")),
                duration(number("outage_length_s")),
            );
            format!(
                "all its attempts can fall inside one outage, as the worst wait is {wait} and an outage lasts {length} on average. Make the waits outlast an outage"
            )
        } else if is_set("history") {
            "all its attempts can fall inside one recorded outage. Make the waits outlast it".into()
        } else if number("retry_after_s") > 0.0 {
            "it gives up on Retry-After, or retries before that has passed. Obey the hint".into()
        } else if is_set("busy_hours") {
            "all its attempts fall in the same hours. Size the policy for the worst of them".into()
        } else {
            "requests also end on refusals and at the deadline, which the formula leaves out".into()
        };
        let (promised, got) = (
            percent(number("success_independent")),
            success_in_words(self.0, row),
        );
        Some(format!(
            "1−pⁿ promises {promised}{}, but this policy gets {got}: {cause}.",
            place(self.0, row)
        ))
    }

    fn unreachable_attempts(&self) -> Option<String> {
        let allowed = |row| {
            self.number("attempts", row).min(
                self.0
                    .number("attempts_limit", row)
                    .unwrap_or(f64::INFINITY),
            )
        };
        let row = self.0.greatest(|row| {
            if allowed(row).is_finite() {
                allowed(row) - self.number("attempts_max", row)
            } else {
                0.0
            }
        })?;
        let (first, last) = (self.number("attempts_max", row) + 1.0, allowed(row));
        let attempts = if first == last {
            format!("Attempt {last}")
        } else {
            format!("Attempts {first} to {last}")
        };
        let deadline = duration(self.number("deadline_s", row));
        Some(format!(
            "{attempts} can never start before the deadline of {deadline}{}. Lower attempts, or shorten the waits.",
            place(self.0, row)
        ))
    }

    fn duplicates(&self) -> Option<String> {
        let row = self.0.greatest(|row| self.number("duplicate_rate", row))?;
        let (share, place) = (
            percent(self.number("duplicate_rate", row)),
            place(self.0, row),
        );
        Some(format!(
            "{share} of writes are applied twice or more{place}. Send an idempotency key; for reads, set idempotent = true."
        ))
    }

    fn tight_timeout(&self) -> Option<String> {
        let row = self
            .0
            .greatest(|row| self.number("timeout_share", row) - 0.01)?;
        let (timeout, share) = (
            duration(self.number("timeout_s", row)),
            percent(self.number("timeout_share", row)),
        );
        let slow = self
            .0
            .number("latency_p99_s", row)
            .unwrap_or(self.number("latency_s", row));
        Some(format!(
            "The timeout of {timeout} cuts off {share} of healthy calls{}. Raise it above {}.",
            place(self.0, row),
            duration(slow)
        ))
    }
}
