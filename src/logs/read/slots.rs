//! The places of the parts among a row's picked cells.

use crate::logs::table::MOST_PICKED;

pub const TIME: usize = 0;
pub const DATE: usize = 1;
pub const END: usize = 2;
pub const STATUS: usize = 3;
pub const SECOND_OPINION: usize = 4;
pub const LATENCY: usize = 5;
pub const GROUP: usize = 6;
/// The filters' columns follow the parts.
pub const FIRST_FILTER: usize = 7;

/// The picked columns as a message may name them, by slot.
pub type Labels = [String; MOST_PICKED];
