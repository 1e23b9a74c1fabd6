//! The create of a whole object: it must find the name free, and come before what is put in the object.

use applyrace_model::{ObjectId, System};
use indexmap::IndexMap;

use crate::check::claims::{Holders, ObjectClaim};
use crate::check::clusters::ClusterOrAccount;
use crate::check::finding::{Harm, Noise};
use crate::check::fix::Fixer;
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, CheckRule, SuggestedFix, UnjudgedReason};
use crate::fix::depends_on::ADD_DEPENDS_ON;
use crate::plan::{GraphPhase, OnExisting, Side};

const EXISTS: Harm = Harm::error(
    CheckRule::AlreadyExists,
    Noise::Loud,
    "Nothing destroys the object that the other resource holds, so a create fails because it already exists.",
);
const OVERWRITTEN: Harm = Harm::error(
    CheckRule::ContestedField,
    Noise::Silent,
    "Both write the whole object, and the last write wins.",
)
.only_if(
    "What they write differs. Nothing is lost if the difference is only in spelling, or in fields that one leaves out.",
);
const KEEP_ONE: SuggestedFix = SuggestedFix::edit("Keep one of the two resources, or give one another name.");
/// The attributes that hold what a resource writes over an existing object.
const CONTENT: [&str; 4] = ["yaml_body", "policy", "access_scope", "chart"];
/// More owners of one object than this are not asked about.
const MOST_OWNERS: usize = 8;
const TOO_EARLY: &str =
    "Nothing makes the write wait for the create. When it comes first, it fails, and a second apply mends it.";

/// The holders of an object in one cluster or account.
#[derive(Default)]
struct LocalHolders<'h, 'a> {
    owners: Vec<&'h ObjectClaim<'a>>,
    /// One whose hold shows that the object is there now.
    witness: Option<&'h ObjectClaim<'a>>,
    is_deleted: bool,
}

fn is_new(object_claim: &ObjectClaim) -> bool {
    object_claim.is_whole() && object_claim.change.action.creates()
}

fn waits(context: &CheckContext, waiter: &ObjectClaim, awaited: &ObjectClaim) -> bool {
    context.order.waits((waiter.change, GraphPhase::Apply), (awaited.change, GraphPhase::Apply))
}

fn have_other_content(one: &ObjectClaim, other: &ObjectClaim) -> bool {
    CONTENT.iter().any(|attribute| one.change.after[attribute] != other.change.after[attribute])
}

pub(super) fn check<'a>(
    context: &CheckContext<'a>,
    object: &ObjectId,
    holders: &Holders<'a>,
    fixer: &mut Fixer<'a>,
    notes: &mut CheckNotes,
) {
    if !holders.keepers.iter().any(is_new) {
        return;
    }
    let mut places: IndexMap<_, LocalHolders> = IndexMap::new();
    for object_claim in holders.leavers.iter().chain(&holders.removals).chain(&holders.keepers) {
        let Some(place) = object_claim.cluster_or_account else { continue };
        let local = places.entry(place).or_default();
        match object_claim.side {
            Side::After if object_claim.is_whole() => local.owners.push(object_claim),
            Side::After => {}
            Side::Before => local.witness = local.witness.or(Some(object_claim)),
        }
    }
    let deletions = || holders.removals.iter().filter(|removal| removal.is_whole());
    for place in deletions().filter_map(|removal| removal.cluster_or_account) {
        places.entry(place).or_default().is_deleted = true;
    }
    let may_be_deleted = deletions().any(|removal| removal.cluster_or_account.is_none());

    for local in places.values() {
        let mut report = |harm: Harm, other: &ObjectClaim, new: &ObjectClaim, fix| {
            notes.findings.push(harm.finding(context.claims.label(object), vec![other.party(), new.party()], fix));
        };
        let created = || local.owners.iter().copied().filter(|owner| is_new(owner));
        let Some(new) = created().find(|owner| owner.claim.on_existing == OnExisting::Fails).or(created().next())
        else {
            continue;
        };
        let mut other_owners = local.owners.iter().copied().filter(|owner| !std::ptr::eq(*owner, new));
        if new.claim.on_existing == OnExisting::Overwrites {
            other_owners
                .find(|other_owner| have_other_content(new, other_owner))
                .inspect(|other_owner| report(OVERWRITTEN, other_owner, new, KEEP_ONE));
            continue;
        }
        let only_patches = |other_owner: &ObjectClaim| {
            is_new(other_owner)
                && other_owner.claim.on_existing == OnExisting::Overwrites
                && waits(context, other_owner, new)
        };
        match (other_owners.find(|other_owner| !only_patches(other_owner)), local.witness) {
            (Some(other_owner), _) => report(EXISTS, other_owner, new, KEEP_ONE),
            _ if local.is_deleted || may_be_deleted => {}
            (None, Some(old)) if old.change.action.destroys() => {
                report(EXISTS, old, new, fixer.spare(old, Some(new), holders.sensitive))
            }
            (None, Some(old)) => report(EXISTS, old, new, fixer.adopt(new, holders.sensitive)),
            (None, None) => {}
        }
    }
    check_users(context, object, holders, &places, notes);
}

fn check_users(
    context: &CheckContext,
    object: &ObjectId,
    holders: &Holders,
    places: &IndexMap<ClusterOrAccount, LocalHolders>,
    notes: &mut CheckNotes,
) {
    let parts = holders.keepers.iter().filter(|keeper| !keeper.is_whole());
    for user in parts.chain(context.claims.tenants(holders)).filter(|user| user.is_rewritten()) {
        let Some(local) = user.cluster_or_account.and_then(|place| places.get(&place)) else { continue };
        if !user.change.action.creates() && !local.is_deleted {
            continue;
        }
        let Some(&owner) = local.owners.first() else { continue };
        let was_there = local.witness.is_some() && !local.is_deleted;
        if was_there || local.owners.iter().take(MOST_OWNERS).any(|owner| !is_new(owner) || waits(context, user, owner))
        {
            continue;
        }
        // A race with the old object's destroy is the larger matter, and its fix covers this too.
        if local.is_deleted && !owner.change.action.destroys() {
            continue;
        }
        if !context.order.is_exact() {
            notes.doubt(user.change, UnjudgedReason::UnknownOrder);
            continue;
        }
        let mut harm = Harm::error(CheckRule::UsedBeforeCreated, Noise::Loud, TOO_EARLY);
        if object.kind.system == System::Aws {
            harm = harm.only_if("The provider retries some such refusals for a while. Then nothing fails.");
        } else if owner.claim.on_existing == OnExisting::Overwrites {
            harm = harm.only_if("The create would also adopt an object that is there already. Then nothing fails.");
        }
        let fix = SuggestedFix::edit(ADD_DEPENDS_ON);
        notes.findings.push(harm.finding(context.claims.label(object), vec![owner.party(), user.party()], fix));
    }
}
