//! What a service makes by itself, such as a function's log group. A resource that comes for it later finds it taken.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_engine::error::Result;
use applyrace_engine::search::{AccessMode, AccessReason};
use serde::Deserialize;

use super::grants::changing_grants;
use super::progress::Viewpoint;
use super::row::{RowHead, expanded};
use super::service_roles::GivenRoles;
use super::states::finds;
use super::{AccountParts, Assessment, Objection, tables};
use crate::action::AwsAction;
use crate::emulator::Question;
use crate::errors::Refused;
use crate::knowledge::filled;
use crate::outline::ApplyOperation;
use crate::policy::PolicyRequest;

#[derive(Deserialize)]
pub(crate) struct MadeRow {
    #[serde(flatten)]
    pub(crate) head: RowHead,
    /// The call sets the service going only if the account has this.
    if_found: Option<Question>,
    /// The kind of object, which is a key of `taken`.
    pub(crate) makes: String,
    /// Its name, with the call's members in braces.
    named: String,
    /// The member that names a function. The object is made only if that function's role may make it.
    by_function: Option<String>,
}

/// How the create of an object fails once the service has made it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TakenRow {
    pub(crate) call: String,
    /// The member that gives the object's name.
    name: String,
    /// With this member, the call makes another object than the service does.
    unless: Option<String>,
    pub(crate) error: Refused,
}

/// The settings that AWS gives a new object, and the emulator does not.
#[derive(Deserialize)]
pub(crate) struct DefaultsRow {
    #[serde(flatten)]
    pub(crate) head: RowHead,
    sets: Vec<Question>,
}

#[derive(Clone)]
struct MadeObject {
    row: &'static MadeRow,
    /// The role that the service has to make it as.
    role: Option<String>,
    /// The operation whose call has set the service going, unless that was before the change.
    cause: Option<ApplyOperation>,
}

/// The objects that services have made, or may make at any moment, by their kinds and names.
#[derive(Clone, Default)]
pub(super) struct MadeObjects {
    by_services: BTreeMap<(&'static str, String), MadeObject>,
    /// A service has no need to make what a resource has.
    by_resources: BTreeSet<(&'static str, String)>,
}

/// The kind and the name of the object that a call creates, if a service could have made that.
fn created_by(action: &AwsAction) -> Option<(&'static TakenRow, (&'static str, String))> {
    let (kind, row) = tables().taken.iter().find(|(_, row)| action.is(&row.call))?;
    let is_another = row.unless.as_deref().and_then(|member| action.get(member)).is_some();
    Some((row, (kind.as_str(), action.get(&row.name).filter(|_| !is_another)?.to_owned())))
}

impl MadeObjects {
    /// Takes in a write that has succeeded.
    pub(super) async fn learn(
        &mut self,
        action: &AwsAction,
        cause: Option<&ApplyOperation>,
        given: &GivenRoles,
        account: &mut AccountParts<'_>,
    ) -> Result<()> {
        if let Some((_, object)) = created_by(action) {
            self.by_services.remove(&object);
            self.by_resources.insert(object);
        }
        for row in tables().made.iter().filter(|row| row.head.is_about(action)) {
            if let Some(question) = &row.if_found
                && !finds(question, None, action, account.emulator).await?
            {
                continue;
            }
            let function = row.by_function.as_ref().and_then(|member| expanded(&format!("{{{member}}}"), action).pop());
            let role = function.and_then(|function| given.get(&function, "Role")).map(str::to_owned);
            for name in expanded(&row.named, action) {
                let made = MadeObject { row, role: role.clone(), cause: cause.cloned() };
                let object = (row.makes.as_str(), name);
                if !self.by_resources.contains(&object) {
                    self.by_services.insert(object, made);
                }
            }
        }
        Ok(())
    }

    pub(super) async fn assess(
        &self,
        view: Viewpoint<'_>,
        action: &AwsAction,
        account: &mut AccountParts<'_>,
        assessment: &mut Assessment,
    ) -> Result<()> {
        for row in tables().made.iter().filter(|row| row.head.is_about(action)) {
            for name in expanded(&row.named, action) {
                assessment.footprint.add(&("made", row.makes.as_str(), name), AccessMode::Part, AccessReason::Rule);
            }
        }
        let Some((taken, (kind, name))) = created_by(action) else { return Ok(()) };
        assessment.footprint.add(&("made", kind, &name), AccessMode::Read, AccessReason::Rule);
        let Some(made) = self.by_services.get(&(kind, name.clone())) else { return Ok(()) };
        if made.cause.as_ref().is_some_and(|cause| view.ends_far_behind(cause)) {
            return Ok(());
        }
        if let Some(role) = made.role.as_ref().filter(|role| account.roles.is_managed(role, account.place)) {
            let request = PolicyRequest::for_any_object(&action.service, &action.name);
            for grant in changing_grants(view, role, &request, account).await? {
                assessment.depend_on(view, &grant);
            }
            if !account.roles.may_allow(role, &request, account.place, account.emulator).await? {
                return Ok(());
            }
        }
        let own = &view.caller.resource().address;
        let cause = match &made.cause {
            Some(cause) => format!("{} does not wait for {own}", cause.resource().address),
            None => format!("that was so before the change, so {own} has to be imported"),
        };
        let refusal = made.row.head.refusal(&taken.error, action, &[("name", &name)], &cause);
        assessment.objections.push(Objection::Refusal(refusal));
        Ok(())
    }
}

/// Gives an object that the change has made the settings that AWS starts it with.
pub(super) async fn set_defaults(action: &AwsAction, account: &mut AccountParts<'_>) -> Result<()> {
    for row in tables().defaults.iter().filter(|row| row.head.is_about(action)) {
        for setting in row.sets.iter().filter_map(|it| filled(it, &|member| action.get(member).map(str::to_owned))) {
            account.emulator.ask(&action.place, &setting).await?;
        }
    }
    Ok(())
}
