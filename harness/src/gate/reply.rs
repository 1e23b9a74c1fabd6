//! What a request gets back from the gate.

use std::sync::Arc;

use applyrace_scenarios::Time;
use applyrace_scenarios::format::Code;
use http::{HeaderValue, Response, StatusCode, header};
use serde_json::json;

use crate::server::Answer;

#[derive(Clone, Debug)]
pub(crate) enum Reply {
    Answer(Arc<Answer>),
    /// No connection could be made.
    Refused,
    /// The connection broke after the request was sent.
    Lost,
    /// The actor is dead.
    Killed,
}

impl Reply {
    /// An error in the server's own form.
    pub(crate) fn error(code: Code, message: &str, retry_after: Option<Time>) -> Self {
        let Code::Status(code) = code else { return Self::Refused };
        let reason = match code {
            401 => "Unauthorized",
            403 => "Forbidden",
            404 => "NotFound",
            409 => "Conflict",
            429 => "TooManyRequests",
            500 => "InternalError",
            503 => "ServiceUnavailable",
            _ => "",
        };
        let status = json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "message": message, "reason": reason, "code": code});
        let mut response = Response::new(status.to_string().into());
        *response.status_mut() = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if let Some(pause) = retry_after {
            response.headers_mut().insert(header::RETRY_AFTER, pause.as_millis().div_ceil(1000).into());
        }
        Self::Answer(Arc::new(Answer::new(response)))
    }

    /// An expired token and an unmapped one look the same to the client.
    pub(crate) fn unauthorized() -> Self {
        Self::error(Code::Status(401), "Unauthorized", None)
    }

    /// What went wrong, if anything did.
    pub(crate) fn failure(&self) -> Option<String> {
        match self {
            Self::Answer(answer) if answer.is_success() => None,
            Self::Answer(answer) => Some(format!("{} {}", answer.status, answer.message())),
            Self::Refused => Some("connection refused".to_owned()),
            Self::Lost => Some("the reply was lost".to_owned()),
            Self::Killed => Some("killed".to_owned()),
        }
    }
}
