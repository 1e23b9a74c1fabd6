//! A real Kubernetes API server.

mod absent;
mod addresses;
pub mod aws_auth;
mod barrier;
mod changes;
mod classifier;
pub mod conflicts;
mod connection;
mod defaults;
mod definitions;
pub mod fields;
mod forward;
pub mod helm;
pub mod identity;
mod journal;
mod manifests;
mod protobuf;
pub(crate) mod quota;
pub mod request;
mod restore;
mod round_trips;
#[cfg(test)]
mod tests;
mod view;
pub mod webhooks;
pub mod workload;
mod written;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use applyrace_engine::api::{
    Access, Answer, Api, Call, Caller, Classifier, Description, Passthrough, Query, Reply, StoredObject,
};
use applyrace_engine::error::Result;
use applyrace_engine::history::{Exchange, Write};
use applyrace_engine::search::{Footprint, StepName, digest};
use applyrace_model::json::{entries, is_terminating, items, owner_references, text};
use applyrace_model::{Kinds, ObjectId, System, Time, known};
use applyrace_scenarios::Manifest;
use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

pub use self::absent::NoCluster;
pub(crate) use self::classifier::KubernetesClassifier;
use self::connection::ServerConnection;
pub(crate) use self::definitions::cloud_definition;
pub use self::forward::refusal;
use self::journal::Journal;
pub use self::journal::Reset;
pub use self::round_trips::RoundTrips;
use self::round_trips::timed;
use self::view::View;
use self::written::Written;

/// The actor, and the field manager, of the stand-ins for controllers.
pub(crate) const CONTROLLERS: &str = "controllers";

/// With a finalizer after it, the field manager that adds that finalizer.
pub const OPERATOR_OF: &str = "operator of ";

/// The service account that every namespace has.
pub(crate) const DEFAULT_ACCOUNT: &str = "default";

/// Whether it is a Deployment's ReplicaSet or a namespace's untouched default account, which come and go with those.
pub fn is_made_by_a_controller(object: &Value) -> bool {
    let is_owned = owner_references(object).iter().any(|owner| owner["kind"] == "Deployment");
    let is_default = object["kind"] == known::SERVICE_ACCOUNT.name && object["metadata"]["name"] == DEFAULT_ACCOUNT;
    (object["kind"] == known::REPLICA_SET.name && is_owned)
        || (is_default && items(&object["metadata"]["managedFields"]).is_empty())
}

/// The [`Api`] of one control plane.
pub struct Kubernetes {
    /// What the server has before any set-up.
    pub own_kinds: Kinds,
    /// The server's own kinds, and the ones that the strategy defines.
    pub kinds: Kinds,
    /// How the objects are put back between trials.
    pub reset: Reset,
    view: View,
    /// Undoes the trial.
    trial: Journal,
    /// Undoes the set-up.
    setup: Journal,
    /// The server's answers to polls, kept until the next write. Twenty virtual minutes hold hundreds of polls.
    polls: HashMap<(http::Uri, Caller), Arc<Answer>>,
}

impl Kubernetes {
    /// Discovers the server's kinds, and defines the kind that stands for access entries.
    pub async fn connect(client: kube::Client) -> Result<Self> {
        let connection = ServerConnection::new(client);
        let mut kinds = connection.discover().await?;
        let mut view = View::new(connection).await?;
        let access_entries = known::definition_of(&known::ACCESS_ENTRY);
        view.connection.apply(&access_entries, &cloud_definition(&known::ACCESS_ENTRY.name)).await?.expect_success()?;
        view.settle_definition(&access_entries).await?;
        kinds.add(known::ACCESS_ENTRY.clone());
        let (trial, setup, polls) = Default::default();
        Ok(Self { own_kinds: kinds.clone(), kinds, reset: Reset::KeepingGenerations, view, trial, setup, polls })
    }

    /// Serves the requests of programs that the trial does not read.
    pub fn passthrough(&self) -> Box<dyn Passthrough> {
        Box::new(forward::Unscheduled::new(self.view.connection.clone()))
    }

