//! `schedule`: When exactly does this policy retry, and how long can it take at worst?

use super::Study;
use crate::scenario::key::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses { command: "schedule", ..Uses::NOTHING },
    question: "When exactly does this policy retry, and how long can it take at worst?",
    examples: &[],
    run: |_, _| crate::error::bail!("schedule is not built yet"),
    explain: None,
};
