//! The keys that one command takes.

use super::key::{AnyKey, Scope, Slot};
use super::keys;

#[derive(Debug, Clone, Copy)]
pub struct Uses {
    pub command: &'static str,
    pub keys: &'static [&'static [&'static AnyKey]],
    /// Defaults of the command's own.
    pub defaults: &'static [(&'static AnyKey, &'static str)],
    /// Keys that it takes, so that one file serves several commands, but that never matter to it.
    pub unused: &'static [Unused],
    pub fallback: bool,
    /// Whether it takes tiers and systems.
    pub tiers: bool,
    /// The key that the command line takes without a flag, before the scenario file.
    pub operand: Option<&'static AnyKey>,
}

#[derive(Debug, Clone, Copy)]
pub struct Unused {
    pub keys: &'static [&'static AnyKey],
    /// Ends the sentence "`task` does not use lost_reply_share:".
    pub because: &'static str,
}

impl Uses {
    /// A command that takes no key; a base for the others.
    pub const NOTHING: Self = Self {
        command: "",
        keys: &[],
        defaults: &[],
        unused: &[],
        fallback: false,
        tiers: false,
        operand: None,
    };

    pub fn takes(&self, key: &AnyKey) -> bool {
        self.keys.iter().any(|keys| keys.contains(&key))
    }

    /// Whether it plays many requests against one server, and not one request at a time.
    pub fn has_a_server(&self) -> bool {
        self.takes(&keys::fleet::WORKERS)
    }

    /// Whether it takes the key, and that can change its answer.
    pub fn honours(&self, key: &AnyKey) -> bool {
        self.takes(key) && !self.unused.iter().any(|unused| unused.keys.contains(&key))
    }

    /// Every key that has a flag, in the order of the columns.
    pub fn slots(&self) -> Vec<Slot> {
        let own = keys::all().filter(|key| self.takes(key)).map(Slot::main);
        let of_fallback = keys::service::ALL
            .iter()
            .filter(|_| self.fallback)
            .map(|&key| Slot {
                scope: Scope::Fallback,
                key,
            });
        own.chain(of_fallback).collect()
    }

    pub fn default_of(&self, key: &AnyKey) -> &'static str {
        let own = self.defaults.iter().find(|(own, _)| *own == key);
        own.map_or(key.default, |(_, default)| default)
    }
}
