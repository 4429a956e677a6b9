//! vegeta's CSV, which has no header.

use crate::logs::cells::clock::Clock;
use crate::logs::cells::status::Telling;

/// Older versions write the first nine of these.
pub const COLUMNS: [&str; 12] = [
    "timestamp",
    "code",
    "latency",
    "bytes_out",
    "bytes_in",
    "error",
    "body",
    "attack",
    "seq",
    "method",
    "url",
    "headers",
];

pub fn is_row(cells: &[String]) -> bool {
    let is_number = |cell: &String| {
        cell.starts_with(|c: char| c.is_ascii_digit()) && !cell.contains([':', '/'])
    };
    let is_nanoseconds =
        |cell: &str| Clock::default().read(cell.as_bytes()).is_ok() && cell.len() >= 19;
    let is_status = |cell: &str| Telling::Status.read(cell.as_bytes()).is_some();
    cells.len() >= 9
        && cells[..5].iter().all(is_number)
        && is_nanoseconds(&cells[0])
        && is_status(&cells[1])
}
