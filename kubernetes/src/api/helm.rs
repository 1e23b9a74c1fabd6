//! Reads the records that Helm keeps of its releases.

use std::io::Read;

use applyrace_model::ObjectId;
use applyrace_model::json::text;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

/// A record is at most 1 MiB, compressed.
const MAX_RECORD_BYTES: u64 = 256 << 20;

/// Each revision of a release has one, with the release's values and the time.
pub fn is_record(object: &ObjectId) -> bool {
    object.name().starts_with("sh.helm.release.")
}

/// The namespace and the name of the release that an object says it belongs to.
pub(crate) fn release_of(object: &Value) -> (&str, &str) {
    let annotations = &object["metadata"]["annotations"];
    (text(&annotations["meta.helm.sh/release-namespace"]), text(&annotations["meta.helm.sh/release-name"]))
}

/// The chart that installed an object, by the first of these Secrets that is a record of its release.
pub(crate) fn chart_of<'r>(object: &Value, mut secrets: impl Iterator<Item = &'r Value>) -> Option<String> {
    let (namespace, name) = release_of(object);
    let record = secrets.find(|secret| {
        let (metadata, labels) = (&secret["metadata"], &secret["metadata"]["labels"]);
        labels["owner"] == "helm" && labels["name"] == name && metadata["namespace"] == namespace
    });
    Some(text(&unpack(record?).ok()?["chart"]["metadata"]["name"]).to_owned())
}

fn unpack(record: &Value) -> Result<Value, Box<dyn std::error::Error>> {
    let mut packed = BASE64_STANDARD.decode(text(&record["data"]["release"]))?;
    if record["kind"] == "Secret" {
        packed = BASE64_STANDARD.decode(packed)?;
    }
    let mut json = Vec::new();
    flate2::read::GzDecoder::new(&packed[..]).take(MAX_RECORD_BYTES).read_to_end(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}

/// A release, as Helm's record describes it.
pub struct HelmRelease {
    pub(crate) name: String,
    namespace: String,
    manifests: Vec<Value>,
}

impl HelmRelease {
    /// `None` unless this Secret or ConfigMap is the record of a release as it is now.
    pub(crate) fn deployed(record: &Value) -> Option<Result<Self, String>> {
        let labels = &record["metadata"]["labels"];
        let unreadable = |cause| format!("the record of the release {} cannot be read: {cause}", text(&labels["name"]));
        (labels["owner"] == "helm" && labels["status"] == "deployed").then(|| Self::read(record).map_err(unreadable))
    }

    fn read(record: &Value) -> Result<Self, Box<dyn std::error::Error>> {
        let release = unpack(record)?;
        // Helm starts each object with this line, and takes the last of two like keys.
        let options = || serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
        let documents = text(&release["manifest"]).split("---\n# Source: ").skip(1);
        let parsed = documents.map(|document| serde_saphyr::from_str_with_options(&format!("#{document}"), options()));
        // The parser's message would quote the manifest.
        let manifests: Vec<Value> = parsed.collect::<Result<_, _>>().map_err(|_| "a manifest is not YAML")?;
        let manifests =
            manifests.into_iter().flat_map(|mut manifest| match manifest.get_mut("items").map(Value::take) {
                Some(Value::Array(members)) => members,
                _ => vec![manifest],
            });
        let (name, namespace) = (text(&release["name"]).to_owned(), text(&release["namespace"]).to_owned());
        Ok(Self { name, namespace, manifests: manifests.collect() })
    }

    pub(crate) fn holds(&self, object: &ObjectId) -> bool {
        self.manifests.iter().any(|manifest| {
            let metadata = &manifest["metadata"];
            let namespace = metadata["namespace"].as_str().filter(|name| !name.is_empty()).unwrap_or(&self.namespace);
            metadata["name"] == object.name()
                && object.kind.is_named(text(&manifest["apiVersion"]), text(&manifest["kind"]))
                && object.namespace.as_ref().is_none_or(|own| own == namespace)
        })
    }
}
