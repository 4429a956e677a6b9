//! Sampling where the failures are, for chances too small to count.
//!
//! Every trial is made to fail, and gives the chance that it would have: its weight. The mean
//! weight is the chance of failure, without bias. A single request is a task of one step.
//!
//! | rare event | how it is met |
//! | --- | --- |
//! | A call fails, hangs or is too slow | [`failing`] takes every such branch. |
//! | An outage starts, or lasts | [`belief`] sums over them, and draws none. |
//! | Waits are short, or a failure is slow | [`leaning`] draws more of those. |
//! | The trial meets a recorded outage | [`starts`] aims at them. |
//! | It is this step that fails | The task runs as it would; some steps are also made to fail. |

mod belief;
mod failing;
mod leaning;
mod starts;

use super::connection::Connection;
use super::job::Job;
use super::rng::{Rng, Uniform};
use super::trials::{Kernel, Merge, Trials};
use super::vector_rng::VectorRng;
use crate::model::history::History;
use crate::model::ladder::{Climb, Recovery, Setback};
use crate::model::policy::Policy;
use crate::model::request::Stop;
use crate::model::service::{DailyWindow, Outages, Service};
use crate::model::task::Task;
use crate::model::units::Seconds;
use crate::stats::weighted::Weights;
use belief::Belief;
use failing::Failures;
use starts::Starts;

/// At least about so many of a task's steps are probed: also made to fail.
const PROBES: f64 = 3.0;

struct RareFailures<'a> {
    policy: &'a Policy,
    task: &'a Task,
    /// The service, and then any fallback; each with where to start in its record.
    services: Vec<(&'a Service, Option<Starts>)>,
    /// When in the day to start, for each service that has busy hours.
    times_of_day: Vec<Starts>,
}

/// The weights of trials that were each made to fail.
pub fn simulate(policy: &Policy, service: &Service, task: &Task, trials: Trials) -> Weights {
    let duration = (task.step_time + service.latency.mean()) * f64::from(task.steps - 1);
    let with_starts = |service| (service, starts_in_record(service, duration));
    let services = [service].into_iter().chain(&task.fallback);

    let in_day = |service| starts_in_day(service, duration);
    trials.run(&RareFailures {
        policy,
        task,
        services: services.clone().map(with_starts).collect(),
        times_of_day: services.filter_map(in_day).collect(),
    })
}

fn starts_in_record(service: &Service, duration: Seconds) -> Option<Starts> {
    match &service.outages {
        Some(Outages::Recorded(history)) => Some(Starts::new(history, duration)),
        Some(Outages::Random(_)) | None => None,
    }
}

/// Aimed at the worse part of the day, which need not be the window.
fn starts_in_day(service: &Service, duration: Seconds) -> Option<Starts> {
    let busy = service.busy?;
    let day = Seconds::DAY.0;
    let DailyWindow { from, length } = busy.window;
    let (from, length) = if busy.failure_rate >= service.failure_rate {
        (from.0, length.0)
    } else {
        ((from + length).0 % day, day - length.0)
    };

    let until = from + length;
    let hours = History::new([(0.0, until - day), (from, until.min(day))], day);
    Some(Starts::new(&hours, duration))
}

impl Kernel for RareFailures<'_> {
    type Tally = Weights;

    fn batch_size(&self) -> u64 {
        64
    }

    fn batches_per_job(&self) -> u64 {
        2
    }

    fn run(&self, batches: impl Iterator<Item = (usize, VectorRng)>) -> Weights {
        let mut weights = Weights::default();
        for (size, mut rng) in batches {
            for _ in 0..size {
                weights.add(self.trial(&mut rng.fork()));
            }
        }
        weights
    }
}

impl Merge for Weights {
    fn merge(&mut self, other: Self) {
        self.join(other);
    }
}

impl<'a> RareFailures<'a> {
    /// A task fails at just one step, so its chance is the sum over the steps that it reaches.
    fn trial(&self, rng: &mut Rng) -> f64 {
        let (mut job, mut weight) = self.begin(rng);
        if self.task.steps == 1 {
            return weight * step_fails(job, rng);
        }

        let per_step = 1.0 / f64::from(self.task.steps);
        let mut failure = 0.0;
        let mut rates = [None; 2];
        let mut steps_alike = 0.0;
        for step in 0..self.task.steps {
            // The first step can meet any outage under way, and each later one only a new one.
            let least_down = if step == 0 { 0.25 } else { per_step };
            for (connection, rate) in job.connections.iter_mut().zip(&mut rates) {
                let (is_down, factor) = find_out_state(connection, job.now, least_down, rng);
                weight *= factor;

                let time_of_day = connection.clock + job.now;
                let now = connection.service.failure_rate_at(is_down, time_of_day);
                if rate.replace(now) != Some(now) || is_down {
                    steps_alike = 0.0;
                }
            }

            // Like steps need few probes between them. But the task may not live to see many, so
            // the first is always probed, and each later one a little less.
            steps_alike += 1.0;
            let probing = (PROBES * per_step).max(1.0 / steps_alike).min(1.0);
            if rng.uniform() < probing {
                failure += weight * step_fails(job.clone(), rng) / probing;
            }

            if !job.step(rng) || job.was_fooled {
                break;
            }
            job.now += self.task.step_time;
        }
        failure
    }