    /// The time spent at the server since this was last asked.
    pub fn take_round_trips(&mut self) -> RoundTrips {
        std::mem::take(&mut self.view.round_trips)
    }

    /// Undoes the trial and the set-up.
    pub async fn clear(&mut self) -> Result<()> {
        self.trial.undo(&mut self.view, self.reset).await?;
        self.trial = std::mem::take(&mut self.setup);
        self.trial.undo(&mut self.view, self.reset).await?;
        self.trial = Journal::default();
        self.view.clear();
        Ok(())
    }

    /// Makes these objects a part of what every trial starts from.
    pub async fn set_up(&mut self, manifests: &[(ObjectId, Manifest)]) -> Result<()> {
        manifests::apply(&mut self.view, &mut self.trial, manifests, &self.kinds).await?;
        self.snapshot().await
    }

    /// The objects of the set-up, as a trial finds them.
    pub fn set_up_objects(&self) -> impl Iterator<Item = StoredObject> {
        let objects = self.setup.touched().map(|object| (object.clone(), self.trial.original(object)));
        objects.filter(|(_, content)| !content.is_null())
    }

    /// The objects that the trial has written.
    pub fn touched(&self) -> Vec<ObjectId> {
        self.trial.touched().cloned().collect()
    }

    /// Takes note of writes that went straight to the server.
    pub async fn touch(&mut self, objects: &[ObjectId]) -> Result<()> {
        for object in objects {
            self.trial.after_write(&mut self.view, object, Written::Unknown).await?;
        }
        Ok(())
    }

    /// A hash of the objects that the trial has written, and of their field owners.
    async fn digest(&mut self) -> Result<u64> {
        let mut end = Vec::new();
        for target in self.trial.touched() {
            let object = self.view.get(target).await?;
            let owners = items(&object["metadata"]["managedFields"]).iter();
            let mut owners: Vec<_> =
                owners.map(|owner| format!("{} {}", owner["manager"], owner["fieldsV1"])).collect();
            owners.sort();
            end.push((target, fields::steady(&object).to_string(), is_terminating(&object), owners));
        }
        Ok(digest(&end))
    }

    /// The writes of a call that the server has answered. `before` holds the objects that it was aimed at.
    async fn writes(&mut self, call: &Call, answer: &Answer, mut before: Vec<StoredObject>) -> Result<Vec<Write>> {
        let mut target = call.object.clone();
        if target.has_generated_name() && answer.is_success() {
            target = ObjectId::of(&target.kind, &answer.body);
            before = vec![(target.clone(), Arc::default())];
        }
        let effect = Written::by(call, answer);
        self.trial.after_write(&mut self.view, &target, effect).await?;
        let mut writes = Vec::new();
        if matches!(effect, Written::Nothing) {
            return Ok(writes);
        }
        for (object, before) in before {
            writes.push(Write { after: self.view.get(&object).await?, object, before });
        }
        Ok(writes)
    }

    /// Admission adds to a quota's usage by itself, even if the call then fails.
    async fn quota_writes(&mut self, quotas: Vec<StoredObject>) -> Result<Vec<Write>> {
        let mut writes = Vec::new();
        for (object, before) in quotas {
            self.trial.after_write(&mut self.view, &object, Written::Unknown).await?;
            writes.push(Write { after: self.view.get(&object).await?, object, before });
        }
        writes.retain(|write| write.before != write.after);
        Ok(writes)
    }
}

#[async_trait(?Send)]
impl Api for Kubernetes {
    fn system(&self) -> System {
        System::Kubernetes
    }

    fn classifier(&self) -> Rc<dyn Classifier> {
        Rc::new(KubernetesClassifier { kinds: self.kinds.clone() })
    }

    async fn footprint(&mut self, call: &Call) -> Result<Footprint> {
        conflicts::of_call(call, &mut self.view, &self.kinds).await
    }

