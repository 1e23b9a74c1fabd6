//! A parsed request, and who sends it.

use applyrace_model::{ObjectId, Time, Verb};
use bytes::Bytes;
use serde_json::Value;

/// Whether a call may change anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The call changes nothing.
    Read,
    /// The server treats it as a write, and stores nothing.
    DryRun,
    /// The call may change objects.
    Write,
}

/// A request, as its API has parsed it.
#[derive(Clone, Debug)]
pub struct Call {
    /// What the call does to the object.
    pub verb: Verb,
    /// The object or the set of objects that the call names.
    pub object: ObjectId,
    /// A part of the object with an address of its own, such as `status`.
    pub part: Option<String>,
    /// What tells it from other calls with this verb and object. It is a part of the step's name, so it holds no value.
    pub fields: Vec<String>,
    /// Whether the call may write.
    pub access: Access,
    /// As much of the request's body as the harness needs.
    pub body: Value,
    /// The request as it was sent.
    pub request: http::Request<Bytes>,
    /// Set by the filter that lets it in.
    pub caller: Option<Caller>,
    /// Whether the call repeats a read to see if anything has changed, so that an earlier answer may serve.
    pub is_poll: bool,
    /// Whether its answer is a stream of changes, which stays open.
    pub is_watch: bool,
}

impl Call {
    /// Whether the call may change objects.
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
    /// The name of the user.
    pub user: String,
    /// The user's groups.
    pub groups: Vec<String>,
}

/// A bearer token, which expires on the virtual clock.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    /// Whom the token stands for.
    pub principal: String,
    /// Two actors never hold the same token.
    pub holder: String,
    /// The virtual time at which its holder got it.
    pub made: Time,
    /// How old it already was at `made`.
    pub age: Time,
    /// Whether its holder gets another before it expires.
    pub is_renewed: bool,
}

/// What a request proves its sender with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Credential {
    /// Always accepted, like a client certificate.
    Fixed(Caller),
    /// Accepted only while a filter finds it valid.
    Token(Token),
}
