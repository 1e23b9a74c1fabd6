//! Which resources of an apply may give a role the right to an action.

use applyrace_engine::error::Result;
use applyrace_model::json::text;
use serde_json::Value;

use super::AccountParts;
use super::progress::{ResourceVersion, Version, Viewpoint};
use crate::identifiers::object_name;
use crate::policy::{PolicyAnswer, PolicyRequest};

const POLICY: &str = "aws_iam_policy";
/// The types that give a role a policy, each with the argument that names the role.
const GRANTS: [(&str, &str); 4] = [
    ("aws_iam_role_policy", "role"),
    ("aws_iam_role_policy_attachment", "role"),
    ("aws_iam_policy_attachment", "roles"),
    ("aws_iam_role", "name"),
];

/// False only if the document is known, and surely does not allow it.
fn may_allow(document: &Value, request: &PolicyRequest<'_>) -> bool {
    let parsed = document.as_str().map_or(Some(document.clone()), |text| serde_json::from_str(text).ok());
    parsed.filter(Value::is_object).is_none_or(|it| request.is_allowed(&[it], None) != PolicyAnswer::No)
}

/// The versions of the changing resources that may allow the role this request.
pub(super) async fn changing_grants<'a>(
    view: Viewpoint<'a>,
    role: &str,
    request: &PolicyRequest<'_>,
    account: &mut AccountParts<'_>,
) -> Result<Vec<ResourceVersion<'a>>> {
    let (policies, mut grants) = (view.versions(POLICY), Vec::new());
    for (resource_type, argument) in GRANTS {
        for grant in view.versions(resource_type).into_iter().filter(|it| view.names(it, argument, role)) {
            let arn = text(grant.value("policy_arn"));
            let is_its_policy = |policy: &&ResourceVersion<'_>| match grant.operation.zip(policy.operation) {
                Some((own, made)) if grant.is_unknown("policy_arn") => {
                    policy.version == Version::New && view.outline().must_precede(made, own)
                }
                _ => !arn.is_empty() && *policy.value("name") == object_name(arn),
            };
            let attached: Vec<&ResourceVersion<'a>> = policies.iter().filter(is_its_policy).collect();
            let mut allowing = attached.iter().filter(|it| may_allow(it.value("policy"), request)).map(|it| **it);
            if grant.operation.is_none() {
                grants.extend(allowing.filter(|policy| policy.operation.is_some()));
                continue;
            }
            let allows = match resource_type {
                "aws_iam_role_policy" => may_allow(grant.value("policy"), request),
                "aws_iam_role" => {
                    ["inline_policy", "managed_policy_arns"].iter().any(|it| grant.resource.arguments.contains(*it))
                }
                _ if attached.is_empty() => {
                    may_allow(&*account.roles.own_policy_of_aws(arn, account.place, account.emulator).await?, request)
                }
                _ => allowing.next().is_some(),
            };
            grants.extend(allows.then_some(grant));
        }
    }
    Ok(grants)
}
