//! Whether failures cluster, and the two-state chain that best explains it if they do.

use crate::stats::estimate::IntervalEstimate;
use crate::stats::newton::{self, Peak};
use crate::stats::two_state::{Boundary, CallSequence, UpDownChain};
use crate::stats::{binomial, normal};
use crate::stats::{from_log_odds, log_odds};
use libm::{exp, log, pow};

/// The log-likelihood that a chain must gain over independent failures. The usual χ² does not
/// apply, as the length of an outage means nothing when there are none; the tests measure how
/// rarely independent failures gain this much.
const CONVINCING: f64 = 10.0;
/// A first guess that gains less than this is not worth improving.
const PROMISING: f64 = 1.5;
/// The log odds of a rate stay within this, and the log of a stay within this of its usual value.
const REACH: f64 = 23.0;

/// The time scales of a sequence, in seconds.
#[derive(Debug, Clone, Copy)]
pub struct Scales {
    pub usual_gap: f64,
    pub span: f64,
}

/// A chain at the peak of its likelihood. The coordinates are the log odds of its rates and the
/// logs of its stays.
#[derive(Debug, Clone, Copy)]
pub struct Clusters {
    peak: Peak<4>,
    scales: Scales,
}

/// The best chain, if it explains the sequence convincingly better than independent failures do.
pub fn find(sequence: &CallSequence, scales: Scales) -> Option<Clusters> {
    if sequence.failures() < 3 || sequence.calls() - sequence.failures() < 3 {
        return None;
    }
    let independent = sequence.log_likelihood_if_independent();
    let guesses = guesses(sequence, scales);
    let likelihoods = sequence.log_likelihoods(&guesses, Boundary::Open);
    let gains = likelihoods.iter().map(|own| own - independent);
    let promising: Vec<_> = gains
        .zip(guesses)
        .filter(|(gain, _)| *gain > PROMISING)
        .collect();

    let best_guess = |least_rate: f64| {
        promising
            .iter()
            .filter(|(_, guess)| guess.failure_rates[1] >= least_rate)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, guess)| *guess)
    };
    let improved = |guess: UpDownChain| {
        let clusters = Clusters::near(&guess, sequence, scales);
        let gain = sequence.log_likelihoods(&[clusters.chain()], Boundary::Open)[0] - independent;
        (gain >= CONVINCING).then_some(clusters)
    };

    let guess = best_guess(0.0)?;
    let best = improved(guess);
    if best.is_some_and(|best| best.chain().failure_rates[1] >= 0.5) {
        return best;
    }

    // The likelihood may have a second peak, of severe outages, beside that of mild spells.
    let severe_guess = best_guess(0.9).filter(|&other| other != guess);
    let Some(severe) = severe_guess.and_then(improved) else {
        return best;
    };
    let is_better = |mild: &Clusters| {
        severe.peak.height < mild.peak.height && !severe.stands_out(mild, sequence)
    };
    best.filter(is_better).or(Some(severe))
}

/// The longest mean length of total outages that a likelihood-ratio test at 5% does not rule out
/// as the cause of all failures.
pub fn longest_hidden(sequence: &CallSequence, usual_gap: f64) -> Option<f64> {
    const RULED_OUT: f64 = 1.353;

    let share = sequence.failures() as f64 / sequence.calls() as f64;
    if share == 0.0 || share == 1.0 {
        return None;
    }
    let chain = |step| {
        let length = usual_gap * pow(2.0, f64::from(step) / 2.0);
        UpDownChain {
            failure_rates: [0.0, 1.0],
            stays: [length * (1.0 - share) / share, length],
        }
    };
    let chains: Vec<_> = (-16..8).map(chain).collect();

    let likelihoods = sequence.log_likelihoods(&chains, Boundary::Open);
    let independent = sequence.log_likelihood_if_independent();
    let best = likelihoods.iter().copied().fold(independent, f64::max);
    let longest = likelihoods
        .iter()
        .rposition(|own| *own > best - RULED_OUT)?;
    Some(chains[longest].stays[1])
}

