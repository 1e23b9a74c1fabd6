//! The barrier for default classes. Admission fills one in from a cache that trails the writes, and refuses a second
//! default PriorityClass by it. No marker could be a default too, so a dry run shows which class the cache has.

use std::sync::Arc;

use applyrace_engine::error::Result;
use applyrace_model::json::{items, text};
use applyrace_model::{Kind, ObjectId, known};
use http::Method;
use serde_json::{Value, json};

use super::ServerConnection;
use super::barrier::MARKER;
use super::connection::until;

pub(super) struct DefaultClass {
    pub(super) class: &'static Arc<Kind>,
    /// The kind that gets the default.
    pub(super) user: &'static Arc<Kind>,
    /// Where a class says that it is the default.
    flag: &'static str,
    /// The field of the user's spec that is filled in.
    field: &'static str,
    /// The least that the server accepts as the user's spec.
    spec: fn() -> Value,
}

pub(super) fn all() -> [DefaultClass; 3] {
    [
        DefaultClass {
            class: &known::PRIORITY_CLASS,
            user: &known::POD,
            flag: "/globalDefault",
            field: "priorityClassName",
            spec: || json!({"containers": [{"name": "probe", "image": "none"}]}),
        },
        DefaultClass {
            class: &known::STORAGE_CLASS,
            user: &known::VOLUME_CLAIM,
            flag: "/metadata/annotations/storageclass.kubernetes.io~1is-default-class",
            field: "storageClassName",
            spec: || json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1"}}}),
        },
        DefaultClass {
            class: &known::INGRESS_CLASS,
            user: &known::INGRESS,
            flag: "/metadata/annotations/ingressclass.kubernetes.io~1is-default-class",
            field: "ingressClassName",
            spec: || json!({"defaultBackend": {"service": {"name": "probe", "port": {"number": 1}}}}),
        },
    ]
}

impl DefaultClass {
    /// Waits until admission takes one of the defaults among `classes`, or none if there is none.
    pub(super) async fn pass(&self, connection: &ServerConnection, classes: &Value) -> Result<()> {
        let legacy = "storageclass.beta.kubernetes.io/is-default-class";
        let is_default = |class: &&Value| {
            class.pointer(self.flag).is_some_and(|flag| *flag == true || flag == "true")
                || class["metadata"]["annotations"][legacy] == "true"
        };
        let defaults: Vec<&str> =
            items(classes).iter().filter(is_default).map(|class| text(&class["metadata"]["name"])).collect();
        let probe = ObjectId::one(self.user, Some(MARKER), MARKER);
        let (path, manifest) =
            (format!("{}?dryRun=All", probe.collection_path()), probe.manifest(json!({"spec": (self.spec)()})));
        until(&format!("a change to a {}", self.class.name), async || {
            let answer = connection.write(Method::POST, &path, &manifest).await?;
            let taken = answer.body["spec"][self.field].as_str();
            // A policy of the user's may refuse the probe, and then nothing can be learnt.
            Ok(!answer.is_success() || taken.map_or(defaults.is_empty(), |taken| defaults.contains(&taken)))
        })
        .await
    }
}
