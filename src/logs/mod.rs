//! Reading request logs and incident lists, and fitting a service to them.

use crate::error::{Result, bail};
use crate::model::history::History;
use std::path::Path;

/// The timeline that a log or incident list records.
pub fn history(path: &Path) -> Result<History> {
    bail!("cannot read {}", path.display())
}
