//! Applies a set-up's manifests.

use applyrace_engine::error::Result;
use applyrace_model::json::{self, owner_references, text, uid};
use applyrace_model::{Kinds, ObjectId, Unresolved, known};
use applyrace_scenarios::Manifest;
use http::Method;
use serde_json::{Value, json};

use super::journal::{Journal, rank};
use super::view::View;
use super::written::Written;

/// The field manager of a manifest that names none.
const MANAGER: &str = "setup";

pub(super) async fn apply(
    view: &mut View,
    journal: &mut Journal,
    manifests: &[(ObjectId, Manifest)],
    kinds: &Kinds,
) -> Result<()> {
    let mut manifests: Vec<_> = manifests.iter().collect();
    manifests.sort_by_key(|(target, _)| rank(target));
    for (target, manifest) in manifests {
        let object = with_owner_uids(view, target, manifest, kinds).await?;
        let manager = manifest.manager.as_deref().unwrap_or(MANAGER);
        journal.before_write(view, target).await?;
        view.before_admission(&Method::PATCH, target).await?;
        let mut answer = view.connection.apply_as(manager, &target.path(), &object).await?;
        if answer.is_success()
            && !json::includes(&answer.body["status"], &object["status"])
            && object["status"].is_object()
            && rank(target) > 1
        {
            answer = view.connection.apply_as(manager, &format!("{}/status", target.path()), &object).await?;
        }
        if !answer.is_success() {
            view.connection.get("/readyz").await?.expect_success()?;
            // The server quotes what it refuses.
            let why = if target.is(&known::SECRET) { answer.raw.status().to_string() } else { answer.message() };
            let help = "mend the manifest; a namespace has to be in the set-up too";
            return Err(manifest.place.error(format!("the server refuses {target}: {why}"), help).into());
        }
        journal.after_write(view, target, Written::of(&answer, false)).await?;
    }
    Ok(())
}

/// A file cannot know an owner's UID. A manifest exported from a cluster has ones that mean nothing here.
async fn with_owner_uids(view: &mut View, target: &ObjectId, manifest: &Manifest, kinds: &Kinds) -> Result<Value> {
    let mut object = manifest.object.clone();
    for key in ["uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "selfLink"] {
        json::remove(&mut object["metadata"], key);
    }
    // Its usage is counted here, from the objects that are here.
    if target.is(&known::RESOURCE_QUOTA) {
        json::remove(&mut object, "status");
    }
    for (index, reference) in owner_references(&manifest.object).iter().enumerate() {
        let kind =
            kinds.of_manifest(reference).map_err(|Unresolved { cause, help }| manifest.place.error(cause, help))?;
        let owner = ObjectId::one(kind, target.namespace.as_deref(), text(&reference["name"]));
        let found = view.get(&owner).await?;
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