    async fn send(&mut self, call: &Call) -> Result<(Reply, Vec<Write>)> {
        let Some(caller) = &call.caller else { return Ok((forward::unauthorized(), Vec::new())) };
        let poll = call.is_poll.then(|| (call.request.uri().clone(), caller.clone()));
        if let Some(answer) = poll.as_ref().and_then(|poll| self.polls.get(poll)) {
            return Ok((Reply::Answer(answer.clone()), Vec::new()));
        }
        let Some(upstream) = forward::impersonating(&call.request, caller) else {
            return Ok((forward::unauthorized(), Vec::new()));
        };
        let view = &mut self.view;
        if !identity::is_admin(caller) || request::is_review(call) {
            view.before_authorization().await?;
        }
        if call.is_watch {
            return Ok((Reply::Admitted(caller.clone()), Vec::new()));
        }
        let (mut before, mut quotas) = (Vec::new(), Vec::new());
        if call.is_write() {
            self.polls.clear();
            before = self.trial.before_write(view, &call.object).await?;
            for quota in view.quotas_of(&call.object).await?.iter().filter(|quota| **quota != call.object) {
                quotas.extend(self.trial.before_write(view, quota).await?);
            }
        }
        if call.access != Access::Read {
            view.before_admission(call.request.method(), &call.object).await?;
        }
        let answer = Arc::new(timed(&mut view.round_trips.requests, view.connection.send(upstream)).await?);
        if answer.status >= 500 {
            // A sick server's error must not be taken for the strategy's.
            view.connection.get("/readyz").await?.expect_success()?;
        }
        let mut writes = if call.is_write() { self.writes(call, &answer, before).await? } else { Vec::new() };
        writes.extend(self.quota_writes(quotas).await?);
        self.polls.extend(poll.map(|poll| (poll, answer.clone())));
        Ok((Reply::Answer(answer), writes))
    }

    fn refusal(&self, _: &Call, status: u16, message: &str, retry_after: Option<Time>) -> Reply {
        refusal(status, message, retry_after)
    }

    async fn read(&mut self, query: &Query) -> Result<Arc<Value>> {
        Ok(Arc::new(match query {
            Query::Object(object) => return self.view.get(object).await,
            Query::Terminating(object) => is_terminating(&*self.view.get(object).await?).into(),
            Query::Accepts(_, credential) => identity::caller(self, credential).await?.is_some().into(),
            Query::Allows(credential, verb, object) => match identity::caller(self, credential).await? {
                Some(caller) => self.view.allows(&caller, verb, object).await?.into(),
                None => false.into(),
            },
            Query::Digest(_) => self.digest().await?.into(),
        }))
    }

    fn reads(&self, query: &Query) -> Footprint {
        conflicts::of_query(query)
    }

    async fn snapshot(&mut self) -> Result<()> {
        self.trial.hand_over(&mut self.view, &mut self.setup).await
    }

    async fn restore(&mut self) -> Result<Vec<StoredObject>> {
        self.polls.clear();
        self.trial.undo(&mut self.view, self.reset).await?;
        Ok(self.set_up_objects().collect())
    }

    async fn catch_up(&mut self) -> Result<()> {
        self.view.before_authorization().await
    }

    fn secrets<'v>(&self, object: &ObjectId, content: &'v Value) -> Vec<&'v Value> {
        // Helm writes a new record of the whole release each time, and no message quotes one.
        if !object.is(&known::SECRET) || helm::is_record(object) {
            return Vec::new();
        }
        let patches = items(content).iter().filter(|operation| text(&operation["path"]).starts_with("/data"));
        // A token's Secret names its own namespace, which is no secret.
        let home = object.namespace.clone().unwrap_or_default();
        let is_home = |key: &str, value: &Value| {
            key == "namespace" && (*value == home || *value == BASE64_STANDARD.encode(&home))
        };
        let data = [&content["data"], &content["stringData"]].into_iter().flat_map(entries);
        let values = data.filter(|(key, value)| !is_home(key, value)).map(|(_, value)| value);
        values.chain(patches.map(|patch| &patch["value"])).collect()
    }

    fn describe(&self, step: &StepName, exchange: &Exchange) -> Description {
        changes::describe(&step.fields, exchange)
    }
}
