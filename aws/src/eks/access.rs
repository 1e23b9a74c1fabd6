//! Whom EKS lets into the cluster. The gate's identity stand-in knows access entries as objects in the cluster, so each
//! write here says which of those there are to be, and what becomes of the nodes' roles in aws-auth.

use std::collections::BTreeSet;

use applyrace_engine::api::Access;
use applyrace_engine::search::{Footprint, digest};
use applyrace_kubernetes::api::aws_auth::canonical;
use applyrace_kubernetes::api::conflicts::{self, Facts};
use applyrace_kubernetes::api::identity::{ADMINS, IGNORES_AWS_AUTH};
use applyrace_model::ObjectId;
use applyrace_model::json::{entries, items, remove, text};
use applyrace_model::known::{ACCESS_ENTRY, AWS_AUTH};
use applyrace_model::providers::aws_partition;
use serde_json::{Value, json};

use super::clusters::{EksCluster, MODES};
use super::members::{self, MemberKind};
use super::{Eks, EksRequest, Served, not_found, policies};
use crate::action::AwsAction;
use crate::errors::Refused;
use crate::inventory;

/// The prefix of the names of the objects that stand for EKS's access entries.
pub(crate) const ENTRY_PREFIX: &str = "eks-";
/// Where an entry's policies are kept in it. No client reads a member that it does not know.
const POLICIES: &str = "policies";
/// Marks an entry whose role has been deleted. EKS keeps the role's id, so a new role with the same ARN is not let in.
const IS_ORPHANED: &str = "isOrphaned";

/// What lets the applier in, besides what the configuration gives it.
#[derive(Clone)]
pub enum ApplierAccess {
    /// The applier has made the cluster, or has an access entry in one that was there already.
    Creator(String),
    /// The applier has an access entry in every cluster, since a plan does not say who made one.
    Admin(String),
    /// Nothing, as with `--as`.
    Stranger(String),
}

impl ApplierAccess {
    pub(super) fn may_be_creator(&self, principal: &str) -> bool {
        !matches!(self, Self::Stranger(applier) | Self::Admin(applier) if applier == principal)
    }
}

/// The object that says whom EKS lets into the cluster. Every write of EKS writes it, and the cluster follows.
pub(crate) fn cluster_access() -> ObjectId {
    ObjectId::one(&inventory::kind("eks", "cluster access"), None, "all")
}

/// Returns the object that stands for the access entry of this ARN.
pub fn entry_object(principal: &str) -> ObjectId {
    ObjectId::one(&ACCESS_ENTRY, None, &format!("{ENTRY_PREFIX}{:016x}", digest(&principal)))
}

fn admin_entry(principal: &str) -> Value {
    entry_object(principal).manifest(json!({"spec": {"principalArn": principal, "groups": [ADMINS]}}))
}

fn node_role(member: &Value) -> Option<&str> {
    if member["status"] == "CREATING" {
        return None;
    }
    member["nodeRole"].as_str().or(member["podExecutionRoleArn"].as_str())
}

fn serving(eks: &Eks) -> impl Iterator<Item = &EksCluster> {
    eks.clusters.values().filter(|cluster| cluster.is_serving())
}

/// The access entries of every cluster that is serving, as manifests.
pub fn access_entries(eks: &Eks) -> Vec<Value> {
    let is_elsewhere = eks.clusters.is_empty() && eks.deleted.is_empty();
    let standing = match &eks.standing {
        ApplierAccess::Creator(applier) if is_elsewhere || serving(eks).any(|it| it.is_presupposed) => Some(applier),
        ApplierAccess::Admin(applier) if is_elsewhere || serving(eks).next().is_some() => Some(applier),
        _ => None,
    };
    let creators = serving(eks).filter_map(|cluster| cluster.creator.as_ref());
    let mut all: Vec<Value> = standing.into_iter().chain(creators).map(|admin| admin_entry(admin)).collect();
    for ((kind, principal), entry) in serving(eks).flat_map(|cluster| &cluster.members) {
        let mut groups: Vec<String> = items(&entry["kubernetesGroups"]).iter().map(|it| text(it).to_owned()).collect();
        groups.extend(entries(&entry[POLICIES]).flat_map(|(_, association)| policies::groups_of(association)));
        if entry["type"] != "STANDARD" {
            groups.push("system:nodes".to_owned());
        }
        let spec = json!({"principalArn": principal, "username": entry["username"], "groups": groups});
        if *kind == MemberKind::AccessEntry
            && entry[IS_ORPHANED] != true
            && all.iter().all(|known| known["spec"]["principalArn"] != **principal)
        {
            all.push(entry_object(principal).manifest(json!({"spec": spec})));
        }
    }
    if !is_elsewhere && serving(eks).all(|cluster| cluster.mode() == MODES[2]) {
        all.push(entry_object("").manifest(json!({"spec": {IGNORES_AWS_AUTH: true}})));
    }
    all
}

/// The roles of the nodes, which EKS keeps in aws-auth.
fn node_roles(eks: &Eks) -> BTreeSet<String> {
    let members =
        serving(eks).filter(|cluster| cluster.mode() != MODES[2]).flat_map(|cluster| cluster.members.values());
    members.filter_map(node_role).map(str::to_owned).collect()
}

