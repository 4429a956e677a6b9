//! The Python functions that look at a failure: whether to retry it, and its hint.

use crate::libraries::export::nearest::EVERY_ERROR;
use crate::model::policy::Policy;

const RESPONSE_OF: &str = r#"def response_of(error: BaseException | None) -> object:
    """Where HTTP clients keep the status and the headers."""
    response = getattr(error, "response", None)
    return error if response is None else response
"#;

const RETRY_AFTER: &str = r#"def retry_after(error: BaseException | None) -> float | None:
    """The server's hint in seconds, if it sent one."""
    headers = getattr(response_of(error), "headers", None) or {}
    text = str(headers.get("Retry-After", headers.get("retry-after", ""))).strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    date = email.utils.parsedate_tz(text)
    return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else None


def hint(state: tenacity.RetryCallState) -> float:
    return retry_after(state.outcome.exception() if state.outcome else None) or 0.0
"#;

const STATUSES_AND_TIMEOUTS: &str = r#"def is_retryable(error: BaseException | None) -> bool:
    """A status in RETRY_ON, or a timeout or a connection error, even a wrapped one."""
    if not isinstance(error, Exception):
        return False
    for name in ("status_code", "status"):
        status = getattr(response_of(error), name, None)
        if isinstance(status, int):
            return status in RETRY_ON
    if isinstance(error, (TimeoutError, ConnectionError, socket.gaierror)):
        return True
    return is_retryable(error.__cause__ or error.__context__)
"#;

const STATUSES_BUT_NO_TIMEOUTS: &str = r#"def is_retryable(error: BaseException | None) -> bool:
    """A status in RETRY_ON, or a connection error, even a wrapped one. Not a timeout."""
    if not isinstance(error, Exception) or isinstance(error, TimeoutError):
        return False
    for name in ("status_code", "status"):
        status = getattr(response_of(error), name, None)
        if isinstance(status, int):
            return status in RETRY_ON
    if isinstance(error, (ConnectionError, socket.gaierror)):
        return True
    return is_retryable(error.__cause__ or error.__context__)
"#;

const ALL_BUT_TIMEOUTS: &str = r#"def is_timeout(error: BaseException | None) -> bool:
    """A timeout, even a wrapped one."""
    if error is None:
        return False
    return isinstance(error, TimeoutError) or is_timeout(error.__cause__ or error.__context__)


def is_retryable(error: BaseException | None) -> bool:
    return isinstance(error, Exception) and not is_timeout(error)
"#;

/// Those that the policy needs.
pub fn definitions(policy: &Policy) -> Vec<String> {
    let mut definitions = Vec::new();
    if reads_statuses(policy) || policy.hints.respected {
        definitions.push(RESPONSE_OF.into());
    }
    if policy.hints.respected {
        definitions.push(RETRY_AFTER.into());
    }
    definitions.extend(predicate(policy).map(String::from));
    definitions
}

/// The definition of `is_retryable`, unless every exception is retried, as it is by default.
pub fn predicate(policy: &Policy) -> Option<&'static str> {
    match (reads_statuses(policy), policy.retry_on_timeout) {
        (true, true) => Some(STATUSES_AND_TIMEOUTS),
        (true, false) => Some(STATUSES_BUT_NO_TIMEOUTS),
        (false, true) => None,
        (false, false) => Some(ALL_BUT_TIMEOUTS),
    }
}

pub fn reads_statuses(policy: &Policy) -> bool {
    policy.retry_on != EVERY_ERROR
}
