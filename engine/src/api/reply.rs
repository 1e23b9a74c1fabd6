//! What a request gets back.

use std::sync::Arc;

use bytes::Bytes;
use http::Response;
use serde_json::Value;

use super::Caller;
use crate::error::{Error, Result};
use crate::history::RequestError;

/// What the sender of a request gets back.
#[derive(Clone, Debug)]
pub enum Reply {
    /// The server's answer, or a filter's in the server's form.
    Answer(Arc<Answer>),
    /// A stream may be opened, as this user.
    Admitted(Caller),
    /// No connection could be made.
    Refused,
    /// The connection broke after the request was sent.
    Lost,
    /// The actor is dead.
    Killed,
}

/// Among a response's extensions: the rule that the request has broken, in a sentence. The sender is not told of it.
#[derive(Clone, Debug)]
pub struct BrokenRule(pub String);

impl Reply {
    /// The rule that the request was refused by, if its API names one.
    pub fn broken_rule(&self) -> Option<&str> {
        let Self::Answer(answer) = self else { return None };
        answer.raw.extensions().get::<BrokenRule>().map(|rule| rule.0.as_str())
    }

    /// For a log. A server's message could quote a body, so none is given.
    pub(crate) fn summary(&self) -> String {
        match self {
            Self::Answer(answer) => answer.status.to_string(),
            Self::Admitted(_) => "admitted".to_owned(),
            Self::Refused => "refused".to_owned(),
            Self::Lost => "lost".to_owned(),
            Self::Killed => "killed".to_owned(),
        }
    }

    /// Why the request failed, if it did.
    pub fn error(&self) -> Option<RequestError> {
        match self {
            Self::Answer(answer) if answer.is_success() => None,
            Self::Answer(answer) => Some(RequestError::Status(answer.status, answer.message())),
            Self::Admitted(_) => None,
            Self::Refused => Some(RequestError::Refused),
            Self::Lost => Some(RequestError::Lost),
            Self::Killed => Some(RequestError::Killed),
        }
    }
}

impl From<Response<Bytes>> for Reply {
    fn from(response: Response<Bytes>) -> Self {
        Self::Answer(Arc::new(Answer::new(response)))
    }
}

/// A reply of a server.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The HTTP status.
    pub status: u16,
    /// `null` if it is not JSON.
    pub body: Value,
    /// The response as it came.
    pub raw: Response<Bytes>,
}

impl Answer {
    /// Reads a response's status and its JSON body.
    pub fn new(raw: Response<Bytes>) -> Self {
        Self { status: raw.status().as_u16(), body: serde_json::from_slice(raw.body()).unwrap_or_default(), raw }
    }

    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        self.raw.status().is_success()
    }

    /// The server's message, or else the text of the status.
    pub fn message(&self) -> String {
        self.body["message"].as_str().map_or_else(|| self.raw.status().to_string(), str::to_owned)
    }

    /// The body of an answer to one of the harness's own requests, which must not fail.
    pub fn expect_success(self) -> Result<Value> {
        if self.is_success() {
            return Ok(self.body);
        }
        Err(Error::Server(format!("it refused the harness's own request with {}: {}", self.status, self.message())))
    }
}
