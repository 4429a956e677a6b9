//! What the rows show beside the headline, each with its remedy.

use super::headline::LargestCrowd;
use super::row::ContentionRow;
use crate::findings::results::{Entry, Results, extremes};
use crate::model::backoff::Jitter;
use crate::model::units::{Seconds, Share};
use crate::scenario::keys::policy::{ATTEMPTS, ATTEMPTS_LIMIT, JITTER, JITTER_ADD};
use crate::study::runs::note_on_call_limit;
use strum::VariantArray;

/// Fewer clients than this get out of one another's way without jitter.
const CROWD: u32 = 5;

/// In the order in which they are made.
#[derive(Debug, Clone, Copy, VariantArray)]
enum ContentionRemark {
    /// In some row, clients stop without their write.
    GivingUp,
    /// Many clients collide, and no row of theirs has jitter.
    NoJitter,
}

pub fn remarks(results: &Results<ContentionRow>, crowd: &LargestCrowd) -> Vec<String> {
    let if_true = |remark: &ContentionRemark| match remark {
        ContentionRemark::GivingUp => giving_up(results),
        ContentionRemark::NoJitter => no_jitter(crowd),
    };
    ContentionRemark::VARIANTS
        .iter()
        .filter_map(if_true)
        .collect()
}

/// If clients with unlimited attempts reached the simulation's limit on calls.
pub fn note(results: &Results<ContentionRow>) -> Option<String> {
    let reaches_call_limit = |row: Entry<ContentionRow>| {
        let attempts = row
            .keys()
            .get(&ATTEMPTS)
            .or(row.keys().get(&ATTEMPTS_LIMIT));
        attempts.is_none() && row.exhausted_rate > Share::NONE
    };
    results
        .iter()
        .any(reaches_call_limit)
        .then(note_on_call_limit)
}

fn giving_up(results: &Results<ContentionRow>) -> Option<String> {
    let (worst, _) = extremes(results.iter(), |row| Some(row.success_rate))?;
    let who = match worst.success_rate {
        Share::ALL => return None,
        Share::NONE => "No client in any run gets its write in".into(),
        share => format!("Only {share} of the clients get their write in"),
    };

    let which = if results.len() > 1 {
        format!(" with {}", worst.name())
    } else {
        String::new()
    };
    Some(format!(
        "{who}{which}, so few calls and an early finish can mean giving up. Raise attempts or the \
         deadline."
    ))
}

fn no_jitter(crowd: &LargestCrowd) -> Option<String> {
    let waits_alike = |row: &Entry<ContentionRow>| {
        row.keys().get(&JITTER) == Jitter::NONE && row.keys().get(&JITTER_ADD) == Seconds::ZERO
    };

    let words = "Without jitter, clients that collide wait alike and collide again. Compare with \
                 jitter none,full.";
    (crowd.clients >= CROWD && crowd.rows.iter().all(waits_alike)).then(|| words.into())
}
