//! What presets, token buckets and searches are made of.

/// Keys by name, with values as a flag would give them.
pub type Settings = &'static [(&'static str, &'static str)];
