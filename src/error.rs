//! The one error type.

use std::fmt;

/// Bad input or a failure, as one message that names the cause and the remedy.
///
/// ```
/// use retrylab::{Command, ErrorKind, Scenario};
///
/// let scenario = Scenario::new().with("failure_rate", "140%");
/// let error = Command::Sweep.run(&scenario).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidValue);
/// assert_eq!(error.key(), Some("failure_rate"));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    key: Option<String>,
    /// Where it arose, outermost first: a file and line, a key and its value.
    places: Vec<String>,
    problem: String,
}

/// What went wrong, for a program to act on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value cannot be read, is out of range, or does not go with another key's.
    InvalidValue,
    /// There is no such key or section.
    UnknownKey,
    /// A key that is needed was left out.
    MissingKey,
    /// The command, or the library to export to, cannot honour a key.
    Unsupported,
    /// The input or the work is past a stated limit.
    TooLarge,
    /// A scenario file, a log or a saved result does not hold what it should.
    InvalidFile,
    /// A file could not be read or written, or threads could not be started.
    Io,
}

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The key at fault, if there is just one, named as [`Scenario::with`](crate::Scenario::with)
    /// takes it.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// An error of the commonest kind, an invalid value.
    pub(crate) fn new(problem: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::InvalidValue,
            key: None,
            places: Vec::new(),
            problem: problem.into(),
        }
    }

    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Sets what [`Self::key`] gives. The message stays as it is.
    pub(crate) fn about(self, key: impl Into<String>) -> Self {
        Self {
            key: Some(key.into()),
            ..self
        }
    }

    /// Says where the error arose, in front of any place that it already names.
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        self.places.insert(0, place.to_string());
        self
    }

    /// Drops the places, for a caller that knows better ones.
    pub(crate) fn unplaced(self) -> Self {
        Self {
            places: Vec::new(),
            ..self
        }
    }

    /// Adds to the end of the message.
    pub(crate) fn followed_by(mut self, more: impl fmt::Display) -> Self {
        self.problem += &more.to_string();
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for place in &self.places {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.problem)
    }
}

impl std::error::Error for Error {}

/// Returns early with a formatted [`Error`]: `bail!("…")` for an invalid value, or with the kind
/// first, as in `bail!(TooLarge, "…")`.
macro_rules! bail {
    ($kind:ident, $($message:tt)*) => {
        return Err($crate::error::Error::new(format!($($message)*))
            .of_kind($crate::error::ErrorKind::$kind))
    };
    ($($message:tt)*) => {
        return Err($crate::error::Error::new(format!($($message)*)))
    };
}
pub(crate) use bail;
