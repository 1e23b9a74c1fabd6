//! What the slice presupposes: namespaces, objects that it only applies fields to, and definitions of kinds.

use std::collections::{BTreeSet, HashSet};

use applyrace_model::{ObjectId, System, known};
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::notes::SliceNotes;
use super::resource::{SlicedAction, SlicedResource, SlicedSide};
use super::schema::is_among;
use super::select::{defined_kind, is_changed, kind_of, namespace_of};
use super::{CustomKind, body};
use crate::plan::Side;

const BUILT_IN_NAMESPACES: &str = "default kube-system kube-public kube-node-lease";
const KUBECTL: &str = "kubectl_manifest";
const MANIFEST: &str = "kubernetes_manifest";

/// The existing definitions of the slice's custom kinds. `kubernetes_manifest` cannot be planned without them.
///
/// One that the change touches stays among the resources, as a `kubectl_manifest`, which can take over what exists.
pub(super) fn take_definitions(resources: &mut Vec<SlicedResource>, notes: &mut SliceNotes) -> Vec<Value> {
    let objects = |resource: &SlicedResource| resource.claim().map(|claim| claim.object.clone());
    let in_charts = resources.iter().flat_map(SlicedResource::contents).cloned();
    let needed: HashSet<_> =
        resources.iter().filter_map(objects).chain(in_charts).map(|object| kind_of(&object)).collect();
    let touched: HashSet<_> =
        resources.iter().filter(|resource| is_changed(resource.change)).filter_map(objects).collect();
    let mut definitions = Vec::new();
    resources.retain_mut(|resource| {
        let manifest = resource.before.as_ref().and_then(|form| body::manifest_in(&resource.resource_type, &form.body));
        let Some(manifest) = manifest.filter(|one| defined_kind(one).is_some_and(|kind| needed.contains(&kind))) else {
            return true;
        };
        definitions.push(manifest);
        if !objects(resource).is_some_and(|object| touched.contains(&object)) {
            return false;
        }
        if resource.resource_type != KUBECTL {
            notes.made_up(
                &resource.change.address,
                "its definition must exist first, so it is run as a kubectl_manifest",
            );
            for form in resource.before.iter_mut().chain(&mut resource.after) {
                let text = form.body["manifest"].to_string();
                let body =
                    json!({ "yaml_body": text, "wait": true, "server_side_apply": true, "force_conflicts": true });
                *form = SlicedSide::new(KUBECTL, body);
            }
            resource.resource_type = KUBECTL.to_owned();
        }
        true
    });
    definitions
}

/// Leaves out the resources whose object cannot be supplied.
pub(super) fn presupposed(resources: &mut Vec<SlicedResource>, notes: &mut SliceNotes) -> Vec<Value> {
    let makes =
        |resource: &SlicedResource| resource.is_whole() && !resource.resource_type.starts_with("kubernetes_default_");
    let made = |role: fn(SlicedAction) -> bool| -> HashSet<ObjectId> {
        let makers = resources.iter().filter(|resource| makes(resource) && role(resource.role));
        makers.filter_map(SlicedResource::claim).map(|claim| claim.object.clone()).collect()
    };
    let (mut existing, mut created) =
        (made(|role| role != SlicedAction::Create), made(|role| role == SlicedAction::Create));
    for (side, made) in [(Side::Before, &mut existing), (Side::After, &mut created)] {
        made.extend(
            resources.iter().filter_map(|resource| resource.chart(side)).flat_map(|chart| chart.objects.clone()),
        );
    }
    let is_missing = |object: &ObjectId, user: &SlicedResource| {
        let is_built_in = object.is(&known::NAMESPACE) && is_among(object.name(), BUILT_IN_NAMESPACES);
        !is_built_in && !existing.contains(object) && (user.before.is_some() || !created.contains(object))
    };

    let mut namespaces = IndexSet::new();
    let mut objects = IndexMap::new();
    resources.retain(|resource| {
        let Some(object) = resource.claim().map(|claim| &claim.object) else {
            let named = resource.bodies().filter_map(|body| body["metadata"][0]["namespace"].as_str());
            namespaces.extend(named.map(known::namespace).filter(|one| is_missing(one, resource)));
            return true;
        };
        namespaces.extend(resource.contents().filter_map(namespace_of).filter(|one| is_missing(one, resource)));
        let namespace = namespace_of(object);
        // What appears in a new namespace is made during the change, by something that is not in the slice.
        let is_in_new_namespace =
            namespace.as_ref().is_some_and(|one| created.contains(one) && !existing.contains(one));
        if !makes(resource) && is_missing(object, resource) {
            let supplied = if resource.before.is_some() || !is_in_new_namespace { bare(object) } else { None };
            let Some(bare) = supplied else {
                notes.unjudged(
                    &resource.change.address,
                    "it patches an object that is not in the plan and cannot be made up",
                );
                return false;
            };
            add_containers(&mut objects.entry(object.clone()).or_insert((bare, resource.change)).0, resource);
        }
        // Without it, a token is deleted and a Pod is refused.
        let is_account = |needed: &ObjectId| needed.is(&known::SERVICE_ACCOUNT) && needed.name() != "default";
        for account in
            resource.needs().into_iter().filter(|it| is_account(it) && is_missing(it, resource) && !is_in_new_namespace)
        {
            if let Some(bare) = bare(&account) {
                objects.entry(account).or_insert((bare, resource.change));
            }
        }
        namespaces.extend(namespace.filter(|namespace| is_missing(namespace, resource)));
        true
    });

    // No change deletes a supplied namespace, so what else is in it cannot matter.
    for object in objects.keys() {
        notes.made_up(&object.title(), "supplied, with no content and no other owner");
    }
    let mut setup: Vec<Value> = namespaces.iter().filter(|one| !objects.contains_key(*one)).filter_map(bare).collect();
    objects.sort_by_key(|object, _| object.namespace.is_some());
    for (object, (manifest, patcher)) in objects {
        if namespace_of(&object).is_some_and(|namespace| existing.contains(&namespace)) {
            // Its namespace is not there until `before` makes it, so `before` makes the object too and `after` forgets
            // it.
            let body = json!({ "manifest": manifest, "field_manager": [{ "name": "applyrace" }] });
            let name = format!("supplied_{}_object", resources.len());
            let resource = SlicedResource::new(patcher, name, SlicedAction::Forget);
            resources.push(SlicedResource {
                resource_type: MANIFEST.to_owned(),
                before: Some(SlicedSide::new(MANIFEST, body)),
                ..resource
            });
        } else {
            setup.push(manifest);
        }
    }
    setup
}

