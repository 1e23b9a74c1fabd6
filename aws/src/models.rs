//! botocore's models of AWS's services: what each calls its operations, and where their arguments lie.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde::Deserialize;

/// A model begins with its metadata.
const METADATA_BYTES: u64 = 2048;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Metadata {
    pub(crate) service_id: String,
    signing_name: String,
    endpoint_prefix: String,
    pub(crate) target_prefix: String,
    pub(crate) protocol: String,
}

#[derive(Debug, Default, Deserialize)]
pub(crate) struct Model {
    pub(crate) metadata: Metadata,
    pub(crate) operations: IndexMap<String, ModelOperation>,
    pub(crate) shapes: HashMap<String, ModelShape>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ModelOperation {
    pub(crate) http: HttpRoute,
    pub(crate) input: ShapeMember,
    pub(crate) output: ShapeMember,
    pub(crate) deprecated: bool,
    #[cfg(test)]
    pub(crate) errors: Vec<ShapeMember>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct HttpRoute {
    pub(crate) method: String,
    pub(crate) request_uri: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ModelShape {
    pub r#type: String,
    pub(crate) required: Vec<String>,
    pub(crate) members: IndexMap<String, ShapeMember>,
    /// The shape of the members of a list or a map.
    #[serde(alias = "value")]
    pub(crate) member: ShapeMember,
    #[cfg(test)]
    pub(crate) error: ShapeError,
}

/// What the shape of an error says of its form on the wire.
#[cfg(test)]
#[derive(Debug, Default, Deserialize)]
pub(crate) struct ShapeError {
    pub(crate) code: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ShapeMember {
    pub(crate) shape: String,
    pub(crate) location: String,
    pub(crate) location_name: String,
}

struct Service {
    file: PathBuf,
    metadata: Metadata,
    model: OnceLock<Arc<Model>>,
}

/// What botocore's models say of each service.
pub struct Models(Vec<Service>);

impl Models {
    /// Reads only the metadata. A service's model is read when it is first called.
    pub fn open(dir: &Path) -> Self {
        let children = |dir: &Path| fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
        let service = |folder: PathBuf| {
            let file = children(&folder).max()?.join("service-2.json");
            let mut start = Vec::new();
            File::open(&file).ok()?.take(METADATA_BYTES).read_to_end(&mut start).ok()?;
            let start = String::from_utf8_lossy(&start);
            let rest = start.split_once("\"metadata\"")?.1.split_once(':')?.1;
            let metadata = serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()?;
            Some(Service { file, metadata, model: OnceLock::new() })
        };
        let mut services: Vec<Service> = children(dir).filter_map(service).collect();
        services.sort_by(|a, b| a.file.cmp(&b.file));
        Self(services)
    }

    /// The services that sign with this name. `id` is the user agent's name for the service, which tells them apart.
    pub(crate) fn signing_as(&self, name: &str, id: Option<&str>) -> Vec<Arc<Model>> {
        let is_named = |it: &&Service| {
            id.is_some_and(|id| it.metadata.service_id.replace([' ', '-'], "").eq_ignore_ascii_case(id))
        };
        let signs = |it: &&Service| match it.metadata.signing_name.as_str() {
            "" => it.metadata.endpoint_prefix == name,
            own => own == name,
        };
        let read = |file: &Path| serde_json::from_slice(&fs::read(file).unwrap_or_default()).unwrap_or_default();
        let model = |it: &Service| it.model.get_or_init(|| Arc::new(read(&it.file))).clone();
        self.0
            .iter()
            .find(is_named)
            .map_or_else(|| self.0.iter().filter(signs).map(model).collect(), |it| vec![model(it)])
    }
}

impl Model {
    pub(crate) fn input(&self, operation: &str) -> Option<&ModelShape> {
        self.shapes.get(&self.operations.get(operation)?.input.shape)
    }
}
