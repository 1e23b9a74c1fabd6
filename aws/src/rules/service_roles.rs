//! A service acts as the role that it is given, so it needs that role's policies while its object is made, and until
//! that has gone. A role that the configuration does not make is taken to be enough.

use std::collections::HashMap;

use applyrace_engine::error::Result;
use applyrace_model::ReasonKind;
use applyrace_model::json::items;
use serde::Deserialize;

use super::grants::changing_grants;
use super::progress::{Existence, ResourceVersion, Version, Viewpoint};
use super::row::{RowHead, with_cause};
use super::spreading::{self, Retries};
use super::{AccountParts, Assessment, Leftover, Objection, tables};
use crate::action::{ActionEffect, AwsAction};
use crate::errors::Refused;
use crate::identifiers::{self, object_name};
use crate::policy::PolicyRequest;

#[derive(Deserialize)]
pub(crate) struct ServiceRoleRow {
    #[serde(flatten)]
    pub(crate) head: RowHead,
    /// The member that gives the role, in this call or in the one that made the object.
    role: String,
    /// The member that names the object, for a call that need not give its role.
    of: Option<String>,
    /// A block that the resource has to have, for a call that does not show it.
    with: Option<String>,
    /// The role has to be allowed each of these.
    needs: Vec<String>,
    /// Set if a policy that is seconds old is not enough.
    spreading: Option<Retries>,
    /// How the call fails.
    pub(crate) error: Option<Refused>,
    /// Whether that error comes only at the end of a slow operation, which waits for the policy until then.
    #[serde(default)]
    waits: bool,
    /// What stays behind, for a deletion that goes ahead. With neither this nor an error, the verdict is left open.
    leaves: Option<String>,
}

/// The roles that objects have been given, by each object's name and the member that gave the role.
#[derive(Clone, Default)]
pub(super) struct GivenRoles(HashMap<(String, String), String>);

impl GivenRoles {
    /// Takes in a write that has succeeded.
    pub(super) fn learn(&mut self, action: &AwsAction) {
        let named = identifiers::among(&action.parameters, action);
        let (roles, objects): (Vec<_>, Vec<_>) =
            named.iter().filter(|it| it.is_top_level()).partition(|it| it.object.is_a_role());
        for (role, object) in roles.iter().flat_map(|role| objects.iter().map(move |object| (role, object))) {
            self.0.insert((object.object.name.clone(), role.parameter.member().to_owned()), role.object.name.clone());
        }
    }

    pub(super) fn get(&self, object: &str, member: &str) -> Option<&str> {
        self.0.get(&(object.to_owned(), member.to_owned())).map(String::as_str)
    }
}

impl ServiceRoleRow {
    fn role_in(&self, action: &AwsAction, given: &GivenRoles) -> Option<String> {
        let earlier = || given.get(&object_name(action.get(self.of.as_deref()?)?), &self.role).map(str::to_owned);
        action.values(&self.role).next().map(object_name).or_else(earlier)
    }

    fn objection(&self, view: Viewpoint<'_>, action: &AwsAction, role: &str, cause: &str) -> Objection {
        let address = &view.caller.resource().address;
        match (&self.error, &self.leaves) {
            (Some(error), _) => {
                let refusal = self.head.refusal(error, action, &[("name", role)], cause);
                Objection::Refusal(if self.waits { refusal.until_a_write() } else { refusal })
            }
            (None, Some(what)) => Objection::Leftover(Leftover {
                what: format!("{what} of {address}"),
                rule: with_cause(&self.head.rule, cause),
            }),
            (None, None) => Objection::Doubt(ReasonKind::IamUndecided.because(format!(
                "{cause}, which its role needs; add `depends_on`, as {}",
                self.head.rule.trim_end_matches('.')
            ))),
        }
    }
}

