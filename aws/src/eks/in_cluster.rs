//! Does in the cluster what EKS does there: it keeps the access entries, and the nodes' roles in aws-auth.

use std::rc::Rc;

use applyrace_engine::actor::{Actor, ActorContext, LandedWrites, Reaction};
use applyrace_engine::api::Query;
use applyrace_engine::gate::inbox::Scheduling;
use applyrace_engine::history::Attempt;
use applyrace_kubernetes::strategy::ResolvedStrategy;
use applyrace_kubernetes::task::Task;
use applyrace_model::json::{items, text};
use applyrace_model::known::{ACCESS_ENTRY, AWS_AUTH};
use applyrace_model::{ObjectId, Role};
use applyrace_scenarios::format::ADMIN;
use async_trait::async_trait;
use futures::FutureExt;
use kube::api::DeleteParams;
use serde_json::{Value, json};

use super::{ENTRY_PREFIX, cluster_access};

/// The field manager that EKS writes aws-auth as.
const MANAGER: &str = "vpcLambda";

#[derive(Clone)]
pub(crate) struct EksAccess(pub Rc<ResolvedStrategy>);

#[async_trait(?Send)]
impl Actor for EksAccess {
    fn name(&self) -> &str {
        "EKS"
    }

    fn role(&self) -> Role {
        Role::StandIn
    }

    fn react(&self, landed: &LandedWrites<'_>, context: &ActorContext) -> Vec<Reaction> {
        let Some(write) = landed.writes.iter().find(|write| write.object == cluster_access()) else {
            return Vec::new();
        };
        let (before, after) = (write.before.clone(), write.after.clone());
        let mut task = Task::new(context.clone(), &self.0, ADMIN);
        task.context.requester.scheduling = Scheduling::Immediate;
        let follow = async move {
            keep_entries(&mut task, items(&after["entries"])).await?;
            let left = if after["readsAwsAuth"] == true { roles_only_in(&before, &after) } else { Vec::new() };
            map_nodes(&mut task, &roles_only_in(&after, &before), &left).await
        };
        vec![follow.boxed_local()]
    }
}

fn roles_only_in(one: &Value, other: &Value) -> Vec<Value> {
    items(&one["nodeRoles"]).iter().filter(|role| !items(&other["nodeRoles"]).contains(role)).cloned().collect()
}

async fn keep_entries(task: &mut Task, wanted: &[Value]) -> Attempt {
    let present = task.context.read(Query::Object(ObjectId::all(&ACCESS_ENTRY, None))).await;
    let is_same = |a: &Value, b: &Value| (&a["metadata"]["name"], &a["spec"]) == (&b["metadata"]["name"], &b["spec"]);
    let own = items(&present).iter().filter(|entry| text(&entry["metadata"]["name"]).starts_with(ENTRY_PREFIX));
    for old in own.filter(|old| wanted.iter().all(|new| new["metadata"]["name"] != old["metadata"]["name"])) {
        task.delete(&ObjectId::of(&ACCESS_ENTRY, old), &DeleteParams::default()).await?;
    }
    for new in wanted.iter().filter(|new| !items(&present).iter().any(|old| is_same(old, new))) {
        task.apply(&ObjectId::of(&ACCESS_ENTRY, new), new, MANAGER, true).await?;
    }
    Ok(())
}

async fn map_nodes(task: &mut Task, joined: &[Value], left: &[Value]) -> Attempt {
    if joined.is_empty() && left.is_empty() {
        return Ok(());
    }
    let map = task.context.read(Query::Object(AWS_AUTH.clone())).await;
    let before: Vec<Value> = serde_saphyr::from_str(text(&map["data"]["mapRoles"])).unwrap_or_default();
    let mut roles: Vec<Value> = before.iter().filter(|entry| !left.contains(&entry["rolearn"])).cloned().collect();
    for role in joined.iter().filter(|role| before.iter().all(|entry| entry["rolearn"] != **role)) {
        let groups = ["system:bootstrappers", "system:nodes"];
        // In one place whichever group comes first, so that the orders end alike.
        let place = roles.partition_point(|entry| text(&entry["rolearn"]) < text(role));
        roles
            .insert(place, json!({"rolearn": role, "username": "system:node:{{EC2PrivateDNSName}}", "groups": groups}));
    }
    let content = json!({"data": {"mapRoles": json!(roles).to_string()}});
    match &*map {
        _ if roles == before => Ok(()),
        Value::Null => task.post(&AWS_AUTH, &AWS_AUTH.manifest(content), MANAGER).await.map(drop),
        _ => task.patch(&AWS_AUTH, &content, MANAGER).await.map(drop),
    }
}
