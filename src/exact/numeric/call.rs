//! One call, as a step of the calculation.

use super::kernel;
use super::measure::Measure;
use super::mesh::{Mesh, neighbours};
use super::problem::{CallLoss, Problem};
use crate::exact::drift::{Mass, scaled, sum, total, weighted};
use crate::model::units::Seconds;
use rustc_hash::FxHashMap;

/// The times of calls that are retried, on one mesh.
#[derive(Clone)]
pub struct CallTimes {
    /// Failures that come within the timeout.
    pub answered: Measure,
    /// The same with the service down, if they differ.
    pub answered_if_down: Option<Measure>,
    /// Empty if timeouts are not retried.
    pub timed_out: Measure,
}

impl CallTimes {
    /// For requests that have `room` at most.
    pub fn new(problem: &Problem, room: Seconds, mesh: &Mesh) -> Self {
        let timeout = problem.policy.timeout;
        let longest = timeout.min(room * 2.0);
        let is_retried = problem.policy.retry_on_timeout && timeout.is_finite();

        let [up, down] = problem
            .states
            .each_ref()
            .map(|state| &state.failure_latency);
        let answered = |latency| kernel::of_latency(latency, longest, problem.drift, mesh);
        Self {
            answered: answered(up),
            answered_if_down: (down != up).then(|| answered(down)),
            timed_out: if is_retried {
                Measure::at(timeout, problem.drift.memory(timeout))
            } else {
                Measure::default()
            },
        }
    }

    /// For a clock that calls do not move. The service drifts through them all the same.
    pub fn untimed(&self) -> Self {
        Self {
            answered: self.answered.untimed(),
            answered_if_down: self.answered_if_down.as_ref().map(Measure::untimed),
            timed_out: self.timed_out.untimed(),
        }
    }
}

/// The points whose losses are worked out together.
const BLOCK: i64 = 8;

/// Sums [`Problem::call_loss`] over the times at which calls start.
pub struct CallLosses {
    /// Rising start times between which it is smooth.
    knots: Vec<Seconds>,
    /// Calls that start before this are not touched by the deadline, and all lose alike.
    calm_until: Seconds,
    calm: CallLoss,
    /// What each later point's mass loses, by level and first point of a block. Each attempt meets
    /// much the same points.
    blocks: FxHashMap<(i32, i64), [CallLoss; BLOCK as usize]>,
}

impl CallLosses {
    pub fn new(problem: &Problem, mesh: &Mesh) -> Self {
        let mut knots = Vec::new();
        if problem.times_calls() {
            let timeout = problem.policy.timeout;
            let of_latency = |latency| kernel::latency_knots(latency, mesh);
            let durations = problem.latencies().flat_map(of_latency);

            let durations = durations.filter(|&time| time < timeout).chain([timeout]);
            knots.extend(durations.map(|time| problem.deadline() - time));
            knots.sort_by(|a, b| a.0.total_cmp(&b.0));
        }

        // A call that hangs lasts as long as its client waits.
        let longest = problem.latencies().map(kernel::longest_followed);
        let longest = match problem.hang_share {
            _ if !problem.times_calls() => Seconds::ZERO,
            0.0 => longest
                .fold(Seconds::ZERO, Seconds::max)
                .min(problem.policy.timeout),
            _ => problem.policy.timeout,
        };
        Self {
            calm_until: problem.deadline() - longest,
            calm: problem.call_loss(Seconds::ZERO),
            knots,
            blocks: FxHashMap::default(),
        }
    }

    /// The probability that does not succeed, and the part of that which ends the request.
    pub fn of(&mut self, starts: &Measure, problem: &Problem, mesh: &Mesh) -> (f64, f64) {
        let mut all = 0.0;
        let mut ending = 0.0;
        let mut count = |mass: Mass, loss: &CallLoss| {
            all += total(weighted(mass, loss.all));
            ending += total(weighted(mass, loss.ending));
        };

        for &(start, mass) in &starts.atoms {
            count(mass, &problem.call_loss(start));
        }
        for strip in &starts.strips {
            mesh.charge(strip.masses.len() * 20);

            // A point's density reaches two steps to each side.
            let step = mesh.step(strip.level);
            let place = |time: Seconds, offset: f64| {
                ((time.0 / step + offset).ceil() as i64).clamp(strip.first, strip.end())
            };
            let mut point = place(self.calm_until, -2.0);
            let end = place(problem.deadline(), 2.0);

            let mut masses = strip.masses.iter().copied();
            let calm = masses.by_ref().take((point - strip.first) as usize);
            count(calm.fold([0.0; 2], sum), &self.calm);
            while point < end {
                // The points around the deadline fall in one block.
                let skipped = (point + BLOCK / 2).rem_euclid(BLOCK);
                let losses = self.block(strip.level, point - skipped, problem, mesh);
                for (loss, mass) in losses[skipped as usize..].iter().zip(&mut masses) {
                    count(mass, loss);
                }
                point += BLOCK - skipped;
            }
        }
        (all, ending)
    }

    fn block(&mut self, level: i32, first: i64, problem: &Problem, mesh: &Mesh) -> &[CallLoss] {
        self.blocks.entry((level, first)).or_insert_with(|| {
            let step = mesh.step(level);
            let [from, to] = [first - 2, first + BLOCK + 1].map(|end| Seconds(end as f64 * step));
            let knots = &self.knots[self.knots.partition_point(|&knot| knot <= from)..];

            // A point's mass stands for a density around it, which loses by the same weights.
            let mut losses = [CallLoss::default(); BLOCK as usize];
            let range = [from, to.min(problem.deadline())];
            mesh.nodes(range, knots.iter().copied(), level, |start, width| {
                let loss = problem.call_loss(start);
                for (point, weight) in neighbours(start.0 / step) {
                    if let Some(sums) = losses.get_mut((point - first) as usize) {
                        sums.all = sum(sums.all, scaled(loss.all, weight * width / step));
                        sums.ending = sum(sums.ending, scaled(loss.ending, weight * width / step));
                    }
                }
            });
            losses
        })
    }
}
