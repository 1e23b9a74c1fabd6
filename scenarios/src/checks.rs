//! What a spec must satisfy beyond its types. A mistake that would quietly switch off a part of
//! the scenario is an error, since it could turn a failure into `survives`.

use std::path::{Component, Path};

use applyrace_model::Role;
use serde_json::Value;

use crate::format::{ADMIN, ActorKeys, COMPUTED, Match, Operation, ResourceType, ScriptAction, ScriptCall, ScriptStep};
use crate::node::YamlNode;
use crate::{CelFunction, Error, Expression, ObjectRef, Spec, Time, did_you_mean, typed};

const MAX_OPERATIONS: usize = 2000;
const MAX_ATTEMPTS: u32 = 1000;
const MAX_APPLIES: usize = 20;
const RBAC_VERBS: [&str; 13] = [
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
    "bind",
    "escalate",
    "impersonate",
    "use",
    "*",
];

type Checked = Result<(), Error>;

/// Fails at the deepest node that exists on `path`.
fn require(holds: bool, node: &YamlNode, path: &[&str], cause: &str, help: &str) -> Checked {
    if holds { Ok(()) } else { Err(node.nearest(path).place.error(cause, help)) }
}

fn known<'a>(noun: &str, name: &str, choices: impl Iterator<Item = &'a str> + Clone, node: &YamlNode) -> Checked {
    if choices.clone().any(|choice| choice == name) {
        return Ok(());
    }
    Err(node.place.error(format!("unknown {noun} `{name}`"), did_you_mean(name, choices)))
}

pub(crate) fn check(spec: &Spec, tree: &YamlNode) -> Checked {
    require(
        !spec.actors.is_empty(),
        tree,
        &["actors"],
        "the scenario has no actors",
        "add one under `actors`; `applyrace new` shows how",
    )?;
    let operations: usize = spec.all_actors().map(|(_, _, actor)| actor.operations.len()).sum();
    let over = format!("{operations} operations are over the limit of {MAX_OPERATIONS}");
    require(operations <= MAX_OPERATIONS, tree, &["actors"], &over, "keep those that touch the same objects")?;
    for kind in &spec.cloud {
        let is_kind =
            kind.starts_with(|c: char| c.is_ascii_uppercase()) && kind.chars().all(|c| c.is_ascii_alphanumeric());
        require(is_kind, tree, &["cloud"], &format!("`{kind}` cannot be a kind"), "write it like NodeGroup")?;
    }
    check_identities(spec, tree)?;
    check_programs(spec, tree)?;
    for (role, name, actor) in spec.all_actors() {
        let node = tree.nearest(&[if role == Role::Actor { "actors" } else { "standIns" }, name]);
        require(
            role == Role::Actor || !spec.actors.contains_key(name),
            node,
            &[],
            "an actor has this name too",
            "rename one of them",
        )?;
        // A misspelt name in a strategy would otherwise make a new actor, and leave the old one as it was.
        let others = spec.all_actors().map(|(_, other, _)| other).filter(|other| *other != name);
        let help = format!("give it some; if it is meant to change another actor, {}", did_you_mean(name, others));
        let has_work = node.get("operations").is_some() || actor.configuration.is_some();
        require(has_work, node, &[], &format!("`{name}` has no `operations`"), &help)?;
        check_actor(spec, actor, node)?;
    }
    for (name, invariant) in &spec.invariants {
        let node = tree.nearest(&["invariants", name]);
        require(
            invariant.always.is_some() || invariant.finally.is_some(),
            node,
            &[],
            "this invariant says nothing",
            "add `always` or `finally`",
        )?;
        check_condition(spec, invariant.always.as_ref(), node.nearest(&["always"]))?;
        check_condition(spec, invariant.finally.as_ref(), node.nearest(&["finally"]))?;
    }
    for (name, rule) in &spec.rules {
        let node = tree.nearest(&["rules", name]);
        check_match(spec, &rule.requests, node)?;
        check_condition(spec, rule.when.as_ref(), node.nearest(&["when"]))?;
    }
    for (name, fault) in &spec.faults {
        let node = tree.nearest(&["faults", name]);
        require(
            fault.effects().count() == 1,
            node,
            &[],
            "a fault does one thing",
            "give just one of `reply`, `loseReply`, `outage`, `kill`, `killAfter` and `expireToken`",
        )?;
        check_match(spec, &fault.requests, node)?;
    }
    Ok(())
}

fn check_programs(spec: &Spec, tree: &YamlNode) -> Checked {
    let are_commands = spec.commands().all(|words| !words.is_empty());
    require(are_commands, tree, &["actors"], "a command is empty", "write it like [kubectl, get, pods]")?;
    let twin_files =
        spec.twin.iter().flat_map(|twin| twin.before.keys().chain(twin.after.keys())).map(|path| ("twin", path));
    for (key, path) in spec.files.keys().map(|path| ("files", path)).chain(twin_files) {
        let stays_inside =
            !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        require(
            stays_inside,
            tree,
            &[key, path],
            &format!("`{path}` is not inside the working folder"),
            "give a relative path with no `..`",
        )?;
    }
    require(
        spec.twin.is_none() || spec.actors.len() == 1,
        tree,
        &["twin"],
        "a twin stands for one actor",
        "remove it, or the other actors",
    )
}

