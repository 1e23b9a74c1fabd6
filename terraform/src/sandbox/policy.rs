//! What a configuration may not hold, because it would act outside the sandbox.

use std::path::Path;

use super::{
    Error, Inputs,
    module::{Module, Use},
    providers::Role,
    syntax::Item,
};

/// A whole cloud stack would otherwise fill the screen.
const MAX_SHOWN: usize = 20;

pub(super) struct Refusal {
    reason: String,
    hazard: Hazard,
}

#[derive(Clone, Copy, PartialEq)]
enum Hazard {
    /// It runs a command or writes a file on this machine.
    Local,
    /// It reaches another machine.
    Remote,
    /// The same, unless it runs in a network namespace, where the gate answers.
    Unconfined,
}

pub(super) fn refusals(module: &Module, inputs: &Inputs) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    let mut refuse = |place: String, address: &str, (hazard, what): (Hazard, String)| {
        if hazard != Hazard::Local || !inputs.allow_exec {
            refusals.push(Refusal { reason: format!("  {}{address} {what} ({place})", module.prefix), hazard });
        }
    };
    for used in module.uses() {
        for hazard in hazards(module, &used) {
            refuse(used.document.place(used.body), &used.address, hazard);
        }
    }
    for (document, call) in module.inside("module") {
        if call.child("source").is_some_and(|source| is_in_a_bucket(source.text())) {
            let hazard = (Hazard::Remote, "comes from a cloud's storage".into());
            refuse(document.place(call), &format!("module.{}", call.name), hazard);
        }
    }
    refusals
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
    let way_out = if refusals.iter().all(|refusal| refusal.hazard == Hazard::Local) {
        "Pass --allow-exec if that may happen on this machine in every trial. \
         Or make the plan yourself, and give it to `applyrace change --plan`"
    } else {
        "Make the plan yourself, and give it to `applyrace change --plan`, which runs only its Kubernetes and AWS parts"
    };
    Err(Error::Refused { dir: dir.into(), reasons, way_out })
}

fn hazards(module: &Module, used: &Use<'_>) -> Vec<(Hazard, String)> {
    let source = module.source(used.local_name);
    if source.role() == Role::Unknown {
        return vec![(Hazard::Remote, format!("uses the provider {source}, which may reach a cloud"))];
    }
    let sets = |name| used.body.named(name).any(|item| !matches!(item.literal(), Some("null" | "false")));
    let generates = |name| used.body.named("dynamic").any(|dynamic| dynamic.child(name).is_some());
    let own = match (used.block, used.kind) {
        (_, "terraform_remote_state") => Some((Hazard::Remote, "reads remote state")),
        (_, "tls_certificate") if sets("url") => Some((Hazard::Unconfined, "connects to its url")),
        (_, "external") => Some((Hazard::Local, "runs a program")),
        (_, "kubectl_kustomize_documents") => Some((Hazard::Local, "may run git")),
        (_, "helm_release" | "helm_template") if sets("postrender") || generates("postrender") => {
            Some((Hazard::Local, "runs a post-renderer"))
        }
        (_, "helm_release" | "helm_template") if sets("dependency_update") && !has_chart_in_copy(used.body) => {
            Some((Hazard::Local, "may write dependencies into a chart outside the copy"))
        }
        ("data", "local_file" | "local_sensitive_file") => None,
        (_, kind) if kind.starts_with("local_") => Some((Hazard::Local, "writes a file or runs a command")),
        _ => None,
    };
    let provisioners = used.body.named("provisioner").flat_map(|block| &block.children).map(|label| {
        let hazard = if label.name == "local-exec" { Hazard::Local } else { Hazard::Remote };
        (hazard, format!("has a {} provisioner", label.name))
    });
    own.map(|(hazard, what)| (hazard, what.into())).into_iter().chain(provisioners).collect()
}

fn has_chart_in_copy(release: &Item) -> bool {
    release.child("chart").is_some_and(|chart| match chart.literal() {
        Some(chart) => Path::new(chart).is_relative(),
        None => chart.text().trim_start_matches('"').starts_with("${path."),
    })
}

/// For these, the tool signs in to AWS or Google.
fn is_in_a_bucket(source: &str) -> bool {
    let is_bare = !source.contains("://") && !source.contains("::") && !source.starts_with(['.', '/']);
    ["s3:", "gcs:"].iter().any(|scheme| source.starts_with(scheme))
        || is_bare && [".amazonaws.com/", "googleapis.com/"].iter().any(|host| source.contains(host))
}
