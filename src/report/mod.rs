//! Findings in each output format. Nothing here knows a command.

#[cfg(feature = "charts")]
mod chart;
mod chunks;
mod csv;
#[cfg(feature = "charts")]
mod folder;
mod format;
#[cfg(feature = "charts")]
mod html;
mod json;
mod markdown;
mod saved;
mod terminal;
mod toml;
pub(crate) mod view;

#[cfg(feature = "charts")]
pub use folder::write_folder;
#[cfg(feature = "cli")]
pub(crate) use folder::{Folder, JSON_FILE, PAGE_FILE, SCENARIO_FILE};
pub use format::{Format, write};
#[cfg(feature = "cli")]
pub(crate) use markdown::write_table as write_markdown_table;
pub use saved::read;
pub use terminal::Screen;
