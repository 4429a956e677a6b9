//! A policy as configuration for a real library.
//!
//! Each library's file picks the nearest policy that the library can run, and writes that one down.
//! What sets it apart from the policy asked for is found by comparing the two, so that none can
//! forget to say.

mod backon;
mod botocore;
mod cenkalti;
mod curve;
mod differences;
mod envoy;
mod grpc;
mod library;
mod nearest;
mod openai;
mod p_retry;
mod polly;
mod resilience4j;
mod syntax;
mod temporal;
mod tenacity;
mod urllib3;

pub use library::Library;

use crate::error::{Result, bail};
use crate::model::policy::Policy;
use crate::text;

#[derive(Debug, Clone)]
pub struct Export {
    pub version: &'static str,
    pub language: &'static str,
    pub file_name: &'static str,
    /// What the library will really do.
    pub policy: Policy,
    /// How that differs from the policy asked for; empty if it is exact.
    pub differences: Vec<String>,
    /// What the configuration leaves to its user, and what the library does beyond any policy.
    pub cautions: Vec<String>,
    code: String,
}

static LIBRARIES: [&Library; 13] = [
    &tenacity::LIBRARY,
    &urllib3::LIBRARY,
    &botocore::LIBRARY,
    &openai::OPENAI,
    &openai::ANTHROPIC,
    &grpc::LIBRARY,
    &envoy::LIBRARY,
    &temporal::LIBRARY,
    &backon::LIBRARY,
    &cenkalti::LIBRARY,
    &resilience4j::LIBRARY,
    &polly::LIBRARY,
    &p_retry::LIBRARY,
];

pub fn library(name: &str) -> Result<&'static Library> {
    let name = name.trim().to_lowercase().replace('_', "-");
    if let Some(library) = LIBRARIES.iter().find(|library| library.name == name) {
        return Ok(library);
    }
    if name == "kubernetes" {
        bail!(
            Unsupported,
            "a pod cannot configure CrashLoopBackOff; \
             `retrylab schedule --preset kubernetes` shows what it does"
        );
    }

    let names = LIBRARIES.map(|library| library.name);
    let expected = text::list(names, "or");
    match text::nearest(&name, names) {
        Some(near) => bail!("did you mean {near}? expected {expected}"),
        None => bail!("expected {expected}"),
    }
}

pub fn export(library: &Library, wanted: &Policy) -> Result<Export> {
    let configuration = (library.write)(wanted)?;
    Ok(Export {
        version: library.version,
        language: library.language,
        file_name: library.file_name,
        differences: differences::between(wanted, &configuration.policy, library),
        policy: configuration.policy,
        cautions: configuration.cautions,
        code: configuration.code,
    })
}

impl Export {
    /// Whether the policy has a timeout that only the caller's own code can keep to.
    pub fn leaves_timeout_to_caller(&self) -> bool {
        let caution = nearest::timeout_left_to_caller(&self.policy);
        caution.is_some_and(|caution| self.cautions.contains(&caution))
    }

    /// The configuration, under comments that give the differences and cautions.
    pub fn text(&self) -> String {
        let title = format!("A retry policy for {}, written by retrylab.", self.version);
        let lists = [
            ("It differs from the policy asked for:", &self.differences),
            ("Take care:", &self.cautions),
        ];

        let mut comments = vec![title];
        for (heading, items) in lists {
            if !items.is_empty() {
                comments.push(heading.into());
                comments.extend(items.iter().map(|item| format!("- {item}")));
            }
        }
        syntax::commented(self.language, &comments, &self.code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Command, Scenario};

    #[test]
    fn every_library_can_run_what_its_search_settings_give() {
        for library in LIBRARIES {
            let mut scenario = Scenario::new().with("attempts", 5).with("max_delay", "3s");
            for &(key, value) in library.search {
                scenario = scenario.with(key, value);
            }

            let grid = scenario.grid(&Command::Schedule.study().uses).unwrap();
            for row in grid.rows() {
                let export = export(library, &row.policy().unwrap()).unwrap();
                assert_eq!(export.differences, [""; 0], "{}", library.name);
            }
        }
    }
}
