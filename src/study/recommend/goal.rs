//! What a policy must achieve.

use crate::scenario::grid::Grid;
use crate::scenario::keys::goal::{MAX_MEAN_CALLS, MAX_P99, MAX_WAIT, TARGET};
use crate::scenario::keys::policy::DEADLINE;
use crate::stats::binomial::Chance;
use crate::text;

/// The limit on waiting where the user set none on time: any target can be met by waiting for ever.
const DEFAULT_MAX_WAIT: f64 = 60.0;

#[derive(Debug, Clone, Copy)]
pub struct Goal {
    pub target: f64,
    pub limits: Costs,
    pub assumes_max_wait: bool,
}

/// Amounts of the three things that a goal can limit.
#[derive(Debug, Clone, Copy, Default)]
pub struct Costs {
    pub wait: f64,
    pub p99: f64,
    pub calls: f64,
}

/// A limit that a policy exceeds.
pub struct Excess {
    pub key: &'static str,
    /// What the policy needs, as a multiple of the limit.
    pub ratio: f64,
    /// `a worst wait of 15.5s`.
    pub needs: String,
    pub limit: String,
}

impl Goal {
    pub fn new(grid: &Grid) -> Self {
        let row = grid.first();
        let always_has_deadline = grid
            .axis(&DEADLINE)
            .is_some_and(|axis| axis.values.iter().all(|value| value.number().is_some()));
        let assumes_max_wait =
            !always_has_deadline && !grid.is_given(&MAX_WAIT) && row.optional(&MAX_P99).is_none();
        let wait = if assumes_max_wait {
            DEFAULT_MAX_WAIT
        } else {
            row.limit(&MAX_WAIT)
        };
        let limits = Costs {
            wait,
            p99: row.limit(&MAX_P99),
            calls: row.limit(&MAX_MEAN_CALLS),
        };
        Self {
            target: row.number(&TARGET),
            limits,
            assumes_max_wait,
        }
    }

    /// Meeting the target exactly counts, whatever the rounding.
    pub fn is_reached_by(&self, success: Chance) -> bool {
        let rounding = if self.target < 1.0 { f64::EPSILON } else { 0.0 };
        success.no <= (1.0 - self.target) * (1.0 + 1e-12) + rounding
    }

    pub fn excesses(&self, costs: Costs) -> Vec<Excess> {
        let Self { limits, .. } = self;
        let excess = |key, what, amount: f64, limit: f64, show: fn(f64) -> String| {
            let over = amount > limit * (1.0 + 1e-12);
            // Rounding must not make the two look the same.
            let shown = if show(amount) == show(limit) {
                format!("just over {}", show(limit))
            } else {
                show(amount)
            };
            let needs = if amount.is_finite() {
                format!("{what} of {shown}")
            } else {
                format!("{what} without bound")
            };
            over.then(|| Excess {
                key,
                ratio: amount / limit,
                needs,
                limit: show(limit),
            })
        };
        let all = [
            excess(
                MAX_WAIT.name,
                "a worst wait",
                costs.wait,
                limits.wait,
                text::duration,
            ),
            excess(
                MAX_P99.name,
                "a p99 time",
                costs.p99,
                limits.p99,
                text::duration,
            ),
            excess(
                MAX_MEAN_CALLS.name,
                "mean calls",
                costs.calls,
                limits.calls,
                text::number,
            ),
        ];
        all.into_iter().flatten().collect()
    }

    /// The target as the user wrote it.
    pub fn percent(&self) -> String {
        format!(
            "{}%",
            crate::scenario::units::without_drift(self.target * 100.0)
        )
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
