//! Sends an accepted request on to the API server, as the user that it was accepted as.

use std::collections::HashMap;
use std::sync::Arc;

use applyrace_scenarios::format::Verb;
use bytes::Bytes;
use http::{HeaderValue, header};

use super::{Caller, Reply, Request};
use crate::error::Result;
use crate::server::{Answer, Server, Target, Written, timed};

/// A released request's reply, and the objects that it may have changed.
pub(crate) struct Landed {
    pub(crate) reply: Reply,
    pub(crate) changed: Vec<Target>,
}

impl From<Reply> for Landed {
    fn from(reply: Reply) -> Self {
        Self { reply, changed: Vec::new() }
    }
}

#[derive(Default)]
pub(super) struct Forwarder {
    /// The server's answers to polls, kept until the next write. Twenty virtual minutes hold hundreds of polls.
    polls: HashMap<(http::Uri, Caller), Arc<Answer>>,
}

impl Forwarder {
    pub(super) async fn forward(
        &mut self,
        server: &mut Server,
        request: &Request,
        caller: &Caller,
        is_poll: bool,
    ) -> Result<Landed> {
        let poll = is_poll.then(|| (request.raw.uri().clone(), caller.clone()));
        if let Some(answer) = poll.as_ref().and_then(|poll| self.polls.get(poll)) {
            return Ok(Reply::Answer(answer.clone()).into());
        }
        let Some(upstream) = impersonating(&request.raw, caller) else { return Ok(Reply::unauthorized().into()) };
        if !caller.is_admin() || request.is_review() {
            server.before_authorization().await?;
        }
        let mut changed = Vec::new();
        if request.is_write() {
            self.polls.clear();
            changed = server.before_write(&request.target).await?;
        }
        if request.is_admitted() {
            server.before_admission(request.raw.method(), &request.target).await?;
        }
        let answer = Arc::new(timed(&mut server.round_trips.requests, server.link.send(upstream)).await?);
        if answer.status >= 500 {
            // A sick server's error must not be taken for the strategy's.
            server.link.get("/readyz").await?.expect_success()?;
        }
        if request.is_write() {
            let mut target = request.target.clone();
            if target.name().ends_with('*') && answer.is_success() {
                target = Target::of(&target.kind, &answer.body);
                changed = vec![target.clone()];
            }
            let effect = effect_of(request, &answer);
            if matches!(effect, Written::Nothing) {
                changed.clear();
            }
            server.after_write(&target, effect).await?;
        }
        self.polls.extend(poll.map(|poll| (poll, answer.clone())));
        Ok(Landed { reply: Reply::Answer(answer), changed })
    }
}

fn effect_of<'a>(request: &Request, answer: &'a Answer) -> Written<'a> {
    let is_whole = matches!(request.subresource.as_deref(), None | Some("status" | "finalize"))
        && answer.body["apiVersion"] != "meta.k8s.io/v1";
    match Written::of(answer, request.verb == Verb::Delete) {
        // The deletion of a set can be refused half way.
        _ if request.target.name.is_none() => Written::Unknown,
        Written::Nothing => Written::Nothing,
        _ if !is_whole => Written::Unknown,
        effect => effect,
    }
}

/// The request with none of the client's own credentials. `None` if no header can hold the user's name.
pub(super) fn impersonating(request: &http::Request<Bytes>, caller: &Caller) -> Option<http::Request<Bytes>> {
    // A list at version 0 comes from a cache that may trail the last write.
    let query = request.uri().query().unwrap_or_default().split('&').filter(|pair| *pair != "resourceVersion=0");
    let path = format!("{}?{}", request.uri().path(), query.collect::<Vec<_>>().join("&"));
    let mut upstream =
        http::Request::builder().method(request.method()).uri(path).header("impersonate-user", caller.user.as_bytes());
    for group in &caller.groups {
        upstream = upstream.header("impersonate-group", group.as_bytes());
    }
    for name in [header::CONTENT_TYPE, header::USER_AGENT, header::ACCEPT] {
        if let Some(value) = request.headers().get(&name) {
            upstream = upstream.header(name, value);
        }
    }
    let mut upstream = upstream.body(request.body().clone()).ok()?;
    // A client that prefers protobuf takes JSON too, and the gate has to read the answer.
    if upstream
        .headers()
        .get(header::ACCEPT)
        .is_some_and(|accept| accept.as_bytes().starts_with(super::protobuf::CONTENT_TYPE.as_bytes()))
    {
        upstream.headers_mut().insert(header::ACCEPT, HeaderValue::from_static("application/json"));
    }
    Some(upstream)
}
