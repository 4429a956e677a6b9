//! Putting a run's shards together again, without simulating.

use super::Command;
use crate::error::{Error, Result, bail};
use crate::findings::Findings;
use crate::findings::table::Table;
use crate::scenario::grid::Grid;
use crate::scenario::keys::run;
use crate::scenario::{Scenario, units};
use crate::text;
use serde_json::{Map, Value as Json};

impl Command {
    /// The command with this name.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|command| command.study().uses.command == name)
    }
}

/// One saved slice of a run.
struct Shard {
    file: String,
    /// Which of how many, counted from 1.
    place: (u64, u64),
    /// Its scenario lacks the key `shard`.
    findings: Findings,
}

/// One whole run from saved findings, each with the name of its file: a whole run already, or all its shards.
pub(crate) fn merge(mut saved: Vec<(String, Findings)>) -> Result<Findings> {
    let is_shard = |findings: &Findings| {
        findings
            .scenario
            .get("run")
            .is_some_and(|keys| keys.get(run::SHARD.name).is_some())
    };
    if matches!(&saved[..], [(_, only)] if !is_shard(only)) {
        return Ok(saved.remove(0).1);
    }
    let mut shards = saved
        .into_iter()
        .map(Shard::new)
        .collect::<Result<Vec<_>>>()?;
    shards.sort_by_key(|shard| shard.place);
    check_set(&shards)?;
    let first = &shards[0];
    let study = Command::named(&first.findings.command).map(Command::study);
    let Some((uses, explain)) = study.and_then(|study| Some((&study.uses, study.explain?))) else {
        bail!(
            "{}: the results of `{}` do not come in shards",
            first.file,
            text::excerpt(&first.findings.command)
        );
    };
    let grid = scenario(&first.findings.scenario)?
        .grid(uses)
        .map_err(|error| {
            let advice = "joining shards needs any history file at the path where they found it";
            Error::new(format!("{}: its {error} ({advice})", first.file))
        })?;
    let mut whole = explain(&grid, joined(&shards, &grid)?)?;
    whole.version.clone_from(&first.findings.version);
    whole.reproduce = without_shard(&first.findings.reproduce, first.place);
    let mut first_row = 0;
    for shard in shards {
        let rows = shard.findings.table.len();
        inherit(&mut whole, shard.findings, first_row);
        first_row += rows;
    }
    Ok(whole)
}

impl Shard {
    fn new((file, mut findings): (String, Findings)) -> Result<Self> {
        let keys = findings
            .scenario
            .get_mut("run")
            .and_then(Json::as_object_mut);
        let shard = keys.and_then(|keys| keys.shift_remove(run::SHARD.name));
        let Some(place) = shard.and_then(|shard| units::shard(shard.as_str()?).ok()) else {
            bail!(
                "{file} is a whole run, not a shard; give it alone, or give the shards of one run"
            );
        };
        Ok(Self {
            file,
            place,
            findings,
        })
    }
}

/// The shards are in order.
fn check_set(shards: &[Shard]) -> Result<()> {
    for pair in shards.windows(2) {
        let (one, other, both) = (
            &pair[0],
            &pair[1],
            format!("{} and {}", pair[0].file, pair[1].file),
        );
        if let Some(difference) = difference(one, other) {
            bail!(
                "{both} are shards of different runs: they differ in {difference}; give the shards of one run"
            );
        }
        if one.place == other.place {
            bail!(
                "{both} are both shard {}/{}; give each shard once",
                one.place.0,
                one.place.1
            );
        }
    }
    let count = shards.first().map_or(1, |shard| shard.place.1);
    let is_missing = |index: &u64| {
        shards
            .binary_search_by_key(index, |shard| shard.place.0)
            .is_err()
    };
    let named: Vec<_> = (1..=count)
        .filter(is_missing)
        .take(8)
        .map(|index| format!("{index}/{count}"))
        .collect();
    let unnamed = count - (shards.len() + named.len()) as u64;
    let more = (unnamed > 0).then(|| format!("{unnamed} more"));
    match named.len() {
        0 => Ok(()),
        1 => bail!(
            "shard {0} is missing; run it with --shard {0}, and give every shard",
            named[0]
        ),
        _ => bail!(
            "shards {} are missing; give every shard",
            text::list(named.into_iter().chain(more), "and")
        ),
    }
}

