//! One policy's chance of failure across all the services that a log leaves open.

use super::Evidence;
use super::row::LogRange;
use super::services::SpellDoubt;
use crate::model::service::Service;
use crate::model::units::Share;
use crate::stats::normal;
use libm::{exp, expm1, log, log1p, pow};

/// The points on the scale of standard errors at which a policy is judged. It is interpolated
/// between them.
const POINTS: usize = 4;
const DECIDING: usize = 2;
/// Away from that point, one in so many scales is asked about.
const STRIDE: usize = 4;
/// Keeps logarithms finite.
const LEAST: f64 = 1e-300;

#[derive(Debug, Clone)]
pub struct Outlook {
    errors: [f64; POINTS],
    /// For each mean and tail of outages: its chance, and at each point the logarithm of the risk.
    cases: Vec<(f64, [f64; POINTS])>,
    scale: RiskScale,
}

/// A measure of failure to which separate causes add.
#[derive(Debug, Clone, Copy)]
enum RiskScale {
    /// For one request, its chance.
    Chance,
    /// For a task, which can meet many outages, the number of fatal ones to expect.
    Hazard,
}

impl RiskScale {
    fn risk(self, failure: f64) -> f64 {
        match self {
            Self::Chance => failure.max(LEAST),
            Self::Hazard => -log1p(-failure.clamp(LEAST, 1.0 - f64::EPSILON)),
        }
    }

    fn failure(self, risk: f64) -> f64 {
        match self {
            Self::Chance => risk.min(1.0),
            Self::Hazard => -expm1(-risk),
        }
    }
}

impl Evidence {
    /// That one outlook asks about.
    pub fn most_services(&self) -> usize {
        let of_slow_spells = self
            .slow_spells
            .as_ref()
            .map(|own| own.lengths.scales.len());
        POINTS * (1 + self.lengths.scales.len() + of_slow_spells.unwrap_or(0))
    }

    /// `failure` gives the policy's chance of that on a service, in a job of so many steps. A
    /// rough outlook asks less often about a rate limit.
    pub fn outlook(
        &self,
        fitted: &Service,
        steps: u32,
        is_rough: bool,
        failure: impl Fn(&Service) -> f64,
    ) -> Outlook {
        let scale = match steps {
            1 => RiskScale::Chance,
            _ => RiskScale::Hazard,
        };
        // Only a simulation can say what a rate limit adds, so that is found once at each point.
        let risk = |service: &Service| {
            scale.risk(failure(&Service {
                load: None,
                ..service.clone()
            }))
        };
        let added_by_limit = |errors| {
            fitted.load.map_or(0.0, |_| {
                let worse = self.worse_by(fitted, errors);
                (scale.risk(failure(&worse)) - risk(&worse)).max(0.0)
            })
        };

        // One point lies where the verdict is decided.
        let deciding = normal::exceeded_with(self.confidence.rest().0).max(1.0);
        let errors = [-2.0, 0.0, deciding, deciding + 1.4];
        let by_limit = if is_rough {
            let [usual, decisive] = [0.0, deciding].map(added_by_limit);
            let growth = (decisive / usual.max(LEAST)).clamp(1.0, 100.0);
            errors.map(|errors| decisive * pow(growth, errors / deciding - 1.0))
        } else {
            errors.map(added_by_limit)
        };

        let mut cases = Vec::new();
        let mut guides = [None, None];
        for point in [DECIDING, 0, 1, 3] {
            let (calm, spells) = self.service_at(fitted, errors[point]);
            let of_calm = risk(&calm);
            let [by_outages, by_slow_spells] = [0, 1].map(|kind| {
                Some(
                    spells[kind]
                        .as_ref()?
                        .added_risks(of_calm, risk, &mut guides[kind]),
                )
            });
            let by_slow_spells = by_slow_spells.map_or(0.0, |own| at_rank(own, errors[point]));
            let by_outages = by_outages.unwrap_or(vec![(1.0, 0.0)]);

            cases.resize(by_outages.len(), (0.0, [0.0; POINTS]));
            for ((chance, logs), (own, by_outages)) in cases.iter_mut().zip(by_outages) {
                *chance = own;
                logs[point] = log(of_calm + by_outages + by_slow_spells + by_limit[point]);
            }
        }

        // Sampling must not make a worse service look better.
        for (_, logs) in &mut cases {
            for point in 1..POINTS {
                logs[point] = logs[point].max(logs[point - 1]);
            }
        }
        Outlook {
            errors,
            cases,
            scale,
        }
    }
}

