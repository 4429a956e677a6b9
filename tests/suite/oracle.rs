//! The slow, obviously right simulation: one trial and one call at a time, sharing no code with the product.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};
use std::collections::BTreeMap;

const Z99: f64 = 2.326_347_874_040_840_8;
const NEVER: f64 = f64::INFINITY;
/// Times this close are a tie.
const TIE: f64 = 1e-9;

/// A scenario as `key=value` words, in plain seconds and shares.
pub struct Keys<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Keys<'a> {
    pub fn new(words: &'a str) -> Self {
        Self(
            words
                .split_whitespace()
                .map(|word| word.split_once('=').unwrap())
                .collect(),
        )
    }

    fn word(&self, key: &str, default: &'a str) -> &'a str {
        self.0.get(key).unwrap_or(&default)
    }

    fn get(&self, key: &str) -> Option<f64> {
        self.0.get(key).map(|text| text.parse().unwrap())
    }

    fn or(&self, key: &str, default: f64) -> f64 {
        self.get(key).unwrap_or(default)
    }

    fn hour(&self, key: &str, at: usize) -> Option<f64> {
        self.0
            .get(key)
            .map(|text| text[at..at + 2].parse::<f64>().unwrap() * 3600.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum End {
    #[default]
    Success,
    Blocked,
    Exhausted,
    Deadline,
    BadOutput,
}

#[derive(Debug, Clone, Default)]
pub struct Trial {
    pub end: End,
    pub time: f64,
    pub calls: f64,
    pub waited: f64,
    pub writes: u32,
    pub kicks: f64,
    pub fooled: bool,
}

/// Runs a task, which by default is a single request.
pub fn trials(words: &str, count: usize) -> Vec<Trial> {
    let (keys, mut rng) = (Keys::new(words), ChaCha8Rng::seed_from_u64(99));
    let policy = Policy::new(&keys);
    let prefixes = if keys.get("fallback_failure_rate").is_some() {
        vec!["", "fallback_"]
    } else {
        vec![""]
    };
    let mut services: Vec<_> = prefixes
        .into_iter()
        .map(|prefix| Service::new(&keys, prefix))
        .collect();
    let (steps, kicks, reasks) = (
        keys.or("steps", 1.0) as u32,
        keys.or("kicks", 0.0) as u32,
        keys.or("reasks", 0.0) as u32,
    );
    let (step_time, kick_interval, verify) = (
        keys.or("step_time", 0.0),
        keys.or("kick_interval", 60.0),
        keys.word("verify", "") == "true",
    );
    let start_time = keys.hour("start_time", 0);
    let mut task = || {
        let clock = start_time.unwrap_or_else(|| rng.random::<f64>() * 86_400.0);
        services
            .iter_mut()
            .for_each(|service| service.start(clock, &mut rng));
        let mut trial = Trial::default();
        for step in 0..steps {
            trial.time += if step > 0 { step_time } else { 0.0 };
            for kick in 0..=kicks {
                if kick > 0 {
                    trial.kicks += 1.0;
                    trial.time += kick_interval;
                }
                for service in &mut services {
                    for _ in 0..=reasks {
                        trial.end = policy.request(service, &mut trial, &mut rng);
                        if trial.end == End::Success && rng.random_bool(service.bad_output_rate) {
                            trial.end = End::BadOutput;
                        } else if trial.end == End::Success
                            && rng.random_bool(service.false_success_rate)
                        {
                            if verify {
                                trial.end = End::BadOutput
                            } else {
                                trial.fooled = true
                            }
                        }
                        if trial.end != End::BadOutput {
                            break;
                        }
                    }
                    if trial.end == End::Success {
                        break;
                    }
                }
                if !matches!(trial.end, End::Exhausted | End::Deadline) {
                    break;
                }
            }
            if trial.end != End::Success {
                break;
            }
        }
        trial
    };
    (0..count).map(|_| task()).collect()
}

#[derive(Default)]
struct Service {
    failure_rate: f64,
    permanent_rate: f64,
    outage_share: f64,
    outage_length: f64,
    outage_sigma: Option<f64>,
    outage_failure_rate: f64,
    latency: f64,
    latency_sigma: f64,
    failure_latency: Option<f64>,
    hang_share: f64,
    retry_after: f64,
    retry_after_share: f64,
    lost_reply_share: f64,
    busy: Option<((f64, f64), f64)>,
    bad_output_rate: f64,
    false_success_rate: f64,
    // The present trial.
    clock: f64,
    down: bool,
    until: f64,
    barred_until: f64,
}

impl Service {
    fn new(keys: &Keys, prefix: &str) -> Self {
        let get = |key: &str| keys.get(&format!("{prefix}{key}"));
        let or = |key, default| get(key).unwrap_or(default);
        let hours = format!("{prefix}busy_hours");
        Self {
            failure_rate: or("failure_rate", 0.0),
            permanent_rate: or("permanent_rate", 0.0),
            outage_share: or("outage_share", 0.0),
            outage_length: or("outage_length", 0.0),
            outage_sigma: get("outage_length_p99")
                .map(|p99| Z99 - (Z99 * Z99 - 2.0 * (p99 / or("outage_length", 0.0)).ln()).sqrt()),
            outage_failure_rate: or("outage_failure_rate", 1.0),
            latency: or("latency", 0.0),
            latency_sigma: get("latency_p99")
                .map_or(0.0, |p99| (p99 / or("latency", 0.0)).ln() / Z99),
            failure_latency: get("failure_latency"),
            hang_share: or("hang_share", 0.0),
            retry_after: or("retry_after", 0.0),
            retry_after_share: or("retry_after_share", 1.0),
            lost_reply_share: or("lost_reply_share", 0.0),
            busy: keys
                .hour(&hours, 0)
                .zip(keys.hour(&hours, 6))
                .zip(get("busy_failure_rate")),
            bad_output_rate: or("bad_output_rate", 0.0),
            false_success_rate: or("false_success_rate", 0.0),
            ..Self::default()
        }
    }

    /// A random moment is one that comes long after the service started.
    fn start(&mut self, clock: f64, rng: &mut ChaCha8Rng) {
        let cycles = if self.outage_sigma.is_some() {
            40.0
        } else {
            8.0
        };
        let until = if self.outage_share > 0.0 {
            -cycles * self.outage_length / self.outage_share
        } else {
            NEVER
        };
        (self.clock, self.down, self.until, self.barred_until) =
            (clock, rng.random_bool(0.5) && until < NEVER, until, 0.0);
    }

    fn failure_rate_at(&mut self, time: f64, rng: &mut ChaCha8Rng) -> f64 {
        while self.until <= time {
            self.down = !self.down;
            self.until += match (self.down, self.outage_sigma) {
                (true, Some(sigma)) => {
                    self.outage_length
                        * (sigma * rng.sample::<f64, _>(StandardNormal) - sigma * sigma / 2.0).exp()
                }
                (true, None) => self.outage_length * rng.sample::<f64, _>(Exp1),
                (false, _) => {
                    self.outage_length
                        * (1.0 / self.outage_share - 1.0)
                        * rng.sample::<f64, _>(Exp1)
                }
            };
        }
        match self.busy {
            _ if self.down => self.outage_failure_rate,
            Some(((from, to), rate)) if (from..to).contains(&((self.clock + time) % 86_400.0)) => {
                rate
            }
            _ => self.failure_rate,
        }
    }
}

struct Policy<'a> {
    attempts: u32,
    base: f64,
    backoff: &'a str,
    cap: f64,
    jitter: &'a str,
    timeout: f64,
    deadline: f64,
    rule: &'a str,
    respects_hints: bool,
    hint_replaces: bool,
    retries_refusals: bool,
}

impl<'a> Policy<'a> {
    fn new(keys: &Keys<'a>) -> Self {
        Self {
            attempts: keys.or("attempts", 3.0) as u32,
            base: keys.or("base_delay", 1.0),
            backoff: keys.word("backoff", "exponential"),
            cap: keys.or("max_delay", NEVER),
            jitter: keys.word("jitter", "none"),
            timeout: keys.or("timeout", NEVER),
            deadline: keys.or("deadline", NEVER),
            rule: keys.word("deadline_rule", "strict"),
            respects_hints: keys.word("respect_retry_after", "true") == "true",
            hint_replaces: keys.word("retry_after_rule", "") == "replace",
            retries_refusals: keys.word("retry_on", "").contains("4xx"),
        }
    }

    fn wait(&self, failures: u32, previous: f64, rng: &mut ChaCha8Rng) -> f64 {
        let multiple = match self.backoff {
            "constant" => 1.0,
            "linear" => f64::from(failures),
            "fibonacci" => {
                (1.618_033_988_749_895_f64.powi(failures as i32) / 5.0_f64.sqrt()).round()
            }
            _ => 2.0_f64.powi(failures as i32 - 1),
        };
        let nominal = (self.base * multiple).min(self.cap);
        match self.jitter {
            "none" => nominal,
            "full" => nominal * rng.random::<f64>(),
            "equal" => nominal * rng.random_range(0.5..1.0),
            "20%" => nominal * rng.random_range(0.8..1.2),
            _ => rng
                .random_range(self.base..=3.0 * previous.max(self.base))
                .min(self.cap),
        }
    }

    fn request(&self, service: &mut Service, trial: &mut Trial, rng: &mut ChaCha8Rng) -> End {
        let (deadline, refused) = (
            trial.time + self.deadline,
            rng.random_bool(service.permanent_rate),
        );
        let (mut previous, mut waited) = (0.0, 0.0);
        for attempt in 1.. {
            trial.calls += 1.0;
            let early = trial.time < service.barred_until - TIE;
            let rate = service.failure_rate_at(trial.time, rng);
            let fails = !refused && !early && rng.random_bool(rate);
            let mut takes = service.latency
                * (service.latency_sigma * rng.sample::<f64, _>(StandardNormal)).exp();
            if fails || refused || early {
                takes = if fails && rng.random_bool(service.hang_share) {
                    NEVER
                } else {
                    service.failure_latency.unwrap_or(takes)
                };
            }
            trial.writes += u32::from(
                !refused && !early && (!fails || rng.random_bool(service.lost_reply_share)),
            );
            trial.time += takes.min(self.timeout);
            if trial.time > deadline + TIE && matches!(self.rule, "strict" | "interrupt") {
                trial.time = deadline;
                return End::Deadline;
            }
            let answered = takes <= self.timeout;
            if answered && !(fails || refused || early) {
                return End::Success;
            }
            if answered && fails && rng.random_bool(service.retry_after_share) {
                service.barred_until = trial.time + service.retry_after;
            }
            let blocked = answered && refused;
            if attempt == self.attempts || (blocked && !self.retries_refusals) {
                return if blocked {
                    End::Blocked
                } else {
                    End::Exhausted
                };
            }
            previous = self.wait(attempt, previous, rng);
            let (hint, left) = (service.barred_until - trial.time, deadline - trial.time);
            let wait = match self.respects_hints && hint > TIE {
                true if self.hint_replaces => hint,
                true => previous.max(hint),
                false => previous,
            };
            let (goes_on, pause) = match self.rule {
                "interrupt" => (wait < left - TIE, wait.min(left)),
                "after-failure" => (left > TIE, wait),
                "truncate" => (left > TIE, wait.min(left)),
                "total-wait" => (waited + wait <= self.deadline + TIE, wait),
                _ => (wait < left - TIE, wait),
            };
            if goes_on || self.rule == "interrupt" {
                (trial.time, trial.waited, waited) =
                    (trial.time + pause, trial.waited + pause, waited + pause);
            }
            if !goes_on {
                return if blocked { End::Blocked } else { End::Deadline };
            }
        }
        unreachable!()
    }
}
