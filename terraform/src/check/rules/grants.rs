//! Grants that are destroyed while something may still need them.

use std::collections::{HashMap, HashSet};

use applyrace_model::known::AWS_AUTH;
use applyrace_model::providers;
use serde_json::Value;

use super::bindings;
use crate::check::claims::ObjectClaim;
use crate::check::clusters::ClusterOrAccount;
use crate::check::finding::{Harm, Noise};
use crate::check::report::CheckNotes;
use crate::check::waits::WaitChecker;
use crate::check::{CheckContext, CheckRule, Party, SuggestedFix};
use crate::object::table::{ACCESS_ENTRY, ACCESS_POLICY, ROLE_ATTACHMENT};
use crate::plan::{Change, GraphPhase, Side};

const LOCKED_OUT: Harm = Harm::warning(
    CheckRule::GrantDestroyedEarly,
    Noise::Silent,
    "The access can go before the work in the cluster is done. Later requests are refused, and some destroys take that \
     for success.",
)
.only_if("This holds only if Terraform itself reaches the cluster through this grant.");
const DETACHED: Harm = Harm::warning(
    CheckRule::GrantDestroyedEarly,
    Noise::Loud,
    "The policy can be detached while EKS still needs it to clean up. Security groups and network interfaces are left \
     behind, and block later destroys.",
);
const UNAUTHORIZED: Harm = Harm::warning(
    CheckRule::GrantDestroyedEarly,
    Noise::Loud,
    "The policy can go before the cluster has withdrawn its registration on the key. The key then cannot be deleted.",
);
const ORDER_IT: SuggestedFix = SuggestedFix::edit(
    "Add the grant to the depends_on of the second resource and of others like it, and apply that before the destroy. \
     Or destroy the grant in a later apply.",
);

/// The resources that work under an IAM role while they are deleted, and the attribute that names it.
const ROLE_USERS: [(&str, &str); 3] = [
    ("aws_eks_cluster", "role_arn"),
    ("aws_eks_node_group", "node_role_arn"),
    ("aws_eks_fargate_profile", "pod_execution_role_arn"),
];
/// How the names of the policies that EKS itself needs begin.
const EKS_POLICIES: [&str; 2] = ["AmazonEKS", "AmazonEC2ContainerRegistry"];

