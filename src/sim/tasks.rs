//! Simulating long jobs: each step is a request, and a failed one climbs the recovery ladder.

use super::batch::quiet::Quiet;
use super::batch::state::{self, BAD_OUTPUT, BLOCKED, OUTCOME, SPOILT, SUCCESS};
use super::batch::{self, Batch, Side};
use super::draws::Draws;
use super::requests::add_times;
use super::simd::{bits_if, sum, vectorised};
use super::trials::{Kernel, Trials};
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::task::Task;
use crate::stats::times::Times;

/// The most steps at which survival is counted.
const CHECKPOINTS: u32 = 50;

/// What became of the tasks. Those neither done nor wrong went to a person.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub done: u64,
    /// Finished, on at least one false success.
    pub wrong: u64,
    pub calls: u64,
    pub kicks: u64,
    pub seconds: f64,
    pub times: Times,
    /// For each checkpoint, the tasks that first went wrong or stopped since the one before.
    lost: Vec<u64>,
}

impl Tally {
    /// At evenly spaced numbers of steps, how many of so many tasks had every step so far truly done.
    pub fn survivors(&self, steps: u32, mut trials: u64) -> Vec<(u32, u64)> {
        let survivors = self.lost.iter().map(|lost| {
            trials -= lost;
            trials
        });
        checkpoints(steps).zip(survivors).collect()
    }
}

fn checkpoints(steps: u32) -> impl Iterator<Item = u32> {
    let count = steps.min(CHECKPOINTS);
    (1..=count).map(move |index| index * steps / count)
}

pub fn simulate(policy: &Policy, service: &Service, task: &Task, trials: Trials) -> Tally {
    trials.run(&Tasks {
        policy,
        service,
        task,
    })
}

struct Tasks<'a> {
    policy: &'a Policy,
    service: &'a Service,
    task: &'a Task,
}

impl Tasks<'_> {
    fn run_batch(
        &self,
        batch: &mut Batch,
        quiet: &mut Option<Quiet>,
        size: usize,
        draws: &mut Draws,
    ) {
        let Task {
            steps, step_time, ..
        } = *self.task;
        let mut alive = size;
        batch.start(size, draws);
        while alive > 0 {
            if let Some(quiet) = quiet {
                batch.skip_quiet_steps(quiet, steps, alive, draws);
            }
            self.step(batch, alive, draws);
            alive = batch.end_step(alive, steps);
            batch.pause(alive, step_time);
        }
    }

    fn count_ends(&self, batch: &mut Batch, tally: &mut Tally) {
        let steps = self.task.steps;
        tally.done += state::count(&batch.states, OUTCOME | SPOILT, SUCCESS);
        tally.wrong += state::count(&batch.states, OUTCOME | SPOILT, SUCCESS | SPOILT);
        for &right in batch.steps_right().iter().filter(|&&right| right < steps) {
            // The first checkpoint beyond `right`.
            tally.lost[(((right + 1) * steps.min(CHECKPOINTS) - 1) / steps) as usize] += 1;
        }
        let few_times = batch.has_few_times();
        let seconds = batch.finish();
        tally.seconds += vectorised!(sum(seconds));
        add_times(&mut tally.times, seconds, few_times);
    }

    /// Takes one step for the first `count` tasks, kicks included.
    fn step(&self, batch: &mut Batch, count: usize, draws: &mut Draws) {
        let watchdog = self.task.watchdog;
        let mut stalled = self.try_services(batch, count, draws);
        for _ in 0..watchdog.kicks {
            // Refusals and bad outputs share this bit; failures that may be retried lack it.
            let kicked = if stalled > 0 {
                batch.bring_forward(stalled, BLOCKED)
            } else {
                break;
            };
            batch.kicks += kicked as u64;
            batch.pause(kicked, watchdog.interval);
            stalled = self.try_services(batch, kicked, draws);
        }
    }

    /// Asks the service and then the fallback. Returns how many tasks are still without an answer, now in front.
    fn try_services(&self, batch: &mut Batch, count: usize, draws: &mut Draws) -> usize {
        let unanswered = self.ask(batch, Side::Primary, self.service, count, draws);
        match &self.task.fallback {
            Some(fallback) if unanswered > 0 => {
                self.ask(batch, Side::Fallback, fallback, unanswered, draws)
            }
            _ => unanswered,
        }
    }

    /// A request and its re-asks. Returns how many tasks are still without an answer, now in front.
    fn ask(
        &self,
        batch: &mut Batch,
        side: Side,
        service: &Service,
        count: usize,
        draws: &mut Draws,
    ) -> usize {
        let mut asking = count;
        for _ in 0..=self.task.reasks {
            batch.request(side, asking, draws, |_, _, _| {});
            if service.bad_output_rate + service.false_success_rate == 0.0 {
                break;
            }
            self.judge_answers(&mut batch.states[..asking], service, draws);
            asking = batch.bring_forward_outcome(asking, BAD_OUTPUT);
            if asking == 0 {
                break;
            }
        }
        batch.bring_forward(count, SUCCESS)
    }

    fn judge_answers(&self, states: &mut [u8], service: &Service, draws: &mut Draws) {
        const SEEN_WRONG: u8 = 1;
        const UNSEEN_WRONG: u8 = 2;
        let mut marks = [0; 1024];
        for states in states.chunks_mut(marks.len()) {
            let marks = &mut marks[..states.len()];
            marks.fill(0);
            draws.mark(service.bad_output_rate, marks, SEEN_WRONG);
            draws.mark(
                service.false_success_rate,
                marks,
                if self.task.verify {
                    SEEN_WRONG
                } else {
                    UNSEEN_WRONG
                },
            );
            vectorised!(for (state, &mark) in states.iter_mut().zip(&*marks) {
                let answered = *state & OUTCOME == SUCCESS;
                *state ^= bits_if(answered & (mark & SEEN_WRONG != 0), SUCCESS ^ BAD_OUTPUT);
                *state |= bits_if(answered & (mark == UNSEEN_WRONG), SPOILT);
            })
        }
    }
}

impl Kernel for Tasks<'_> {
    type Tally = Tally;

    fn batch_size(&self) -> u64 {
        // Very long tasks come in few trials, which should still spread over the cores.
        if self.task.steps > 10_000 {
            batch::SIZE / 8
        } else {
            batch::SIZE
        }
    }

    fn batches_per_job(&self) -> u64 {
        u64::from(1024 / self.task.steps).clamp(1, 16)
    }

    fn run(&self, batches: impl Iterator<Item = (usize, Draws)>) -> Tally {
        let mut tally = Tally {
            lost: vec![0; checkpoints(self.task.steps).count()],
            ..Tally::default()
        };
        let mut batch = Batch::for_tasks(self.policy, self.service, self.task);
        let mut quiet = Quiet::new(self.policy, self.service, self.task);
        for (size, mut draws) in batches {
            self.run_batch(&mut batch, &mut quiet, size, &mut draws);
            self.count_ends(&mut batch, &mut tally);
        }
        Tally {
            calls: batch.calls,
            kicks: batch.kicks,
            ..tally
        }
    }

    fn merge(tally: &mut Tally, other: Tally) {
        tally.done += other.done;
        tally.wrong += other.wrong;
        tally.calls += other.calls;
        tally.kicks += other.kicks;
        tally.seconds += other.seconds;
        tally.times.merge(&other.times);
        tally
            .lost
            .iter_mut()
            .zip(other.lost)
            .for_each(|(ours, theirs)| *ours += theirs);
    }
}
