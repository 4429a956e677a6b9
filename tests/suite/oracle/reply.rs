//! What a call brings the client.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply {
    Success,
    Failure {
        status: u16,
        hint: Option<f64>,
    },
    ConnectionError,
    /// The client gave the call up, at its timeout or at the deadline.
    Abandoned,
}

impl Reply {
    pub fn hint(self) -> Option<f64> {
        match self {
            Self::Failure { hint, .. } => hint,
            Self::Success | Self::ConnectionError | Self::Abandoned => None,
        }
    }

    /// A reply that no pause cures.
    pub fn is_refusal(self) -> bool {
        match self {
            Self::Failure { status, .. } => status / 100 == 4 && ![408, 409, 429].contains(&status),
            Self::Success | Self::ConnectionError | Self::Abandoned => false,
        }
    }
}

/// As an item of `replay --statuses`.
impl fmt::Display for Reply {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Success => write!(out, "200"),
            Self::Failure { status, hint } => match hint {
                Some(hint) => write!(out, "{status}:{hint}"),
                None => write!(out, "{status}"),
            },
            Self::ConnectionError => write!(out, "connection-error"),
            Self::Abandoned => write!(out, "timeout"),
        }
    }
}
