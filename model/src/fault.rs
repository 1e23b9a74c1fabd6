//! What can be made to happen to a request.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{Span, Time};

/// An error: an HTTP status, or `network` for a request that got no reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "Value")]
pub enum Code {
    /// A reply from 400 to 599.
    Status(u16),
    /// No reply.
    Network,
}

impl TryFrom<Value> for Code {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value.as_u64().and_then(|status| u16::try_from(status).ok()) {
            Some(status @ 400..600) => Ok(Self::Status(status)),
            _ if value == "network" => Ok(Self::Network),
            _ => Err(format!("{value} is not an error code\ngive a status from 400 to 599, or `network`")),
        }
    }
}

/// What a fault does to the request that it strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultEffect {
    /// The request does not land, and gets this error, with this Retry-After time.
    Reply(Code, Option<Time>),
    /// The request lands, and its reply is lost.
    LoseReply,
    /// From this request on, no actor can connect for so long.
    Outage(Span),
    /// The actor dies before the request is sent.
    Kill,
    /// The request lands, and the actor dies before it has the reply.
    KillAfter,
    /// From this request to the end of the apply, the actor's token is refused.
    ExpireToken,
}
