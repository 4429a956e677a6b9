//! The places of the parts among a row's picked cells.

use crate::logs::table::MOST_PICKED;

pub const TIME: usize = 0;
pub const DATE: usize = 1;
pub const END: usize = 2;
pub const STATUS: usize = 3;
pub const SECOND_OPINION: usize = 4;
pub const LATENCY: usize = 5;
pub const GROUP: usize = 6;
pub const ATTEMPT: usize = 7;
pub const RETRY_AFTER: usize = 8;
/// The filters' columns follow the parts.
pub const FIRST_FILTER: usize = 9;

/// The picked columns as a message may name them, by slot.
pub type Labels = [String; MOST_PICKED];
