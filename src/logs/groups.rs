//! Sorting rows into groups, under names that are safe to show.

use crate::error::{Error, ErrorKind, Result};
use crate::text;
use rustc_hash::FxHashMap;
use std::net::{IpAddr, SocketAddr};

const MOST_GROUPS: usize = 50_000;
/// Cells that differ only in an id are cleaned afresh once this many are remembered.
pub const MOST_REMEMBERED: usize = 20_000;
const LONGEST_NAME: usize = 120;
const SHORTEST_TOKEN: usize = 12;
const TOKEN_STARTS: [&str; 10] = [
    "sk-", "sk_", "pk_", "ghp_", "gho_", "xoxb-", "AKIA", "AIza", "eyJ", "hf_",
];

#[derive(Debug, Clone, PartialEq)]
pub struct RowGroup {
    pub name: String,
    /// Where to look up a group whose name is withheld.
    pub first_line: u64,
    pub is_withheld: bool,
}

#[derive(Default)]
pub struct Groups {
    pub all: Vec<RowGroup>,
    /// Whether the column holds credentials, whatever they look like.
    is_secret: bool,
    by_cell: FxHashMap<Vec<u8>, u16>,
    by_key: FxHashMap<String, u16>,
}

impl Groups {
    pub fn new(is_secret: bool) -> Self {
        Self {
            is_secret,
            ..Self::default()
        }
    }

    #[inline]
    pub fn place(&mut self, cell: &[u8], line: u64) -> Result<u16> {
        let cell = without_query(cell);
        if let Some(&place) = self.by_cell.get(cell) {
            return Ok(place);
        }

        let (key, is_withheld) = key_of(cell, self.is_secret);
        let place = match self.by_key.get(&key) {
            Some(&place) => place,
            None => self.add(key, line, is_withheld)?,
        };
        if self.by_cell.len() < MOST_REMEMBERED && cell.len() < 256 {
            self.by_cell.insert(cell.to_vec(), place);
        }
        Ok(place)
    }

    fn add(&mut self, key: String, first_line: u64, is_withheld: bool) -> Result<u16> {
        if self.all.len() == MOST_GROUPS {
            let limit = text::count(MOST_GROUPS as u64);
            let problem = format!(
                "--group-by gives over {limit} groups, the limit; choose a column with fewer values"
            );
            return Err(Error::new(problem)
                .of_kind(ErrorKind::TooLarge)
                .about("group_by"));
        }

        let name = if is_withheld {
            format!("(as on line {first_line})")
        } else {
            name_of(&key)
        };
        self.all.push(RowGroup {
            name,
            first_line,
            is_withheld,
        });

        let place = (self.all.len() - 1) as u16;
        self.by_key.insert(key, place);
        Ok(place)
    }
}

#[inline]
pub fn without_query(cell: &[u8]) -> &[u8] {
    memchr::memchr(b'?', cell)
        .filter(|_| cell.contains(&b'/'))
        .map_or(cell, |query| &cell[..query])
}

/// What the cells of one group have in common, and whether it must be withheld.
pub fn key_of(cell: &[u8], is_secret: bool) -> (String, bool) {
    let text = String::from_utf8_lossy(cell);
    let may_show = !is_secret || cell.is_empty();
    if may_show && let Some(name) = shown(&text) {
        return (name, false);
    }

    // Callers are told apart by address, not by the port of each connection.
    let key = match text.parse::<SocketAddr>() {
        Ok(socket) => socket.ip().to_string(),
        Err(_) => text.into(),
    };
    (key, true)
}

pub fn name_of(key: &str) -> String {
    match key.char_indices().nth(LONGEST_NAME) {
        _ if key.is_empty() => "(empty)".into(),
        Some((end, _)) => format!("{}…", &key[..end]),
        None => key.into(),
    }
}

/// The line in the name of a group that is withheld.
pub fn line_in(name: &str) -> Option<u64> {
    name.strip_prefix("(as on line ")?
        .strip_suffix(')')?
        .parse()
        .ok()
}

/// Whether a cell is sure to be its group's name as it stands, unless it is withheld.
#[inline]
pub fn is_plain(cell: &[u8]) -> bool {
    (1..=LONGEST_NAME).contains(&cell.len())
        && cell
            .iter()
            .all(|&byte| byte.is_ascii_graphic() && byte != b'/')
}

