//! What the answer to a write says of its object.

use applyrace_engine::api::{Answer, Call};
use applyrace_model::{Verb, json, known};
use serde_json::Value;

/// What is known of an object after a write.
#[derive(Clone, Copy)]
pub(super) enum Written<'a> {
    Nothing,
    Object(&'a Value),
    Gone,
    Unknown,
}

impl<'a> Written<'a> {
    /// Reads the answer to a write of a whole object.
    pub(super) fn of(answer: &'a Answer, is_delete: bool) -> Self {
        let object = &answer.body;
        match answer.status {
            400..500 => Self::Nothing,
            200..300 if is_delete && object["kind"] == "Status" => Self::Gone,
            200..300 if json::uid(object).is_empty() => Self::Unknown,
            200..300 => match (json::is_terminating(object), is_delete) {
                (true, _) if is_held(object) => Self::Object(object),
                // A namespace outlasts its first DELETE even then, and a Pod does not.
                (true, true) => Self::Unknown,
                // The update that lets an object go removes it, and some kinds answer a DELETE with what it was.
                (true, false) | (false, true) => Self::Gone,
                (false, false) => Self::Object(object),
            },
            _ => Self::Unknown,
        }
    }

    /// Reads the answer to a client's write, which may be of a part or of a set.
    pub(super) fn by(call: &Call, answer: &'a Answer) -> Self {
        let is_whole = matches!(call.part.as_deref(), None | Some("status" | "finalize"))
            && answer.body["apiVersion"] != "meta.k8s.io/v1";
        match Self::of(answer, call.verb == Verb::Delete) {
            // The deletion of a set can be refused half way.
            _ if call.object.name.is_none() => Self::Unknown,
            Self::Nothing => Self::Nothing,
            _ if !is_whole => Self::Unknown,
            effect => effect,
        }
    }
}

/// Whether a finalizer or a grace period keeps an object that is being deleted.
fn is_held(object: &Value) -> bool {
    let is_namespace = object["apiVersion"] == "v1" && object["kind"] == known::NAMESPACE.name;
    !json::finalizers(object).is_empty()
        || object["metadata"]["deletionGracePeriodSeconds"].as_i64().is_some_and(|seconds| seconds != 0)
        || (is_namespace && !json::items(&object["spec"]["finalizers"]).is_empty())
}
