//! Putting a run's shards together again, without simulating.

use super::command::Command;
use crate::error::{Error, ErrorKind, Result, bail};
use crate::findings::Findings;
use crate::findings::inputs::Inputs;
use crate::scenario::Scenario;
use crate::scenario::grid::Grid;
use crate::scenario::keys::run;
use crate::scenario::parse::{self, Shard};
use crate::text;
use serde_json::{Map, Value as Json};

/// Missing shards beyond these are only counted.
const MOST_NAMED: usize = 8;

/// One saved slice of a run.
struct SavedShard {
    file: String,
    shard: Shard,
    /// Its scenario lacks the key `shard`.
    findings: Findings,
}

/// One whole run from saved findings, each with the name of its file: a whole run already, or all
/// its shards.
pub fn merge(mut saved: Vec<(String, Findings)>) -> Result<Findings> {
    if let [(_, only)] = &mut saved[..]
        && run_keys(only).is_none_or(|keys| !keys.contains_key(run::SHARD.name))
    {
        return Ok(saved.remove(0).1);
    }
    join(saved).map_err(|error| error.of_kind(ErrorKind::InvalidFile))
}

fn join(saved: Vec<(String, Findings)>) -> Result<Findings> {
    let mut shards = saved
        .into_iter()
        .map(SavedShard::new)
        .collect::<Result<Vec<_>>>()?;
    shards.sort_by_key(|saved| saved.shard);
    check_alike(&shards)?;
    check_complete(&shards)?;

    let first = &shards[0];
    let command = Command::named(&first.findings.command);
    let Some((command, rejoin)) =
        command.and_then(|command| Some((command, command.study().rejoin?)))
    else {
        let name = text::excerpt(&first.findings.command);
        bail!(
            "{}: the results of `{name}` do not come in shards",
            first.file
        );
    };
    let grid = first.whole_grid(command)?;

    let tables: Vec<_> = shards.iter().map(|saved| &saved.findings.table).collect();
    let rows: usize = tables.iter().map(|table| table.len()).sum();
    let wanted = grid.whole_len();
    if rows != wanted {
        bail!(
            "the shards hold {rows} rows of the scenario's {wanted}; use the files as they were \
             saved"
        );
    }

    let mut whole = rejoin(&grid, &tables)?;
    whole.version.clone_from(&first.findings.version);
    // The recorded scenario names every key; a shard's own command names only those that the user
    // gave.
    let flag = format!(" --{} {}", run::SHARD.name, first.shard);
    whole.reproduce = first.findings.reproduce.replace(&flag, "");
    inherit_from_all(&mut whole, &grid, shards);
    Ok(whole)
}

fn run_keys(findings: &mut Findings) -> Option<&mut Map<String, Json>> {
    findings
        .scenario
        .get_mut(&run::SHARD.section.to_string())?
        .as_object_mut()
}

impl SavedShard {
    fn new((file, mut findings): (String, Findings)) -> Result<Self> {
        let shard = run_keys(&mut findings).and_then(|keys| keys.shift_remove(run::SHARD.name));
        let Some(shard) = shard.and_then(|shard| parse::shard(shard.as_str()?).ok()) else {
            bail!(
                "{file} is a whole run, not a shard; give it alone, or give the shards of one run"
            );
        };
        Ok(Self {
            file,
            shard,
            findings,
        })
    }

    fn whole_grid(&self, command: Command) -> Result<Grid> {
        let toml = toml::to_string(&self.findings.scenario)
            .map_err(|error| Error::new(format!("a shard's scenario is damaged: {error}")))?;
        command.grid(&Scenario::from_toml(&toml)?).map_err(|error| {
            let advice = "joining shards needs any history file at the path where they found it";
            Error::new(format!("{}: its {error} ({advice})", self.file))
        })
    }

