//! The edge at which input comes in. All that lies behind it reads bytes, so it also runs where
//! there is no disk.

use crate::error::{Error, ErrorKind, Result};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The files that a scenario may name: those handed over as bytes, and else those on the disk.
#[derive(Debug, Clone, Default)]
pub struct Files {
    in_memory: BTreeMap<PathBuf, Arc<[u8]>>,
}

/// An open file, or standard input.
pub struct Stream {
    pub bytes: Box<dyn Read>,
    /// In bytes, if it is known.
    pub size: Option<u64>,
}

impl Files {
    pub fn insert(&mut self, path: PathBuf, bytes: Arc<[u8]>) {
        self.in_memory.insert(path, bytes);
    }

    /// `-` is standard input.
    pub fn open(&self, path: &Path) -> Result<Stream> {
        if let Some(bytes) = self.in_memory.get(path) {
            return Ok(Stream {
                size: Some(bytes.len() as u64),
                bytes: Box::new(Cursor::new(bytes.clone())),
            });
        }
        if path == Path::new("-") {
            return Ok(Stream {
                size: None,
                bytes: Box::new(io::stdin()),
            });
        }

        let file = File::open(path).map_err(unreadable)?;
        Ok(Stream {
            size: file.metadata().ok().map(|about| about.len()),
            bytes: Box::new(file),
        })
    }
}

/// The error for a file that cannot be opened or read to its end.
pub fn unreadable(error: io::Error) -> Error {
    let problem = match error.kind() {
        io::ErrorKind::NotFound => "there is no such file".into(),
        io::ErrorKind::IsADirectory => "it is a folder; name one file in it".into(),
        io::ErrorKind::UnexpectedEof => {
            "the compressed data is cut short; copy the file again".into()
        }
        _ => format!("cannot read it: {error}"),
    };
    Error::new(problem).of_kind(ErrorKind::Io)
}
