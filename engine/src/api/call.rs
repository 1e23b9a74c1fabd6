//! A parsed request, and who sends it.

use applyrace_model::{ObjectId, Time, Verb};
use bytes::Bytes;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// The server treats it as a write, and stores nothing.
    DryRun,
    Write,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub verb: Verb,
    pub object: ObjectId,
    /// A part of the object with an address of its own, such as `status`.
    pub part: Option<String>,
    /// What tells it from other calls with this verb and object. It is a part of the step's name, so it holds no value.
    pub fields: Vec<String>,
    pub access: Access,
    /// As much of it as the harness needs.
    pub body: Value,
    pub request: http::Request<Bytes>,
    /// Set by the filter that lets it in.
    pub caller: Option<Caller>,
    /// It repeats a read to see whether anything has changed, so an earlier answer may serve.
    pub is_poll: bool,
    /// Whether its answer is a stream of changes, which stays open.
    pub is_watch: bool,
}

impl Call {
    pub fn is_write(&self) -> bool {
        self.access == Access::Write
    }

    /// The object, as a step's name has it.
    pub fn object_name(&self) -> String {
        self.part.as_ref().map_or_else(|| self.object.to_string(), |part| format!("{} ({part})", self.object))
    }
}

/// A user, as an API knows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Caller {
    pub user: String,
    pub groups: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub principal: String,
    /// Two actors never hold the same token.
    pub holder: String,
    pub made: Time,
    /// How old it already was at `made`.
    pub age: Time,
    /// Whether its holder gets another before it expires.
    pub is_renewed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Credential {
    /// Always accepted, like a client certificate.
    Fixed(Caller),
    Token(Token),
}
