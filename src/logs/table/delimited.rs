//! CSV and its kin.

use super::source::{self, LONGEST_LINE};
use super::{Picks, Visit};
use crate::error::{Error, Result, bail};
use crate::logs::{names, tools};
use csv::ByteRecord;
use std::io::{self, Read};

const DELIMITERS: [u8; 4] = *b",\t;|";
const BUFFER: usize = 1 << 16;

pub struct Dialect {
    pub delimiter: u8,
    columns: usize,
    /// The bytes and lines before the first row.
    opening: (usize, u64),
}

impl Dialect {
    /// If this line is a header with two known names, or a row of vegeta's.
    pub fn if_clear(head: &[u8], start: usize, line: &[u8], given: &[&str]) -> Option<(Self, Vec<String>)> {
        let (delimiter, cells) = split(line);
        if tools::is_vegeta_row(&cells) {
            let names = tools::VEGETA_COLUMNS.iter().take(cells.len()).map(|&name| name.to_owned());
            return Some(Self::new(head, start, delimiter, names.collect()));
        }
        (known_names(&cells, given) >= 2).then(|| Self::new(head, start + line.len(), delimiter, cells))
    }

    /// Goes by the first line that has a figure and as many cells as most have; the line before may be a header.
    pub fn likeliest(head: &[u8], opening: &[(usize, &[u8])], given: &[&str]) -> Option<(Self, Vec<String>)> {
        let rows: Vec<_> = opening.iter().map(|(_, line)| split(line)).collect();
        let shape = |row: &(u8, Vec<String>)| (row.0, row.1.len());
        let usual = rows.iter().map(shape).max_by_key(|&own| rows.iter().filter(|row| shape(row) == own).count())?;
        let is_header = |place: usize| {
            let (cells, below) = (&rows[place].1, rows.get(place + 1).filter(|row| shape(row) == usual));
            let tops_figures = below.is_some_and(|(_, below)| below.iter().any(|cell| is_figure(cell)));
            let has_no_data = !cells.iter().any(|cell| is_figure(cell));
            known_names(cells, given) > 0 || usual.1 > 1 && tops_figures && has_no_data
        };
        for place in (0..rows.len()).filter(|&place| shape(&rows[place]) == usual) {
            let (start, line) = opening[place];
            if is_header(place) {
                return Some(Self::new(head, start + line.len(), usual.0, rows[place].1.clone()));
            } else if usual.1 > 1 && rows[place].1.iter().any(|cell| is_figure(cell)) {
                return Some(Self::new(head, start, usual.0, vec![String::new(); usual.1]));
            }
        }
        None
    }

    fn new(head: &[u8], first_row: usize, delimiter: u8, names: Vec<String>) -> (Self, Vec<String>) {
        let opening = (first_row, source::line_at(head, first_row) - 1);
        (Self { delimiter, columns: names.len(), opening }, names)
    }

    pub fn scan(&self, input: &mut dyn Read, picks: &Picks, visit: Visit) -> Result<()> {
        io::copy(&mut input.take(self.opening.0 as u64), &mut io::sink()).map_err(source::unreadable)?;
        // The limit is renewed for each row, so that an endless one is cut off.
        let allowance = (LONGEST_LINE + 2 * BUFFER) as u64;
        let mut reader = builder(self.delimiter).buffer_capacity(BUFFER).from_reader(input.take(allowance));
        let (mut record, mut line) = (ByteRecord::new(), 0);
        let reads_last_column = picks.contains(&Some(self.columns - 1));
        while reader.read_byte_record(&mut record).map_err(from_csv)? {
            let next_line = self.opening.1 + reader.position().line();
            let breaks = memchr::memchr_iter(b'\n', record.as_slice()).count() as u64;
            line = self.first_line(&record, next_line - breaks).max(line + 1);
            if record.as_slice().len() + record.len() > LONGEST_LINE + 1 || reader.get_ref().limit() == 0 {
                return Err(source::too_long(line));
            } else if breaks > 0 && record.iter().any(|cell| self.has_swallowed_rows(cell)) {
                bail!("line {line} opens a quote that takes in the rows below it; close or remove the quote");
            }
            reader.get_mut().set_limit(allowance);
            if record.as_slice().trim_ascii().is_empty() {
                continue;
            } else if record.len() > self.columns {
                record = self.rejoined(&record);
            }
            // Cells beyond the header's are harmless only if they are part of a last column that is not read.
            let is_sound = !reads_last_column || record.iter().skip(self.columns).all(|cell| bare(cell).is_empty());
            let cells = picks.map(|column| record.get(column?).map(bare));
            if !visit(line, is_sound.then_some(&cells))? {
                break;
            }
        }
        Ok(())
    }

    /// The csv crate puts a row's start before any line ends that it skipped, and its end before or after its own.
    fn first_line(&self, record: &ByteRecord, at_most: u64) -> u64 {
        (self.opening.1 + record.position().map_or(1, csv::Position::line) + 1).min(at_most)
    }

    /// Whether the later lines of a quoted cell look like rows.
    fn has_swallowed_rows(&self, cell: &[u8]) -> bool {
        let is_row = |line: &[u8]| {
            memchr::memchr_iter(self.delimiter, line).count() + 1 >= self.columns.max(2)
                && line.split(|&byte| byte == self.delimiter).any(|part| is_figure(&String::from_utf8_lossy(part)))
        };
        let (rows, lines) = source::lines(cell)
            .skip(1)
            .fold((0, 0), |(rows, lines), (_, line)| (rows + usize::from(is_row(line)), lines + 1));
        rows > 0 && 2 * rows >= lines
    }

    /// Mends cells that were split because a space stood before their opening quote.
    fn rejoined(&self, record: &ByteRecord) -> ByteRecord {
        let (mut whole, mut cell, mut is_open) = (ByteRecord::new(), Vec::new(), false);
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

fn builder(delimiter: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter);
    builder
}

fn from_csv(error: csv::Error) -> Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => source::unreadable(error),
        _ => Error::new("it is not valid CSV"),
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
    let delimiter = DELIMITERS.into_iter().rev().max_by_key(count).unwrap_or(b',');
    let record = builder(delimiter).from_reader(line).into_byte_records().next().and_then(Result::ok);
    let cells = record.iter().flatten().map(|cell| String::from_utf8_lossy(bare(cell)).trim().to_owned());
    (delimiter, cells.collect())
}

/// A number, a date or the like: what a header does not hold.
fn is_figure(cell: &str) -> bool {
    cell.trim_start_matches([' ', '-', '[']).starts_with(|c: char| c.is_ascii_digit())
}

/// 0 for a row of data, which may hold a word such as `error` or `ok`.
fn known_names(cells: &[String], given: &[&str]) -> usize {
    let is_given = |cell: &str| !is_figure(cell) && given.iter().any(|name| names::plain(name) == names::plain(cell));
    let known = cells.iter().filter(|cell| !cell.is_empty() && (names::is_usual(cell) || is_given(cell))).count();
    if cells.iter().filter(|cell| is_figure(cell)).count() < known { known } else { 0 }
}