fn check_identities(spec: &Spec, tree: &YamlNode) -> Checked {
    for (name, identity) in &spec.identities {
        let node = tree.nearest(&["identities", name]);
        require(name != ADMIN, node, &[], "`admin` is built in", "choose another name")?;
        let kinds = [&identity.principal, &identity.service_account, &identity.user].into_iter().flatten().count();
        require(
            kinds == 1,
            node,
            &[],
            "an identity is one caller",
            "give just one of `principal`, `serviceAccount` and `user`",
        )?;
        let is_arn = identity.principal.as_ref().is_none_or(|arn| arn.starts_with("arn:"));
        require(
            is_arn,
            node,
            &["principal"],
            "this is not an ARN",
            "write it like arn:aws:iam::111122223333:role/admins",
        )?;
        let is_account = identity.service_account.as_ref().is_none_or(|account| account.split('/').count() == 2);
        require(
            is_account,
            node,
            &["serviceAccount"],
            "a service account lives in a namespace",
            "write NAMESPACE/NAME",
        )?;
        for (key, owner) in
            [("accessEntry", "principal"), ("token", "principal"), ("tokenAge", "principal"), ("groups", "user")]
        {
            let fits = node.get(key).is_none() || node.get(owner).is_some();
            require(fits, node, &[key], &format!("`{key}` goes only with `{owner}`"), "remove it")?;
        }
    }
    Ok(())
}

fn check_identity(spec: &Spec, name: Option<&str>, node: &YamlNode) -> Checked {
    name.map_or(Ok(()), |name| known("identity", name, spec.identities.keys().map(String::as_str).chain([ADMIN]), node))
}

fn check_match(spec: &Spec, requests: &Match, node: &YamlNode) -> Checked {
    let names: Vec<&str> = spec.all_actors().map(|(_, name, _)| name.as_str()).collect();
    requests
        .actor
        .as_ref()
        .map_or(Ok(()), |name| known("actor", name, names.into_iter(), node.nearest(&["match", "actor"])))
}

