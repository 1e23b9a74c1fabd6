//! What a destroy deletes for good, and what is down until its successor is there.

use std::collections::{HashMap, HashSet};

use applyrace_model::known;
use applyrace_model::providers::stays_here;
use applyrace_model::type_table::{self, Holding, Serving};

use crate::check::claims::ObjectClaim;
use crate::check::clusters::Sameness;
use crate::check::finding::{Harm, Noise};
use crate::check::fix::Fixer;
use crate::check::order::Sequence;
use crate::check::report::{CheckNotes, Removal};
use crate::check::{CheckContext, CheckRule, Party, SuggestedFix, UnjudgedReason};
use crate::object;
use crate::plan::{Change, GraphPhase, ResourceIdentity, Side};
use crate::succession::{self, Kinship, LossCause, PlannedLoss, PlannedLosses, Successions};

/// A destroy beside more creates of unknown objects than this is compared with none, which keeps the time linear.
const MOST_RIVALS: usize = 64;

const fn lost(text: &'static str) -> Harm {
    Harm::error(CheckRule::DataLost, Noise::Silent, text)
}

const DATA_LOST: Harm = lost("It is deleted, and the one that takes its place starts without its data.");
const IDENTITY_LOST: Harm =
    lost("It is deleted, and the one that takes its place has another key, address or id. What relied on it breaks.");
const GOES_WITH_ANOTHER: Harm = lost("It is deleted with what it lies in, and so is all that it holds.");
const ABANDONED: Harm = lost("The pods get new, empty claims. The old ones stay, and nothing uses them.");

const KEEP_IT: SuggestedFix = SuggestedFix::edit(
    "Avoid the replacement or the new name, or hand the object over with a `moved` block. If it must be made again, \
     save what it holds first, and accept this finding.",
);

const OUTAGE: Harm = Harm::warning(
    CheckRule::HandoverGap,
    Noise::Silent,
    "It is there before and after the apply, and can be missing in between.",
);
const CREATE_FIRST: SuggestedFix = SuggestedFix::edit(
    "Avoid the replacement, or have the new one made first: set create_before_destroy, with a name that differs.",
);

pub(super) fn check<'a>(context: &CheckContext<'a>, fixer: &mut Fixer<'a>, notes: &mut CheckNotes) {
    let successions = Successions::of(context.plan);
    let reported: HashSet<String> =
        notes.findings.iter().filter_map(|finding| Some(finding.parties.first()?.address.clone())).collect();
    let PlannedLosses { lost, removed } = PlannedLosses::of(context.plan, &successions);
    for losses in lost.chunk_by(|one, other| one.change.address == other.change.address) {
        report_loss(losses, fixer, notes);
    }
    for pair in successions.serving().filter(|pair| !reported.contains(&pair.old.address)) {
        let is_elsewhere = compare(context, pair.old, pair.new) == Sameness::Different && pair.changes_address();
        if !is_elsewhere && context.order.sequence((pair.old, GraphPhase::Destroy), pair.new) != Sequence::WriteFirst {
            let fix = if pair.kinship <= Kinship::SameSettings { fixer.keep(pair.old, pair.new) } else { None };
            let parties = vec![Party::of(pair.old, GraphPhase::Destroy), Party::of(pair.new, GraphPhase::Apply)];
            notes.findings.push(OUTAGE.finding(succession::title(pair.old), parties, fix.unwrap_or(CREATE_FIRST)));
        }
    }
    let listed =
        |(change, object): (&Change, String)| Removal { address: change.address.clone(), object, contents: Vec::new() };
    notes.removed.extend(removed.into_iter().map(listed));
    list_namespaces(context, notes);
    doubt_unknown_objects(context, &successions, notes);
}

fn compare(context: &CheckContext, old: &Change, new: &Change) -> Sameness {
    let places = &context.clusters_and_accounts;
    places.compare(places.of(old, Side::Before), places.of(new, Side::After))
}

