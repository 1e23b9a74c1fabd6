//! Objects of different names that want one node port, or another value that only one can have.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;

use super::effect::NO_GRAPH;
use super::removals::ONE_CLUSTER;
use crate::check::claims::ObjectClaim;
use crate::check::clusters::Sameness;
use crate::check::finding::{Harm, Noise};
use crate::check::order::Sequence;
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, CheckRule, Party, SuggestedFix, UnjudgedReason};
use crate::object::scarce::{self, Scarce, ValuePool};
use crate::plan::{Action, GraphPhase, Side};

/// More holders of one value than this are not compared.
const MOST_RIVALS: usize = 256;

const FREE_IT_FIRST: SuggestedFix = SuggestedFix::edit(
    "Free the value in an apply of its own, or ask for another. If the new resource succeeds the old, a `moved` block \
     makes one replacement of the two, which destroys first unless it has create_before_destroy.",
);
const ASK_FOR_ANOTHER: SuggestedFix = SuggestedFix::edit("Give the value to only one of the two.");

/// What the apply does to an object's hold on a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ValueHold {
    Keeps,
    Takes,
    Frees(GraphPhase),
}

type ValueHolder<'h, 'a> = (&'h ObjectClaim<'a>, ValueHold);

fn refusal(pool: ValuePool) -> &'static str {
    match pool {
        ValuePool::NodePorts => "Both Services have one node port. The second is refused while the first still has it.",
        ValuePool::ClusterIps => {
            "Both Services have one cluster IP. The second is refused while the first still has it."
        }
        ValuePool::DefaultPriority => {
            "Both PriorityClasses are the global default. The second is refused while the first still is."
        }
    }
}

pub(super) fn check(context: &CheckContext, notes: &mut CheckNotes) {
    let mut reported = HashSet::new();
    for (value, holders) in holders(context) {
        for (place, &(taker, _)) in holders.iter().enumerate().filter(|(_, (_, hold))| *hold == ValueHold::Takes) {
            if holders.len() > MOST_RIVALS {
                notes.doubt(taker.change, UnjudgedReason::TooManyRivals);
                continue;
            }
            // Of two that take it, the later one gets the finding.
            let rivals =
                holders.iter().enumerate().filter(|&(other, (_, hold))| *hold != ValueHold::Takes || other < place);
            let rivals = rivals.map(|(_, rival)| *rival).filter(|(rival, _)| rival.claim.object != taker.claim.object);
            let harms = rivals.filter_map(|rival| Some((harm(context, value.pool, rival, taker, notes)?, rival)));
            let Some((harm, (rival, hold))) = harms.max_by_key(|(harm, _)| harm.severity) else { continue };
            let (party, fix) = match hold {
                ValueHold::Frees(phase) => (Party::of(rival.change, phase), FREE_IT_FIRST),
                ValueHold::Keeps | ValueHold::Takes => (rival.party(), ASK_FOR_ANOTHER),
            };
            let finding = harm.finding(context.claims.label(&taker.claim.object), vec![party, taker.party()], fix);
            if reported.insert(finding.id) {
                notes.findings.push(finding);
            }
        }
    }
}

fn holders<'h, 'a>(context: &'h CheckContext<'a>) -> IndexMap<Scarce, Vec<ValueHolder<'h, 'a>>> {
    let mut all: IndexMap<Scarce, Vec<ValueHolder>> = IndexMap::new();
    for (object, holders) in context.claims.iter().filter(|(object, _)| scarce::applies_to(object)) {
        let held = |object_claim: &ObjectClaim, side| scarce::held(object_claim.change, side, object);
        let mut add = |object_claim, hold, values: BTreeSet<Scarce>| {
            for value in values {
                all.entry(value).or_default().push((object_claim, hold));
            }
        };
        for removal in &holders.removals {
            add(removal, ValueHold::Frees(GraphPhase::Destroy), held(removal, Side::Before));
        }
        // An object that passes to another resource has what that one gives it.
        if !holders.keepers.iter().any(ObjectClaim::is_whole) {
            for leaver in &holders.leavers {
                add(leaver, ValueHold::Keeps, held(leaver, Side::Before));
            }
        }
        for keeper in &holders.keepers {
            let after = held(keeper, Side::After);
            match keeper.change.action {
                Action::NoOp => add(keeper, ValueHold::Keeps, after),
                Action::Update => {
                    let before = held(keeper, Side::Before);
                    add(keeper, ValueHold::Frees(GraphPhase::Apply), &before - &after);
                    add(keeper, ValueHold::Keeps, &before & &after);
                    add(keeper, ValueHold::Takes, &after - &before);
                }
                _ => add(keeper, ValueHold::Takes, after),
            }
        }
    }
    all
}

fn harm(
    context: &CheckContext,
    pool: ValuePool,
    (rival, hold): ValueHolder,
    taker: &ObjectClaim,
    notes: &mut CheckNotes,
) -> Option<Harm> {
    let sameness = context.sameness(rival, taker);
    if sameness == Sameness::Different {
        return None;
    }
    let mut doubt = |doubt| {
        for object_claim in [rival, taker] {
            notes.doubt(object_claim.change, doubt);
        }
    };
    let mut harm = Harm::error(CheckRule::ValueTaken, Noise::Loud, refusal(pool));
    if let ValueHold::Frees(phase) = hold {
        match context.order.sequence((rival.change, phase), taker.change) {
            Sequence::RemovalFirst => return None,
            Sequence::Unknown => {
                doubt(UnjudgedReason::NeedsGraph);
                return None;
            }
            Sequence::Either if !context.order.is_exact() => harm.assumption = Some(NO_GRAPH),
            Sequence::Either | Sequence::WriteFirst => {}
        }
    }
    if sameness == Sameness::Same {
        return Some(harm);
    }
    // To give each cluster the same port is common, so only a handover is worth a warning.
    doubt(UnjudgedReason::UnknownCluster);
    matches!(hold, ValueHold::Frees(_)).then_some(harm.only_if(ONE_CLUSTER))
}
