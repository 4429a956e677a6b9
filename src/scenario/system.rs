//! The shape of a system: its services, and which calls which.

use super::key::{Scope, plain_name};
use crate::error::{Error, ErrorKind, Result, bail};
use crate::model::fleet::{MOST_DEPENDENCIES, MOST_SERVICES};
use crate::text;
use std::collections::BTreeSet;
use std::sync::Mutex;

/// What stands for the clients outside, in the name of their call.
pub const OUTSIDE: &str = "outside";
const LONGEST_NAME: usize = 64;

/// Empty, if the scenario is no system.
#[derive(Debug, Clone, Default)]
pub struct SystemShape {
    /// Each stands before those that it calls.
    pub services: Vec<&'static str>,
    /// In the order of the file.
    pub calls: Vec<Route>,
}

#[derive(Debug, Clone, Copy)]
pub struct Route {
    pub name: &'static str,
    /// `None` for the clients outside.
    pub from: Option<usize>,
    pub to: usize,
}

/// A name, with its file and line.
pub struct Mention {
    pub name: String,
    pub place: String,
}

pub struct WrittenCall {
    pub from: Option<Mention>,
    pub to: Mention,
}

impl SystemShape {
    /// `place` is where the first of them stands.
    pub fn new(services: &[Mention], calls: &[WrittenCall], place: &str) -> Result<Self> {
        if services.len() > MOST_SERVICES || calls.len() > MOST_DEPENDENCIES {
            bail!(
                TooLarge,
                "{place}: a system has at most {MOST_SERVICES} services and {MOST_DEPENDENCIES} calls"
            );
        }
        check_names(services)?;

        let find = |mention: &Mention| find(services, mention);
        let ends = |call: &'_ WrittenCall| {
            Ok((call.from.as_ref().map(find).transpose()?, find(&call.to)?))
        };
        let ends: Vec<_> = calls.iter().map(ends).collect::<Result<_>>()?;
        let order = callers_first(services, &ends, place)?;

        let rank = |service| {
            order
                .iter()
                .position(|&own| own == service)
                .expect("all are there")
        };
        let route = |(index, &(from, to)): (usize, &(Option<usize>, usize))| {
            let caller = from.map_or(OUTSIDE, |from| &services[from].name);
            let mut name = format!("{caller}.{}", services[to].name);
            let twins = |among: &[_]| among.iter().filter(|&&own| own == (from, to)).count();
            if twins(&ends) > 1 {
                name += &format!(".{}", twins(&ends[..=index]));
            }
            Route {
                name: interned(&name),
                from: from.map(rank),
                to: rank(to),
            }
        };
        Ok(Self {
            services: order
                .iter()
                .map(|&own| interned(&services[own].name))
                .collect(),
            calls: ends.iter().enumerate().map(route).collect(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.services.is_empty()
    }

    pub fn service_scopes(&self) -> impl Iterator<Item = Scope> + Clone {
        let services = self.services.iter().enumerate();
        services.map(|(index, name)| Scope::Service(index, name))
    }

    pub fn call_scopes(&self) -> impl Iterator<Item = Scope> + Clone {
        let calls = self.calls.iter().enumerate();
        calls.map(|(index, route)| Scope::Call(index, route.name))
    }

    pub fn scopes(&self) -> impl Iterator<Item = Scope> + Clone {
        self.service_scopes().chain(self.call_scopes())
    }
}

/// A name becomes part of columns and of `--set`.
fn check_names(services: &[Mention]) -> Result<()> {
    let mut seen = BTreeSet::new();
    for Mention { name, place } in services {
        let is_plain = name.starts_with(char::is_alphanumeric)
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "_- ".contains(c))
            && name.chars().count() <= LONGEST_NAME;
        let problem = match plain_name(name) {
            _ if !is_plain => {
                format!("is no name: use up to {LONGEST_NAME} letters, digits, _ and -")
            }
            plain if plain == OUTSIDE => "stands for the clients outside; pick another name".into(),
            plain if !seen.insert(plain.clone()) => "is given twice; keep one".into(),
            _ => continue,
        };
        bail!(
            InvalidFile,
            "{place}: the service `{}` {problem}",
            text::excerpt(name)
        );
    }
    Ok(())
}

fn find(services: &[Mention], Mention { name, place }: &Mention) -> Result<usize> {
    let mut names = services.iter().map(|own| &own.name);
    let guess = text::nearest(name, names.clone());
    names
        .position(|own| plain_name(own) == plain_name(name))
        .ok_or_else(|| {
            let name = text::excerpt(name);
            let remedy = match guess {
                _ if plain_name(&name) == OUTSIDE => {
                    "for the clients outside, leave `from` out".into()
                }
                Some(near) => format!("did you mean {near}?"),
                None => format!("add [services.{name}]"),
            };
            Error::new(format!("{place}: unknown service {name}; {remedy}"))
                .of_kind(ErrorKind::InvalidFile)
        })
}

/// The services from the one that the outside calls, each after all its callers.
fn callers_first(
    services: &[Mention],
    calls: &[(Option<usize>, usize)],
    place: &str,
) -> Result<Vec<usize>> {
    let from_outside: Vec<_> = calls.iter().filter(|call| call.0.is_none()).collect();
    let [&(_, entry)] = from_outside[..] else {
        bail!(
            InvalidFile,
            "{place}: exactly one [[call]] has no `from`, and is that of the clients outside; here {} have none",
            from_outside.len()
        );
    };

    let mut order = Vec::new();
    descend(entry, calls, &mut Vec::new(), &mut order).map_err(|cycle| {
        let names: Vec<_> = cycle
            .iter()
            .map(|&own| services[own].name.as_str())
            .collect();
        let problem = format!(
            "the calls go in a cycle, {}; remove one of them",
            names.join(" → ")
        );
        Error::new(problem)
            .of_kind(ErrorKind::InvalidFile)
            .at(&services[cycle[0]].place)
    })?;

    if let Some(idle) = (0..services.len()).find(|own| !order.contains(own)) {
        let Mention { name, place } = &services[idle];
        bail!(
            InvalidFile,
            "{place}: no request reaches {name}; add a [[call]] to it, or remove it"
        );
    }
    order.reverse();
    Ok(order)
}

/// Adds a service to `done` after all that it calls. The error is a cycle.
fn descend(
    service: usize,
    calls: &[(Option<usize>, usize)],
    path: &mut Vec<usize>,
    done: &mut Vec<usize>,
) -> Result<(), Vec<usize>> {
    if let Some(start) = path.iter().position(|&own| own == service) {
        return Err([&path[start..], &[service]].concat());
    } else if done.contains(&service) {
        return Ok(());
    }

    path.push(service);
    for &(_, callee) in calls.iter().rev().filter(|call| call.0 == Some(service)) {
        descend(callee, calls, path, done)?;
    }
    path.pop();
    done.push(service);
    Ok(())
}

/// Each name is kept once and for good, so that a [`Scope`] can be copied.
fn interned(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().expect("no holder panics");
    let kept = names
        .get(name)
        .copied()
        .unwrap_or_else(|| name.to_owned().leak());
    names.insert(kept);
    kept
}
