//! A schedule in a sentence.

use super::timetable::Timetable;
use crate::model::ranges::MOST_ATTEMPTS;
use crate::model::units::Seconds;
use crate::text;

pub fn headline(timetable: &Timetable) -> String {
    let waiting = waiting(timetable);
    match timetable.worst.time {
        Seconds::INFINITE => format!("{waiting}. The whole time has no bound (inf)."),
        time => format!("{waiting}. With its calls, a request takes at most {time}."),
    }
}

/// `3 attempts wait 1.5s in all`.
pub fn waiting(timetable: &Timetable) -> String {
    let worst = timetable.worst.wait;
    let subject = match attempts(timetable).as_str() {
        "1" if worst == Seconds::ZERO => return "1 attempt needs no wait".into(),
        "1" => "1 attempt waits".into(),
        count => format!("{}{} attempts wait", count[..1].to_uppercase(), &count[1..]),
    };

    // The last row's mean is that of a whole request only if every request ends there.
    let total = timetable.rows[timetable.rows.len() - 1].total();
    let calls = timetable.calls;
    let all_end_there =
        timetable.is_whole() && calls.fewest == calls.most && total.greatest == worst;

    match total.mean {
        _ if !worst.is_finite() && timetable.is_whole() => {
            format!("{subject} too long to count (inf)")
        }
        _ if !worst.is_finite() => format!("{subject} without bound"),
        _ if total.least == worst => format!("{subject} {worst} in all"),
        Some(mean) if all_end_there => {
            format!("{subject} at most {worst} in all, and {mean} on average")
        }
        Some(_) | None => format!("{subject} at most {worst} in all"),
    }
}

/// `3`, `3 to 5`, `4 or more`, `unlimited`.
pub fn attempts(timetable: &Timetable) -> String {
    let count = |calls: f64| text::count(calls as u64);
    match (timetable.calls.fewest, timetable.calls.most) {
        (None, _) => format!("over {}", count(MOST_ATTEMPTS.into())),
        (Some(f64::INFINITY), _) => "unlimited".into(),
        (Some(fewest), None | Some(f64::INFINITY)) => format!("{} or more", count(fewest)),
        (Some(fewest), Some(most)) if fewest == most => count(most),
        (Some(fewest), Some(most)) => format!("{} to {}", count(fewest), count(most)),
    }
}
