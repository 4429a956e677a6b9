//! `fit`: What does my service look like, going by its log or incident list?

use super::Study;
use crate::scenario::key::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses { command: "fit", ..Uses::NOTHING },
    question: "What does my service look like, going by its log or incident list?",
    examples: &[],
    run: |_, _| crate::error::bail!("fit is not built yet"),
    explain: None,
};
