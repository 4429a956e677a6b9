//! `sweep`: What does each extra attempt buy, and what does it cost in waiting and load?

use super::Study;
use crate::scenario::key::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses { command: "sweep", ..Uses::NOTHING },
    question: "What does each extra attempt buy, and what does it cost in waiting and load?",
    examples: &[],
    run: |_, _| crate::error::bail!("sweep is not built yet"),
    explain: None,
};