/// The least that the server accepts.
fn bare(object: &ObjectId) -> Option<Value> {
    let labels = json!({ "applyrace": "supplied" });
    let workload = json!({ "spec": {
        "selector": { "matchLabels": labels },
        "template": {
            "metadata": { "labels": labels },
            "spec": { "containers": [{ "name": "supplied", "image": "supplied" }] },
        },
    } });
    let mut manifest = match (object.kind.group.as_str(), object.kind.name.as_str()) {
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
    manifest["apiVersion"] = format!("{}/v1", object.kind.group).trim_start_matches('/').into();
    manifest["kind"] = object.kind.name.as_str().into();
    manifest["metadata"] = json!({ "name": object.name() });
    if let Some(namespace) = &object.namespace {
        manifest["metadata"]["namespace"] = namespace.as_str().into();
    }
    Some(manifest)
}

/// `kubernetes_env` needs the container that it names.
fn add_containers(workload: &mut Value, resource: &SlicedResource) {
    let Some(pod) = workload.pointer_mut("/spec/template/spec") else { return };
    for (argument, list) in [("container", "containers"), ("init_container", "initContainers")] {
        for name in resource.bodies().filter_map(|body| body[argument].as_str()) {
            let container = json!({ "name": name, "image": "supplied" });
            match &mut pod[list] {
                Value::Array(all) if all.contains(&container) => {}
                Value::Array(all) => all.push(container),
                none => *none = json!([container]),
            }
        }
    }
}

pub(super) fn undefined_kinds(
    resources: &[SlicedResource],
    supplied: &[Value],
    notes: &mut SliceNotes,
) -> Vec<CustomKind> {
    let manifests = resources
        .iter()
        .flat_map(|resource| resource.bodies().map(|one| body::manifest_in(&resource.resource_type, one)));
    let mut defined: HashSet<_> = manifests.flatten().filter_map(|one| defined_kind(&one)).collect();
    let charts =
        resources.iter().flat_map(|resource| [Side::Before, Side::After].map(|side| resource.chart(side))).flatten();
    defined.extend(charts.flat_map(|chart| &chart.definitions).chain(supplied).filter_map(defined_kind));
    let kinds: BTreeSet<CustomKind> = (resources.iter().filter_map(SlicedResource::claim).map(|claim| &claim.object))
        .chain(resources.iter().flat_map(SlicedResource::contents))
        .filter(|object| object.kind.system == System::Kubernetes && !is_built_in(&object.kind.group))
        .filter(|object| !defined.contains(&kind_of(object)))
        .map(|object| CustomKind { group: object.kind.group.clone(), kind: object.kind.name.clone() })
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
