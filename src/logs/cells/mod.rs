//! Reading one cell.

pub mod clock;
pub mod number;
pub mod status;

/// Whether a cell says that it has no value, as databases, languages and data frames write that.
pub fn is_blank(cell: &[u8]) -> bool {
    const BLANKS: [&str; 16] = [
        "",
        "-",
        "--",
        "–",
        "—",
        r"\N",
        r"\\N",
        "null",
        "none",
        "nil",
        "nan",
        "nat",
        "na",
        "n/a",
        "undefined",
        "empty",
    ];

    let bare = match cell {
        [b'(', bare @ .., b')']
        | [b'<', bare @ .., b'>']
        | [b'[', bare @ .., b']']
        | [b'{', bare @ .., b'}'] => bare,
        [b'"', bare @ .., b'"'] | [b'\'', bare @ .., b'\''] => bare,
        // Without brackets, this may be the text of an error.
        _ if cell.eq_ignore_ascii_case(b"empty") => return false,
        _ => cell,
    };

    BLANKS
        .iter()
        .any(|blank| bare.eq_ignore_ascii_case(blank.as_bytes()))
}

/// The value of 1 to 19 digits with nothing else.
#[inline]
fn digits(text: &[u8]) -> Option<u64> {
    // Twenty digits could overflow.
    if !(1..=19).contains(&text.len()) {
        return None;
    }
    text.iter().try_fold(0, |sum: u64, byte| {
        byte.is_ascii_digit()
            .then(|| sum * 10 + u64::from(byte - b'0'))
    })
}
