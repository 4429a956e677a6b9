//! Reading one cell.

pub mod clock;
pub mod number;
pub mod status;

/// Whether a cell says that it has no value.
pub fn is_blank(cell: &[u8]) -> bool {
    let blanks: [&[u8]; 9] = [b"", b"-", b"null", b"none", b"nil", b"<nil>", b"nan", b"na", b"n/a"];
    blanks.iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

/// The value of 1 to 19 digits with nothing else.
#[inline]
fn digits(text: &[u8]) -> Option<u64> {
    let add = |sum: u64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + u64::from(byte - b'0'));
    (1..=19).contains(&text.len()).then(|| text.iter().try_fold(0, add))?
}
