//! The calls that carry out a resource's operation, and what an apply is told of them.

use applyrace_model::Time;
use bytes::Bytes;
use rmpv::Value;
use tokio::sync::oneshot;
use tonic::Status;

use super::answers::{self, Creation};
use super::connection::Connection;
use super::sleep::Sleep;
use super::values;
use super::wire::{self, Method};
use crate::api::aws::{self, Lock, LockRule};

/// Fields of `ApplyResourceChange`. The call that plans a change has the same first three.
pub(super) const TYPE_NAME: u32 = 1;
pub(super) const PRIOR_STATE: u32 = 2;
pub(super) const PLANNED_STATE: u32 = 3;
/// Of its answer.
pub(super) const NEW_STATE: u32 = 1;

pub(in crate::actors) enum Event {
    /// The last answer that the tool needs before it starts a create, an update or a read. It is held until `pass` is used
    /// or dropped.
    Prelude {
        effect: Effect,
        pass: oneshot::Sender<()>,
    },
    Operation(HeldOperation),
    /// The provider has answered an operation.
    Returned(Returned),
}

/// The name that an operation was started under.
pub(in crate::actors) struct Returned {
    pub(in crate::actors) address: String,
    pub(in crate::actors) work: Work,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::actors) enum Work {
    /// A create or an update.
    Write,
    /// With the fingerprint of what it destroys.
    Destroy(u64),
    Read,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::actors) enum Effect {
    /// It may send requests.
    Remote,
    /// It makes values up, which are repeated.
    MadeUp,
    /// It stays on this machine.
    Local,
}

impl Effect {
    pub(in crate::actors) fn of(resource_type: &str) -> Self {
        match resource_type.split('_').next() {
            Some("kubernetes" | "helm" | "kubectl" | "aws") => Self::Remote,
            _ if answers::is_repeated(resource_type) => Self::MadeUp,
            _ => Self::Local,
        }
    }
}

/// The call does not say which resource it is for.
pub(in crate::actors) struct HeldOperation {
    pub(in crate::actors) resource_type: String,
    pub(in crate::actors) work: Work,
    /// How long it would have slept.
    pub(in crate::actors) sleep: Time,
    pub(in crate::actors) lock: Option<Lock>,
    /// Takes its address. If this is dropped, the call is cancelled.
    pub(in crate::actors) start: oneshot::Sender<String>,
}

impl Connection {
    /// Passes on a call that comes just before an operation.
    pub(super) async fn prelude(&self, method: Method, path: &str, call: Bytes) -> Result<Bytes, Status> {
        let shared = &self.pool.shared;
        let effect = Effect::of(&wire::text(&call, TYPE_NAME));
        let is_destroy = method == Method::Plan && values::read(&call, PLANNED_STATE).is_nil();
        let busy = shared.busy();
        let answer = self.forward(path, call).await?;
        let (pass, passed) = oneshot::channel();
        if !is_destroy && shared.tell(Event::Prelude { effect, pass }) {
            drop(busy);
            passed.await.ok();
            shared.moved();
        }
        Ok(answer)
    }

    pub(super) async fn operation(&self, method: Method, path: &str, call: Bytes) -> Result<Bytes, Status> {
        let (shared, resource_type) = (&self.pool.shared, wire::text(&call, TYPE_NAME));
        let work = match method {
            Method::ReadData => Work::Read,
            _ if !values::read(&call, PLANNED_STATE).is_nil() => Work::Write,
            _ => Work::Destroy(values::packed_fingerprint(&values::read(&call, PRIOR_STATE))),
        };
        let sleep = Sleep::of(&resource_type, &call);
        let ((start, started), length) = (oneshot::channel(), sleep.as_ref().map_or(Time::ZERO, |sleep| sleep.length));
        let lock = (method == Method::Apply).then(|| lock_of(&resource_type, &call)).flatten();
        let held = HeldOperation { resource_type: resource_type.clone(), work, sleep: length, lock, start };
        let address = match shared.tell(Event::Operation(held)) {
            true => Some(started.await.map_err(|_| Status::cancelled("the apply is over"))?),
            false => None,
        };

        let _busy = (address.is_none() || Effect::of(&resource_type) != Effect::Remote).then(|| shared.busy());
        let named = address.clone().filter(|_| work == Work::Write);
        let creation =
            named.and_then(|address| Creation::of(*super::lock(&shared.side), address, &resource_type, &call));
        let answer = match (creation.as_ref().and_then(|creation| shared.answers.repeat(creation)), &sleep) {
            (Some(first), _) => Ok(first),
            (None, Some(sleep)) => {
                self.forward(path, sleep.shortened(&call)).await.map(|answer| sleep.restored(&answer))
            }
            (None, None) if method == Method::ReadData => {
                self.forward(path, call).await.map(|answer| shared.with_dated_token(&resource_type, answer, NEW_STATE))
            }
            (None, None) => self.forward(path, call).await,
        };
        address.map(|address| shared.tell(Event::Returned(Returned { address, work })));
        answer.map(|answer| creation.iter().fold(answer, |answer, creation| shared.answers.learn(creation, answer)))
    }
}

fn lock_of(resource_type: &str, call: &Bytes) -> Option<Lock> {
    let rule = LockRule::of(resource_type)?;
    let (effect, attributes) = match [PRIOR_STATE, PLANNED_STATE].map(|state| values::read(call, state)) {
        [Value::Nil, planned] => (aws::Effect::Adds, planned),
        [prior, Value::Nil] => (aws::Effect::Removes, prior),
        [prior, _] => (aws::Effect::Changes, prior),
    };
    Some(rule.lock(effect, |name| attributes[name].to_string()))
}
