//! What became of a request.

use super::{digits, is_blank};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// 2xx or 3xx.
    Success,
    /// 429.
    Throttled,
    /// A 429 that a fitted rate limit accounts for.
    OverLimit,
    /// 5xx.
    ServerError,
    /// No response, or a failure that the log gives no status for.
    NoStatus,
    /// Any other 4xx.
    Refused,
    /// 1xx.
    Informational,
}

/// How a column tells a request's fate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Telling {
    /// By an HTTP status, or a word in its place.
    Status,
    /// By true or 1 for a success.
    Success,
    /// By being empty, false or 0 for a success.
    Error,
}

const WELL: &str = "ok true success succeeded successful pass passed up healthy completed";
const NO_ERROR: [&str; 4] = ["#N/A", "no error", "no_error", "noerror"];
const BADLY: &str = "false ko down unhealthy internal unknown aborted eof";
/// Parts of the words with which clients report that no answer came.
const TROUBLE: &str = "err fail timeout timedout exception nonhttp noresponse refused reset \
    econn enotfound epipe eaiagain unreach unavailable deadline overloaded hangup";
const THROTTLED: &str = "throttl ratelimit toomanyrequests resourceexhausted";
const REFUSED: &str = "notfound invalidargument permissiondenied unauthenticated alreadyexists \
    failedprecondition badrequest unauthorized forbidden";

impl Fate {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Throttled | Self::ServerError | Self::NoStatus)
    }

    /// Neither a success nor one of the failures that come by chance.
    pub fn is_other(self) -> bool {
        matches!(self, Self::Refused | Self::Informational | Self::OverLimit)
    }

    /// From `503`, `503.0`, `503 Service Unavailable` or `HTTP 503`.
    #[inline]
    pub fn of_code(cell: &[u8]) -> Option<Self> {
        Some(match code(cell)? {
            100..200 => Self::Informational,
            200..400 => Self::Success,
            429 => Self::Throttled,
            400..500 => Self::Refused,
            500..600 => Self::ServerError,
            _ => return None,
        })
    }

    fn of_word(cell: &[u8]) -> Option<Self> {
        let letters = cell
            .iter()
            .take(80)
            .filter(|byte| byte.is_ascii_alphabetic());
        let word: String = letters
            .map(|byte| char::from(byte.to_ascii_lowercase()))
            .collect();
        let is = |words: &str| words.split(' ').any(|own| own == word);
        let holds = |parts: &str| parts.split(' ').any(|part| word.contains(part));

        // A spreadsheet's own errors start with `#`.
        if is(WELL) {
            Some(Self::Success)
        } else if is(REFUSED) {
            Some(Self::Refused)
        } else if holds(THROTTLED) {
            Some(Self::Throttled)
        } else if (is(BADLY) || holds(TROUBLE)) && !cell.starts_with(b"#") {
            Some(Self::NoStatus)
        } else {
            None
        }
    }
}

impl Telling {
    /// `None` if the cell cannot be read. An empty status is left to the caller.
    #[inline]
    pub fn read(self, cell: &[u8]) -> Option<Fate> {
        Fate::of_code(cell).or_else(|| self.read_other(cell))
    }

    fn read_other(self, cell: &[u8]) -> Option<Fate> {
        let fate = |is_well| {
            if is_well {
                Fate::Success
            } else {
                Fate::NoStatus
            }
        };
        let is = |word: &str| cell.eq_ignore_ascii_case(word.as_bytes());
        let number = || str::from_utf8(cell).ok()?.parse::<f64>().ok();

        match self {
            Self::Status if is("ok") => Some(Fate::Success),
            // Clients write 0 or a negative code where no response came.
            Self::Status if number().is_some_and(|code| code <= 0.0) => Some(Fate::NoStatus),
            Self::Status => Fate::of_word(cell),
            Self::Success => truth(cell).map(fate).or_else(|| Fate::of_word(cell)),
            Self::Error if is_blank(cell) || NO_ERROR.into_iter().any(is) => Some(Fate::Success),
            Self::Error => Some(match truth(cell) {
                Some(failed) => fate(!failed),
                None => Fate::of_word(cell).unwrap_or(Fate::NoStatus),
            }),
        }
    }
}

#[inline]
pub fn code(cell: &[u8]) -> Option<u64> {
    digits(cell).or_else(|| dressed_code(cell))
}

/// A status code that has more to it than its digits.
fn dressed_code(cell: &[u8]) -> Option<u64> {
    let text = str::from_utf8(cell.strip_prefix(b"HTTP ").unwrap_or(cell)).ok()?;
    let code = match text.split_once(' ') {
        Some((code, reason)) if !reason.starts_with(|c: char| c.is_ascii_digit()) => code,
        _ => text,
    };
    let number: f64 = code.parse().ok()?;
    (number.fract() == 0.0).then_some(number as u64)
}

fn truth(cell: &[u8]) -> Option<bool> {
    let is = |words: [&[u8]; 6]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
    if is([b"true", b"1", b"yes", b"t", b"y", b"1.0"]) {
        Some(true)
    } else if is([b"false", b"0", b"no", b"f", b"n", b"0.0"]) {
        Some(false)
    } else {
        None
    }
}
