//! An object's own policy may cover only that object.

use applyrace_model::json::text;
use serde::Deserialize;

use super::progress::Viewpoint;
use super::row::RowHead;
use super::{Assessment, Objection, tables};
use crate::action::AwsAction;
use crate::errors::Refused;
use crate::policy;

#[derive(Deserialize)]
pub(crate) struct CoverageRow {
    #[serde(flatten)]
    pub(crate) head: RowHead,
    /// The member that names the object which gets the policy.
    of: String,
    /// The type of such objects, which a policy names by their ARNs.
    r#type: String,
    /// That type's attribute for the name.
    name: String,
    pub(crate) error: Refused,
}

/// Only another object of the configuration counts. Any other name may be the object's own, which a placeholder hides.
pub(super) fn assess(view: Viewpoint<'_>, action: &AwsAction, assessment: &mut Assessment) {
    for row in tables().coverage.iter().filter(|row| row.head.is_about(action)) {
        let objects = view.versions(&row.r#type);
        for arn in policy::resources_in(&action.parameters) {
            let Some(path) = arn.splitn(6, ':').nth(5) else { continue };
            let name = path.split_once('/').map_or(path, |(name, _)| name);
            if action.get(&row.of).is_none_or(|own| own == name) {
                continue;
            }
            if let Some(other) = objects.iter().find(|it| text(it.value(&row.name)) == name && !name.is_empty()) {
                let cause = format!("the policy names {}", other.resource.address);
                assessment.objections.push(Objection::Refusal(row.head.refusal(&row.error, action, &[], &cause)));
            }
        }
    }
}