/// What a grant is good for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum GrantUse<'a> {
    /// Any request to one cluster, or to any.
    Requests(Option<ClusterOrAccount>),
    /// The same, less those for aws-auth itself.
    MappedRequests(Option<ClusterOrAccount>),
    /// Any request within one namespace.
    Namespace(Option<ClusterOrAccount>, &'a str),
    Role(&'a str),
    /// One instance of IBM's key management, or any.
    Keys(Option<&'a str>),
}

struct Grant<'a> {
    change: &'a Change,
    object: String,
    harm: Harm,
    /// The destroy is late enough if, for one of these uses, it follows every operation that has the use.
    serves: Vec<GrantUse<'a>>,
}

pub(super) fn check(context: &CheckContext, notes: &mut CheckNotes) {
    let mut grants = grants(context);
    // A destroy that collides has a finding already, and a fix that does away with it.
    let reported: HashSet<&str> =
        notes.findings.iter().flat_map(|finding| finding.parties.first()).map(|party| party.address.as_str()).collect();
    grants.retain(|grant| !reported.contains(grant.change.address.as_str()));
    if grants.is_empty() {
        return;
    }
    let (needers, order) = (needers(context), &context.order);
    let node = |change, phase| order.node(change, phase).unwrap_or_default();
    grants.sort_by_cached_key(|grant| order.dag().map(|dag| dag.lateness(node(grant.change, GraphPhase::Destroy))));

    let mut checkers: HashMap<GrantUse, WaitChecker> = HashMap::new();
    for grant in grants {
        let mut missed =
            grant.serves.iter().filter_map(|need| Some((*need, needers.get(need)?))).map(|(need, needers)| {
                let Some(dag) = order.dag() else { return needers.first() };
                let nodes = needers.iter().map(|&(change, phase)| node(change, phase));
                let checker = checkers.entry(need).or_insert_with(|| WaitChecker::new(dag, nodes));
                needers.get(checker.missed_by(node(grant.change, GraphPhase::Destroy))?)
            });
        if let Some(&(needer, phase)) = missed.next().flatten()
            && missed.all(|other| other.is_some())
        {
            let parties = vec![Party::of(grant.change, GraphPhase::Destroy), Party::of(needer, phase)];
            notes.findings.push(grant.harm.finding(grant.object, parties, ORDER_IT));
        }
    }
}

fn is_in_cluster(change: &Change) -> bool {
    providers::is_in_cluster(&change.resource_type)
}

fn last_segment(arn: &Value) -> Option<&str> {
    arn.as_str()?.rsplit('/').next()
}

fn grants<'a>(context: &'a CheckContext) -> Vec<Grant<'a>> {
    let changes = context.plan.changes();
    // A plan does not say which provider configuration leads to which of several EKS clusters.
    let entries = changes.iter().filter(|change| change.resource_type.starts_with("aws_eks_access_"));
    let clusters: HashSet<&str> = entries.filter_map(|change| change.before["cluster_name"].as_str()).collect();
    let in_cluster = changes.iter().filter(|change| clusters.len() > 1 && is_in_cluster(change));
    let clusters_and_accounts: indexmap::IndexSet<ClusterOrAccount> =
        in_cluster.filter_map(|change| context.clusters_and_accounts.of(change, Side::Before)).collect();
    let requests: Vec<GrantUse> = if clusters_and_accounts.len() > 1 {
        clusters_and_accounts
            .into_iter()
            .map(|cluster_or_account| GrantUse::Requests(Some(cluster_or_account)))
            .collect()
    } else {
        vec![GrantUse::Requests(None)]
    };

    let serves = |removal: &'a ObjectClaim| {
        let (object, before) = (&removal.claim.object, &removal.change.before);
        let policy = last_segment(&before["policy_arn"]).unwrap_or_default();
        match object.kind.name.as_str() {
            // The other types are those of nodes.
            ACCESS_ENTRY if before["type"].as_str().is_none_or(|kind| kind == "STANDARD") => {
                Some((LOCKED_OUT, requests.clone()))
            }
            ACCESS_POLICY if !policy.ends_with("ViewPolicy") => Some((LOCKED_OUT, requests.clone())),
            ROLE_ATTACHMENT if EKS_POLICIES.iter().any(|start| policy.starts_with(start)) => {
                Some((DETACHED, vec![GrantUse::Role(object.name().split_once(' ')?.0)]))
            }
            _ if *object == *AWS_AUTH
                && (removal.is_whole() || removal.fields().any(|field| field.section == "data")) =>
            {
                Some((LOCKED_OUT, vec![GrantUse::MappedRequests(removal.cluster_or_account)]))
            }
            _ => None,
        }
    };
    let removals = context.claims.iter().flat_map(|(_, holders)| &holders.removals);
    let held = removals.filter(|removal| removal.change.action.destroys()).filter_map(|removal| {
        let (harm, serves) = serves(removal)?;
        Some(Grant { change: removal.change, object: context.claims.label(&removal.claim.object), harm, serves })
    });
    let bound = bindings::revoked(context).into_iter().map(|(removal, namespace)| {
        let need = namespace.map_or(GrantUse::Requests(removal.cluster_or_account), |name| {
            GrantUse::Namespace(removal.cluster_or_account, name)
        });
        let object = context.claims.label(&removal.claim.object);
        Grant { change: removal.change, object, harm: LOCKED_OUT, serves: vec![need] }
    });
    held.chain(bound).chain(changes.iter().filter_map(key_authorization)).collect()
}

