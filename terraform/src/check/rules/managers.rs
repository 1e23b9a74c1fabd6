//! Surviving resources that apply fields of one object.

use std::collections::HashMap;

use applyrace_model::ObjectId;
use indexmap::IndexMap;

use crate::check::claims::{Holders, ObjectClaim};
use crate::check::finding::{Harm, Noise};
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, CheckRule, SuggestedFix, UnjudgedReason};
use crate::plan::Extent;

const ERASED: Harm = Harm::error(
    CheckRule::SharedFieldManager,
    Noise::Silent,
    "These apply different fields under one field manager, so each write erases the others' fields.",
);
const CONTESTED: &str =
    "These give one field different values. The last write wins, or fails if it is another manager's and has no force.";
const ONE_LIST: &str = "The server keeps this list as one field, whatever the field managers. Each write replaces the \
                        other's entries, or fails if it has no force.";
const MERGE: &str = "Put all entries of the list in one resource.";
const OWN_MANAGERS: &str = "Give each of these resources a field_manager of its own, and force = true. The old manager \
                            goes on owning what it applied, so a destroy leaves those fields until their values change.";
const NOT_YET: &str = "This plan writes none of them. The harm comes with the next change to one.";

pub(super) fn check(context: &CheckContext, object: &ObjectId, holders: &Holders, notes: &mut CheckNotes) {
    if holders.keepers.len() < 2 {
        return;
    }
    let report = |harm: Harm, group: &[&ObjectClaim], fix, notes: &mut CheckNotes| {
        let is_written = group.iter().any(|keeper| keeper.change.action.writes());
        let harm = if is_written { harm } else { harm.only_if(NOT_YET) };
        let parties = group.iter().map(|keeper| keeper.party()).collect();
        notes.findings.push(harm.finding(context.claims.label(object), parties, SuggestedFix::edit(fix)));
    };

    let mut groups: IndexMap<_, Vec<&ObjectClaim>> = IndexMap::new();
    let mut setters = HashMap::new();
    let mut listers = HashMap::new();
    for keeper in &holders.keepers {
        match (keeper.cluster_or_account, &keeper.claim.manager) {
            (Some(cluster_or_account), Some(manager)) => {
                groups.entry((cluster_or_account, manager)).or_default().push(keeper)
            }
            (_, None) if !keeper.is_whole() => notes.doubt(keeper.change, UnjudgedReason::UnknownFields),
            _ => {}
        }
        let mut rival = None;
        if keeper.cluster_or_account.is_some() {
            for field in keeper.fields() {
                let first: &ObjectClaim = setters.entry((keeper.cluster_or_account, field)).or_insert(keeper);
                rival = rival.or(first.disagrees(keeper, field).then_some(first));
            }
        }
        let other_list = keeper.cluster_or_account.zip(keeper.atomic_list()).and_then(|(cluster_or_account, list)| {
            let first: &ObjectClaim = listers.entry(cluster_or_account).or_insert(keeper);
            (first.claim.manager != keeper.claim.manager && first.atomic_list() != Some(list)).then_some(first)
        });
        let contest = rival.map(|rival| (rival, CONTESTED, "Set the field in one resource only."));
        if let Some((rival, text, fix)) = contest.or(other_list.map(|rival| (rival, ONE_LIST, MERGE))) {
            let is_forced = rival.is_forced() && keeper.is_forced();
            let noise =
                if is_forced || rival.claim.manager == keeper.claim.manager { Noise::Silent } else { Noise::Loud };
            report(Harm::error(CheckRule::ContestedField, noise, text), &[rival, keeper], fix, notes);
        }
    }

    for group in groups.values() {
        let [first, rest @ ..] = &group[..] else { continue };
        let known = group.iter().find(|keeper| keeper.claim.extent != Extent::UnknownFields).unwrap_or(first);
        if group.iter().any(|keeper| differ(known, keeper)) {
            let has_lists = group.iter().filter(|keeper| keeper.atomic_list().is_some()).count() > 1;
            report(ERASED, group, if has_lists { MERGE } else { OWN_MANAGERS }, notes);
        } else if !rest.is_empty() && group.iter().any(|keeper| keeper.claim.extent == Extent::UnknownFields) {
            for keeper in group {
                notes.doubt(keeper.change, UnjudgedReason::UnknownFields);
            }
        }
    }
}

/// Whether two resources are known to apply different sets of fields.
fn differ(one: &ObjectClaim, other: &ObjectClaim) -> bool {
    match (&one.claim.extent, &other.claim.extent) {
        (Extent::UnknownFields, _) | (_, Extent::UnknownFields) => {
            one.change.resource_type != other.change.resource_type
        }
        (one, other) => one != other,
    }
}
