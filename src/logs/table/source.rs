//! The text of a stream, whatever its compression and encoding, and a window that moves over it.

use crate::error::{Error, ErrorKind, Result, bail};
use crate::files::{Stream, unreadable};
use crate::progress::Progress;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::{self, Cursor, Read};

pub const LONGEST_LINE: usize = 1 << 20;
/// Enough to hold the longest line after a title.
const HEAD: u64 = LONGEST_LINE as u64 + (1 << 16);

/// The start of the text, from which the format and columns are told, and the rest of it.
pub fn open<'p>(stream: Stream, progress: &'p Progress) -> Result<(Vec<u8>, Box<dyn Read + 'p>)> {
    let Stream { bytes, size } = stream;
    let mut raw: Box<dyn Read> = match size {
        Some(size) => {
            progress.expect(size);
            Box::new(Watched { bytes, progress })
        }
        None => bytes,
    };

    // A stream cannot go back, so the bytes that tell gzip are put in front of it again.
    let magic = first(&mut raw, 2)?;
    let is_gzip = magic == [0x1f, 0x8b];
    let raw = Cursor::new(magic).chain(raw);
    let bytes: Box<dyn Read> = if is_gzip {
        Box::new(flate2::read::MultiGzDecoder::new(raw))
    } else {
        Box::new(raw)
    };
    let mut text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    Ok((first(&mut text, HEAD)?, Box::new(text)))
}

fn first(input: &mut impl Read, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input
        .take(most)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    Ok(bytes)
}

/// Reports the bytes that are read as progress.
struct Watched<'p> {
    bytes: Box<dyn Read>,
    progress: &'p Progress,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.progress.advance(count as u64);
        Ok(count)
    }
}

pub fn refuse_binary(head: &[u8]) -> Result<()> {
    if head.starts_with(b"PK\x03\x04") {
        bail!(
            InvalidFile,
            "it is a zip archive or a workbook; unpack it, or save the sheet as CSV"
        );
    }

    // Tabs, line breaks and the escape that starts a colour do occur in text.
    let is_control = |byte: &&u8| matches!(byte, 0..=8 | 14..=26);
    let start = &head[..head.len().min(512)];
    if start.iter().filter(is_control).count() * 20 > start.len() {
        bail!(
            InvalidFile,
            "it is not text; save it as UTF-8, plain or with gzip"
        );
    }
    Ok(())
}

pub fn too_long(line: u64) -> Error {
    Error::new(format!(
        "line {line} starts a row of over 1 MiB, the limit; remove it, or close its open quote"
    ))
    .of_kind(ErrorKind::TooLarge)
}

/// The lines that are not blank, each with its offset.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let placed = text
        .split(|byte| matches!(byte, b'\n' | b'\r'))
        .scan(0, |next, line| {
            let start = std::mem::replace(next, *next + line.len() + 1);
            Some((start, line))
        });
    placed.filter(|(_, line)| !line.trim_ascii().is_empty())
}

/// The number of the line that holds this offset.
pub fn line_at(text: &[u8], offset: usize) -> u64 {
    1 + memchr::memchr_iter(b'\n', &text[..offset]).count() as u64
}

/// A view of the input that always holds a whole row, if the row is within the limit.
pub struct Window<'r> {
    input: &'r mut dyn Read,
    buffer: Vec<u8>,
    start: usize,
    is_drained: bool,
    /// The number of the line at the start of the view.
    pub line: u64,
}

impl<'r> Window<'r> {
    pub fn new(input: &'r mut dyn Read) -> Self {
        Self {
            input,
            buffer: Vec::new(),
            start: 0,
            is_drained: false,
            line: 1,
        }
    }

    /// The bytes ahead: one more than the longest line, or all that are left.
    #[inline]
    pub fn view(&mut self) -> Result<&mut [u8]> {
        if self.buffer.len() - self.start <= LONGEST_LINE && !self.is_drained {
            self.refill()?;
        }
        let end = self.buffer.len().min(self.start + LONGEST_LINE + 1);
        Ok(&mut self.buffer[self.start..end])
    }

    /// Holding three of the longest lines, it moves a byte to the front at most once.
    fn refill(&mut self) -> Result<()> {
        self.buffer.drain(..self.start);
        self.start = 0;

        let room = 3 * LONGEST_LINE - self.buffer.len();
        self.buffer.reserve_exact(room);
        let added = self.input.take(room as u64).read_to_end(&mut self.buffer);
        self.is_drained = added.map_err(unreadable)? < room;
        Ok(())
    }

    pub fn advance(&mut self, bytes: usize) {
        self.line += line_at(&self.buffer[self.start..], bytes) - 1;
        self.start += bytes;
    }

    /// Passes over the rest of the line, and returns its number and text.
    pub fn next_line(&mut self) -> Result<Option<(u64, &[u8])>> {
        let number = self.line;
        let view = self.view()?;
        let length = memchr::memchr2(b'\n', b'\r', view).unwrap_or(view.len());
        if view.is_empty() {
            Ok(None)
        } else {
            Ok(Some((number, self.take_line(length)?)))
        }
    }

    /// Passes over a line of this length, with its ending.
    #[inline]
    pub fn take_line(&mut self, length: usize) -> Result<&[u8]> {
        if length > LONGEST_LINE {
            return Err(too_long(self.line));
        }

        let (line, rest) = self.buffer[self.start..].split_at(length);
        let ending = if rest.starts_with(b"\r\n") {
            2
        } else {
            rest.len().min(1)
        };
        self.start += length + ending;
        self.line += 1;
        Ok(line)
    }
}
