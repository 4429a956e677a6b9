//! The answer, from the rows with the most clients.

use super::row::ContentionRow;
use crate::findings::results::{Entry, Results, extremes};
use crate::scenario::key::Slot;
use crate::scenario::keys::fleet::CLIENTS;
use crate::study::runs::amount;
use crate::text::{counted, number};

/// The rows with the most clients, where policies differ the most.
pub struct LargestCrowd<'r> {
    pub clients: u32,
    pub rows: Vec<Entry<'r, ContentionRow>>,
    fewest_calls: Entry<'r, ContentionRow>,
    most_calls: Entry<'r, ContentionRow>,
    soonest: Entry<'r, ContentionRow>,
}

impl<'r> LargestCrowd<'r> {
    /// `None` if there are no rows.
    pub fn of(results: &'r Results<ContentionRow>) -> Option<Self> {
        let clients_of = |row: Entry<ContentionRow>| row.keys().get(&CLIENTS);
        let clients = results.iter().map(clients_of).max()?;
        let rows = results.iter().filter(|&row| clients_of(row) == clients);

        let (fewest_calls, most_calls) = extremes(rows.clone(), |row| Some(row.total_calls))?;
        let (soonest, _) = extremes(rows.clone(), |row| Some(row.finish))?;
        Some(Self {
            clients,
            rows: rows.collect(),
            fewest_calls,
            most_calls,
            soonest,
        })
    }

    /// The chart's title.
    pub fn title(&self) -> String {
        let calls = amount(self.most_calls.total_calls, "call");
        let cost = if self.rows.len() == 1 {
            format!("{calls} and {}", self.soonest.finish)
        } else if self.calls_differ() {
            format!("from {} to {calls}", number(self.fewest_calls.total_calls))
        } else {
            format!("{calls} in every row")
        };
        format!("With {} it takes {cost}", self.clients_in_words())
    }

    pub fn headline(&self) -> String {
        if let [only] = self.rows[..] {
            return format!(
                "{}: {} a client.",
                self.title(),
                amount(only.mean_calls, "call")
            );
        }

        let policy = |row: Entry<ContentionRow>| row.name_without(Slot::main(&CLIENTS));
        let calls = if self.calls_differ() {
            format!(
                "With {}, calls are fewest ({}) with {} and most ({}) with {}",
                self.clients_in_words(),
                number(self.fewest_calls.total_calls),
                policy(self.fewest_calls),
                number(self.most_calls.total_calls),
                policy(self.most_calls),
            )
        } else {
            self.title()
        };
        format!(
            "{calls}. The soonest finish is {}, with {}.",
            self.soonest.finish,
            policy(self.soonest)
        )
    }

    /// In the digits that people are shown.
    fn calls_differ(&self) -> bool {
        number(self.fewest_calls.total_calls) != number(self.most_calls.total_calls)
    }

    fn clients_in_words(&self) -> String {
        counted(self.clients.into(), "client")
    }
}