/// A cell as a group's name; `None` if it is, or holds, an address or a token.
fn shown(cell: &str) -> Option<String> {
    // Whatever stands beside such a word is a credential.
    let is_scheme = |word: &str| {
        cell.len() > word.len()
            && (word.eq_ignore_ascii_case("bearer") || word.eq_ignore_ascii_case("basic"))
    };

    let mut name = String::with_capacity(cell.len());
    let words = cell.split(|c: char| c.is_whitespace() || c.is_control());
    for word in words.filter(|word| !word.is_empty()) {
        if !name.is_empty() {
            name.push(' ');
        }
        if word.starts_with('/') || word.contains("://") {
            push_endpoint(&mut name, word);
        } else if is_private(word) || is_scheme(word) {
            return None;
        } else {
            name.push_str(word);
        }
    }
    Some(name)
}

/// A URL's host and path, without credentials or parameters, and with `:id` for each id.
fn push_endpoint(name: &mut String, url: &str) {
    let url = if url.starts_with('/') {
        url
    } else {
        url.split_once("://").map_or(url, |(_, rest)| rest)
    };
    let (host, path) = url.split_at(url.find('/').unwrap_or(url.len()));
    let host = host.rsplit('@').next().unwrap_or_default();
    let host = host.split(['?', '#']).next().unwrap_or_default();
    name.push_str(if is_private(host) { ":host" } else { host });
    let path = path.split(['?', '#', ';', '&']).next().unwrap_or_default();

    for segment in path.split('/').skip(1) {
        let is_number = !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit());
        name.push('/');
        name.push_str(if is_number || is_private(segment) {
            ":id"
        } else {
            segment
        });
    }
}

/// Whether a word holds a network or mail address, a parameter's value, or something random like a
/// token.
pub fn is_private(word: &str) -> bool {
    let is_long = word.len() >= SHORTEST_TOKEN;
    if !is_long && word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return false;
    }

    has_parameter(word)
        || has_mail_address(word)
        || has_network_address(word)
        || (is_long && has_token(word))
}

fn has_parameter(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(key, _)| key.ends_with(char::is_alphanumeric))
}

/// Or `user:password@host`.
fn has_mail_address(word: &str) -> bool {
    let is_mail = |at: &str| {
        word.split_once(at).is_some_and(|(user, host)| {
            !user.is_empty() && (host.contains('.') || user.contains(':'))
        })
    };
    word.contains(['@', '%']) && (is_mail("@") || is_mail("%40"))
}

fn has_network_address(word: &str) -> bool {
    if !word.contains(['.', ':']) {
        return false;
    }

    let is_address = |run: &str| run.parse::<IpAddr>().is_ok();
    let is_v4 = |run: &str| run.len() >= 7 && is_address(run.trim_matches('.'));
    // Without a digit, `Cafe::add` would be one.
    let is_v6 =
        |run: &str| run.len() >= 3 && run.contains(|c: char| c.is_ascii_digit()) && is_address(run);

    let mut decimal_runs = word.split(|c: char| !c.is_ascii_digit() && c != '.');
    let mut hex_runs = word.split(|c: char| !c.is_ascii_hexdigit() && c != ':');
    decimal_runs.any(is_v4) || hex_runs.any(is_v6)
}

fn has_token(word: &str) -> bool {
    const UUID_LENGTH: usize = 36;

    let mut hex_runs = word.split(|c: char| !c.is_ascii_hexdigit() && c != '-');
    let mut runs = word.split(|c: char| !c.is_ascii_alphanumeric());
    TOKEN_STARTS.iter().any(|start| word.starts_with(start))
        || hex_runs.any(|run| run.len() >= UUID_LENGTH)
        || runs.any(is_random)
}

/// Words change between letters, capitals and digits far less often than random text does.
fn is_random(run: &str) -> bool {
    if run.len() < SHORTEST_TOKEN {
        return false;
    }

    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let is_hump = |pair: &[u8]| pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase();
    let is_change = |pair: &&[u8]| class(&pair[0]) != class(&pair[1]) && !is_hump(pair);
    let changes = run.as_bytes().windows(2).filter(is_change).count();
    let digits = run.bytes().filter(u8::is_ascii_digit).count();

    changes * 4 > run.len() || digits >= 10 || (run.len() >= 16 && digits >= 4)
}
