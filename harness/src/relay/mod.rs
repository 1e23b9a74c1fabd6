//! A second gate, between the tool and its providers.
//!
//! The providers stay running from one command to the next. During an apply, the relay holds the call that starts each
//! resource's operation, so that only one operation at a time is at work and every request is known to be its own.

mod operation;
mod pools;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use applyrace_engine::error::io;
use applyrace_engine::gate::inbox::Lock;
use applyrace_model::providers::{self, ProviderRole};
use applyrace_relay::store::{Backing, BackingKind, Store, StoreProvider};
pub(crate) use applyrace_relay::values::fingerprint;
use applyrace_relay::{
    CallActivity, Provider, ProviderEndpoint, RelayServer, Repeating, SkippingSleeps, Stub, Supplemented, Unconnected,
};
pub(crate) use applyrace_relay::{RecordedValues, SavedValues, ValueSet};
use applyrace_terraform::dry::StubTypes;
use applyrace_terraform::sandbox::WorkingCopy;
use bytes::Bytes;
use tokio::process::Command;
use tokio::sync::mpsc;

use self::operation::HoldingOperations;
pub(crate) use self::operation::{HeldOperation, Reach, RelayEvent, ResourceAction, Returned};
pub(crate) use self::pools::Pools;
use crate::error::Result;

pub(crate) struct Relay {
    shared: Arc<RelayState>,
    pools: Pools,
    server: RelayServer,
}

/// What stands behind the relays of one sandbox, besides the providers' processes.
pub(crate) struct StandIns {
    pub(crate) store: Store,
    /// The types of each stub, by the provider's address.
    pub(crate) stubs: BTreeMap<String, StubTypes>,
    pub(crate) recorded_values: RecordedValues,
    pub(crate) adapter: Arc<dyn ProviderAdapter>,
}

/// What the relay has to be told of particular providers.
pub(crate) trait ProviderAdapter: Send + Sync {
    /// Puts the provider with this address behind whatever changes its calls.
    fn wrap(&self, address: &str, provider: Box<dyn Provider>) -> Box<dyn Provider>;

    /// The mutex in the provider that this call to apply a change will take, if any.
    fn lock_of(&self, resource_type: &str, call: &Bytes) -> Option<Lock>;
}

/// What all the connections share.
struct RelayState {
    /// Where the events of the running apply go, if one is running.
    events: Mutex<Option<mpsc::UnboundedSender<RelayEvent>>>,
    side: Mutex<ValueSet>,
    adapter: Arc<dyn ProviderAdapter>,
    activity: Arc<CallActivity>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Relay {
    /// Serves the providers of `copy`.
    pub(crate) fn open(copy: &WorkingCopy, pools: Pools, stand_ins: &StandIns, side: ValueSet) -> Result<Self> {
        let (events, activity) = (Mutex::default(), pools.activity.clone());
        let shared = Arc::new(RelayState { events, side: side.into(), adapter: stand_ins.adapter.clone(), activity });
        let mut endpoints = Vec::new();
        for (address, pool) in pools.by_address.clone() {
            let stub =
                Stub::new(stand_ins.stubs.get(&address).unwrap_or(&StubTypes::new()), &stand_ins.store.settings().uses);
            let schema = pool.as_ref().map_or(stub.schema(), |pool| pool.schema()).clone();
            let has_places = providers::at(&address).is_some_and(|it| it.role == ProviderRole::Modelled);
            let dir = copy.dir().to_owned();
            let of_stub = Backing { schema: stub.schema().clone(), kind: BackingKind::Stub, has_places, dir };
            let kind = if providers::is_modelled_at(&address) { BackingKind::Modelled } else { BackingKind::Served };
            let (protocol, backing) = (schema.protocol, Backing { schema, kind, ..of_stub.clone() });
            let (own_address, has_real_waiters) = (address.clone(), pools.has_real_waiters);
            let (shared, store, recorded_values) =
                (shared.clone(), stand_ins.store.clone(), stand_ins.recorded_values.clone());
            // From the provider outwards.
            let connect = move || -> Box<dyn Provider> {
                let mut inner: Box<dyn Provider> =
                    Box::new(StoreProvider::new(store.clone(), of_stub.clone(), Box::new(stub.clone())));
                if let Some(pool) = &pool {
                    let mut process = pool.connect();
                    if kind == BackingKind::Modelled {
                        process = Box::new(Unconnected { schema: pool.schema().clone(), inner: process });
                    }
                    let real = Box::new(StoreProvider::new(store.clone(), backing.clone(), process));
                    inner = Box::new(Supplemented { real, stub: inner, lacking: stub.schema().clone() });
                }
                inner = shared.adapter.wrap(&own_address, inner);
                if !has_real_waiters {
                    inner = Box::new(SkippingSleeps(inner));
                }
                let inner =
                    Box::new(Repeating { recorded_values: recorded_values.clone(), side: *lock(&shared.side), inner });
                Box::new(HoldingOperations { shared: shared.clone(), inner })
            };
            endpoints.push(ProviderEndpoint { address, protocol, connect: Box::new(connect) });
        }
        let prefix = copy.sockets().join(format!("relay-{}", side as u8));
        let server = RelayServer::open(endpoints, &prefix, copy.confinement(), &shared.activity)
            .map_err(io("open the relay's socket"))?;
        Ok(Self { shared, pools, server })
    }

    pub(crate) fn pools(&self) -> &Pools {
        &self.pools
    }

    /// Leads one of the tool's commands to the relay.
    pub(crate) fn attach(&self, command: &mut Command) {
        self.server.attach(command);
        self.shared.activity.forget_panics();
    }

    /// The operations of an apply, for as long as the receiver is kept. Without one, every call goes straight through.
    pub(crate) fn listen(&self) -> mpsc::UnboundedReceiver<RelayEvent> {
        let (sender, receiver) = mpsc::unbounded_channel();
        *lock(&self.shared.events) = Some(sender);
        receiver
    }

    /// Ends the providers that have been configured, with all that they remember and all that they are doing.
    pub(crate) fn restart(&self) {
        self.shared.activity.restart();
        for pool in self.pools.all() {
            pool.end_configured();
        }
    }

    /// Ends the providers that may remember which kinds the cluster had. None may be in the middle of a call.
    pub(crate) fn forget_kinds(&self) {
        for pool in self.pools.of_no_cloud() {
            pool.end_configured();
        }
    }

    /// Says whose values the next commands make up.
    pub(crate) fn turn_to(&self, side: ValueSet) {
        *lock(&self.shared.side) = side;
    }

    pub(crate) fn processes(&self) -> Vec<u32> {
        self.pools.all().flat_map(|pool| pool.processes()).collect()
    }

    /// Equal twice over if no call came or went in between.
    pub(crate) fn mark(&self) -> u64 {
        self.shared.activity.mark()
    }

    /// Whether a provider has a call that is no operation on the cluster.
    pub(crate) fn is_busy(&self) -> bool {
        self.shared.activity.is_busy()
    }

    /// What a provider said when it panicked during the last command.
    pub(crate) fn panic(&self) -> Option<String> {
        self.shared.activity.panic()
    }

    /// Why it accepts no more connections, if that is so.
    pub(crate) fn failure(&self) -> Option<&std::io::Error> {
        self.server.failure()
    }
}

impl RelayState {
    /// False if no apply listens.
    fn tell(&self, event: RelayEvent) -> bool {
        self.activity.moved();
        lock(&self.events).as_ref().is_some_and(|events| events.send(event).is_ok())
    }
}
