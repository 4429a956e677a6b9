//! Reading a scenario from TOML.

use super::given::{Origin, Scenario, Setting};
use super::key::{Scope, Section, Slot, plain_name};
use super::keys;
use crate::error::{Error, ErrorKind, Result, bail};
use crate::files::{Files, unreadable};
use crate::model::fleet::MOST_TIERS;
use crate::text;
use std::io::Read;
use std::path::Path;
use strum::IntoEnumIterator;
use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue};

const LARGEST_FILE: u64 = 1 << 20;

impl Scenario {
    /// Reads a scenario file of up to 1 MiB. Paths in it are relative to its folder.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();

        let mut bytes = Vec::new();
        let read = Files::default().open(path).and_then(|file| {
            file.bytes
                .take(LARGEST_FILE + 1)
                .read_to_end(&mut bytes)
                .map_err(unreadable)
        });
        let size =
            read.map_err(|error| error.at(format_args!("cannot read the scenario {name}")))?;
        if size as u64 > LARGEST_FILE {
            bail!(
                TooLarge,
                "{name} is over 1 MiB, the limit for a scenario; write long lists as ranges"
            );
        }

        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Ok(Self {
            settings: TomlReader::read(&text, &name)?,
            folder: path.parent().unwrap_or(path).into(),
            files: Files::default(),
        })
    }

    /// Reads the text of a scenario file.
    pub fn from_toml(text: &str) -> Result<Self> {
        Ok(Self {
            settings: TomlReader::read(text, "scenario")?,
            ..Self::default()
        })
    }
}

struct TomlReader<'a> {
    text: &'a str,
    file: &'a str,
    settings: Vec<Setting>,
}

impl<'a> TomlReader<'a> {
    fn read(text: &'a str, file: &'a str) -> Result<Vec<Setting>> {
        let mut reader = Self {
            text,
            file,
            settings: Vec::new(),
        };
        let document = DeTable::parse(text).map_err(|error| reader.syntax_error(&error))?;

        for (name, value) in document.get_ref() {
            let place = reader.place(name.span().start);
            let name = plain_name(name.get_ref());
            match (name.as_str(), value.get_ref()) {
                ("tier", DeValue::Array(tiers)) if tiers.len() <= MOST_TIERS => {
                    reader.tiers(tiers, &place)?
                }
                ("tier", _) => {
                    bail!(
                        InvalidFile,
                        "{place}: write each tier as a [[tier]] table, {MOST_TIERS} at most"
                    )
                }
                ("fallback", DeValue::Table(table)) => {
                    reader.table(table, Section::Service, Scope::Fallback)?
                }
                (_, DeValue::Table(table)) => {
                    let section = section(&name).map_err(|error| error.at(place))?;
                    reader.table(table, section, Scope::Main)?;
                }
                (_, value) => {
                    return Err(misplaced(&name, &items(value).unwrap_or_default()).at(place));
                }
            }
        }
        Ok(reader.settings)
    }

    fn tiers(&mut self, tiers: &DeArray, place: &str) -> Result<()> {
        for (index, tier) in tiers.iter().enumerate() {
            let Some(table) = tier.get_ref().as_table() else {
                bail!(InvalidFile, "{place}: write each tier as a [[tier]] table")
            };
            if table.is_empty() {
                let number = index + 1;
                bail!(
                    InvalidFile,
                    "{place}: [[tier]] number {number} is empty; give it a key, such as attempts"
                );
            }
            self.table(table, Section::Policy, Scope::Tier(index))?;
        }
        Ok(())
    }

    fn table(&mut self, table: &DeTable, section: Section, scope: Scope) -> Result<()> {
        for (name, value) in table {
            let place = self.place(name.span().start);
            let name = plain_name(name.get_ref());
            let Some(items) = items(value.get_ref()) else {
                let name = text::excerpt(&name);
                bail!(
                    InvalidFile,
                    "{place}: {name} takes a value or a list of values, not a table"
                );
            };
            let Some(key) = keys::named(&name).find(|key| key.section == section) else {
                return Err(misplaced(&name, &items).at(place));
            };

            let slot = Slot { scope, key };
            if self.has(slot) {
                bail!(InvalidFile, "{place}: {name} is given twice; keep one");
            }
            let origin = Origin::File { slot, place };
            self.settings.push(Setting { items, origin });
        }
        Ok(())
    }

    fn has(&self, wanted: Slot) -> bool {
        let mut origins = self.settings.iter().map(|setting| &setting.origin);
        origins.any(|origin| matches!(origin, Origin::File { slot, .. } if *slot == wanted))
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

        let mut problem = format!("`{}`: {}", text::excerpt(line.trim()), error.message());
        if line.contains('=') && !error.message().contains("duplicate") {
            problem += "; in TOML a value with a unit, a range or a word goes in straight quotes, \
                        as in base_delay = \"500ms\"";
        }
        Error::new(problem)
            .of_kind(ErrorKind::InvalidFile)
            .at(self.place(offset))
    }
}

fn section(name: &str) -> Result<Section> {
    if let Some(section) = Section::iter().find(|section| section.to_string() == name) {
        return Ok(section);
    }

    let sections = Section::iter().map(|section| section.to_string());
    let known: Vec<_> = sections.chain(["fallback".into(), "tier".into()]).collect();
    let remedy = match text::nearest(name, &known) {
        Some(near) => format!("did you mean [{near}]?"),
        None => format!("the sections are {}", text::list(&known, "and")),
    };
    bail!(
        UnknownKey,
        "unknown section [{}]; {remedy}",
        text::excerpt(name)
    )
}

/// The error for a key that does not belong where it stands.
fn misplaced(name: &str, items: &[String]) -> Error {
    let Some(key) = keys::named(name).next() else {
        return keys::unknown(name, items, keys::all().map(|key| key.name.to_owned()));
    };
    let problem = format!("{name} belongs under [{}]; move it there", key.section);
    Error::new(problem)
        .of_kind(ErrorKind::InvalidFile)
        .about(name)
}

/// A value as the text that its flag would take, or an array as one text for each item.
fn items(value: &DeValue) -> Option<Vec<String>> {
    match value.as_array() {
        Some(array) => array.iter().map(Spanned::get_ref).map(item).collect(),
        None => Some(vec![item(value)?]),
    }
}

fn item(value: &DeValue) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(integer) => {
            let value = i128::from_str_radix(integer.as_str(), integer.radix());
            Some(value.map_or_else(|_| integer.to_string(), |value| value.to_string()))
        }
        DeValue::Float(float) => Some(float.as_str().into()),
        DeValue::Boolean(flag) => Some(flag.to_string()),
        DeValue::Datetime(time) => Some(time.to_string()),
        DeValue::Array(_) | DeValue::Table(_) => None,
    }
}