impl SpellDoubt<'_> {
    /// For each mean and tail, its chance and what the spells add to the risk of a calm service.
    /// The first call leaves its risks in `guide`, for the later ones to follow between scales.
    fn added_risks(
        &self,
        of_calm: f64,
        risk: impl Fn(&Service) -> f64,
        guide: &mut Option<Vec<f64>>,
    ) -> Vec<(f64, f64)> {
        // What they add grows at least as fast as their share. So it is found for a share on the
        // high side, and most cases scale it down.
        let lengths = self.lengths;
        let share = self.share(1.0 + lengths.timed.map_or(0.0, |timed| 1.0 / timed.sqrt()));
        let at_scale = |place: usize| log(risk(&self.service(share, lengths.scales[place])));
        let logs = match guide {
            Some(guide) => following(guide, at_scale),
            None => guide
                .insert((0..lengths.scales.len()).map(at_scale).collect())
                .clone(),
        };

        let cases = lengths.cases.iter().zip(lengths.mixed(&logs));
        let added = cases.map(|(case, risk)| {
            let times = self.share(case.mean).0 / share.0;
            (case.chance, (risk - of_calm).max(0.0) * times)
        });
        added.collect()
    }
}

/// A curve with the shape of `guide`, from a few of its own values.
fn following(guide: &[f64], value_at: impl Fn(usize) -> f64) -> Vec<f64> {
    let last = guide.len() - 1;
    let mut values = vec![value_at(0)];
    for from in (0..last).step_by(STRIDE) {
        let to = (from + STRIDE).min(last);
        let [start, end] = [values[from], value_at(to)];
        let rise = guide[to] - guide[from];
        let along = |place: usize| match rise {
            ..1e-9 => 1.0,
            _ => ((guide[place] - guide[from]) / rise).clamp(0.0, 1.0),
        };
        values.extend((from + 1..=to).map(|place| start + (end - start) * along(place)));
    }
    values
}

/// Of values with their chances, the one that ranks as so many standard errors do.
fn at_rank(mut values: Vec<(f64, f64)>, errors: f64) -> f64 {
    values.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut beyond = normal::above(errors);
    let found = values.iter().find(|(chance, _)| {
        beyond -= chance;
        beyond <= 0.0
    });
    found.map_or(0.0, |&(_, value)| value)
}

impl Outlook {
    /// The chance that the policy reaches the target.
    pub fn chance_of(&self, target: Share) -> Share {
        // As in theory, meeting the target exactly counts.
        let allowed = log(self.scale.risk(target.rest().0)) + 1e-9;
        // No service further out than the last point was tried.
        let surest = normal::above(-self.errors[POINTS - 1]).max(0.999);
        Share(self.chance_within(allowed).min(surest))
    }

    /// Bounds on its success that each hold with `confidence`, so that the low one is at the target
    /// just when the chance of that is enough.
    pub fn range(&self, confidence: Share, target: Option<Share>) -> LogRange {
        let tail = confidence.rest().0.min(0.5);
        LogRange {
            logged_success_low: self.success_reached_with(1.0 - tail),
            logged_success_high: self.success_reached_with(tail),
            chance_meets: target.map(|target| self.chance_of(target)),
        }
    }

    fn success_reached_with(&self, chance: f64) -> Share {
        let mut low = log(f64::EPSILON);
        let mut high = log(40.0);
        while high - low > 1e-3 {
            let middle = low.midpoint(high);
            if self.chance_within(middle) < chance {
                low = middle;
            } else {
                high = middle;
            }
        }
        // No log shows that nothing fails.
        Share(1.0 - self.scale.failure(exp(high)).max(f64::EPSILON))
    }

    fn chance_within(&self, log_risk: f64) -> f64 {
        let of_case = |&(chance, logs): &(f64, [f64; POINTS])| {
            let passed = logs.partition_point(|&own| own <= log_risk);
            let to = passed.clamp(1, POINTS - 1);
            let from = to - 1;
            // Between two equal ends it is infinite: all services lie on one side.
            let along = (log_risk - logs[from]) / (logs[to] - logs[from]).max(LEAST);
            let errors = self.errors[from] + along * (self.errors[to] - self.errors[from]);
            chance * normal::above(-errors)
        };
        self.cases.iter().map(of_case).sum::<f64>().min(1.0)
    }
}
