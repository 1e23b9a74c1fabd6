//! One operation as a Kubernetes client: who it is, and its requests, with client-go's retries.

use std::rc::Rc;

use applyrace_engine::actor::ActorContext;
use applyrace_engine::api::{Credential, Reply, Sending};
use applyrace_engine::gate::inbox::Timer;
use applyrace_engine::history::{Attempt, Failure, RequestError};
use applyrace_model::{ObjectId, Role, Time};
use bytes::Bytes;
use http::{HeaderValue, Method, header};
use kube::api::{DeleteParams, GetParams, Patch, PatchParams, PostParams};
use serde_json::Value;

use crate::strategy::ResolvedStrategy;
use crate::tokens::Tokens;

const CLIENT_GO_RETRIES: usize = 10;

type Built = Result<http::Request<Vec<u8>>, kube::core::request::Error>;

/// How a wait polls: the first gap, doubling up to the last.
#[derive(Clone, Copy)]
pub(crate) struct Polling {
    pub(crate) first: Time,
    pub(crate) longest: Time,
    pub(crate) timeout: Option<Time>,
}

impl Polling {
    pub(crate) fn every(gap: Time, timeout: Option<Time>) -> Self {
        Self { first: gap, longest: gap, timeout }
    }
}

fn builder(target: &ObjectId) -> kube::core::Request {
    kube::core::Request::new(target.collection_path())
}

fn by(manager: &str) -> PostParams {
    PostParams { field_manager: Some(manager.to_owned()), dry_run: false }
}

fn bytes(body: &Value) -> Vec<u8> {
    body.to_string().into_bytes()
}

/// A JSON Patch if `patch` is an array, and otherwise a merge patch.
fn typed_as(patch: &Value, mut built: Built) -> Built {
    if let (Ok(request), true) = (&mut built, patch.is_array()) {
        request.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json-patch+json"));
    }
    built
}

/// Makes one kind of error no error.
pub(crate) fn tolerating<T: Default>(status: u16, attempt: Attempt<T>) -> Attempt<T> {
    attempt.or_else(|failure| if failure.is(status) { Ok(T::default()) } else { Err(failure) })
}

/// One operation's client.
#[derive(Clone)]
pub struct Task {
    /// How its requests reach the gate.
    pub context: ActorContext,
    /// The strategy that it is part of.
    pub strategy: Rc<ResolvedStrategy>,
    /// The name of the identity that it acts as.
    pub identity: String,
    /// The tokens of its apply.
    pub tokens: Rc<Tokens>,
}

impl Task {
    /// Its token is new.
    pub fn new(context: ActorContext, strategy: &Rc<ResolvedStrategy>, identity: &str) -> Self {
        let tokens = Rc::new(Tokens::new(context.now(), context.now()));
        Self { context, strategy: strategy.clone(), identity: identity.to_owned(), tokens }
    }

    /// What its next request is sent with.
    pub fn credential(&self) -> Credential {
        self.tokens.credential(&self.strategy, &self.context.requester.actor, &self.identity, self.context.now())
    }

    async fn call(&mut self, built: Built, is_poll: bool) -> Attempt<Value> {
        let request =
            built.map_err(|cause| Failure::harness_error(format!("cannot build a request: {cause}")))?.map(Bytes::from);
        let mut retries = 0;
        loop {
            let awaits = if is_poll { self.context.requester.after.last().copied() } else { None };
            let sending = Sending { is_poll, awaits, ..Sending::new(self.credential()) };
            let (error, pause) = match self.context.send(request.clone(), sending).await {
                Reply::Answer(answer) if answer.is_success() => return Ok(answer.body.clone()),
                Reply::Answer(answer) => {
                    let header = answer.raw.headers().get(header::RETRY_AFTER);
                    let asked = header.and_then(|value| value.to_str().ok()?.parse().ok());
                    let pause = if answer.status == 429 || answer.status >= 500 { asked } else { None };
                    (RequestError::Status(answer.status, answer.message()), pause)
                }
                Reply::Lost => (RequestError::Lost, (request.method() == Method::GET).then_some(1)),
                Reply::Admitted(_) | Reply::Refused => (RequestError::Refused, None),
                Reply::Killed => return Err(Failure::Killed),
            };
            match pause {
                Some(seconds) if retries < CLIENT_GO_RETRIES => self.context.sleep(Time::seconds(seconds)).await,
                _ => return Err(Failure::Request(error)),
            }
            retries += 1;
        }
    }

