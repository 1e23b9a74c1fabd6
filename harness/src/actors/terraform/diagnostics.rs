//! Reads the errors in the tool's JSON output.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use applyrace_engine::history::{ErrorClass, FailedOperation, Failure};
use applyrace_model::json::text;
use applyrace_model::providers::is_in_aws;
use applyrace_terraform::address;
use regex::Regex;
use serde_json::Value;

use super::Errors;
use crate::runner::Exited;

/// A provider that was killed says nothing about the order. One that panicked at what it found does.
const CRASHES: [&str; 3] = ["Plugin did not respond", "Request cancelled", "Plugin error"];

fn events(stdout: &str) -> impl Iterator<Item = Value> {
    stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).filter(Value::is_object)
}

/// Whether a plan was made to its end.
pub(super) fn has_summary(exited: &Exited) -> bool {
    events(&exited.stdout).any(|event| event["type"] == "change_summary")
}

/// Whether an apply got past its plan.
pub(super) fn has_started(stdout: &str) -> bool {
    events(stdout).any(|event| event["type"] == "apply_start" && event["hook"]["action"] != "read")
}

/// The addresses that an apply has finished an operation of, once for each.
pub(super) fn completed(exited: &Exited) -> impl Iterator<Item = String> {
    let ended = events(&exited.stdout).filter(|event| event["type"] == "apply_complete");
    ended.map(|event| text(&event["hook"]["resource"]["addr"]).to_owned())
}

/// The addresses that an apply could plan, if it stopped at the errors of its plan.
pub(crate) fn planned_but_not_started(stdout: &str) -> Vec<String> {
    if has_started(stdout) {
        return Vec::new();
    }
    let planned =
        events(stdout).filter(|event| event["type"] == "planned_change" && event["change"]["action"] != "read");
    planned.map(|event| text(&event["change"]["resource"]["addr"]).to_owned()).collect()
}

/// The data sources that a plan with `-target` has to take in, because they have moved, as when one gets a `count`.
pub(super) fn moved_data_sources(stdout: &str) -> Vec<String> {
    let mut addresses = Vec::new();
    for error in of_errors(stdout).filter(|error| error["summary"] == "Moved resource instances excluded by targeting")
    {
        for line in text(&error["detail"]).lines() {
            // The tool quotes each as Go would, which for an address is as JSON would.
            let target = line.trim().strip_prefix("-target=").and_then(|it| serde_json::from_str::<String>(it).ok());
            addresses.extend(target.filter(|target| address::block(target).rsplit('.').nth(2) == Some("data")));
        }
    }
    addresses
}

/// The diagnostics that are errors.
pub(crate) fn of_errors(stdout: &str) -> impl Iterator<Item = Value> {
    events(stdout).map(|mut event| event["diagnostic"].take()).filter(|diagnostic| diagnostic["severity"] == "error")
}

/// That of an error in a variables file may quote the line, and is left out.
pub(crate) fn detail(diagnostic: &Value) -> &str {
    let file = text(&diagnostic["range"]["filename"]);
    if file.trim_end_matches(".json").ends_with(".tfvars") { "" } else { text(&diagnostic["detail"]) }
}

/// The errors, each with its resource. The tool names none for a destroy whose block has left the configuration, so such
/// an error goes to the failed operation whose id it mentions, or else to the next that has no error yet.
fn with_addresses(stdout: &str) -> Vec<Value> {
    let (mut errors, mut ids, mut unexplained) = (of_errors(stdout).collect::<Vec<_>>(), BTreeMap::new(), Vec::new());
    let mut destroying = BTreeSet::new();
    for event in events(stdout) {
        let address = text(&event["hook"]["resource"]["addr"]).to_owned();
        let is_a_destroy = event["hook"]["action"] == "delete";
        match text(&event["type"]) {
            "apply_start" => {
                destroying.extend(is_a_destroy.then(|| address.clone()));
                ids.insert(address, text(&event["hook"]["id_value"]).to_owned());
            }
            "apply_complete" | "apply_errored" => {
                destroying.remove(&address);
                if event["type"] == "apply_errored" && errors.iter().all(|error| error["address"] != *address) {
                    unexplained.push(address);
                }
            }
            _ => {}
        }
    }
    // Under `create_before_destroy`, the tool reports no end at all for a destroy that fails.
    unexplained.extend(destroying);
    for error in errors.iter_mut().filter(|error| text(&error["address"]).is_empty() && !error["range"].is_object()) {
        let said = [text(&error["summary"]), text(&error["detail"])].concat();
        let is_mentioned = |address: &String| ids.get(address).is_some_and(|id| !id.is_empty() && said.contains(id));
        if !unexplained.is_empty() {
            error["address"] = unexplained.remove(unexplained.iter().position(is_mentioned).unwrap_or(0)).into();
        }
    }
    errors
}

