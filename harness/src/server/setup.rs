//! Brings the cluster to a scenario's set-up, and back from it.

use applyrace_scenarios::Manifest;
use http::Method;
use serde_json::{Value, json};

use super::journal::{Journal, rank};
use super::{Kinds, Server, Target, Unresolved, Written};
use crate::error::Result;
use crate::json::{self, owner_references, text, uid};

/// The field manager of a manifest that names none.
const MANAGER: &str = "setup";

impl Server {
    /// Undoes the trial and the set-up.
    pub(crate) async fn clear(&mut self) -> Result<()> {
        self.reset().await?;
        self.trial = std::mem::take(&mut self.setup);
        self.reset().await?;
        self.trial = Journal::default();
        self.view.clear();
        Ok(())
    }

    /// Applies manifests, as one more change that [`Self::keep`] can make a part of the set-up.
    pub(crate) async fn apply(&mut self, manifests: &[(Target, Manifest)], kinds: &Kinds) -> Result<()> {
        let mut manifests: Vec<_> = manifests.iter().collect();
        manifests.sort_by_key(|(target, _)| rank(target));
        for (target, manifest) in manifests {
            let object = self.with_owner_uids(target, manifest, kinds).await?;
            let manager = manifest.manager.as_deref().unwrap_or(MANAGER);
            self.before_write(target).await?;
            self.before_admission(&Method::PATCH, target).await?;
            let mut answer = self.link.apply_as(manager, &target.path(), &object).await?;
            if answer.is_success()
                && !json::includes(&answer.body["status"], &object["status"])
                && object["status"].is_object()
                && rank(target) > 1
            {
                answer = self.link.apply_as(manager, &format!("{}/status", target.path()), &object).await?;
            }
            if !answer.is_success() {
                self.link.get("/readyz").await?.expect_success()?;
                // The server quotes what it refuses.
                let why =
                    if target.is(&super::known::SECRET) { answer.raw.status().to_string() } else { answer.message() };
                let help = "mend the manifest; a namespace has to be in the set-up too";
                return Err(manifest.place.error(format!("the server refuses {target}: {why}"), help).into());
            }
            self.after_write(target, Written::of(&answer, false)).await?;
        }
        Ok(())
    }

    /// Makes the present state the one that every trial starts from.
    pub(crate) async fn keep(&mut self) -> Result<()> {
        let changes = std::mem::take(&mut self.trial);
        for target in changes.touched {
            self.setup.touch(&target, changes.originals.get(&target).cloned().unwrap_or_default());
        }
        for target in self.setup.touched.clone() {
            let object = self.get(&target).await?;
            self.trial.originals.insert(target, object);
        }
        Ok(())
    }

    /// The objects that the trial has written.
    pub(crate) fn touched(&self) -> Vec<Target> {
        self.trial.touched.iter().cloned().collect()
    }

    /// The objects of the set-up, as a trial finds them.
    pub(crate) fn staged(&self) -> impl Iterator<Item = (&Target, &std::sync::Arc<Value>)> {
        self.setup
            .touched
            .iter()
            .filter_map(|target| self.trial.originals.get_key_value(target))
            .filter(|(_, object)| !object.is_null())
    }

    /// A file cannot know an owner's UID. A manifest exported from a cluster has ones that mean nothing here.
    async fn with_owner_uids(&mut self, target: &Target, manifest: &Manifest, kinds: &Kinds) -> Result<Value> {
        let mut object = manifest.object.clone();
        for key in ["uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "selfLink"] {
            json::remove(&mut object["metadata"], key);
        }
        // Given a status, the server counts usage by writes of its own, which no reset would undo.
        if target.is(&super::known::RESOURCE_QUOTA) {
            json::remove(&mut object, "status");
        }
        for (index, reference) in owner_references(&manifest.object).iter().enumerate() {
            let kind =
                kinds.of_manifest(reference).map_err(|Unresolved { cause, help }| manifest.place.error(cause, help))?;
            let owner = Target::one(kind, target.namespace.as_deref(), text(&reference["name"]));
            let found = self.get(&owner).await?;
            if found.is_null() {
                return Err(manifest
                    .place
                    .error(format!("its owner, {owner}, does not exist"), "put the owner earlier in the set-up")
                    .into());
            }
            object["metadata"]["ownerReferences"][index]["uid"] = json!(uid(&found));
        }
        Ok(object)
    }
}
