//! A smaller model of a fleet that is too large to run many times.

use super::{demand, workload};
use crate::model::fleet::{Fleet, Station};
use crate::model::rate_limit::LimitRule;

/// A run of more events is worth a model, and the model's has about a third as many.
const LARGE_RUN: f64 = 3e6;
/// A second model is so much smaller again.
pub const SMALLER: f64 = 0.25;
/// Fewer busy workers behave like no larger fleet.
const FEWEST_BUSY: f64 = 5.0;

/// The model's share of the traffic; `None` if the fleet is small, or cannot be scaled.
pub fn fraction(fleet: &Fleet) -> Option<f64> {
    let fraction = LARGE_RUN / 3.0 / workload::events(fleet);
    (fraction < 1.0 / 3.0 && can_be_scaled(fleet, fraction * SMALLER)).then_some(fraction)
}

fn can_be_scaled(fleet: &Fleet, fraction: f64) -> bool {
    let keeps_enough = |(station, load): (&Station, f64)| {
        let is_unlimited = station.server.workers.or(station.planned_in).is_none();
        let burst = station
            .rate_limit
            .map_or(f64::INFINITY, |limit| limit.burst);
        (is_unlimited || load * fraction >= FEWEST_BUSY) && burst * fraction >= FEWEST_BUSY
    };
    fleet
        .stations
        .iter()
        .zip(demand::of_first_attempts(fleet))
        .all(keeps_enough)
}

/// With this share of the traffic, and of all that serves it. Chance counts for more in it, so it
/// has less room than the fleet itself.
pub fn model(fleet: &Fleet, fraction: f64) -> Fleet {
    let part = |count: u32| (f64::from(count) * fraction) as u32;
    let mut model = fleet.with_stations(|station| {
        let server = &mut station.server;
        server.workers = server.workers.map(|workers| part(workers).max(1));
        server.queue = server.queue.map(part);
        server.slowdown = server.slowdown / fraction;
        station.planned_in = station.planned_in.map(|_| 1);
        if let Some(limit) = &mut station.rate_limit {
            limit.rate.calls *= fraction;
            limit.burst *= fraction;
            if limit.rule == LimitRule::Window {
                limit.burst = limit.burst.floor();
            }
        }
    });

    model.rate *= fraction;
    model
        .callers_mut()
        .for_each(|tier| tier.clients = part(tier.clients).max(1));
    model
}

/// What the fleet needs, from what its model and the smaller one do. What is needed beyond the load
/// grows as the load's root.
pub fn extrapolated(fraction: f64, of_model: u32, of_smaller: u32) -> f64 {
    let need = f64::from(of_model) / fraction;
    let for_chance =
        (f64::from(of_smaller) / (fraction * SMALLER) - need) / (SMALLER.sqrt().recip() - 1.0);
    need - for_chance.clamp(0.0, need / 2.0) * (1.0 - fraction.sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn square_root_staffing_is_followed_to_full_size() {
        // A load of 40,000, and twice its root on top.
        assert!((extrapolated(0.01, 400 + 40, 100 + 20) - 40_400.0).abs() < 1e-6);
    }
}
