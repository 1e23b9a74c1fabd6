//! A parsed request, and who sends it.

use applyrace_model::{ObjectId, Time, Verb};
use bytes::Bytes;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// The server treats it as a write, and stores nothing.
    DryRun,
    Write,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub(crate) verb: Verb,
    pub(crate) object: ObjectId,
    /// A part of the object with an address of its own, such as `status`.
    pub(crate) part: Option<String>,
    /// What tells it from other calls with this verb and object. It is a part of the step's name, so it holds no value.
    pub(crate) fields: Vec<String>,
    pub(crate) access: Access,
    /// As much of it as the harness needs.
    pub(crate) body: Value,
    pub(crate) request: http::Request<Bytes>,
    /// Set by the filter that lets it in.
    pub(crate) caller: Option<Caller>,
    /// It repeats a read to see whether anything has changed, so an earlier answer may serve.
    pub(crate) is_poll: bool,
    /// Whether its answer is a stream of changes, which stays open.
    pub(crate) is_watch: bool,
}

impl Call {
    pub(crate) fn is_write(&self) -> bool {
        self.access == Access::Write
    }

    /// The object, as a step's name has it.
    pub(crate) fn object_name(&self) -> String {
        self.part.as_ref().map_or_else(|| self.object.to_string(), |part| format!("{} ({part})", self.object))
    }
}

/// A user, as an API knows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Caller {
    pub(crate) user: String,
    pub(crate) groups: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Token {
    pub(crate) principal: String,
    /// Two actors never hold the same token.
    pub(crate) holder: String,
    pub(crate) made: Time,
    /// How old it already was at `made`.
    pub(crate) age: Time,
    /// Whether its holder gets another before it expires.
    pub(crate) is_renewed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Credential {
    /// Always accepted, like a client certificate.
    Fixed(Caller),
    Token(Token),
}
