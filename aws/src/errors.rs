//! Errors in the form that each of AWS's protocols gives them.

use std::sync::Arc;

use applyrace_engine::api::{Answer, BrokenRule, Reply};
use applyrace_engine::history::ErrorClass;
use applyrace_model::Time;
use applyrace_model::json::text;
use bytes::Bytes;
use http::{HeaderValue, StatusCode, header};
use serde::Deserialize;
use serde_json::json;

use crate::action::{AwsAction, AwsProtocol};
use crate::terms::{Passing, Unfinished};
use crate::{cbor, parameters};

/// The code of an error that says nothing of the change. A provider passes it on in its own message.
pub(crate) const NOT_EMULATED: &str = "ApplyraceNotEmulated";

const DENIALS: [&str; 3] = ["UnauthorizedOperation", "AccessDenied", "AccessDeniedException"];

/// An error of AWS's. A table gives one as its status, its code and its message.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "(u16, String, String)")]
pub struct Refused {
    pub(crate) status: u16,
    pub(crate) code: String,
    pub(crate) message: String,
    /// AWS's rule, for the explanation. The provider is given only the code and the message, as it retries by those.
    rule: Option<String>,
    lasts: RefusalLength,
}

/// For how long a call stays refused.
#[derive(Clone, Copy, Debug)]
enum RefusalLength {
    /// The sender gets the error, and may try again.
    Unstated,
    /// The same, and a later try is accepted.
    For(Time),
    /// The operation goes on waiting, and its sender gets the error only if no write comes that ends the wait.
    UntilAWrite,
}

impl From<(u16, String, String)> for Refused {
    fn from((status, code, message): (u16, String, String)) -> Self {
        Self::new(status, &code, message)
    }
}

/// Among a reply's extensions: IAM has refused the call.
#[derive(Clone)]
struct Denial;

pub(crate) fn is_denial(reply: &Reply) -> bool {
    matches!(reply, Reply::Answer(answer) if answer.raw.extensions().get::<Denial>().is_some())
}

/// How long it is until a refused call would be accepted, if time alone is what it needs.
pub(crate) fn passes_in(reply: &Reply) -> Option<Time> {
    let Reply::Answer(answer) = reply else { return None };
    answer.raw.extensions().get::<Passing>().map(|passing| passing.0)
}

pub(crate) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

impl Refused {
    pub(crate) fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self { status, code: code.to_owned(), message: message.into(), rule: None, lasts: RefusalLength::Unstated }
    }

    pub(crate) fn by_rule(self, rule: String) -> Self {
        Self { rule: Some(rule), ..self }
    }

    pub(crate) fn for_a_time(self, time: Time) -> Self {
        Self { lasts: RefusalLength::For(time), ..self }
    }

    pub(crate) fn until_a_write(self) -> Self {
        Self { lasts: RefusalLength::UntilAWrite, ..self }
    }

    pub(crate) fn not_emulated(why: impl Into<String>) -> Self {
        Self::new(400, NOT_EMULATED, why)
    }

    /// What ends a provider's retries. It holds no error code, as the provider would know that and try again. With no
    /// `last`, it does not quote the refusal either, for a provider that knows it by its words alone.
    pub(crate) fn for_good(last: Option<&Reply>) -> Self {
        let words = match last {
            Some(Reply::Answer(answer)) => Some(text(&answer.body["withoutCode"]).to_owned()),
            other => other.and_then(Reply::error).map(|error| error.to_string()),
        };
        let quoted = words.map(|words| format!(": {words}")).unwrap_or_default();
        Self::new(
            400,
            "TimedOut",
            format!("nothing is left that could change this, so the retries can only time out{quoted}"),
        )
    }

    pub(crate) fn reply_to(&self, action: &AwsAction) -> Reply {
        let Self { status, code, message, rule, lasts } = self;
        let error = format!("<Error><Code>{code}</Code><Message>{}</Message></Error>", escaped(message));
        let (content_type, body) = match (action.protocol, action.model.metadata.protocol.as_str()) {
            (AwsProtocol::Query, "ec2") => ("text/xml", format!("<Response><Errors>{error}</Errors></Response>")),
            (AwsProtocol::Rest, "rest-xml") if action.model.metadata.service_id == "S3" => ("text/xml", error),
            (AwsProtocol::Query, _) | (AwsProtocol::Rest, "rest-xml") => {
                ("text/xml", format!("<ErrorResponse>{error}</ErrorResponse>"))
            }
            _ => ("application/json", json!({"__type": code, "message": message}).to_string()),
        };
        let mut response = http::Response::new(Bytes::from(body));
        *response.status_mut() = StatusCode::from_u16(*status).unwrap_or(StatusCode::BAD_REQUEST);
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
        if DENIALS.contains(&code.as_str()) {
            response.extensions_mut().insert(Denial);
        }
        if let Some(rule) = rule {
            response.extensions_mut().insert(BrokenRule(rule.clone()));
        }
        match *lasts {
            RefusalLength::Unstated => {}
            RefusalLength::For(time) => drop(response.extensions_mut().insert(Passing(time))),
            RefusalLength::UntilAWrite => drop(response.extensions_mut().insert(Unfinished::Waits)),
        }
        reply(response, action)
    }
}

/// A reply to `action`, with the words of its error where the harness looks for them.
pub fn reply(response: http::Response<Bytes>, action: &AwsAction) -> Reply {
    let mut body = serde_json::Value::Null;
    if !response.status().is_success() {
        let fields = parameters::of_document(response.body());
        let field = |names: &[&str]| fields.iter().find(|it| names.contains(&it.member())).map(|it| it.value.as_str());
        let code = field(&["Code", "__type"]).or(response.status().canonical_reason()).unwrap_or_default();
        let words = field(&["Message", "message"]).unwrap_or_default();
        body = json!({"message": format!("{code}: {words}"), "withoutCode": words});
    }
    let raw = if action.protocol == AwsProtocol::Cbor { cbor::as_cbor_response(&response, action) } else { response };
    Reply::Answer(Arc::new(Answer { status: raw.status().as_u16(), body, raw }))
}

/// What the emulator lacks, if the error that a provider has printed quotes our own code for that.
pub fn gap_in(error: &str) -> Option<String> {
    let (_, why) = error.split_once(NOT_EMULATED)?;
    Some(why.trim_start_matches([':', ' ']).lines().next().unwrap_or_default().to_owned())
}

/// What the error that the provider has printed for a resource of this type says of its cause.
pub fn classify_error(resource_type: &str, error: &str) -> ErrorClass {
    const CLASHES: [&str; 9] =
        ["already", "duplicate", "inuse", "in use", "dependen", "conflict", "notempty", "not empty", "exists"];
    const ABSENCES: [&str; 7] =
        ["notfound", "not found", "nosuch", "does not exist", "couldn't find", "cannot be found", "notinuse"];
    let lower = error.to_lowercase();
    let has = |all: &[&str]| all.iter().any(|words| lower.contains(words));
    // EKS is all our own.
    if resource_type.starts_with("aws_eks_") {
        ErrorClass::OwnRule
    } else if has(&ABSENCES) {
        ErrorClass::Absence
    } else if has(&CLASHES) {
        ErrorClass::Clash
    } else {
        ErrorClass::Other
    }
}
