//! An object cannot be deleted while another refers to it. The references are those in the state, and the table of
//! types says which of them keep an object.

use applyrace_model::ReasonKind;
use applyrace_model::json::text;
use applyrace_model::providers::stays_here;
use applyrace_model::type_table::uses::{DeletionInUse, InUseRow, deletion_in_use};

use super::progress::{Existence, Version, Viewpoint};
use super::row::with_cause;
use super::{Assessment, Objection};
use crate::action::{ActionEffect, AwsAction};
use crate::errors::Refused;
use crate::identifiers::is_ec2_id;
use crate::outline::{OutlinedResource, spellings, strings_in};

/// The attributes by which others refer to a resource.
const HANDLES: [&str; 3] = ["arn", "id", "name"];
/// The attributes that say what a name is unique within.
const NAME_SPACES: [&str; 4] = ["region", "rest_api_id", "api_id", "event_bus_name"];

/// Whether no other object can have this handle.
fn is_unique(handle: &str) -> bool {
    handle.starts_with("arn:") || is_ec2_id(handle)
}

/// Whether a name means the same object to both.
fn share_names(one: &OutlinedResource, other: &OutlinedResource) -> bool {
    let agree = |ours: &str, theirs: &str| ours.is_empty() || theirs.is_empty() || ours == theirs;
    let part_of_arn =
        |it: &'_ OutlinedResource, part| text(&it.before["arn"]).split(':').nth(part).unwrap_or_default().to_owned();
    NAME_SPACES.iter().all(|name| agree(text(&one.before[name]), text(&other.before[name])))
        && [3, 4].into_iter().all(|part| agree(&part_of_arn(one, part), &part_of_arn(other, part)))
}

pub(super) fn assess(view: Viewpoint<'_>, action: &AwsAction, assessment: &mut Assessment) {
    let used = view.caller.resource();
    if view.caller.effect() != ActionEffect::Removes || action.effect() == ActionEffect::Reads {
        return;
    }
    for handle in HANDLES.map(|name| text(&used.before[name])) {
        for (position, attribute) in view.outline().mentioning(handle) {
            let Some(old) = view.version_of(*position, Version::Old) else { continue };
            let user = old.resource;
            if *position == view.caller.key.0
                || stays_here(&user.resource_type)
                || !is_unique(handle) && !share_names(used, user)
            {
                continue;
            }
            let depends = user.dependencies.contains(&used.block);
            let still_names = strings_in(&user.after[attribute]).into_iter().flat_map(spellings).any(|it| it == handle);
            let stays = old.operation.is_none_or(|(_, effect)| effect == ActionEffect::Changes && still_names);
            // An attribute that no one has written may only mirror another resource, which goes.
            if stays && !depends && !user.arguments.contains(attribute) {
                continue;
            }
            let objection = match deletion_in_use(&used.resource_type, &user.resource_type) {
                DeletionInUse::Refused(row) if keeps(row, user, attribute, action) => {
                    let cause = match old.operation {
                        Some(key) if !stays && view.outline().must_precede(view.caller.key, key) => format!(
                            "{} lets go of {} only after that is destroyed; `create_before_destroy` turns this round",
                            user.address, used.address
                        ),
                        Some(_) if !stays => format!("{} can be destroyed before {} lets go of it", used.address, user.address),
                        _ => format!("{} goes on using {}", user.address, used.address),
                    };
                    Objection::Refusal(refusal(row, used, user, action).by_rule(with_cause(&row.rule, &cause)))
                }
                DeletionInUse::Unknown if (depends || is_unique(handle)) && is_a_reference(used, attribute, handle) => {
                    Objection::Doubt(ReasonKind::UnknownUse.because(format!(
                        "{} can be destroyed while {} names it, and it is not known whether AWS allows that; take the use away in an earlier apply, or replace it under `create_before_destroy`",
                        used.address, user.address
                    )))
                }
                _ => continue,
            };
            if !stays {
                assessment.depend_on(view, &old);
            }
            if stays || old.presence == Existence::Present {
                assessment.objections.push(objection);
            }
        }
    }
}

fn keeps(row: &InUseRow, user: &OutlinedResource, attribute: &str, action: &AwsAction) -> bool {
    action.is(&row.call) && row.arguments_of(&user.resource_type).any(|argument| argument == attribute)
}

/// False for a user's own name, and for a parent that both have, as two settings of one bucket do.
fn is_a_reference(used: &OutlinedResource, attribute: &str, handle: &str) -> bool {
    !HANDLES.contains(&attribute) && used.before[attribute] != handle
}

fn refusal(row: &InUseRow, used: &OutlinedResource, user: &OutlinedResource, action: &AwsAction) -> Refused {
    let (status, code, message) = &row.error;
    let message = message.replace("{id}", text(&used.before["id"])).replace("{user}", text(&user.before["id"]));
    Refused::new(*status, code, message.replace("{account}", &action.place.account))
}
