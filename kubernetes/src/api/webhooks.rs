//! Which admission webhooks the server would call for a request.

use applyrace_engine::api::{Access, Call};
use applyrace_engine::search::{AccessMode, AccessReason, Footprint};
use applyrace_model::json::{entries, items, text};
use applyrace_model::{ObjectId, Verb, known};
use serde_json::{Value, json};

use super::workload::has_labels;

const ANY: &str = "*";
const OPERATIONS: [&str; 3] = ["CREATE", "UPDATE", "DELETE"];
/// A webhook could otherwise forbid its own removal.
const EXEMPT_GROUP: &str = "admissionregistration.k8s.io";

pub(crate) fn is_configuration(object: &ObjectId) -> bool {
    object.is(&known::MUTATING_WEBHOOKS) || object.is(&known::VALIDATING_WEBHOOKS)
}

/// A request, as admission sees it.
pub struct AdmissionRequest<'c> {
    call: &'c Call,
    operation: &'static str,
    /// The labels of each object that the request is about, as they are and as they would be.
    labels: Vec<Value>,
}

impl<'c> AdmissionRequest<'c> {
    pub(crate) fn applies_to(call: &Call) -> bool {
        call.access != Access::Read && call.object.kind.group != EXEMPT_GROUP
    }

    /// `None` if the server would answer 404 first. `before` is the object or `null`, or the members of a set.
    pub(crate) fn of(call: &'c Call, before: &Value) -> Option<Self> {
        let is_apply = call
            .request
            .headers()
            .get(http::header::CONTENT_TYPE)
            .is_some_and(|it| it == "application/apply-patch+yaml");
        // A body may hold anything, and only a map can take another label.
        let given = || Value::from(call.body["metadata"]["labels"].as_object().cloned());
        let old = || before["metadata"]["labels"].clone();
        let (operation, mut labels) = match call.verb {
            Verb::Post => ("CREATE", vec![given()]),
            Verb::Patch if before.is_null() && is_apply => ("CREATE", vec![given()]),
            _ if before.is_null() || before.as_array().is_some_and(Vec::is_empty) => return None,
            Verb::Delete if before.is_array() => {
                ("DELETE", items(before).iter().map(|member| member["metadata"]["labels"].clone()).collect())
            }
            Verb::Delete => ("DELETE", vec![old()]),
            Verb::Put => ("UPDATE", vec![old(), given()]),
            Verb::Patch | Verb::Get => ("UPDATE", vec![old(), patched(old(), &call.body)]),
        };
        if call.object.is(&known::NAMESPACE) {
            for labels in &mut labels {
                labels["kubernetes.io/metadata.name"] = json!(call.object.name());
            }
        }
        Some(Self { call, operation, labels })
    }

    /// Reads whatever a configuration that could match it writes.
    pub(crate) fn footprint(&self) -> Footprint {
        let (kind, mut footprint) = (&self.call.object.kind, Footprint::default());
        for group in [&kind.group, ANY] {
            for resource in [&kind.plural, ANY] {
                footprint.add(&("hooked", self.operation, group, resource), AccessMode::Read, AccessReason::Admission);
            }
        }
        footprint
    }

    /// `served` are the versions that the object's kind has.
    pub(crate) fn meets_rules(&self, webhook: &Value, served: &[&str]) -> bool {
        let Call { object, part, .. } = self.call;
        let has = |list: &Value, wanted: &str| items(list).iter().any(|item| item == ANY || item == wanted);
        let is_resource = |resource: &Value| {
            let (whole, own_part) = text(resource).split_once('/').unwrap_or((text(resource), ""));
            [ANY, &object.kind.plural].contains(&whole) && [ANY, part.as_deref().unwrap_or("")].contains(&own_part)
        };
        let equivalents = if webhook["matchPolicy"] == "Exact" { [].iter() } else { served.iter() };
        items(&webhook["rules"]).iter().any(|rule| {
            has(&rule["operations"], self.operation)
                && has(&rule["apiGroups"], &object.kind.group)
                && equivalents
                    .clone()
                    .copied()
                    .chain([object.kind.version.as_str()])
                    .any(|version| has(&rule["apiVersions"], version))
                && items(&rule["resources"]).iter().any(is_resource)
                && rule["scope"] != if object.kind.namespaced { "Cluster" } else { "Namespaced" }
        })
    }

