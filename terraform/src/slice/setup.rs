//! What the slice presupposes: namespaces, objects that it only applies fields to, and definitions of kinds.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::notes::Notes;
use super::piece::{Piece, Role};
use super::schema::is_among;
use super::select::{core_object, defined_kind, namespace_of};
use super::{CustomKind, body};
use crate::{Object, System};

const BUILT_IN_NAMESPACES: &str = "default kube-system kube-public kube-node-lease";

/// The definitions that must be in the cluster before anything is planned, as `kubernetes_manifest` demands.
///
/// An unchanged one leaves the pieces. A changed one becomes a `kubectl_manifest`, which can take over what exists.
pub(super) fn take_definitions(pieces: &mut Vec<Piece>, notes: &mut Notes) -> Vec<Value> {
    let needing = pieces.iter().filter(|piece| piece.resource_type == "kubernetes_manifest");
    let needed: HashSet<(String, String)> =
        needing.filter_map(Piece::claim).map(|claim| (claim.object.group.clone(), claim.object.kind.clone())).collect();
    let mut definitions = Vec::new();
    for piece in pieces.iter_mut() {
        let manifest = piece.before.as_ref().and_then(|form| body::manifest_in(&piece.resource_type, &form.body));
        let Some(manifest) = manifest.filter(|one| defined_kind(one).is_some_and(|kind| needed.contains(&kind))) else {
            continue;
        };
        definitions.push(manifest);
        notes.made_up(&piece.change.address, "the definition is supplied first, since its objects are planned with it");
        for form in piece.before.iter_mut().chain(&mut piece.after) {
            let Some(manifest) = body::manifest_in(&piece.resource_type, &form.body) else { continue };
            form.body = json!({ "yaml_body": manifest.to_string(), "wait": true, "server_side_apply": true, "force_conflicts": true });
            form.claim.iter_mut().for_each(|claim| claim.on_existing = crate::OnExisting::Overwrites);
        }
        piece.resource_type = "kubectl_manifest".to_owned();
        if piece.role != Role::Keep {
            notes.made_up(&piece.change.address, "it is run as a kubectl_manifest, to take over what was supplied");
        }
    }
    definitions
}

/// Leaves out the pieces whose object cannot be supplied.
pub(super) fn presupposed(pieces: &mut Vec<Piece>, notes: &mut Notes) -> Vec<Value> {
    let makes = |piece: &Piece| piece.is_whole() && !piece.resource_type.starts_with("kubernetes_default_");
    let made = |role: fn(Role) -> bool| -> HashSet<Object> {
        let makers = pieces.iter().filter(|piece| makes(piece) && role(piece.role));
        makers.filter_map(Piece::claim).map(|claim| claim.object.clone()).collect()
    };
    let (existing, created) = (made(|role| role != Role::Create), made(|role| role == Role::Create));
    let is_missing = |object: &Object, user: &Piece| {
        let is_built_in = object.kind == "Namespace" && is_among(&object.name, BUILT_IN_NAMESPACES);
        !is_built_in && !existing.contains(object) && (user.before.is_some() || !created.contains(object))
    };

    let mut namespaces = IndexSet::new();
    let mut objects: indexmap::IndexMap<Object, Value> = indexmap::IndexMap::new();
    pieces.retain(|piece| {
        let Some(object) = piece.claim().map(|claim| &claim.object) else {
            let named = piece.bodies().filter_map(|body| body["metadata"][0]["namespace"].as_str());
            namespaces
                .extend(named.map(|name| core_object("Namespace", None, name)).filter(|one| is_missing(one, piece)));
            return true;
        };
        let namespace = namespace_of(object);
        // A namespace that the change creates has its default account made for it, which the set-up cannot do.
        let is_in_new_namespace =
            namespace.as_ref().is_some_and(|one| created.contains(one) && !existing.contains(one));
        if !makes(piece) && is_missing(object, piece) {
            let Some(bare) = bare(object).filter(|_| piece.before.is_some() || !is_in_new_namespace) else {
                notes.unjudged(
                    &piece.change.address,
                    "it patches an object that is not in the plan and cannot be made up",
                );
                return false;
            };
            add_containers(objects.entry(object.clone()).or_insert(bare), piece);
        }
        namespaces.extend(namespace.filter(|namespace| is_missing(namespace, piece)));
        true
    });

    let mut all: indexmap::IndexMap<Object, Value> =
        namespaces.into_iter().filter_map(|namespace| Some((namespace.clone(), bare(&namespace)?))).collect();
    all.extend(objects);
    for object in all.keys() {
        notes.made_up(&object.to_string(), "supplied, with no content and no other owner");
    }
    all.into_values().collect()
}

