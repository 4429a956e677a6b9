//! `contention`: What does jitter do when many clients collide on one resource?

use super::Study;
use crate::scenario::key::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses { command: "contention", ..Uses::NOTHING },
    question: "What does jitter do when many clients collide on one resource?",
    examples: &[],
    run: |_, _| crate::error::bail!("contention is not built yet"),
    explain: None,
};
