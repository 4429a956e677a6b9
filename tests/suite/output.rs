//! The formats, the report folder, the page and shards.

mod folder;
mod formats;
mod page;
mod shards;

use std::path::Path;
use std::process::Output;

/// A saved result in the first stored format, with names that every format must keep as text. It
/// never changes.
const SAVED: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/data/results-format-1.json"
);
const SWEEP: &str = "sweep --failure-rate 0.2,0.4 --attempts 1..4 --trials 1000";

/// Runs a shell script in a folder, with the binary on its path.
pub fn shell(folder: &Path, script: &str) -> Output {
    let own = Path::new(env!("CARGO_BIN_EXE_retrylab"))
        .parent()
        .unwrap()
        .to_owned();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths([own].into_iter().chain(std::env::split_paths(&path))).unwrap();
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-ec", script])
        .current_dir(folder)
        .env("PATH", path)
        .env("SAVED", SAVED)
        .env_remove("COLUMNS");
    shell.output().unwrap()
}

/// What a script that must succeed prints.
#[track_caller]
pub fn succeeds(folder: &Path, script: &str) -> String {
    let output = shell(folder, script);
    assert!(
        output.status.success(),
        "{script}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn fails(folder: &Path, script: &str, words: &str) {
    let output = shell(folder, script);
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{script}: {message}");
    assert!(
        message.contains(words),
        "{script}: `{message}` lacks `{words}`"
    );
}

/// Whether a program that a test drives is installed. `.ci/run` installs them all, and insists.
fn is_installed(program: &str) -> bool {
    let is_found = std::process::Command::new(program)
        .arg("--version")
        .output()
        .is_ok();
    assert!(
        is_found || std::env::var_os("SKIP_NO_TESTS").is_none(),
        "{program} is not on PATH"
    );
    if !is_found {
        eprintln!("skipped: {program} is not on PATH");
    }
    is_found
}
