//! A file of any format as named columns and a stream of rows.

mod access;
mod delimited;
mod json;
mod picks;
mod source;
mod vegeta;

pub use picks::{MOST_PICKED, PickedCells, Picks};

use super::names;
use crate::error::{Error, Result, bail};
use crate::files::Stream;
use crate::progress::Progress;
use crate::text;
use picks::Visit;
use std::io::Read;

/// Titles, comments and banners may take up this many lines before the data.
const OPENING_LINES: usize = 200;
const SAMPLE_ROWS: usize = 2000;

pub struct LogTable<'p> {
    format: Syntax,
    /// An empty name where the file gives none.
    pub names: Vec<String>,
    head: Vec<u8>,
    rest: Box<dyn Read + 'p>,
}

enum Syntax {
    Delimited(delimited::Dialect),
    Json(json::Paths),
    Access(access::Fields),
}

impl<'p> LogTable<'p> {
    /// `given` are names that the user says are columns, which helps to find the header.
    pub fn open(stream: Stream, given: &[&str], progress: &'p Progress) -> Result<Self> {
        let (head, rest) = source::open(stream, progress)?;
        let (format, names) = Syntax::of(&head, given)?;
        Ok(Self {
            format,
            names,
            head,
            rest,
        })
    }

    pub fn format_name(&self) -> &'static str {
        match &self.format {
            Syntax::Delimited(dialect) if dialect.delimiter == b'\t' => "TSV",
            Syntax::Delimited(_) => "CSV",
            Syntax::Json(_) => "JSON",
            Syntax::Access(_) => "an access log",
        }
    }

    /// A note on the lines above a table.
    pub fn skipped_opening(&self) -> Option<String> {
        let Syntax::Delimited(dialect) = &self.format else {
            return None;
        };
        (dialect.first_line > 1).then(|| {
            format!(
                "The table starts on line {}; what stands above it is skipped.",
                dialect.first_line
            )
        })
    }

    /// Whether a row may leave out a cell without being cut short.
    pub fn is_sparse(&self) -> bool {
        matches!(self.format, Syntax::Json(_))
    }

    pub fn is_access_log(&self) -> bool {
        matches!(self.format, Syntax::Access(_))
    }

    /// Spreadsheets separate by semicolons where the comma is the decimal mark.
    pub fn has_semicolons(&self) -> bool {
        matches!(&self.format, Syntax::Delimited(dialect) if dialect.delimiter == b';')
    }

    /// A column as a message may name it.
    pub fn label(&self, column: usize) -> String {
        match &self.names[column] {
            name if names::is_showable(name) => format!("`{name}`"),
            _ => format!("column {}", column + 1),
        }
    }

    /// The file's columns, for a message.
    pub fn listing(&self) -> String {
        const MOST_LISTED: usize = 40;

        let count = self.names.len();
        if self.names.iter().all(String::is_empty) {
            return format!("the file has no header, so its columns go by number, 1 to {count}");
        }

        let more = (count > MOST_LISTED).then(|| format!("{} more", count - MOST_LISTED));
        let labels = (0..count.min(MOST_LISTED)).map(|column| self.label(column));
        format!("the file has {}", text::list(labels.chain(more), "and"))
    }

    /// The column with this name, however it is spelt, or with this number.
    pub fn find(&self, name: &str) -> Option<usize> {
        let name = if self.is_access_log() {
            access::own_name(name.trim())
        } else {
            name.trim()
        };
        let plain = names::plain(name);

        let is_exact = |own: &String| !own.is_empty() && own == name;
        let is_alike = |own: &String| !plain.is_empty() && names::plain(own) == plain;
        let by_number = || {
            let number: usize = name.parse().ok()?;
            (1..=self.names.len()).contains(&number).then(|| number - 1)
        };
        let exact = self.names.iter().position(is_exact);
        exact
            .or_else(|| self.names.iter().position(is_alike))
            .or_else(by_number)
    }

    /// A column's cells in the first rows that have one.
    pub fn sample(&self, column: usize) -> Vec<Vec<u8>> {
        let mut picks = Picks::default();
        let mut sample = Vec::new();
        picks[0] = Some(column);
        // The head may end in mid-row. A real fault comes up again in the full pass.
        let _ = self
            .format
            .scan(&mut &self.head[..], &picks, &mut |_, cells| {
                sample.extend(cells.and_then(|cells| cells[0]).map(<[u8]>::to_vec));
                Ok(sample.len() < SAMPLE_ROWS)
            });
        sample
    }

    /// What is wrong with the first rows, if anything: a better message than that they show no
    /// columns.
    pub fn early_fault(&self) -> Option<Error> {
        self.format
            .scan(&mut &self.head[..], &Picks::default(), &mut |_, _| Ok(true))
            .err()
    }

    /// Passes every row to `visit`.
    pub fn scan(
        self,
        picks: &Picks,
        mut visit: impl FnMut(u64, Option<&PickedCells>) -> Result<()>,
    ) -> Result<()> {
        let mut input = std::io::Cursor::new(self.head).chain(self.rest);
        self.format.scan(&mut input, picks, &mut |line, cells| {
            visit(line, cells).map(|()| true)
        })
    }
}

impl Syntax {
    /// The first line that clearly belongs to a format decides.
    fn of(head: &[u8], given: &[&str]) -> Result<(Self, Vec<String>)> {
        if head.trim_ascii().is_empty() {
            bail!(InvalidFile, "the file is empty");
        }

        source::refuse_binary(head)?;
        let opening: Vec<_> = source::lines(head).take(OPENING_LINES).collect();
        for &(start, line) in &opening {
            if json::starts(&head[start..]) {
                let (paths, names) = json::Paths::of(head)?;
                return Ok((Self::Json(paths), names));
            }

            if line.len() > source::LONGEST_LINE {
                return Err(source::too_long(source::line_at(head, start)));
            }

            if let Some((fields, names)) = access::Fields::of(line, head) {
                return Ok((Self::Access(fields), names));
            }

            if let Some((dialect, names)) = delimited::Dialect::if_clear(head, start, line, given) {
                return Ok((Self::Delimited(dialect), names));
            }
        }

        let Some((dialect, names)) = delimited::Dialect::likeliest(head, &opening, given) else {
            bail!(
                InvalidFile,
                "it is not CSV, TSV, JSON Lines, a JSON array of objects, \
                 or an nginx or Apache access log"
            );
        };
        Ok((Self::Delimited(dialect), names))
    }

    fn scan(&self, input: &mut dyn Read, picks: &Picks, visit: Visit) -> Result<()> {
        match self {
            Self::Delimited(dialect) => dialect.scan(input, picks, visit),
            Self::Json(paths) => paths.scan(input, picks, visit),
            Self::Access(fields) => fields.scan(input, picks, visit),
        }
    }
}
