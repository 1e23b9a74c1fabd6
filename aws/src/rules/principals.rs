//! A role or a user must be there, and must have spread, before a policy or a service is given its name.

use applyrace_model::json::text;
use serde::Deserialize;

use super::progress::{Existence, ResourceVersion, Viewpoint};
use super::row::RowHead;
use super::spreading::{self, Retries};
use super::{Assessment, Objection, tables};
use crate::action::AwsAction;
use crate::errors::Refused;
use crate::identifiers::object_name;
use crate::policy;

#[derive(Deserialize)]
pub(crate) struct PrincipalRow {
    #[serde(flatten)]
    pub(crate) head: RowHead,
    /// The member that gives a role or a user. With none, they are the principals of the call's policy.
    names: Option<String>,
    /// What that member names when it has no ARN, as ARNs spell it. With none, it is a role.
    kind: Option<String>,
    /// Set if a principal that is seconds old is refused too.
    spreading: Option<Retries>,
    pub(crate) error: Refused,
}

/// The resources of the apply that are this principal, which is an ARN or the name of one of this `kind`.
fn resources_of<'a>(view: Viewpoint<'a>, principal: &str, kind: &str, account: &str) -> Vec<ResourceVersion<'a>> {
    let resource = match principal.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", _, "iam", _, own, resource] if own == account => resource,
        [_] => kind,
        _ => return Vec::new(),
    };
    let name = object_name(principal);
    let (resource_type, service) = match resource.split('/').collect::<Vec<_>>()[..] {
        ["role", "aws-service-role", service, _] => ("aws_iam_service_linked_role", Some(service)),
        ["role", ..] => ("aws_iam_role", None),
        ["user", ..] => ("aws_iam_user", None),
        ["instance-profile", ..] => ("aws_iam_instance_profile", None),
        _ => return Vec::new(),
    };
    let is_it = |it: &ResourceVersion<'_>| match service {
        Some(service) => {
            let suffix = name.split_once('_').map_or("", |(_, suffix)| suffix);
            it.value("aws_service_name") == service && text(it.value("custom_suffix")) == suffix
        }
        None => *it.value("name") == name || it.operation.is_some() && it.operation == view.maker_of(&name),
    };
    view.versions(resource_type).into_iter().filter(is_it).collect()
}

pub(super) fn assess(view: Viewpoint<'_>, action: &AwsAction, assessment: &mut Assessment) {
    for row in tables().principals.iter().filter(|row| row.head.is_about(action)) {
        let principals: Vec<String> = match &row.names {
            Some(member) => action.values(member).map(str::to_owned).collect(),
            None => policy::principals_in(&action.parameters),
        };
        for principal in principals {
            let versions = resources_of(view, &principal, row.kind.as_deref().unwrap_or("role"), &action.place.account);
            let refusal = |cause: &str| row.head.refusal(&row.error, action, &[("name", &principal)], cause);
            for version in &versions {
                assessment.depend_on(view, version);
            }
            if versions.iter().any(ResourceVersion::may_be_present) {
                let objection =
                    row.spreading.and_then(|retries| spreading::objection(view, &versions, retries, refusal));
                assessment.objections.extend(objection);
            } else if let Some(late) =
                versions.iter().find(|it| it.presence == Existence::Coming).and_then(|it| it.operation)
            {
                if !view.is_far_ahead(late) {
                    assessment.objections.push(Objection::Refusal(refusal(&view.lateness_of(late))));
                }
            } else if let Some(gone) = versions.first() {
                let cause = format!("{} has been destroyed", gone.resource.address);
                assessment.objections.push(Objection::Refusal(refusal(&cause)));
            }
        }
    }
}
