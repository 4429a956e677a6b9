//! The record of what retrylab wrote to a folder, by which it tells its own files from the user's.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::Path;

pub const FILE: &str = ".retrylab-files";

/// Each file's name and CRC-32.
#[derive(Default)]
pub struct Manifest(BTreeMap<String, u32>);

#[derive(Debug, PartialEq)]
pub enum Ownership {
    Absent,
    /// As retrylab wrote it.
    Ours,
    Edited,
    Foreign,
}

impl Manifest {
    /// Empty if there is none, so that every file counts as the user's.
    pub fn read(folder: &Path) -> Self {
        let entry = |line: &str| {
            let (checksum, name) = line
                .split_once(' ')
                .filter(|(_, name)| is_plain_name(name))?;
            Some((name.to_owned(), u32::from_str_radix(checksum, 16).ok()?))
        };
        fs::read_to_string(folder.join(FILE))
            .unwrap_or_default()
            .lines()
            .filter_map(entry)
            .collect()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "# The files that retrylab wrote here, and may replace while they are unchanged."
        )?;
        self.0
            .iter()
            .try_for_each(|(name, checksum)| writeln!(out, "{checksum:08x} {name}"))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn lists(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Keeps the earlier entry of a file that was not written again.
    pub fn inherit(&mut self, name: &str, earlier: &Self) {
        if let Some(&checksum) = earlier.0.get(name) {
            self.0.entry(name.into()).or_insert(checksum);
        }
    }

    pub fn ownership(&self, folder: &Path, name: &str) -> Ownership {
        let path = folder.join(name);
        match (path.symlink_metadata(), self.0.get(name)) {
            (Err(_), _) => Ownership::Absent,
            (Ok(found), Some(&written)) if found.is_file() => match checksum(&path) {
                Ok(checksum) if checksum == written => Ownership::Ours,
                _ => Ownership::Edited,
            },
            _ => Ownership::Foreign,
        }
    }
}

impl FromIterator<(String, u32)> for Manifest {
    fn from_iter<I: IntoIterator<Item = (String, u32)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

/// Whether it names a visible file in the folder itself.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

fn checksum(path: &Path) -> io::Result<u32> {
    let mut sum = flate2::CrcWriter::new(io::sink());
    io::copy(
        &mut BufReader::with_capacity(1 << 17, File::open(path)?),
        &mut sum,
    )?;
    Ok(sum.crc().sum())
}
