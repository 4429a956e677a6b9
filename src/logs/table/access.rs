//! The access logs of nginx and Apache: `client - user [time] "request" status bytes`, then any
//! further fields.

use super::picks::{PickedCells, Picks, Visit};
use super::source::{self, Window};
use crate::error::Result;
use memchr::{memchr, memchr2};
use std::io::Read;

const FIXED: [&str; 7] = [
    "client", "user", "time", "method", "path", "status", "bytes",
];
const MOST_FURTHER: usize = 32;

/// The fields after the size, each with its key if it is written `key=value`.
pub struct Fields(Vec<Option<Vec<u8>>>);

/// The name of the field that nginx or a person would call so.
pub fn own_name(name: &str) -> &str {
    match name {
        "url" | "uri" | "endpoint" | "request" | "request_uri" => "path",
        "ip" | "remote_addr" | "caller" => "client",
        "user_agent" | "http_user_agent" => "agent",
        "referer" | "http_referer" => "referrer",
        _ => name,
    }
}

impl Fields {
    /// If the line is an access log's. The line with the most fields in the head gives the names.
    pub fn of(line: &[u8], head: &[u8]) -> Option<(Self, Vec<String>)> {
        let ([.., status, _], _) = split(line)?;
        if status.len() > 3 || !status.first().is_some_and(u8::is_ascii_digit) {
            return None;
        }

        let tails: Vec<Vec<&[u8]>> = source::lines(head)
            .take(2000)
            .filter_map(|(_, line)| split(line))
            .map(|(_, tail)| words(tail).take(MOST_FURTHER).collect())
            .collect();
        let longest = tails.iter().max_by_key(|tail| tail.len())?;

        let mut names = Vec::from(FIXED.map(String::from));
        for (place, word) in longest.iter().enumerate() {
            names.push(further_name(place, word));
        }

        // Only nginx writes three decimals: seconds, and `$request_time` before the times of
        // upstreams.
        let is_timing = |&place: &usize| {
            let mut words = tails.iter().filter_map(|tail| tail.get(place));
            words.all(|word| has_three_decimals(unwrapped(word)))
        };
        let by_key = names
            .iter()
            .position(|name| name == "rt" || name == "request_time");
        let by_shape = (0..longest.len())
            .find(is_timing)
            .map(|place| FIXED.len() + place);
        if let Some(column) = by_key.or(by_shape) {
            names[column] = "request_time".into();
        }

        let keys = longest
            .iter()
            .map(|word| keyed(word).map(|(key, _)| key.to_vec()));
        Some((Self(keys.collect()), names))
    }

    pub fn scan(&self, input: &mut dyn Read, picks: &Picks, visit: Visit) -> Result<()> {
        let mut window = Window::new(input);
        while let Some((number, line)) = window.next_line()? {
            if !line.trim_ascii().is_empty() && !visit(number, self.cells(line, picks).as_ref())? {
                break;
            }
        }
        Ok(())
    }

    fn cells<'a>(&self, line: &'a [u8], picks: &Picks) -> Option<PickedCells<'a>> {
        let (fixed, tail) = split(line)?;
        let further = |place: usize| match &self.0[place] {
            Some(key) => words(tail)
                .filter_map(keyed)
                .find(|(own, _)| own == key)
                .map(|(_, value)| value),
            None => words(tail).nth(place),
        };

        Some(std::array::from_fn(|slot| {
            let column = picks[slot]?;
            match column.checked_sub(FIXED.len()) {
                None => Some(fixed[column]),
                Some(place) => further(place).map(unwrapped),
            }
        }))
    }
}

/// The name of a field after the size: its key, or what the combined format has in its place.
fn further_name(place: usize, word: &[u8]) -> String {
    match (keyed(word), place) {
        (Some((key, _)), _) => String::from_utf8_lossy(key).into_owned(),
        (None, 0) if word.starts_with(b"\"") => "referrer".into(),
        (None, 1) if word.starts_with(b"\"") => "agent".into(),
        _ => String::new(),
    }
}

fn has_three_decimals(cell: &[u8]) -> bool {
    matches!(cell, [whole @ .., b'.', _, _, _] if whole.iter().all(u8::is_ascii_digit))
}

/// The fixed fields, and the rest of the line.
fn split(line: &[u8]) -> Option<([&[u8]; 7], &[u8])> {
    // A quoted list of forwarding addresses may stand before the time, and an IPv6 address has
    // brackets too. So the time is in the last brackets before the first quote that follows any.
    let bracket = memchr(b'[', line)?;
    let quote = bracket + memchr(b'"', &line[bracket..])?;
    let open = memchr::memrchr(b'[', &line[..quote])?;
    let close = open + memchr(b']', &line[open..quote])?;
    let time = &line[open + 1..close];
    if !line[quote - 1].is_ascii_whitespace() {
        return None;
    }

    let mut before = line[..open].trim_ascii().rsplit(|&byte| byte == b' ');
    let user = before.next()?;
    let client = before.nth(1).unwrap_or_default();

    let mut rest = &line[quote..];
    let mut request = unwrapped(next_word(&mut rest)?).splitn(3, |&byte| byte == b' ');
    let method = request.next()?;
    let path = request.next().unwrap_or_default();

    let status = next_word(&mut rest)?;
    let bytes = next_word(&mut rest).unwrap_or_default();
    Some(([client, user, time, method, path, status, bytes], rest))
}

fn words(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || next_word(&mut text))
}

/// Takes off a word, in which quotes may hold spaces.
fn next_word<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    let all = text.trim_ascii_start();
    let mut end = all
        .iter()
        .position(|byte| matches!(byte, b' ' | b'\t' | b'"'))
        .unwrap_or(all.len());
    if all.get(end) == Some(&b'"') {
        end += 1;
        loop {
            let Some(next) = all.get(end..).and_then(|rest| memchr2(b'"', b'\\', rest)) else {
                end = all.len();
                break;
            };
            end += next + 1;
            if all[end - 1] == b'"' {
                break;
            }
            // Whatever follows a backslash does not close the quote.
            end += 1;
        }
    }

    *text = &all[end..];
    (end > 0).then(|| &all[..end])
}

fn keyed(word: &[u8]) -> Option<(&[u8], &[u8])> {
    let key = word
        .iter()
        .take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'_')
        .count();
    (key > 0 && word.get(key) == Some(&b'=')).then(|| (&word[..key], &word[key + 1..]))
}

fn unwrapped(word: &[u8]) -> &[u8] {
    match word {
        [b'"', inner @ .., b'"'] => inner,
        _ => word,
    }
}
