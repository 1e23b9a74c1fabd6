//! The arguments of a rebuilt resource, for each family of resource types.

use std::collections::BTreeSet;

use applyrace_model::json::{entries, items, overlay, text};
use serde_json::{Value, json};

use super::invent;
use super::placeholders::Placeholders;
use super::schema::{self, is_among};
use super::values::{self, Cleaner, Irreplaceable, Substitution, ValueDialect};
use crate::object::body::parse_yaml;
use crate::object::marked::{Attribute, Marked};
use crate::object::table::{self, TypeShape};
use crate::plan::{Change, Side};

/// The folder of the chart that every rebuilt release installs. It has no templates.
pub(super) const STAND_IN_CHART: &str = "stand-in-chart";

const KUBECTL_ARGUMENTS: &str = "apply_only delete_cascade field_manager force_conflicts ignore_fields \
                                 override_namespace server_side_apply validate_schema wait";
const HELM_ARGUMENTS: &str = "name namespace create_namespace replace upgrade_install";
/// The arguments that matter only with the real chart.
const CHART_SWITCHES: &str = "atomic cleanup_on_fail disable_crd_hooks disable_openapi_validation disable_webhooks \
                              force_update max_history reset_values skip_crds take_ownership wait wait_for_jobs";

/// One side of a change, cut down to what will be rebuilt.
pub(super) struct PlannedBody {
    shape: TypeShape,
    arguments: Marked<Value>,
    manifest: Option<Marked<Value>>,
    /// For a release whose chart is at hand: the arguments that install that.
    chart: Option<Value>,
    /// Whether the user's resource waits for something that the rebuilt one does not.
    pub(super) waits: bool,
}

impl PlannedBody {
    /// The error says why it cannot be rebuilt.
    pub(super) fn new(change: &Change, side: Side) -> Result<Self, &'static str> {
        const UNSUPPORTED: &str = "its type cannot be rebuilt";
        if let Some(obstacle) = schema::obstacle(&change.resource_type) {
            return Err(obstacle);
        }
        let shape = table::shape(&change.resource_type).ok_or(UNSUPPORTED)?;
        let mut arguments = Marked::copy_of(change, side);
        let mut manifest = None;
        let raw = change.value(side);
        if !raw.is_object() {
            return Err("the plan has no attributes for it");
        }
        let mut waits = schema::waits(&change.resource_type, raw);
        match shape {
            // A controller fills it in.
            TypeShape::Typed { kind: "Secret", .. } if raw["type"] == "kubernetes.io/service-account-token" => {
                arguments.retain(|key| !is_among(key, "data binary_data"));
            }
            TypeShape::Typed { kind: "Secret", .. } | TypeShape::Part { kind: Some("Secret"), .. } => {
                conceal_secret(&mut arguments);
            }
            TypeShape::Typed { .. } | TypeShape::Part { .. } => {}
            TypeShape::Manifest => {
                // An import fills in only `object`, which has the server's fields too.
                let written = if side == Side::Before && raw["manifest"].is_null() { Side::After } else { side };
                manifest = Marked::copy_of(change, written).view().find("manifest").map(Attribute::copied);
                waits = raw["wait"][0].is_object() || raw["wait_for"].is_object();
                arguments.retain(|key| is_among(key, "computed_fields field_manager"));
            }
            TypeShape::Yaml => {
                manifest = manifest_in(&change.resource_type, raw).map(|body| hide_fields(&body, raw));
                arguments.retain(|key| is_among(key, KUBECTL_ARGUMENTS));
            }
            TypeShape::Release => arguments.retain(|key| is_among(key, HELM_ARGUMENTS)),
            TypeShape::Aws(_) | TypeShape::AwsLists | TypeShape::StateOnly => return Err(UNSUPPORTED),
        }
        match &mut manifest {
            Some(body) if values::is_a_secret(body.view()) => conceal_secret(body),
            Some(body) if body.value.is_object() => {}
            _ if matches!(shape, TypeShape::Manifest | TypeShape::Yaml) => {
                return Err("its manifest is known only after the apply, or is not one document");
            }
            _ => {}
        }
        let chart = change.chart(side).map(|chart| {
            let switches = entries(raw).filter(|(key, value)| is_among(key, CHART_SWITCHES) && !value.is_null());
            switches.chain(entries(&chart.arguments)).map(|(key, value)| (key.clone(), value.clone())).collect()
        });
        Ok(Self { shape, arguments, manifest, waits: waits && chart.is_none(), chart })
    }

    pub(super) fn learn(&self, placeholders: &mut Placeholders) {
        for tree in [&self.arguments].into_iter().chain(&self.manifest) {
            values::learn(placeholders, tree.view());
        }
    }

    /// Returns the attribute that has the object's name and namespace.
    fn names(&self) -> Option<Attribute<'_>> {
        let root = self.manifest.as_ref().unwrap_or(&self.arguments).view();
        if matches!(self.shape, TypeShape::Release) { Some(root) } else { root.find("metadata") }
    }

    pub(super) fn has_unknown_namespace(&self) -> bool {
        self.names().and_then(|names| names.find("namespace")).is_some_and(Attribute::is_unknown)
    }

    pub(super) fn set_namespace(&mut self, name: Marked<Value>) {
        let path: &[&str] =
            if matches!(self.shape, TypeShape::Release) { &["namespace"] } else { &["metadata", "namespace"] };
        self.manifest.as_mut().unwrap_or(&mut self.arguments).replace(path, name);
    }

    /// Whether it is still unknown which object this is. A generated name is nobody else's, so it may be unknown.
    pub(super) fn is_nameless(&self) -> bool {
        let has = |key| self.names().and_then(|names| names.find(key)).is_some_and(|name| name.required().is_ok());
        !(has("name") || has("generate_name")) || self.has_unknown_namespace()
    }

    /// `earlier` is the object's clean arguments before the change, or null.
    pub(super) fn build(
        &self,
        placeholders: &mut Placeholders,
        earlier: &Value,
        substitutions: &mut BTreeSet<Substitution>,
    ) -> Result<Value, Irreplaceable> {
        let mut body = Cleaner::new(ValueDialect::Attributes, placeholders, earlier, substitutions)
            .clean(self.arguments.view())?;
        let mut manifest = match &self.manifest {
            Some(tree) => {
                Cleaner::new(ValueDialect::Manifest, placeholders, earlier, substitutions).clean(tree.view())?
            }
            None => Value::Null,
        };
        if text(&manifest["kind"]).ends_with("WebhookConfiguration") {
            set_in_each(&mut manifest["webhooks"], "failurePolicy", "Ignore");
        }
        match self.shape {
            TypeShape::Manifest => body["manifest"] = manifest,
            TypeShape::Yaml => {
                body["yaml_body"] = manifest.to_string().into();
                body["wait_for_rollout"] = false.into();
            }
            TypeShape::Release => {
                let stand_in = || json!({"chart": format!("./{STAND_IN_CHART}"), "wait": false});
                overlay(&mut body, self.chart.clone().unwrap_or_else(stand_in));
            }
            TypeShape::Typed { kind, .. } => fit_to_test_cluster(kind, &mut body),
            _ => {}
        }
        Ok(body)
    }
}

