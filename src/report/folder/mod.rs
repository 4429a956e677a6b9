//! A report folder: tables, the scenario, charts and a page, replaced together or not at all.

mod manifest;
mod staging;

use super::chart::{self, Medium};
use super::format::{self, Format};
use super::html;
use crate::error::{Error, ErrorKind, Result, bail};
use crate::findings::Findings;
use crate::text;
use manifest::{Manifest, Ownership};
use rayon::prelude::*;
use staging::Staging;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const SCENARIO_FILE: &str = super::toml::FILE;
const CSV_FILE: &str = "results.csv";
pub const JSON_FILE: &str = "results.json";
pub const PAGE_FILE: &str = "report.html";

type Content<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + Sync + 'a>;

/// Writes `results.csv`, `results.json`, `scenario.toml`, `report.html`, any listing, and each
/// chart as SVG and PNG.
///
/// An earlier report in the folder is replaced only once the new one is complete. If a file that
/// retrylab did not write, or that was changed since, is in the way, that is an error and nothing
/// is touched.
pub fn write_folder(findings: &Findings, folder: impl AsRef<Path>) -> Result<()> {
    Folder {
        path: folder.as_ref(),
        keeps_scenario: false,
    }
    .write(findings, &AtomicBool::new(false))
}

/// Where a report goes.
pub struct Folder<'a> {
    pub path: &'a Path,
    /// Its scenario file is all the input of this run, and so may stay as the user has edited it.
    pub keeps_scenario: bool,
}

impl Folder<'_> {
    /// Finds most reasons why writing would fail, before there is anything to write.
    #[cfg(feature = "cli")]
    pub fn check(&self) -> Result<()> {
        let existing = self
            .path
            .ancestors()
            .find(|path| path.exists())
            .unwrap_or(Path::new("."));
        tempfile::tempfile_in(existing).map_err(|error| self.failure(error))?;
        let manifest = Manifest::read(self.path);
        [CSV_FILE, JSON_FILE, SCENARIO_FILE, PAGE_FILE]
            .into_iter()
            .try_for_each(|name| self.may_write(name, &manifest).map(drop))
    }

    /// Gives up, leaving the earlier report, if `stop` is set before the new one is complete.
    pub fn write(&self, findings: &Findings, stop: &AtomicBool) -> Result<()> {
        let failure = |error| self.failure(error);
        let earlier = Manifest::read(self.path);
        let all = contents(findings)?;

        let mut files = Vec::new();
        for (name, content) in &all {
            if self.may_write(name, &earlier)? {
                files.push((name, content));
            }
        }

        let staging = Staging::within(self.path, stop).map_err(failure)?;
        let checksums: io::Result<Vec<_>> = files
            .par_iter()
            .map(|(name, content)| Ok((name.to_string(), staging.write(name, content)?)))
            .collect();

        let mut manifest = Manifest::from_iter(checksums.map_err(failure)?);
        for (name, _) in &all {
            manifest.inherit(name, &earlier);
        }
        staging
            .write(manifest::FILE, &|out| manifest.write(out))
            .map_err(failure)?;

        if stop.load(Relaxed) {
            bail!(Io, "interrupted");
        }
        let names = files.iter().map(|(name, _)| name.as_str());
        staging
            .commit(names.chain([manifest::FILE]))
            .map_err(failure)?;

        // What only the earlier report had goes, unless the user has changed it.
        for name in earlier.names() {
            if !manifest.lists(name) && earlier.ownership(self.path, name) == Ownership::Ours {
                std::fs::remove_file(self.path.join(name)).map_err(failure)?;
            }
        }
        Ok(())
    }

    /// False for a file that is to stay as it is.
    fn may_write(&self, name: &str, manifest: &Manifest) -> Result<bool> {
        let problem = match manifest.ownership(self.path, name) {
            Ownership::Absent | Ownership::Ours => return Ok(true),
            Ownership::Edited if name == SCENARIO_FILE && self.keeps_scenario => return Ok(false),
            Ownership::Edited => "was changed after retrylab wrote it",
            Ownership::Foreign => "is not part of a retrylab report",
        };
        bail!(
            Io,
            "--out would overwrite {}, which {problem}; move it, or choose another folder",
            self.path.join(name).display()
        )
    }

    fn failure(&self, error: io::Error) -> Error {
        // Its own message would name a temporary file.
        let cause = error.to_string();
        let cause = cause.split(" at path ").next().unwrap_or_default();
        Error::new(format!(
            "--out: cannot write to {}: {cause}; choose another folder",
            self.path.display()
        ))
        .of_kind(ErrorKind::Io)
    }
}

fn contents(findings: &Findings) -> Result<Vec<(String, Content<'_>)>> {
    let text = |format| -> Content { Box::new(move |out| format::write(findings, format, out)) };
    let mut files = vec![
        (JSON_FILE.to_owned(), text(Format::Json)),
        (CSV_FILE.into(), text(Format::Csv)),
        (PAGE_FILE.into(), Box::new(|out| html::write(findings, out))),
    ];
    if !findings.scenario.is_empty() {
        files.push((SCENARIO_FILE.into(), text(Format::Toml)));
    }

    for chart in &findings.charts {
        let drawing = || chart::lay_out(chart, Medium::File);
        files.push((
            format!("{}.svg", chart.name),
            Box::new(move |out| out.write_all(drawing().svg()?.as_bytes())),
        ));
        files.push((
            format!("{}.png", chart.name),
            Box::new(move |out| out.write_all(&drawing().png()?)),
        ));
    }

    if let Some(listing) = &findings.listing {
        files.push((
            listing.file_name.clone(),
            Box::new(|out| out.write_all(listing.text.as_bytes())),
        ));
    }

    // Names may come from a saved file.
    for (index, (name, _)) in files.iter().enumerate() {
        let mut earlier = files[..index].iter();
        let is_taken = earlier.any(|(other, _)| other.eq_ignore_ascii_case(name));
        if is_taken || !manifest::is_plain_name(name) {
            bail!(
                InvalidFile,
                "`{}` cannot be the name of a file in a report",
                text::excerpt(name)
            );
        }
    }
    Ok(files)
}
