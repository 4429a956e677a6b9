//! The reference simulator: one trial and one call at a time, with every key.
//!
//! It runs whatever no fast path accepts, and the tests hold each fast path to it. So a new key
//! works in `sweep`, `task` and `recommend` as soon as it works here.

use super::connection::{Connection, Finished};
use super::job::Job;
use super::outage::Phase;
use super::rng::{Rng, Uniform};
use super::tally::{RequestTally, TaskTally, add_times};
use super::trials::Kernel;
use super::vector_rng::VectorRng;
use crate::model::policy::Policy;
use crate::model::request::{Ending, Stop};
use crate::model::service::Service;
use crate::model::task::Task;
use crate::model::units::Seconds;

const BATCH_SIZE: u64 = 1024;

pub struct ReferenceRequests<'a> {
    pub policy: &'a Policy,
    pub service: &'a Service,
}

pub struct ReferenceTasks<'a> {
    pub policy: &'a Policy,
    pub service: &'a Service,
    pub task: &'a Task,
}

fn connect<'a>(service: &'a Service, clock: Seconds, rng: &mut Rng) -> Connection<'a, Phase> {
    Connection::new(service, Phase::first(service, rng), clock)
}

impl Kernel for ReferenceRequests<'_> {
    type Tally = RequestTally;

    fn batch_size(&self) -> u64 {
        BATCH_SIZE
    }

    fn batches_per_job(&self) -> u64 {
        32
    }

    fn run(&self, batches: impl Iterator<Item = (usize, VectorRng)>) -> RequestTally {
        let mut tally = RequestTally::default();
        let mut times = Vec::new();
        for (size, mut rng) in batches {
            times.clear();
            times.extend((0..size).map(|_| self.trial(&mut rng.fork(), &mut tally).0));
            add_times(
                &mut tally.times,
                &times,
                self.service.gives_few_times(self.policy),
            );
        }
        tally
    }
}

impl ReferenceRequests<'_> {
    /// Returns the time that it took.
    fn trial(&self, rng: &mut Rng, tally: &mut RequestTally) -> Seconds {
        let mut connection = connect(self.service, Seconds::DAY * rng.uniform(), rng);
        let Finished { request, stop, .. } = connection.request(self.policy, Seconds::ZERO, rng);

        match stop.ending() {
            Ending::Success => {
                tally.successes += 1;
                tally.last_successes += u64::from(request.attempts == self.policy.last_attempt());
            }
            Ending::Blocked => tally.blocked += 1,
            Ending::Deadline => tally.past_deadline += 1,
            Ending::Exhausted => tally.at_call_limit += u64::from(stop == Stop::CallLimit),
        }
        tally.duplicated += u64::from(connection.caller.writes > 1 && !self.policy.idempotent);
        tally.calls += u64::from(request.attempts);
        tally.waited += request.waited;
        request.elapsed
    }
}

impl Kernel for ReferenceTasks<'_> {
    type Tally = TaskTally;

    fn batch_size(&self) -> u64 {
        (BATCH_SIZE * 32 / u64::from(self.task.steps)).clamp(1, BATCH_SIZE)
    }

    fn batches_per_job(&self) -> u64 {
        8
    }

    fn run(&self, batches: impl Iterator<Item = (usize, VectorRng)>) -> TaskTally {
        let mut services = self.task.fallback.iter().chain([self.service]);
        let has_few_times = services.all(|service| service.gives_few_times(self.policy));

        let mut tally = TaskTally::new(self.task.steps);
        for (size, mut rng) in batches {
            let times: Vec<_> = (0..size)
                .map(|_| self.trial(&mut rng.fork(), &mut tally).0)
                .collect();
            add_times(&mut tally.times, &times, has_few_times);
        }
        tally
    }
}

impl ReferenceTasks<'_> {
    /// Returns the time that it took.
    fn trial(&self, rng: &mut Rng, tally: &mut TaskTally) -> Seconds {
        let task = self.task;
        // Drawn even if it is given, so that a start time which cannot matter changes no digit.
        let clock = task.start_time.unwrap_or(Seconds::DAY * rng.uniform());
        let services = [self.service].into_iter().chain(&task.fallback);
        let connections = services.map(|one| connect(one, clock, rng)).collect();
        let mut job = Job::new(self.policy, task, connections);

        let mut steps_done = 0;
        let mut steps_right = 0;
        while job.step(rng) {
            steps_done += 1;
            steps_right += u32::from(!job.was_fooled);
            if steps_done == task.steps {
                break;
            }
            job.now += task.step_time;
        }

        tally.done += u64::from(steps_right == task.steps);
        tally.wrong += u64::from(steps_right < task.steps && steps_done == task.steps);
        tally.at_call_limit += u64::from(job.met_call_limit);
        tally.calls += job.calls;
        tally.kicks += job.kicks;
        tally.time += job.now;
        tally.count_survival(steps_right);
        job.now
    }
}
