//! Data sources that are read during the apply, while it changes what they read.

use std::collections::HashMap;

use applyrace_model::{Kind, ObjectId};

use super::effect::NO_GRAPH;
use super::removals::ONE_CLUSTER;
use crate::check::claims::ObjectClaim;
use crate::check::clusters::Sameness;
use crate::check::finding::{Harm, Noise};
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, CheckRule, Party, SuggestedFix, UnjudgedReason};
use crate::object::reading::{self, Reading};
use crate::object::{self, containers};
use crate::plan::{Change, GraphPhase, Side};

/// How many operations each read is compared with. This keeps the time linear.
const COMPARISONS: usize = 1024;

const EITHER: Harm = Harm::warning(
    CheckRule::ReadRacesWrite,
    Noise::Silent,
    "The data source is read during the apply, before or after the object changes. What is built from it may get \
     either state.",
)
.only_if("Nothing differs if the change leaves alone all that is used of the data source.");
const ORDER_IT: SuggestedFix = SuggestedFix::edit("Add the second resource to the data source's depends_on.");

pub(super) fn check(context: &CheckContext, notes: &mut CheckNotes) {
    if context.plan.reads().is_empty() {
        return;
    }
    let mut by_object: HashMap<&ObjectId, Vec<&ObjectClaim>> = HashMap::new();
    let mut by_kind: HashMap<&Kind, Vec<&ObjectClaim>> = HashMap::new();
    for (object, holders) in context.claims.iter() {
        for write in holders.removals.iter().chain(holders.keepers.iter().filter(|one| one.change.action.writes())) {
            by_object.entry(object).or_default().push(write);
            by_kind.entry(&object.kind).or_default().push(write);
        }
    }
    for read in context.plan.reads() {
        let Some(reading) = reading::of(read) else { continue };
        let of_kind = |kind: &Kind| by_kind.get(kind).into_iter().flatten().copied().take(COMPARISONS + 1).collect();
        let writes: Vec<&ObjectClaim> = match &reading {
            Reading::One(object) => {
                let outer = containers::of(object).into_iter().filter_map(|container| by_object.get(&container));
                let own = by_object.get(object).into_iter().flatten();
                let outer = outer.flatten().filter(|write| write.is_whole() && write.side == Side::Before);
                own.chain(outer).copied().take(COMPARISONS + 1).collect()
            }
            Reading::All(set) => of_kind(&set.kind),
            Reading::AnyOf(kind) => of_kind(kind),
        };
        judge(context, read, &reading, &writes, notes);
    }
}

fn judge(context: &CheckContext, read: &Change, reading: &Reading, writes: &[&ObjectClaim], notes: &mut CheckNotes) {
    let cluster_or_account = context.clusters_and_accounts.of(read, Side::After);
    let races = |write: &&&ObjectClaim| {
        !matches!(reading, Reading::All(set) if !set.covers(&write.claim.object))
            && context.clusters_and_accounts.compare(cluster_or_account, write.cluster_or_account)
                != Sameness::Different
            && !context.order.is_fixed((read, GraphPhase::Apply), (write.change, write.phase()))
    };
    match (writes.iter().find(races), reading) {
        (None, _) if writes.len() <= COMPARISONS => {}
        (None, _) | (Some(_), Reading::AnyOf(_)) => notes.doubt_at(&read.address, UnjudgedReason::UnknownRead),
        (Some(write), _) => {
            let harm = match context.clusters_and_accounts.compare(cluster_or_account, write.cluster_or_account) {
                Sameness::Same if context.order.is_exact() => EITHER,
                Sameness::Same => EITHER.only_if(NO_GRAPH),
                _ => EITHER.only_if(ONE_CLUSTER),
            };
            let object = &write.claim.object;
            let is_hidden = object::claims(read, Side::After).iter().any(|claim| claim.sensitive);
            let label = if is_hidden { "(sensitive)".to_owned() } else { context.claims.label(object) };
            let parties = vec![Party { role: "read", address: read.address.clone() }, write.party()];
            notes.findings.push(harm.finding(label, parties, ORDER_IT));
        }
    }
}
