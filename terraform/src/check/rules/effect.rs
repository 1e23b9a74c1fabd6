//! What one removal does to one surviving resource in the same cluster.

use serde_json::Value;

use crate::check::claims::ObjectClaim;
use crate::check::finding::Harm;
use crate::check::finding::Noise::{self, Loud, Silent};
use crate::check::order::Sequence;
use crate::check::{CheckContext, CheckRule, UnjudgedReason};
use crate::object::body::Body;
use crate::plan::{Action, Extent, Field, OnExisting, Side};

pub(super) type RemovalEffect = Result<Option<Harm>, UnjudgedReason>;

/// Whether some resource makes or keeps the whole object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Afterwards {
    Present,
    Gone,
}

const LOST: Harm = Harm::error(
    CheckRule::DestroyRemovesOwned,
    Silent,
    "The destroy removes what the other resource owns, and this apply does not put it back.",
);
const HOMELESS: Harm = Harm::error(
    CheckRule::DestroyRemovesOwned,
    Silent,
    "The destroy deletes the object that the other resource writes into. That write is lost, or fails if it comes last.",
);
const GAP: Harm = Harm::warning(
    CheckRule::HandoverGap,
    Silent,
    "The destroy comes first, so the apply ends right, but what it removes is missing until the other resource writes it.",
);
const POSSIBLE_GAP: Harm = Harm::warning(
    CheckRule::HandoverGap,
    Silent,
    "The field managers differ, so the apply ends right, but if the destroy comes first the fields are missing for a while.",
);
const CONFLICT: &str = "If the write comes first, it fails with a field manager conflict, since it sets another value \
                        without force. The destroy then removes the fields.";
pub(super) const NO_GRAPH: &str = "No graph was given, and the plan shows no dependency between the two. One through a local or a \
                        dynamic block shows only with --graph.";

pub(super) fn of(
    context: &CheckContext,
    removal: &ObjectClaim,
    keeper: &ObjectClaim,
    afterwards: Afterwards,
) -> RemovalEffect {
    let pair = RemovalAndKeeper { context, removal, keeper };
    if removal.is_whole() {
        return if keeper.is_whole() && keeper.claim.object == removal.claim.object {
            pair.same_thing()
        } else {
            pair.inside(afterwards)
        };
    }
    match (&removal.claim.manager, &keeper.claim.manager) {
        _ if matches!(&keeper.claim.extent, Extent::Fields(fields) if fields.is_empty()) => Ok(None),
        // An empty apply drops all that its manager owns, whoever wrote it.
        (Some(one), Some(other)) if one == other => pair.same_thing(),
        // The destroy applies an empty list, which is all of it.
        _ if removal.atomic_list().is_some() && keeper.atomic_list().is_some() => pair.same_thing(),
        (_, None) if keeper.is_whole() && keeper.claim.on_existing == OnExisting::Fails => Ok(pair.under_owner()),
        (_, None) if keeper.is_whole() && removal.claim.extent != Extent::UnknownFields => Ok(pair.under_adopter()),
        (Some(_), Some(_)) if keeper.is_whole() => pair.under_applier(),
        (Some(_), Some(_)) => pair.other_manager(),
        _ => Err(UnjudgedReason::UnknownFields),
    }
}

struct RemovalAndKeeper<'p, 'a> {
    context: &'p CheckContext<'a>,
    removal: &'p ObjectClaim<'p>,
    keeper: &'p ObjectClaim<'p>,
}

impl RemovalAndKeeper<'_, '_> {
    fn sequence(&self) -> Sequence {
        self.context.order.sequence((self.removal.change, self.removal.phase()), self.keeper.change)
    }

    /// The harm of a write that is not sure to follow the removal.
    fn unless_removal_is_first(&self, noise: Noise, text: &'static str, otherwise: Option<Harm>) -> RemovalEffect {
        match self.sequence() {
            Sequence::RemovalFirst => Ok(otherwise),
            Sequence::WriteFirst => Ok(Some(Harm::error(CheckRule::CreateBeforeDestroy, noise, text))),
            Sequence::Either => {
                let assumption = (!self.context.order.is_exact()).then_some(NO_GRAPH);
                Ok(Some(Harm { assumption, ..Harm::error(CheckRule::DestroyRacesCreate, noise, text) }))
            }
            Sequence::Unknown => Err(UnjudgedReason::NeedsGraph),
        }
    }

    /// A plan shows a replacement plainly, so its gap is no news.
    fn gap(&self, harm: Harm) -> Option<Harm> {
        (!std::ptr::eq(self.removal.change, self.keeper.change)).then_some(harm)
    }

    fn same_thing(&self) -> RemovalEffect {
        let Self { removal, keeper, .. } = self;
        if !keeper.is_rewritten() {
            return Ok(Some(LOST));
        }
        let is_new = keeper.change.action.creates();
        let overlaps = removal.is_whole() || !is_new || !removal.common_fields(keeper).is_empty();
        let gap = if overlaps { self.gap(GAP) } else { None };
        if is_new && keeper.claim.on_existing == OnExisting::Fails {
            let text = "When the create comes first, it fails because the object already exists, and nothing makes the \
                        object again once it is destroyed.";
            return self.unless_removal_is_first(Loud, text, gap);
        }
        self.unless_removal_is_first(Silent, "When the destroy comes last, it removes what was just written.", gap)
    }

