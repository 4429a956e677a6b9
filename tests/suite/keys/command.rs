//! Running any command of the binary on `key=value` words, and reading what comes of them.

use crate::support::{binary, stdout};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const UNUSED: &str = "does not use";

/// Prose, and figures that repeat an input. None shows that a key had an effect.
const ECHOES: [&str; 10] = [
    "headline",
    "findings",
    "reason",
    "policy",
    "task",
    "library",
    "trials",
    "runs",
    "response",
    "retry_after_s",
];

/// A command that takes keys, as its help describes it.
pub struct Subcommand {
    pub name: String,
    pub keys: Vec<String>,
    /// The key that is given as an argument, without a flag.
    argument: Option<String>,
}

impl Subcommand {
    pub fn all() -> Vec<Self> {
        let help = stdout("--help");
        let listing = help.lines().skip_while(|line| *line != "Commands:").skip(1);

        listing
            .take_while(|line| !line.is_empty())
            .filter(|line| !line.starts_with("   "))
            .filter_map(|line| line.split_whitespace().next())
            .filter(|name| *name != "help")
            .map(Self::new)
            .filter(|command| !command.keys.is_empty())
            .collect()
    }

    pub fn new(name: &str) -> Self {
        let help = stdout(&format!("{name} --help"));

        // Keys stand under headings such as `[policy]:`, after the options of every command.
        let mut keys = Vec::new();
        for line in help.lines().skip_while(|line| !line.starts_with('[')) {
            if let Some(flag) = line.strip_prefix("      --") {
                let flag = flag.split([' ', '[']).next().unwrap();
                keys.push(flag.replace('-', "_"));
            }
        }

        let mut argument = None;
        if !keys.is_empty() {
            let line = help.lines().find_map(|line| line.strip_prefix("  <"));
            argument = line.map(|line| line.split('>').next().unwrap().to_lowercase());
            keys.extend(argument.clone());
        }

        Self {
            name: name.to_owned(),
            keys,
            argument,
        }
    }

    pub fn accepts(&self, key: &str) -> bool {
        self.keys.iter().any(|own| own == key)
    }

    /// Runs it in `folder` on the words whose keys it accepts. An error is a refusal's message.
    ///
    /// In a value, `~` stands for a space.
    pub fn run(&self, words: &str, folder: &Path) -> Result<Answer, String> {
        let pairs = words.split_whitespace().map(|word| word.split_once('='));
        let values: BTreeMap<_, _> = pairs.map(|pair| pair.expect("key=value")).collect();

        let mut process = binary(&format!("{} --format json", self.name));
        for (key, value) in values {
            let value = value.replace('~', " ");
            if self.argument.as_deref() == Some(key) {
                process.arg(value);
            } else if self.accepts(key) {
                process.arg(format!("--{}={value}", key.replace('_', "-")));
            }
        }

        let output = process.current_dir(folder).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        match output.status.code() {
            Some(0 | 1) => Ok(Answer::new(&output.stdout)),
            Some(2) => Err(message.trim().to_owned()),
            _ => panic!("{} {words}: {message}", self.name),
        }
    }
}

pub struct Answer {
    /// The result columns, the summary's figures and the listing.
    pub results: Value,
    notes: Vec<String>,
}

impl Answer {
    fn new(printed: &[u8]) -> Self {
        let mut json: Value = serde_json::from_slice(printed).expect("JSON");
        let notes = serde_json::from_value(json["notes"].take()).unwrap();

        let mut left_out = BTreeSet::from(ECHOES);
        for column in json["report"]["columns"].as_array().unwrap() {
            if column["role"].as_str().unwrap().ends_with("input") {
                left_out.insert(column["name"].as_str().unwrap());
            }
        }

        let figures = |object: &Value| {
            let mut figures = object.as_object().unwrap().clone();
            figures.retain(|name, _| !left_out.contains(name.as_str()));
            figures
        };
        let rows: Vec<_> = json["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(figures)
            .collect();

        // What `fit` lists is a scenario. That of any other command holds its inputs.
        let listing = if json["command"] == "fit" {
            &json["scenario"]
        } else {
            &json["report"]["listing"]
        };
        let results = json!([rows, figures(&json["summary"]), listing]);
        Self { results, notes }
    }

    /// Whether a note on what the command does not use has this key anywhere in it.
    pub fn mentions_as_unused(&self, key: &str) -> bool {
        let mut notes = self.notes.iter();
        notes.any(|note| note.contains(UNUSED) && words(note).any(|word| word == key))
    }

    /// The first list of keys after "does not use" in each note. A reason may name others.
    pub fn unused_keys(&self, command: &Subcommand) -> Vec<&str> {
        let mut unused = Vec::new();
        for (_, rest) in self.notes.iter().filter_map(|note| note.split_once(UNUSED)) {
            let clause = rest.split([':', ';', '.', '(']).next().unwrap();
            let list = words(clause)
                .filter(|word| !["and", "or"].contains(word))
                .skip_while(|word| !command.accepts(word))
                .take_while(|word| command.accepts(word));
            unused.extend(list);
        }
        unused
    }
}

/// The words of a message, of which a key such as `retry_on` is one.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}
