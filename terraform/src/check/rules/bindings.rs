//! The RBAC objects through which the applier itself may have its access.

use std::collections::{HashMap, HashSet};

use applyrace_model::ObjectId;
use applyrace_model::known::{CLUSTER_ROLE_BINDING, ROLE_BINDING};

use crate::check::CheckContext;
use crate::check::claims::ObjectClaim;
use crate::check::clusters::ClusterOrAccount;
use crate::object::body::{Body, Path};
use crate::object::kinds;
use crate::plan::GraphPhase;

const SUBJECTS: Path = Path::new("subject", "subjects");
const ROLE_KIND: Path = Path::new("role_ref.kind", "roleRef.kind");
const ROLE_NAME: Path = Path::new("role_ref.name", "roleRef.name");
/// The built-in ClusterRole that allows no write, and so cannot be what an apply runs on.
const READ_ONLY: &str = "view";

/// What a binding gives one user or group.
#[derive(PartialEq, Eq, Hash)]
struct BoundAccess<'h> {
    cluster_or_account: Option<ClusterOrAccount>,
    namespace: Option<&'h str>,
    role: ObjectId,
    subject: String,
}

/// The destroys that take access from a user or group, each with the namespace to which that access is limited.
pub(super) fn revoked<'h, 'a>(context: &'h CheckContext<'a>) -> Vec<(&'h ObjectClaim<'a>, Option<&'h str>)> {
    let bindings = || {
        let all = context.claims.iter();
        all.filter(|(object, _)| object.is(&ROLE_BINDING) || object.is(&CLUSTER_ROLE_BINDING)).map(|(_, all)| all)
    };
    let mut lasting: HashMap<BoundAccess, &ObjectClaim> = HashMap::new();
    for keeper in bindings().flat_map(|holders| &holders.keepers) {
        for access in accesses(keeper) {
            let known = lasting.entry(access).or_insert(keeper);
            *known = if keeper.change.action.creates() { *known } else { keeper };
        }
    }

    let mut revoked = Vec::new();
    let mut roles = indexmap::IndexMap::new();
    for holders in bindings() {
        for removal in &holders.removals {
            let is_kept_up = |access: &BoundAccess| {
                lasting.get(access).is_some_and(|other| {
                    let is_in_time = || {
                        context.order.waits((removal.change, GraphPhase::Destroy), (other.change, GraphPhase::Apply))
                    };
                    other.claim.object != removal.claim.object && (!other.change.action.creates() || is_in_time())
                })
            };
            if !accesses(removal).iter().all(is_kept_up) {
                revoked.push((removal, removal.claim.object.namespace.as_deref()));
            }
        }
        let existing = holders.keepers.iter().filter(|keeper| !keeper.change.action.creates());
        for access in existing.chain(&holders.removals).chain(&holders.leavers).flat_map(accesses) {
            // A role that is bound in several namespaces counts for the whole cluster.
            let namespace = roles.entry(access.role).or_insert(access.namespace);
            if *namespace != access.namespace {
                *namespace = None;
            }
        }
    }
    for (role, namespace) in roles {
        let removals = context.claims.get(&role).into_iter().flat_map(|holders| &holders.removals);
        revoked.extend(removals.filter(|removal| removal.is_whole()).map(|removal| (removal, namespace)));
    }
    let mut seen = HashSet::new();
    revoked.retain(|(removal, _)| seen.insert(&removal.change.address));
    revoked
}

fn accesses<'h>(binding: &'h ObjectClaim) -> Vec<BoundAccess<'h>> {
    let body = Body::of(binding.change, binding.side);
    let Some((kind, name)) = body.text(ROLE_KIND).zip(body.text(ROLE_NAME)) else { return Vec::new() };
    if (kind, name) == ("ClusterRole", READ_ONLY) {
        return Vec::new();
    }
    let object = &binding.claim.object;
    let namespace = object.namespace.as_deref();
    let role = kinds::object(&object.kind.group, kind, namespace, name);
    let people = body.values(SUBJECTS).into_iter().filter(|one| one["kind"] == "User" || one["kind"] == "Group");
    people
        .map(|one| format!("{} {}", one["kind"], one["name"]))
        .map(|subject| BoundAccess {
            cluster_or_account: binding.cluster_or_account,
            namespace,
            role: role.clone(),
            subject,
        })
        .collect()
}
