//! `replay`: What does this policy do with this sequence of responses?

use super::Study;
use crate::scenario::key::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses { command: "replay", ..Uses::NOTHING },
    question: "What does this policy do with this sequence of responses?",
    examples: &[],
    run: |_, _| crate::error::bail!("replay is not built yet"),
    explain: None,
};
