//! Real retry libraries: their behaviour as presets, and configuration for them.

mod buckets;
pub mod export;
pub mod presets;
mod settings;