    pub(crate) async fn get(&mut self, target: &ObjectId) -> Attempt<Value> {
        let built = match &target.name {
            Some(name) => builder(target).get(name, &GetParams::default()),
            None => builder(target).list(&Default::default()),
        };
        self.call(built, false).await
    }

    /// The object, or `null`.
    pub(crate) async fn find(&mut self, target: &ObjectId) -> Attempt<Value> {
        tolerating(404, self.get(target).await)
    }

    /// Creates an object.
    pub async fn post(&mut self, target: &ObjectId, manifest: &Value, manager: &str) -> Attempt<Value> {
        self.call(builder(target).create(&by(manager), bytes(manifest)), false).await
    }

    pub(crate) async fn put(&mut self, target: &ObjectId, manifest: &Value, manager: &str) -> Attempt<Value> {
        self.call(builder(target).replace(target.name(), &by(manager), bytes(manifest)), false).await
    }

    pub(crate) async fn put_part(&mut self, target: &ObjectId, subresource: &str, manifest: &Value) -> Attempt<Value> {
        self.call(
            builder(target).replace_subresource(
                subresource,
                target.name(),
                &by(&self.context.requester.actor),
                bytes(manifest),
            ),
            false,
        )
        .await
    }

    /// Applies an object on the server's side.
    pub async fn apply(&mut self, target: &ObjectId, manifest: &Value, manager: &str, force: bool) -> Attempt<Value> {
        let params = PatchParams { force, ..PatchParams::apply(manager) };
        self.call(builder(target).patch(target.name(), &params, &Patch::Apply(manifest)), false).await
    }

    /// Patches an object.
    pub async fn patch(&mut self, target: &ObjectId, patch: &Value, manager: &str) -> Attempt<Value> {
        let built = builder(target).patch(target.name(), &PatchParams::apply(manager), &Patch::Merge(patch));
        self.call(typed_as(patch, built), false).await
    }

    pub(crate) async fn patch_status(&mut self, target: &ObjectId, patch: &Value) -> Attempt<Value> {
        let params = PatchParams::apply(&self.context.requester.actor);
        let built = builder(target).patch_subresource("status", target.name(), &params, &Patch::Merge(patch));
        self.call(typed_as(patch, built), false).await
    }

    pub(crate) async fn get_status(&mut self, target: &ObjectId) -> Attempt<Value> {
        self.call(builder(target).get_subresource("status", target.name()), false).await
    }

    /// Deletes an object, or every object of a set.
    pub async fn delete(&mut self, target: &ObjectId, params: &DeleteParams) -> Attempt<Value> {
        let built = match &target.name {
            Some(name) => builder(target).delete(name, params),
            None => builder(target).delete_collection(params, &Default::default()),
        };
        self.call(built, false).await
    }

    /// Reads the object, `null` once it has gone, until `is_done` says so. The first poll is at once.
    pub(crate) async fn poll(
        &mut self,
        target: &ObjectId,
        polling: Polling,
        mut is_done: impl FnMut(Attempt<Value>) -> Attempt<bool>,
    ) -> Attempt {
        let is_endless = polling.timeout.is_none() && self.context.requester.role == Role::StandIn;
        let (start, mut gap) = (self.context.now(), polling.first);
        loop {
            let seen = self.call(builder(target).get(target.name(), &GetParams::default()), true).await;
            if is_done(tolerating(404, seen))? {
                return Ok(());
            }
            if let Some(timeout) = polling.timeout.filter(|&timeout| self.context.now() + gap > start + timeout) {
                self.context.sleep(start + timeout - self.context.now()).await;
                return Err(Failure::GaveUp(format!("timed out after {timeout} waiting for {target}")));
            }
            self.context.pause(gap.into(), if is_endless { Timer::Periodic } else { Timer::OneShot }).await;
            gap = (gap + gap).min(polling.longest);
        }
    }
}
