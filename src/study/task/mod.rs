//! `task`: Will a long unattended job finish, with a watchdog and fallbacks?

use super::Study;
use crate::scenario::key::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses { command: "task", ..Uses::NOTHING },
    question: "Will a long unattended job finish, with a watchdog and fallbacks?",
    examples: &[],
    run: |_, _| crate::error::bail!("task is not built yet"),
    explain: None,
};