/// The state of [`cluster_access`].
pub(crate) fn access(eks: &Eks) -> Value {
    let reads_aws_auth = serving(eks).any(|cluster| cluster.mode() != MODES[2]);
    json!({"entries": access_entries(eks), "nodeRoles": node_roles(eks), "readsAwsAuth": reads_aws_auth})
}

/// The footprint of a write of one principal's entry.
pub(super) fn entry_of(principal: &str) -> Footprint {
    let facts = Facts { principals_written: vec![principal.to_owned()], ..Facts::default() };
    conflicts::of_request(&entry_object(principal), Access::Write, &facts)
}

/// The footprint of the writes that a call to EKS causes inside the cluster.
pub(super) fn access_footprint(action: &AwsAction, is_resumed: bool) -> Footprint {
    let is_own = action.noun() == "cluster" || (is_resumed && action.get("authenticationMode").is_some());
    match (MemberKind::of(action), action.get("principalArn")) {
        (_, Some(principal)) => entry_of(principal),
        (Some(MemberKind::NodeGroup | MemberKind::FargateProfile), _) if is_resumed && action.verb() != "Update" => {
            // Two groups' roles end up in the map in either order.
            conflicts::writing_part(&AWS_AUTH)
        }
        _ if is_own => conflicts::writing(&ObjectId::all(&ACCESS_ENTRY, None)),
        _ => Footprint::default(),
    }
}

/// Returns the ARN of the role or the user that a call deletes, as entries are looked up by, if there is any cluster.
pub(crate) fn deleted_role(eks: &Eks, action: &AwsAction) -> Option<String> {
    let (kind, member) = match action.name.as_str() {
        _ if action.service != "iam" || eks.clusters.is_empty() => return None,
        "DeleteRole" => ("role", "RoleName"),
        "DeleteUser" => ("user", "UserName"),
        _ => return None,
    };
    let (partition, account) = (aws_partition(&action.place.region), &action.place.account);
    Some(canonical(&format!("arn:{partition}:iam::{account}:{kind}/{}", action.get(member)?)))
}

/// Takes note that a role has been deleted.
pub(crate) fn orphan_entries(eks: &mut Eks, role: &str) {
    for ((kind, principal), entry) in eks.clusters.values_mut().flat_map(|cluster| &mut cluster.members) {
        if *kind == MemberKind::AccessEntry && canonical(principal) == role {
            entry[IS_ORPHANED] = true.into();
        }
    }
}

/// Once a cluster has access entries, EKS makes one for its creator and for each role of its nodes.
pub(super) fn add_own_entries(cluster: &mut EksCluster, request: &EksRequest<'_>) {
    if cluster.mode() == MODES[0] {
        return;
    }
    let policy = format!("arn:aws:eks::aws:cluster-access-policy/{}", policies::CLUSTER_ADMIN);
    let admin = json!({POLICIES: {&policy: {"policyArn": policy, "accessScope": {"type": "cluster"}}}});
    let node = json!({"type": "EC2_LINUX", "kubernetesGroups": ["system:nodes"]});
    let nodes = cluster.members.values().filter_map(node_role).map(|role| (role.to_owned(), node.clone()));
    for (principal, given) in nodes.chain(cluster.creator.take().map(|creator| (creator, admin))).collect::<Vec<_>>() {
        if !cluster.members.contains_key(&(MemberKind::AccessEntry, principal.clone())) {
            members::add_member(cluster, MemberKind::AccessEntry, &principal, request, given);
        }
    }
}

/// After a node group or a Fargate profile has come or gone.
pub(super) fn follow_nodes(cluster: &mut EksCluster, request: &EksRequest<'_>, member: &Value) {
    let Some(role) = node_role(member) else { return };
    if cluster.members.values().all(|other| node_role(other) != Some(role)) {
        cluster.members.remove(&(MemberKind::AccessEntry, role.to_owned()));
    } else if request.action.verb() == "Create" {
        add_own_entries(cluster, request);
    }
}

pub(super) fn serve_access_policy(cluster: &mut EksCluster, request: &EksRequest<'_>) -> Served {
    let action = request.action;
    let Some(principal) = action.get("principalArn") else {
        return Err(Refused::not_emulated(format!("the emulator lacks {}", action.title())));
    };
    let entry = cluster.members.get_mut(&(MemberKind::AccessEntry, principal.to_owned()));
    let policies = &mut entry.ok_or_else(|| not_found(format!("the access entry of {principal}")))?[POLICIES];
    let policy = action.get("policyArn").unwrap_or_default();
    match action.verb() {
        "Associate" => {
            policies[policy] = super::with_defaults(json!({"associatedAt": super::CREATED_AT}), request.given())
        }
        "Disassociate" => {
            drop(remove(policies, policy).ok_or_else(|| not_found(format!("the association of {policy}")))?)
        }
        _ => {}
    }
    let all: Vec<&Value> = entries(policies).map(|(_, association)| association).collect();
    Ok(json!({"associatedAccessPolicy": policies.get(policy), "associatedAccessPolicies": all}))
}
