//! JSON Lines and JSON arrays: any run of objects. A nested field is a column named by its path,
//! with dots.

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
/// An object is parsed again after each repair, so their number is bounded.
const MOST_PATCHES: u32 = 64;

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
        let mut paths: Vec<Vec<String>> = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        let mut add = |path: &[&str]| {
            if paths.len() < MOST_COLUMNS && seen.insert(path.join("\0")) {
                paths.push(path.iter().map(|&key| key.to_owned()).collect());
            }
        };

        let mut lists = 0;
        let mut read = |_, text: &[u8]| {
            // Fields are read as text, as they may hold bytes that are not UTF-8.
            let length = length_of(text)?;
            let text = String::from_utf8_lossy(&text[..length]);
            let object = serde_json::from_str(&text).unwrap_or_default();
            lists += leaves(&object, &mut Vec::new(), &mut add);
            Ok((length, Ok(true)))
        };
        let outcome = each_object(&mut &head[..], &mut read, &mut |_| Ok(true));

        if lists > 0 && serde_json::from_slice::<Map<String, Value>>(head).is_ok() {
            bail!(
                InvalidFile,
                "the rows are a list inside one JSON object; \
                 take the list out first, as `jq .NAME` does"
            );
        }
        // The head may end in mid-row, so a fault counts only if nothing came before it.
        if paths.is_empty() {
            outcome?;
            bail!(InvalidFile, "it holds no JSON object that can be read");
        }

        let names = paths.iter().map(|path| path.join(".")).collect();
        Ok((Self(paths), names))
    }

    pub fn scan(&self, input: &mut dyn Read, picks: &Picks, visit: Visit) -> Result<()> {
        let mut wanted = Wanted::default();
        for (slot, &pick) in picks.iter().enumerate() {
            if let Some(column) = pick {
                wanted.add(&self.0[column], slot);
            }
        }

        // Both sound and malformed rows go to the one visitor.
        let visit = std::cell::RefCell::new(visit);
        let mut read = |line, text: &[u8]| {
            let mut found = Found::default();
            let mut parser = serde_json::Deserializer::from_slice(text);
            let picker = Picker {
                wanted: &wanted,
                found: &mut found,
            };
            picker.deserialize(&mut parser)?;

            let length = parser.into_iter::<IgnoredAny>().byte_offset();
            let cells = std::array::from_fn(|slot| found[slot].as_deref());
            Ok((length, visit.borrow_mut()(line, Some(&cells))))
        };
        let mut skip = |line| visit.borrow_mut()(line, None);
        each_object(input, &mut read, &mut skip)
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

/// Reads the object at the start of a text, on the given line. Returns its length, and whether to
/// go on.
type ReadObject<'r> = &'r mut dyn FnMut(u64, &[u8]) -> serde_json::Result<(usize, Result<bool>)>;

/// Passes each object to `read`, and the line of each row that is no object to `skip`.
fn each_object(
    input: &mut dyn Read,
    read: ReadObject,
    skip: &mut dyn FnMut(u64) -> Result<bool>,
) -> Result<()> {
    let mut window = Window::new(input);
    let mut is_array = false;
    let mut patches = 0;
    loop {
        let line = window.line;
        let view = window.view()?;
        let Some(&first) = view.first() else {
            return Ok(());
        };

        if first == b'[' && starts(view) {
            is_array = true;
            window.advance(1);
            continue;
        }
        let between = view
            .iter()
            .take_while(|&&byte| is_separator(byte) || byte == b']')
            .count();
        if between > 0 {
            is_array &= !view[..between].contains(&b']');
            window.advance(between);
            continue;
        }

        let parsed = (first == b'{').then(|| read(line, view));
        let goes_on = match parsed {
            Some(Ok((length, goes_on))) => {
                // The usual separators go with their row, which saves a turn of the loop.
                let after = view[length..].iter();
                let gap = after.take_while(|&&byte| is_separator(byte)).count();
                window.advance(length + gap);
                goes_on?
            }
            Some(Err(error)) if error.is_eof() && view.len() > LONGEST_LINE => {
                return Err(source::too_long(line));
            }
            Some(Err(error)) if patches < MOST_PATCHES && mend(view, &error) => {
                patches += 1;
                continue;
            }
            Some(Err(error)) if is_array && error.is_eof() => return skip(line).map(drop),
            // In an array there is no telling where the next row starts.
            _ if is_array => bail!(
                InvalidFile,
                "the array's item on line {line} is not a valid JSON object; mend or remove it"
            ),
            _ => {
                window.next_line()?;
                skip(line)?
            }
        };

        patches = 0;
        if !goes_on {
            return Ok(());
        }
    }
}

#[inline]
fn is_separator(byte: u8) -> bool {
    byte == b',' || byte.is_ascii_whitespace()
}

/// Python writes `NaN` and `Infinity`, and people a comma before `}`. If one caused the error,
/// blanks it.
fn mend(text: &mut [u8], error: &serde_json::Error) -> bool {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let line_start: usize = lines
        .take(error.line().saturating_sub(1))
        .map(<[u8]>::len)
        .sum();
    let at = (line_start + error.column()).saturating_sub(1);

    if let Some((before, [b'}', ..])) = text.split_at_mut_checked(at)
        && let Some(comma @ b',') = before.iter_mut().rfind(|byte| !byte.is_ascii_whitespace())
    {
        *comma = b' ';
        return true;
    }

    // The parser stumbles only after the minus sign.
    let words = [
        (at.saturating_sub(1), &b"-Infinity"[..]),
        (at, b"Infinity"),
        (at, b"NaN"),
    ];
    for (start, word) in words {
        if let Some(found) = text.get_mut(start..start + word.len())
            && found == word
        {
            // An empty string, padded so that nothing has to move.
            found.fill(b' ');
            found[..2].copy_from_slice(b"\"\"");
            return true;
        }
    }
    false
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

        let known = self.inner.iter().position(|(own, _)| own == key);
        let place = known.unwrap_or_else(|| {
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
        let cell = cell_of(raw);
        for &slot in &self.wanted.slots {
            self.found[slot] = Some(cell.clone());
        }

        // A field may be picked both whole and for what is inside it.
        if !self.wanted.inner.is_empty() {
            serde_json::Deserializer::from_str(raw)
                .deserialize_any(self)
                .map_err(de::Error::custom)?;
        }
        Ok(())
    }
}

/// A JSON value as a trimmed cell. Only a string with an escape is copied.
#[inline]
fn cell_of(raw: &str) -> Cow<'_, [u8]> {
    match raw.as_bytes() {
        b"null" => Cow::Borrowed(b""),
        [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => inner.trim_ascii().into(),
        [b'"', ..] => {
            let text: String = serde_json::from_str(raw).unwrap_or(raw.into());
            Cow::Owned(text.trim().into())
        }
        other => other.into(),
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
