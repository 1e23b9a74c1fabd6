//! Puts back whatever was written, field owners included, so that a trial leaves nothing for the next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use http::Method;
use serde_json::{Value, json};

use super::known::{DEFINITION, JOB, NAMESPACE, POLICY_BINDING};
use super::{Answer, Server, Target, Written, timed};
use crate::error::{Error, Result};
use crate::json::{self, finalizers, is_terminating, owner_references, uid};

#[derive(Default)]
pub(super) struct Journal {
    /// Each object as it was before its first write; `null` if there was none.
    pub(super) originals: BTreeMap<Target, Arc<Value>>,
    pub(super) touched: BTreeSet<Target>,
}

impl Journal {
    pub(super) fn knows(&self, target: &Target) -> bool {
        self.originals.contains_key(target)
    }

    pub(super) fn touch(&mut self, target: &Target, original: Arc<Value>) {
        self.originals.entry(target.clone()).or_insert(original);
        self.touched.insert(target.clone());
    }
}

/// The order of making objects. They are removed in the reverse order.
pub(super) fn rank(target: &Target) -> usize {
    match target {
        _ if target.is(&DEFINITION) => 0,
        _ if target.is(&NAMESPACE) => 1,
        _ if target.is(&POLICY_BINDING) => 3,
        _ => 2,
    }
}

impl Server {
    /// Undoes every write since the set-up.
    pub(crate) async fn reset(&mut self) -> Result<()> {
        const KEPT_ABSENT: usize = 10_000;
        if let Err(refusal) = self.roll_back().await {
            // An admission policy of the set-up may forbid the way back. It is restored last.
            let bindings = self.before_write(&Target::all(&POLICY_BINDING, None)).await?;
            if bindings.is_empty() {
                return Err(refusal);
            }
            for binding in &bindings {
                self.remove(binding).await?;
            }
            self.roll_back().await?;
        }
        // Generated names would otherwise pile up over a long run.
        if self.trial.originals.len() > KEPT_ABSENT {
            self.trial.originals.retain(|_, original| !original.is_null());
            self.view.clear();
        }
        Ok(())
    }

    async fn roll_back(&mut self) -> Result<()> {
        while !self.trial.touched.is_empty() {
            let mut touched: Vec<Target> = self.trial.touched.iter().cloned().collect();
            touched.sort_by_key(rank);
            let original =
                |server: &Self, target: &Target| server.trial.originals.get(target).cloned().unwrap_or_default();
            for target in touched.iter().rev() {
                let (current, original) = (self.get(target).await?, original(self, target));
                if !current.is_null() && must_go(&current, &original, self.keeps_uids || target.is(&DEFINITION)) {
                    self.remove(target).await?;
                }
            }
            for target in &touched {
                self.trial.touched.remove(target);
                let original = original(self, target);
                if !original.is_null() {
                    self.restore(target, &original)
                        .await
                        .inspect_err(|_| self.trial.touched.extend([target.clone()]))?;
                }
            }
        }
        Ok(())
    }

    async fn change(&mut self, method: Method, target: &Target, path: &str, body: &Value) -> Result<Answer> {
        self.before_admission(&method, target).await?;
        let answer = timed(&mut self.round_trips.reset, self.link.write(method.clone(), path, body)).await?;
        self.note(target, Written::of(&answer, method == Method::DELETE)).await?;
        Ok(answer)
    }

    /// Deletes an object, whatever finalizers it has.
    async fn remove(&mut self, target: &Target) -> Result<()> {
        let path = target.path();
        let mut last = String::new();
        // Deleting can add a finalizer, so there may be a second round.
        for _ in 0..3 {
            let current = self.get(target).await?;
            if current.is_null() {
                return Ok(());
            }
            if !finalizers(&current).is_empty() {
                last = self
                    .change(Method::PATCH, target, &path, &json!({"metadata": {"finalizers": null}}))
                    .await?
                    .message();
                if self.get(target).await?.is_null() {
                    return Ok(());
                }
            }
            if !is_terminating(&current) || !target.is(&NAMESPACE) {
                let options = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
                last = self.change(Method::DELETE, target, &path, &options).await?.message();
            }
            if target.is(&NAMESPACE) {
                self.change(
                    Method::PUT,
                    target,
                    &format!("{path}/finalize"),
                    &target.manifest(json!({"spec": {"finalizers": []}})),
                )
                .await?;
            }
        }
        Err(Error::Server(format!("{target} cannot be removed between trials: {last}")))
    }

