//! `textbook`: Where do 57 and 88 out of 100 come from, and why not 60 and 93.6?

use super::Study;
use crate::scenario::key::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses { command: "textbook", ..Uses::NOTHING },
    question: "Where do 57 and 88 out of 100 come from, and why not 60 and 93.6?",
    examples: &[],
    run: |_, _| crate::error::bail!("textbook is not built yet"),
    explain: None,
};
