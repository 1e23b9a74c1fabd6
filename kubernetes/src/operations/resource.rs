//! The requests that Terraform's kubernetes provider sends for each type of resource.

use applyrace_engine::history::{Attempt, Failure};
use applyrace_model::json::{entries, includes};
use applyrace_model::{ObjectId, Time};
use applyrace_scenarios::format::{Resource, ResourceType};
use kube::api::DeleteParams;
use serde_json::{Value, json};

use crate::task::{Polling, Task, tolerating};

/// The server takes a typed resource's field manager from its user agent.
const TYPED_MANAGER: &str = "HashiCorp";
const APPLY_MANAGER: &str = "Terraform";

/// What Terraform's state holds of a resource.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum ResourceState {
    Absent,
    /// With the object as it was last read, if it has been.
    Present(Value),
    /// Its create failed after the object was made, so it is to be replaced.
    Tainted,
}

pub(super) struct BuiltInProvider<'t> {
    task: &'t mut Task,
    resource: &'t Resource,
    target: ObjectId,
}

/// Whether the configuration asks for something that the object does not have.
pub(super) fn has_drifted(resource: &Resource, live: &Value) -> bool {
    let differs = |key: &str, wanted: &Value| match (resource.kind, key) {
        // It takes in all of the data, so a key that someone else added is drift too.
        (ResourceType::ConfigMap, "data") => {
            !includes(&live[key], wanted)
                || !includes(wanted, &json!(live[key].as_object().cloned().unwrap_or_default()))
        }
        _ => !includes(&live[key], wanted),
    };
    compared(resource).any(|(key, wanted)| differs(key, wanted))
}

fn compared(resource: &Resource) -> impl Iterator<Item = (&String, &Value)> {
    resource.body.iter().filter(|(key, _)| !resource.ignore_changes.contains(key))
}

impl<'t> BuiltInProvider<'t> {
    pub(super) fn new(task: &'t mut Task, resource: &'t Resource) -> Self {
        Self { target: task.strategy.target(&resource.object).clone(), task, resource }
    }

    fn manifest(&self) -> Value {
        self.target.manifest(json!(self.resource.body))
    }

    async fn apply(&mut self, manifest: &Value) -> Attempt<Value> {
        let manager = self.resource.field_manager.as_deref().unwrap_or(APPLY_MANAGER);
        self.task.apply(&self.target, manifest, manager, self.resource.force).await
    }

    /// The object, or `null`.
    async fn read(&mut self) -> Attempt<Value> {
        let found = self.task.find(&self.target).await?;
        match self.resource.kind {
            ResourceType::ConfigMapData | ResourceType::Manifest | ResourceType::Cloud => Ok(found),
            _ if found.is_null() => Ok(found),
            // A typed resource asks whether the object exists, and then reads it.
            _ => self.task.get(&self.target).await,
        }
    }

    pub(super) async fn refresh(&mut self, state: &mut ResourceState) -> Attempt {
        match (self.read().await?, &state) {
            // The data resource only warns that its ConfigMap has gone, and stays as it was.
            (Value::Null, _) if self.resource.kind == ResourceType::ConfigMapData => {
                *state = ResourceState::Present(self.manifest())
            }
            (Value::Null, _) => *state = ResourceState::Absent,
            (_, ResourceState::Tainted) => {}
            (live, _) => *state = ResourceState::Present(live),
        }
        Ok(())
    }

    /// Creates, updates or replaces, as the state requires.
    pub(super) async fn write(&mut self, state: &mut ResourceState) -> Attempt {
        if *state == ResourceState::Tainted {
            self.destroy(state).await?;
        }
        let is_new = *state == ResourceState::Absent;
        match (self.resource.kind, &*state) {
            (ResourceType::ConfigMapData, _) => self.write_data().await?,
            (_, ResourceState::Present(live)) => self.update(live).await?,
            _ => {
                self.create().await?;
                *state = ResourceState::Tainted;
            }
        }
        self.await_condition().await?;
        let is_read_back = !matches!(self.resource.kind, ResourceType::Manifest | ResourceType::Cloud);
        // Core tolerates a data resource that reads back as something else.
        if is_read_back && self.read().await?.is_null() && self.resource.kind != ResourceType::ConfigMapData {
            *state = if is_new { ResourceState::Absent } else { state.clone() };
            return Err(Failure::GaveUp(
                "Provider produced inconsistent result after apply: Root object was present, but now absent".to_owned(),
            ));
        }
        *state = ResourceState::Present(Value::Null);
        Ok(())
    }

