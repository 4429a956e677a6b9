//! The chance of failure where times are random and no closed form exists.
//!
//! A [`Pass`] carries the chance that every attempt so far has failed over a mesh of time and the
//! service's state. Passes on ever finer meshes are compared until they agree, and their
//! differences give the error.

mod call;
mod hinted;
mod kernel;
mod measure;
mod mesh;
mod pass;
mod problem;
mod strip;

use super::drift::Drift;
use crate::model::policy::Policy;
use crate::model::service::Service;
pub use pass::RAREST;
use pass::{Pass, Reading};
use problem::Problem;
use std::collections::VecDeque;
use std::sync::Mutex;

/// The steps across a feature in the first pass. Each further one has twice as many.
const COARSEST: f64 = 4.0;
const MOST_PASSES: usize = 13;
/// For one pass: about a fifth of a second. Each takes about twice the work of the one before.
const MOST_WORK: u64 = 1_000_000_000;
/// The error to aim for, and the most to accept, as shares of the chance of failure.
const AIM: f64 = 1e-3;
const TOLERATED: f64 = 5e-3;
/// Passes can share a small error, so none is said to be less than this share.
const LEAST_ERROR: f64 = 2e-4;

#[derive(Debug, Clone, Copy)]
pub struct Solution {
    pub failure: f64,
    pub error: f64,
    /// The part of the failure that further attempts could yet save, at most.
    pub open: f64,
}

/// The passes for one policy and service. They answer for any number of attempts.
struct Solver {
    service: Service,
    problem: Problem,
    passes: Vec<Pass>,
    is_rough: bool,
}

/// Work that was done for one attempt cap, kept for the others. It never changes a result.
pub struct Solvers {
    most: usize,
    is_rough: bool,
    /// The latest is first. One that is in use is not here, so that threads never wait.
    idle: Mutex<VecDeque<Solver>>,
}

impl Solvers {
    /// For so many policies or services that are asked about by turns.
    pub fn keeping(most: usize) -> Self {
        Self {
            most,
            is_rough: false,
            idle: Mutex::default(),
        }
    }

    /// The same on one coarse mesh. It is good for a search, but its errors mean nothing.
    pub fn rough(self) -> Self {
        Self {
            is_rough: true,
            ..self
        }
    }

    /// For the requests that the service can serve. `None` if it takes too much work.
    pub fn solve(&self, policy: &Policy, service: &Service, drift: Drift) -> Option<Solution> {
        let unlimited = Policy {
            attempts: None,
            ..policy.clone()
        };
        let mut solver = self.take(&unlimited, service).unwrap_or_else(|| Solver {
            service: service.clone(),
            problem: Problem::new(unlimited, service, drift),
            passes: Vec::new(),
            is_rough: self.is_rough,
        });
        let solution = if self.is_rough {
            solver.estimate(policy.last_attempt())
        } else {
            solver.refine(policy.last_attempt())
        };

        let mut idle = self.idle.lock().expect("no holder panics");
        idle.push_front(solver);
        let oldest = (idle.len() > self.most).then(|| idle.pop_back());
        // Freeing it must not hold up the other threads.
        drop(idle);
        drop(oldest);
        solution
    }

    fn take(&self, policy: &Policy, service: &Service) -> Option<Solver> {
        let mut idle = self.idle.lock().expect("no holder panics");
        let is_same = |one: &Solver| one.problem.policy == *policy && one.service == *service;
        let place = idle.iter().position(is_same)?;
        idle.remove(place)
    }
}

impl Solver {
    fn refine(&mut self, attempts: u32) -> Option<Solution> {
        let mut failures = Vec::new();
        let mut best = None;

        for number in 0..MOST_PASSES {
            let Some(reading) = self.reading(number, attempts) else {
                break;
            };
            failures.push(reading.failure);
            if let [.., coarse, middle, fine] = failures[..] {
                let solution = Solution::new([coarse, middle, fine], reading);
                if solution.error <= AIM * scale(fine).max(RAREST) {
                    return Some(solution);
                }
                best = Some(solution);
            }
            if reading.work > MOST_WORK / 2 {
                break;
            }
        }
        best.filter(|solution| solution.error <= TOLERATED * solution.failure.max(RAREST))
    }

    fn estimate(&mut self, attempts: u32) -> Option<Solution> {
        let reading = self.reading(0, attempts)?;
        Some(Solution::new([reading.failure; 3], reading))
    }

    fn reading(&mut self, number: usize, attempts: u32) -> Option<Reading> {
        if number == self.passes.len() {
            let fineness = COARSEST * f64::from(1 << number);
            self.passes
                .push(Pass::new(&self.problem, fineness, self.is_rough));
        }
        // A value takes three passes.
        let most_work = MOST_WORK >> 2_usize.saturating_sub(number);
        self.passes[number].reading(&self.problem, attempts, most_work)
    }
}

impl Solution {
    /// From the failures of three passes in a row, and the reading of the finest.
    fn new([coarse, middle, fine]: [f64; 3], reading: Reading) -> Self {
        // The error falls as the fourth power of the step, but only as the first where the end of a
        // wait or a timeout meets the deadline. This allows four times that. Two passes can agree
        // by accident, so the pair before has its say too.
        let difference = (fine - middle).abs().max((middle - coarse).abs() / 2.0);
        let of_mesh = (4.0 * difference).max(LEAST_ERROR * scale(fine));
        Self {
            failure: fine.clamp(0.0, 1.0),
            error: of_mesh + reading.dropped,
            open: reading.open,
        }
    }
}

/// What an error is measured against. Where most requests fail, it is the success that is read.
fn scale(failure: f64) -> f64 {
    failure.abs().min((1.0 - failure).max(0.1))
}