/// The errors of a command that has failed. `names` gives the user's own address for a generated one.
pub(super) fn errors(exited: &Exited, names: &BTreeMap<String, String>, scrub: &dyn Fn(&str) -> String) -> Errors {
    let mut errors: Errors =
        with_addresses(&exited.stdout).iter().map(|diagnostic| error(diagnostic, exited, names, scrub)).collect();
    errors.sort_by_key(|failed| (failed.operation.clone(), failed.failure.to_string()));
    if errors.is_empty() {
        let said = format!("the tool ended with {} and no diagnostic: {}", exited.status, exited.stderr.trim());
        errors.push(Failure::harness_error(scrub(&said)).into());
    }
    errors
}

fn error(
    diagnostic: &Value,
    exited: &Exited,
    names: &BTreeMap<String, String>,
    scrub: &dyn Fn(&str) -> String,
) -> FailedOperation {
    let (address, summary, range) = (text(&diagnostic["address"]), text(&diagnostic["summary"]), &diagnostic["range"]);
    let place = match names.get(address) {
        Some(name) => name.clone(),
        None if address.is_empty() && range.is_object() => {
            format!("{}:{}", text(&range["filename"]), range["start"]["line"])
        }
        None => address.to_owned(),
    };
    let message = scrub([summary, detail(diagnostic)].join(": ").trim_end_matches(": "));
    let is_crash = CRASHES.iter().any(|words| summary.starts_with(words));
    let failure = match &exited.panic {
        _ if !is_crash => Failure::GaveUp(message),
        Some(panic) => Failure::GaveUp(scrub(&format!("the provider crashed with a {panic}"))),
        None => Failure::harness_error(message),
    };
    let class = if exited.against_rules.contains(&place) {
        ErrorClass::OwnRule
    } else {
        classify(address, &failure.to_string())
    };
    FailedOperation { operation: scrub(&place), class, failure }
}

/// The tool and its providers report errors only as prose. This is the one place where that is read.
fn classify(address: &str, said: &str) -> ErrorClass {
    static INCONSISTENT: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new("(?:plan for|changes to) (.+?)(?: to include|, provider)").ok());
    let resource_type = address::resource_type(address);
    if let Some(why) = applyrace_aws::gap_in(said) {
        ErrorClass::EmulatorGap(why)
    } else if said.contains("Provider produced inconsistent") {
        let named = INCONSISTENT.as_ref().and_then(|pattern| pattern.captures(said));
        ErrorClass::Inconsistent(named.map_or(address.to_owned(), |found| found[1].to_owned()))
    } else if said.starts_with("Cycle") {
        ErrorClass::Cycle
    } else if is_in_aws(&resource_type) {
        applyrace_aws::classify_error(&resource_type, said)
    } else if said.contains("already exists") {
        ErrorClass::Clash
    } else if said.contains("not found") {
        ErrorClass::Absence
    } else {
        ErrorClass::Other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_classified_by_its_words_and_its_resource() {
        let inconsistent = |address: &str| ErrorClass::Inconsistent(address.to_owned());
        for (address, said, class) in [
            (
                "aws_sqs_queue.a",
                "creating: ApplyraceNotEmulated: it lacks X\nmore",
                ErrorClass::EmulatorGap("it lacks X".into()),
            ),
            ("aws_iam_policy.a", "DeleteConflict: the policy is still attached", ErrorClass::Clash),
            ("module.m.aws_vpc.a", "DependencyViolation", ErrorClass::Clash),
            ("kubernetes_secret.a", "DependencyViolation", ErrorClass::Other),
            ("kubernetes_secret.a", "secrets \"a\" already exists", ErrorClass::Clash),
            ("kubernetes_secret.a", "namespaces \"b\" not found", ErrorClass::Absence),
            ("", "Cycle: a.b, c.d", ErrorClass::Cycle),
            (
                "",
                "Provider produced inconsistent final plan: When expanding the plan for a_b.c[0] to include new",
                inconsistent("a_b.c[0]"),
            ),
            (
                "",
                "Provider produced inconsistent result after apply: When applying changes to a_b.c, provider",
                inconsistent("a_b.c"),
            ),
        ] {
            assert_eq!(classify(address, said), class, "{said}");
        }
    }
}
