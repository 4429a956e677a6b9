//! CSV and its kin.

use super::picks::{PickedCells, Picks, Visit};
use super::source::{self, LONGEST_LINE, Window};
use super::vegeta;
use crate::error::{Result, bail};
use crate::logs::names;
use csv::ByteRecord;
use csv_core::ReadRecordResult;
use std::io::Read;

const DELIMITERS: [u8; 4] = *b",\t;|";

pub struct Dialect {
    pub delimiter: u8,
    columns: usize,
    /// The offset of the first row.
    first_row: usize,
    /// The line of the header, or of the first row if there is none.
    pub first_line: u64,
}

impl Dialect {
    /// If this line is a header with two known names, or a row of vegeta's.
    pub fn if_clear(
        head: &[u8],
        start: usize,
        line: &[u8],
        given: &[&str],
    ) -> Option<(Self, Vec<String>)> {
        let (delimiter, cells) = split(line);
        if vegeta::is_row(&cells) {
            let names = vegeta::COLUMNS
                .iter()
                .take(cells.len())
                .map(|&name| name.to_owned());
            return Some(Self::new(head, start, delimiter, names.collect()));
        }
        (known_names(&cells, given) >= 2)
            .then(|| Self::new(head, start + line.len(), delimiter, cells))
    }

    /// Goes by the first line that has a figure and as many cells as most have; the line before may
    /// be a header.
    pub fn likeliest(
        head: &[u8],
        opening: &[(usize, &[u8])],
        given: &[&str],
    ) -> Option<(Self, Vec<String>)> {
        let rows: Vec<_> = opening.iter().map(|(_, line)| split(line)).collect();
        let shape = |(delimiter, cells): &(u8, Vec<String>)| (*delimiter, cells.len());
        let frequency = |&own: &(u8, usize)| rows.iter().filter(|row| shape(row) == own).count();
        let usual = rows.iter().map(shape).max_by_key(frequency)?;
        let (delimiter, columns) = usual;

        let is_usual = |place: usize| rows.get(place).is_some_and(|row| shape(row) == usual);
        let is_data = |place: usize| {
            columns > 1 && is_usual(place) && rows[place].1.iter().any(|cell| is_figure(cell))
        };

        for place in (0..rows.len()).filter(|&place| is_usual(place)) {
            let (start, line) = opening[place];
            let (_, cells) = &rows[place];

            let tops_data = !is_data(place) && is_data(place + 1);
            if known_names(cells, given) > 0 || tops_data {
                return Some(Self::new(
                    head,
                    start + line.len(),
                    delimiter,
                    cells.clone(),
                ));
            }
            if is_data(place) {
                let unnamed = vec![String::new(); columns];
                return Some(Self::new(head, start, delimiter, unnamed));
            }
        }
        None
    }

    fn new(
        head: &[u8],
        first_row: usize,
        delimiter: u8,
        names: Vec<String>,
    ) -> (Self, Vec<String>) {
        let dialect = Self {
            delimiter,
            columns: names.len(),
            first_row,
            first_line: source::line_at(head, first_row),
        };
        (dialect, names)
    }

    pub fn scan(&self, input: &mut dyn Read, picks: &Picks, visit: Visit) -> Result<()> {
        let mut window = Window::new(input);
        window.view()?;
        window.advance(self.first_row);

        // A row is split only as far as it is read. The last column needs all of it, to see that
        // no cell follows.
        let wanted = picks.iter().flatten().max().map_or(0, |last| last + 1);
        let most_cells = if wanted == self.columns {
            usize::MAX
        } else {
            wanted
        };

        let mut quoted = Quoted::new(self.delimiter);
        let mut ends = Vec::new();
        loop {
            let line = window.line;
            let view = &*window.view()?;
            if view.is_empty() {
                return Ok(());
            }

            let end = memchr::memchr3(b'\n', b'\r', b'"', view).unwrap_or(view.len());
            let cells = if view.get(end) == Some(&b'"') {
                let length = self.read_quoted(&mut quoted, view, line)?;
                window.advance(length);
                let record = &quoted.record;
                if record.as_slice().trim_ascii().is_empty() {
                    continue;
                }
                self.cells(picks, record.len(), |column| record.get(column))
            } else {
                // Most rows have no quotes, and are split in place.
                let row = window.take_line(end)?;
                if row
                    .iter()
                    .all(|&byte| byte == self.delimiter || byte.is_ascii_whitespace())
                {
                    continue;
                }

                let delimiters = memchr::memchr_iter(self.delimiter, row);
                ends.clear();
                ends.extend(delimiters.chain([row.len()]).take(most_cells));
                let start =
                    |column: usize| column.checked_sub(1).map_or(0, |before| ends[before] + 1);
                let cell = |column| ends.get(column).map(|&end| &row[start(column)..end]);
                self.cells(picks, ends.len(), cell)
            };

            if !visit(line, cells.as_ref())? {
                return Ok(());
            }
        }
    }

