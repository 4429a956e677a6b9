//! A task for each trial: each step is a request, and a failed one climbs the recovery ladder.

use super::accept::{Accepted, accept};
use super::array::add;
use super::arrays::{self, Batch};
use super::endpoint::Side;
use super::skip_ahead::SkipAhead;
use super::state::{self, BAD_OUTPUT, NOT_STALLED, OUTCOME, SPOILT, SUCCESS};
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::task::Task;
use crate::model::units::Seconds;
use crate::sim::tally::{TaskTally, add_times};
use crate::sim::trials::Kernel;
use crate::sim::vector_rng::VectorRng;
use crate::simd::{bits_if, sum, vectorised};

pub struct BatchTasks<'a> {
    policy: &'a Policy,
    /// The primary one, and then any fallback.
    services: Vec<Accepted<'a>>,
    task: &'a Task,
}

impl<'a> BatchTasks<'a> {
    pub fn accepting(policy: &'a Policy, service: &'a Service, task: &'a Task) -> Option<Self> {
        let services = [service].into_iter().chain(&task.fallback);
        let services = services
            .map(|one| accept(policy, one, Some(task)))
            .collect::<Option<_>>()?;
        Some(Self {
            policy,
            services,
            task,
        })
    }

    /// Takes one step for the first `count` tasks, and returns the kicks that it took.
    fn step(&self, batch: &mut Batch, count: usize, rng: &mut VectorRng) -> u64 {
        let watchdog = self.task.watchdog;
        let mut unanswered = self.try_services(batch, count, rng);
        let mut kicks = 0;

        for _ in 0..watchdog.kicks {
            if unanswered == 0 {
                break;
            }
            let stalled = batch.bring_forward(unanswered, NOT_STALLED);
            kicks += stalled as u64;
            batch.pause(stalled, watchdog.interval);
            unanswered = self.try_services(batch, stalled, rng);
        }
        kicks
    }

    /// Asks the service and then the fallback. Returns how many tasks are still without an answer,
    /// now in front.
    fn try_services(&self, batch: &mut Batch, count: usize, rng: &mut VectorRng) -> usize {
        let mut unanswered = count;
        for (accepted, side) in self.services.iter().zip([Side::Primary, Side::Fallback]) {
            if unanswered > 0 {
                unanswered = self.ask(batch, side, accepted.service, unanswered, rng);
            }
        }
        unanswered
    }

    /// A request and its re-asks. Returns how many tasks are still without an answer, now in front.
    fn ask(
        &self,
        batch: &mut Batch,
        side: Side,
        service: &Service,
        count: usize,
        rng: &mut VectorRng,
    ) -> usize {
        let mut asking = count;
        for _ in 0..=self.task.reasks {
            batch.request(side, asking, rng, |_, _, _| {});
            if !service.can_answer_wrongly() {
                break;
            }

            self.judge_answers(batch, asking, service, rng);
            asking = batch.bring_forward_outcome(asking, BAD_OUTPUT);
            if asking == 0 {
                break;
            }
        }
        batch.bring_forward(count, SUCCESS)
    }

    fn judge_answers(
        &self,
        batch: &mut Batch,
        count: usize,
        service: &Service,
        rng: &mut VectorRng,
    ) {
        const SEEN_WRONG: u8 = 1;
        const UNSEEN_WRONG: u8 = 2;
        let states = &mut batch.trials.states[..count];
        let marks = &mut batch.scratch.marks[..count];

        let if_false = if self.task.verify {
            SEEN_WRONG
        } else {
            UNSEEN_WRONG
        };
        marks.fill(0);
        rng.mark(service.bad_output_rate, marks, SEEN_WRONG);
        rng.mark(service.false_success_rate, marks, if_false);

        vectorised!(for (state, &mark) in states.iter_mut().zip(&*marks) {
            let is_answered = *state & OUTCOME == SUCCESS;
            *state ^= bits_if(is_answered & (mark & SEEN_WRONG != 0), SUCCESS ^ BAD_OUTPUT);
            *state |= bits_if(is_answered & (mark == UNSEEN_WRONG), SPOILT);
        })
    }

    /// Counts the step that the first `count` tasks have just tried. Returns how many go on, now in
    /// front.
    fn end_step(&self, batch: &mut Batch, count: usize) -> usize {
        const ENDS: u8 = 1;
        let steps = self.task.steps;
        let marks = &mut batch.scratch.marks[..count];
        let states = &batch.trials.states[..count];
        let done = &mut batch.trials.steps_done[..];
        let right = &mut batch.trials.steps_right[..];

        vectorised!({
            for ((mark, done), state) in marks.iter_mut().zip(done).zip(states) {
                let succeeded = state & OUTCOME == SUCCESS;
                *done += u32::from(succeeded);
                *mark = bits_if(!succeeded | (*done == steps), ENDS);
            }
            for (right, state) in right.iter_mut().zip(states) {
                *right += u32::from(state & (OUTCOME | SPOILT) == SUCCESS);
            }
        });
        batch.bring_forward_unmarked(count, ENDS)
    }
}

impl Kernel for BatchTasks<'_> {
    type Tally = TaskTally;

    fn batch_size(&self) -> u64 {
        // Very long tasks come in few trials, which should still spread over the cores.
        if self.task.steps > 10_000 {
            arrays::SIZE / 8
        } else {
            arrays::SIZE
        }
    }

    fn batches_per_job(&self) -> u64 {
        u64::from(1024 / self.task.steps).clamp(1, 16)
    }

    fn run(&self, batches: impl Iterator<Item = (usize, VectorRng)>) -> TaskTally {
        let mut tally = TaskTally::new(self.task.steps);
        let mut batch = Batch::new(self.policy, &self.services, Some(self.task));
        let mut skip_ahead = SkipAhead::accepting(self.policy, self.services[0].service, self.task);

        for (size, mut rng) in batches {
            batch.start(size, &mut rng);
            let mut alive = size;
            while alive > 0 {
                if let Some(skip_ahead) = &mut skip_ahead {
                    skip_ahead.skip(&mut batch, alive, &mut rng);
                }
                tally.kicks += self.step(&mut batch, alive, &mut rng);
                alive = self.end_step(&mut batch, alive);
                batch.pause(alive, self.task.step_time);
            }
            count_endings(&mut tally, &mut batch);
        }
        tally.calls = batch.calls;
        tally
    }
}

fn count_endings(tally: &mut TaskTally, batch: &mut Batch) {
    tally.at_call_limit += batch.count_at_call_limit();
    let has_few_times = batch.has_few_times();
    let trials = &mut batch.trials;

    tally.done += state::count(&trials.states, OUTCOME | SPOILT, SUCCESS);
    tally.wrong += state::count(&trials.states, OUTCOME | SPOILT, SUCCESS | SPOILT);
    let steps_right = if trials.steps_right.is_empty() {
        &trials.steps_done
    } else {
        &trials.steps_right
    };
    for &steps in steps_right.iter() {
        tally.count_survival(steps);
    }

    add(&mut trials.now, &trials.zero, 1.0);
    tally.time += Seconds(vectorised!(sum(&trials.now)));
    add_times(&mut tally.times, &trials.now, has_few_times);
}
