//! One policy and one service: simulating them, and setting the theory beside that.

use super::row::RequestRow;
use crate::error::Result;
use crate::exact::bounds::{Calls, WorstCase, worst};
use crate::exact::request::{self, Odds};
use crate::exact::theory::{self, NoTheory, Solvers, Theory};
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::status::Status;
use crate::model::units::Share;
use crate::progress::Progress;
use crate::scenario::grid::Row;
use crate::sim::requests;
use crate::sim::tally::RequestTally;
use crate::stats::times::Times;
use crate::study::evidence::{Evidence, Outlook};
use crate::study::simulation::Simulation;
use crate::study::success::{Percentiles, Success};
use crate::text;

/// Stands for "attempts enough".
pub const MANY_ATTEMPTS: u32 = 1000;

/// A policy and the service that it calls.
#[derive(Debug, Clone, PartialEq)]
pub struct RequestCase {
    pub policy: Policy,
    pub service: Service,
}

/// Failures that the policy never retries.
#[derive(Debug, Clone, PartialEq)]
pub enum Blocker {
    /// `permanent_rate`, which no retry would help.
    Refusals,
    /// These HTTP statuses of ordinary failures.
    Statuses {
        codes: Vec<u16>,
        /// Whether it would retry some of them if they carried a hint.
        lack_hints: bool,
    },
    Timeouts,
}

impl Blocker {
    /// Ends the sentence "The policy does not retry …".
    pub fn in_words(&self) -> String {
        match self {
            Self::Refusals => "a refusal".into(),
            Self::Statuses { codes, lack_hints } => {
                let unless = if *lack_hints {
                    " without a Retry-After"
                } else {
                    ""
                };
                format!("a {}{unless}", text::list(codes, "or"))
            }
            Self::Timeouts => "a call that times out".into(),
        }
    }

    /// Ends the sentence "The policy …", for those that another policy would get past.
    pub fn remedy(&self, policy: &Policy) -> Option<String> {
        let advice = match self {
            Self::Refusals => return None,
            Self::Statuses { .. } => {
                "Add to retry_on what is safe to retry, or correct failure_statuses"
            }
            Self::Timeouts => "Set retry_on_timeout if the call is safe to repeat",
        };
        let also = if policy.last_attempt() == 1 {
            ". It also needs more than one attempt"
        } else {
            ""
        };
        Some(format!(
            "does not retry {}. {advice}{also}",
            self.in_words()
        ))
    }
}

impl RequestCase {
    pub fn new(row: Row) -> Result<Self> {
        let policy = row.policy()?;
        let service = row.service_for(&policy)?;
        Ok(Self { policy, service })
    }

    pub fn worst(&self) -> WorstCase {
        worst(&self.policy, Calls::to(&self.service, &self.policy))
    }

    pub fn theory(&self, solvers: &Solvers) -> Result<Theory, NoTheory> {
        self.theory_given(request::odds(&self.policy, &self.service), solvers)
    }

    fn theory_given(&self, exact: Option<Odds>, solvers: &Solvers) -> Result<Theory, NoTheory> {
        match exact {
            Some(odds) => Ok(Theory::closed_form(odds.success)),
            None => theory::numerically(&self.policy, &self.service, solvers),
        }
    }

    /// The row, and the times that its requests took.
    pub fn measure(
        &self,
        simulation: Simulation,
        solvers: &Solvers,
        progress: &Progress,
    ) -> (RequestRow, Times) {
        let Self { policy, service } = self;
        if let Some(load) = service.load {
            return self.measure_under(load, simulation, solvers, progress);
        }
        let tally = requests::simulate(policy, service, simulation.watched(progress));
        self.row_of(tally, simulation, solvers)
    }

    pub(super) fn row_of(
        &self,
        tally: RequestTally,
        simulation: Simulation,
        solvers: &Solvers,
    ) -> (RequestRow, Times) {
        let Self { policy, service } = self;
        let odds = request::odds(policy, service);
        let worst = self.worst();

        let trials = simulation.trials;
        let share = |count| Share::of(count, trials);
        let exhausted = trials - tally.successes - tally.blocked - tally.past_deadline;
        let row = RequestRow {
            success: Success::new(
                tally.successes,
                self.theory_given(odds, solvers),
                simulation,
            ),
            from_log: None,
            success_independent: Share(request::if_independent(policy, service).value()),
            gain: share(tally.last_successes),
            gain_exact: odds.map(|odds| odds.gain),
            blocked_rate: share(tally.blocked),
            exhausted_rate: share(exhausted),
            deadline_rate: share(tally.past_deadline),
            duplicate_rate: share(tally.duplicated),
            mean_calls: tally.calls as f64 / trials as f64,
            mean_wait: tally.waited / trials as f64,
            worst_wait: worst.wait,
            worst_time: worst.time,
            times: Percentiles::of(&tally.times),
            timeout_share: service.latency.above(policy.timeout),
            attempts_max: request::most_attempts(policy, service).into(),
            call_limit_rate: Some(share(tally.at_call_limit)),
        };
        (row, tally.times)
    }

    /// Over the services that the log may have come from.
    pub fn outlook(
        &self,
        evidence: &Evidence,
        simulation: Simulation,
        solvers: &Solvers,
        progress: &Progress,
    ) -> Outlook {
        // Each of some dozens of services has its own, where there is no theory.
        let few = simulation.trials((simulation.trials / 8).max(1000));
        evidence.outlook(&self.service, 1, false, |service| {
            let case = Self {
                policy: self.policy.clone(),
                service: service.clone(),
            };
            case.theory(solvers).map_or_else(
                |_| {
                    progress.expect(few.trials);
                    case.measure(few, solvers, progress)
                        .0
                        .success
                        .cautious_failure()
                },
                |theory| theory.success.no,
            )
        })
    }

    /// What ends requests unretried, the commonest on a first call first.
    pub fn blockers(&self) -> Vec<Blocker> {
        let Self { policy, service } = self;
        let failing = service.long_run_failure_rate();

        let mut codes = Vec::new();
        let mut by_status = 0.0;
        for (failure, share) in service
            .failures()
            .filter(|&(failure, _)| !policy.retries(failure))
        {
            if let Status::Http(code) = failure.status {
                codes.push(code);
                by_status += (failing * service.hang_share.rest() * share).0;
            }
        }
        if service
            .answers_over_limit()
            .any(|failure| !policy.retries(failure))
        {
            codes.push(429);
            // How many calls meet it depends on the load, so it goes first.
            by_status = 1.0;
        }
        codes.sort_unstable();
        codes.dedup();
        let lack_hints = codes.iter().any(|&code| policy.retries_with_a_hint(code));

        let timing_out =
            service.long_run_timeout_share(policy.timeout).0 + (failing * service.hang_share).0;
        let mut blockers = vec![
            (Blocker::Refusals, service.permanent_rate.0),
            (Blocker::Statuses { codes, lack_hints }, by_status),
            (
                Blocker::Timeouts,
                if policy.retry_on_timeout {
                    0.0
                } else {
                    timing_out
                },
            ),
        ];
        blockers.retain(|&(_, chance)| chance > 0.0);
        blockers.sort_by(|a, b| b.1.total_cmp(&a.1));
        blockers.into_iter().map(|(blocker, _)| blocker).collect()
    }

    /// Whether the deadline is what keeps a request from making more attempts.
    pub fn is_cut_short_by_deadline(&self) -> bool {
        let unhurried = self.policy.without_deadline();
        request::most_attempts(&unhurried, &self.service)
            != request::most_attempts(&self.policy, &self.service)
    }
}
