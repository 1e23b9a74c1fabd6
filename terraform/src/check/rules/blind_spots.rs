//! Changes that no rule can fault, and that must not be called safe either.

use std::collections::HashSet;

use applyrace_model::System;

use crate::check::claims::{Holders, ObjectClaim};
use crate::check::clusters::{ClusterOrAccount, Sameness};
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, UnjudgedReason};
use crate::plan::Action;

/// With more clusters or accounts than this, an object's holders are not compared.
const MOST_CLUSTERS: usize = 64;

pub(super) fn note(context: &CheckContext, notes: &mut CheckNotes) {
    for (_, holders) in context.claims.iter() {
        namesakes(context, holders, notes);
    }
    releases(context, notes);
}

/// The rules on surviving resources look within one cluster or account, and two clusters or accounts may be one
/// cluster.
fn namesakes(context: &CheckContext, holders: &Holders, notes: &mut CheckNotes) {
    let parts = holders.removals.iter().filter(|removal| !removal.is_whole());
    let others = || holders.keepers.iter().chain(&holders.leavers).chain(parts.clone());
    if others().nth(1).is_none() {
        return;
    }
    let clusters_and_accounts: HashSet<Option<ClusterOrAccount>> =
        others().map(|object_claim| object_claim.cluster_or_account).collect();
    let is_unclear = |own| {
        let may_be_one = |other: &Option<ClusterOrAccount>| {
            matches!(context.clusters_and_accounts.compare(own, *other), Sameness::Possible | Sameness::Untraced)
        };
        clusters_and_accounts.len() > MOST_CLUSTERS || clusters_and_accounts.iter().any(may_be_one)
    };
    for keeper in holders.keepers.iter().filter(|keeper| is_unclear(keeper.cluster_or_account)) {
        notes.doubt(keeper.change, UnjudgedReason::UnknownCluster);
    }
}

/// An object can pass from a resource to a chart, or back, with nothing in the plan to show it.
fn releases(context: &CheckContext, notes: &mut CheckNotes) {
    let in_cluster =
        || context.claims.iter().filter(|(object, _)| object.kind.system != System::Aws).map(|(_, holders)| holders);
    let is_release = |object_claim: &&ObjectClaim| object_claim.claim.object.kind.system == System::Helm;
    // What is forgotten stays in the cluster, where it may be in the way.
    let unkept = || in_cluster().filter(|holders| holders.keepers.is_empty());
    let gone = || unkept().flat_map(|holders| holders.removals.iter().chain(&holders.leavers));
    let written = || in_cluster().flat_map(|holders| &holders.keepers).filter(|keeper| keeper.change.action.writes());
    let gains = |keeper: &ObjectClaim| keeper.change.action == Action::Create || is_release(&keeper);
    if gone().next().is_some() && written().any(gains) {
        for release in gone()
            .chain(written())
            .filter(|object_claim| is_release(object_claim) && !object_claim.change.has_known_contents())
        {
            notes.doubt(release.change, UnjudgedReason::UnknownContents);
        }
    }
}
