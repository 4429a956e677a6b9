//! What is counted over trials of a request, and of a task.

use super::trials::Merge;
use crate::model::units::Seconds;
use crate::simd::vectorised;
use crate::stats::times::Times;

/// The most steps at which a task's survival is counted.
const CHECKPOINTS: u32 = 50;

/// What became of the requests. Those not counted here were exhausted.
#[derive(Debug, Clone, Default)]
pub struct RequestTally {
    pub successes: u64,
    /// Successes on the last attempt that the policy allows.
    pub last_successes: u64,
    pub blocked: u64,
    pub past_deadline: u64,
    /// Those of the exhausted that only the simulation's limit on calls stopped.
    pub at_call_limit: u64,
    pub duplicated: u64,
    pub calls: u64,
    pub waited: Seconds,
    pub times: Times,
}

/// What became of the tasks. Those neither done nor wrong went to a person.
#[derive(Debug, Clone, Default)]
pub struct TaskTally {
    pub done: u64,
    /// Finished, on at least one false success.
    pub wrong: u64,
    /// Those in which the simulation's limit on calls stopped a request.
    pub at_call_limit: u64,
    pub calls: u64,
    pub kicks: u64,
    pub time: Seconds,
    pub times: Times,
    steps: u32,
    /// For each checkpoint, the tasks that first went wrong or stopped since the one before.
    lost: Vec<u64>,
}

impl Merge for RequestTally {
    fn merge(&mut self, other: Self) {
        self.successes += other.successes;
        self.last_successes += other.last_successes;
        self.blocked += other.blocked;
        self.past_deadline += other.past_deadline;
        self.at_call_limit += other.at_call_limit;
        self.duplicated += other.duplicated;
        self.calls += other.calls;
        self.waited += other.waited;
        self.times.merge(&other.times);
    }
}

impl Merge for TaskTally {
    fn merge(&mut self, other: Self) {
        self.done += other.done;
        self.wrong += other.wrong;
        self.at_call_limit += other.at_call_limit;
        self.calls += other.calls;
        self.kicks += other.kicks;
        self.time += other.time;
        self.times.merge(&other.times);
        for (ours, theirs) in self.lost.iter_mut().zip(other.lost) {
            *ours += theirs;
        }
    }
}

impl TaskTally {
    pub(super) fn new(steps: u32) -> Self {
        let lost = vec![0; steps.min(CHECKPOINTS) as usize];
        Self {
            steps,
            lost,
            ..Self::default()
        }
    }

    /// Counts a task whose first so many steps were truly done, and not the next.
    pub(super) fn count_survival(&mut self, steps_right: u32) {
        if steps_right < self.steps {
            let first_checkpoint_beyond =
                ((steps_right + 1) * self.lost.len() as u32 - 1) / self.steps;
            self.lost[first_checkpoint_beyond as usize] += 1;
        }
    }

    /// At evenly spaced numbers of steps, how many of so many tasks had every step so far truly
    /// done.
    pub fn survivors(&self, mut trials: u64) -> Vec<(u32, u64)> {
        let checkpoints = self.lost.len() as u32;
        let at_checkpoint = |(number, lost): (u32, &u64)| {
            trials -= lost;
            (number * self.steps / checkpoints, trials)
        };
        (1..).zip(&self.lost).map(at_checkpoint).collect()
    }
}

/// Counts durations; each exactly, if they can take only a few values.
pub(super) fn add_times(times: &mut Times, seconds: &[f64], exactly: bool) {
    vectorised!(times.add_all(seconds, exactly))
}
