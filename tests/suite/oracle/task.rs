//! A job of many steps: "The recovery ladder" in docs/tasks.md.

use super::keys::{Keys, time_of_day};
use super::policy::Policy;
use super::request::request;
use super::service::{Server, Service};
use super::time::DAY;
use super::trial::{End, Record};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

pub struct Task {
    policy: Policy,
    /// The service, and then its fallback if it has one.
    services: Vec<Service>,
    steps: u32,
    step_time: f64,
    reasks: u32,
    verifies: bool,
    kicks: u32,
    kick_interval: f64,
    start_time: Option<f64>,
}

impl Task {
    pub fn new(words: &str) -> Self {
        let mut keys = Keys::new(words);
        let mut services = vec![Service::new(&mut keys)];
        if let Some(mut fallback) = keys.section("fallback_") {
            services.push(Service::new(&mut fallback));
            fallback.assert_all_taken();
        }

        let task = Self {
            policy: Policy::new(&mut keys),
            services,
            steps: keys.number_or("steps", 1.0) as u32,
            step_time: keys.number_or("step_time", 0.0),
            reasks: keys.number_or("reasks", 0.0) as u32,
            verifies: keys.flag_or("verify", false),
            kicks: keys.number_or("kicks", 0.0) as u32,
            kick_interval: keys.number_or("kick_interval", 60.0),
            start_time: keys.text("start_time").as_deref().map(time_of_day),
        };

        // A goal has no bearing on what happens.
        keys.text("target");
        keys.assert_all_taken();
        task
    }

    pub fn run(&self, rng: &mut ChaCha8Rng) -> Record {
        let start_time = self.start_time.unwrap_or_else(|| DAY * rng.random::<f64>());
        let mut servers: Vec<_> = self
            .services
            .iter()
            .map(|service| service.server(start_time, rng))
            .collect();

        let mut record = Record::default();
        for step in 0..self.steps {
            if step > 0 {
                record.trial.time += self.step_time;
            }
            record.trial.end = self.step(&mut servers, &mut record, rng);
            if record.trial.end != End::Success {
                break;
            }
        }
        record
    }

    /// Tries each service in turn, and starts over for as long as the watchdog kicks.
    fn step(&self, servers: &mut [Server], record: &mut Record, rng: &mut ChaCha8Rng) -> End {
        let mut kicks = 0;
        loop {
            let mut end = self.ask(&mut servers[0], record, rng);
            if end != End::Success
                && let Some(fallback) = servers.get_mut(1)
            {
                end = self.ask(fallback, record, rng);
            }

            // A last call that was abandoned is no refusal, whatever came before it.
            let was_refused = record.replies.last().expect("a call").is_refusal();
            let has_stalled = end == End::Exhausted || end == End::Deadline;
            if !has_stalled || was_refused || kicks == self.kicks {
                return end;
            }

            kicks += 1;
            record.trial.kicks += 1.0;
            record.trial.time += self.kick_interval;
        }
    }

    /// Asks one service, and again after each bad output. Each turn has all its re-asks.
    fn ask(&self, server: &mut Server, record: &mut Record, rng: &mut ChaCha8Rng) -> End {
        for _ in 0..=self.reasks {
            let end = request(&self.policy, server, record, rng);
            if end != End::Success {
                return end;
            }

            let is_bad = rng.random_bool(server.service.bad_output_rate);
            let is_false = rng.random_bool(server.service.false_success_rate);
            let is_seen_to_be_wrong = is_bad || (is_false && self.verifies);
            if !is_seen_to_be_wrong {
                record.trial.is_fooled |= is_false;
                return End::Success;
            }
        }
        End::BadOutput
    }
}
