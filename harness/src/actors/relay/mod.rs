//! A second gate, between the tool and its providers. Neither is modified: the tool is told by
//! `TF_REATTACH_PROVIDERS` that its providers are running already, at the relay's sockets.
//!
//! The providers stay running from one command to the next. During an apply, the relay holds the call that starts each
//! resource's operation, so that only one operation at a time is at work and every request is known to be its own.

mod answers;
mod connection;
mod logins;
mod operation;
mod pool;
mod process;
mod schema;
mod sleep;
mod socket;
mod values;
mod wire;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use applyrace_model::Time;
use applyrace_terraform::sandbox::WorkingCopy;
use serde_json::json;
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

pub(crate) use self::answers::{Answers, SavedAnswers, Side};
use self::logins::Offer;
pub(super) use self::operation::{Effect, Event, HeldOperation, Returned, Work};
use self::pool::Pool;
use self::socket::Socket;
pub(super) use self::values::fingerprint;
use crate::error::{Result, io};

pub(crate) struct Relay {
    shared: Arc<Shared>,
    pools: Vec<Arc<Pool>>,
    reattachment: String,
    /// Dropping it ends every connection.
    _serving: JoinSet<()>,
}

/// What all the connections share.
struct Shared {
    /// Of the apply that is running, if one is.
    events: Mutex<Option<mpsc::UnboundedSender<Event>>>,
    answers: Answers,
    side: Mutex<Side>,
    offer: Mutex<Option<Offer>>,
    /// How many calls a provider is working on, besides operations that may reach the cluster.
    calls: AtomicUsize,
    /// Grows with every call and every answer.
    moves: AtomicU64,
    /// How often the providers have been restarted. What an earlier connection still has to say is refused.
    restarts: AtomicU64,
    /// What each provider that has panicked said.
    panics: Mutex<Vec<String>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Relay {
    /// Starts the providers of `copy`. The tool is shown only the schemas of `types`.
    pub(crate) async fn open(
        copy: &WorkingCopy,
        types: &BTreeSet<String>,
        answers: Answers,
        side: Side,
    ) -> Result<Self> {
        let (events, offer, calls, moves, restarts, panics) = Default::default();
        let shared = Arc::new(Shared { events, answers, side: side.into(), offer, calls, moves, restarts, panics });
        let opening = copy.providers()?.into_iter().map(|provider| Pool::open(copy, provider, types, shared.clone()));
        let pools: Vec<_> = futures::future::try_join_all(opening).await?.into_iter().map(Arc::new).collect();
        let (mut serving, mut reattachment) = (JoinSet::new(), json!({}));
        for (index, pool) in pools.iter().enumerate() {
            let path = copy.temp().join(format!("relay-{}-{index}", side as u8));
            let listener = Socket::at(copy.dir(), &path).and_then(|socket| socket.listen());
            serving.spawn(connection::accept(listener.map_err(io("open the relay's socket"))?, pool.clone()));
            // `Test` keeps the tool from ending the process.
            reattachment[&pool.provider.address] = json!({
                "Protocol": "grpc", "ProtocolVersion": pool.protocol.number(), "Pid": std::process::id(), "Test": true,
                "Addr": {"Network": "unix", "String": path.to_string_lossy()},
            });
        }
        Ok(Self { shared, pools, reattachment: reattachment.to_string(), _serving: serving })
    }

    /// Leads one of the tool's commands to the relay.
    pub(super) fn attach(&self, command: &mut Command) {
        command.env("TF_REATTACH_PROVIDERS", &self.reattachment);
        lock(&self.shared.panics).clear();
    }

    /// Makes the tokens for EKS those of the program with this secret, and dates the next ones.
    pub(super) fn offer(&self, secret: &str, now: Time) {
        *lock(&self.shared.offer) = Some(Offer { secret: secret.to_owned(), now });
    }

    /// The operations of an apply, for as long as the receiver is kept. Without one, every call goes straight through.
    pub(super) fn listen(&self) -> mpsc::UnboundedReceiver<Event> {
        let (sender, receiver) = mpsc::unbounded_channel();
        *lock(&self.shared.events) = Some(sender);
        receiver
    }

    /// Ends the providers that have been configured, with all that they remember and all that they are doing.
    pub(super) fn restart(&self) {
        self.shared.restarts.fetch_add(1, SeqCst);
        self.pools.iter().for_each(|pool| pool.end_configured());
    }

    /// Says whose values the next commands make up.
    pub(super) fn turn_to(&self, side: Side) {
        *lock(&self.shared.side) = side;
    }

    pub(super) fn processes(&self) -> Vec<u32> {
        self.pools.iter().flat_map(|pool| pool.processes()).collect()
    }

    /// Equal twice over if no call came or went in between.
    pub(super) fn mark(&self) -> u64 {
        self.shared.moves.load(SeqCst)
    }

    /// Whether a provider has a call that is no operation on the cluster.
    pub(super) fn is_busy(&self) -> bool {
        self.shared.calls.load(SeqCst) > 0
    }

    /// What a provider said when it panicked during the last command.
    pub(super) fn panic(&self) -> Option<String> {
        lock(&self.shared.panics).first().cloned()
    }
}

/// Counts a call for as long as it lasts.
struct Busy<'s>(&'s Shared);

impl Shared {
    fn moved(&self) {
        self.moves.fetch_add(1, SeqCst);
    }

    fn busy(&self) -> Busy<'_> {
        self.calls.fetch_add(1, SeqCst);
        self.moved();
        Busy(self)
    }

    /// False if no apply listens.
    fn tell(&self, event: Event) -> bool {
        self.moved();
        lock(&self.events).as_ref().is_some_and(|events| events.send(event).is_ok())
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.calls.fetch_sub(1, SeqCst);
        self.0.moved();
    }
}
