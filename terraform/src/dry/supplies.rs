//! What the scope presupposes in its cluster, and something else has made: a namespace, a kind, an object to patch.
//!
//! Nothing is supplied that either side or one of its charts creates or destroys, as that would hide a race.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::json::text;
use applyrace_model::{MissingSetting, ObjectId, ReasonKind, System, known};
use serde_json::{Value, json};

use super::objects::{PlannedObject, PlannedObjects, is_of_kubernetes};
use super::{RaceScope, VerdictBlocker};
use crate::object::body::{Body, Path};
use crate::object::{self, containers};
use crate::plan::{Extent, Side};

const RELEASE: &str = "helm_release";
const BUILT_IN_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

/// The objects that the plan or the user's set-up holds whole.
struct Held {
    objects: BTreeSet<(String, Option<String>, String)>,
    /// The group and the kind of each CRD among them.
    kinds: BTreeSet<(String, String)>,
}

fn key(object: &ObjectId) -> (String, Option<String>, String) {
    (object.kind.name.clone(), object.namespace.clone().filter(|it| it != "default"), object.name().to_owned())
}

impl Held {
    fn of(objects: &PlannedObjects<'_>, existing: &[Value]) -> Self {
        let mut held = Self { objects: BTreeSet::new(), kinds: BTreeSet::new() };
        for manifest in existing {
            let namespace = manifest["metadata"]["namespace"].as_str().filter(|it| *it != "default").map(str::to_owned);
            held.objects.insert((
                text(&manifest["kind"]).to_owned(),
                namespace,
                text(&manifest["metadata"]["name"]).to_owned(),
            ));
            held.add_kind(manifest);
        }
        for PlannedObject { change, side, .. } in &objects.all {
            let whole = object::claims(change, *side).into_iter().filter(|claim| claim.extent == Extent::Whole);
            held.objects.extend(whole.map(|claim| key(&claim.object)));
            if let Some(chart) = change.chart(*side) {
                held.objects.extend(chart.objects.iter().map(key));
                for definition in &chart.definitions {
                    held.add_kind(definition);
                }
            }
            let (values, body) = (change.value(*side), Body::of(change, *side));
            if change.resource_type == RELEASE && values["create_namespace"] == true {
                held.objects.insert(key(&known::namespace(text(&values["namespace"]))));
            }
            let names = ["spec.group", "spec.names.kind"]
                .map(|path| body.text(Path::plain(path)).unwrap_or_default().to_owned());
            held.kinds.insert(names.into());
        }
        held
    }

    fn add_kind(&mut self, manifest: &Value) {
        self.kinds
            .insert((text(&manifest["spec"]["group"]).to_owned(), text(&manifest["spec"]["names"]["kind"]).to_owned()));
    }

    fn has(&self, object: &ObjectId) -> bool {
        self.objects.contains(&key(object))
    }
}

/// A kind that the plan uses and does not define.
#[derive(Default)]
struct ForeignKind {
    versions: BTreeSet<String>,
    is_namespaced: bool,
    users: BTreeSet<String>,
}

