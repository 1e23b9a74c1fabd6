//! What a cluster holds: node groups, add-ons, Fargate profiles, access entries and pod identity associations.

use applyrace_engine::search::digest;
use applyrace_model::json::{entries, items, overlay, remove, text};
use serde_json::{Value, json};

use super::clusters::{EksCluster, MODES};
use super::{ACTIVE, EksRequest, Served, access, finished_update, in_use, not_found, with_defaults};
use crate::action::{ActionEffect, AwsAction};
use crate::errors::Refused;
use crate::identifiers::object_name;
use crate::terms::AccountStage;

/// A DaemonSet is healthy with no node. Every other add-on has a Deployment, which is not.
const DAEMON_SETS: [&str; 5] =
    ["vpc-cni", "kube-proxy", "eks-pod-identity-agent", "eks-node-monitoring-agent", "aws-guardduty-agent"];
const ADDONS_NAMESPACE: &str = "kube-system";
const ADDON_VERSION: &str = "v1.0.0-eksbuild.1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MemberKind {
    NodeGroup,
    Addon,
    FargateProfile,
    AccessEntry,
    PodIdentity,
}

/// How the API spells one kind.
struct Spelling {
    /// In the names of its actions, without the last letter, which its plural may change.
    noun: &'static str,
    one: &'static str,
    many: &'static str,
    id: &'static str,
}

impl MemberKind {
    pub(super) fn of(action: &AwsAction) -> Option<Self> {
        let all = [Self::NodeGroup, Self::Addon, Self::FargateProfile, Self::AccessEntry, Self::PodIdentity];
        all.into_iter().find(|kind| action.name[action.verb().len()..].starts_with(kind.spelling().noun))
    }

    fn spelling(self) -> Spelling {
        let (noun, one, many, id) = match self {
            Self::NodeGroup => ("Nodegrou", "nodegroup", "nodegroups", "nodegroupName"),
            Self::Addon => ("Addo", "addon", "addons", "addonName"),
            Self::FargateProfile => ("FargateProfil", "fargateProfile", "fargateProfileNames", "fargateProfileName"),
            Self::AccessEntry => ("AccessEntr", "accessEntry", "accessEntries", "principalArn"),
            Self::PodIdentity => ("PodIdentityAssociatio", "association", "associations", "associationId"),
        };
        Spelling { noun, one, many, id }
    }
}

pub(super) fn addon_versions(addon: &str) -> Value {
    let version = json!({"addonVersion": ADDON_VERSION, "compatibilities": [{"defaultVersion": true}]});
    json!({"addons": [{"addonName": addon, "addonVersions": [version]}]})
}

pub(super) fn serve_member(
    cluster: &mut EksCluster,
    kind: MemberKind,
    request: &EksRequest<'_>,
    has_own_nodes: bool,
) -> Served {
    let (Spelling { one, many, id, .. }, action, mut given) = (kind.spelling(), request.action, request.given());
    if kind == MemberKind::AccessEntry && cluster.mode() == MODES[0] {
        return Err(Refused::new(
            400,
            "InvalidRequestException",
            "the cluster's authentication mode has no access entries",
        ));
    }
    let key = (kind, action.get(id).map_or_else(|| association_id(&given), str::to_owned));
    if kind == MemberKind::Addon && action.effect() != ActionEffect::Reads {
        own_associations(cluster, &key.1, request, &mut given);
    }
    if action.verb() == "List" {
        let own = cluster.members.iter().filter(|((own, _), _)| *own == kind);
        let listed = own.map(|((_, id), body)| if kind == MemberKind::PodIdentity { body.clone() } else { json!(id) });
        return Ok(json!({many: listed.collect::<Vec<_>>()}));
    }
    if action.verb() == "Create" && !request.is_resumed {
        if cluster.members.contains_key(&key) {
            return Err(in_use(format!("the {one} {} is there already", key.1)));
        } else if !cluster.is_serving() {
            return Err(Refused::new(400, "InvalidRequestException", "the cluster is not active"));
        }
        add_member(cluster, kind, &key.1, request, std::mem::replace(&mut given, json!({})));
    }
    let has_nodes = has_own_nodes || has_nodes(cluster) || request.stage != AccountStage::Change;
    let missing = || not_found(format!("the {one} {}", key.1));
    let body = cluster.members.get_mut(&key).ok_or_else(missing)?;
    let mut reply = None;
    match (action.verb(), request.is_slow() && !request.is_resumed) {
        ("Create", true) => body["status"] = "CREATING".into(),
        ("Create", false) if kind == MemberKind::Addon && !has_nodes && !DAEMON_SETS.contains(&key.1.as_str()) => {
            let message = "The add-on is unhealthy because it doesn't have the desired number of replicas.";
            let rule =
                format!("An add-on is ready only once its pods are. Here, the add-on {} has no node to run on.", key.1);
            return Err(Refused::new(400, "InsufficientNumberOfReplicas", message).by_rule(rule).until_a_write());
        }
        (_, true) if body["status"] != ACTIVE => {
            return Err(in_use(format!("the {one} {} has an update in progress", key.1)));
        }
        ("Delete", true) => body["status"] = "DELETING".into(),
        ("Update", true) => body["status"] = "UPDATING".into(),
        ("Delete", false) => reply = cluster.members.remove(&key),
        ("Describe", _) => {}
        _ => {
            update(body, given);
            body["status"] = ACTIVE.into();
        }
    }
    let mut reply = json!({one: reply.or_else(|| cluster.members.get(&key).cloned())});
    overlay(&mut reply, finished_update());
    if request.is_resumed {
        access::follow_nodes(cluster, request, &reply[one]);
    }
    Ok(reply)
}

