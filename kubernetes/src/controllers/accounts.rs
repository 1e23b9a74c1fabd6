//! Gives each namespace its default service account, and turns away a Pod whose account is not there.

use applyrace_engine::gate::HeldCall;
use applyrace_engine::history::Write;
use applyrace_engine::search::{AccessReason, Footprint};
use applyrace_model::json::is_terminating;
use applyrace_model::known::{self, NAMESPACE, SERVICE_ACCOUNT};
use applyrace_model::{ObjectId, Verb};
use serde_json::{Value, json};

use super::{Controller, ControllerRefusal, Objects, Reactions};
use crate::api::{CONTROLLERS, DEFAULT_ACCOUNT, conflicts, workload};
use crate::task::tolerating;

#[derive(Default)]
pub(super) struct Accounts;

impl Controller for Accounts {
    fn adopt(&mut self, id: &ObjectId, _: &Value, objects: &Objects, reactions: &mut Reactions<'_>) {
        if id.is(&NAMESPACE) {
            make_default(id.name(), objects, reactions);
        }
    }

    fn react(&mut self, write: &Write, objects: &Objects, reactions: &mut Reactions<'_>) {
        let Write { object, before, after } = write;
        if object.is(&NAMESPACE) && before.is_null() && !after.is_null() {
            make_default(object.name(), objects, reactions);
        } else if object.is(&SERVICE_ACCOUNT) && object.name() == DEFAULT_ACCOUNT && after.is_null() {
            make_default(object.namespace.as_deref().unwrap_or_default(), objects, reactions);
        }
    }

    fn refusal(&self, held: &HeldCall, objects: &Objects, reads: &mut Footprint) -> Option<ControllerRefusal> {
        let (call, pod) = (&held.call, &held.call.object);
        if !pod.is(&known::POD) || call.verb == Verb::Delete || call.part.is_some() || objects.get(pod).is_some() {
            return None;
        }
        // Only a create has a whole Pod to admit.
        call.body["spec"].get("containers")?;
        let (account, namespace) = (workload::account(pod, &call.body), pod.namespace.as_deref()?);
        reads.include(&conflicts::reading(&account), AccessReason::Admission);
        let (pod, name) = (pod.name(), account.name());
        let cause = format!("error looking up service account {namespace}/{name}: serviceaccount {name:?} not found");
        // Of a namespace that is not there, the server has its own complaint.
        let has_namespace = objects.get(&known::namespace(namespace)).is_some()
            || objects.get(&ObjectId::one(&SERVICE_ACCOUNT, Some(namespace), DEFAULT_ACCOUNT)).is_some();
        (has_namespace && objects.get(&account).is_none()).then(|| (403, format!("pods {pod:?} is forbidden: {cause}")))
    }
}

fn make_default(namespace: &str, objects: &Objects, reactions: &mut Reactions<'_>) {
    let account = ObjectId::one(&SERVICE_ACCOUNT, Some(namespace), DEFAULT_ACCOUNT);
    if objects.get(&account).is_some() || objects.get(&known::namespace(namespace)).is_some_and(is_terminating) {
        return;
    }
    let mut task = reactions.task(format!("make {account}"));
    // 403: the namespace is being deleted.
    reactions.start(async move {
        tolerating(403, task.post(&account, &account.manifest(json!({})), CONTROLLERS).await).map(drop)
    });
}