    /// The keeper holds fields of the deleted object, or an object within it.
    fn inside(&self, afterwards: Afterwards) -> RemovalEffect {
        let makes_its_own = self.keeper.change.after["create_namespace"] == true;
        match afterwards {
            _ if !self.keeper.is_rewritten() => Ok(Some(LOST)),
            Afterwards::Gone if !makes_its_own => Ok(Some(HOMELESS)),
            _ => self.unless_removal_is_first(
                Silent,
                "When the destroy comes last, it takes what was just written with it.",
                None,
            ),
        }
    }

    /// A field survives while any manager owns it.
    fn other_manager(&self) -> RemovalEffect {
        let Self { removal, keeper, .. } = self;
        let is_shared = |field: &Field| {
            let before = keeper.value(Side::Before, field);
            keeper.change.action == Action::Update && before.is_some() && before == keeper.value(Side::After, field)
        };
        let common = removal.common_fields(keeper);
        let handed = || common.iter().copied().filter(|field| !is_shared(field));
        if !keeper.is_rewritten() || handed().next().is_none() {
            return Ok(None);
        }
        if !keeper.is_forced() {
            if handed().any(|field| removal.disagrees(keeper, field)) {
                return self.unless_removal_is_first(Loud, CONFLICT, self.gap(GAP));
            }
            let is_unknown = handed().any(|field| keeper.value(Side::After, field).is_none());
            if is_unknown && self.sequence() != Sequence::RemovalFirst {
                let harm = Harm::error(CheckRule::DestroyRacesCreate, Loud, CONFLICT);
                return Ok(Some(harm.only_if(
                    "The new values are known only after the apply. If they are equal, there is only a gap.",
                )));
            }
        }
        Ok(match self.sequence() {
            Sequence::RemovalFirst => self.gap(GAP),
            Sequence::WriteFirst => None,
            Sequence::Either | Sequence::Unknown => Some(POSSIBLE_GAP),
        })
    }

    /// Fields go from an object that another manager applies whole, and may be giving other values.
    fn under_applier(&self) -> RemovalEffect {
        let Self { removal, keeper, .. } = self;
        let is_fresh = keeper.change.action.creates() && keeper.claim.on_existing == OnExisting::Fails;
        if is_fresh || !keeper.is_rewritten() || keeper.is_forced() {
            return Ok(None);
        }
        let body = Body::of(keeper.change, Side::After);
        let differs = |field: &Field| {
            let values = body.entry(field.section, &field.key).zip(removal.value(Side::Before, field));
            !keeper.encodes(field) && values.is_some_and(|(new, old)| new != old)
        };
        if removal.fields().any(differs) { self.unless_removal_is_first(Loud, CONFLICT, None) } else { Ok(None) }
    }

    /// Fields go from an object that another resource applies on the client's side, and so owns only where it changed
    /// them.
    fn under_adopter(&self) -> Option<Harm> {
        let Self { removal, keeper, .. } = self;
        let body = Body::of(keeper.change, Side::After);
        let is_wanted = removal.fields().any(|field| body.entry(field.section, &field.key).is_some());
        let is_put_back = keeper.is_rewritten() && self.sequence() == Sequence::RemovalFirst;
        let unless =
            "The surviving resource sets these fields too. Nothing is lost if it wrote these very values itself.";
        (is_wanted && !is_put_back).then_some(LOST.only_if(unless))
    }

    /// Fields go from an object that a resource holds whole. Its values come from the server, so only its
    /// configuration says whether it wants them.
    fn under_owner(&self) -> Option<Harm> {
        let Self { context, removal, keeper } = self;
        if keeper.change.action.creates() {
            return None;
        }
        let block = context.plan.configuration().resource(&keeper.change.block());
        let arguments =
            block.map(|block| &block.expressions).or(keeper.change.importing.then_some(&keeper.change.after))?;
        let wants = |field: &Field| {
            let (wanted, live) =
                (descend(arguments, field.section), &descend(&keeper.change.after, field.section)[&field.key]);
            match wanted.get("constant_value") {
                Some(constant) => !live.is_null() && constant[&field.key] == *live,
                None => !live.is_null() && !wanted.is_null(),
            }
        };
        let unless = "The surviving resource sets these fields too. Nothing is lost if it ignores changes to them, or \
                      wrote these very values itself; a plan shows neither.";
        removal.fields().any(wants).then(|| if keeper.change.importing { LOST } else { LOST.only_if(unless) })
    }
}

/// Follows a path such as `metadata.labels`, through blocks that are lists of one.
fn descend<'v>(root: &'v Value, path: &str) -> &'v Value {
    path.split('.').fold(root, |value, name| &value.get(0).unwrap_or(value)[name])
}
