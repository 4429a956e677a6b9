//! Seeded logs of known services.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};
use retrylab::{Command, Findings, Scenario};

/// One call, as its row tells it.
#[derive(Clone, Copy)]
pub struct Call {
    pub status: u16,
    pub latency: f64,
}

/// What a call meets.
pub struct Moment {
    pub time: f64,
    /// The number of the spell under way.
    pub spell: Option<u32>,
    rng: ChaCha8Rng,
}

impl Moment {
    pub fn chance(&mut self, chance: f64) -> bool {
        self.rng.random_bool(chance)
    }

    /// With a log-normal latency whose σ is 0.3.
    pub fn call(&mut self, failure_rate: f64, median: f64) -> Call {
        Call {
            status: if self.chance(failure_rate) { 503 } else { 200 },
            latency: median * (0.3 * self.rng.sample::<f64, _>(StandardNormal)).exp(),
        }
    }

    fn exponential(&mut self, mean: f64) -> f64 {
        mean * self.rng.sample::<f64, _>(Exp1)
    }
}

/// So many calls, at random and one a second, to a service that has exponential spells of 20 s
/// for 2% of the time.
pub fn log(seed: u64, calls: u32, mut answer: impl FnMut(&mut Moment) -> Call) -> String {
    let mut now = Moment {
        time: 0.0,
        spell: None,
        rng: ChaCha8Rng::seed_from_u64(seed),
    };
    let mut next_change = now.exponential(980.0);
    let mut spells = 0;

    let mut text = String::from("timestamp,status,latency_s\n");
    for _ in 0..calls {
        now.time += now.exponential(1.0);
        while next_change < now.time {
            now.spell = now.spell.is_none().then_some(spells);
            spells += u32::from(now.spell.is_some());
            next_change += now.exponential(if now.spell.is_some() { 20.0 } else { 980.0 });
        }
        let Call { status, latency } = answer(&mut now);
        text += &format!("{:.3},{status},{latency:.4}\n", 1.7e9 + now.time);
    }
    text
}

pub fn with_outages(now: &mut Moment) -> Call {
    let failure_rate = if now.spell.is_some() { 1.0 } else { 0.01 };
    now.call(failure_rate, 0.2)
}

pub fn fit(log: &str) -> Findings {
    let scenario = Scenario::new().with("file", "log.csv");
    let scenario = scenario.with_file("log.csv", log.as_bytes());
    Command::Fit.run(&scenario).unwrap()
}

/// Runs a command on the scenario that some findings hold, with `key=value` words as flags.
pub fn run_on(findings: &Findings, command: Command, keys: &str) -> Findings {
    let file = Scenario::from_toml(&toml::to_string(&findings.scenario).unwrap()).unwrap();
    let pairs = keys
        .split_whitespace()
        .filter_map(|word| word.split_once('='));
    let scenario = pairs.fold(file, |all, (key, value)| all.with(key, value));
    command.run(&scenario).unwrap()
}

pub fn all_words(findings: &Findings) -> String {
    let parts = [&findings.remarks, &findings.notes, &findings.assumptions];
    parts
        .into_iter()
        .flatten()
        .fold(findings.headline.clone(), |all, part| all + " " + part)
}
