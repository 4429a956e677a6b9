//! Whether failures cluster, and the two-state chain that best explains it if they do.

use crate::stats::estimate::IntervalEstimate;
use crate::stats::newton::{self, Peak};
use crate::stats::two_state::{Boundary, CallSequence, UpDownChain};
use crate::stats::{binomial, normal};
use crate::stats::{from_log_odds, log_odds};
use libm::{exp, log, pow};

/// The log-likelihood that a chain must gain over independent failures. The usual χ² does not apply, as the length
/// of an outage means nothing when there are none; the tests measure how rarely independent failures gain this much.
const CONVINCING: f64 = 10.0;
/// A first guess that gains less than this is not worth improving.
const PROMISING: f64 = 1.5;
/// The log odds of a rate stay within this, and the log of a stay within this of its usual value.
const REACH: f64 = 23.0;

/// The time scales of a trace, in seconds.
#[derive(Debug, Clone, Copy)]
pub struct Scales {
    pub usual_gap: f64,
    pub span: f64,
}

/// A chain at the peak of its likelihood. The coordinates are the log odds of its rates and the logs of its stays.
#[derive(Debug, Clone, Copy)]
pub struct Clusters {
    peak: Peak<4>,
    scales: Scales,
}

/// The best chain, if it explains the trace convincingly better than independent failures do.
pub fn find(trace: &CallSequence, scales: Scales) -> Option<Clusters> {
    if trace.failures() < 3 || trace.calls() - trace.failures() < 3 {
        return None;
    }
    let independent = trace.log_likelihood_if_independent();
    let guesses = guesses(trace, scales);
    let gains = trace
        .log_likelihoods(&guesses, Boundary::Open)
        .into_iter()
        .map(|likelihood| likelihood - independent);
    let promising: Vec<_> = gains
        .zip(guesses)
        .filter(|(gain, _)| *gain > PROMISING)
        .collect();
    let best_guess = |least_rate: f64| {
        let severe_enough = promising
            .iter()
            .filter(|(_, guess)| guess.failure_rates[1] >= least_rate);
        severe_enough
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, guess)| *guess)
    };
    let improved = |guess: UpDownChain| {
        let clusters = Clusters::near(&guess, trace, scales);
        (trace.log_likelihoods(&[clusters.chain()], Boundary::Open)[0] - independent >= CONVINCING)
            .then_some(clusters)
    };
    let guess = best_guess(0.0)?;
    let best = improved(guess);
    let is_mild = best.is_none_or(|best| best.chain().failure_rates[1] < 0.5);
    let severe = best_guess(0.9)
        .filter(|&other| is_mild && other != guess)
        .and_then(improved);
    match (best, severe) {
        (Some(mild), Some(severe))
            if severe.peak.height < mild.peak.height && !severe.stands_out(&mild, trace) =>
        {
            best
        }
        _ => severe.or(best),
    }
}

/// Chains with the trace's overall failure rate: outages from short to long, rare to common, and mild to total.
fn guesses(trace: &CallSequence, Scales { usual_gap, span }: Scales) -> Vec<UpDownChain> {
    let (calls, overall) = (
        trace.calls() as f64,
        trace.failures() as f64 / trace.calls() as f64,
    );
    let ratio = pow(span / usual_gap, 0.1).max(6.0);
    let lengths = std::iter::successors(Some(1.5 * usual_gap), |length| {
        Some(length * ratio).filter(|&next| next < span)
    });
    let times_the_odds = |factor: f64| from_log_odds(log_odds(overall) + log(factor));
    let total = times_the_odds(20.0).max(0.95);
    let partial = [
        times_the_odds(2.0),
        times_the_odds(10.0),
        times_the_odds(200.0),
    ]
    .into_iter()
    .filter(|&rate| rate < 0.9);
    let mut guesses = Vec::new();
    for (length, down_rate) in lengths.flat_map(|length| {
        partial
            .clone()
            .chain([total])
            .map(move |rate| (length, rate))
    }) {
        let shares =
            std::iter::successors(Some(0.9 * overall / down_rate), |share| Some(share / 8.0));
        // Mild spells show only if there are many of them, or they are long.
        let least_calls = if down_rate == total {
            1.0
        } else {
            0.02 * calls * overall / down_rate
        };
        let is_visible = |share: &f64| share * calls >= least_calls && share * span >= 0.1 * length;
        guesses.extend(shares.take_while(is_visible).map(|share| UpDownChain {
            failure_rates: [(overall - share * down_rate) / (1.0 - share), down_rate],
            stays: [length * (1.0 - share) / share, length],
        }));
    }
    guesses
}

impl Scales {
    fn chain(self, [up_rate, down_rate, up, down]: [f64; 4]) -> UpDownChain {
        UpDownChain {
            failure_rates: [up_rate, down_rate]
                .map(|odds| from_log_odds(odds.clamp(-REACH, REACH))),
            stays: [up, down]
                .map(|stay| exp(stay.clamp(self.middle() - REACH, self.middle() + REACH))),
        }
    }

    /// With open ends, one outage at an end is likeliest if outages are far longer and commoner than any that was seen.
    /// But logs are often pulled during an incident, not at a random moment.
    fn ends(self) -> Boundary {
        Boundary::Up(self.usual_gap)
    }

    fn middle(self) -> f64 {
        log(self.usual_gap * self.span) / 2.0
    }