    /// The first thing that shows another to be of a different run.
    fn difference(&self, other: &Self) -> Option<String> {
        if self.findings.command != other.findings.command {
            return Some("the command".into());
        } else if self.findings.version != other.findings.version {
            return Some("the version of retrylab".into());
        } else if self.shard.count != other.shard.count {
            return Some("the number of shards".into());
        }

        let scenarios = [&self.findings.scenario, &other.findings.scenario];
        let section = first_unlike(scenarios)?;
        let none = Map::new();
        let tables =
            scenarios.map(|all| all.get(section).and_then(Json::as_object).unwrap_or(&none));
        Some(text::excerpt(first_unlike(tables).unwrap_or(section)))
    }
}

/// The first name under which two tables differ.
fn first_unlike([ours, theirs]: [&Map<String, Json>; 2]) -> Option<&String> {
    ours.keys()
        .chain(theirs.keys())
        .find(|name| ours.get(*name) != theirs.get(*name))
}

/// The shards are in order.
fn check_alike(shards: &[SavedShard]) -> Result<()> {
    for (one, next) in shards.iter().zip(&shards[1..]) {
        let both = format!("{} and {}", one.file, next.file);
        if let Some(difference) = one.difference(next) {
            bail!(
                "{both} are shards of different runs: they differ in {difference}; give the \
                 shards of one run"
            );
        }
        if one.shard == next.shard {
            bail!("{both} are both shard {}; give each shard once", one.shard);
        }
    }
    Ok(())
}

fn check_complete(shards: &[SavedShard]) -> Result<()> {
    let count = shards[0].shard.count;
    let all = (1..=count).map(|index| Shard { index, count });
    let missing = all.filter(|shard| {
        shards
            .binary_search_by_key(shard, |saved| saved.shard)
            .is_err()
    });
    let mut named: Vec<_> = missing
        .take(MOST_NAMED)
        .map(|shard| shard.to_string())
        .collect();

    let unnamed = count - (shards.len() + named.len()) as u64;
    named.extend((unnamed > 0).then(|| format!("{unnamed} more")));
    match &named[..] {
        [] => Ok(()),
        [only] => {
            bail!("shard {only} is missing; run it with --shard {only}, and give every shard")
        }
        _ => bail!(
            "shards {} are missing; give every shard",
            text::list(named, "and")
        ),
    }
}

fn inherit_from_all(whole: &mut Findings, grid: &Grid, shards: Vec<SavedShard>) {
    let all_inputs = Inputs::of(grid, &Vec::from_iter(grid.range()));
    let mut first_row = 0;
    for SavedShard { findings, .. } in shards {
        let rows = first_row..first_row + findings.table.len();
        first_row = rows.end;
        if rows.is_empty() {
            continue;
        }

        // A shard could not name the inputs that vary only between shards.
        let own_inputs = Inputs::of(grid, &Vec::from_iter(rows.clone()));
        let named: Vec<_> = own_inputs.varying().map(|input| input.slot).collect();
        inherit(whole, findings, &all_inputs.describe(rows.start, &named));
    }
}

/// Keeps what only a simulation could tell, and so does not follow from the rows. `unnamed` says
/// which of all the rows it is about.
fn inherit(whole: &mut Findings, shard: Findings, unnamed: &str) {
    for mut chart in shard.charts {
        if whole.charts.iter().all(|known| known.name != chart.name) {
            if !unnamed.is_empty() {
                chart.subtitle += &format!(" At {unnamed}.");
            }
            whole.charts.push(chart);
        }
    }

    for (name, figure) in shard.summary {
        whole.summary.entry(name).or_insert(figure);
    }

    for mut table in shard.extra_tables {
        let subject = table.title.split(" at ").next().unwrap_or_default();
        if whole
            .extra_tables
            .iter()
            .all(|known| !known.title.starts_with(subject))
        {
            if !unnamed.is_empty() {
                table.title += &format!(", at {unnamed}");
            }
            whole.extra_tables.push(table);
        }
    }
}
