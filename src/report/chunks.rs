//! Formatting many rows on every core, in order and in bounded memory.

use rayon::prelude::*;
use std::io::{self, Write};
use std::ops::Range;

const CHUNK: usize = 256;
const CHUNKS_AT_ONCE: usize = 32;

/// Writes what `format` makes of each run of rows.
pub fn write(
    rows: usize,
    out: &mut dyn Write,
    format: impl Fn(Range<usize>, &mut Vec<u8>) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let mut buffers = vec![Vec::new(); rows.div_ceil(CHUNK).min(CHUNKS_AT_ONCE)];
    for first in (0..rows).step_by(CHUNK * CHUNKS_AT_ONCE) {
        buffers
            .par_iter_mut()
            .enumerate()
            .try_for_each(|(index, buffer)| {
                let start = rows.min(first + index * CHUNK);
                buffer.clear();
                format(start..rows.min(start + CHUNK), buffer)
            })?;
        buffers
            .iter()
            .try_for_each(|buffer| out.write_all(buffer))?;
    }
    Ok(())
}
