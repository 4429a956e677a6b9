//! A row's fate, from its status and from whatever else in the row has a say.

use super::slots::{LATENCY, SECOND_OPINION, STATUS};
use crate::logs::cells::is_blank;
use crate::logs::cells::status::{Fate, Telling};
use crate::logs::layout::Layout;
use crate::logs::table::PickedCells;

pub enum RowFate {
    Told(Fate),
    /// A request with no status: no response came.
    Unanswered,
    /// A message of another kind in the same log.
    NoRequest,
    Unreadable,
    CutShort,
}

impl RowFate {
    /// `is_sparse` says whether a row may leave out a cell without being cut short.
    #[inline]
    pub fn of(cells: &PickedCells, telling: Telling, layout: &Layout, is_sparse: bool) -> Self {
        if cells[STATUS].is_none() && !is_sparse {
            return Self::CutShort;
        }
        match cells[STATUS].and_then(Fate::of_code) {
            Some(fate) => Self::Told(fate),
            None => Self::without_code(cells, telling, layout),
        }
    }

    fn without_code(cells: &PickedCells, telling: Telling, layout: &Layout) -> Self {
        let other = layout.second_opinion.zip(cells[SECOND_OPINION]);
        if let Some(cell) = cells[STATUS].filter(|cell| !is_blank(cell)) {
            // A status code beats a word or a boolean.
            let code = other.and_then(|(_, cell)| Fate::of_code(cell));
            let fate = code.or_else(|| telling.read(cell));
            return fate.map_or(Self::Unreadable, Self::Told);
        }

        let lacks_latency = layout.times_requests && cells[LATENCY].is_none_or(is_blank);
        if lacks_latency && cells[SECOND_OPINION].is_none_or(is_blank) {
            return Self::NoRequest;
        }

        // The status is blank or missing, so the second opinion and the latency decide.
        let opinion = other.and_then(|((_, telling), cell)| Some((telling, telling.read(cell)?)));
        let is_timed = cells[LATENCY].is_some_and(|cell| cell.iter().any(u8::is_ascii_digit));
        let is_present = cells[STATUS].is_some();
        match (telling, opinion) {
            (Telling::Error, None) => Self::Told(Fate::Success),
            (Telling::Status, Some((Telling::Error, Fate::Success))) if is_timed => {
                Self::Unanswered
            }
            (Telling::Status, Some((Telling::Error, Fate::Success))) => Self::NoRequest,
            (Telling::Status, Some((_, Fate::NoStatus))) => Self::Unanswered,
            (_, Some((_, fate))) => Self::Told(fate),
            (Telling::Status, None) if is_timed || is_present => Self::Unanswered,
            (Telling::Success, None) if is_present => Self::Unreadable,
            (Telling::Status | Telling::Success, None) => Self::NoRequest,
        }
    }
}
