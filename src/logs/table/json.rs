//! JSON Lines and JSON arrays: any run of objects. A nested field is a column named by its path, with dots.

use super::picks::{MOST_PICKED, Picks, Visit};
use super::source::{self, LONGEST_LINE, Window};
use crate::error::{Result, bail};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::borrow::Cow;
use std::io::Read;

/// Objects whose keys are data would else give columns without end.
const MOST_COLUMNS: usize = 2000;

/// The keys that lead to each column.
pub struct Paths(Vec<Vec<String>>);

type Found<'a> = [Option<Cow<'a, [u8]>>; MOST_PICKED];

/// Whether the text starts with an object, or an array of them.
pub fn starts(text: &[u8]) -> bool {
    match text.trim_ascii_start() {
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start(), [b'{' | b']', ..]),
        [b'{', rest @ ..] => matches!(rest.trim_ascii_start(), [b'"' | b'}', ..]),
        _ => false,
    }
}

impl Paths {
    /// The fields of the objects in the head of a file, and their names.
    pub fn of(head: &[u8]) -> Result<(Self, Vec<String>)> {
        let (mut paths, mut seen, mut lists) = (Vec::new(), rustc_hash::FxHashSet::default(), 0);
        let outcome = each_object(
            &mut &head[..],
            &mut |_, text| {
                // Fields are read as text, as they may hold bytes that are not UTF-8.
                let length = length_of(text)?;
                let object = serde_json::from_str(&String::from_utf8_lossy(&text[..length]))
                    .unwrap_or_default();
                lists += leaves(&object, &mut Vec::new(), &mut |path| {
                    if paths.len() < MOST_COLUMNS && seen.insert(path.join("\0")) {
                        paths.push(path.iter().map(|&key| key.to_owned()).collect::<Vec<_>>());
                    }
                });
                Ok((length, Ok(true)))
            },
            &mut |_| Ok(true),
        );
        if lists > 0 && serde_json::from_slice::<Map<String, Value>>(head).is_ok() {
            bail!(
                InvalidFile,
                "the rows are a list inside one JSON object; take the list out first, as `jq .NAME` does"
            );
        } else if paths.is_empty() {
            outcome?;
            bail!(InvalidFile, "it holds no JSON object that can be read");
        }
        let names = paths.iter().map(|path| path.join(".")).collect();
        Ok((Self(paths), names))
    }

    pub fn scan(&self, input: &mut dyn Read, picks: &Picks, visit: Visit) -> Result<()> {
        let mut wanted = Wanted::default();
        for (slot, column) in picks.iter().enumerate() {
            column.inspect(|&column| wanted.add(&self.0[column], slot));
        }
        let visit = std::cell::RefCell::new(visit);
        let mut read = |line, text: &[u8]| {
            let mut found = Found::default();
            let mut parser = serde_json::Deserializer::from_slice(text);
            Picker {
                wanted: &wanted,
                found: &mut found,
            }
            .deserialize(&mut parser)?;
            let length = parser.into_iter::<IgnoredAny>().byte_offset();
            Ok((
                length,
                visit.borrow_mut()(
                    line,
                    Some(&std::array::from_fn(|slot| found[slot].as_deref())),
                ),
            ))
        };
        each_object(input, &mut read, &mut |line| visit.borrow_mut()(line, None))
    }
}

fn length_of(text: &[u8]) -> serde_json::Result<usize> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    values.next().transpose()?;
    Ok(values.byte_offset())
}

/// Visits the path of each plain value, and returns the number of lists of objects.
fn leaves<'a>(
    object: &'a Map<String, Value>,
    path: &mut Vec<&'a str>,
    visit: &mut impl FnMut(&[&str]),
) -> usize {
    let mut lists = 0;
    for (key, value) in object {
        path.push(key);
        match value {
            Value::Object(inner) => lists += leaves(inner, path, visit),
            Value::Array(items) => {
                lists += usize::from(items.first().is_some_and(Value::is_object))
            }
            _ => visit(path),
        }
        // An error may be an object, and is a column all the same.
        if value.is_object() && key.eq_ignore_ascii_case("error") {
            visit(path);
        }
        path.pop();
    }
    lists
}

/// Reads the object at the start of a text, on the given line. Returns its length, and whether to go on.
type ReadObject<'r> = &'r mut dyn FnMut(u64, &[u8]) -> serde_json::Result<(usize, Result<bool>)>;

