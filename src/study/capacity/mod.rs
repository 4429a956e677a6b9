//! `capacity`: How much load do retries add, and does the service recover from an incident?

use super::Study;
use crate::scenario::key::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses { command: "capacity", ..Uses::NOTHING },
    question: "How much load do retries add, and does the service recover from an incident?",
    examples: &[],
    run: |_, _| crate::error::bail!("capacity is not built yet"),
    explain: None,
};