    /// Cells beyond the header's are harmless only as part of a last column that is not read.
    #[inline]
    fn cells<'a>(
        &self,
        picks: &Picks,
        count: usize,
        cell: impl Fn(usize) -> Option<&'a [u8]>,
    ) -> Option<PickedCells<'a>> {
        let overflows = (self.columns..count)
            .filter_map(&cell)
            .any(|cell| !bare(cell).is_empty());
        let is_sound = !overflows || !picks.contains(&Some(self.columns - 1));
        is_sound.then(|| std::array::from_fn(|slot| cell(picks[slot]?).map(bare)))
    }

    /// Reads the row at the start of the view into `quoted`, and returns its length.
    fn read_quoted(&self, quoted: &mut Quoted, view: &[u8], line: u64) -> Result<usize> {
        let length = quoted.read(view).ok_or_else(|| source::too_long(line))?;

        let record = &quoted.record;
        let has_breaks = memchr::memchr2(b'\n', b'\r', record.as_slice()).is_some();
        if has_breaks && record.iter().any(|cell| self.has_swallowed_rows(cell)) {
            bail!(
                InvalidFile,
                "line {line} opens a quote that takes in the rows below it; \
                 close or remove the quote"
            );
        }

        if record.len() > self.columns {
            quoted.record = self.rejoined(record);
        }
        Ok(length)
    }

    /// Whether the later lines of a quoted cell look like rows.
    fn has_swallowed_rows(&self, cell: &[u8]) -> bool {
        let is_row = |line: &&[u8]| {
            let parts = || line.split(|&byte| byte == self.delimiter);
            parts().count() >= self.columns.max(2)
                && parts().any(|part| is_figure(&String::from_utf8_lossy(part)))
        };

        let later_lines = || source::lines(cell).skip(1).map(|(_, line)| line);
        let rows = later_lines().filter(is_row).count();
        rows > 0 && 2 * rows >= later_lines().count()
    }

    /// Mends cells that were split because a space stood before their opening quote.
    fn rejoined(&self, record: &ByteRecord) -> ByteRecord {
        let mut whole = ByteRecord::new();
        let mut cell = Vec::new();
        let mut is_open = false;
        for part in record {
            if is_open || part.starts_with(b" \"") {
                is_open ^= memchr::memchr_iter(b'"', part).count() % 2 == 1;
            }
            cell.extend_from_slice(part);
            if is_open {
                cell.push(self.delimiter);
            } else {
                whole.push_field(&cell);
                cell.clear();
            }
        }
        whole
    }
}

/// The csv crate's parser, fed one row at a time.
struct Quoted {
    parser: csv_core::Reader,
    text: Vec<u8>,
    ends: Vec<usize>,
    record: ByteRecord,
}

impl Quoted {
    fn new(delimiter: u8) -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            parser,
            text: vec![0; 1024],
            ends: vec![0; 64],
            record: ByteRecord::new(),
        }
    }

    /// The length of the first row of the input; `None` if it is over the limit.
    fn read(&mut self, input: &[u8]) -> Option<usize> {
        let mut read = 0;
        let mut written = 0;
        let mut cells = 0;
        loop {
            let (outcome, more_read, more_written, more_cells) = self.parser.read_record(
                &input[read..],
                &mut self.text[written..],
                &mut self.ends[cells..],
            );
            read += more_read;
            written += more_written;
            cells += more_cells;

            match outcome {
                // The next turn, with no input, tells the parser that the file ends.
                ReadRecordResult::InputEmpty if read <= LONGEST_LINE => {}
                ReadRecordResult::InputEmpty => return None,
                ReadRecordResult::OutputFull => self.text.resize(2 * self.text.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }

        self.record.clear();
        let mut start = 0;
        for &end in &self.ends[..cells] {
            self.record.push_field(&self.text[start..end]);
            start = end;
        }
        Some(read)
    }
}

/// Without spaces, and without the quotes that a space in front of them leaves in place.
fn bare(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner.trim_ascii(),
        cell => cell,
    }
}

/// A line's cells, by the delimiter that it has most of outside quotes.
fn split(line: &[u8]) -> (u8, Vec<String>) {
    let unquoted = || line.split(|&byte| byte == b'"').step_by(2).flatten();
    let count = |&delimiter: &u8| unquoted().filter(|&&byte| byte == delimiter).count();
    // Of equals `max_by_key` takes the last, and the comma is to win.
    let delimiter = DELIMITERS
        .into_iter()
        .rev()
        .max_by_key(count)
        .unwrap_or(b',');

    let mut quoted = Quoted::new(delimiter);
    quoted.read(line);
    let cells = quoted
        .record
        .iter()
        .map(|cell| String::from_utf8_lossy(bare(cell)).trim().to_owned());
    (delimiter, cells.collect())
}

/// A number, a date or the like: what a header does not hold.
fn is_figure(cell: &str) -> bool {
    cell.trim_start_matches([' ', '-', '['])
        .starts_with(|c: char| c.is_ascii_digit())
}

/// 0 for a row of data, which may hold a word such as `error` or `ok`.
fn known_names(cells: &[String], given: &[&str]) -> usize {
    let is_given = |cell: &str| {
        !is_figure(cell)
            && given
                .iter()
                .any(|name| names::plain(name) == names::plain(cell))
    };
    let known = cells
        .iter()
        .filter(|cell| !cell.is_empty() && (names::is_usual(cell) || is_given(cell)))
        .count();

    if cells.iter().filter(|cell| is_figure(cell)).count() < known {
        known
    } else {
        0
    }
}
