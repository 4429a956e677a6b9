//! Every key, declared once, in a file for each section.

pub mod export;
pub mod fleet;
pub mod goal;
pub mod log;
pub mod policy;
pub mod replay;
pub mod run;
pub mod service;
pub mod task;

use super::key::{Key, REQUIRED};
use super::value::Value;
use std::sync::LazyLock;

/// Every key, in the order of the columns.
pub fn all() -> impl Iterator<Item = &'static Key> {
    [
        service::ALL,
        policy::ALL,
        task::ALL,
        fleet::ALL,
        replay::ALL,
        export::ALL,
        log::ALL,
        goal::ALL,
        run::ALL,
    ]
    .into_iter()
    .flatten()
    .copied()
}

/// A key's own default; nothing if it is required.
pub fn default_value(key: &Key) -> &'static Value {
    static DEFAULTS: LazyLock<Vec<(&Key, Value)>> = LazyLock::new(|| {
        all()
            .map(|key| {
                (
                    key,
                    if key.default == REQUIRED {
                        Value::None
                    } else {
                        key.read(key.default).unwrap_or_default()
                    },
                )
            })
            .collect()
    });
    DEFAULTS
        .iter()
        .find(|(known, _)| std::ptr::eq(*known, key))
        .map_or(&Value::None, |(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_is_a_valid_value() {
        for key in all().filter(|key| key.default != REQUIRED) {
            assert_eq!(
                key.read(&key.write(&key.read(key.default).unwrap()))
                    .as_ref(),
                Ok(default_value(key)),
                "{}",
                key.name
            );
        }
    }
}
