//! The requests that operations are made of, with client-go's retries.

use applyrace_scenarios::Time;
use applyrace_scenarios::format::{Code, Role};
use bytes::Bytes;
use http::{HeaderValue, Method, header};
use kube::api::{DeleteParams, GetParams, Patch, PatchParams, PostParams};
use serde_json::Value;

use super::thread::Thread;
use super::{Attempt, Failure};
use crate::gate::Reply;
use crate::lobby::Timer;
use crate::server::Target;

const CLIENT_GO_RETRIES: usize = 10;

type Built = Result<http::Request<Vec<u8>>, kube::core::request::Error>;

/// How a wait polls: the first gap, doubling up to the last.
#[derive(Clone, Copy)]
pub(super) struct Polling {
    pub(super) first: Time,
    pub(super) longest: Time,
    pub(super) timeout: Option<Time>,
}

impl Polling {
    pub(super) fn every(gap: Time, timeout: Option<Time>) -> Self {
        Self { first: gap, longest: gap, timeout }
    }
}

fn builder(target: &Target) -> kube::core::Request {
    kube::core::Request::new(target.collection_path())
}

fn by(manager: &str) -> PostParams {
    PostParams { field_manager: Some(manager.to_owned()), dry_run: false }
}

fn bytes(body: &Value) -> Vec<u8> {
    body.to_string().into_bytes()
}

/// Makes one kind of error no error.
pub(super) fn tolerating<T: Default>(status: u16, attempt: Attempt<T>) -> Attempt<T> {
    attempt.or_else(|failure| if failure.is(status) { Ok(T::default()) } else { Err(failure) })
}

impl Thread<'_> {
    async fn call(&mut self, built: Built, is_poll: bool) -> Attempt<Value> {
        let request =
            built.map_err(|cause| Failure::Flaw(format!("cannot build a request: {cause}")))?.map(Bytes::from);
        let mut retries = 0;
        loop {
            let reply = self.send(request.clone(), is_poll).await?;
            let message = reply.failure().unwrap_or_default();
            let (code, pause) = match reply {
                Reply::Answer(answer) if answer.is_success() => return Ok(answer.body.clone()),
                Reply::Answer(answer) => {
                    let asked = answer
                        .raw
                        .headers()
                        .get(header::RETRY_AFTER)
                        .and_then(|value| value.to_str().ok()?.parse().ok());
                    (Code::Status(answer.status), asked.filter(|_| answer.status == 429 || answer.status >= 500))
                }
                Reply::Lost => (Code::Network, (request.method() == Method::GET).then_some(1)),
                Reply::Refused => (Code::Network, None),
                Reply::Killed => return Err(Failure::Killed),
            };
            match pause.filter(|_| retries < CLIENT_GO_RETRIES) {
                Some(seconds) => self.sleep(Time::seconds(seconds)).await,
                None => return Err(Failure::Api(code, message)),
            }
            retries += 1;
        }
    }

    pub(super) async fn get(&mut self, target: &Target) -> Attempt<Value> {
        let built = match &target.name {
            Some(name) => builder(target).get(name, &GetParams::default()),
            None => builder(target).list(&Default::default()),
        };
        self.call(built, false).await
    }

    /// The object, or `null`.
    pub(super) async fn find(&mut self, target: &Target) -> Attempt<Value> {
        tolerating(404, self.get(target).await)
    }

    pub(super) async fn post(&mut self, target: &Target, manifest: &Value, manager: &str) -> Attempt<Value> {
        self.call(builder(target).create(&by(manager), bytes(manifest)), false).await
    }

    pub(super) async fn put(&mut self, target: &Target, manifest: &Value, manager: &str) -> Attempt<Value> {
        self.call(builder(target).replace(target.name(), &by(manager), bytes(manifest)), false).await
    }

    pub(super) async fn put_part(&mut self, target: &Target, subresource: &str, manifest: &Value) -> Attempt<Value> {
        self.call(
            builder(target).replace_subresource(subresource, target.name(), &by(&self.visitor.actor), bytes(manifest)),
            false,
        )
        .await
    }

    pub(super) async fn apply(
        &mut self,
        target: &Target,
        manifest: &Value,
        manager: &str,
        force: bool,
    ) -> Attempt<Value> {
        let params = PatchParams { force, ..PatchParams::apply(manager) };
        self.call(builder(target).patch(target.name(), &params, &Patch::Apply(manifest)), false).await
    }

    /// A JSON Patch if `patch` is an array, and otherwise a merge patch.
    pub(super) async fn patch(&mut self, target: &Target, patch: &Value, manager: &str) -> Attempt<Value> {
        let mut built = builder(target).patch(target.name(), &PatchParams::apply(manager), &Patch::Merge(patch));
        if let (Ok(request), true) = (&mut built, patch.is_array()) {
            request.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json-patch+json"));
        }
        self.call(built, false).await
    }

    pub(super) async fn patch_status(&mut self, target: &Target, patch: &Value) -> Attempt<Value> {
        let params = PatchParams::apply(&self.visitor.actor);
        self.call(builder(target).patch_subresource("status", target.name(), &params, &Patch::Merge(patch)), false)
            .await
    }

    pub(super) async fn delete(&mut self, target: &Target, params: &DeleteParams) -> Attempt<Value> {
        let built = match &target.name {
            Some(name) => builder(target).delete(name, params),
            None => builder(target).delete_collection(params, &Default::default()),
        };
        self.call(built, false).await
    }

    /// Reads the object, `null` once it has gone, until `is_done` says so. The first poll is at once.
    pub(super) async fn poll(
        &mut self,
        target: &Target,
        polling: Polling,
        mut is_done: impl FnMut(Attempt<Value>) -> Attempt<bool>,
    ) -> Attempt {
        let is_endless = polling.timeout.is_none() && self.visitor.role == Role::StandIn;
        let (start, mut gap) = (self.now(), polling.first);
        loop {
            let seen = self.call(builder(target).get(target.name(), &GetParams::default()), true).await;
            if is_done(tolerating(404, seen))? {
                return Ok(());
            }
            if let Some(timeout) = polling.timeout.filter(|&timeout| self.now() + gap > start + timeout) {
                self.sleep(start + timeout - self.now()).await;
                return Err(Failure::GaveUp(format!("timed out after {timeout} waiting for {target}")));
            }
            self.pause(gap.into(), if is_endless { Timer::Periodic } else { Timer::OneShot }).await;
            gap = (gap + gap).min(polling.longest);
        }
    }
}
