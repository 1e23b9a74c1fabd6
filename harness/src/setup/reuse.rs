//! Whether the end of a deletion has to be scheduled.

use std::collections::HashSet;

use applyrace_model::{ObjectId, known};
use applyrace_terraform::{Action, Change, Plan, Side, object};

/// Whether anything that the plan writes could be, or lie in, an object that it destroys.
pub(super) fn may_reuse_what_it_deletes(plan: &Plan) -> bool {
    let objects = |side: Side| {
        let acts = |change: &&Change| {
            match side {
                // An upgrade deletes what has left the chart.
                Side::Before => {
                    change.action.destroys()
                        || (change.action == Action::Update && change.resource_type == "helm_release")
                }
                Side::After => change.action.writes(),
            }
        };
        let in_cluster = plan
            .changes()
            .iter()
            .filter(acts)
            .filter(|change| applyrace_model::providers::is_in_cluster(&change.resource_type));
        // `None` is an object that cannot be named, such as those of a chart.
        in_cluster
            .map(|change| {
                if change.resource_type == "helm_release" {
                    return None;
                }
                object::claims(change, side).pop().map(|claim| claim.object)
            })
            .collect::<HashSet<_>>()
    };
    let (destroyed, written) = (objects(Side::Before), objects(Side::After));
    let holds_others =
        |object: &Option<ObjectId>| object.as_ref().is_none_or(|o| o.is(&known::NAMESPACE) || o.is(&known::DEFINITION));
    !destroyed.is_empty()
        && !written.is_empty()
        && (written.contains(&None) || destroyed.iter().any(|object| holds_others(object) || written.contains(object)))
}
