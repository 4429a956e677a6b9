//! The reference simulator: one trial and one call at a time, with every key.
//!
//! It runs whatever no fast path accepts, and the tests hold each fast path to it. So a new key
//! works in `sweep`, `task` and `recommend` as soon as it works here.

use super::call::{CallFate, Caller, Timing};
use super::outage::Phase;
use super::rng::{Rng, Uniform};
use super::tally::{RequestTally, TaskTally, add_times};
use super::trials::Kernel;
use super::vector_rng::VectorRng;
use crate::model::policy::Policy;
use crate::model::request::{Answer, Decision, Ending, Reply, Request, Stop};
use crate::model::service::Service;
use crate::model::task::{Task, Watchdog};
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

/// A service, as one trial meets it. Times count from the start of the trial.
struct Connection<'a> {
    service: &'a Service,
    phase: Phase,
    /// The time of day at which the trial starts.
    clock: Seconds,
    caller: Caller,
}

struct Finished {
    request: Request,
    stop: Stop,
    last_reply: Reply,
}

impl<'a> Connection<'a> {
    fn new(service: &'a Service, clock: Seconds, rng: &mut Rng) -> Self {
        Self {
            service,
            phase: Phase::first(service, rng),
            clock,
            caller: Caller::default(),
        }
    }

    /// One request, from its first call at `start` to its end.
    fn request(&mut self, policy: &Policy, start: Seconds, rng: &mut Rng) -> Finished {
        self.caller.is_refused = rng.chance(self.service.permanent_rate);
        let mut request = Request::default();

        loop {
            let answer = self.call(start + request.elapsed, request.patience(policy), rng);
            let (last_reply, decision) =
                request.attempt(policy, answer, |wait| wait.at(rng.uniform()));
            if let Decision::Stop(stop) = decision {
                return Finished {
                    request,
                    stop,
                    last_reply,
                };
            }
        }
    }

    fn call(&mut self, sent: Seconds, patience: Seconds, rng: &mut Rng) -> Answer {
        let service = self.service;
        self.phase = self.phase.at(sent, service, rng);
        let fails = rng.chance(service.failure_rate_at(self.phase.down, self.clock + sent));
        let fate = self.caller.fate(sent, fails);

        let latency = if fate == CallFate::Served {
            service.latency
        } else {
            service.latency_of_failures()
        };
        let takes = rng.log_normal(latency);
        self.caller.answer(
            service,
            fate,
            Timing {
                sent,
                takes,
                patience,
            },
            rng,
        )
    }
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
        let mut connection = Connection::new(self.service, Seconds::DAY * rng.uniform(), rng);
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
                .map(|_| TaskTrial::run(self, rng.fork(), &mut tally).0)
                .collect();
            add_times(&mut tally.times, &times, has_few_times);
        }
        tally
    }
}

/// How a try at a step ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum StepResult {
    Done,
    /// On a failure that a kick may cure.
    Stalled,
    /// On a refusal or a bad output.
    Stuck,
}

/// One task under way.
struct TaskTrial<'a> {
    policy: &'a Policy,
    task: &'a Task,
    rng: Rng,
    now: Seconds,
    was_fooled: bool,
    met_call_limit: bool,
    tally: &'a mut TaskTally,
}

impl TaskTrial<'_> {
    /// Returns the time that it took.
    fn run(kernel: &ReferenceTasks, mut rng: Rng, tally: &mut TaskTally) -> Seconds {
        let ReferenceTasks {
            policy,
            service,
            task,
        } = *kernel;
        // Drawn even if it is given, so that a start time which cannot matter changes no digit.
        let clock = task.start_time.unwrap_or(Seconds::DAY * rng.uniform());
        let services = [service].into_iter().chain(&task.fallback);
        let mut connections: Vec<_> = services
            .map(|one| Connection::new(one, clock, &mut rng))
            .collect();
        let mut trial = TaskTrial {
            policy,
            task,
            rng,
            now: Seconds::ZERO,
            was_fooled: false,
            met_call_limit: false,
            tally,
        };

        let mut steps_done = 0;
        let mut steps_right = 0;
        while trial.step(&mut connections) == StepResult::Done {
            steps_done += 1;
            steps_right += u32::from(!trial.was_fooled);
            if steps_done == task.steps {
                break;
            }
            trial.now += task.step_time;
        }

        let TaskTrial {
            now,
            met_call_limit,
            ..
        } = trial;
        tally.done += u64::from(steps_right == task.steps);
        tally.wrong += u64::from(steps_right < task.steps && steps_done == task.steps);
        tally.at_call_limit += u64::from(met_call_limit);
        tally.time += now;
        tally.count_survival(steps_right);
        now
    }

    /// Climbs the recovery ladder until a rung gives an answer.
    fn step(&mut self, connections: &mut [Connection]) -> StepResult {
        let watchdog = self.task.watchdog;
        let mut result = self.try_services(connections);
        for _ in 0..watchdog.kicks {
            if result != StepResult::Stalled {
                break;
            }
            self.tally.kicks += 1;
            self.now += watchdog.interval;
            result = self.try_services(connections);
        }
        result
    }

    /// Asks the service, and then the fallback.
    fn try_services(&mut self, connections: &mut [Connection]) -> StepResult {
        let mut result = StepResult::Stalled;
        for connection in connections {
            result = self.ask(connection);
            if result == StepResult::Done {
                break;
            }
        }
        result
    }

    /// A request and its re-asks.
    fn ask(&mut self, connection: &mut Connection) -> StepResult {
        for _ in 0..=self.task.reasks {
            let Finished {
                request,
                stop,
                last_reply,
            } = connection.request(self.policy, self.now, &mut self.rng);
            self.now += request.elapsed;
            self.tally.calls += u64::from(request.attempts);
            self.met_call_limit |= stop == Stop::CallLimit;
            if Watchdog::is_stalled(stop.ending(), last_reply) {
                return StepResult::Stalled;
            } else if stop != Stop::Success {
                return StepResult::Stuck;
            }

            let is_bad = self.rng.chance(connection.service.bad_output_rate);
            let is_false = !is_bad && self.rng.chance(connection.service.false_success_rate);
            if !(is_bad || is_false && self.task.verify) {
                self.was_fooled |= is_false;
                return StepResult::Done;
            }
        }
        StepResult::Stuck
    }
}