    /// A task at its start, and the weight of that start.
    fn begin(&self, rng: &mut Rng) -> (Job<'a, Belief>, f64) {
        let mut weight = 1.0;
        let mut draw = |starts: &[Starts], rng: &mut Rng| {
            let (start, factor) = Starts::draw(starts, rng);
            weight *= factor;
            start
        };

        let clock = match self.task.start_time {
            Some(given) => given,
            None if self.times_of_day.is_empty() => Seconds::DAY * rng.uniform(),
            None => draw(&self.times_of_day, rng),
        };
        let connect = |&(service, ref starts): &(&'a Service, Option<Starts>)| {
            let origin = starts.as_ref().map_or(Seconds::ZERO, |starts| {
                draw(std::slice::from_ref(starts), rng)
            });
            Connection::new(service, Belief::new(service, origin), clock)
        };
        let connections = self.services.iter().map(connect).collect();
        (Job::new(self.policy, self.task, connections), weight)
    }
}

/// Draws whether the service is down now, which it is at least `least` of the time if it can be.
/// Gives that, and the weight of the draw.
fn find_out_state(
    connection: &mut Connection<Belief>,
    now: Seconds,
    least: f64,
    rng: &mut Rng,
) -> (bool, f64) {
    let belief = &mut connection.health;
    belief.advance(now, connection.service, rng);
    let [_, down] = belief.chances();
    if down == 0.0 {
        return (false, 1.0);
    }

    let drawn_down = down.max(least);
    if rng.uniform() < drawn_down {
        (true, belief.observe([0.0, 1.0]) / drawn_down)
    } else {
        (false, belief.observe([1.0, 0.0]) / (1.0 - drawn_down))
    }
}

/// The chance that the job's next step is not truly done.
fn step_fails(mut job: Job<Belief>, rng: &mut Rng) -> f64 {
    let mut climb = Climb::default();
    let mut reached = 1.0;
    let mut failure = 0.0;

    loop {
        let connection = job.connections[climb.service];
        let [stalled, stuck] = failing::request(connection, job.policy, job.now, rng);
        let (fooled, bad) = wrong_answers(connection, &job, rng);
        failure += reached * fooled;

        // Setbacks that end the step are counted. One of the others is followed, and the rarer ones
        // more often than their share, as less may stand between them and the end.
        let mut going_on = None;
        let mut scores = 0.0;
        for (setback, failures) in [stalled, stuck, (Setback::BadOutput, bad)] {
            if climb.clone().after(setback, job.task) == Recovery::GiveUp {
                failure += reached * failures.chance;
                continue;
            }
            let score = failures.chance.sqrt().sqrt();
            scores += score;
            if rng.uniform() * scores < score {
                going_on = Some((setback, failures, score));
            }
        }

        let Some((setback, failures, score)) = going_on else {
            return failure;
        };
        reached *= failures.chance * scores / score;
        job.connections[climb.service] = failures.connection;
        job.now = failures.end;
        job.recover(&mut climb, setback);
        if reached < failing::NEGLIGIBLE {
            return failure + reached;
        }
    }
}

/// The chance that a request succeeds with a wrong answer that is not seen, and the cases in which
/// one is.
fn wrong_answers<'a>(
    mut connection: Connection<'a, Belief>,
    job: &Job<Belief>,
    rng: &mut Rng,
) -> (f64, Failures<'a>) {
    let [mut seen, mut unseen] = [0.0; 2];
    let mut end = job.now;
    if connection.service.can_answer_wrongly() {
        let finished = connection.request(job.policy, job.now, rng);
        end += finished.request.elapsed;
        if finished.stop == Stop::Success {
            [seen, unseen] = job.task.wrong_answers(connection.service);
        }
    }

    let bad = Failures {
        chance: seen,
        connection,
        end,
    };
    (unseen, bad)
}
