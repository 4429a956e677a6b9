//! The client's workers, each of which takes the next request when its own has ended.

use crate::model::fleet::BatchJob;
use crate::model::units::Seconds;
use crate::sim::events::event_queue::EventQueue;

/// A run is given up at so many calls for each request, beside a million for the first few.
pub const MOST_CALLS_EACH: u64 = 1000;
pub const MILESTONES: u64 = 100;

/// When a worker next has something to do.
#[derive(Debug, Clone, Copy, Default)]
pub struct Turn {
    pub due: Seconds,
    /// Those of its request; none if it is then free for the next.
    pub attempts: u32,
}

pub fn size(job: &BatchJob) -> usize {
    u64::from(job.concurrency).min(job.requests) as usize
}

pub fn most_turns(job: &BatchJob) -> u64 {
    job.requests * MOST_CALLS_EACH + 1_000_000
}

/// Gives each worker its turns, in the order of time, and says when each hundredth of the requests
/// had ended. `None` if they take too many.
#[inline(always)]
pub fn work_through(
    job: &BatchJob,
    mut take_turn: impl FnMut(usize, Turn) -> Turn,
) -> Option<Vec<Seconds>> {
    let mut turns = vec![Turn::default(); size(job)];
    let mut events = EventQueue::of(&vec![0.0; turns.len()]);
    let mut turns_left = most_turns(job);

    // A worker asks for a request at the start, and after each ending. Counting that takes no
    // branch until there is something to look at.
    let mut asked = 0;
    let mut next_look = turns.len() as u64 + 1;
    let mut milestones = Vec::new();

    while let Some(worker) = events.first() {
        turns_left = turns_left.checked_sub(1)?;
        let turn = turns[worker];

        asked += u64::from(turn.attempts == 0);
        if asked >= next_look {
            next_look = pass_milestones(&mut milestones, job, asked, turn.due);
            if turn.attempts == 0 && asked > job.requests {
                events.clear(worker);
                continue;
            }
        }

        let next = take_turn(worker, turn);
        turns[worker] = next;
        events.set(worker, next.due.0);
    }
    Some(milestones)
}

/// Notes those that have been reached. Says after how many askings the next is, or the requests
/// run out.
#[cold]
pub fn pass_milestones(
    milestones: &mut Vec<Seconds>,
    job: &BatchJob,
    asked: u64,
    now: Seconds,
) -> u64 {
    let workers = size(job) as u64;
    let reached = (asked - workers) * MILESTONES / job.requests;
    milestones.resize(reached as usize, now);

    let endings_for_next = ((reached + 1) * job.requests).div_ceil(MILESTONES);
    (workers + endings_for_next).min(job.requests + 1)
}
