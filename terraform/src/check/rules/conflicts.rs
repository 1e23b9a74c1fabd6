//! A write of some fields, against whoever has them until then.

use std::collections::HashMap;

use applyrace_model::ObjectId;
use serde_json::Value;

use super::effect::NO_GRAPH;
use crate::check::claims::{Holders, ObjectClaim};
use crate::check::clusters::ClusterOrAccount;
use crate::check::finding::{Harm, Noise};
use crate::check::order::Sequence;
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, CheckRule, SuggestedFix, UnjudgedReason};
use crate::fix::depends_on::ADD_DEPENDS_ON;
use crate::object;
use crate::object::body::{Body, Path};
use crate::object::marked::Attribute;
use crate::plan::{Action, Extent, Field, GraphPhase, Side};

/// More earlier owners of one field than this are not asked about.
const MOST_OWNERS: usize = 8;

const REFUSED: Harm = Harm::error(
    CheckRule::ContestedField,
    Noise::Loud,
    "The write sets another value, without force, in a field that another field manager can still own by then. It \
     fails with a conflict.",
);
const OVERRULED: Harm = Harm::warning(
    CheckRule::ContestedField,
    Noise::Silent,
    "The write takes a field to which the object's own resource gives another value, and the two then undo each other.",
)
.only_if("Nothing is undone if the object's own resource ignores changes to the field. A plan does not show that.");
const UNDONE: Harm = Harm::error(
    CheckRule::ContestedField,
    Noise::Silent,
    "The update of the whole object changes or removes a field that the other resource applies.",
);
const REPLACED: Harm = Harm::warning(
    CheckRule::ContestedField,
    Noise::Silent,
    "The update gives an empty map its first entries, and so sets all of it. When it comes last, it removes the fields \
     that the other resource has just applied.",
);
const WAIT: SuggestedFix = SuggestedFix::edit(ADD_DEPENDS_ON);
const FORCE: SuggestedFix =
    SuggestedFix::edit("Set force = true on the resource that is to have the field, and set it nowhere else.");
const IGNORE: SuggestedFix =
    SuggestedFix::edit("Add the field to the lifecycle.ignore_changes of the object's own resource.");

/// Who applied each field before this apply, and as which manager.
type EarlierManagers<'h, 'a> = HashMap<(Option<ClusterOrAccount>, Field), Vec<(&'h ObjectClaim<'a>, Option<String>)>>;

pub(super) fn check(context: &CheckContext, object: &ObjectId, holders: &Holders, notes: &mut CheckNotes) {
    let parts = || holders.keepers.iter().filter(|keeper| !keeper.is_whole() && keeper.cluster_or_account.is_some());
    if parts().next().is_none() {
        return;
    }
    let earlier = earlier(holders);
    let wholes: HashMap<_, _> = (holders.keepers.iter().filter(|keeper| keeper.is_whole()))
        .map(|whole| {
            (whole.cluster_or_account, (whole, [Side::Before, Side::After].map(|side| Body::of(whole.change, side))))
        })
        .collect();
    for part in parts() {
        let found = part.fields().find_map(|field| {
            let owners = earlier.get(&(part.cluster_or_account, field.clone())).map_or(&[][..], Vec::as_slice);
            let with_whole = || {
                let (whole, bodies) = wholes.get(&part.cluster_or_account)?;
                let overlap = Overlap { part, field, whole, bodies, was_applied: !owners.is_empty() };
                let (harm, fix) = overlap.in_any_order().or_else(|| overlap.before_update(context))?;
                Some((harm, *whole, fix))
            };
            let rival = owners.iter().find(|(owner, manager)| {
                *manager != part.claim.manager && is_in_the_way(context, owner, part, field, notes)
            });
            rival.map(|(owner, _)| (REFUSED, *owner, FORCE)).or_else(with_whole)
        });
        if let Some((harm, other, fix)) = found {
            let mut parties = vec![other.party(), part.party()];
            parties.dedup_by(|one, other| one.address == other.address);
            notes.findings.push(harm.finding(context.claims.label(object), parties, fix));
        }
    }
}

fn earlier<'h, 'a>(holders: &'h Holders<'a>) -> EarlierManagers<'h, 'a> {
    let mut earlier = EarlierManagers::new();
    // An object that is made again has no earlier managers.
    if holders.removals.iter().any(ObjectClaim::is_whole) {
        return earlier;
    }
    let staying = holders.keepers.iter().filter(|keeper| !keeper.change.action.creates());
    for holder in staying.chain(&holders.leavers).chain(&holders.removals).filter(|holder| !holder.is_whole()) {
        for claim in object::claims(holder.change, Side::Before) {
            let Extent::Fields(fields) = claim.extent else { continue };
            for field in fields {
                let owners = earlier.entry((holder.cluster_or_account, field)).or_default();
                owners.extend((owners.len() < MOST_OWNERS).then(|| (holder, claim.manager.clone())));
            }
        }
    }
    earlier
}

