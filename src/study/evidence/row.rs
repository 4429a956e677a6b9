//! A row's success, given the log that its service was fitted to.

use super::Evidence;
use crate::findings::typed::{Heading, declare_row};
use crate::logs::fit::Flaw;
use crate::model::units::Share;
use crate::scenario::grid::Row;
use crate::scenario::keys::evidence::LOG_FLAW;
use crate::scenario::keys::run::CONFIDENCE;
use crate::study::success::Standing;

declare_row! {
    /// What the log behind a service leaves open. Rows have it if their scenario has `[evidence]`.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct LogRange(_rows) {
        /// Given the log, success is at least this with `confidence`.
        logged_success_low: Share = Heading::main("may be from");
        /// And at most this, likewise.
        logged_success_high: Share = Heading::main("up to");
        /// With a target: the chance, given the log, that the policy reaches it.
        chance_meets: Option<Share> = Heading::main("chance it meets");
    }
}

impl LogRange {
    /// How a row stands to its target, from how it does on the fitted service.
    pub(crate) fn standing(&self, fitted: Standing, keys: Row) -> Standing {
        let confidence = keys.get(&CONFIDENCE);
        let Some(chance) = self.chance_meets else {
            return fitted;
        };
        match fitted {
            Standing::Reaches if is_enough(chance, confidence, keys.get(&LOG_FLAW)) => fitted,
            Standing::Short if chance.rest() >= confidence => fitted,
            Standing::Reaches | Standing::Unsure | Standing::Short => Standing::Unsure,
        }
    }
}

impl Evidence {
    /// Whether a policy with this chance is shown to reach the target.
    pub fn vouches_for(&self, chance: Share) -> bool {
        is_enough(chance, self.confidence, self.flaw)
    }
}

fn is_enough(chance: Share, confidence: Share, flaw: Option<Flaw>) -> bool {
    // At another load it is another service.
    chance >= confidence && !matches!(flaw, Some(Flaw::FollowsLoad | Flaw::BurstyTraffic))
}
