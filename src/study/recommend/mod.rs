//! `recommend`: Which policy meets my target? Does my current one?

use super::Study;
use crate::scenario::key::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses { command: "recommend", ..Uses::NOTHING },
    question: "Which policy meets my target? Does my current one?",
    examples: &[],
    run: |_, _| crate::error::bail!("recommend is not built yet"),
    explain: None,
};
