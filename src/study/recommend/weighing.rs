//! On which side of the target a policy is, from as few trials as will tell.

use super::judge::{Judge, QUICK_TRIALS};
use super::space::Candidate;
use crate::exact::theory::Theory;
use crate::model::units::Share;
use crate::stats::binomial::Chance;
use crate::study::evidence::Evidence;
use crate::study::success::{HasSuccess, Standing, Success};
use crate::study::task::case::TaskCase;

/// A search looks at its trials many times, so it stops early only on strong evidence.
const EARLY_CONFIDENCE: Share = Share(0.999);
const FIRST_TRIALS: u64 = 8192;

/// How a policy stands to the target, and the trials that it took to tell: none, with theory.
#[derive(Debug, Clone, Copy)]
pub struct Weighing {
    pub standing: Standing,
    /// The best estimate of its chance of failure.
    pub failure: f64,
    /// Whether its best estimate reaches the target, however near that is.
    pub is_likely: bool,
    pub trials: u64,
}

impl Judge<'_> {
    /// How the policy stands on every service, going by `most` trials at most.
    pub fn weigh(&self, candidate: Candidate, most: u64) -> Weighing {
        let mut all = Weighing {
            standing: Standing::Reaches,
            failure: 0.0,
            is_likely: true,
            trials: 0,
        };
        for row in self.space.rows(candidate) {
            let one = self.weigh_case(&self.space.case(row), most);
            all.standing = all.standing.min(one.standing);
            all.failure = all.failure.max(one.failure);
            all.is_likely &= one.is_likely;
            all.trials = all.trials.max(one.trials);
            if one.standing == Standing::Short {
                break;
            }
        }

        if all.standing == Standing::Reaches
            && let Some(evidence) = self.evidence
            && !evidence.vouches_for(self.chance_of(evidence, candidate))
        {
            all.standing = Standing::Unsure;
        }
        all
    }

    /// Whether a few trials of the service as given fail to rule the policy out.
    pub fn may_reach(&self, candidate: Candidate) -> bool {
        let quick = self
            .at_its_word()
            .weigh(candidate, self.scaled(QUICK_TRIALS));
        quick.standing != Standing::Short
    }

    /// Whether the whole budget, or less, shows that the case reaches the target.
    pub fn reaches(&self, case: &TaskCase) -> bool {
        let is_vouched_for =
            |evidence: &Evidence| evidence.vouches_for(self.chance(evidence, case));
        self.weigh_case(case, self.budget()).standing == Standing::Reaches
            && self.evidence.is_none_or(is_vouched_for)
    }

    /// For its service as given.
    pub fn weigh_case(&self, case: &TaskCase, most: u64) -> Weighing {
        let target = self.goal.target;
        let weighing = |standing, best: Chance, trials| {
            let of_best = Standing::of_theory(Theory::closed_form(best), target);
            Weighing {
                standing: self.capped(case, standing),
                failure: best.no,
                is_likely: self.capped(case, of_best) == Standing::Reaches,
                trials,
            }
        };
        if let Some(theory) = self.theory(case) {
            return weighing(Standing::of_theory(theory, target), theory.success, 0);
        }

        let mut trials = self.scaled(FIRST_TRIALS).min(most);
        loop {
            let mut look = self.simulation.trials(trials);
            if trials < self.budget() {
                look = look.confidence(EARLY_CONFIDENCE);
            }

            // Plain trials rule a hopeless policy out sooner.
            let is_hopeless = |plain: &Success| plain.standing(target) == Standing::Short;
            let success = *self.figures_unless(case, look, is_hopeless).0.success();
            let best = Chance::new(success.best().0);
            let found = weighing(success.standing(target), best, trials);
            if found.standing != Standing::Unsure || trials >= most {
                return found;
            }
            // A look just short of the last would be wasted.
            trials = if trials * 8 > most { most } else { trials * 4 };
        }
    }
}