/// Chains with the sequence's overall failure rate: outages from short to long, rare to common, and
/// mild to total.
fn guesses(sequence: &CallSequence, Scales { usual_gap, span }: Scales) -> Vec<UpDownChain> {
    let calls = sequence.calls() as f64;
    let overall = sequence.failures() as f64 / sequence.calls() as f64;
    let ratio = pow(span / usual_gap, 0.1).max(6.0);
    let lengths = std::iter::successors(Some(1.5 * usual_gap), |length| {
        Some(length * ratio).filter(|&next| next < span)
    });
    let times_the_odds = |factor: f64| from_log_odds(log_odds(overall) + log(factor));
    let total = times_the_odds(20.0).max(0.95);
    let mut down_rates = Vec::from([2.0, 10.0, 200.0].map(times_the_odds));
    down_rates.retain(|&rate| rate < 0.9);
    down_rates.push(total);

    let mut guesses = Vec::new();
    for length in lengths {
        for &down_rate in &down_rates {
            // Mild spells show only if there are many of them, or they are long.
            let least_calls = if down_rate == total {
                1.0
            } else {
                0.02 * calls * overall / down_rate
            };

            // At first, outages hold nine failures in ten.
            let mut share = 0.9 * overall / down_rate;
            while share * calls >= least_calls && share * span >= 0.1 * length {
                let up_rate = (overall - share * down_rate) / (1.0 - share);
                guesses.push(UpDownChain {
                    failure_rates: [up_rate, down_rate],
                    stays: [length * (1.0 - share) / share, length],
                });
                share /= 8.0;
            }
        }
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

    /// With open ends, one outage at an end is likeliest if outages are far longer and commoner
    /// than any that was seen. But logs are often pulled during an incident, not at a random
    /// moment.
    fn ends(self) -> Boundary {
        Boundary::Up(self.usual_gap)
    }

    fn middle(self) -> f64 {
        log(self.usual_gap * self.span) / 2.0
    }

    /// Keeps the peak finite where the data cannot: half a call of each fate in each state, and a
    /// slight pull on stays.
    fn log_prior(self, &[up_rate, down_rate, up, down]: &[f64; 4]) -> f64 {
        let of_rate = |odds: f64| 0.5 * log(from_log_odds(odds) * from_log_odds(-odds));
        let of_stay = |stay: f64| -(stay - self.middle()) * (stay - self.middle()) / 200.0;
        of_rate(up_rate) + of_rate(down_rate) + of_stay(up) + of_stay(down)
    }
}

impl Clusters {
    /// The peak that is reached from a guess.
    pub fn near(guess: &UpDownChain, sequence: &CallSequence, scales: Scales) -> Self {
        let [up_rate, down_rate] = guess.failure_rates.map(log_odds);
        let [up, down] = guess.stays.map(log);
        let mut peak = newton::climb([up_rate, down_rate, up, down], |points| {
            let chains: Vec<_> = points.iter().map(|&point| scales.chain(point)).collect();
            let likelihoods = sequence.log_likelihoods(&chains, scales.ends());
            likelihoods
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

    /// Whether it has an outage that a milder chain cannot account for. In a long log, a drifting
    /// rate can outweigh a real outage in likelihood, but it is the outage that defeats retries.
    fn stands_out(&self, mild: &Self, sequence: &CallSequence) -> bool {
        let stretches = sequence.down_stretches(&self.chain());
        let longest = stretches.iter().map(|calls| calls.len()).max().unwrap_or(0);
        let own_rate = self.chain().failure_rates[1];
        let successes = (longest as f64 * (1.0 - own_rate)).ceil() as u64;

        // How likely a mild spell is to give so few successes, starting at any one call.
        let mild_success = binomial::Chance::new(mild.chain().failure_rates[1]).opposite();
        let chance = binomial::at_most(successes, longest as u64, mild_success);
        own_rate >= 0.5 && chance * (sequence.calls() as f64) < 1e-6
    }

    /// The independent calls that would tell the failure rate as well, when up (0) or down (1).
    pub fn calls_known(&self, state: usize) -> f64 {
        let rate = self.chain().failure_rates[state];
        1.0 / (self.peak.covariance[state][state] * rate * (1.0 - rate))
    }

    /// The exactly timed outages that would tell their share of time as well, and their mean length.
    pub fn outages_known(&self) -> [f64; 2] {
        let [.., [_, _, up, both], [.., down]] = self.peak.covariance;
        let stays = self.chain().stays;
        let expected = self.scales.span / (stays[0] + stays[1]);

        let outages = expected
            .min(2.0 / (up + down - 2.0 * both).max(0.0))
            .max(1.0);
        [outages, (1.0 / down).max(1.0).min(outages)]
    }

    /// The length from which on an outage nearly always stands out, among so many calls.
    pub fn surely_found(&self, calls: f64) -> f64 {
        let UpDownChain {
            failure_rates: [up, down],
            stays,
        } = self.chain();
        let gap = self.scales.span / calls;

        // Its calls must make up, with a half to spare, for the unlikeliness of two changes of state.
        let penalty: f64 = stays.map(|stay| log((stay / gap).max(1.0))).iter().sum();
        let gain = down * log(down / up) + (1.0 - down) * log((1.0 - down) / (1.0 - up));
        ((1.5 * penalty / gain).max(3.0) * gap).max(2.0 * self.scales.usual_gap)
    }

    /// The failure rate when up (0) or down (1). It is exactly 0 or 1 where the sequence gives no
    /// sign of anything else.
    pub fn failure_rate(
        &self,
        state: usize,
        sequence: &CallSequence,
        confidence: f64,
    ) -> IntervalEstimate {
        let chain = self.chain();
        let rate = chain.failure_rates[state];

        let calls = self.calls_known(state);
        let IntervalEstimate { low, high, .. } =
            IntervalEstimate::of_share(rate, calls, confidence);

        // What the likelihood loses if no call fails when up, or every call when down.
        let edge = state as f64;
        let mut at_edge = self.peak.at;
        at_edge[state] = REACH * (2.0 * edge - 1.0);
        let chains = [chain, self.scales.chain(at_edge)];
        let likelihoods = sequence.log_likelihoods(&chains, self.scales.ends());
        let loss = likelihoods[0] - likelihoods[1];

        // The interval reaches the edge unless a likelihood-ratio test rules that out.
        let z = normal::z_for(confidence);
        let reach = if loss < z * z / 2.0 { edge } else { rate };
        let value = if loss < 0.1 { edge } else { rate };
        IntervalEstimate {
            value,
            low: low.min(reach).min(value),
            high: high.max(reach).max(value),
        }
    }

    /// The share of time in outage and the mean length. `spread` is the relative variance of the
    /// lengths.
    pub fn share_and_length(
        &self,
        spread: f64,
        confidence: f64,
    ) -> (IntervalEstimate, IntervalEstimate) {
        let chain = self.chain();
        // The variances of the logs of the two stays, and their covariance.
        let [.., [_, _, up, both], [.., down]] = self.peak.covariance;

        // The likelihood takes lengths as exponential. A longer tail adds variance to the mean of
        // those seen.
        let outages = (self.scales.span / (chain.stays[0] + chain.stays[1])).max(1.0);
        let extra = (spread - 1.0).max(0.0) / outages;
        let of_log_odds = (up + down - 2.0 * both).max(0.0) + extra;
        let share = IntervalEstimate::of_time_share(chain.down_share(), of_log_odds, confidence);
        let mut length = IntervalEstimate::of_mean_length(chain.stays[1], down + extra, confidence);

        // A peak that is flat towards short outages says nothing of long ones: the log, or a single
        // outage, bounds those.
        let from_one_outage = IntervalEstimate::of_mean_length(length.value, 1.0, confidence);
        length.high = length.high.min(from_one_outage.high.max(self.scales.span));
        if length.low < length.value / 1000.0 {
            length.low = 0.0;
        }
        (share, length)
    }

    /// How many times the variance of the overall failure rate is that of independent calls, one to
    /// each unit of time.
    pub fn variance_factor(&self) -> f64 {
        let chain = self.chain();
        let share = chain.down_share();
        let [up, down] = chain.failure_rates;
        let overall = up + share * (down - up);
        let correlation =
            share * (1.0 - share) * (down - up) * (down - up) / (overall * (1.0 - overall));
        1.0 + 2.0 * correlation * chain.stays[1] * (1.0 - share)
    }
}
