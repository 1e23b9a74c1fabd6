//! The scenario that a Terraform change stands for: the tool as an actor, under the user's faults and files.

use std::path::Path;

use applyrace_model::Role;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;

use crate::format::ChangeKeys;
use crate::library::COMMON_FAULTS;
use crate::load::{check_name, prepend};
use crate::node::YamlNode;
use crate::read::{Completeness, read_one, read_with_parents};
use crate::source::FileSource;
use crate::{Error, FORMAT, Place, Spec, Verdict, typed};

/// The name of the actor that applies the change, and of its identity.
const APPLIER: &str = "terraform";
const APPLIER_ARN: &str = "arn:aws:iam::111122223333:role/applyrace";

/// The name of the one strategy of a change that lists none.
pub(crate) fn own_strategy(keys: &ChangeKeys) -> &'static str {
    if keys.destroy { "destroy" } else { "apply" }
}

/// Reads the key `change` of a file.
pub(crate) fn keys_at(node: &YamlNode) -> Result<ChangeKeys, Error> {
    let keys: ChangeKeys = typed::read(node)?;
    if let Some((key, why)) = keys.contradiction() {
        let help = "name either `after`, with `before` or `against`, or `plan` and `graph`";
        return Err(node.nearest(&[key]).place.error(format!("`{key}` {why}"), help));
    }
    Ok(keys.seen_from(Path::new(&*node.place.file).parent().unwrap_or(Path::new(""))))
}

/// All that `keys` say, as a scenario's keys. `own` is laid over them last.
pub(crate) fn tree(keys: &ChangeKeys, place: &Place, own: Option<YamlNode>) -> Result<YamlNode, Error> {
    let principal = keys.principal.as_deref().map(without_parameters);
    let title = match &principal {
        Some(principal) => format!("run as {principal}, who is let in by aws-auth"),
        None => "run with an access entry, which aws-auth cannot take away".to_owned(),
    };
    let identity =
        json!({"principal": principal.as_deref().unwrap_or(APPLIER_ARN), "accessEntry": principal.is_none()});
    let mut actor = json!({"as": APPLIER, "operations": {}});
    if let Some(limit) = &keys.parallelism {
        actor["parallelism"] = json!(limit);
    }
    // The tool polls for a namespace's end in real time, and has no deadline in virtual time that a delay could break.
    let base = json!({"title": title, "identities": {APPLIER: identity}, "actors": {APPLIER: actor}, "namespaceDeletion": "0s"});
    let mut tree = YamlNode::of(&base, place);

    let faults = read_one(&FileSource::Library(COMMON_FAULTS.into()), place)?;
    let mut layers: Vec<YamlNode> =
        keys.faults.iter().filter_map(|fault| faults.get(json!(fault).as_str()?).cloned()).collect();
    for file in &keys.with {
        let source = FileSource::Disk(file.clone());
        let layer = read_with_parents(&source, &source.place(), 0, Completeness::Part)?;
        if let Some(node) = layer.get("change") {
            return Err(node.place.error("a file that is laid over a change cannot name one", "give it to `run`"));
        }
        layers.push(layer);
    }
    for mut layer in layers.into_iter().chain(own) {
        for key in ["setup", "assumes"] {
            prepend(tree.get(key), &mut layer, key);
        }
        tree.merge(layer);
    }
    Ok(tree)
}

/// A shared strategy is a way of applying the change, and leaves the other actors as they are.
pub(crate) fn aim_at_the_applier(strategy: &mut YamlNode) {
    let Some(settings) = strategy.take("everyActor") else { return };
    strategy.merge(YamlNode::of(&json!({"actors": {APPLIER: settings.to_value()}}), &settings.place));
}

/// What no scenario with a change may say, and what only such a one may.
pub(crate) fn check(spec: &Spec, tree: &YamlNode, is_change: bool) -> Result<(), Error> {
    let refuse = |path: &[&str], cause: &str, help: &str| Err(tree.nearest(path).place.error(cause, help));
    for (role, name, actor) in spec.all_actors().filter(|(.., actor)| actor.configuration.is_some()) {
        let path = [if role == Role::Actor { "actors" } else { "standIns" }, name, "configuration"];
        if !is_change || role != Role::Actor || name == APPLIER || !actor.operations.is_empty() {
            let help = "give it to a further actor of a change, in place of `operations`";
            return refuse(&path, "`configuration` has no meaning here", help);
        }
    }
    match spec.actors.first() {
        _ if !is_change => Ok(()),
        _ if spec.twin.is_some() => refuse(&["twin"], "a change is real Terraform already", "remove `twin`"),
        Some((name, actor)) if name == APPLIER && actor.operations.is_empty() => Ok(()),
        _ => refuse(
            &["actors", APPLIER, "operations"],
            "the actor `terraform` applies the change, and nothing else",
            "give further operations to an actor of another name",
        ),
    }
}

fn without_parameters(text: &str) -> String {
    text.replace("${", "$${")
}

#[derive(Serialize)]
struct Expectation {
    expect: Verdict,
}

#[derive(Serialize)]
struct Saved<'a> {
    format: u64,
    name: &'a str,
    change: &'a ChangeKeys,
    strategies: IndexMap<&'a str, Expectation>,
}

/// The text of a scenario file for a change, with the verdict that each of its strategies is to get.
pub fn scenario_text(name: &str, change: &ChangeKeys, verdicts: &[(&str, Verdict)]) -> Result<String, Error> {
    let place = Place::file("--save-scenario");
    check_name(name, &place)?;
    let strategies = verdicts.iter().map(|&(strategy, expect)| (strategy, Expectation { expect })).collect();
    serde_saphyr::to_string(&Saved { format: FORMAT, name, change, strategies })
        .map_err(|cause| place.error(format!("the change cannot be written as YAML: {cause}"), "use paths in UTF-8"))
}
