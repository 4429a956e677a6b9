//! One task under way, a step at a time.

use super::connection::{Connection, Finished, Health};
use super::rng::{Rng, Uniform};
use crate::model::ladder::{Climb, Recovery, Setback};
use crate::model::policy::Policy;
use crate::model::request::Stop;
use crate::model::task::Task;
use crate::model::units::Seconds;

#[derive(Clone)]
pub struct Job<'a, H> {
    pub policy: &'a Policy,
    pub task: &'a Task,
    /// The service, and then any fallback.
    pub connections: Vec<Connection<'a, H>>,
    pub now: Seconds,
    pub calls: u64,
    pub kicks: u64,
    pub was_fooled: bool,
    pub met_call_limit: bool,
}

impl<'a, H: Health> Job<'a, H> {
    pub fn new(policy: &'a Policy, task: &'a Task, connections: Vec<Connection<'a, H>>) -> Self {
        Self {
            policy,
            task,
            connections,
            now: Seconds::ZERO,
            calls: 0,
            kicks: 0,
            was_fooled: false,
            met_call_limit: false,
        }
    }

    /// Climbs the recovery ladder, and tells whether some rung gave an answer.
    pub fn step(&mut self, rng: &mut Rng) -> bool {
        let mut climb = Climb::default();
        while let Err(setback) = self.ask(climb.service, rng) {
            if !self.recover(&mut climb, setback) {
                return false;
            }
        }
        true
    }

    /// Goes up a rung, and tells whether there was one.
    pub fn recover(&mut self, climb: &mut Climb, setback: Setback) -> bool {
        let recovery = climb.after(setback, self.task);
        if recovery == Recovery::Kick {
            self.kicks += 1;
            self.now += self.task.watchdog.interval;
        }
        recovery != Recovery::GiveUp
    }

    fn ask(&mut self, service: usize, rng: &mut Rng) -> Result<(), Setback> {
        let connection = &mut self.connections[service];
        let Finished {
            request,
            stop,
            last_reply,
        } = connection.request(self.policy, self.now, rng);
        self.now += request.elapsed;
        self.calls += u64::from(request.attempts);
        self.met_call_limit |= stop == Stop::CallLimit;
        if stop != Stop::Success {
            return Err(Setback::of(stop.ending(), last_reply));
        }

        let is_bad = rng.chance(connection.service.bad_output_rate);
        let is_false = !is_bad && rng.chance(connection.service.false_success_rate);
        if is_bad || is_false && self.task.verify {
            return Err(Setback::BadOutput);
        }
        self.was_fooled |= is_false;
        Ok(())
    }
}
