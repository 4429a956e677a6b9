//! A row's fate, from its status and from whatever else in the row has a say.

use super::{LATENCY, Reader, SECOND_OPINION, STATUS};
use crate::logs::cells::is_blank;
use crate::logs::cells::status::{Fate, Telling};
use crate::logs::table::Cells;

pub enum Verdict {
    Told(Fate),
    /// A request with no status: no response came.
    Unanswered,
    /// A message of another kind in the same log.
    NoRequest,
    Unreadable,
    CutShort,
}

impl Reader<'_> {
    #[inline]
    pub(super) fn verdict(&self, cells: &Cells, telling: Telling) -> Verdict {
        match cells[STATUS] {
            None if !self.is_sparse => Verdict::CutShort,
            cell => cell
                .and_then(Fate::of_code)
                .map_or_else(|| self.verdict_without_code(cells, telling), Verdict::Told),
        }
    }

    fn verdict_without_code(&self, cells: &Cells, telling: Telling) -> Verdict {
        let other = self.layout.second_opinion.zip(cells[SECOND_OPINION]);
        let opinion = other.and_then(|((_, telling), cell)| Some((telling, telling.read(cell)?)));
        if let Some(cell) = cells[STATUS].filter(|cell| !is_blank(cell)) {
            // A status code beats a word or a boolean.
            let code = other.and_then(|(_, cell)| Fate::of_code(cell));
            return code
                .or_else(|| telling.read(cell))
                .map_or(Verdict::Unreadable, Verdict::Told);
        }
        let is_timed = cells[LATENCY].is_some_and(|cell| cell.iter().any(u8::is_ascii_digit));
        let lacks_latency = self.layout.times_requests && cells[LATENCY].is_none_or(is_blank);
        match (telling, opinion) {
            _ if lacks_latency && cells[SECOND_OPINION].is_none_or(is_blank) => Verdict::NoRequest,
            (Telling::Error, _) => Verdict::Told(opinion.map_or(Fate::Success, |(_, fate)| fate)),
            (Telling::Status, Some((Telling::Error, Fate::Success))) if is_timed => {
                Verdict::Unanswered
            }
            (Telling::Status, Some((Telling::Error, Fate::Success))) => Verdict::NoRequest,
            (Telling::Status, Some((_, Fate::NoStatus))) => Verdict::Unanswered,
            (_, Some((_, fate))) => Verdict::Told(fate),
            (Telling::Status, None) if is_timed || cells[STATUS].is_some() => Verdict::Unanswered,
            (Telling::Success, None) if cells[STATUS].is_some() => Verdict::Unreadable,
            (_, None) => Verdict::NoRequest,
        }
    }
}
