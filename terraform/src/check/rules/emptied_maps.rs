//! A destroy of some entries applies an empty map. If that leaves none, its field manager owns the map itself, and
//! another manager's first entry conflicts with it.

use std::collections::{HashMap, HashSet};

use crate::check::claims::ObjectClaim;
use crate::check::finding::{Harm, Noise};
use crate::check::order::Sequence;
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, CheckRule, SuggestedFix};

const REFUSED: Harm = Harm::warning(
    CheckRule::ContestedField,
    Noise::Loud,
    "The destroy leaves its field manager owning the empty map. The write that follows, under another manager and \
     without force, fails with a conflict.",
)
.only_if("Nothing fails if the map has other entries, which a plan does not show.");
const FORCE: SuggestedFix =
    SuggestedFix::edit("Set force = true on the resource that writes, or keep the field_manager.");
/// Keyed lists have no owner of their own.
const MAPS: [&str; 4] = ["data", "metadata.labels", "metadata.annotations", "spec.template.metadata.annotations"];

pub(super) fn check(context: &CheckContext, notes: &mut CheckNotes) {
    let parties = notes.findings.iter().flat_map(|finding| &finding.parties);
    let reported: HashSet<String> = parties.map(|party| party.address.clone()).collect();
    for (object, holders) in
        context.claims.iter().filter(|(_, holders)| !holders.removals.iter().any(ObjectClaim::is_whole))
    {
        let maps = |object_claim: &ObjectClaim| {
            let sections = object_claim.fields().map(|field| field.section).filter(|section| MAPS.contains(section));
            sections.map(|section| (object_claim.cluster_or_account, section)).collect::<HashSet<_>>()
        };
        let destroyed = holders.removals.iter().filter(|removal| !reported.contains(&removal.change.address));
        let mut emptied: HashMap<_, _> =
            destroyed.flat_map(|it| maps(it).into_iter().map(move |map| (map, it))).collect();
        for staying in holders.keepers.iter().filter(|keeper| !keeper.change.action.creates()).chain(&holders.leavers) {
            for map in maps(staying) {
                emptied.remove(&map);
            }
        }
        for write in holders.keepers.iter().filter(|keeper| keeper.change.action.creates() && !keeper.is_forced()) {
            let may_come_first = |removal: &&ObjectClaim| {
                removal.claim.manager != write.claim.manager
                    && context.order.sequence((removal.change, removal.phase()), write.change) != Sequence::WriteFirst
            };
            let removals = maps(write).into_iter().filter_map(|map| emptied.get(&map).copied());
            if let Some(removal) = removals.filter(may_come_first).min_by_key(|removal| &removal.change.address) {
                notes.findings.push(REFUSED.finding(
                    context.claims.label(object),
                    vec![removal.party(), write.party()],
                    FORCE,
                ));
            }
        }
    }
}
