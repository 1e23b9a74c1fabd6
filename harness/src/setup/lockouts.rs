//! Whoever can reach the cluster before the change must be able to afterwards, by aws-auth or by an access entry.
//!
//! `access` covers those who are in aws-auth on both sides. This covers everyone whose way in is, or becomes, an entry.

use std::collections::BTreeSet;

use applyrace_aws::eks::access::entry_object;
use applyrace_engine::api::{Apis, Credential, Query, Token};
use applyrace_engine::checker::invariant::Invariant;
use applyrace_engine::condition::Condition;
use applyrace_engine::history::Redactor;
use applyrace_kubernetes::api::aws_auth::{self, canonical};
use applyrace_kubernetes::api::identity::{ADMINS, IGNORES_AWS_AUTH};
use applyrace_model::json::{items, text};
use applyrace_model::words::PRINCIPAL_ACCESS;
use applyrace_model::{System, Time};
use applyrace_terraform::{Action, Change, Plan, Side};
use serde_json::Value;

use super::access::{ends_access_of, intended, on_aws_auth, stops_reading_aws_auth};

const ENTRY: &str = "aws_eks_access_entry";
const ROLE: &str = "aws_iam_role";
const CLUSTER: &str = "aws_eks_cluster";
const NODES: &str = "system:nodes";

fn of_type<'p>(plan: &'p Plan, resource_type: &'p str) -> impl Iterator<Item = &'p Change> {
    plan.changes().iter().filter(move |change| change.resource_type == resource_type)
}

/// Returns the principals that are to have an entry, as their entries spell them.
fn planned_entries(plan: &Plan) -> BTreeSet<String> {
    let kept = || of_type(plan, ENTRY).filter(|entry| entry.action != Action::Delete);
    let mut arns: BTreeSet<String> =
        kept().filter_map(|it| it.after["principal_arn"].as_str()).map(str::to_owned).collect();
    // The ARN of a role that is made again is not known yet, and is the same if its name is.
    if kept().any(|entry| entry.after_unknown["principal_arn"] == true) {
        let created: BTreeSet<&str> =
            of_type(plan, ROLE).filter(|it| it.action.creates()).map(|it| text(&it.after["name"])).collect();
        let replaced = kept().filter(|entry| entry.is_replaced()).map(|entry| text(&entry.before["principal_arn"]));
        arns.extend(
            replaced.filter(|arn| arn.rsplit('/').next().is_some_and(|it| created.contains(it))).map(str::to_owned),
        );
    }
    arns
}

/// Whether the change takes this very principal away: its role, its nodes or its cluster. Other nodes may go on
/// using a role that keeps an entry.
fn is_removed(principal: &str, keeps_an_entry: bool, plan: &Plan) -> bool {
    let is_its_role = |role: &&Change| role.action.destroys() && canonical(text(&role.before["arn"])) == principal;
    let is_made_again =
        |old: &Change| of_type(plan, ROLE).any(|new| new.action.creates() && new.after["name"] == old.before["name"]);
    of_type(plan, ROLE).find(is_its_role).is_some_and(|role| !is_made_again(role))
        || plan
            .changes()
            .iter()
            .any(|it| ends_access_of(principal, it) && (it.resource_type == CLUSTER || !keeps_an_entry))
}

