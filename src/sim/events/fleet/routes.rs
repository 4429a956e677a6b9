//! Who calls whom, in the form that a run looks up.

use super::pool::Pool;
use crate::model::fleet::{Dependency, Fleet, Station, Tier};
use crate::model::service::Service;
use crate::model::units::{Seconds, Share};
use crate::sim::events::client::Clients;

/// The clients of a tier or of a dependency, and where their calls go.
pub struct Link<const PLAIN: bool> {
    pub clients: Clients<PLAIN>,
    /// `None` if a call is a request of the next link.
    pub station: Option<usize>,
    /// That of the station at which its calls end up.
    pub permanent_rate: Share,
    pub propagates_deadline: bool,
    /// `None` for a tier.
    pub need: Option<Need>,
}

/// What a dependency is to the visits that have it.
#[derive(Debug, Clone, Copy)]
pub struct Need {
    pub stage: u32,
    pub fan_out: u32,
    pub is_optional: bool,
    /// The station, if an attempt there is answered at once.
    pub direct: Option<usize>,
}

/// Whether a call's fate there is known as soon as it is made.
pub fn answers_at_once(fleet: &Fleet, station: usize) -> bool {
    fleet.stations[station].network_delay == Seconds::ZERO && Pool::of(fleet, station).is_none()
}

pub fn links<const PLAIN: bool>(fleet: &Fleet) -> Vec<Link<PLAIN>> {
    let link = |tier: &Tier, to: usize, is_next: bool, need| Link {
        clients: Clients::new(tier),
        station: is_next.then_some(to),
        permanent_rate: fleet.stations[to].service.permanent_rate,
        propagates_deadline: tier.propagates_deadline,
        need,
    };

    // Only a gatherer calls the first station.
    let gatherer = fleet.dependencies.last().filter(|own| own.to == 0);
    let entry = gatherer.map_or(0, |own| own.from);
    let tiers = (1..).zip(&fleet.tiers);
    let outside = tiers.map(|(number, tier)| link(tier, entry, number == fleet.tiers.len(), None));

    let inside = fleet.dependencies.iter().map(|own| {
        let is_direct = answers_at_once(fleet, own.to) && !own.tier.propagates_deadline;
        let need = Need {
            direct: is_direct.then_some(own.to),
            stage: own.stage,
            fan_out: own.tier.fan_out,
            is_optional: own.is_optional,
        };
        link(&own.tier, own.to, true, Some(need))
    });
    outside.chain(inside).collect()
}

/// If the clients outside fan out: the same, as one attempt at a last station that takes no time,
/// and has them as its dependency.
pub fn behind_a_gatherer(fleet: &Fleet) -> Option<Fleet> {
    let clients = Some(&fleet.tiers[0]).filter(|tier| tier.fan_out > 1)?;
    let mut gathered = fleet.clone();
    gathered.tiers = vec![Tier::of(clients.policy.once_without_limits())];
    gathered.stations.push(Station::of(Service::flawless()));
    gathered.dependencies.push(Dependency {
        name: "",
        from: fleet.stations.len(),
        to: 0,
        stage: 1,
        is_optional: false,
        tier: clients.clone(),
    });
    Some(gathered)
}
