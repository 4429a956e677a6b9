//! `export`: How do I write this policy for my retry library?

use super::Study;
use crate::scenario::key::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses { command: "export", ..Uses::NOTHING },
    question: "How do I write this policy for my retry library?",
    examples: &[],
    run: |_, _| crate::error::bail!("export is not built yet"),
    explain: None,
};