/// The manifest in the arguments of a `kubernetes_manifest` or a `kubectl_manifest`.
pub(super) fn manifest_in(resource_type: &str, arguments: &Value) -> Option<Value> {
    let manifest: Value = match table::shape(resource_type)? {
        TypeShape::Manifest => arguments["manifest"].clone(),
        TypeShape::Yaml => parse_yaml(arguments)?,
        _ => return None,
    };
    manifest.is_object().then_some(manifest)
}

/// Makes an update of two equal bodies, whose difference was in something that is not rebuilt.
pub(super) fn force_update(resource_type: &str, body: &mut Value) {
    let annotate = |metadata: Option<&mut Value>| {
        let Some(metadata) = metadata.and_then(Value::as_object_mut) else { return };
        let annotations = metadata.entry("annotations").or_insert(Value::Null);
        if annotations.is_null() || annotations.is_object() {
            annotations["applyrace/updated"] = "true".into();
        }
    };
    match (table::shape(resource_type), manifest_in(resource_type, body)) {
        (Some(TypeShape::Typed { .. }), _) => {
            let block = if body["metadata"].is_array() { "/metadata/0" } else { "/metadata" };
            annotate(body.pointer_mut(block));
        }
        (Some(TypeShape::Manifest), _) => annotate(body.pointer_mut("/manifest/metadata")),
        (Some(TypeShape::Yaml), Some(mut manifest)) => {
            annotate(manifest.get_mut("metadata"));
            body["yaml_body"] = manifest.to_string().into();
        }
        (Some(TypeShape::Release), _) => {
            // A chart's schema may refuse a new key.
            body["values"] = items(&body["values"]).iter().cloned().chain([json!("# updated\n{}")]).collect();
        }
        _ => {}
    }
}

fn conceal_secret(secret: &mut Marked<Value>) {
    for key in ["data", "binary_data", "stringData"] {
        secret.conceal(&[key]);
    }
}

/// `yaml_body` is always marked, yet the provider prints all of it but `sensitive_fields` and a Secret's data.
fn hide_fields(manifest: &Value, arguments: &Value) -> Marked<Value> {
    let mut marked = Attribute::unmarked(manifest).copied();
    for path in arguments["sensitive_fields"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        marked.conceal(&Vec::from_iter(path.split('.')));
    }
    marked
}

/// Takes out what the user's cluster added to a typed resource, and what only a cluster with nodes could give it.
fn fit_to_test_cluster(kind: &str, body: &mut Value) {
    for (_, wait) in body.as_object_mut().into_iter().flatten().filter(|(key, _)| schema::is_wait(key)) {
        *wait = false.into();
    }
    if body["metadata"][0]["name"].is_string() {
        remove(body, "/metadata/0", "generate_name");
    }
    match kind {
        "Service" if body["spec"][0]["cluster_ip"] != "None" => remove(body, "/spec/0", "cluster_ip"),
        "Job" if body["spec"][0]["manual_selector"] != true => remove(body, "/spec/0", "selector"),
        _ if kind.ends_with("WebhookConfiguration") => set_in_each(&mut body["webhook"], "failure_policy", "Ignore"),
        "Secret" => {
            let required = invent::secret_keys(body["type"].as_str().unwrap_or_default());
            let is_map = body["data"].is_object() || body["data"].is_null();
            for key in required {
                if body["data"][key].is_null() && body["binary_data"][key].is_null() && is_map {
                    body["data"][key] = invent::entry(key, 0).into();
                }
            }
        }
        _ => {}
    }
}

fn set_in_each(list: &mut Value, key: &str, value: &str) {
    for entry in list.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        entry.insert(key.to_owned(), value.into());
    }
}

fn remove(body: &mut Value, pointer: &str, key: &str) {
    if let Some(block) = body.pointer_mut(pointer).and_then(Value::as_object_mut) {
        block.shift_remove(key);
    }
}
