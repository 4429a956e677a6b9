//! What does the server's `Retry-After` do to a wait?

use super::units::Seconds;
use strum::{EnumString, VariantNames};

/// How a hint and the policy's own wait are combined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum HintRule {
    /// The longer of the two.
    Longer,
    /// The hint, even when it is shorter.
    Replace,
}

/// What becomes of a hint above the longest that the client accepts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum LongHint {
    /// It is cut to that.
    Cut,
    /// The policy's own wait is made.
    Ignore,
    /// The request ends.
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hints {
    pub respected: bool,
    pub rule: HintRule,
    pub longest: Seconds,
    pub long_hint: LongHint,
}

// Here a hint of 0 is no hint, and each setting becomes a number, so that a loop over many trials
// has nothing to branch on.
impl Hints {
    /// Whether the client gives up on hearing this hint.
    #[inline(always)]
    pub fn stops(&self, hint: Seconds) -> bool {
        let bearable = match self.long_hint {
            LongHint::Stop if self.respected => self.longest,
            LongHint::Stop | LongHint::Cut | LongHint::Ignore => Seconds::INFINITE,
        };
        hint.exceeds(bearable)
    }

    /// The wait, given the policy's own and the hint.
    #[inline(always)]
    pub fn wait(&self, own: Seconds, hint: Seconds) -> Seconds {
        let heard_up_to = match self.long_hint {
            _ if !self.respected => Seconds::ZERO,
            LongHint::Cut => Seconds::INFINITE,
            LongHint::Ignore | LongHint::Stop => self.longest,
        };
        let own_up_to = match self.rule {
            HintRule::Longer => Seconds::INFINITE,
            HintRule::Replace => Seconds::ZERO,
        };

        let is_heard = (hint > Seconds::ZERO) & !hint.exceeds(heard_up_to);
        let obeyed = own.min(own_up_to).max(hint.min(self.longest));
        if is_heard { obeyed } else { own }
    }
}
