//! What the server holds, asked once and then kept up to date from the answers to writes.
//!
//! Every write passes through the gate, and no controller runs, so the server changes nothing unseen.

use std::collections::HashMap;
use std::sync::Arc;

use applyrace_engine::api::Caller;
use applyrace_engine::error::Result;
use applyrace_model::json::{is_terminating, items, text};
use applyrace_model::{ObjectId, known};
use http::Method;
use serde_json::{Value, json};

use super::barrier::{Barriers, MARKER};
use super::round_trips::timed;
use super::written::Written;
use super::{RoundTrips, ServerConnection, defaults, definitions, quota};

pub(super) struct View {
    pub(super) connection: ServerConnection,
    pub(super) round_trips: RoundTrips,
    barriers: Barriers,
    /// An object or `null`; for a set, an array.
    objects: HashMap<ObjectId, Arc<Value>>,
    reviews: HashMap<String, bool>,
}

impl View {
    pub(super) async fn new(connection: ServerConnection) -> Result<Self> {
        let barriers = Barriers::install(&connection).await?;
        let (round_trips, objects, reviews) = Default::default();
        Ok(Self { connection, round_trips, barriers, objects, reviews })
    }

    /// Waits until admission has seen every write so far that bears on `target`.
    pub(super) async fn before_admission(&mut self, method: &Method, target: &ObjectId) -> Result<()> {
        for default in
            defaults::all().iter().filter(|it| method != Method::DELETE && (target.is(it.class) || target.is(it.user)))
        {
            if self.barriers.take_stale(default.class) {
                let classes = self.get(&ObjectId::all(default.class, None)).await?;
                timed(&mut self.round_trips.barriers, default.pass(&self.connection, &classes)).await?;
            }
        }
        // One that has gone may still be in the cache.
        if method != Method::DELETE && self.barriers.take_stale_quotas(target) {
            let barrier = quota::pass_barrier(&self.connection, self.barriers.next_mark());
            timed(&mut self.round_trips.barriers, barrier).await?;
        }
        timed(&mut self.round_trips.barriers, self.barriers.before_admission(&self.connection, method, target)).await
    }

    /// Waits until the authorizer has seen every RBAC write so far.
    pub(super) async fn before_authorization(&mut self) -> Result<()> {
        timed(&mut self.round_trips.barriers, self.barriers.before_authorization(&self.connection)).await
    }

    /// Takes note of a write, and waits for what the server then does by itself.
    pub(super) async fn after_write(&mut self, target: &ObjectId, effect: Written<'_>) -> Result<()> {
        self.record(target, effect);
        self.barriers.written(target);
        if target.is(&known::DEFINITION) {
            self.settle_definition(target).await?;
        } else if !target.kind.is_built_in() {
            let definition = known::definition_of(&target.kind);
            if is_terminating(&*self.get(&definition).await?) {
                self.settle_definition(&definition).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn settle_definition(&mut self, definition: &ObjectId) -> Result<()> {
        definitions::settle(&self.connection, definition, self.barriers.next_mark()).await?;
        self.objects.retain(|known, _| known.kind.is_built_in() && !known.is(&known::DEFINITION));
        Ok(())
    }

    /// The quotas that count an object.
    pub(super) async fn quotas_of(&mut self, object: &ObjectId) -> Result<Vec<ObjectId>> {
        let all = self.get(&ObjectId::all(&known::RESOURCE_QUOTA, None)).await?;
        let counting = items(&all).iter().filter(|it| quota::counts(it, object));
        Ok(counting.map(|it| ObjectId::of(&known::RESOURCE_QUOTA, it)).collect())
    }

    pub(super) async fn members(&mut self, set: &ObjectId) -> Result<Vec<ObjectId>> {
        Ok(items(&*self.get(set).await?).iter().map(|object| ObjectId::of(&set.kind, object)).collect())
    }

    fn record(&mut self, target: &ObjectId, effect: Written<'_>) {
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
        for set in [target.namespace.as_deref(), None].map(|namespace| ObjectId::all(&target.kind, namespace)) {
            let Some(Value::Array(members)) = self.objects.get_mut(&set).map(Arc::make_mut) else { continue };
            members.retain(|member| ObjectId::of(&target.kind, member) != *target);
            members.extend(Some(now).filter(|object| !object.is_null() && !is_marker(object)).cloned());
            members.sort_by_cached_key(storage_key);
        }
    }

    pub(super) fn clear(&mut self) {
        self.objects.clear();
        self.reviews.clear();
    }

    /// The object or `null`; for a set, an array of its members.
    pub(super) async fn get(&mut self, target: &ObjectId) -> Result<Arc<Value>> {
        // Written in one version, an object may be asked for in another.
        let is_in_version = |object: &Value| object.is_null() || object["apiVersion"] == target.kind.api_version();
        let fits = |known: &&Arc<Value>| match &***known {
            Value::Array(members) => members.iter().all(is_in_version),
            object => is_in_version(object),
        };
        if let Some(known) = self.objects.get(target).filter(fits) {
            return Ok(known.clone());
        }
        let answer = timed(&mut self.round_trips.looks, self.connection.get(&target.path())).await?;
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
                    members.map(|object| ObjectId::of(&target.kind, object).manifest(object.clone())).collect();
                members.sort_by_cached_key(storage_key);
                members.into()
            }
        };
        Ok(self.objects.entry(target.clone()).insert_entry(Arc::new(found)).get().clone())
    }

    /// Whether the server's authorizer lets this user do this.
    pub(super) async fn allows(&mut self, caller: &Caller, verb: &str, target: &ObjectId) -> Result<bool> {
        // The server takes a request for a namespace to be within it, so a RoleBinding there can allow it.
        let namespace = if target.is(&known::NAMESPACE) { &target.name } else { &target.namespace };
        let groups: Vec<&str> =
            super::identity::groups_in(caller, namespace.as_deref()).chain(["system:authenticated"]).collect();
        let attributes = json!({
            "verb": verb, "group": target.kind.group, "resource": target.kind.plural,
            "namespace": namespace, "name": target.name,
        });
        let review = json!({"spec": {"user": caller.user, "groups": groups, "resourceAttributes": attributes}});
        if let Some(&allowed) = self.reviews.get(&review.to_string()) {
            return Ok(allowed);
        }
        self.before_authorization().await?;
        let allowed = timed(&mut self.round_trips.looks, self.connection.allows(&review)).await?;
        self.reviews.insert(review.to_string(), allowed);
        Ok(allowed)
    }
}

fn is_marker(object: &Value) -> bool {
    text(&object["metadata"]["name"]).starts_with(MARKER)
}

/// The server lists objects in the order of this.
fn storage_key(object: &Value) -> String {
    format!("{}/{}", text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]))
}
