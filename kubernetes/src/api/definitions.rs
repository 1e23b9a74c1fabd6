//! Waits for the server to finish what it does by itself after a write to a CRD.

use std::sync::Arc;

use applyrace_engine::error::Result;
use applyrace_model::json::{finalizers, is_terminating, items};
use applyrace_model::{Kind, ObjectId, known};
use http::Method;
use serde_json::{Value, json};

use super::ServerConnection;
use super::barrier::MARKER;
use super::connection::until;

/// `mark` is a number that was not used before.
pub(super) async fn settle(connection: &ServerConnection, definition: &ObjectId, mark: u64) -> Result<()> {
    if definition.name.is_some() {
        until(&format!("a change to {definition}"), async || is_settled(connection, definition).await).await?;
    }
    pass_barrier(connection, mark).await
}

async fn is_settled(connection: &ServerConnection, target: &ObjectId) -> Result<bool> {
    let mut definition = connection.get(&target.path()).await?.body;
    let Some(kind) = Kind::of_definition(&definition) else { return Ok(true) };
    if is_terminating(&definition) {
        // It stays only for as long as a finalizer, its own or an object's, holds it.
        let members = connection.get(&ObjectId::all(&Arc::new(kind), None).path()).await?.body;
        let members = items(&members["items"]);
        let is_cleaned = !finalizers(&definition).contains(&json!("customresourcecleanup.apiextensions.k8s.io"));
        return Ok(is_cleaned
            || (!members.is_empty() && members.iter().all(|m| is_terminating(m) && !finalizers(m).is_empty())));
    }
    let has = |definition: &Value, kind: &str, status: &str| {
        items(&definition["status"]["conditions"]).iter().position(|c| c["type"] == kind && c["status"] == status)
    };
    let Some(established) = has(&definition, "Established", "True") else {
        return Ok(has(&definition, "NamesAccepted", "False").is_some());
    };
    // For five seconds after this time, the server delays every create by two.
    definition["status"]["conditions"][established]["lastTransitionTime"] = json!("2020-01-01T00:00:00Z");
    let answer = connection.write(Method::PUT, &format!("{}/status", target.path()), &definition).await?;
    Ok(answer.is_success())
}

/// A barrier for the cache of CRDs: the marker's short name shows in discovery, which reads that cache.
async fn pass_barrier(connection: &ServerConnection, mark: u64) -> Result<()> {
    let mark = format!("mark{mark}");
    let group = "barrier.applyrace.dev";
    let target = ObjectId::one(&known::DEFINITION, None, &format!("{MARKER}s.{group}"));
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let names = json!({"kind": "Barrier", "plural": format!("{MARKER}s"), "shortNames": [mark]});
    let spec = json!({"group": group, "scope": "Cluster", "names": names, "versions": [version]});
    connection.apply(&target, &target.manifest(json!({"spec": spec}))).await?.expect_success()?;
    until("a change to a CRD", async || {
        Ok(connection.get(&format!("/apis/{group}/v1")).await?.body["resources"][0]["shortNames"][0] == mark)
    })
    .await
}

/// The CRD of a kind of cloud object.
pub(crate) fn cloud_definition(name: &str) -> Value {
    let group = known::CLOUD_GROUP;
    let plural = kube::core::ApiResource::from_gvk(&kube::core::GroupVersionKind::gvk(group, "v1", name)).plural;
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Cluster",
            "names": {"kind": name, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}