pub(super) fn of(
    objects: &PlannedObjects<'_>,
    scope: &RaceScope,
    existing: &[Value],
) -> (Vec<(ObjectId, Value)>, Vec<VerdictBlocker>) {
    let (held, mut supplies, mut doubts) = (Held::of(objects, existing), BTreeMap::new(), Vec::new());
    let mut kinds: BTreeMap<(String, String), ForeignKind> = BTreeMap::new();
    for object in objects.all.iter().filter(|object| scope.has(object.position) && object.is_in_cluster()) {
        for claim in object::claims(object.change, object.side) {
            let own = &claim.object;
            let namespace =
                own.namespace.as_deref().filter(|name| !BUILT_IN_NAMESPACES.contains(name)).map(known::namespace);
            supplies.extend(namespace.filter(|it| !held.has(it)).map(|it| (it.clone(), it.manifest(json!({})))));
            let kind = (own.kind.group.clone(), own.kind.name.clone());
            if is_of_kubernetes(own) && !own.kind.is_built_in() && kind.0.contains('.') && !held.kinds.contains(&kind) {
                let (foreign, body) = (kinds.entry(kind).or_default(), Body::of(object.change, object.side));
                let version = body.text(Path::plain("apiVersion")).and_then(|it| it.rsplit('/').next());
                foreign.versions.extend(version.map(str::to_owned));
                foreign.is_namespaced |= own.namespace.is_some()
                    || body.text(Path::plain("metadata.namespace")).is_some()
                    || object.change.resource_type == RELEASE;
                foreign.users.insert(object.change.address.clone());
            }
            let is_a_default = own.is(&known::SERVICE_ACCOUNT) && own.name() == "default" || *own == *known::AWS_AUTH;
            if claim.extent == Extent::Whole || held.has(own) || is_a_default {
                continue;
            } else if [&known::CONFIG_MAP, &known::SECRET, &known::SERVICE_ACCOUNT, &known::NAMESPACE]
                .iter()
                .any(|kind| own.is(kind))
            {
                supplies.insert(own.clone(), own.manifest(json!({})));
            } else {
                let reason = ReasonKind::MissingPrerequisite
                    .because(format!(
                        "{} patches {}, which something else makes; give that with --setup",
                        object.change.address,
                        own.title()
                    ))
                    .settled_by([MissingSetting::Setup]);
                doubts.push(VerdictBlocker {
                    reason,
                    may_hide_a_failure: false,
                    may_fail: [object.change.address.clone()].into(),
                });
            }
        }
    }
    supplies
        .retain(|object: &ObjectId, _| !(object.is(&known::NAMESPACE) && BUILT_IN_NAMESPACES.contains(&object.name())));
    // A namespace has to come before what is in it.
    let mut supplies: Vec<_> = supplies.into_iter().collect();
    supplies.sort_by_key(|(object, _)| object.namespace.is_some());
    for ((group, kind), foreign) in kinds {
        doubts.extend(doubt_about_kind(objects, &group, &kind, &foreign));
        supplies.push(definition(&group, &kind, &foreign));
    }
    (supplies, doubts)
}

/// A kind that is new here may be one that an operator installs once it runs, and no operator runs in a race.
fn doubt_about_kind(
    objects: &PlannedObjects<'_>,
    group: &str,
    kind: &str,
    foreign: &ForeignKind,
) -> Option<VerdictBlocker> {
    let is_of_it = |it: &ObjectId| it.kind.group == group && it.kind.name == kind;
    if objects.all.iter().any(|object| object.side == Side::Before && object.claims.iter().any(is_of_it)) {
        return None;
    }
    let runs_something = |it: &ObjectId| {
        it.kind.system == System::Helm
            || is_of_kubernetes(it)
                && (["apps", "batch"].contains(&it.kind.group.as_str())
                    || !it.kind.is_built_in() && it.kind.group != group)
    };
    let may_install = |it: &&PlannedObject<'_>| {
        it.side == Side::After && (it.claims.iter().any(runs_something) || it.change.resource_type == "aws_eks_addon")
    };
    // One that is unchanged may have installed it long ago, or may do so only for a version that it does not run yet.
    let is_waited_for = |it: &&PlannedObject<'_>| {
        let mut users =
            objects.all.iter().filter(|user| user.side == Side::After && foreign.users.contains(&user.change.address));
        it.is_acted_on() || users.any(|user| objects.depends_on(user, it))
    };
    let installer = &objects.all.iter().filter(may_install).find(is_waited_for)?.change.address;
    let reason = ReasonKind::NeedsController.because(format!(
        "nothing here defines the kind {kind} of {group}, and {installer} may install it only once it runs; if the cluster has the CRD, give it with --setup"
    )).settled_by([MissingSetting::Setup]);
    Some(VerdictBlocker { may_fail: foreign.users.clone(), ..VerdictBlocker::hiding(reason) })
}

/// A CRD that accepts anything.
fn definition(group: &str, kind: &str, foreign: &ForeignKind) -> (ObjectId, Value) {
    let example =
        ObjectId { kind: applyrace_model::Kind::named(System::Kubernetes, group, kind), namespace: None, name: None };
    let object = containers::of(&example).swap_remove(0);
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let names: Vec<&str> =
        if foreign.versions.is_empty() { vec!["v1"] } else { foreign.versions.iter().map(String::as_str).collect() };
    let version =
        |(index, name): (usize, &&str)| json!({"name": name, "served": true, "storage": index == 0, "schema": schema});
    let manifest = object.manifest(json!({
        // The server takes a group under k8s.io only with this.
        "metadata": {"annotations": {"api-approved.kubernetes.io": "unapproved, supplied by applyrace"}},
        "spec": {
            "group": group,
            "scope": if foreign.is_namespaced { "Namespaced" } else { "Cluster" },
            "names": {"kind": kind, "plural": object.name().split('.').next()},
            "versions": names.iter().enumerate().map(version).collect::<Value>(),
        },
    }));
    (object, manifest)
}
