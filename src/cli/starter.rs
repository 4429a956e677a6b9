//! A scenario file to start from.

use super::output;
use crate::error::{Result, bail};
use crate::report::view::printable;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

const STARTER: &str = include_str!("../../templates/starter.toml");

pub fn create(path: &Path) -> Result<()> {
    let name = path.display().to_string();
    let written = File::create_new(path).and_then(|mut file| {
        file.write_all(STARTER.as_bytes())
            .inspect_err(|_| _ = fs::remove_file(path))
    });
    match written {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{name} exists already; name another file, as in `retrylab init other.toml`")
        }
        Err(error) => bail!(Io, "cannot write {name}: {error}"),
    }

    let word = shlex::try_quote(&name).unwrap_or_default();
    let advice = format!("Wrote {name}. Edit it, then run: retrylab sweep {word}");
    output::tell(|out| writeln!(out, "{}", printable(&advice)));
    Ok(())
}
