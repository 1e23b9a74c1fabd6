//! Objects of different names that want one node port, or another value that only one can have.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;

use super::effect::NO_GRAPH;
use super::removals::ONE_CLUSTER;
use crate::check::finding::{Harm, Noise};
use crate::check::holding::Holding;
use crate::check::order::Sequence;
use crate::check::report::Notes;
use crate::check::sites::Sameness;
use crate::check::{Context, Doubt, Fix, Party, Rule};
use crate::object::scarce::{self, Pool, Scarce};
use crate::plan::{Action, Phase, Side};

/// More holders of one value than this are not compared.
const MOST_RIVALS: usize = 256;

const FREE_IT_FIRST: Fix = Fix::edit(
    "Free the value in an apply of its own, or ask for another. If the new resource succeeds the old, a `moved` block \
     makes one replacement of the two, which destroys first unless it has create_before_destroy.",
);
const ASK_FOR_ANOTHER: Fix = Fix::edit("Give the value to only one of the two.");

/// What the apply does to an object's hold on a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hold {
    Keeps,
    Takes,
    Frees(Phase),
}

type Holder<'h, 'a> = (&'h Holding<'a>, Hold);

fn refusal(pool: Pool) -> &'static str {
    match pool {
        Pool::NodePorts => "Both Services have one node port. The second is refused while the first still has it.",
        Pool::ClusterIps => "Both Services have one cluster IP. The second is refused while the first still has it.",
        Pool::DefaultPriority => {
            "Both PriorityClasses are the global default. The second is refused while the first still is."
        }
    }
}

pub(super) fn check(context: &Context, notes: &mut Notes) {
    let mut reported = HashSet::new();
    for (value, holders) in holders(context) {
        for (place, &(taker, _)) in holders.iter().enumerate().filter(|(_, (_, hold))| *hold == Hold::Takes) {
            if holders.len() > MOST_RIVALS {
                notes.doubt(taker.change, Doubt::TooManyRivals);
                continue;
            }
            // Of two that take it, the later one gets the finding.
            let rivals = holders.iter().enumerate().filter(|&(other, (_, hold))| *hold != Hold::Takes || other < place);
            let rivals = rivals.map(|(_, rival)| *rival).filter(|(rival, _)| rival.claim.object != taker.claim.object);
            let harms = rivals.filter_map(|rival| Some((harm(context, value.pool, rival, taker, notes)?, rival)));
            let Some((harm, (rival, hold))) = harms.max_by_key(|(harm, _)| harm.severity) else { continue };
            let (party, fix) = match hold {
                Hold::Frees(phase) => (Party::of(rival.change, phase), FREE_IT_FIRST),
                Hold::Keeps | Hold::Takes => (rival.party(), ASK_FOR_ANOTHER),
            };
            let finding = harm.finding(context.holdings.label(&taker.claim.object), vec![party, taker.party()], fix);
            if reported.insert(finding.id) {
                notes.findings.push(finding);
            }
        }
    }
}

fn holders<'h, 'a>(context: &'h Context<'a>) -> IndexMap<Scarce, Vec<Holder<'h, 'a>>> {
    let mut all: IndexMap<Scarce, Vec<Holder>> = IndexMap::new();
    for (object, holders) in context.holdings.iter().filter(|(object, _)| scarce::applies_to(object)) {
        let held = |holding: &Holding, side| scarce::held(holding.change, side, object);
        let mut add = |holding, hold, values: BTreeSet<Scarce>| {
            for value in values {
                all.entry(value).or_default().push((holding, hold));
            }
        };
        for removal in &holders.removals {
            add(removal, Hold::Frees(Phase::Destroy), held(removal, Side::Before));
        }
        // An object that passes to another resource has what that one gives it.
        if !holders.keepers.iter().any(Holding::is_whole) {
            for leaver in &holders.leavers {
                add(leaver, Hold::Keeps, held(leaver, Side::Before));
            }
        }
        for keeper in &holders.keepers {
            let after = held(keeper, Side::After);
            match keeper.change.action {
                Action::NoOp => add(keeper, Hold::Keeps, after),
                Action::Update => {
                    let before = held(keeper, Side::Before);
                    add(keeper, Hold::Frees(Phase::Apply), &before - &after);
                    add(keeper, Hold::Keeps, &before & &after);
                    add(keeper, Hold::Takes, &after - &before);
                }
                _ => add(keeper, Hold::Takes, after),
            }
        }
    }
    all
}

fn harm(context: &Context, pool: Pool, (rival, hold): Holder, taker: &Holding, notes: &mut Notes) -> Option<Harm> {
    let sameness = context.sameness(rival, taker);
    if sameness == Sameness::Different {
        return None;
    }
    let mut doubt = |doubt| {
        for holding in [rival, taker] {
            notes.doubt(holding.change, doubt);
        }
    };
    let mut harm = Harm::error(Rule::ValueTaken, Noise::Loud, refusal(pool));
    if let Hold::Frees(phase) = hold {
        match context.order.sequence((rival.change, phase), taker.change) {
            Sequence::RemovalFirst => return None,
            Sequence::Unknown => {
                doubt(Doubt::NeedsGraph);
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
    doubt(Doubt::UnknownCluster);
    matches!(hold, Hold::Frees(_)).then_some(harm.only_if(ONE_CLUSTER))
}