pub(super) fn add_member(cluster: &mut EksCluster, kind: MemberKind, id: &str, request: &EksRequest<'_>, given: Value) {
    let (spelling, cluster_name, version) =
        (kind.spelling(), text(&cluster.body["name"]), text(&cluster.body["version"]));
    let mut defaults = match kind {
        MemberKind::NodeGroup => json!({
            "version": version, "releaseVersion": format!("{version}.0-20260101"), "capacityType": "ON_DEMAND",
            "amiType": "AL2023_x86_64_STANDARD", "updateConfig": {"maxUnavailable": 1},
            "resources": {"autoScalingGroups": [{"name": format!("eks-{id}")}]},
        }),
        MemberKind::Addon => json!({"addonVersion": ADDON_VERSION}),
        MemberKind::AccessEntry => {
            json!({"type": "STANDARD", "username": default_user_name(id), "kubernetesGroups": []})
        }
        MemberKind::FargateProfile | MemberKind::PodIdentity => json!({}),
    };
    if given["updateConfig"].is_object() {
        remove(&mut defaults, "updateConfig");
    }
    let arn =
        request.arn(&format!("{}/{cluster_name}/{}", spelling.one.to_lowercase(), id.rsplit('/').next().unwrap_or(id)));
    overlay(
        &mut defaults,
        json!({"clusterName": cluster_name, spelling.id: id, format!("{}Arn", spelling.one): arn, "status": ACTIVE}),
    );
    cluster.members.insert((kind, id.to_owned()), with_defaults(defaults, given));
}

/// The user that an access entry stands for unless it is given one: a user's own ARN, or that of a role's session.
fn default_user_name(principal: &str) -> String {
    match principal.splitn(6, ':').collect::<Vec<_>>()[..] {
        [_, partition, "iam", _, account, resource] if resource.starts_with("role/") => {
            format!("arn:{partition}:sts::{account}:assumed-role/{}/{{{{SessionName}}}}", object_name(principal))
        }
        _ => principal.to_owned(),
    }
}

/// Makes the pod identity associations that an add-on is given, and leaves their ARNs in their place.
fn own_associations(cluster: &mut EksCluster, addon: &str, request: &EksRequest<'_>, given: &mut Value) {
    let wanted = remove(given, "podIdentityAssociations");
    if wanted.is_none() && request.action.verb() != "Delete" {
        return;
    }
    let owner = request.arn(&format!("addon/{}/{addon}", text(&cluster.body["name"])));
    cluster.members.retain(|_, member| member["ownerArn"] != *owner);
    let mut arns = Vec::new();
    for mut association in items(&wanted.unwrap_or_default()).to_vec() {
        overlay(&mut association, json!({"namespace": ADDONS_NAMESPACE, "ownerArn": owner}));
        let id = association_id(&association);
        add_member(cluster, MemberKind::PodIdentity, &id, request, association);
        arns.extend(cluster.members.get(&(MemberKind::PodIdentity, id)).map(|made| made["associationArn"].clone()));
    }
    given["podIdentityAssociations"] = arns.into();
}

fn association_id(given: &Value) -> String {
    format!("a-{:017x}", digest(&(text(&given["namespace"]), text(&given["serviceAccount"]))))
}

fn has_nodes(cluster: &EksCluster) -> bool {
    let runs_pods = |((kind, _), body): (&(MemberKind, String), &Value)| {
        [MemberKind::NodeGroup, MemberKind::FargateProfile].contains(kind) && body["status"] != "CREATING"
    };
    cluster.is_presupposed || cluster.body["computeConfig"]["enabled"] == true || cluster.members.iter().any(runs_pods)
}

/// Labels and taints come as what to add and what to remove, and all else as it is to be.
fn update(body: &mut Value, mut given: Value) {
    if let Some(labels) =
        given.get("labels").filter(|it| it.get("addOrUpdateLabels").or(it.get("removeLabels")).is_some())
    {
        for (key, value) in entries(&labels["addOrUpdateLabels"]) {
            body["labels"][key] = value.clone();
        }
        for key in items(&labels["removeLabels"]).iter() {
            remove(&mut body["labels"], text(key));
        }
        remove(&mut given, "labels");
    }
    if let Some(taints) = given.get("taints").filter(|taints| taints.is_object()) {
        let (added, removed) = (items(&taints["addOrUpdateTaints"]), items(&taints["removeTaints"]));
        let stays = |old: &&Value| !removed.contains(old) && added.iter().all(|new| new["key"] != old["key"]);
        given["taints"] = items(&body["taints"]).iter().filter(stays).chain(added).cloned().collect();
    }
    if given["updateConfig"].is_object() {
        remove(body, "updateConfig");
    }
    overlay(body, given);
}
