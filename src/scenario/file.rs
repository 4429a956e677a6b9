//! Reading a scenario from TOML.

use super::key::{Scope, Section, plain_name};
use super::{Entry, Origin, Scenario, keys};
use crate::error::{Error, Result, bail};
use crate::text;
use std::io::Read;
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const LARGEST_FILE: usize = 1 << 20;
const MOST_TIERS: usize = 16;

impl Scenario {
    /// Reads a scenario file of up to 1 MiB. Paths in it are relative to its folder.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        std::fs::File::open(path)
            .and_then(|file| file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| {
                Error::new(format!(
                    "cannot read the scenario {}: {error}",
                    path.display()
                ))
            })?;
        if bytes.len() > LARGEST_FILE {
            bail!(
                "{} is over 1 MiB, the limit for a scenario; write long lists as ranges",
                path.display()
            );
        }
        let entries = Reader::new(
            &encoding_rs::UTF_8.decode(&bytes).0,
            &path.display().to_string(),
        )
        .entries()?;
        Ok(Self {
            entries,
            folder: path.parent().unwrap_or(path).into(),
        })
    }

    /// Reads the text of a scenario file.
    pub fn from_toml(text: &str) -> Result<Self> {
        Ok(Self {
            entries: Reader::new(text, "scenario").entries()?,
            ..Self::default()
        })
    }
}

struct Reader<'a> {
    text: &'a str,
    file: &'a str,
    entries: Vec<Entry>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, file: &'a str) -> Self {
        Self {
            text,
            file,
            entries: Vec::new(),
        }
    }

    fn entries(mut self) -> Result<Vec<Entry>> {
        let document = DeTable::parse(self.text).map_err(|error| self.syntax_error(&error))?;
        for (name, value) in document.get_ref() {
            let (place, name) = (self.place(name.span().start), plain_name(name.get_ref()));
            match (name.as_str(), value.get_ref()) {
                ("tier", DeValue::Array(tiers)) if tiers.len() <= MOST_TIERS => {
                    for (index, tier) in tiers.iter().enumerate() {
                        let Some(table) = tier.get_ref().as_table() else {
                            bail!("{place}: write each tier as a [[tier]] table")
                        };
                        self.table(table, Section::Policy, Scope::Tier(index))?;
                        if table.is_empty() {
                            bail!(
                                "{place}: [[tier]] number {} is empty; give it a key, such as attempts",
                                index + 1
                            );
                        }
                    }
                }
                ("tier", _) => {
                    bail!("{place}: write each tier as a [[tier]] table, {MOST_TIERS} at most")
                }
                ("fallback", DeValue::Table(table)) => {
                    self.table(table, Section::Service, Scope::Fallback)?
                }
                (_, DeValue::Table(table)) => self.table(
                    table,
                    section(&name).map_err(|error| error.at(place))?,
                    Scope::Main,
                )?,
                (_, value) => {
                    return Err(misplaced(&name, &items(value).unwrap_or_default()).at(place));
                }
            }
        }
        Ok(self.entries)
    }

    fn table(&mut self, table: &DeTable, section: Section, scope: Scope) -> Result<()> {
        for (name, value) in table {
            let (place, name) = (self.place(name.span().start), plain_name(name.get_ref()));
            let Some(items) = items(value.get_ref()) else {
                bail!(
                    "{place}: {} takes a value or a list of values, not a table",
                    text::excerpt(&name)
                );
            };
            if !keys::all().any(|key| key.section == section && key.name == name) {
                return Err(misplaced(&name, &items).at(place));
            }
            let same_table = |origin: &Origin| matches!(origin, Origin::File { section: s, scope: c, .. } if (*s, *c) == (section, scope));
            if self
                .entries
                .iter()
                .any(|entry| entry.name == name && same_table(&entry.origin))
            {
                bail!("{place}: {name} is given twice; keep one");
            }
            self.entries.push(Entry {
                name,
                items,
                origin: Origin::File {
                    place,
                    section,
                    scope,
                },
            });
        }
        Ok(())
    }

    fn line_at(&self, offset: usize) -> usize {
        self.text
            .bytes()
            .take(offset)
            .filter(|&byte| byte == b'\n')
            .count()
    }

    fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.file, self.line_at(offset) + 1)
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let offset = error.span().map_or(0, |span| span.start);
        let line = self
            .text
            .lines()
            .nth(self.line_at(offset))
            .unwrap_or_default();
        let advice = "in TOML a value with a unit, a range or a word goes in straight quotes, as in base_delay = \"500ms\"";
        let advice = if line.contains('=') && !error.message().contains("duplicate") {
            format!("; {advice}")
        } else {
            String::new()
        };
        Error::new(format!(
            "`{}`: {}{advice}",
            text::excerpt(line.trim()),
            error.message()
        ))
        .at(self.place(offset))
    }
}

fn section(name: &str) -> Result<Section> {
    if let Some(section) = keys::all()
        .map(|key| key.section)
        .find(|section| section.name() == name)
    {
        return Ok(section);
    }
    let mut known: Vec<_> = keys::all()
        .map(|key| key.section.name())
        .chain(["fallback".into(), "tier".into()])
        .collect();
    known.dedup();
    match text::nearest(name, &known) {
        Some(near) => bail!(
            "unknown section [{}]; did you mean [{near}]?",
            text::excerpt(name)
        ),
        None => bail!(
            "unknown section [{}]; the sections are {}",
            text::excerpt(name),
            text::list(known, "and")
        ),
    }
}

/// The error for a key that does not belong where it stands.
fn misplaced(name: &str, items: &[String]) -> Error {
    match keys::all().find(|key| key.name == name) {
        Some(key) => Error::new(format!(
            "{name} belongs under [{}]; move it there",
            key.section.name()
        )),
        None => super::bind::unknown_key(name, items, keys::all().map(|key| key.name.to_owned())),
    }
}

/// A value as the text that its flag would take, or an array as one text for each item.
fn items(value: &DeValue) -> Option<Vec<String>> {
    let single = |value: &DeValue| match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(integer) => Some(
            i128::from_str_radix(integer.as_str(), integer.radix())
                .map_or_else(|_| integer.to_string(), |value| value.to_string()),
        ),
        DeValue::Float(float) => Some(float.as_str().into()),
        DeValue::Boolean(flag) => Some(flag.to_string()),
        DeValue::Datetime(time) => Some(time.to_string()),
        DeValue::Array(_) | DeValue::Table(_) => None,
    };
    match value {
        DeValue::Array(array) => array.iter().map(Spanned::get_ref).map(single).collect(),
        _ => Some(vec![single(value)?]),
    }
}
