//! The manual and `reports/` say what the product does today. `UPDATE=1 cargo test` rewrites what
//! is generated.

use crate::support::*;
use rayon::prelude::*;
use std::fs;
use std::path::{Path, PathBuf};

/// Each folder of `reports/`, with its command.
const REPORTS: [(&str, &str); 6] = [
    ("textbook", "textbook"),
    ("attempt-cap", "sweep"),
    ("database-failover", "sweep"),
    ("service", "recommend"),
    ("ladder", "task"),
    ("three-tiers", "capacity"),
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| path.to_string_lossy().ends_with(ending));
    paths.sort();
    paths
}

/// Runs shell lines in turn, in a folder that holds a copy of `configs/`, and returns what each
/// prints.
fn run_lines(lines: &[&str]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("configs")).unwrap();
    for config in files(&root().join("configs"), "") {
        fs::copy(
            &config,
            folder
                .path()
                .join("configs")
                .join(config.file_name().unwrap()),
        )
        .unwrap();
    }
    let binaries = Path::new(env!("CARGO_BIN_EXE_retrylab")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let run = |line: &&str| {
        let mut shell = std::process::Command::new("sh");
        let output = shell
            .args(["-c", line])
            .current_dir(&folder)
            .env("PATH", &path)
            .env_remove("COLUMNS")
            .output()
            .unwrap();
        let status = i32::from(line.ends_with("# exits 1"));
        assert_eq!(
            output.status.code(),
            Some(status),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    lines.iter().map(run).collect()
}

fn is_updating() -> bool {
    std::env::var_os("UPDATE").is_some()
}

/// A block marked `output` holds what the last command before it prints.
#[test]
fn every_command_in_the_manual_runs_and_prints_what_is_shown() {
    let pages = [
        vec![root().join("README.md")],
        files(&root().join("docs"), ".md"),
    ]
    .concat();
    pages.par_iter().for_each(|page| {
        let text = fs::read_to_string(page).unwrap();
        let mut parts: Vec<String> = text.split("```").map(String::from).collect();
        let mut lines = Vec::new();
        let mut shown = Vec::new();
        for (place, block) in parts.iter().enumerate().skip(1).step_by(2) {
            if let Some(script) = block.strip_prefix("sh\n") {
                let script = script
                    .replace("\\\n", "")
                    .replace("cargo run --release --", "retrylab");
                lines.extend(
                    script
                        .lines()
                        .filter(|line| line.starts_with("retrylab "))
                        .map(String::from),
                );
            } else if block.starts_with("text output\n") {
                shown.push((place, lines.len() - 1));
            }
        }
        let printed = run_lines(&lines.iter().map(String::as_str).collect::<Vec<_>>());
        for (place, line) in shown {
            parts[place] = format!("text output\n{}", printed[line]);
        }
        if is_updating() && parts.join("```") != text {
            fs::write(page, parts.join("```")).unwrap();
        }
        assert!(
            fs::read_to_string(page).unwrap() == parts.join("```"),
            "{} shows stale output; set UPDATE=1",
            page.display()
        );
    });
}

#[test]
fn every_scenario_runs_with_the_command_in_its_comment() {
    files(&root().join("configs"), ".toml")
        .par_iter()
        .for_each(|config| {
            let text = fs::read_to_string(config).unwrap();
            let command = text.lines().find_map(|line| {
                line.strip_prefix('#')
                    .map(str::trim)
                    .filter(|line| line.starts_with("retrylab "))
            });
            let command =
                command.unwrap_or_else(|| panic!("{} names no command", config.display()));
            assert!(!run_lines(&[command])[0].is_empty());
        });
}

#[test]
fn the_stored_reports_are_current() {
    REPORTS.par_iter().for_each(|(name, command)| {
        let fresh = tempfile::tempdir().unwrap();
        let stored = root().join("reports").join(name);
        let out = if is_updating() { &stored } else { fresh.path() };
        stdout(&format!(
            "{command} configs/{name}.toml --out '{}'",
            out.display()
        ));
        // A PNG is the same chart as its SVG, and too large to keep in git.
        files(out, ".png")
            .iter()
            .for_each(|png| fs::remove_file(png).unwrap());
        // The hidden list of files has the PNGs' checksums, which are no promise across platforms.
        let contents = |folder| {
            let visible = files(folder, "")
                .into_iter()
                .filter(|path| path.extension().is_some());
            visible
                .map(|path| {
                    (
                        path.file_name().unwrap().to_owned(),
                        fs::read(path).unwrap(),
                    )
                })
                .collect::<Vec<_>>()
        };
        assert!(
            contents(out) == contents(&stored),
            "reports/{name} is stale; set UPDATE=1"
        );
    });
}