    /// Keeps the peak finite where the data cannot: half a call of each fate in each state, and a slight pull on stays.
    fn log_prior(self, at: &[f64; 4]) -> f64 {
        let rates = at[..2]
            .iter()
            .map(|&odds| 0.5 * log(from_log_odds(odds) * from_log_odds(-odds)));
        rates
            .chain(
                at[2..]
                    .iter()
                    .map(|stay| -(stay - self.middle()) * (stay - self.middle()) / 200.0),
            )
            .sum()
    }
}

impl Clusters {
    /// The peak that is reached from a guess.
    pub fn near(guess: &UpDownChain, trace: &CallSequence, scales: Scales) -> Self {
        let ([up_rate, down_rate], [up, down]) =
            (guess.failure_rates.map(log_odds), guess.stays.map(log));
        let mut peak = newton::climb([up_rate, down_rate, up, down], |points| {
            let chains: Vec<_> = points.iter().map(|&point| scales.chain(point)).collect();
            trace
                .log_likelihoods(&chains, scales.ends())
                .iter()
                .zip(points)
                .map(|(own, at)| own + scales.log_prior(at))
                .collect()
        });
        // Down is whichever state fails more.
        if peak.at[0] > peak.at[1] {
            let other = [1, 0, 3, 2];
            peak.at = other.map(|i| peak.at[i]);
            peak.covariance = other.map(|i| other.map(|j| peak.covariance[i][j]));
        }
        Self { peak, scales }
    }

    pub fn chain(&self) -> UpDownChain {
        self.scales.chain(self.peak.at)
    }

    /// Whether it has an outage that a milder chain cannot account for. In a long log, a drifting rate can
    /// outweigh a real outage in likelihood, but it is the outage that defeats retries.
    fn stands_out(&self, mild: &Self, trace: &CallSequence) -> bool {
        let longest = trace
            .down_stretches(&self.chain())
            .iter()
            .map(|calls| calls.len())
            .max()
            .unwrap_or(0) as f64;
        let (own_rate, mild_rate) = (self.chain().failure_rates[1], mild.chain().failure_rates[1]);
        let successes = (longest * (1.0 - own_rate)).ceil() as u64;
        let chance = binomial::at_most(
            successes,
            longest as u64,
            binomial::Chance::new(mild_rate).opposite(),
        );
        own_rate >= 0.5 && chance * (trace.calls() as f64) < 1e-6
    }

    /// The failure rate when up (0) or down (1). It is exactly 0 or 1 where the trace gives no sign of anything else.
    pub fn failure_rate(
        &self,
        state: usize,
        trace: &CallSequence,
        confidence: f64,
    ) -> IntervalEstimate {
        let (chain, edge) = (self.chain(), state as f64);
        let mut at_edge = self.peak.at;
        at_edge[state] = REACH * (2.0 * edge - 1.0);
        let likelihoods =
            trace.log_likelihoods(&[chain, self.scales.chain(at_edge)], self.scales.ends());
        let (rate, loss, z) = (
            chain.failure_rates[state],
            likelihoods[0] - likelihoods[1],
            normal::z_for(confidence),
        );
        let calls = 1.0 / (self.peak.covariance[state][state] * rate * (1.0 - rate));
        let IntervalEstimate { low, high, .. } =
            IntervalEstimate::of_share(rate, calls, confidence);
        let reach = if loss < z * z / 2.0 { edge } else { rate };
        let value = if loss < 0.1 { edge } else { rate };
        IntervalEstimate {
            value,
            low: low.min(reach).min(value),
            high: high.max(reach).max(value),
        }
    }

    /// The share of time in outage and the mean length. `spread` is the relative variance of the lengths.
    pub fn share_and_length(
        &self,
        spread: f64,
        confidence: f64,
    ) -> (IntervalEstimate, IntervalEstimate) {
        let (chain, [.., [_, _, up, both], [.., down]]) = (self.chain(), self.peak.covariance);
        // The likelihood takes lengths as exponential. A longer tail adds variance to the mean of those seen.
        let outages = (self.scales.span / (chain.stays[0] + chain.stays[1])).max(1.0);
        let extra = (spread - 1.0).max(0.0) / outages;
        let share = IntervalEstimate::of_time_share(
            chain.down_share(),
            (up + down - 2.0 * both).max(0.0) + extra,
            confidence,
        );
        let length = IntervalEstimate::of_mean_length(chain.stays[1], down + extra, confidence);
        // A peak that is flat towards short outages says nothing of long ones: the log, or a single outage, bounds those.
        let longest = IntervalEstimate::of_mean_length(length.value, 1.0, confidence)
            .high
            .max(self.scales.span);
        let low = if length.low < length.value / 1000.0 {
            0.0
        } else {
            length.low
        };
        (
            share,
            IntervalEstimate {
                low,
                high: length.high.min(longest),
                ..length
            },
        )
    }

    /// How many times the variance of the overall failure rate is that of independent calls, one to each unit of time.
    pub fn variance_factor(&self) -> f64 {
        let chain = self.chain();
        let (share, [up, down]) = (chain.down_share(), chain.failure_rates);
        let overall = up + share * (down - up);
        let correlation =
            share * (1.0 - share) * (down - up) * (down - up) / (overall * (1.0 - overall));
        1.0 + 2.0 * correlation * chain.stays[1] * (1.0 - share)
    }
}
