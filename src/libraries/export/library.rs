//! What each library's file declares, and what it returns.

use crate::error::Result;
use crate::libraries::settings::Settings;
use crate::model::policy::Policy;

/// A library that a policy can be written for.
pub struct Library {
    pub name: &'static str,
    /// Values for the keys that a user left out, which keep a search within what the library can
    /// express. A value may be a list.
    pub search: Settings,
    /// The release that the configuration is written for.
    pub(super) version: &'static str,
    pub(super) language: &'static str,
    pub(super) file_name: &'static str,
    /// Why its waits may not be those asked for.
    pub(super) waits: &'static str,
    pub(super) write: fn(&Policy) -> Result<Configuration>,
}

/// What one library's file makes of a policy.
pub struct Configuration {
    /// What the code does.
    pub policy: Policy,
    pub code: String,
    pub cautions: Vec<String>,
}
