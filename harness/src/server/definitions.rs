//! Waits for the server to finish what it does by itself after a write to a CRD.

use std::sync::Arc;

use http::Method;
use serde_json::{Value, json};

use super::barrier::MARKER;
use super::link::until;
use super::{Kind, Server, Target, known};
use crate::error::Result;
use crate::json::{finalizers, is_terminating, items};

impl Server {
    pub(super) async fn settle_definition(&mut self, target: &Target) -> Result<()> {
        if target.name.is_some() {
            until(&format!("a change to {target}"), async || self.is_settled(target).await).await?;
        }
        self.pass_definitions().await?;
        self.view.forget_custom();
        Ok(())
    }

    async fn is_settled(&self, target: &Target) -> Result<bool> {
        let mut definition = self.link.get(&target.path()).await?.body;
        let Some(kind) = Kind::of_definition(&definition) else { return Ok(true) };
        if is_terminating(&definition) {
            // It stays only for as long as a finalizer, its own or an object's, holds it.
            let members = self.link.get(&Target::all(&Arc::new(kind), None).path()).await?.body;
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
        let answer = self.link.write(Method::PUT, &format!("{}/status", target.path()), &definition).await?;
        Ok(answer.is_success())
    }

    /// A barrier for the cache of CRDs: the marker's short name shows in discovery, which reads that cache.
    async fn pass_definitions(&mut self) -> Result<()> {
        let mark = format!("mark{}", self.barriers.next_mark());
        let group = "barrier.applyrace.dev";
        let target = Target::one(&known::DEFINITION, None, &format!("{MARKER}s.{group}"));
        let version =
            json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
        let names = json!({"kind": "Barrier", "plural": format!("{MARKER}s"), "shortNames": [mark]});
        let spec = json!({"group": group, "scope": "Cluster", "names": names, "versions": [version]});
        self.link.apply(&target, &target.manifest(json!({"spec": spec}))).await?.expect_success()?;
        until("a change to a CRD", async || {
            Ok(self.link.get(&format!("/apis/{group}/v1")).await?.body["resources"][0]["shortNames"][0] == mark)
        })
        .await
    }
}