/// The least that the server accepts.
fn bare(object: &Object) -> Option<Value> {
    let labels = json!({ "applyrace": "supplied" });
    let workload = json!({ "spec": {
        "selector": { "matchLabels": labels },
        "template": {
            "metadata": { "labels": labels },
            "spec": { "containers": [{ "name": "supplied", "image": "supplied" }] },
        },
    } });
    let mut manifest = match (object.group.as_str(), object.kind.as_str()) {
        ("", "ConfigMap" | "Namespace" | "Node" | "Secret" | "ServiceAccount")
        | ("rbac.authorization.k8s.io", "ClusterRole" | "Role") => json!({}),
        ("", "Service") => json!({ "spec": { "ports": [{ "port": 80 }] } }),
        ("apps", "DaemonSet" | "Deployment" | "StatefulSet") => workload,
        ("storage.k8s.io", "StorageClass") => json!({ "provisioner": "supplied" }),
        ("networking.k8s.io", "IngressClass") => json!({ "spec": { "controller": "example.com/supplied" } }),
        ("networking.k8s.io", "Ingress") => {
            json!({ "spec": { "defaultBackend": { "service": { "name": "supplied", "port": { "number": 80 } } } } })
        }
        _ => return None,
    };
    manifest["apiVersion"] = format!("{}/v1", object.group).trim_start_matches('/').into();
    manifest["kind"] = object.kind.as_str().into();
    manifest["metadata"] = json!({ "name": object.name });
    if let Some(namespace) = &object.namespace {
        manifest["metadata"]["namespace"] = namespace.as_str().into();
    }
    Some(manifest)
}

/// `kubernetes_env` needs the container that it names.
fn add_containers(workload: &mut Value, piece: &Piece) {
    let Some(pod) = workload.pointer_mut("/spec/template/spec") else { return };
    for (argument, list) in [("container", "containers"), ("init_container", "initContainers")] {
        for name in piece.bodies().filter_map(|body| body[argument].as_str()) {
            let container = json!({ "name": name, "image": "supplied" });
            match &mut pod[list] {
                Value::Array(all) if all.contains(&container) => {}
                Value::Array(all) => all.push(container),
                none => *none = json!([container]),
            }
        }
    }
}

pub(super) fn undefined_kinds(pieces: &[Piece], supplied: &[Value], notes: &mut Notes) -> Vec<CustomKind> {
    let manifests =
        pieces.iter().flat_map(|piece| piece.bodies().map(|one| body::manifest_in(&piece.resource_type, one)));
    let defined: HashSet<_> =
        manifests.flatten().chain(supplied.iter().cloned()).filter_map(|one| defined_kind(&one)).collect();
    let kinds: BTreeSet<CustomKind> = (pieces.iter().filter_map(Piece::claim).map(|claim| &claim.object))
        .filter(|object| object.system == System::Kubernetes && !is_built_in(&object.group))
        .filter(|object| !defined.contains(&(object.group.clone(), object.kind.clone())))
        .map(|object| CustomKind { group: object.group.clone(), kind: object.kind.clone() })
        .collect();
    for CustomKind { group, kind } in &kinds {
        notes.made_up(&format!("{kind}.{group}"), "the definition is not in the plan, and is taken from --setup");
    }
    kinds.into_iter().collect()
}

fn is_built_in(group: &str) -> bool {
    const GROUPS: &str = "admissionregistration apiextensions apiregistration certificates coordination discovery \
                          events flowcontrol.apiserver networking node rbac.authorization resource scheduling storage";
    !group.contains('.') || group.strip_suffix(".k8s.io").is_some_and(|stem| is_among(stem, GROUPS))
}
