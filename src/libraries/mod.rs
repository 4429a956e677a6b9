//! Real retry libraries: their behaviour as presets, and configuration for them.

pub mod buckets;
pub mod export;
pub mod presets;