/// `map` is aws-auth before the change, and `entries` the list of access entries.
pub(super) fn lockout_invariants(
    map: &Value,
    entries: &Value,
    plan: &Plan,
    apis: &Apis<'_>,
    redactor: &Redactor,
) -> Vec<Invariant> {
    let bears_on_access = |change: &&Change| {
        change.resource_type.starts_with("aws_eks_")
            || change.resource_type == ROLE && change.action.destroys()
            || on_aws_auth(change, Side::Before).is_some()
    };
    // Nobody could reach a cluster that is not there yet, whatever entry the set-up has given the applier.
    let is_new = |cluster: &Change| cluster.action == Action::Create;
    let is_a_first_apply = of_type(plan, CLUSTER).next().is_some() && of_type(plan, CLUSTER).all(is_new);
    if is_a_first_apply || !plan.changes().iter().filter(bears_on_access).any(Change::is_an_operation) {
        return Vec::new();
    }
    // A map that EKS has stopped reading lets nobody in.
    let is_read = items(entries).iter().all(|entry| entry["spec"][IGNORES_AWS_AUTH] != true);
    let mapped = |data: &Value| if is_read { aws_auth::principals(data) } else { BTreeSet::new() };
    let (mapped_before, mapped_after) = (mapped(&map["data"]), mapped(&intended(&map["data"], plan)));
    let had_entries: BTreeSet<String> =
        items(entries).iter().map(|it| canonical(text(&it["spec"]["principalArn"]))).collect();
    let planned = planned_entries(plan);
    // A map that is given up whole drops nobody in particular. Where the cluster is another root's, so may its entries be.
    let holders = |side| plan.changes().iter().filter(move |change| on_aws_auth(change, side).is_some());
    let is_destroyed =
        holders(Side::Before).any(|it| it.action == Action::Delete) && holders(Side::After).next().is_none();
    let gives_way = is_destroyed || planned.iter().any(|arn| mapped_before.contains(&canonical(arn)));
    let has_unknown_entries =
        of_type(plan, ENTRY).any(|it| it.action == Action::Create && it.after_unknown["principal_arn"] == true);
    let keeps_everyone = mapped_after.is_empty()
        && (stops_reading_aws_auth(plan)
            || gives_way && of_type(plan, CLUSTER).next().is_some() && !has_unknown_entries);

    let mut invariants = Vec::new();
    for principal in mapped_before.union(&had_entries).filter(|it| !it.is_empty()) {
        let entry = planned.iter().find(|arn| canonical(arn) == *principal);
        if is_removed(principal, entry.is_some(), plan) {
            continue;
        }
        let (was_mapped, is_mapped) = (mapped_before.contains(principal), mapped_after.contains(principal));
        let stays_in_the_map = was_mapped && is_mapped && !stops_reading_aws_auth(plan);
        let is_kept = entry.is_some() || is_mapped || was_mapped && keeps_everyone;
        // An entry wins over aws-auth, so one that grants nothing takes away the groups that the map gave.
        let groups = aws_auth::caller(&map["data"], principal).map(|it| it.groups).unwrap_or_default();
        let had_groups = !had_entries.contains(principal) && !groups.is_empty();
        let new_entry = if had_groups { entry.map(|arn| (arn, NeededGrant::after(&groups))) } else { None };
        if is_kept && (!stays_in_the_map || new_entry.is_some()) {
            invariants.push(Invariant {
                name: redactor.clean_names(&format!("{PRINCIPAL_ACCESS}{}", entry.unwrap_or(principal))),
                always: (!stays_in_the_map).then(|| is_let_in(principal, None, apis)),
                finally: Some(is_let_in(principal, new_entry, apis)),
            });
        }
    }
    invariants
}

/// The least that an access entry has to give, in the place of the groups that aws-auth gave.
#[derive(Clone, Copy)]
enum NeededGrant {
    /// Only an entry of a node's type lets a node join.
    Nodes,
    GroupOrPolicy,
    /// A user name is enough, since RBAC may name it.
    Anything,
}

impl NeededGrant {
    fn after(groups: &[String]) -> Self {
        let has = |wanted: &str| groups.iter().any(|group| group == wanted);
        if has(NODES) {
            Self::Nodes
        } else if has(ADMINS) {
            Self::GroupOrPolicy
        } else {
            Self::Anything
        }
    }

    fn is_in(self, spec: &Value) -> bool {
        let groups = items(&spec["groups"]);
        match self {
            Self::Nodes => groups.iter().any(|group| group == NODES),
            Self::GroupOrPolicy => !groups.is_empty(),
            Self::Anything => !groups.is_empty() || spec["username"] != spec["principalArn"],
        }
    }
}

/// With `entry`, the access entry of that ARN must also give that much.
fn is_let_in(principal: &str, entry: Option<(&String, NeededGrant)>, apis: &Apis<'_>) -> Condition {
    let token = Token {
        principal: principal.to_owned(),
        holder: String::new(),
        made: Time::ZERO,
        age: Time::ZERO,
        is_renewed: false,
    };
    let mut queries = vec![Query::Accepts(System::Kubernetes, Credential::Token(token))];
    queries.extend(entry.map(|(arn, _)| Query::Object(entry_object(arn))));
    let needed = entry.map(|(_, needed)| needed);
    Condition::new(queries, apis, move |answers| {
        let entry = answers.get(1).filter(|entry| !entry.is_null());
        Ok(answers.first().is_some_and(|accepts| **accepts == true)
            && entry.zip(needed).is_none_or(|(entry, needed)| needed.is_in(&entry["spec"])))
    })
}
