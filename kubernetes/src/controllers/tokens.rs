//! Fills in the token Secrets of service accounts, and deletes those whose account is not there.

use applyrace_engine::api::Call;
use applyrace_engine::gate::inbox::Scheduling;
use applyrace_engine::history::{Attempt, Write};
use applyrace_engine::search::{AccessReason, Footprint};
use applyrace_model::ObjectId;
use applyrace_model::json::{is_terminating, text, uid};
use applyrace_model::known::{SECRET, SERVICE_ACCOUNT};
use kube::api::{DeleteParams, Preconditions};
use serde_json::{Value, json};

use super::{Controller, Objects, Reactions};
use crate::api::{CONTROLLERS, conflicts};
use crate::task::Task;

#[derive(Default)]
pub(super) struct TokenSecrets;

/// The account that a Secret is a token of.
fn account_of(id: &ObjectId, secret: &Value) -> Option<ObjectId> {
    let name = text(&secret["metadata"]["annotations"]["kubernetes.io/service-account.name"]);
    (id.is(&SECRET) && secret["type"] == "kubernetes.io/service-account-token")
        .then(|| ObjectId::one(&SERVICE_ACCOUNT, id.namespace.as_deref(), name))
}

/// A Secret may insist on one account of that name.
fn belongs_to(secret: &Value, account: &Value) -> bool {
    let wanted = secret["metadata"]["annotations"]["kubernetes.io/service-account.uid"].as_str();
    !account.is_null() && wanted.is_none_or(|wanted| wanted == uid(account))
}

impl Controller for TokenSecrets {
    fn adopt(&mut self, id: &ObjectId, secret: &Value, _: &Objects, reactions: &mut Reactions<'_>) {
        if account_of(id, secret).is_some() && secret["data"]["token"].is_null() {
            fill_at_once(id, reactions);
        }
    }

    /// A write of a token reads its account. So it also conflicts with that account's deletion, which looks for tokens.
    fn footprint(&self, call: &Call, objects: &Objects) -> Footprint {
        let mut footprint = Footprint::default();
        let written = objects.reached_by(call).into_iter().chain([(&call.object, &call.body)]);
        for account in written.filter_map(|(id, secret)| account_of(id, secret)) {
            footprint.include(&conflicts::reading(&account), AccessReason::Owner);
        }
        footprint
    }

    fn react(&mut self, write: &Write, objects: &Objects, reactions: &mut Reactions<'_>) {
        let Write { object: target, before, after: now } = write;
        if let Some(account) = account_of(target, now)
            && now["data"]["token"].is_null()
            && !is_terminating(now)
        {
            // Before the race, the account may be a part of the real cluster, or be made a moment later.
            if !reactions.is_in_race || objects.get(&account).is_some_and(|it| belongs_to(now, it)) {
                return fill_at_once(target, reactions);
            }
            let (target, secret) = (target.clone(), now.clone());
            let mut task = reactions.task(format!("look for the account of {target}"));
            reactions.start(async move {
                if belongs_to(&secret, &task.find(&account).await?) {
                    fill(&mut task, &target).await
                } else {
                    delete(&mut task, &target, &secret).await
                }
            });
        } else if target.is(&SERVICE_ACCOUNT) && now.is_null() {
            let is_its = |(id, secret): &(&ObjectId, &Value)| {
                account_of(id, secret).is_some_and(|account| account == *target) && belongs_to(secret, before)
            };
            for (token, secret) in objects.of_kind(&SECRET).filter(is_its) {
                let mut task = reactions.task(format!("delete {token}, after {target}"));
                let (token, secret) = (token.clone(), secret.clone());
                reactions.start(async move { delete(&mut task, &token, &secret).await });
            }
        }
    }
}

/// Whoever wants a token waits for it, so a late one changes nothing.
fn fill_at_once(target: &ObjectId, reactions: &mut Reactions<'_>) {
    let (target, mut task) = (target.clone(), reactions.task_as(Scheduling::Immediate, format!("fill in {target}")));
    reactions.start(async move { fill(&mut task, &target).await });
}

/// The gate accepts no such token.
async fn fill(task: &mut Task, target: &ObjectId) -> Attempt {
    let data = json!({"token": "not-a-token", "ca.crt": "not-a-certificate", "namespace": target.namespace});
    task.patch(target, &json!({"stringData": data}), CONTROLLERS).await.map(drop)
}

async fn delete(task: &mut Task, target: &ObjectId, secret: &Value) -> Attempt {
    let same_object = Preconditions { uid: Some(uid(secret).to_owned()), resource_version: None };
    task.delete(target, &DeleteParams::default().preconditions(same_object)).await.map(drop)
}