fn check_condition(spec: &Spec, condition: Option<&Expression>, node: &YamlNode) -> Checked {
    let Some(condition) = condition else { return Ok(()) };
    require(
        !condition.uses_it(),
        node,
        &[],
        "`it` means nothing here",
        "name the object, as in object('configmap default/settings')",
    )?;
    for query in condition.queries() {
        if let CelFunction::Mapped(who) | CelFunction::Can(who, ..) = query {
            check_identity(spec, Some(who.as_str()).filter(|who| !who.starts_with("arn:")), node)?;
        }
        match query {
            CelFunction::Can(_, verb, _) => known("verb", verb, RBAC_VERBS.into_iter(), node)?,
            CelFunction::Mapped(who) => {
                let is_principal =
                    who.starts_with("arn:") || spec.identities.get(who).is_some_and(|i| i.principal.is_some());
                require(
                    is_principal,
                    node,
                    &[],
                    &format!("`{who}` is no IAM principal, so nothing maps it"),
                    "use can(...)",
                )?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_actor(spec: &Spec, actor: &ActorKeys, node: &YamlNode) -> Checked {
    check_identity(spec, actor.identity.as_deref(), node.nearest(&["as"]))?;
    require(
        actor.applies.len() <= MAX_APPLIES,
        node,
        &["applies"],
        &format!("over the limit of {MAX_APPLIES} applies"),
        "list fewer",
    )?;
    for (name, operation) in &actor.operations {
        let node = node.nearest(&["operations", name]);
        for (index, before) in
            operation.after.iter().enumerate().filter(|(_, name)| !actor.operations.contains_key(*name))
        {
            known(
                "operation",
                before,
                actor.operations.keys().map(String::as_str),
                node.nearest(&["after", &index.to_string()]),
            )?;
        }
        check_identity(spec, operation.identity.as_deref(), node.nearest(&["as"]))?;
        check_condition(spec, operation.when.as_ref(), node.nearest(&["when"]))?;
        check_operation(operation, node)?;
    }
    let Some(cycle) = find_cycle(&actor.dependencies()) else { return Ok(()) };
    let names: Vec<&str> =
        cycle.iter().filter_map(|&index| Some(actor.operations.get_index(index)?.0.as_str())).collect();
    let cause = format!("a cycle: `{}`", names.join("` waits for `"));
    require(false, node, &["operations", names[0], "after"], &cause, "remove one of these `after` entries")
}

/// A closed walk, if the graph has one.
fn find_cycle(waits_for: &[Vec<usize>]) -> Option<Vec<usize>> {
    let mut can_run = vec![false; waits_for.len()];
    let mut progressed = true;
    while std::mem::take(&mut progressed) {
        for (index, others) in waits_for.iter().enumerate() {
            if !can_run[index] && others.iter().all(|&other| can_run[other]) {
                (can_run[index], progressed) = (true, true);
            }
        }
    }
    let mut walk = vec![can_run.iter().position(|can| !can)?];
    loop {
        let next = *waits_for[*walk.last()?].iter().find(|&&other| !can_run[other])?;
        let seen = walk.iter().position(|&index| index == next);
        walk.push(next);
        if let Some(start) = seen {
            return Some(walk.split_off(start));
        }
    }
}

fn check_operation(operation: &Operation, node: &YamlNode) -> Checked {
    require(
        operation.works().count() == 1,
        node,
        &[],
        "an operation does one thing",
        "give just one of `create`, `update`, `destroy`, `steps` and `command`",
    )?;
    for (key, owner) in [("createBeforeDestroy", "destroy"), ("preventDestroy", "destroy")] {
        require(
            node.get(key).is_none() || node.get(owner).is_some(),
            node,
            &[key],
            &format!("`{key}` goes only with `{owner}`"),
            "remove it",
        )?;
    }
    let is_compared = operation.rerun && operation.resource().is_some();
    require(!is_compared, node, &["rerun"], "`rerun` goes only with `steps` and `command`", "remove it")?;
    let is_bounded = operation.retry.as_ref().is_none_or(|retry| retry.attempts.get() <= MAX_ATTEMPTS);
    require(
        is_bounded,
        node,
        &["retry", "attempts"],
        &format!("over the limit of {MAX_ATTEMPTS} attempts"),
        "use `wait` to poll",
    )?;
    if let Some(resource) = operation.resource() {
        let node = ["create", "update", "destroy"].iter().find_map(|key| node.get(key)).unwrap_or(node);
        check_named(&resource.object, node.nearest(&["object"]))?;
        check_local(resource.until.as_ref(), node.nearest(&["until"]))?;
        let applies = matches!(resource.kind, ResourceType::ConfigMapData | ResourceType::Manifest);
        for key in ["fieldManager", "force"] {
            require(
                applies || node.get(key).is_none(),
                node,
                &[key],
                "this type does not use server-side apply",
                &format!("remove `{key}`"),
            )?;
        }
        for key in &resource.ignore_changes {
            known("key of the body", key, resource.body.keys().map(String::as_str), node.nearest(&["ignoreChanges"]))?;
        }
    }
    let mut has_read = false;
    for (step, node) in operation.steps.iter().flatten().zip(node.nearest(&["steps"]).items()) {
        check_step(step, node, has_read)?;
        has_read |= step.get.is_some() || step.wait.is_some();
    }
    Ok(())
}

fn check_step(step: &ScriptStep, node: &YamlNode, has_read: bool) -> Checked {
    let help = "give just one of get, create, apply, patch, update, overwrite, delete, wait, sleep and fail";
    require(step.actions().count() == 1, node, &[], "a step does one thing", help)?;
    let writes = ["create", "apply", "patch", "update", "overwrite"];
    let owners: [(&str, &[&str]); 6] = [
        ("body", &writes),
        ("fieldManager", &writes),
        ("force", &["apply"]),
        ("until", &["wait"]),
        ("every", &["wait"]),
        ("timeout", &["wait"]),
    ];
    for (key, owners) in owners {
        let fits = node.get(key).is_none() || owners.iter().any(|owner| node.get(owner).is_some());
        require(fits, node, &[key], &format!("`{key}` goes only with {}", owners.join(", ")), "remove it")?;
    }
    require(step.every != Some(Time::ZERO), node, &["every"], "polls need time between them", "write it like 5s")?;
    for action in step.actions() {
        if let ScriptAction::Call(call, object) = action {
            check_named(object, node)?;
            let needs_it = matches!(call, ScriptCall::Update | ScriptCall::Overwrite);
            require(
                has_read || !needs_it,
                node,
                &[],
                "this sends back an object, and none has been read",
                "put a `get` before it, or use `patch`",
            )?;
        }
    }
    check_local(step.condition.as_ref(), node.nearest(&["if"]))?;
    check_local(step.until.as_ref(), node.nearest(&["until"]))?;
    node.get("body").map_or(Ok(()), check_computed)
}

fn check_named(object: &ObjectRef, node: &YamlNode) -> Checked {
    require(
        object.name.is_some(),
        node,
        &[],
        &format!("`{object}` names no one object"),
        "write KIND NAME, or KIND NAMESPACE/NAME",
    )
}

/// An operation learns of the cluster only through requests, which are scheduled.
fn check_local(expression: Option<&Expression>, node: &YamlNode) -> Checked {
    let is_local = expression.is_none_or(|expression| expression.queries().is_empty());
    require(is_local, node, &[], "an operation cannot look at the cluster from here", "`get` the object, and test `it`")
}

fn check_computed(body: &YamlNode) -> Checked {
    match body.get(COMPUTED) {
        Some(node) => {
            let is_alone = matches!(body.to_value(), Value::Object(entries) if entries.len() == 1);
            require(is_alone, node, &[], "`$cel` stands for the whole value", "remove the keys beside it")?;
            check_local(Some(&typed::read(node)?), node)
        }
        None => body.items().iter().chain(body.entries().map(|(_, node)| node)).try_for_each(check_computed),
    }
}
