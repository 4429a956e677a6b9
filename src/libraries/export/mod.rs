//! A policy as configuration for a real library.
//!
//! Each library's file picks the nearest policy that the library can run, and writes that one down.
//! What sets it apart from the policy asked for is found by comparing the two, so that none can forget to say.

mod backon;
mod botocore;
mod cenkalti;
mod differences;
mod envoy;
mod grpc;
mod nearest;
mod openai;
mod p_retry;
mod polly;
mod resilience4j;
mod syntax;
mod temporal;
mod tenacity;
mod urllib3;

use super::presets::Settings;
use crate::error::{Result, bail};
use crate::model::policy::Policy;
use crate::text;

pub struct Library {
    pub name: &'static str,
    /// Values for the keys that a user left out, which keep a search within what the library can express.
    /// A value may be a list.
    pub search: Settings,
    /// The release that the configuration is written for.
    version: &'static str,
    language: &'static str,
    file_name: &'static str,
    /// Why its waits may not be those asked for.
    waits: &'static str,
    write: fn(&Policy) -> Result<Written>,
}

/// What one library's file makes of a policy.
struct Written {
    policy: Policy,
    code: String,
    cautions: Vec<String>,
}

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

pub static LIBRARIES: [&Library; 13] = [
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
    let names = LIBRARIES.map(|library| library.name);
    match LIBRARIES.iter().find(|library| library.name == name) {
        Some(library) => Ok(library),
        None if name == "kubernetes" => {
            bail!(
                "a pod cannot configure CrashLoopBackOff; `retrylab schedule --preset kubernetes` shows what it does"
            )
        }
        None => {
            let guess = text::nearest(&name, names)
                .map(|near| format!("did you mean {near}? "))
                .unwrap_or_default();
            bail!("{guess}expected {}", text::list(names, "or"))
        }
    }
}

pub fn export(library: &Library, wanted: &Policy) -> Result<Export> {
    let Written {
        policy,
        code,
        cautions,
    } = (library.write)(wanted)?;
    let differences = differences::between(wanted, &policy, library);
    let Library {
        version,
        language,
        file_name,
        ..
    } = *library;
    Ok(Export {
        version,
        language,
        file_name,
        policy,
        differences,
        cautions,
        code,
    })
}

impl Library {
    /// The statuses that it retries whenever they carry a hint.
    pub fn retried_with_a_hint(&self) -> &'static [u16] {
        if self.name == urllib3::LIBRARY.name {
            &urllib3::RETRIED_WITH_A_HINT
        } else {
            &[]
        }
    }
}

impl Export {
    /// The configuration, under comments that give the differences and cautions.
    pub fn text(&self) -> String {
        let mut comments = vec![format!(
            "A retry policy for {}, written by retrylab.",
            self.version
        )];
        for (heading, items) in [
            ("It differs from the policy asked for:", &self.differences),
            ("Take care:", &self.cautions),
        ] {
            comments.extend((!items.is_empty()).then(|| heading.into()));
            comments.extend(items.iter().map(|item| format!("- {item}")));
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
            let start = Scenario::new().with("attempts", 5).with("max_delay", "3s");
            let scenario = library
                .search
                .iter()
                .fold(start, |scenario, (key, value)| scenario.with(key, value));
            for row in scenario
                .grid(&Command::Schedule.study().uses)
                .unwrap()
                .rows()
            {
                let differences = export(library, &row.policy().unwrap()).unwrap().differences;
                assert_eq!(differences, [""; 0], "{}", library.name);
            }
        }
    }
}