    /// `namespace` is the one that the object lies in, or `null`.
    pub(crate) fn meets_selectors(&self, webhook: &Value, namespace: &Value) -> bool {
        let of_namespace = match &self.call.object {
            object if object.is(&known::NAMESPACE) => self.labels.last(),
            object => object.kind.namespaced.then(|| &namespace["metadata"]["labels"]),
        };
        of_namespace.is_none_or(|labels| selects(&webhook["namespaceSelector"], labels))
            && self.labels.iter().any(|labels| selects(&webhook["objectSelector"], labels))
    }
}

/// The footprint of a write to a webhook configuration, whose state until then is `before`.
pub(super) fn footprint_of_configuring(before: &Value, body: &Value) -> Footprint {
    let wildcard = json!({"operations": [ANY], "apiGroups": [ANY], "resources": [ANY]});
    // A JSON Patch can make any rule of any other.
    let may_widen = items(body).iter().any(|operation| !text(&operation["path"]).starts_with("/metadata"));
    let configurations = items(before).iter().chain([before, body]);
    let rules = configurations.flat_map(|it| items(&it["webhooks"])).flat_map(|webhook| items(&webhook["rules"]));
    let mut footprint = Footprint::default();
    for rule in rules.chain(may_widen.then_some(&wildcard)) {
        let is_listed = |operation: &&str| items(&rule["operations"]).iter().any(|it| it == ANY || it == operation);
        for operation in OPERATIONS.into_iter().filter(is_listed) {
            for group in items(&rule["apiGroups"]).iter().map(text) {
                for resource in items(&rule["resources"]).iter().filter_map(|it| text(it).split('/').next()) {
                    footprint.add(&("hooked", operation, group, resource), AccessMode::Part, AccessReason::Admission);
                }
            }
        }
    }
    footprint
}

/// What the server says when it cannot reach a webhook's Service.
pub fn error(webhook: &Value, why: &str) -> String {
    let service = &webhook["clientConfig"]["service"];
    let [name, namespace, path] = ["name", "namespace", "path"].map(|key| text(&service[key]));
    let (port, timeout) = (&service["port"], &webhook["timeoutSeconds"]);
    let path = if path.is_empty() { "/" } else { path };
    format!(
        "Internal error occurred: failed calling webhook {}: failed to call webhook: \
         Post \"https://{name}.{namespace}.svc:{port}{path}?timeout={timeout}s\": {why}",
        webhook["name"]
    )
}

fn selects(selector: &Value, labels: &Value) -> bool {
    let holds = |term: &Value| {
        let value = &labels[text(&term["key"])];
        match text(&term["operator"]) {
            "In" => items(&term["values"]).contains(value),
            "NotIn" => !items(&term["values"]).contains(value),
            "Exists" => !value.is_null(),
            _ => value.is_null(),
        }
    };
    has_labels(labels, &selector["matchLabels"]) && items(&selector["matchExpressions"]).iter().all(holds)
}

/// The labels after a patch of any kind. One that is removed is `null`.
fn patched(mut labels: Value, patch: &Value) -> Value {
    for (key, value) in entries(&patch["metadata"]["labels"]) {
        labels[key] = value.clone();
    }
    for operation in items(patch) {
        match text(&operation["path"]).strip_prefix("/metadata/labels") {
            _ if operation["op"] == "test" => {}
            Some("") => labels = operation["value"].as_object().cloned().into(),
            Some(key) => {
                labels[key.trim_start_matches('/').replace("~1", "/").replace("~0", "~")] = operation["value"].clone()
            }
            None => {}
        }
    }
    labels
}