fn difference(one: &Shard, other: &Shard) -> Option<String> {
    let (ours, theirs) = (&one.findings.scenario, &other.findings.scenario);
    if one.findings.command != other.findings.command {
        return Some("the command".into());
    }
    if one.findings.version != other.findings.version {
        return Some("the version of retrylab".into());
    }
    if one.place.1 != other.place.1 {
        return Some("the number of shards".into());
    }
    let section = ours
        .keys()
        .chain(theirs.keys())
        .find(|section| ours.get(*section) != theirs.get(*section))?;
    let [ours, theirs] = [ours, theirs].map(|tables| tables.get(section).unwrap_or(&Json::Null));
    let mut keys = [ours, theirs]
        .into_iter()
        .filter_map(Json::as_object)
        .flat_map(Map::keys);
    Some(text::excerpt(
        keys.find(|key| ours.get(key) != theirs.get(key))
            .unwrap_or(section),
    ))
}

fn scenario(tables: &Map<String, Json>) -> Result<Scenario> {
    Scenario::from_toml(
        &toml::to_string(tables)
            .map_err(|error| Error::new(format!("a shard's scenario is damaged: {error}")))?,
    )
}

fn joined(shards: &[Shard], grid: &Grid) -> Result<Table> {
    let names = |table: &Table| {
        table
            .columns()
            .iter()
            .map(|column| column.name.clone())
            .collect::<Vec<_>>()
    };
    let filled: Vec<_> = shards
        .iter()
        .filter(|shard| !shard.findings.table.is_empty())
        .collect();
    let tables: Vec<_> = filled.iter().map(|shard| &shard.findings.table).collect();
    let len = tables.iter().map(|table| table.len()).sum();
    if len != grid.whole_len() {
        bail!(
            "the shards hold {len} rows of the scenario's {}; use the files as they were saved",
            grid.whole_len()
        );
    }
    if let Some(odd) = filled
        .iter()
        .find(|shard| names(&shard.findings.table) != names(tables[0]))
    {
        bail!(
            "{} and {} have different columns; run every shard with one version",
            filled[0].file,
            odd.file
        );
    }
    let mut whole = Table::new("", len);
    for (index, column) in tables[0].columns().iter().enumerate() {
        let cells = tables.iter().flat_map(|table| {
            (0..table.len()).map(move |row| table.columns()[index].cell(row).clone())
        });
        whole.add(&column.name, &column.label, column.unit, column.role, cells);
    }
    Ok(whole)
}

/// The recorded scenario names every key; the shard's own command names only those that the user gave.
fn without_shard(command: &str, (index, count): (u64, u64)) -> String {
    command.replace(&format!(" --{} {index}/{count}", run::SHARD.name), "")
}

/// Keeps what only a simulation could tell, and so does not follow from the rows.
/// It is about one shard's rows, and could not name the inputs that vary only between shards.
fn inherit(whole: &mut Findings, shard: Findings, first_row: usize) {
    let named: Vec<_> = shard
        .table
        .varying_inputs()
        .map(|column| column.name.as_str())
        .collect();
    let unnamed = if shard.table.is_empty() {
        String::new()
    } else {
        whole.table.describe(first_row, &named)
    };
    let suffix = |words: String| {
        if unnamed.is_empty() {
            String::new()
        } else {
            words
        }
    };
    for mut chart in shard.charts {
        if whole.charts.iter().all(|known| known.name != chart.name) {
            chart.subtitle += &suffix(format!(" At {unnamed}."));
            whole.charts.push(chart);
        }
    }
    for (name, figure) in shard.summary {
        whole.summary.entry(name).or_insert(figure);
    }
    for mut table in shard.extra_tables {
        if whole
            .extra_tables
            .iter()
            .all(|known| !known.title.starts_with(&table.title))
        {
            table.title += &suffix(format!(", at {unnamed}"));
            whole.extra_tables.push(table);
        }
    }
}
