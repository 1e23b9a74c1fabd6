//! Finishes deleting namespaces, which a bare API server never does.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use applyrace_engine::api::Call;
use applyrace_engine::history::{Attempt, Write};
use applyrace_engine::search::{AccessMode, AccessReason, Footprint};
use applyrace_model::json::{self, is_terminating, items};
use applyrace_model::known::{self, NAMESPACE};
use applyrace_model::{ObjectId, Span, Time, Verb};
use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use kube::api::DeleteParams;
use serde_json::{Value, json};

use super::{Controller, Objects, Reactions};
use crate::api::{conflicts, workload};
use crate::task::{Task, tolerating};

/// The real controller waits five seconds before it starts, and longer when it is busy.
const DEFAULT_DELAY: Span = Span { min: Time::ZERO, max: Time::seconds(30) };

/// One namespace's deletion.
#[derive(Clone)]
struct Sweep {
    namespace: ObjectId,
    uid: String,
    /// Nothing can be created in it any more, so these are all the sets that can have members.
    contents: BTreeSet<ObjectId>,
    /// Ends with the steps that later passes come after.
    first_pass: Option<Shared<LocalBoxFuture<'static, Attempt<Vec<usize>>>>>,
    /// The namespace is empty, as far as can be told with an aggregated API down.
    is_blocked: Rc<Cell<bool>>,
}

#[derive(Default)]
pub(super) struct Namespaces {
    /// The namespaces that are being deleted, by name.
    sweeps: BTreeMap<String, Sweep>,
}

/// Whether a write of it could bring an aggregated API up or down.
fn backs_an_api(object: &ObjectId, objects: &Objects) -> bool {
    let is_beside = |(_, api): (_, &Value)| api["spec"]["service"]["namespace"].as_str() == object.namespace.as_deref();
    let may_serve = object.is(&known::SERVICE) || workload::is_workload(object);
    object.is(&known::API_SERVICE) || (may_serve && objects.of_kind(&known::API_SERVICE).any(is_beside))
}

impl Controller for Namespaces {
    fn footprint(&self, call: &Call, objects: &Objects) -> Footprint {
        let mut footprint = Footprint::default();
        if call.object.is(&NAMESPACE) && call.verb == Verb::Delete {
            footprint.add(&"aggregated APIs", AccessMode::Read, AccessReason::Backend);
        }
        let reached = objects.reached_by(call);
        if reached.iter().map(|(id, _)| *id).chain([&call.object]).any(|id| backs_an_api(id, objects)) {
            footprint.add(&"aggregated APIs", AccessMode::Part, AccessReason::Backend);
            let blocked = self.sweeps.values().filter(|sweep| sweep.is_blocked.get());
            for sweep in blocked {
                footprint.merge(&conflicts::writing(&sweep.namespace));
            }
        }
        footprint
    }

    fn react(&mut self, write: &Write, objects: &Objects, reactions: &mut Reactions<'_>) {
        let (target, before, now) = (&write.object, &*write.before, &*write.after);
        if target.is(&NAMESPACE) && now.is_null() {
            self.sweeps.remove(target.name());
        } else if target.is(&NAMESPACE) && is_terminating(now) && !is_terminating(before) {
            let members = objects.iter().map(|(member, _)| member).filter(|member| member.namespace == target.name);
            let contents = members.map(|member| ObjectId { name: None, ..member.clone() }).collect();
            let mut sweep = Sweep {
                namespace: target.clone(),
                uid: json::uid(now).to_owned(),
                contents,
                first_pass: None,
                is_blocked: Rc::default(),
            };
            let delay = reactions.strategy.spec.namespace_deletion.unwrap_or(DEFAULT_DELAY);
            let task = reactions.task(format!("the removal of {target}"));
            let first_pass = sweep.clone().empty(task, delay).boxed_local().shared();
            reactions.start(first_pass.clone().map(|result| result.map(drop)));
            sweep.first_pass = Some(first_pass);
            self.sweeps.insert(target.name().to_owned(), sweep);
        } else if let Some(sweep) = target.namespace.as_ref().and_then(|name| self.sweeps.get(name)).cloned()
            && now.is_null()
            && is_terminating(before)
        {
            // A finalizer held this object, and may have held the namespace with it.
            sweep.try_again(target, reactions);
        } else if backs_an_api(target, objects) {
            let blocked = self.sweeps.values().filter(|sweep| sweep.is_blocked.take());
            for sweep in blocked {
                sweep.clone().try_again(target, reactions);
            }
        }
    }
}

impl Sweep {
    fn try_again(self, cause: &ObjectId, reactions: &mut Reactions<'_>) {
        let mut task = reactions.task(format!("the removal of {}, after {cause}", self.namespace));
        reactions.start(async move {
            if let Some(first_pass) = self.first_pass.clone() {
                task.context.requester.after.extend(first_pass.await?);
            }
            self.finish(&mut task).await
        });
    }

    async fn empty(self, mut task: Task, delay: Span) -> Attempt<Vec<usize>> {
        task.context.sleep(delay).await;
        for set in &self.contents {
            tolerating(404, task.delete(set, &DeleteParams::background()).await)?;
        }
        self.finish(&mut task).await?;
        Ok(task.context.requester.after)
    }

    async fn finish(&self, task: &mut Task) -> Attempt {
        for set in &self.contents {
            if !items(&task.find(set).await?["items"]).is_empty() {
                return Ok(());
            }
        }
        let mut namespace: Value = task.find(&self.namespace).await?;
        // It may have gone, and been made again.
        while json::uid(&namespace) == self.uid {
            namespace["spec"] = json!({"finalizers": []});
            match task.put_part(&self.namespace, "finalize", &namespace).await {
                Err(failure) if failure.is(409) => namespace = task.find(&self.namespace).await?,
                Err(failure) if failure.is(503) => {
                    self.is_blocked.set(true);
                    break;
                }
                result => return tolerating(404, result).map(drop),
            }
        }
        Ok(())
    }
}
