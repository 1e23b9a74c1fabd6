//! What AWS refuses because of the state that an object is in. The emulator is asked for that state.

use applyrace_engine::error::Result;
use applyrace_engine::search::{AccessMode, AccessReason, Footprint};
use applyrace_model::json::items;
use bytes::Bytes;
use serde::Deserialize;
use serde_json::json;

use super::row::RowHead;
use super::tables;
use crate::action::AwsAction;
use crate::emulator::{Emulator, Question};
use crate::errors::Refused;
use crate::identifiers::{self, is_ec2_id};
use crate::knowledge::filled;
use crate::outline::ApplyOperation;
use crate::policy;

#[derive(Deserialize)]
pub(crate) struct StateRow {
    #[serde(flatten)]
    pub(crate) head: RowHead,
    if_found: Question,
    /// The argument that has to be among what is found, if finding anything is not enough.
    holding: Option<String>,
    /// Whether only a policy for everyone is refused.
    #[serde(default)]
    if_public: bool,
    /// For a state that is a setting: what changes it.
    setting: Option<StateSetting>,
    pub(crate) error: Refused,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StateSetting {
    /// The member that names the object, in the refused call and in these.
    of: String,
    calls: Vec<String>,
    /// The type that makes these calls.
    r#type: String,
}

impl StateRow {
    fn is_about(&self, action: &AwsAction, request: &http::Request<Bytes>) -> bool {
        self.head.is_about(action) && (!self.if_public || policy::is_public(request.body()))
    }
}

/// Whether the answer to a question about the call's objects is true, is not empty, or holds this argument.
pub(super) async fn finds(
    question: &Question,
    holding: Option<&str>,
    action: &AwsAction,
    emulator: &mut Emulator,
) -> Result<bool> {
    let Some(mut question) = filled(question, &|member| action.get(member).map(str::to_owned)) else {
        return Ok(false);
    };
    if let Some((member, id)) =
        holding.and_then(|member| Some((member, action.get(member).filter(|it| is_ec2_id(it))?)))
    {
        question.pick = question.pick.replace(&format!("${member}"), id);
    }
    let found = emulator.ask(&action.place, &question).await?.unwrap_or_default();
    Ok(match holding {
        Some(member) => items(&found).contains(&json!(action.get(member))),
        None => found == true || !items(&found).is_empty(),
    })
}

pub(super) fn footprint(action: &AwsAction, request: &http::Request<Bytes>) -> Footprint {
    let mut footprint = Footprint::default();
    for (row, setting) in tables().states.iter().filter_map(|row| Some((row, row.setting.as_ref()?))) {
        let key = ("setting", &setting.r#type, action.get(&setting.of));
        if row.is_about(action, request) {
            footprint.add(&key, AccessMode::Read, AccessReason::Rule);
        } else if setting.calls.iter().any(|call| action.is(call)) {
            footprint.add(&key, AccessMode::Part, AccessReason::Rule);
        }
    }
    footprint
}

pub(super) async fn refusal(
    action: &AwsAction,
    request: &http::Request<Bytes>,
    emulator: &mut Emulator,
) -> Result<Option<Refused>> {
    let resources = ApplyOperation::of(request).map_or(&[][..], |it| &it.outline.resources);
    for row in tables().states.iter().filter(|row| row.is_about(action, request)) {
        // A setting that is on the store never reaches the emulator.
        let is_set_unseen =
            |it: &StateSetting| resources.iter().any(|own| own.resource_type == it.r#type && !own.sends_calls);
        if !row.setting.as_ref().is_some_and(is_set_unseen)
            && finds(&row.if_found, row.holding.as_deref(), action, emulator).await?
        {
            let named = identifiers::among(&action.parameters, action);
            let name = named.first().map_or("", |it| it.parameter.value.as_str());
            return Ok(Some(row.head.refusal(&row.error, action, &[("name", name)], "")));
        }
    }
    Ok(None)
}
