//! Every key, declared once, in a file for each section.

pub mod batch;
pub mod call;
pub mod evidence;
pub mod export;
pub mod fleet;
pub mod goal;
pub mod limit;
pub mod log;
pub mod policy;
pub mod replay;
pub mod run;
pub mod service;
pub mod task;

use super::key::{AnyKey, Key, REQUIRED, Scope};
use super::parse;
use super::typed::KeyType;
use super::value::Value;
use crate::error::{Error, ErrorKind};
use crate::text;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// Every key, in the order of the columns.
pub fn all() -> impl Iterator<Item = &'static AnyKey> {
    let sections = [
        service::ALL,
        limit::ALL,
        policy::ALL,
        task::ALL,
        batch::ALL,
        fleet::ALL,
        call::ALL,
        replay::ALL,
        export::ALL,
        log::ALL,
        evidence::ALL,
        goal::ALL,
        run::ALL,
    ];
    sections.into_iter().flatten().copied()
}

/// The keys of a table that repeats those of others.
pub fn of_table(scope: Scope) -> impl Iterator<Item = &'static AnyKey> + Clone {
    let lists = match scope {
        Scope::Main => vec![],
        Scope::Fallback => vec![service::ALL],
        Scope::Tier(_) => vec![policy::ALL, fleet::OF_DEFENCES, fleet::BUCKET],
        Scope::Service(..) => vec![
            service::CALLS,
            limit::ALL,
            fleet::OF_SERVER,
            fleet::OF_STATION,
        ],
        Scope::Call(..) => vec![
            call::SETTINGS,
            policy::ALL,
            fleet::HOLDERS,
            fleet::OF_DEFENCES,
            fleet::BUCKET,
        ],
    };
    lists.into_iter().flatten().copied()
}

/// The keys with this name, one at most in each section. It is for text from outside.
pub fn named(name: &str) -> impl Iterator<Item = &'static AnyKey> {
    all().filter(move |key| key.name == name)
}

/// A key's own default; nothing if it is required.
pub fn default_value(key: &AnyKey) -> &'static Value {
    static DEFAULTS: LazyLock<FxHashMap<usize, Value>> = LazyLock::new(|| {
        let read = |key: &AnyKey| match key.default {
            REQUIRED => Value::None,
            default => key.read(default).expect("each default has a test"),
        };
        all().map(|key| (key.address(), read(key))).collect()
    });
    &DEFAULTS[&key.address()]
}

/// The same in the key's type, for a key that is not required.
pub fn default_of<T: KeyType<'static>>(key: &Key<T>) -> T {
    T::from_value(default_value(key)).expect("each default has a test")
}

/// The error for a name that is not among those known, with the likeliest remedy.
pub fn unknown(name: &str, items: &[String], known: impl Iterator<Item = String>) -> Error {
    let shown = text::excerpt(name);
    let problem = match (name, text::nearest(name, known)) {
        ("retries" | "max_retries" | "num_retries", _) => {
            let retries = items
                .first()
                .and_then(|item| parse::count(item).ok())
                .unwrap_or(3);
            let attempts = retries.saturating_add(1);
            format!(
                "there is no key {name}, as attempts counts the first call too: for {retries} \
                 retries write attempts = {attempts} (--attempts {attempts})"
            )
        }
        ("max_attempts" | "tries", _) => format!("unknown key {name}; did you mean attempts?"),
        (_, Some(near)) => format!("unknown key {shown}; did you mean {near}?"),
        (_, None) => format!("unknown key {shown}; `retrylab keys` lists them"),
    };
    Error::new(problem)
        .of_kind(ErrorKind::UnknownKey)
        .about(name)
}