    async fn write_data(&mut self) -> Attempt {
        if self.task.find(&self.target).await?.is_null() {
            return Err(Failure::GaveUp(format!("The ConfigMap \"{}\" does not exist", self.target.name())));
        }
        self.apply(&self.manifest()).await.map(drop)
    }

    async fn create(&mut self) -> Attempt<Value> {
        if self.resource.kind != ResourceType::Manifest {
            return self.task.post(&self.target, &self.manifest(), TYPED_MANAGER).await;
        }
        if !self.task.find(&self.target).await?.is_null() {
            return Err(Failure::GaveUp("Cannot create resource that already exists".to_owned()));
        }
        self.apply(&self.manifest()).await
    }

    async fn update(&mut self, live: &Value) -> Attempt {
        let mut manifest = self.manifest();
        for key in self.resource.ignore_changes.iter().filter(|key| *key != "metadata") {
            manifest[key] = live[key].clone();
        }
        match self.resource.kind {
            ResourceType::Manifest => self.apply(&manifest).await,
            ResourceType::Ingress => self.task.put(&self.target, &manifest, TYPED_MANAGER).await,
            _ => self.task.patch(&self.target, &self.changes(live), TYPED_MANAGER).await,
        }
        .map(drop)
    }

    /// A JSON Patch of only what differs, with no version check.
    fn changes(&self, live: &Value) -> Value {
        let escape = |key: &str| key.replace('~', "~0").replace('/', "~1");
        let mut operations = Vec::new();
        for (key, wanted) in compared(self.resource) {
            if !live[key].is_object() || !wanted.is_object() {
                operations.push(json!({"op": "add", "path": format!("/{}", escape(key)), "value": wanted}));
                continue;
            }
            let path = |inner: &str| format!("/{}/{}", escape(key), escape(inner));
            for (inner, value) in entries(wanted).filter(|(inner, value)| !includes(&live[key][inner], value)) {
                operations.push(json!({"op": "add", "path": path(inner), "value": value}));
            }
            for (inner, _) in entries(&live[key]).filter(|(inner, _)| key == "data" && wanted.get(inner).is_none()) {
                operations.push(json!({"op": "remove", "path": path(inner)}));
            }
        }
        operations.into()
    }

    async fn await_condition(&mut self) -> Attempt {
        let Some(until) = &self.resource.until else { return Ok(()) };
        let polling = self.polling();
        self.task.poll(&self.target, polling, |seen| until.holds(&[], &seen?).map_err(Failure::scenario_error)).await
    }

    fn polling(&self) -> Polling {
        let (first, longest, minutes) = match self.resource.kind {
            ResourceType::Namespace => (200, 10_000, 5),
            ResourceType::Manifest => (1000, 1000, 10),
            ResourceType::Cloud => (5000, 5000, 45),
            _ => (500, 10_000, 20),
        };
        Polling {
            first: Time::millis(first),
            longest: Time::millis(longest),
            timeout: self.resource.timeout.or(Some(Time::minutes(minutes))),
        }
    }

    pub(super) async fn destroy(&mut self, state: &mut ResourceState) -> Attempt {
        let kind = self.resource.kind;
        if kind == ResourceType::ConfigMapData {
            match self.task.get(&self.target).await {
                Ok(_) => drop(self.apply(&self.target.manifest(json!({"data": {}}))).await?),
                // The provider takes any failure, a 401 too, to mean that the map has gone.
                Err(Failure::Request(_)) => {}
                Err(other) => return Err(other),
            }
        } else if !tolerating(404, self.task.delete(&self.target, &DeleteParams::default()).await)?.is_null()
            && kind != ResourceType::ConfigMap
        {
            let polling = self.polling();
            let is_gone = |seen: Attempt<Value>| match seen? {
                live if kind == ResourceType::Namespace && live["status"]["phase"] == "Active" => {
                    Err(Failure::GaveUp("unexpected state 'Active', while waiting for the namespace to go".to_owned()))
                }
                live => Ok(live.is_null()),
            };
            self.task.poll(&self.target, polling, is_gone).await?;
        }
        *state = ResourceState::Absent;
        Ok(())
    }
}
