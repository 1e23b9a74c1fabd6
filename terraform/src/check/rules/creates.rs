//! The create of a whole object: it must find the name free, and come before what is put in the object.

use indexmap::IndexMap;

use crate::check::finding::{Harm, Noise};
use crate::check::fix::Fixer;
use crate::check::holding::{Holders, Holding};
use crate::check::sites::Site;
use crate::check::{Context, Doubt, Fix, Notes, Rule};
use crate::{Object, OnExisting, Phase, Side, System};

const EXISTS: Harm = Harm::error(
    Rule::AlreadyExists,
    Noise::Loud,
    "Nothing destroys the object that the other resource holds, so a create fails because it already exists.",
);
const TOO_EARLY: &str =
    "Nothing makes the write wait for the create. When it comes first, it fails, and a second apply mends it.";

/// The holders of an object in one cluster or account.
#[derive(Default)]
struct Local<'h, 'a> {
    owners: Vec<&'h Holding<'a>>,
    /// One whose hold shows that the object is there now.
    witness: Option<&'h Holding<'a>>,
    is_deleted: bool,
}

fn place<'h>(holding: &'h Holding) -> Option<(Site, Option<&'h str>)> {
    Some((holding.site?, holding.change.value(holding.side)["region"].as_str()))
}

pub(super) fn check<'a>(
    context: &Context<'a>,
    object: &Object,
    holders: &Holders<'a>,
    fixer: &mut Fixer<'a>,
    notes: &mut Notes,
) {
    let is_new = |holding: &&Holding| holding.is_whole() && holding.change.action.creates();
    if !holders.keepers.iter().any(|keeper| is_new(&keeper)) {
        return;
    }
    let mut places: IndexMap<_, Local> = IndexMap::new();
    for holding in holders.leavers.iter().chain(&holders.removals).chain(&holders.keepers) {
        let Some(place) = place(holding) else { continue };
        let local = places.entry(place).or_default();
        match holding.side {
            Side::After if holding.is_whole() => local.owners.push(holding),
            Side::After => {}
            Side::Before => local.witness = local.witness.or(Some(holding)),
        }
    }
    let deletions = || holders.removals.iter().filter(|removal| removal.is_whole());
    for place in deletions().filter_map(place) {
        places.entry(place).or_default().is_deleted = true;
    }
    let may_be_deleted = deletions().any(|removal| removal.site.is_none());

    for local in places.values() {
        let mut refused = local.owners.iter().copied().filter(is_new);
        let Some(new) = refused.find(|owner| owner.claim.on_existing == OnExisting::Fails) else { continue };
        let twin = local.owners.iter().find(|owner| !std::ptr::eq(**owner, new));
        let (other, fix) = match (twin, local.witness) {
            (Some(twin), _) => (*twin, Fix::edit("Keep one of the two resources, or give one another name.")),
            _ if local.is_deleted || may_be_deleted => continue,
            (None, Some(old)) if old.change.action.destroys() => (old, fixer.spare(old, Some(new), holders.sensitive)),
            (None, Some(old)) => (old, fixer.adopt(new, holders.sensitive)),
            (None, None) => continue,
        };
        notes.findings.push(EXISTS.finding(context.holdings.label(object), vec![other.party(), new.party()], fix));
    }

    let parts = holders.keepers.iter().filter(|keeper| !keeper.is_whole());
    for user in parts.chain(context.holdings.tenants(holders)).filter(|user| user.change.action.creates()) {
        let Some(local) = place(user).and_then(|place| places.get(&place)) else { continue };
        let [owner] = local.owners[..] else { continue };
        let was_there = local.witness.is_some() && !local.is_deleted;
        if !is_new(&owner)
            || was_there
            || context.order.waits((user.change, Phase::Apply), (owner.change, Phase::Apply))
        {
            continue;
        }
        // A race with the old object's destroy is the larger matter, and its fix mends this too.
        if local.is_deleted && !owner.change.action.destroys() {
            continue;
        }
        if !context.order.is_exact() {
            notes.doubt(user.change, Doubt::UnknownOrder);
            continue;
        }
        let mut harm = Harm::error(Rule::UsedBeforeCreated, Noise::Loud, TOO_EARLY);
        if object.system == System::Aws {
            harm = harm.only_if("The provider retries some such refusals for a while. Then nothing fails.");
        } else if owner.claim.on_existing == OnExisting::Overwrites {
            harm = harm.only_if("The create would also adopt an object that is there already. Then nothing fails.");
        }
        let fix = Fix::edit("Add the first resource to the second's depends_on.");
        notes.findings.push(harm.finding(context.holdings.label(object), vec![owner.party(), user.party()], fix));
    }
}
