//! One request: "What follows a call" in docs/policies.md, a row at a time.

use super::policy::Policy;
use super::reply::Reply;
use super::service::{Call, Server};
use super::time::passes;
use super::trial::{End, Record};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

const CALL_LIMIT: u32 = 100_000;

/// Makes a request at the record's time, and adds all that it does to the record.
pub fn request(
    policy: &Policy,
    server: &mut Server,
    record: &mut Record,
    rng: &mut ChaCha8Rng,
) -> End {
    let Record { trial, replies } = record;
    let began = trial.time;
    let is_permanent = rng.random_bool(server.service.permanent_rate);
    let mut elapsed = 0.0;
    let mut waited = 0.0;
    let mut own_wait = 0.0;
    let mut calls = 0;
    let mut writes = 0;

    let end = loop {
        let started = began + elapsed;
        let call = if is_permanent {
            server.refuse(started, rng)
        } else {
            server.serve(started, rng)
        };
        calls += 1;
        writes += u32::from(call.applies_write);

        let heard = await_reply(policy, &call, elapsed);
        elapsed = heard.elapsed;
        server.deliver(heard.reply, started, began + elapsed);
        replies.push(heard.reply);

        let was_last = f64::from(calls) == policy.attempts;
        if heard.is_cut_off {
            break End::Deadline;
        }
        if heard.reply == Reply::Success {
            trial.needed_last_attempt |= was_last;
            break End::Success;
        }
        if !policy.retries(heard.reply) {
            break End::Blocked;
        }
        if was_last || policy.is_stopped_by_hint(heard.reply) {
            break End::Exhausted;
        }
        if calls == CALL_LIMIT {
            trial.met_call_limit = true;
            break End::Exhausted;
        }

        // Decorrelated jitter grows from the policy's own wait, not from a hint.
        own_wait = policy.backoff.wait(calls, own_wait, rng);
        let wait = policy.wait_with_hint(own_wait, heard.reply);
        let pause = policy.pause(wait, elapsed, waited);
        elapsed += pause.length;
        waited += pause.length;
        if !pause.is_followed_by_call {
            break End::Deadline;
        }
    };

    trial.time += elapsed;
    trial.waited += waited;
    trial.calls += f64::from(calls);
    trial.has_duplicate |= writes > 1 && !policy.is_idempotent;
    end
}

/// How a call ends for the client.
struct Heard {
    reply: Reply,
    /// Since the request began.
    elapsed: f64,
    is_cut_off: bool,
}

fn await_reply(policy: &Policy, call: &Call, elapsed: f64) -> Heard {
    let ends_at = elapsed + call.duration.min(policy.timeout);
    let cut_off_at = policy.cut_off();

    // A call that times out just at the deadline ends there, and so is not cut off.
    if passes(ends_at, cut_off_at) {
        return Heard {
            reply: Reply::Abandoned,
            elapsed: cut_off_at,
            is_cut_off: true,
        };
    }

    let reply = if passes(call.duration, policy.timeout) {
        Reply::Abandoned
    } else {
        call.reply
    };
    Heard {
        reply,
        elapsed: ends_at,
        is_cut_off: false,
    }
}