/// `losses` are those of one resource.
fn report_loss<'a>(losses: &[PlannedLoss<'a>], fixer: &mut Fixer<'a>, notes: &mut CheckNotes) {
    let [first @ PlannedLoss { change, successor, .. }, ..] = losses else { return };
    let harm = match (first.holding, &first.cause) {
        (None, _) => return notes.doubt(change, UnjudgedReason::UnknownLoss),
        (_, LossCause::GoesWith(_)) => GOES_WITH_ANOTHER,
        (_, LossCause::Abandoned) => ABANDONED,
        (Some(Holding::Data), _) => DATA_LOST,
        (Some(Holding::Identity), _) => IDENTITY_LOST,
    };
    let phase = if change.action.destroys() { GraphPhase::Destroy } else { GraphPhase::Apply };
    let mut parties = vec![Party::of(change, phase)];
    parties.extend(successor.map(|(new, _)| Party::of(new, GraphPhase::Apply)));
    if let LossCause::GoesWith(container) = &first.cause {
        parties.push(Party { role: "destroy", address: container.clone() });
    }
    let kept =
        successor.filter(|(_, kinship)| *kinship != Kinship::Renamed).and_then(|(new, _)| fixer.keep(change, new));
    let object = applyrace_model::words::some_of(losses.iter().map(|loss| &loss.title));
    notes.findings.push(harm.finding(object, parties, kept.unwrap_or(KEEP_IT)));
}

fn list_namespaces(context: &CheckContext, notes: &mut CheckNotes) {
    for (object, holders) in context.claims.iter().filter(|(object, _)| object.is(&known::NAMESPACE)) {
        for removal in holders.removals.iter().filter(|removal| removal.is_whole()) {
            let is_inside = |tenant: &&ObjectClaim| {
                let places = &context.clusters_and_accounts;
                (tenant.side == Side::Before || !tenant.change.action.creates())
                    && tenant.change.address != removal.change.address
                    && places.compare(removal.cluster_or_account, tenant.cluster_or_account) != Sameness::Different
            };
            let tenants = context.claims.contents(holders).flat_map(|it| [&it.removals, &it.leavers, &it.keepers]);
            let mut contents: Vec<String> =
                tenants.flatten().filter(is_inside).map(|tenant| tenant.change.address.clone()).collect();
            contents.sort();
            contents.dedup();
            notes.removed.push(Removal {
                address: removal.change.address.clone(),
                object: context.claims.label(object),
                contents,
            });
        }
    }
}

/// A destroy and a create of one type may be one object, unless the table tells them apart.
fn doubt_unknown_objects(context: &CheckContext, successions: &Successions, notes: &mut CheckNotes) {
    let is_identified = |change: &Change, side| {
        matches!(object::identity(change, side), ResourceIdentity::Known(_)) || succession::key(change, side).is_some()
    };
    // For each type: the resources that are created, and those of them that have no known key.
    let mut creates: HashMap<&str, [Vec<&Change>; 2]> = HashMap::new();
    for change in context.plan.changes().iter().filter(|change| change.action.creates()) {
        let [all, unidentified] = creates.entry(&change.resource_type).or_default();
        all.push(change);
        unidentified.extend((!is_identified(change, Side::After)).then_some(change));
    }
    let is_twin = |pair: &&succession::Succession| pair.kinship == Kinship::SameObject && pair.changes_address();
    let twins: HashSet<&String> = successions.pairs.iter().filter(is_twin).map(|pair| &pair.old.address).collect();
    let removed: HashSet<&String> = successions.removed.iter().map(|change| &change.address).collect();
    let paired: HashSet<&String> = successions.pairs.iter().map(|pair| &pair.new.address).collect();
    let unpaired = context.plan.changes().iter().filter(|it| it.action.creates() && !paired.contains(&it.address));
    let unpaired_creates: HashSet<&str> = unpaired.map(|change| change.resource_type.as_str()).collect();
    for change in context.plan.changes().iter().filter(|change| change.action.destroys()) {
        let resource_type = change.resource_type.as_str();
        let is_a_record = type_table::row(resource_type).is_some_and(|row| row.serves == Some(Serving::Record));
        // Nothing tells a key that has left from one that has only another address and other settings.
        let may_be_readdressed = succession::is_a_keyless_holder(change)
            && removed.contains(&change.address)
            && unpaired_creates.contains(resource_type);
        if may_be_readdressed {
            notes.doubt(change, UnjudgedReason::UnknownSuccessor);
        }
        if stays_here(resource_type) || type_table::is_repeatable(resource_type) && !is_a_record || may_be_readdressed {
            continue;
        }
        let Some([all, unidentified]) = creates.get(resource_type) else { continue };
        // The other rules compare objects by their claims, and a key that has several spellings gives none.
        let is_unclaimed_twin = twins.contains(&change.address) && object::claims(change, Side::Before).is_empty();
        let rivals = if is_identified(change, Side::Before) { unidentified } else { all };
        // The tool orders the two halves of a replacement itself.
        let may_be_it = |new: &&Change| new.address != change.address && !succession::keys_differ(change, new);
        if is_unclaimed_twin || rivals.len() > MOST_RIVALS || rivals.iter().any(may_be_it) {
            notes.doubt(change, UnjudgedReason::UnknownSuccessor);
        }
    }
}
