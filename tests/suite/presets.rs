//! `presets`.