pub(super) async fn assess(
    view: Viewpoint<'_>,
    action: &AwsAction,
    given: &GivenRoles,
    account: &mut AccountParts<'_>,
    assessment: &mut Assessment,
) -> Result<()> {
    for row in tables().service_roles.iter().filter(|row| row.head.is_about(action)) {
        let lacks_block =
            row.with.as_ref().is_some_and(|block| items(&view.caller.resource().before[block]).is_empty());
        let is_a_deletion = action.effect() == ActionEffect::Removes;
        // A deletion needs the role at its start and at its end.
        if lacks_block || !is_a_deletion && row.waits != assessment.is_resumed {
            continue;
        }
        let Some(role) = row.role_in(action, given).filter(|role| account.roles.is_managed(role, account.place)) else {
            continue;
        };
        for (service, needed) in row.needs.iter().filter_map(|it| it.split_once(':')) {
            let request = PolicyRequest::for_any_object(service, needed);
            let grants = changing_grants(view, &role, &request, account).await?;
            let is_far_ahead = |it: &&ResourceVersion<'_>| {
                !is_a_deletion && it.version == Version::New && it.operation.is_some_and(|key| view.is_far_ahead(key))
            };
            for grant in grants.iter().filter(|it| !is_far_ahead(it)) {
                assessment.depend_on(view, grant);
            }
            if grants.iter().filter(is_far_ahead).any(|it| it.presence == Existence::Coming) {
                continue;
            }
            let was_allowed = account.roles.may_have_allowed(&role, &request, account.place);
            if account.roles.may_allow(&role, &request, account.place, account.emulator).await? {
                if let Some((retries, error)) = row.spreading.zip(row.error.as_ref()).filter(|_| !was_allowed) {
                    let refusal = |cause: &str| row.head.refusal(error, action, &[("name", &role)], cause);
                    assessment.objections.extend(spreading::objection(view, &grants, retries, refusal));
                }
            } else if let Some(cause) = lack(view, &grants, is_a_deletion, was_allowed) {
                assessment.objections.push(if only_guesses(view, &grants) && !is_a_deletion {
                    Objection::Doubt(ReasonKind::IamUndecided.because(format!(
                        "{cause}, and the plan does not show whether the role {role} needs that for {service}:{needed}; give the role that right in a policy that comes first"
                    )))
                } else {
                    row.objection(view, action, &role, &cause)
                });
            }
        }
    }
    Ok(())
}

/// Whether every grant that is yet to come waits for the caller, and has a policy that the plan does not show.
fn only_guesses(view: Viewpoint<'_>, grants: &[ResourceVersion<'_>]) -> bool {
    grants.iter().filter(|it| it.presence == Existence::Coming).all(|grant| {
        let waits = grant.operation.is_some_and(|key| view.outline().must_precede(view.caller.key, key));
        waits && (grant.is_unknown("policy") || grant.is_unknown("policy_arn"))
    })
}

/// Why the change is the cause of a role's lacking a right, if it is.
fn lack(view: Viewpoint<'_>, grants: &[ResourceVersion<'_>], is_a_deletion: bool, was_allowed: bool) -> Option<String> {
    let with = |presence| grants.iter().find(|it| it.presence == presence);
    if with(Existence::Unknown).is_some() {
        None
    } else if is_a_deletion {
        // An earlier apply may have taken the policy away.
        let gone = with(Existence::Gone).map_or("that policy", |grant| &grant.resource.address);
        was_allowed.then(|| format!("{gone} goes before {}", view.caller.resource().address))
    } else {
        Some(view.lateness_of(with(Existence::Coming)?.operation?))
    }
}

/// A provider that assumes a role cannot use a policy of that role before it has spread.
pub(super) async fn assess_caller(
    view: Viewpoint<'_>,
    action: &AwsAction,
    account: &mut AccountParts<'_>,
    assessment: &mut Assessment,
) -> Result<()> {
    let Some(role) = action.principal.role().filter(|role| account.roles.is_managed(role, account.place)) else {
        return Ok(());
    };
    let request = PolicyRequest::of(action);
    if !account.roles.may_have_allowed(role, &request, account.place) {
        let grants = changing_grants(view, role, &request, account).await?;
        let refusal = |cause: &str| {
            crate::roles::denial(action).by_rule(with_cause("IAM takes some seconds to honour a new policy.", cause))
        };
        assessment.objections.extend(spreading::objection(view, &grants, Retries::NotRetried, refusal));
    }
    Ok(())
}
