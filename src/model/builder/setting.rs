//! What the builders share: setters, and errors that name their key.

use crate::error::{Error, ErrorKind, Result};

/// Declares a builder's setters, each as the assignment that it makes. A builder keeps its settings
/// in a box, as every setter moves it, for each of up to a million rows.
macro_rules! setters {
    ($(
        $(#[doc = $doc:literal])+
        $name:ident($argument:ident: $type:ty) => $($field:ident).+ = $value:expr;
    )*) => {$(
        $(#[doc = $doc])+
        #[must_use]
        pub fn $name(mut self, $argument: $type) -> Self {
            self.0.$($field).+ = $value;
            self
        }
    )*};
}
pub(super) use setters;

/// Names the key that a check is about.
pub fn blame<T>(key: &str, checked: Result<T>) -> Result<T> {
    checked.map_err(|error| error.at(key).about(key))
}

pub fn refuse<T>(key: &str, problem: impl Into<String>) -> Result<T> {
    blame(key, Err(Error::new(problem)))
}

/// Refuses a key that means nothing without another.
pub fn needs<T>(key: &str, other: &str, example: &str) -> Result<T> {
    blame(key, Err(lacks(other, example)))
}

pub fn lacks(other: &str, example: &str) -> Error {
    let problem = format!("it needs {other} as well, such as {example}");
    Error::new(problem).of_kind(ErrorKind::MissingKey)
}

/// Checks a key that may be left out.
pub fn if_set<T>(key: &str, value: Option<T>, check: fn(T) -> Result<T>) -> Result<Option<T>> {
    blame(key, value.map(check).transpose())
}