fn is_in_the_way(
    context: &CheckContext,
    owner: &ObjectClaim,
    part: &ObjectClaim,
    field: &Field,
    notes: &mut CheckNotes,
) -> bool {
    let values = owner.value(Side::Before, field).zip(part.value(Side::After, field));
    let is_refusable = part.change.action.writes() && !part.is_forced() && values.is_some_and(|(old, new)| old != new);
    // Other rules judge a destroy, and two values that both last.
    let is_judged = owner.change.action.destroys() || (owner.side == Side::After && owner.disagrees(part, field));
    if !is_refusable || is_judged {
        return false;
    }
    if owner.change.action != Action::Update || std::ptr::eq(owner, part) {
        return true;
    }
    let sequence = context.order.sequence((owner.change, GraphPhase::Apply), part.change);
    if sequence == Sequence::Unknown {
        notes.doubt(part.change, UnjudgedReason::NeedsGraph);
    }
    matches!(sequence, Sequence::Either | Sequence::WriteFirst)
}

/// One field of a part, and the resource that holds the whole object.
struct Overlap<'o> {
    part: &'o ObjectClaim<'o>,
    field: &'o Field,
    whole: &'o ObjectClaim<'o>,
    /// Before and after.
    bodies: &'o [Body<'o>; 2],
    /// A typed resource shows the server's values, so one that some part applied is not its own.
    was_applied: bool,
}

impl Overlap<'_> {
    /// The value that the part wants, and the whole's before and after.
    fn values(&self) -> Option<(&Value, [Option<&Value>; 2])> {
        let Self { part, field, whole, bodies, .. } = self;
        let own = bodies.each_ref().map(|body| body.entry(field.section, &field.key));
        let root = Attribute::of(whole.change, Side::After);
        let planned = field.section.split('.').fold(root, |block, name| block.get(name).block()).get(&field.key);
        let is_comparable = !whole.encodes(field) && !planned.is_unknown() && whole.claim.manager != part.claim.manager;
        if is_comparable { Some((part.value(Side::After, field)?, own)) } else { None }
    }

    /// Only a server-side apply spares a field that it drops and another manager owns.
    fn drops_for_all(&self) -> bool {
        self.whole.claim.manager.is_none()
    }

    fn in_any_order(&self) -> Option<(Harm, SuggestedFix)> {
        let (_, [old, new]) = self.values().filter(|(wanted, [_, new])| *new != Some(wanted))?;
        if self.whole.change.action == Action::Update && self.was_applied && old != new {
            return (new.is_some() || self.drops_for_all()).then_some((UNDONE, IGNORE));
        }
        let is_contested = new.is_some() && !self.was_applied && self.part.change.action.writes();
        is_contested.then(|| if self.part.is_forced() { (OVERRULED, IGNORE) } else { (REFUSED, FORCE) })
    }

    /// The harm of a part that is written before the whole is updated.
    fn before_update(&self, context: &CheckContext) -> Option<(Harm, SuggestedFix)> {
        let Self { part, whole, .. } = self;
        let (wanted, [old, new]) = self.values()?;
        let harm = match (old, new) {
            _ if whole.change.action != Action::Update || !part.change.action.writes() => return None,
            (Some(old), _) if old != wanted && !self.was_applied && !part.is_forced() => REFUSED,
            (Some(_), None) if self.drops_for_all() => UNDONE,
            (None, None) if self.replaces_map() => REPLACED,
            _ => return None,
        };
        let harm = Harm { assumption: (!context.order.is_exact()).then_some(NO_GRAPH), ..harm };
        (!context.order.waits((part.change, GraphPhase::Apply), (whole.change, GraphPhase::Apply)))
            .then_some((harm, WAIT))
    }

    /// A typed resource patches a map key by key, unless it knew of no key before.
    fn replaces_map(&self) -> bool {
        let has_entries = |body: &Body| {
            let maps = body.values(Path::plain(self.field.section));
            maps.iter().any(|map| map.as_object().is_some_and(|map| !map.is_empty()))
        };
        let [before, after] = self.bodies;
        matches!(after, Body::Typed(_)) && !has_entries(before) && has_entries(after)
    }
}