    async fn restore(&mut self, target: &Target, original: &Value) -> Result<()> {
        let mut current = (*self.get(target).await?).clone();
        if !current.is_null() && content(&current) != content(original) {
            let answer = self.change(Method::PUT, target, &target.path(), &on_top_of(&current, original)).await?;
            current = if answer.is_success() { answer.body } else { Value::Null };
            if current.is_null() {
                // Some field is immutable.
                self.remove(target).await?;
            }
        }
        if current.is_null() {
            current = self.recreate(target, original).await?;
        }
        if current["status"] != original["status"] && !target.is(&DEFINITION) {
            let update = on_top_of(&current, original);
            let mut answer = self.change(Method::PUT, target, &format!("{}/status", target.path()), &update).await?;
            if answer.status == 404 {
                answer = self.change(Method::PUT, target, &target.path(), &update).await?;
            }
            if !answer.is_success() {
                // A status may be final, as a finished Job's is. A new object can be given any.
                self.remove(target).await?;
                let update = on_top_of(&self.recreate(target, original).await?, original);
                answer = self.change(Method::PUT, target, &format!("{}/status", target.path()), &update).await?;
            }
            current = answer.expect_success()?;
        }
        // A write makes its writer the owner of what it changes. One that changes nothing else can set the owners.
        if current["metadata"]["managedFields"] != original["metadata"]["managedFields"] && !target.is(&DEFINITION) {
            let owners = Some(&original["metadata"]["managedFields"]).filter(|owners| owners.is_array());
            current["metadata"]["managedFields"] = owners.cloned().unwrap_or(json!([{}]));
            self.change(Method::PUT, target, &target.path(), &current).await?.expect_success()?;
        }
        self.repoint_dependents(target, uid(original), uid(&current));
        Ok(())
    }

    async fn recreate(&mut self, target: &Target, original: &Value) -> Result<Value> {
        let mut manifest = content(original);
        if target.is(&JOB) && manifest["spec"]["manualSelector"] != true {
            // These hold the old UID, and the server insists on making them itself.
            json::remove(&mut manifest["spec"], "selector");
            for label in ["controller-uid", "batch.kubernetes.io/controller-uid"] {
                json::remove(&mut manifest["spec"]["template"]["metadata"]["labels"], label);
            }
        }
        // A custom resource with no status subresource takes its status here.
        if let Some(status) = original.get("status") {
            manifest["status"] = status.clone();
        }
        self.change(Method::POST, target, &target.collection_path(), &manifest).await?.expect_success()
    }

    /// An object that was made again has a new UID, which its dependents must name.
    fn repoint_dependents(&mut self, owner: &Target, old: &str, new: &str) {
        if old == new {
            return;
        }
        for (target, original) in &mut self.trial.originals {
            if target == owner {
                Arc::make_mut(original)["metadata"]["uid"] = json!(new);
            }
            if let Some(index) = owner_references(original).iter().position(|reference| reference["uid"] == old) {
                Arc::make_mut(original)["metadata"]["ownerReferences"][index]["uid"] = json!(new);
                self.trial.touched.insert(target.clone());
            }
        }
    }
}

/// Whether an object has to be deleted on the way back, since no update could undo what happened to it.
fn must_go(current: &Value, original: &Value, may_age: bool) -> bool {
    let has_aged = current["metadata"]["generation"] != original["metadata"]["generation"]
        && content(current) != content(original);
    original.is_null() || is_terminating(current) || (has_aged && !may_age)
}

/// An object without what the server keeps about it.
fn content(object: &Value) -> Value {
    let mut content = object.clone();
    for key in ["uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"] {
        json::remove(&mut content["metadata"], key);
    }
    json::remove(&mut content, "status");
    content
}

/// `original`, as an update of `current`.
fn on_top_of(current: &Value, original: &Value) -> Value {
    let mut update = original.clone();
    for key in ["uid", "resourceVersion"] {
        update["metadata"][key] = current["metadata"][key].clone();
    }
    update
}
