//! What a policy must achieve.

use crate::model::ties;
use crate::model::units::{Seconds, Share};
use crate::scenario::grid::Grid;
use crate::scenario::key::AnyKey;
use crate::scenario::keys::goal::{MAX_MEAN_CALLS, MAX_P99, MAX_WAIT, TARGET};
use crate::scenario::keys::policy::DEADLINE;
use crate::text;

/// The limit on waiting where the user set none on time: any target can be met by waiting for ever.
const DEFAULT_MAX_WAIT: Seconds = Seconds(60.0);

#[derive(Debug, Clone, Copy)]
pub struct Goal {
    pub target: Share,
    /// Infinite where there is none.
    pub limits: Costs,
    pub assumes_max_wait: bool,
}

/// Amounts of the three things that a goal can limit.
#[derive(Debug, Clone, Copy, Default)]
pub struct Costs {
    pub wait: Seconds,
    pub p99: Seconds,
    pub calls: f64,
}

/// A cost beside its limit.
pub struct Charge {
    pub key: &'static AnyKey,
    what: &'static str,
    amount: f64,
    limit: f64,
    show: fn(f64) -> String,
}

impl Goal {
    pub fn new(grid: &Grid) -> Self {
        let keys = grid.first();
        let max_p99 = keys.get(&MAX_P99);
        let always_has_deadline = grid.values(&DEADLINE).all(|deadline| deadline.is_some());
        let assumes_max_wait =
            !always_has_deadline && !grid.is_given(&MAX_WAIT) && max_p99.is_none();
        let max_wait = if assumes_max_wait {
            Some(DEFAULT_MAX_WAIT)
        } else {
            keys.get(&MAX_WAIT)
        };

        Self {
            target: keys.get(&TARGET).expect("`recommend` requires it"),
            limits: Costs {
                wait: max_wait.unwrap_or(Seconds::INFINITE),
                p99: max_p99.unwrap_or(Seconds::INFINITE),
                calls: keys.get(&MAX_MEAN_CALLS).unwrap_or(f64::INFINITY),
            },
            assumes_max_wait,
        }
    }

    /// The costs that are over their limits.
    pub fn excesses(&self, costs: Costs) -> Vec<Charge> {
        let limits = self.limits;
        let charges = [
            Charge {
                key: &MAX_WAIT,
                what: "a worst wait",
                amount: costs.wait.0,
                limit: limits.wait.0,
                show: text::duration,
            },
            Charge {
                key: &MAX_P99,
                what: "a p99 time",
                amount: costs.p99.0,
                limit: limits.p99.0,
                show: text::duration,
            },
            Charge {
                key: &MAX_MEAN_CALLS,
                what: "mean calls",
                amount: costs.calls,
                limit: limits.calls,
                show: text::number,
            },
        ];
        charges
            .into_iter()
            .filter(|charge| ties::exceeds(charge.amount, charge.limit))
            .collect()
    }

    /// The greatest cost that is over its limit, as a multiple of that; 0 if there is none.
    pub fn overshoot(&self, costs: Costs) -> f64 {
        let ratios = self
            .excesses(costs)
            .into_iter()
            .map(|excess| excess.amount / excess.limit);
        ratios.fold(0.0, f64::max)
    }

    /// Whether it limits a cost that may take trials to know.
    pub fn limits_an_estimate(&self) -> bool {
        self.limits.p99.is_finite() || self.limits.calls.is_finite()
    }

    /// The target as the user wrote it.
    pub fn percent(&self) -> String {
        text::exact_percent(self.target.0)
    }
}

impl Costs {
    pub fn max(self, other: Self) -> Self {
        Self {
            wait: self.wait.max(other.wait),
            p99: self.p99.max(other.p99),
            calls: self.calls.max(other.calls),
        }
    }
}

impl Charge {
    /// `a worst wait of 15.5s, where max_wait is 10s`.
    pub fn in_words(&self) -> String {
        let amount = (self.show)(self.amount);
        let limit = (self.show)(self.limit);
        let size = if !self.amount.is_finite() {
            "without bound".into()
        } else if amount == limit {
            // Rounding must not make the two look the same.
            format!("of just over {limit}")
        } else {
            format!("of {amount}")
        };
        format!("{} {size}, where {} is {limit}", self.what, self.key.name)
    }
}