fn each_object(
    input: &mut dyn Read,
    read: ReadObject,
    skip: &mut dyn FnMut(u64) -> Result<bool>,
) -> Result<()> {
    let (mut window, mut is_array, mut patches) = (Window::new(input), false, 0);
    loop {
        let line = window.line;
        let view = window.view()?;
        let between = view
            .iter()
            .take_while(|byte| byte.is_ascii_whitespace() || b",]".contains(byte))
            .count();
        let goes_on = match view.first() {
            None => return Ok(()),
            Some(b'[') if starts(view) => {
                is_array = true;
                window.advance(1);
                true
            }
            _ if between > 0 => {
                is_array &= !view[..between].contains(&b']');
                window.advance(between);
                true
            }
            Some(&first) => match (first == b'{').then(|| read(line, view)) {
                Some(Ok((length, goes_on))) => {
                    // The usual separators go with their row, which saves a turn of the loop.
                    let gap = view[length..]
                        .iter()
                        .take_while(|&&byte| byte == b',' || byte.is_ascii_whitespace())
                        .count();
                    window.advance(length + gap);
                    patches = 0;
                    goes_on?
                }
                Some(Err(error)) if error.is_eof() && view.len() > LONGEST_LINE => {
                    return Err(source::too_long(line));
                }
                Some(Err(error)) if patches < 64 && mend(view, &error) => {
                    patches += 1;
                    true
                }
                Some(Err(error)) if is_array && error.is_eof() => return skip(line).map(drop),
                // In an array there is no telling where the next row starts.
                _ if is_array => bail!(
                    InvalidFile,
                    "the array's item on line {line} is not a valid JSON object; mend or remove it"
                ),
                _ => {
                    window.next_line()?;
                    patches = 0;
                    skip(line)?
                }
            },
        };
        if !goes_on {
            return Ok(());
        }
    }
}

/// Python writes `NaN` and `Infinity`, and people a comma before `}`. If one caused the error, blanks it.
fn mend(text: &mut [u8], error: &serde_json::Error) -> bool {
    let before = text
        .split_inclusive(|&byte| byte == b'\n')
        .take(error.line().saturating_sub(1));
    let at = (before.map(<[u8]>::len).sum::<usize>() + error.column()).saturating_sub(1);
    if let Some((before, [b'}', ..])) = text.split_at_mut_checked(at)
        && let Some(comma @ b',') = before.iter_mut().rfind(|byte| !byte.is_ascii_whitespace())
    {
        *comma = b' ';
        return true;
    }
    let words = [
        (at.saturating_sub(1), &b"-Infinity"[..]),
        (at, b"Infinity"),
        (at, b"NaN"),
    ];
    let found = words
        .into_iter()
        .find(|&(at, word)| text.get(at..).is_some_and(|rest| rest.starts_with(word)));
    found.is_some_and(|(at, word)| {
        text[at..at + word.len()].copy_from_slice(&b"\"\"       "[..word.len()]);
        true
    })
}

/// The picked fields, as a tree of keys.
#[derive(Default)]
struct Wanted {
    slots: Vec<usize>,
    inner: Vec<(String, Wanted)>,
}

impl Wanted {
    fn add(&mut self, path: &[String], slot: usize) {
        let Some((key, rest)) = path.split_first() else {
            return self.slots.push(slot);
        };
        let place = self
            .inner
            .iter()
            .position(|(own, _)| own == key)
            .unwrap_or_else(|| {
                self.inner.push((key.clone(), Self::default()));
                self.inner.len() - 1
            });
        self.inner[place].1.add(rest, slot);
    }
}

/// Looks up a key without copying it.
impl<'de, 'w> DeserializeSeed<'de> for &'w Wanted {
    type Value = Option<&'w Wanted>;

    fn deserialize<D: Deserializer<'de>>(self, key: D) -> Result<Self::Value, D::Error> {
        key.deserialize_bytes(self)
    }
}

impl<'w> Visitor<'_> for &'w Wanted {
    type Value = Option<&'w Wanted>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a key")
    }

    fn visit_bytes<E>(self, key: &[u8]) -> Result<Self::Value, E> {
        Ok(self
            .inner
            .iter()
            .find(|(own, _)| own.as_bytes() == key)
            .map(|(_, inner)| inner))
    }
}

/// Keeps the wanted fields of a value and skips the others.
struct Picker<'p, 'de> {
    wanted: &'p Wanted,
    found: &'p mut Found<'de>,
}

impl<'de> DeserializeSeed<'de> for Picker<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        if self.wanted.slots.is_empty() {
            return value.deserialize_any(self);
        }
        let raw = <&RawValue as de::Deserialize>::deserialize(value)?.get();
        let cell = match raw.as_bytes() {
            b"null" => Cow::Borrowed(&b""[..]),
            [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => inner.trim_ascii().into(),
            [b'"', ..] => serde_json::from_str::<String>(raw)
                .unwrap_or(raw.into())
                .trim()
                .as_bytes()
                .to_vec()
                .into(),
            other => other.into(),
        };
        self.wanted
            .slots
            .iter()
            .for_each(|&slot| self.found[slot] = Some(cell.clone()));
        if !self.wanted.inner.is_empty() {
            serde_json::Deserializer::from_str(raw)
                .deserialize_any(self)
                .map_err(de::Error::custom)?;
        }
        Ok(())
    }
}

/// Methods that accept a plain value where other rows have an object.
macro_rules! pass_over {
    ($($method:ident($($kind:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $kind)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Picker<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key_seed(self.wanted)? {
            match key {
                Some(wanted) => fields.next_value_seed(Picker {
                    wanted,
                    found: self.found,
                })?,
                None => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(), A::Error> {
        IgnoredAny.visit_seq(items).map(drop)
    }

    pass_over!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}
