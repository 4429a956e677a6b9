//! Reading `key=value` words. Each key is taken once, so one that nothing reads is noticed.

use std::collections::BTreeMap;

pub struct Keys(BTreeMap<String, String>);

impl Keys {
    pub fn new(words: &str) -> Self {
        let mut values = BTreeMap::new();
        for word in words.split_whitespace() {
            let (key, value) = word.split_once('=').expect("key=value");
            values.insert(key.to_owned(), value.to_owned());
        }
        Self(values)
    }

    pub fn text(&mut self, key: &str) -> Option<String> {
        self.0.remove(key)
    }

    pub fn text_or(&mut self, key: &str, default: &str) -> String {
        self.text(key).unwrap_or_else(|| default.to_owned())
    }

    pub fn number(&mut self, key: &str) -> Option<f64> {
        self.text(key).as_deref().map(number)
    }

    pub fn number_or(&mut self, key: &str, default: f64) -> f64 {
        self.number(key).unwrap_or(default)
    }

    pub fn flag_or(&mut self, key: &str, default: bool) -> bool {
        self.text(key)
            .map_or(default, |text| text.parse().expect("true or false"))
    }

    /// Takes the keys that start with `prefix`, and gives them without it.
    pub fn section(&mut self, prefix: &str) -> Option<Self> {
        let mut section = BTreeMap::new();
        for (key, value) in std::mem::take(&mut self.0) {
            match key.strip_prefix(prefix) {
                Some(name) => section.insert(name.to_owned(), value),
                None => self.0.insert(key, value),
            };
        }

        (!section.is_empty()).then_some(Self(section))
    }

    pub fn assert_all_taken(&self) {
        assert!(self.0.is_empty(), "the oracle does not know {:?}", self.0);
    }
}

/// A count, a share or seconds: `3`, `0.4`, `40%` or `unlimited`.
pub fn number(text: &str) -> f64 {
    if text == "unlimited" {
        return f64::INFINITY;
    }

    match text.strip_suffix('%') {
        Some(percent) => number(percent) / 100.0,
        None => text.parse().unwrap_or_else(|_| panic!("number: {text}")),
    }
}

/// Seconds since midnight, from `22:30`.
pub fn time_of_day(text: &str) -> f64 {
    let (hours, minutes) = text.split_once(':').expect("hours:minutes");
    3600.0 * number(hours) + 60.0 * number(minutes)
}
