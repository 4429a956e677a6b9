//! tenacity takes functions where its own strategies fall short, so its waits are always exact.

mod failures;
mod waits;

use super::library::{Configuration, Library};
use super::nearest::{basic, deadline_with, timeout_left_to_caller};
use super::syntax::{Code, in_seconds, python_set};
use crate::error::Result;
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::units::Seconds;

pub static LIBRARY: Library = Library {
    name: "tenacity",
    search: &[("jitter", "full,equal"), ("deadline_rule", "before-wait")],
    version: "tenacity 9.2.1",
    language: "python",
    file_name: "policy.py",
    waits: "",
    write,
};

fn write(wanted: &Policy) -> Result<Configuration> {
    // It cannot cut off a running call.
    let rule = match wanted.deadline.rule {
        DeadlineRule::Strict | DeadlineRule::Interrupt => DeadlineRule::BeforeWait,
        rule @ (DeadlineRule::BeforeWait
        | DeadlineRule::AfterFailure
        | DeadlineRule::Truncate
        | DeadlineRule::TotalWait) => rule,
    };
    let policy = Policy {
        retry_on_timeout: wanted.retry_on_timeout,
        deadline: deadline_with(rule, wanted),
        hints: wanted.hints,
        ..basic(wanted, wanted.backoff)
    };

    let mut cautions = Vec::from_iter(timeout_left_to_caller(&policy));
    cautions.push(
        "tenacity sees only exceptions: make a bad status raise one, as raise_for_status() does."
            .into(),
    );
    Ok(Configuration {
        code: code(&policy),
        policy,
        cautions,
    })
}

fn code(policy: &Policy) -> String {
    let wait = waits::strategy(policy);
    let mut definitions = failures::definitions(policy);
    definitions.extend(wait.definitions);
    definitions.push(retrying(policy, &wait.expression));

    let definitions = definitions.join("\n\n");
    format!("{}\n\n{definitions}", head(policy, &definitions))
}

/// The imports and the constant that the definitions need.
fn head(policy: &Policy, definitions: &str) -> String {
    let mut modules = vec!["email.utils", "random", "socket", "time"];
    modules.retain(|module| definitions.contains(&format!("{module}.")));

    let mut code = Code::default();
    for module in &modules {
        code.line(format!("import {module}"));
    }
    if !modules.is_empty() {
        code.line("");
    }
    code.line("import tenacity");

    if failures::reads_statuses(policy) {
        code.line(format!(
            "\nRETRY_ON: set[int] = {}",
            python_set(&policy.retry_on)
        ));
    }
    code.finish()
}

fn retrying(policy: &Policy, wait: &str) -> String {
    let mut code = Code::default();
    code.line("# Use as policy(function, *arguments), or decorate a function with @policy.wraps.");
    code.line("policy = tenacity.Retrying(");
    code.line(format!("    stop={},", stop(policy)));
    code.line(format!("    wait={wait},"));
    if failures::predicate(policy).is_some() {
        code.line("    retry=tenacity.retry_if_exception(is_retryable),");
    }
    code.line("    reraise=True,");
    code.line(")");
    code.finish()
}

fn stop(policy: &Policy) -> String {
    let mut stops = Vec::new();
    if let Some(attempts) = policy.attempts {
        stops.push(format!("tenacity.stop_after_attempt({attempts})"));
    }
    if policy.deadline.is_set() {
        let limit = in_seconds(policy.deadline.limit);
        stops.push(match policy.deadline.rule {
            DeadlineRule::Strict | DeadlineRule::Interrupt | DeadlineRule::BeforeWait => {
                format!("tenacity.stop_before_delay({limit})")
            }
            DeadlineRule::AfterFailure | DeadlineRule::Truncate => {
                format!("tenacity.stop_after_delay({limit})")
            }
            DeadlineRule::TotalWait => {
                format!("lambda state: round(state.idle_for + state.upcoming_sleep, 9) > {limit}")
            }
        });
    }
    if policy.hints.stops(Seconds::INFINITE) {
        let longest = in_seconds(policy.hints.longest);
        stops.push(format!("lambda state: hint(state) > {longest}"));
    }

    match &stops[..] {
        [] => "tenacity.stop_never".into(),
        [only] => only.clone(),
        _ => format!(
            "tenacity.stop_any(\n        {},\n    )",
            stops.join(",\n        ")
        ),
    }
}
