//! Each library's behaviour and defaults, as values of ordinary keys.

/// Keys by name, with values as a flag would give them.
pub type Settings = &'static [(&'static str, &'static str)];

#[derive(Debug)]
pub struct Preset {
    pub name: &'static str,
    /// The library and the release that the preset describes.
    pub version: &'static str,
    pub policy: Settings,
    /// Read only by commands that use `[fleet]`.
    pub bucket: Settings,
    /// What a user of the preset should know; empty if nothing.
    pub note: &'static str,
}

pub static PRESETS: &[Preset] = &[];
