//! Files that are written out of sight, and moved into place only when all are complete.

use flate2::CrcWriter;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tempfile::TempDir;

/// Whatever was not moved into place is removed when this is dropped.
pub struct Staging<'a> {
    folder: &'a Path,
    hidden: TempDir,
    stop: &'a AtomicBool,
}

impl<'a> Staging<'a> {
    pub fn within(folder: &'a Path, stop: &'a AtomicBool) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        Ok(Self {
            folder,
            hidden: TempDir::with_prefix_in(".retrylab-staging-", folder)?,
            stop,
        })
    }

    /// Returns the file's CRC-32.
    pub fn write(
        &self,
        name: &str,
        content: &dyn Fn(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<u32> {
        let file = File::create_new(self.hidden.path().join(name))?;
        let stoppable = Stoppable {
            file: &file,
            stop: self.stop,
        };
        let mut out = BufWriter::with_capacity(1 << 16, CrcWriter::new(stoppable));

        content(&mut out)?;
        out.flush()?;
        // Some file systems tell of a full disk only now.
        file.sync_data()?;
        Ok(out.get_ref().crc().sum())
    }

    pub fn commit<'n>(self, mut names: impl Iterator<Item = &'n str>) -> io::Result<()> {
        names.try_for_each(|name| fs::rename(self.hidden.path().join(name), self.folder.join(name)))
    }
}

struct Stoppable<'a> {
    file: &'a File,
    stop: &'a AtomicBool,
}

impl Write for Stoppable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.stop.load(Relaxed) {
            Err(io::Error::other("interrupted"))
        } else {
            self.file.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
