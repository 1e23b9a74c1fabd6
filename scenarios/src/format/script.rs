//! The steps of a scripted operation.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Expression, ObjectRef, Span, Time};
use applyrace_model::Code;

/// The key under which a body holds an expression in place of a value.
pub const COMPUTED: &str = "$cel";

/// One thing to do. `it` is the object that the last `get` or `wait` saw, or `null`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ScriptStep {
    /// GET. A 404 is no error.
    pub get: Option<ObjectRef>,
    /// POST the body.
    pub create: Option<ObjectRef>,
    /// Server-side apply of the body.
    pub apply: Option<ObjectRef>,
    /// Merge patch with the body.
    pub patch: Option<ObjectRef>,
    /// PUT `it` with the body merged in. The server refuses if the object has changed since.
    pub update: Option<ObjectRef>,
    /// The same with no version check.
    pub overwrite: Option<ObjectRef>,
    /// DELETE.
    pub delete: Option<ObjectRef>,
    /// GET again and again, `until` a condition holds.
    pub wait: Option<ObjectRef>,
    /// Lets virtual time pass.
    pub sleep: Option<Span>,
    /// Ends the operation with this error.
    pub fail: Option<String>,
    /// Skips the step unless this is true of `it`.
    #[serde(rename = "if")]
    pub condition: Option<Expression>,
    /// The manifest, without the kind and name. `{$cel: EXPRESSION}` computes a value from `it`.
    pub body: Map<String, Value>,
    /// The field manager of a write. Default: the actor's name.
    pub field_manager: Option<String>,
    /// For `apply`: takes fields from other managers.
    pub force: bool,
    /// For `wait`: the condition on `it`. Default: `it != null`.
    pub until: Option<Expression>,
    /// For `wait`: the time between two polls. Default: 5s.
    pub every: Option<Time>,
    /// For `wait`: when to give up with an error. Default: never.
    pub timeout: Option<Time>,
    /// Errors to go on from.
    pub tolerate: Vec<Code>,
}

/// What a script step does.
#[derive(Clone, Copy, Debug)]
pub enum ScriptAction<'a> {
    /// Sends one request, or polls.
    Call(ScriptCall, &'a ObjectRef),
    /// See [`ScriptStep::sleep`].
    Sleep(Span),
    /// See [`ScriptStep::fail`].
    Fail(&'a str),
}

/// The requests that a script can send, named as the keys of [`ScriptStep`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ScriptCall {
    Get,
    Create,
    Apply,
    Patch,
    Update,
    Overwrite,
    Delete,
    Wait,
}

impl ScriptStep {
    /// What it does. A checked step does exactly one thing.
    pub fn actions(&self) -> impl Iterator<Item = ScriptAction<'_>> {
        let calls = [
            (ScriptCall::Get, &self.get),
            (ScriptCall::Create, &self.create),
            (ScriptCall::Apply, &self.apply),
            (ScriptCall::Patch, &self.patch),
            (ScriptCall::Update, &self.update),
            (ScriptCall::Overwrite, &self.overwrite),
            (ScriptCall::Delete, &self.delete),
            (ScriptCall::Wait, &self.wait),
        ];
        (calls.into_iter().filter_map(|(call, object)| Some(ScriptAction::Call(call, object.as_ref()?))))
            .chain(self.sleep.map(ScriptAction::Sleep))
            .chain(self.fail.as_deref().map(ScriptAction::Fail))
    }
}
