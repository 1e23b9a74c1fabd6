//! What a configuration may not hold, because it would act outside the sandbox.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use super::{
    Error, Inputs,
    condition::{self, VALUE},
    module::{Module, Use},
    providers::Role,
    syntax::{Item, Splice, Value},
};

/// A whole cloud stack would otherwise fill the screen.
const MAX_SHOWN: usize = 20;

pub(super) struct Refusal {
    reason: String,
    hazard: Hazard,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hazard {
    /// It runs a command or writes a file on this machine.
    Local,
    /// It reaches another machine.
    Remote,
    /// The same, unless it runs in a network namespace, where the gate answers.
    Unconfined,
}

/// One thing that a block does.
struct Finding<'a> {
    hazard: Hazard,
    what: String,
    /// An attribute, and the condition on its value under which the block does not do it after all.
    unless: Option<(&'a Item, String)>,
}

/// What is refused at once, and by file, the conditions under which more is refused while the tool plans.
pub(super) fn refusals(module: &Module, inputs: &Inputs) -> (Vec<Refusal>, Vec<(PathBuf, Splice)>) {
    let (mut refusals, mut conditions, uses) = (Vec::new(), Vec::new(), module.uses());
    let mut declarations: HashMap<&str, usize> = HashMap::new();
    uses.iter().for_each(|used| *declarations.entry(&used.address).or_default() += 1);
    for used in &uses {
        let findings = findings(module, used).into_iter();
        for Finding { hazard, what, unless } in findings.filter(|it| it.hazard != Hazard::Local || !inputs.allow_exec) {
            let reason = format!("{}{} {what}", module.prefix, used.address);
            // An override file could set the attribute again.
            let unless = unless.filter(|_| declarations[&*used.address] == 1 && hazard != Hazard::Unconfined);
            match unless.and_then(|(item, condition)| Some((item.expression.as_ref()?, condition))) {
                Some((expression, condition)) => {
                    let why = format!("{reason}, so it cannot be run safely. {}", way_out(hazard == Hazard::Local));
                    let splices = condition::require(used.document, expression, &condition, &why);
                    conditions.extend(splices.map(|splice| (used.document.copy.clone(), splice)));
                }
                None => refusals.push(Refusal::new(hazard, &reason, &used.document.place(used.body))),
            }
        }
    }
    for (document, call) in module.inside("module") {
        if call.child("source").is_some_and(|source| is_in_a_bucket(source.text())) {
            let reason = format!("{}module.{} comes from a cloud's storage", module.prefix, call.name);
            refusals.push(Refusal::new(Hazard::Remote, &reason, &document.place(call)));
        }
    }
    (refusals, conditions)
}

impl Refusal {
    pub(super) fn new(hazard: Hazard, reason: &str, place: &str) -> Self {
        Self { reason: format!("  {reason} ({place})"), hazard }
    }
}

/// The error for `refusals`, if there are any.
pub(super) fn enforce(dir: &Path, refusals: &[Refusal], is_confined: bool) -> Result<(), Error> {
    let refusals: Vec<_> = refusals.iter().filter(|it| !is_confined || it.hazard != Hazard::Unconfined).collect();
    if refusals.is_empty() {
        return Ok(());
    }
    let mut reasons: Vec<_> = refusals.iter().take(MAX_SHOWN).map(|refusal| refusal.reason.clone()).collect();
    if refusals.len() > MAX_SHOWN {
        reasons.push(format!("  and {} more", refusals.len() - MAX_SHOWN));
    }
    let way_out = way_out(refusals.iter().all(|refusal| refusal.hazard == Hazard::Local));
    Err(Error::Refused { dir: dir.into(), reasons, way_out })
}

fn way_out(is_local: bool) -> &'static str {
    if is_local {
        "Pass --allow-exec if that may happen on this machine in every trial. \
         Or make the plan yourself, and give it to `applyrace change --plan`"
    } else {
        "Make the plan yourself, and give it to `applyrace change --plan`, which runs only its Kubernetes and AWS parts"
    }
}

fn findings<'a>(module: &Module, used: &Use<'a>) -> Vec<Finding<'a>> {
    let source = module.source(used.local_name);
    if source.role() == Role::Unknown {
        let what = format!("uses the provider {source}, which may reach a cloud");
        return vec![Finding { hazard: Hazard::Remote, what, unless: None }];
    }
    let repeated = |block: &'a Item| {
        let count = block.child("count").map(|count| (count, format!("tonumber({VALUE}) == 0")));
        count.or(block.child("for_each").map(|each| (each, format!("length({VALUE}) == 0"))))
    };
    let has_no_instance = || repeated(used.body).filter(|_| ["resource", "data"].contains(&used.block));
    let computed = |setting: &'a Item, condition: String| match setting.literal() {
        None if setting.expression.is_some() && setting.value != Value::Nested => Some((setting, condition)),
        _ => has_no_instance(),
    };
    let set = |name| used.body.named(name).filter(|item| !matches!(item.literal(), Some("null" | "false")));
    let mut found = Vec::new();
    let mut add = |hazard, what: &str, unless| found.push(Finding { hazard, what: what.into(), unless });
    if matches!(used.kind, "helm_release" | "helm_template") {
        let generated = used.body.named("dynamic").flat_map(|dynamic| dynamic.named("postrender")).map(repeated);
        for unless in set("postrender").map(|it| computed(it, format!("{VALUE} == null"))).chain(generated) {
            add(Hazard::Local, "runs a post-renderer", unless);
        }
        for setting in set("dependency_update").filter(|_| !has_chart_in_copy(used.body)) {
            let unless = computed(setting, format!("tobool({VALUE}) != true"));
            add(Hazard::Local, "may write dependencies into a chart outside the copy", unless);
        }
    }
    let own = match (used.block, used.kind) {
        (_, "terraform_remote_state") => Some((Hazard::Remote, "reads remote state")),
        (_, "tls_certificate") if set("url").next().is_some() => Some((Hazard::Unconfined, "connects to its url")),
        (_, "external") => Some((Hazard::Local, "runs a program")),
        (_, "kubectl_kustomize_documents") => Some((Hazard::Local, "may run git")),
        ("data", "local_file" | "local_sensitive_file") => None,
        (_, kind) if kind.starts_with("local_") => Some((Hazard::Local, "writes a file or runs a command")),
        _ => None,
    };
    own.into_iter().for_each(|(hazard, what)| add(hazard, what, has_no_instance()));
    for label in used.body.named("provisioner").flat_map(|block| &block.children) {
        let hazard = if label.name == "local-exec" { Hazard::Local } else { Hazard::Remote };
        // One that runs at a destroy runs for an instance that only the state has.
        let unless = has_no_instance().filter(|_| label.child("when").is_none());
        add(hazard, &format!("has a {} provisioner", label.name), unless);
    }
    found
}

fn has_chart_in_copy(release: &Item) -> bool {
    release.child("chart").is_some_and(|chart| match chart.literal() {
        Some(chart) => Path::new(chart).is_relative(),
        None => chart.text().trim_start_matches('"').starts_with("${path."),
    })
}

/// For these, the tool signs in to AWS or Google.
pub(super) fn is_in_a_bucket(source: &str) -> bool {
    let is_bare = !source.contains("://") && !source.contains("::") && !source.starts_with(['.', '/']);
    ["s3:", "gcs:"].iter().any(|scheme| source.starts_with(scheme))
        || is_bare && [".amazonaws.com/", "googleapis.com/"].iter().any(|host| source.contains(host))
}
