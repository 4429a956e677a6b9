//! Setting a row of the product beside the oracle's trials, within sampling error.

use crate::oracle::Trial;
use crate::random::SIGMAS;
use crate::support::first_cell;
use retrylab::Findings;

/// What a column is the mean of.
pub type Quantity = fn(&Trial) -> f64;

/// A command's first row.
pub struct Sample {
    pub findings: Findings,
    /// How many independent trials it is worth.
    pub size: f64,
}

impl Sample {
    pub fn of_trials(findings: Findings) -> Self {
        let size = first_cell(&findings, "trials");
        Self { findings, size }
    }

    /// The row of `capacity`, whose requests within a run may all meet one outage or time of day.
    pub fn of_runs(findings: Findings, shares_timeline: bool) -> Self {
        let requests = first_cell(&findings, "requests");
        let runs = first_cell(&findings, "runs");

        // At worst a run's requests share one fate, and their number is Poisson.
        let size = if shares_timeline {
            1.0 / (1.0 / runs + 1.0 / requests)
        } else {
            requests
        };
        Self { findings, size }
    }

    #[track_caller]
    pub fn value(&self, name: &str) -> f64 {
        first_cell(&self.findings, name)
    }

    /// Whether a share that was measured here is within sampling error of its true value.
    pub fn is_near_chance(&self, name: &str, chance: f64) -> bool {
        is_near_chance(self.value(name), self.size, chance)
    }
}

fn is_near_chance(share: f64, size: f64, chance: f64) -> bool {
    let error = (chance * (1.0 - chance) / size).sqrt() + 1.0 / size;
    (share - chance).abs() <= SIGMAS * error
}

/// The oracle's trials of one scenario, and what was found to differ from them.
pub struct Comparison<'a> {
    keys: &'a str,
    trials: Vec<Trial>,
    pub faults: Vec<String>,
}

impl<'a> Comparison<'a> {
    pub fn new(keys: &'a str, count: usize) -> Self {
        Self {
            keys,
            trials: crate::oracle::trials(keys, count),
            faults: Vec::new(),
        }
    }

    /// The column is the mean of this quantity.
    pub fn check_mean(&mut self, sample: &Sample, name: &str, quantity: Quantity) {
        let got = sample.value(name);
        let want = self.mean(quantity);
        let tolerance = self.tolerance(quantity, sample.size, self.count());

        let is_near = (got - want).abs() <= tolerance;
        self.check(is_near, format!("{name} is {got}, not {want}"));
    }

    /// Two commands agree on the column. The oracle gives only the spread of its quantity.
    pub fn check_alike(&mut self, samples: [&Sample; 2], name: &str, quantity: Quantity) {
        let pair = samples.map(|sample| (sample.value(name), sample.size));
        self.check_pair(name, pair, quantity);
    }

    /// The same for two means, each with the size of its sample.
    pub fn check_pair(&mut self, name: &str, pair: [(f64, f64); 2], quantity: Quantity) {
        let [(one, size), (other, other_size)] = pair;
        let tolerance = self.tolerance(quantity, size, other_size);

        let is_near = (one - other).abs() <= tolerance;
        self.check(is_near, format!("{name} is both {one} and {other}"));
    }

    /// Each quantile is within 1% of the oracle's at a rank within sampling error.
    pub fn check_times(&mut self, sample: &Sample) {
        let mut times: Vec<f64> = self.trials.iter().map(|trial| trial.time).collect();
        times.sort_by(f64::total_cmp);
        let count = self.count();
        let quantile = |share: f64| {
            let rank = (share * count) as usize;
            times.get(rank).copied().unwrap_or(f64::INFINITY)
        };

        for (name, share) in [
            ("time_p50_s", 0.5),
            ("time_p99_s", 0.99),
            ("time_p999_s", 0.999),
        ] {
            let variance = share * (1.0 - share) * (1.0 / count + 1.0 / sample.size);
            let error = SIGMAS * variance.sqrt();
            let range = 0.99 * quantile(share - error)..=1.01 * quantile(share + error);

            let got = sample.value(name);
            let fault = format!("{name} is {got}, not in {range:?}");
            self.check(range.contains(&got), fault);
        }
    }

    /// An exact chance, if there is one, suits both the sample's column and the oracle's trials.
    pub fn check_exact(&mut self, chance: f64, sample: &Sample, name: &str, quantity: Quantity) {
        if chance.is_nan() {
            return;
        }

        let got = sample.value(name);
        let fault = format!("{name} is {got}, but exactly {chance}");
        self.check(sample.is_near_chance(name, chance), fault);

        let share = self.mean(quantity);
        let fault = format!("{name} is exactly {chance}, but {share} for the oracle");
        self.check(is_near_chance(share, self.count(), chance), fault);
    }

    /// No trial of the oracle passes the bound in this column.
    pub fn check_bound(&mut self, sample: &Sample, name: &str, quantity: Quantity) {
        let bound = sample.value(name);
        let most = self.trials.iter().map(quantity).fold(0.0, f64::max);

        let fault = format!("{name} is {bound}, but the oracle reached {most}");
        self.check(most <= bound + 1e-9, fault);
    }

    pub fn check(&mut self, holds: bool, fault: String) {
        if !holds {
            self.faults.push(format!("{fault}, for {}", self.keys));
        }
    }

    fn count(&self) -> f64 {
        self.trials.len() as f64
    }

    fn mean(&self, quantity: impl Fn(&Trial) -> f64) -> f64 {
        self.trials.iter().map(quantity).sum::<f64>() / self.count()
    }

    /// By how much the means of two samples of these sizes may differ.
    fn tolerance(&self, quantity: Quantity, size: f64, other_size: f64) -> f64 {
        let mean = self.mean(quantity);
        let variance = self.mean(|trial| (quantity(trial) - mean).powi(2));
        let error = (variance * (1.0 / size + 1.0 / other_size)).sqrt();

        // For an event so rare that a sample has it a few times or not at all.
        let rare = 2.0 * mean.max(1.0) / size.min(other_size).min(self.count());
        SIGMAS * (error + rare)
    }
}
