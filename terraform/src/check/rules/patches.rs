//! The destroy of some fields, against the deletion of their object.
//!
//! Such a destroy reads the object and then applies an empty patch, and an apply creates what is not there.

use applyrace_model::ObjectId;

use crate::check::finding::{Harm, Noise};
use crate::check::holding::{Holders, Holding};
use crate::check::report::Notes;
use crate::check::sites::Sameness;
use crate::check::{Context, Fix, Rule};
use crate::object::containers;
use crate::plan::Phase;

/// More deletions of one object than this are not asked about.
const MOST_DELETIONS: usize = 64;

const REVIVED: Harm = Harm::warning(
    Rule::PatchRacesDestroy,
    Noise::Silent,
    "The fields are removed by a read and then a patch. If their object is deleted between the two, the patch makes it \
     again, empty, or is refused.",
)
.only_if("The deletion has to land in that short time.");
const ORDER_IT: Fix =
    Fix::edit("Add the second resource to the first's depends_on, and apply that before the destroy.");

pub(super) fn check(context: &Context, object: &ObjectId, holders: &Holders, notes: &mut Notes) {
    let mut parts = holders.removals.iter().filter(|removal| !removal.is_whole()).peekable();
    if parts.peek().is_none() {
        return;
    }
    let outer = containers::of(object);
    let all = [holders].into_iter().chain(outer.iter().filter_map(|container| context.holdings.get(container)));
    let deletions: Vec<&Holding> =
        all.flat_map(|holders| &holders.removals).filter(|removal| removal.is_whole()).take(MOST_DELETIONS).collect();
    for part in parts {
        let races = |deletion: &&&Holding| {
            context.sites.compare(part.site, deletion.site) == Sameness::Same
                && !context.order.is_fixed((part.change, Phase::Destroy), (deletion.change, Phase::Destroy))
        };
        if let Some(deletion) = deletions.iter().find(races) {
            let parties = vec![part.party(), deletion.party()];
            notes.findings.push(REVIVED.finding(context.holdings.label(object), parties, ORDER_IT));
        }
    }
}
