//! Reading a scenario from TOML.

use super::given::{Origin, Scenario, Setting};
use super::key::{AnyKey, Scope, Section, Slot, plain_name};
use super::keys::{self, call};
use super::system::{Mention, SystemShape, WrittenCall};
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
const SYSTEM_FORM: &str =
    "a system has a [services.NAME] table for each service, and a [[call]] table for each call";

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
            folder: path.parent().unwrap_or(path).into(),
            ..TomlReader::read(&text, &name)?
        })
    }

    /// Reads the text of a scenario file.
    pub fn from_toml(text: &str) -> Result<Self> {
        TomlReader::read(text, "scenario")
    }
}

struct TomlReader<'a> {
    text: &'a str,
    file: &'a str,
    settings: Vec<Setting>,
}

impl<'a> TomlReader<'a> {
    fn read(text: &'a str, file: &'a str) -> Result<Scenario> {
        let mut reader = Self {
            text,
            file,
            settings: Vec::new(),
        };
        let document = DeTable::parse(text).map_err(|error| reader.syntax_error(&error))?;

        let mut services = None;
        let mut calls = None;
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
                ("fallback", DeValue::Table(table)) => reader.layer(table, Scope::Fallback)?,
                ("services", _) if services.is_none() => services = Some((value.get_ref(), place)),
                ("call", _) if calls.is_none() => calls = Some((value.get_ref(), place)),
                (_, DeValue::Table(table)) => {
                    let section = section(&name).map_err(|error| error.at(place))?;
                    let keys = keys::all().filter(|key| key.section == section);
                    reader.table(table, &Vec::from_iter(keys), Scope::Main)?;
                }
                (_, value) => {
                    return Err(misplaced(&name, &items(value).unwrap_or_default()).at(place));
                }
            }
        }

        let system = match (services, calls) {
            (None, None) => SystemShape::default(),
            (Some((DeValue::Table(services), place)), Some((DeValue::Array(calls), _))) => {
                reader.system(services, calls, &place)?
            }
            (Some((DeValue::Table(_), _)), Some((_, place)))
            | (Some((_, place)), _)
            | (_, Some((_, place))) => {
                bail!(InvalidFile, "{place}: {SYSTEM_FORM}")
            }
        };
        Ok(Scenario {
            settings: reader.settings,
            system,
            ..Scenario::default()
        })
    }

    fn system(&mut self, services: &DeTable, calls: &DeArray, place: &str) -> Result<SystemShape> {
        let service_tables = self.tables(services.values())?;
        let call_tables = self.tables(calls.iter())?;

        let mention = |name: &Spanned<_>| Mention {
            name: format!("{}", name.get_ref()),
            place: self.place(name.span().start),
        };
        let names: Vec<_> = services.keys().map(mention).collect();
        let ends = |(call, table): (&Spanned<DeValue>, &&DeTable)| {
            let Some(to) = self.end_of_call(table, &call::TO)? else {
                let place = self.place(call.span().start);
                bail!(
                    MissingKey,
                    "{place}: this [[call]] needs `to`, the name of a service"
                );
            };
            Ok(WrittenCall {
                from: self.end_of_call(table, &call::FROM)?,
                to,
            })
        };
        let ends: Vec<_> = calls
            .iter()
            .zip(&call_tables)
            .map(ends)
            .collect::<Result<_>>()?;
        let system = SystemShape::new(&names, &ends, place)?;

        for (scope, name) in system.service_scopes().zip(&system.services) {
            let own = names.iter().position(|own| own.name == *name);
            self.layer(service_tables[own.expect("it came from there")], scope)?;
        }
        for (scope, table) in system.call_scopes().zip(call_tables) {
            self.layer(table, scope)?;
        }
        Ok(system)
    }

    fn tables<'d, 'i: 'd>(
        &self,
        values: impl Iterator<Item = &'d Spanned<DeValue<'i>>>,
    ) -> Result<Vec<&'d DeTable<'i>>> {
        let table = |value: &'d Spanned<DeValue<'i>>| match value.get_ref().as_table() {
            Some(table) => Ok(table),
            None => bail!(
                InvalidFile,
                "{}: {SYSTEM_FORM}",
                self.place(value.span().start)
            ),
        };
        values.map(table).collect()
    }

    fn end_of_call(&self, table: &DeTable, key: &AnyKey) -> Result<Option<Mention>> {
        let mut found = table
            .iter()
            .filter(|(name, _)| plain_name(name.get_ref()) == key.name);
        let Some((name, value)) = found.next() else {
            return Ok(None);
        };

        let place = self.place(name.span().start);
        match item(value.get_ref()).filter(|_| found.next().is_none()) {
            Some(name) => Ok(Some(Mention { name, place })),
            None => bail!(
                InvalidFile,
                "{place}: {} takes the name of one service",
                key.name
            ),
        }
    }

    fn layer(&mut self, table: &DeTable, scope: Scope) -> Result<()> {
        self.table(table, &Vec::from_iter(keys::of_table(scope)), scope)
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
            self.layer(table, Scope::Tier(index))?;
        }
        Ok(())
    }

    fn table(&mut self, table: &DeTable, keys: &[&'static AnyKey], scope: Scope) -> Result<()> {
        for (name, value) in table {
            let place = self.place(name.span().start);
            let name = plain_name(name.get_ref());
            if matches!(scope, Scope::Call(..))
                && [call::FROM.name, call::TO.name].contains(&name.as_str())
            {
                continue;
            }
            let Some(items) = items(value.get_ref()) else {
                let name = text::excerpt(&name);
                bail!(
                    InvalidFile,
                    "{place}: {name} takes a value or a list of values, not a table"
                );
            };
            let Some(&key) = keys.iter().find(|key| key.name == name) else {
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
    let known: Vec<_> = sections
        .chain(["fallback", "tier", "services"].map(String::from))
        .collect();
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
    let problem = match key.section {
        Section::Call => format!("{name} belongs under a [[call]] of a system; move it there"),
        section => format!("{name} belongs under [{section}]; move it there"),
    };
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
