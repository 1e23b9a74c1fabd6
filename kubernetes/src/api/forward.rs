//! Passes a client's request on as the user that it was accepted as, or refuses it as the server would.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use applyrace_engine::api::{BoxError, Caller, Passthrough, Reply, Route, Streamed};
use applyrace_model::{BUILT_IN, Time};
use async_trait::async_trait;
use bytes::Bytes;
use http::{HeaderValue, Method, Response, StatusCode, header};
use http_body_util::{BodyExt, Full};
use serde_json::json;

use super::{ServerConnection, identity, protobuf, request};

/// The request with none of the client's own credentials. `None` if no header can hold the user's name.
pub(super) fn impersonating(request: &http::Request<Bytes>, caller: &Caller) -> Option<http::Request<Bytes>> {
    // A list at version 0 comes from a cache that may trail the last write.
    let query = request.uri().query().unwrap_or_default().split('&').filter(|pair| *pair != "resourceVersion=0");
    let path = format!("{}?{}", request.uri().path(), query.collect::<Vec<_>>().join("&"));
    let mut upstream =
        http::Request::builder().method(request.method()).uri(path).header("impersonate-user", caller.user.as_bytes());
    // The namespace comes right after the version, which is one part later outside the core group.
    let mut parts =
        request.uri().path().split('/').skip(if request.uri().path().starts_with("/apis/") { 4 } else { 3 });
    let namespace = if parts.next() == Some("namespaces") { parts.next() } else { None };
    for group in identity::groups_in(caller, namespace) {
        upstream = upstream.header("impersonate-group", group.as_bytes());
    }
    for name in [header::CONTENT_TYPE, header::USER_AGENT, header::ACCEPT] {
        if let Some(value) = request.headers().get(&name) {
            upstream = upstream.header(name, value);
        }
    }
    let mut upstream = upstream.body(request.body().clone()).ok()?;
    // A client that prefers protobuf takes JSON too, and the gate has to read the answer.
    let accept = upstream.headers().get(header::ACCEPT);
    if accept.is_some_and(|accept| accept.as_bytes().starts_with(protobuf::CONTENT_TYPE.as_bytes())) {
        upstream.headers_mut().insert(header::ACCEPT, HeaderValue::from_static("application/json"));
    }
    Some(upstream)
}

/// An error in the form of a Kubernetes `Status`.
pub fn refusal(code: u16, message: &str, retry_after: Option<Time>) -> Reply {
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
    let mut response = Response::new(Bytes::from(status.to_string()));
    *response.status_mut() = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if let Some(pause) = retry_after {
        response.headers_mut().insert(header::RETRY_AFTER, pause.as_millis().div_ceil(1000).into());
    }
    response.into()
}

/// An expired token and an unmapped one look the same to the client.
pub(super) fn unauthorized() -> Reply {
    refusal(401, "Unauthorized", None)
}

/// A path, and what is accepted.
type Asked = (String, Option<HeaderValue>);

/// Discovery and watches.
pub(super) struct Unscheduled {
    connection: ServerConnection,
    /// The kinds of the built-in groups. They never change, and the kubernetes provider asks for all
    /// of them again before each request for a label or the like.
    built_in: Mutex<HashMap<Asked, Response<Bytes>>>,
}

impl Unscheduled {
    pub(super) fn new(connection: ServerConnection) -> Self {
        Self { connection, built_in: Mutex::default() }
    }

    async fn built_in_group(&self, request: http::Request<Bytes>) -> Result<Response<Bytes>, BoxError> {
        let key = (request.uri().path().to_owned(), request.headers().get(header::ACCEPT).cloned());
        let known = || self.built_in.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(response) = known().get(&key) {
            return Ok(response.clone());
        }
        let response = self.connection.send(request).await?.raw;
        known().extend(response.status().is_success().then(|| (key, response.clone())));
        Ok(response)
    }
}

fn is_built_in_group(path: &str) -> bool {
    match path.split('/').collect::<Vec<_>>()[..] {
        ["", "api"] | ["", "api", _] => true,
        ["", "apis", group, _] => BUILT_IN.iter().any(|kind| kind.group == group),
        _ => false,
    }
}

#[async_trait]
impl Passthrough for Unscheduled {
    fn route(&self, request: &http::Request<Bytes>) -> Route {
        match request::parse(request, &BUILT_IN) {
            Some(_) => Route::Hold,
            None if request::discovery(request).is_some() => Route::Hold,
            None if request.method() == Method::GET => Route::Pass(identity::admin()),
            None => Route::Refuse(refusal(405, "the gate passes only requests for resources, and discovery", None)),
        }
    }

    async fn pass(&self, request: &http::Request<Bytes>, caller: &Caller) -> Result<Streamed, BoxError> {
        let upstream = impersonating(request, caller).ok_or("the user's name is not valid")?;
        if is_built_in_group(request.uri().path()) {
            let response = self.built_in_group(upstream).await?;
            return Ok(response.map(|body| Full::new(body).map_err(BoxError::from).boxed_unsync()));
        }
        let response = self.connection.open(upstream).await?;
        Ok(response.map(|body| body.map_err(BoxError::from).boxed_unsync()))
    }

    fn unauthorized(&self) -> Reply {
        unauthorized()
    }
}
