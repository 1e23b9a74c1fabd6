//! The calls that carry out a resource's operation, and what an apply is told of them.

use std::sync::Arc;

use applyrace_engine::gate::inbox::Lock;
use applyrace_model::Time;
use applyrace_model::providers::{ProviderRole, role_of};
use applyrace_relay::fields::change::{PLANNED_STATE, PRIOR_STATE};
use applyrace_relay::{Call, Method, Provider, Reply, Status, sleep_of, values};
use async_trait::async_trait;
use tokio::sync::oneshot;

use super::Shared;

pub(crate) enum Event {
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
pub(crate) struct Returned {
    pub(crate) address: String,
    pub(crate) work: Work,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    /// A create or an update.
    Write,
    /// With the fingerprint of what it destroys.
    Destroy(u64),
    Read,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// It may send requests.
    Remote,
    /// It makes values up, which are repeated.
    MadeUp,
    /// It stays on this machine.
    Local,
}

impl Effect {
    pub(crate) fn of(resource_type: &str) -> Self {
        match role_of(resource_type) {
            Some(ProviderRole::Cluster | ProviderRole::Aws) => Self::Remote,
            Some(ProviderRole::Generator) => Self::MadeUp,
            Some(ProviderRole::Local) | None => Self::Local,
        }
    }
}

/// The call does not say which resource it is for.
pub(crate) struct HeldOperation {
    pub(crate) resource_type: String,
    pub(crate) work: Work,
    /// How long it would have slept.
    pub(crate) sleep: Time,
    pub(crate) lock: Option<Lock>,
    /// Takes its address. If this is dropped, the call is cancelled.
    pub(crate) start: oneshot::Sender<String>,
}

/// A provider whose operations wait for the apply that listens.
pub(super) struct Holding {
    pub(super) shared: Arc<Shared>,
    pub(super) inner: Box<dyn Provider>,
}

#[async_trait]
impl Provider for Holding {
    async fn call(&self, call: Call) -> Result<Reply, Status> {
        match call.method {
            Method::Plan | Method::ValidateData => self.prelude(call).await,
            Method::Apply | Method::ReadData => self.operation(call).await,
            _ => {
                let _busy = self.shared.activity.busy();
                self.inner.call(call).await
            }
        }
    }
}

impl Holding {
    /// Passes on a call that comes just before an operation.
    async fn prelude(&self, call: Call) -> Result<Reply, Status> {
        let (shared, effect) = (&self.shared, Effect::of(&call.type_name()));
        let is_destroy = call.method == Method::Plan && values::read(&call.request, PLANNED_STATE).is_nil();
        let busy = shared.activity.busy();
        let answer = self.inner.call(call).await?;
        let (pass, passed) = oneshot::channel();
        if !is_destroy && shared.tell(Event::Prelude { effect, pass }) {
            drop(busy);
            passed.await.ok();
            shared.activity.moved();
        }
        Ok(answer)
    }

    async fn operation(&self, mut call: Call) -> Result<Reply, Status> {
        let (shared, resource_type) = (&self.shared, call.type_name());
        let work = match call.method {
            Method::ReadData => Work::Read,
            _ if !values::read(&call.request, PLANNED_STATE).is_nil() => Work::Write,
            _ => Work::Destroy(values::packed_fingerprint(&values::read(&call.request, PRIOR_STATE))),
        };
        let (start, started) = oneshot::channel();
        let lock =
            if call.method == Method::Apply { shared.adapter.lock_of(&resource_type, &call.request) } else { None };
        let held = HeldOperation { resource_type: resource_type.clone(), work, sleep: sleep_of(&call), lock, start };
        if shared.tell(Event::Operation(held)) {
            call.address = Some(started.await.map_err(|_| Status::cancelled("the apply is over"))?);
        }
        let address = call.address.clone();
        let _busy = (address.is_none() || Effect::of(&resource_type) != Effect::Remote).then(|| shared.activity.busy());
        let answer = self.inner.call(call).await;
        if let Some(address) = address {
            shared.tell(Event::Returned(Returned { address, work }));
        }
        answer
    }
}
