//! The destroy of some fields, against the deletion of their object.
//!
//! Such a destroy reads the object and then applies an empty patch, and an apply creates what is not there.

use applyrace_model::ObjectId;

use crate::check::claims::{Holders, ObjectClaim};
use crate::check::clusters::Sameness;
use crate::check::finding::{Harm, Noise};
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, CheckRule, SuggestedFix};
use crate::object::containers;
use crate::plan::GraphPhase;

/// More deletions of one object than this are not asked about.
const MOST_DELETIONS: usize = 64;

const REVIVED: Harm = Harm::warning(
    CheckRule::PatchRacesDestroy,
    Noise::Silent,
    "The fields are removed by a read and then a patch. If their object is deleted between the two, the patch makes it \
     again, empty, or is refused.",
)
.only_if("The deletion has to land in that short time.");
const ORDER_IT: SuggestedFix =
    SuggestedFix::edit("Add the second resource to the first's depends_on, and apply that before the destroy.");

pub(super) fn check(context: &CheckContext, object: &ObjectId, holders: &Holders, notes: &mut CheckNotes) {
    let mut parts = holders.removals.iter().filter(|removal| !removal.is_whole()).peekable();
    if parts.peek().is_none() {
        return;
    }
    let outer = containers::of(object);
    let all = [holders].into_iter().chain(outer.iter().filter_map(|container| context.claims.get(container)));
    let deletions: Vec<&ObjectClaim> =
        all.flat_map(|holders| &holders.removals).filter(|removal| removal.is_whole()).take(MOST_DELETIONS).collect();
    for part in parts {
        let races = |deletion: &&&ObjectClaim| {
            context.clusters_and_accounts.compare(part.cluster_or_account, deletion.cluster_or_account)
                == Sameness::Same
                && !context.order.is_fixed((part.change, GraphPhase::Destroy), (deletion.change, GraphPhase::Destroy))
        };
        if let Some(deletion) = deletions.iter().find(races) {
            let parties = vec![part.party(), deletion.party()];
            notes.findings.push(REVIVED.finding(context.claims.label(object), parties, ORDER_IT));
        }
    }
}
