//! The objects in what `helm template` prints.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use applyrace_model::json::{items, overlay, text};
use applyrace_model::{ObjectId, known};
use serde_json::{Value, json};

use crate::object::body::Body;
use crate::object::{kinds, needs, release_object};
use crate::plan::{Chart, Claim, Extent, Fidelity, HeldVolume, OnExisting, VolumeFate};
use crate::succession::{prerequisites, volumes};

/// Helm starts each object with this, and the path of its file.
const START: &str = "---\n# Source: ";

struct RenderedObject {
    id: ObjectId,
    manifest: Value,
    is_in_crds_folder: bool,
}

pub(super) struct RenderedChart {
    objects: Vec<RenderedObject>,
    namespace: String,
    name: String,
}

impl RenderedChart {
    pub(super) fn parse(printed: &str, namespace: &str, name: &str) -> Result<Self, String> {
        let mut all = Vec::new();
        for part in printed.split(START).skip(1) {
            let (source, documents) = part.split_once('\n').unwrap_or((part, ""));
            // Helm takes the last of two like keys.
            let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
            let documents: Vec<Value> = serde_saphyr::from_multiple_with_options(documents, options)
                .map_err(|_| format!("{source} gives what cannot be read as YAML"))?;
            let is_in_crds_folder = !source.contains("/templates/");
            for mut document in documents {
                let members = match document.get_mut("items").map(Value::take) {
                    Some(Value::Array(members)) => members,
                    _ => vec![document],
                };
                all.extend(members.into_iter().filter(|it| it["kind"].is_string()).map(|it| (it, is_in_crds_folder)));
            }
        }
        let cluster_wide: Vec<(Value, Value)> = (all.iter().map(|(manifest, _)| &manifest["spec"]))
            .filter(|spec| spec["scope"] == "Cluster")
            .map(|spec| (spec["group"].clone(), spec["names"]["kind"].clone()))
            .collect();
        let objects = all.into_iter().map(|(manifest, is_in_crds_folder)| {
            let group = text(&manifest["apiVersion"]).split_once('/').unwrap_or_default().0;
            let (kind, metadata) = (text(&manifest["kind"]), &manifest["metadata"]);
            let own = metadata["namespace"].as_str().filter(|own| !own.is_empty());
            let is_namespaced =
                !cluster_wide.iter().any(|(its_group, its_kind)| its_group == group && its_kind == kind);
            let id =
                kinds::object(group, kind, is_namespaced.then(|| own.unwrap_or(namespace)), text(&metadata["name"]));
            RenderedObject { id, manifest, is_in_crds_folder }
        });
        Ok(Self { objects: objects.collect(), namespace: namespace.to_owned(), name: name.to_owned() })
    }

    /// Whether they have the same objects, and those the same bearing on other requests.
    pub(super) fn has_the_shape_of(&self, other: &Self) -> bool {
        fn shape(RenderedObject { id, manifest, .. }: &RenderedObject) -> impl PartialEq {
            let policies: Vec<&Value> = items(&manifest["webhooks"]).iter().map(|it| &it["failurePolicy"]).collect();
            (id, policies, &manifest["spec"]["type"], manifest["spec"]["replicas"] == 0)
        }
        self.objects.iter().map(shape).eq(other.objects.iter().map(shape))
    }

    /// `release` has the resource's attributes.
    pub(super) fn into_chart(
        self,
        release: &Value,
        marked: &HashMap<ObjectId, ObjectId>,
        arguments: Value,
        fidelity: Fidelity,
    ) -> Chart {
        let mut chart = Chart {
            arguments,
            claims: Vec::new(),
            objects: Vec::new(),
            needs: Vec::new(),
            definitions: Vec::new(),
            volumes: Vec::new(),
            named_by_custom_resources: BTreeSet::new(),
            fidelity,
        };
        let own = release_object(Some(&self.namespace), &self.name);
        let marks = json!({"metadata": {
            "labels": {"app.kubernetes.io/managed-by": "Helm"},
            "annotations": {"meta.helm.sh/release-name": self.name, "meta.helm.sh/release-namespace": self.namespace},
        }});
        for RenderedObject { id, mut manifest, is_in_crds_folder } in self.objects {
            let annotations = &manifest["metadata"]["annotations"];
            let hooks = annotations["helm.sh/hook"].as_str();
            let is_skipped = (is_in_crds_folder && release["skip_crds"] == true)
                || hooks.is_some_and(|hooks| hooks.starts_with("test") || release["disable_webhooks"] == true);
            if is_skipped {
                continue;
            }
            let is_uninstalled =
                !is_in_crds_folder && hooks.is_none() && annotations["helm.sh/resource-policy"] != "keep";
            if id.is(&known::VOLUME_CLAIM) {
                let fate = if is_uninstalled { VolumeFate::Deleted } else { VolumeFate::Kept };
                chart.volumes.push(HeldVolume { claim: id.clone(), fate });
            }
            chart.volumes.extend(volumes::of_templates(&id, &Body::Manifests(vec![Cow::Borrowed(&manifest)])));
            if is_uninstalled {
                let adopts = release["take_ownership"] == true || marked.get(&id) == Some(&own);
                let on_existing = if adopts { OnExisting::Overwrites } else { OnExisting::Fails };
                chart.claims.push(Claim {
                    object: id.clone(),
                    extent: Extent::Whole,
                    manager: None,
                    on_existing,
                    sensitive: false,
                });
            }
            if !id.kind.is_built_in() {
                prerequisites::collect_names(&manifest, &mut chart.named_by_custom_resources);
            }
            chart.needs.extend(needs::of(&id, &manifest));
            if id.is(&known::DEFINITION) {
                overlay(&mut manifest, marks.clone());
                chart.definitions.push(manifest);
            }
            chart.objects.push(id);
        }
        chart
    }
}
