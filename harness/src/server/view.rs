//! What the server holds, asked once and then kept up to date from the answers to writes.
//!
//! Every write passes through the gate, and no controller runs, so the server changes nothing unseen.

use std::collections::HashMap;
use std::sync::Arc;

use http::Method;
use serde_json::{Value, json};

use super::barrier::MARKER;
use super::{Server, Target, Written, known, timed};
use crate::error::Result;
use crate::json::{items, text};

#[derive(Default)]
pub(super) struct View {
    /// An object or `null`; for a set, an array.
    objects: HashMap<Target, Arc<Value>>,
    reviews: HashMap<String, bool>,
}

impl View {
    pub(super) fn record(&mut self, target: &Target, effect: Written<'_>) {
        if matches!(effect, Written::Nothing) {
            return;
        }
        if known::rbac().contains(&&target.kind) {
            self.reviews.clear();
        }
        let now = match effect {
            Written::Object(object) if target.name.is_some() => object,
            Written::Gone if target.name.is_some() => &Value::Null,
            _ => return self.objects.retain(|known, _| !known.covers(target) && !target.covers(known)),
        };
        self.objects.insert(target.clone(), Arc::new(now.clone()));
        for set in [target.namespace.as_deref(), None].map(|namespace| Target::all(&target.kind, namespace)) {
            let Some(Value::Array(members)) = self.objects.get_mut(&set).map(Arc::make_mut) else { continue };
            members.retain(|member| Target::of(&target.kind, member) != *target);
            members.extend(Some(now).filter(|object| !object.is_null() && !is_marker(object)).cloned());
            members.sort_by_cached_key(storage_key);
        }
    }

    /// After a change to a CRD, which the server follows with writes of its own.
    pub(super) fn forget_custom(&mut self) {
        self.objects.retain(|known, _| known.kind.is_built_in() && !known.is(&known::DEFINITION));
    }

    pub(super) fn clear(&mut self) {
        *self = Self::default();
    }
}

fn is_marker(object: &Value) -> bool {
    text(&object["metadata"]["name"]).starts_with(MARKER)
}

/// The server lists objects in the order of this.
fn storage_key(object: &Value) -> String {
    format!("{}/{}", text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]))
}

impl Server {
    /// The object or `null`; for a set, an array of its members.
    pub(crate) async fn get(&mut self, target: &Target) -> Result<Arc<Value>> {
        // Written in one version, an object may be asked for in another.
        let is_in_version = |object: &Value| object.is_null() || object["apiVersion"] == target.kind.api_version();
        let fits = |known: &&Arc<Value>| match &***known {
            Value::Array(members) => members.iter().all(is_in_version),
            object => is_in_version(object),
        };
        if let Some(known) = self.view.objects.get(target).filter(fits) {
            return Ok(known.clone());
        }
        let answer = timed(&mut self.round_trips.looks, self.link.get(&target.path())).await?;
        let found = match (answer.status, &target.name) {
            // 400: a name that no object can have.
            (400 | 404, Some(_)) => Value::Null,
            (404, None) => json!([]),
            (_, Some(_)) => answer.expect_success()?,
            (_, None) => {
                let list = answer.expect_success()?;
                // The members of a built-in kind's list do not say what they are.
                let members = items(&list["items"]).iter().filter(|object| !is_marker(object));
                let mut members: Vec<Value> =
                    members.map(|object| Target::of(&target.kind, object).manifest(object.clone())).collect();
                members.sort_by_cached_key(storage_key);
                members.into()
            }
        };
        Ok(self.view.objects.entry(target.clone()).insert_entry(Arc::new(found)).get().clone())
    }

    /// Whether the server's authorizer lets this user do this.
    pub(crate) async fn allows(&mut self, user: &str, groups: &[String], verb: &str, target: &Target) -> Result<bool> {
        // The server takes a request for a namespace to be within it, so a RoleBinding there can allow it.
        let namespace = if target.is(&known::NAMESPACE) { &target.name } else { &target.namespace };
        let attributes = json!({
            "verb": verb, "group": target.kind.group, "resource": target.kind.plural,
            "namespace": namespace, "name": target.name,
        });
        let review = json!({"spec": {"user": user, "groups": groups, "resourceAttributes": attributes}});
        if let Some(&allowed) = self.view.reviews.get(&review.to_string()) {
            return Ok(allowed);
        }
        self.before_authorization().await?;
        let allowed = timed(&mut self.round_trips.looks, review_allows(&self.link, &review)).await?;
        self.view.reviews.insert(review.to_string(), allowed);
        Ok(allowed)
    }
}

pub(super) async fn review_allows(link: &super::Link, review: &Value) -> Result<bool> {
    let answer = link.write(Method::POST, "/apis/authorization.k8s.io/v1/subjectaccessreviews", review).await?;
    Ok(answer.expect_success()?["status"]["allowed"] == true)
}
