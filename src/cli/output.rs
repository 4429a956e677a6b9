//! Where findings go: standard output, standard error and the report folder.

use super::args;
use crate::error::{Error, Result, bail};
use crate::findings::{Findings, Listing};
use crate::report::view::{printable, printable_lines};
use crate::report::{self, Folder, Format, Screen};
use anstream::{AutoStream, ColorChoice};
use clap::ArgMatches;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

const NARROWEST_SCREEN: usize = 20;

pub struct Output<'a> {
    format: Format,
    folder: Option<Folder<'a>>,
}

impl<'a> Output<'a> {
    /// Refuses a folder that cannot take the report. `sole_input` is a scenario file that no flag
    /// overrides.
    pub fn prepare(matches: &'a ArgMatches, sole_input: Option<&PathBuf>) -> Result<Self> {
        let real = |path: &PathBuf| path.canonicalize().ok();
        let folder = matches.get_one::<PathBuf>(args::OUT).map(|path| {
            let saved = path.join(report::SCENARIO_FILE);
            let keeps_scenario = sole_input.is_some_and(|input| real(input) == real(&saved));
            Folder {
                path,
                keeps_scenario,
            }
        });

        if let Some(folder) = &folder {
            folder.check()?;
        }
        Ok(Self {
            format: args::format(matches),
            folder,
        })
    }

    /// With `listing_alone`, standard output can be saved as source code, and the words go to
    /// standard error.
    pub fn deliver(&self, findings: &Findings, listing_alone: bool) -> Result<()> {
        match &findings.listing {
            Some(listing) if listing_alone => print_source(findings, listing)?,
            Some(_) | None => self.print_whole(findings)?,
        }
        for note in &findings.notes {
            tell(|out| writeln!(out, "note: {}", printable(note)));
        }

        // The folder comes last, so that a failure there does not lose the result of a long run.
        if let Some(folder) = &self.folder {
            deferring_signals(|stop| folder.write(findings, stop))?;
            let page = folder.path.join(report::PAGE_FILE).display().to_string();
            tell(|out| writeln!(out, "Wrote {} and the files beside it.", printable(&page)));
        }
        Ok(())
    }

    fn print_whole(&self, findings: &Findings) -> Result<()> {
        if self.format == Format::Toml && findings.scenario.is_empty() {
            // `fit` gives its reason as the last note.
            let reason = findings.notes.last().map(String::as_str);
            bail!("{}", reason.unwrap_or("there is no scenario to write"));
        }

        if self.format == Format::Table {
            print(|out| screen().write(findings, out))
        } else {
            print(|out| report::write(findings, self.format, out))
        }
    }
}

fn print_source(findings: &Findings, listing: &Listing) -> Result<()> {
    print(|out| out.write_all(printable_lines(&listing.text).as_bytes()))?;

    let screen = Screen {
        styled: is_styled(&io::stderr()),
        ..screen()
    };
    tell(|out| {
        writeln!(out)?;
        screen.write_headline(findings, out)?;
        screen.write_remarks(findings, out)
    });
    Ok(())
}

/// Standard output as a table should fit it.
pub fn screen() -> Screen {
    let asked = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok())
        .filter(|&columns| columns > 0);
    let measured =
        || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    let width = asked.or_else(measured).unwrap_or(Screen::default().width);
    Screen {
        width: width.clamp(NARROWEST_SCREEN, 1000),
        styled: is_styled(&io::stdout()),
    }
}

fn is_styled(stream: &impl anstream::stream::RawStream) -> bool {
    AutoStream::choice(stream) != ColorChoice::Never
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no failure.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            bail!(Io, "cannot write to standard output: {error}")
        }
        _ => Ok(()),
    }
}

/// Writes to standard error, whose own failure there is nowhere to report.
pub fn tell(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let _ = write(&mut BufWriter::new(io::stderr().lock()));
}

pub fn complain(error: &Error) {
    tell(|out| writeln!(out, "error: {}", printable_lines(&error.to_string())));
}

/// Turns Ctrl-C into a request to stop, so that `work` can clean up; then ends as the signal would
/// have.
fn deferring_signals(work: impl FnOnce(&AtomicBool) -> Result<()>) -> Result<()> {
    let stop = Arc::new(AtomicBool::new(false));
    let caught = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)
            .and_then(|_| signal_hook::flag::register(signal, stop.clone()))
            .map_err(|error| Error::new(format!("cannot watch for Ctrl-C: {error}")))?;
    }

    let result = work(&stop);
    if stop.load(Relaxed) {
        let _ = signal_hook::low_level::emulate_default_handler(caught.load(Relaxed) as i32);
    }
    result
}
