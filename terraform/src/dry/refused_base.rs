//! Finds the objects of the earlier configuration that their cloud cannot have made. A change that mends one would
//! otherwise be blamed for replacing it.

use std::collections::BTreeSet;

use applyrace_model::ReasonKind;
use applyrace_model::type_table::refused_value;

use super::VerdictBlocker;
use super::objects::{Depth, PlannedObject, PlannedObjects};
use crate::plan::Side;

/// What follows from such objects, of those that the change touches.
#[derive(Default)]
pub(super) struct RefusedBase {
    pub(super) doubts: Vec<VerdictBlocker>,
    /// The address of one, if the change updates and destroys nothing that the failed apply can have made. The change can
    /// then be judged as if that apply had never run.
    pub(super) only_change: Option<String>,
}

pub(super) fn of(objects: &PlannedObjects<'_>) -> RefusedBase {
    let touched: Vec<&PlannedObject<'_>> =
        objects.all.iter().filter(|it| it.side == Side::Before && it.change.is_an_operation()).collect();
    let (mut doubts, mut never_made, mut only_change) = (Vec::new(), BTreeSet::new(), None);
    for object in &touched {
        let Some(refused) = refused_value(&object.change.resource_type, &object.change.before) else { continue };
        let address = &object.change.address;
        let reason = ReasonKind::BaseNotApplied.because(format!(
            "{address} was never created, as the cloud refuses its earlier `{}`, so the state is not known; give the real plan with --plan",
            refused.of
        ));
        let is_the_object = |other: &PlannedObject<'_>| other.position == object.position;
        let (mut may_fail, earlier) = (BTreeSet::new(), objects.all.iter().filter(|it| it.side == Side::Before));
        for other in earlier {
            if is_the_object(other) || objects.depends_on(other, object) {
                never_made.insert(other.position);
                may_fail.insert(other.change.address.clone());
            } else if objects.named_by(other, Depth::Strings).any(is_the_object) {
                may_fail.insert(other.change.address.clone());
            }
        }
        doubts.push(VerdictBlocker { may_fail, ..VerdictBlocker::hiding(reason) });
        only_change.get_or_insert(address.clone());
    }
    if touched.iter().any(|object| !never_made.contains(&object.position)) {
        only_change = None;
    }
    RefusedBase { doubts, only_change }
}
