//! An object that passes from one provider's resource to another's.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::changes::Generated;
use crate::hcl::named;

const KUBECTL: &str = "terraform {\nrequired_providers {\nkubectl = { source = \"alekc/kubectl\" }\n}\n}\n";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Holder {
    Typed,
    Manifest,
    Kubectl,
    Release,
    AdoptingRelease,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    ConfigMap,
    ClusterRole,
}

impl Kind {
    fn manifest(self, name: &str) -> Value {
        match self {
            Self::ConfigMap => {
                json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "default"}, "data": {"a": "b"}})
            }
            Self::ClusterRole => json!({
                "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": name},
                "rules": [{"nonResourceURLs": ["/a"], "verbs": ["get"]}],
            }),
        }
    }

    fn typed(self) -> (&'static str, &'static str) {
        match self {
            Self::ConfigMap => ("config_map", "data = { a = \"b\" }"),
            Self::ClusterRole => ("cluster_role", "rule {\nnon_resource_urls = [\"/a\"]\nverbs = [\"get\"]\n}"),
        }
    }
}

impl Holder {
    /// Writes the side, whose folder and resource are both called `side`, and returns the resource's address.
    fn write(self, side: &str, kind: Kind, name: &str, files: &mut BTreeMap<String, String>) -> String {
        let block = |resource_type: &str, body: String| {
            (resource_type.to_owned(), format!("resource \"{resource_type}\" \"{side}\" {{\n{body}\n}}\n"))
        };
        let (manifest, (typed, body)) = (kind.manifest(name), kind.typed());
        let (resource_type, text) = match self {
            Self::Typed => (format!("kubernetes_{typed}"), named(&format!("{typed}.{side}"), name, body)),
            Self::Manifest => block("kubernetes_manifest", format!("manifest = {manifest}")),
            Self::Kubectl => block("kubectl_manifest", format!("yaml_body = yamlencode({manifest})")),
            Self::Release | Self::AdoptingRelease => {
                files.insert(
                    format!("{side}/chart/Chart.yaml"),
                    "{apiVersion: v2, name: app, version: 1.0.0}".to_owned(),
                );
                files.insert(format!("{side}/chart/templates/object.yaml"), manifest.to_string());
                let adopts = self == Self::AdoptingRelease;
                block(
                    "helm_release",
                    format!("name = \"{side}\"\nchart = \"./chart\"\nwait = false\ntake_ownership = {adopts}"),
                )
            }
        };
        files.insert(format!("{side}/main.tf"), text);
        format!("{resource_type}.{side}")
    }
}

pub fn pick(rng: &mut ChaCha8Rng) -> Generated {
    use Holder::{AdoptingRelease, Kubectl, Manifest, Release, Typed};
    let from = *[Typed, Manifest, Kubectl, Release].choose(rng).unwrap();
    let to = *[Typed, Manifest, Kubectl, Release, AdoptingRelease].choose(rng).unwrap();
    let kind = *[Kind::ConfigMap, Kind::ClusterRole].choose(rng).unwrap();
    let (name, is_forgotten) = (if rng.random_bool(0.25) { "two" } else { "one" }, rng.random_bool(0.3));

    let mut files = BTreeMap::new();
    let old = from.write("before", kind, "one", &mut files);
    to.write("after", kind, name, &mut files);
    if is_forgotten {
        files.insert(
            "after/removed.tf".to_owned(),
            format!("removed {{\nfrom = {old}\nlifecycle {{\ndestroy = false\n}}\n}}\n"),
        );
    }
    if [from, to].contains(&Kubectl) {
        files.extend(["before", "after"].map(|side| (format!("{side}/providers.tf"), KUBECTL.to_owned())));
    }
    Generated { title: format!("{kind:?} from {from:?} to {to:?} with name {name}, forgotten: {is_forgotten}"), files }
}
