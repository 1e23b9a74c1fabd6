//! What the server holds, asked once and kept until a write changes it.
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
        if target.name.is_none() {
            self.objects.retain(|known, _| known.kind != target.kind);
            return;
        }
        for stale in [target, &Target::all(&target.kind, target.namespace.as_deref()), &Target::all(&target.kind, None)]
        {
            self.objects.remove(stale);
        }
        match effect {
            Written::Object(object) => drop(self.objects.insert(target.clone(), Arc::new(object.clone()))),
            Written::Gone => drop(self.objects.insert(target.clone(), Arc::default())),
            Written::Nothing | Written::Unknown => {}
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

impl Server {
    /// The object or `null`; for a set, an array of its members.
    pub(crate) async fn get(&mut self, target: &Target) -> Result<Arc<Value>> {
        // Written in one version, an object may be asked for in another.
        let fits = |known: &&Arc<Value>| !known.is_object() || known["apiVersion"] == target.kind.api_version();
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
                let is_marker = |object: &Value| text(&object["metadata"]["name"]).starts_with(MARKER);
                items(&list["items"]).iter().filter(|object| !is_marker(object)).cloned().collect()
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