fn key_authorization(change: &Change) -> Option<Grant<'_>> {
    if change.resource_type != "ibm_iam_authorization_policy" || !change.action.destroys() {
        return None;
    }
    // Each setting has an argument of its own, and a spelling in a list of attributes.
    let setting = |argument: &str, list: &str, name: &str| {
        let listed = || change.before[list].as_array()?.iter().find(|entry| entry["name"] == name)?["value"].as_str();
        change.before[argument].as_str().filter(|value| !value.is_empty()).or_else(listed)
    };
    let source = setting("source_service_name", "subject_attributes", "serviceName")?;
    let target = setting("target_service_name", "resource_attributes", "serviceName")?;
    let instance = setting("target_resource_instance_id", "resource_attributes", "serviceInstance");
    (source == "containers-kubernetes" && matches!(target, "kms" | "hs-crypto")).then(|| Grant {
        change,
        object: "IBM authorization policy for clusters' keys".to_owned(),
        harm: UNAUTHORIZED,
        serves: vec![GrantUse::Keys(instance.map(instance_guid))],
    })
}

/// An instance is named by its GUID, or by a CRN that holds it.
fn instance_guid(id: &str) -> &str {
    id.split(':').nth(7).unwrap_or(id)
}

fn key_instances(change: &Change) -> HashSet<&str> {
    let before = &change.before;
    let ids = match change.resource_type.as_str() {
        "ibm_container_vpc_cluster" | "ibm_container_cluster" | "ibm_container_vpc_worker_pool" => {
            vec![&before["kms_config"][0]["instance_id"], &before["kms_instance_id"]]
        }
        "ibm_kms_key" if before["standard_key"] != true => vec![&before["instance_id"]],
        _ => Vec::new(),
    };
    ids.into_iter().filter_map(Value::as_str).filter(|id| !id.is_empty()).map(instance_guid).collect()
}

fn needers<'a>(context: &'a CheckContext) -> HashMap<GrantUse<'a>, Vec<(&'a Change, GraphPhase)>> {
    let aws_auth = context.claims.iter().filter(|(object, _)| **object == *AWS_AUTH);
    let mappers: HashSet<&str> = (aws_auth.flat_map(|(_, holders)| holders.removals.iter().chain(&holders.keepers)))
        .map(|object_claim| object_claim.change.address.as_str())
        .collect();

    let mut needers: HashMap<GrantUse, Vec<_>> = HashMap::new();
    for (change, phase) in
        context.plan.changes().iter().flat_map(|change| change.phases().map(move |phase| (change, phase)))
    {
        let mut needs = Vec::new();
        if is_in_cluster(change) {
            let cluster_or_account = context
                .clusters_and_accounts
                .of(change, if phase == GraphPhase::Destroy { Side::Before } else { Side::After });
            for cluster_or_account in cluster_or_account.map(Some).into_iter().chain([None]) {
                needs.push(GrantUse::Requests(cluster_or_account));
                needs.extend(
                    (!mappers.contains(change.address.as_str()))
                        .then_some(GrantUse::MappedRequests(cluster_or_account)),
                );
            }
        } else if phase == GraphPhase::Destroy {
            let role = ROLE_USERS.iter().find(|(resource_type, _)| *resource_type == change.resource_type);
            needs.extend(role.and_then(|(_, attribute)| last_segment(&change.before[attribute])).map(GrantUse::Role));
            let instances = key_instances(change);
            needs.extend((!instances.is_empty()).then_some(GrantUse::Keys(None)));
            needs.extend(instances.into_iter().map(|instance| GrantUse::Keys(Some(instance))));
        }
        for need in needs {
            needers.entry(need).or_default().push((change, phase));
        }
    }
    for (object, holders) in context.claims.iter() {
        let Some(namespace) = object.namespace.as_deref() else { continue };
        for object_claim in
            holders.removals.iter().chain(holders.keepers.iter().filter(|one| one.change.action.writes()))
        {
            for cluster_or_account in object_claim.cluster_or_account.map(Some).into_iter().chain([None]) {
                needers
                    .entry(GrantUse::Namespace(cluster_or_account, namespace))
                    .or_default()
                    .push((object_claim.change, object_claim.phase()));
            }
        }
    }
    needers
}
