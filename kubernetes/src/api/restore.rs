//! Puts one object back as it was, field owners and status included, or removes it.

use applyrace_engine::api::Answer;
use applyrace_engine::error::{Error, Result};
use applyrace_model::ObjectId;
use applyrace_model::json::{self, finalizers, is_terminating};
use applyrace_model::known::{API_SERVICE, DEFINITION, JOB, NAMESPACE};
use http::Method;
use serde_json::{Value, json};

use super::round_trips::timed;
use super::view::View;
use super::written::Written;

async fn change(view: &mut View, method: Method, target: &ObjectId, path: &str, body: &Value) -> Result<Answer> {
    view.before_admission(&method, target).await?;
    let answer = timed(&mut view.round_trips.reset, view.connection.write(method.clone(), path, body)).await?;
    // A conflict means that the server has written the object itself.
    let effect = if answer.status == 409 { Written::Unknown } else { Written::of(&answer, method == Method::DELETE) };
    view.after_write(target, effect).await?;
    Ok(answer)
}

/// Keeps a quota from refusing the way back, until its own status is restored.
pub(super) async fn lift(view: &mut View, quota: &ObjectId) -> Result<()> {
    let (path, patch) = (format!("{}/status", quota.path()), json!({"status": {"hard": null, "used": null}}));
    change(view, Method::PATCH, quota, &path, &patch).await?.expect_success().map(drop)
}

/// Deletes an object, whatever finalizers it has.
pub(super) async fn remove(view: &mut View, target: &ObjectId) -> Result<()> {
    let path = target.path();
    let mut last = String::new();
    // Deleting can add a finalizer, so there may be a second round.
    for _ in 0..3 {
        let current = view.get(target).await?;
        if current.is_null() {
            return Ok(());
        }
        if !finalizers(&current).is_empty() {
            last =
                change(view, Method::PATCH, target, &path, &json!({"metadata": {"finalizers": null}})).await?.message();
            if view.get(target).await?.is_null() {
                return Ok(());
            }
        }
        if !is_terminating(&current) || !target.is(&NAMESPACE) {
            let options = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
            last = change(view, Method::DELETE, target, &path, &options).await?.message();
        }
        if target.is(&NAMESPACE) {
            change(
                view,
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

/// Returns the object as it then is.
pub(super) async fn restore(view: &mut View, target: &ObjectId, original: &Value) -> Result<Value> {
    let mut current = (*view.get(target).await?).clone();
    if !current.is_null() && content(&current) != content(original) {
        let answer = change(view, Method::PUT, target, &target.path(), &on_top_of(&current, original)).await?;
        current = if answer.is_success() { answer.body } else { Value::Null };
        if current.is_null() {
            // Some field is immutable.
            remove(view, target).await?;
        }
    }
    if current.is_null() {
        current = recreate(view, target, original).await?;
    }
    if current["status"] != original["status"] && !has_own_status(target) {
        let update = on_top_of(&current, original);
        let mut answer = change(view, Method::PUT, target, &format!("{}/status", target.path()), &update).await?;
        if answer.status == 404 {
            answer = change(view, Method::PUT, target, &target.path(), &update).await?;
        }
        if !answer.is_success() {
            // A status may be final, as a finished Job's is. A new object can be given any.
            remove(view, target).await?;
            let update = on_top_of(&recreate(view, target, original).await?, original);
            answer = change(view, Method::PUT, target, &format!("{}/status", target.path()), &update).await?;
        }
        current = answer.expect_success()?;
    }
    // A write makes its writer the owner of what it changes. One that changes nothing else can set the owners.
    if current["metadata"]["managedFields"] != original["metadata"]["managedFields"] && !has_own_status(target) {
        let owners = Some(&original["metadata"]["managedFields"]).filter(|owners| owners.is_array());
        current["metadata"]["managedFields"] = owners.cloned().unwrap_or(json!([{}]));
        change(view, Method::PUT, target, &target.path(), &current).await?.expect_success()?;
    }
    Ok(current)
}

async fn recreate(view: &mut View, target: &ObjectId, original: &Value) -> Result<Value> {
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
    change(view, Method::POST, target, &target.collection_path(), &manifest).await?.expect_success()
}

/// Whether the API server keeps its status up to date by itself, at moments of its own.
fn has_own_status(target: &ObjectId) -> bool {
    target.is(&DEFINITION) || target.kind.group == "flowcontrol.apiserver.k8s.io" || target.is(&API_SERVICE)
}

/// Whether an object has to be deleted on the way back, since no update could undo what happened to it.
pub(super) fn must_go(current: &Value, original: &Value, may_age: bool) -> bool {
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
