//! Where actors leave messages for the trial loop, and how the loop knows that all of them are waiting.
//!
//! Actors are futures that the loop itself polls, so none runs unseen. The only thing that can be
//! under way elsewhere is a program at work, which holds a [`BusyGuard`].

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

use applyrace_model::{ObjectId, Role, Span, Time};
use futures::channel::oneshot;
use futures::task::AtomicWaker;
use futures::{Stream, StreamExt};
use serde_json::Value;

use crate::api::{Caller, Credential, Query, Reply, Sending};
use crate::history::{Label, Note};
use crate::search::Footprint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheduling {
    /// Each request is a step.
    Scheduled,
    /// The same, and it brings about what the sender of the request that set it off may wait for: see [`Sending::awaits`].
    Awaitable,
    /// Each request goes at once, as a part of the step that set it off.
    Immediate,
}

/// Who a message is from.
#[derive(Clone, Debug)]
pub struct Requester {
    pub actor: String,
    pub operation: String,
    pub role: Role,
    pub scheduling: Scheduling,
    /// Which of the actor's applies this is. A kill ends just that one.
    pub apply: u32,
    /// The positions in the trace of the steps that led here.
    pub after: Vec<usize>,
}

pub enum Message {
    Send {
        request: Box<http::Request<bytes::Bytes>>,
        sending: Sending,
        reply: oneshot::Sender<Released>,
    },
    /// The start of an operation, which takes a slot if there is a limit on parallelism. The answer is the step's position.
    Start {
        limit: Option<usize>,
        /// What it holds until it ends. No other start with the same is ready meanwhile.
        lock: Option<u64>,
        /// What the operation reads unscheduled before its first request.
        reads: Footprint,
        /// What it does that with, if it can be turned away.
        credential: Option<Credential>,
        label: Option<Label>,
        reply: oneshot::Sender<usize>,
    },
    FreeSlot,
    Unlock(u64),
    /// What becomes of a program's request that is no step.
    Identify {
        credential: Credential,
        reply: oneshot::Sender<Admission>,
    },
    /// A program with an open watch waits for a write, or for all to be quiet.
    AwaitWrite {
        /// The objects whose end it waits for.
        deleted: Vec<ObjectId>,
        reply: oneshot::Sender<Wakening>,
    },
    Note(Note),
    /// The actor begins an apply.
    Apply,
    Read {
        query: Query,
        reply: oneshot::Sender<Arc<Value>>,
    },
    /// Whether a fault has struck this apply, after which a failed one is run again.
    IsRerunDue {
        reply: oneshot::Sender<bool>,
    },
    /// Whether a further mishap comes with a fault that has struck.
    InjectedFault {
        name: String,
        reply: oneshot::Sender<bool>,
    },
    /// A duration from a range.
    Draw {
        span: Span,
        reply: oneshot::Sender<Time>,
    },
    Sleep {
        length: Time,
        timer: Timer,
        reply: oneshot::Sender<()>,
    },
    /// An operation's `when`. The answer is the step that made it true, if it was not so from the start.
    AwaitTrigger {
        reply: oneshot::Sender<Option<usize>>,
    },
}

/// A mutex in the provider, which an operation holds from its start to its end.
#[derive(Clone, Debug)]
pub struct Lock {
    /// The same for all operations that need this mutex.
    pub key: u64,
    /// Which other holders it matters to go before or after.
    pub footprint: Footprint,
}

pub enum Admission {
    As(Caller),
    Unauthorized,
    Unreachable,
}

pub enum Wakening {
    /// By the step at this position.
    Written(usize),
    TimePassed,
    /// This object is being deleted, and nothing is left that could finish that.
    Hopeless(ObjectId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    OneShot,
    /// Between a stand-in's endless polls. It does not keep a trial going.
    Periodic,
}

pub struct Released {
    /// `None` for a program's poll that was no step, and is to get its final reply or the one that it had before.
    pub position: Option<usize>,
    pub reply: Reply,
}

#[derive(Default)]
pub struct Inbox {
    arrivals: Mutex<Vec<(Requester, Message)>>,
    now: AtomicU64,
    delay: AtomicU64,
    busy: AtomicUsize,
    woken: AtomicBool,
    trial: AtomicWaker,
}

/// While one exists, the loop takes no step.
pub struct BusyGuard(Arc<Inbox>);

impl Drop for BusyGuard {
    fn drop(&mut self) {
        self.0.busy.fetch_sub(1, SeqCst);
        self.0.trial.wake();
    }
}

impl Wake for Inbox {
    fn wake(self: Arc<Self>) {
        self.woken.store(true, SeqCst);
        self.trial.wake();
    }
}

impl Inbox {
    pub(crate) fn now(&self) -> Time {
        Time::millis(self.now.load(SeqCst))
    }

    pub(crate) fn set_clock(&self, now: Time) {
        self.now.store(now.as_millis(), SeqCst);
    }

    /// The time that has gone to sleeps which order nothing. Reports add it to the clock, and no timer or token sees it.
    pub(crate) fn delay(&self) -> Time {
        Time::millis(self.delay.load(SeqCst))
    }

    pub(crate) fn delay_until(&self, until: Time) {
        self.delay.fetch_max(until.as_millis(), SeqCst);
    }

    pub(crate) fn busy(self: &Arc<Self>) -> BusyGuard {
        self.busy.fetch_add(1, SeqCst);
        BusyGuard(self.clone())
    }

    pub(crate) fn post(&self, requester: Requester, message: Message) {
        self.arrivals.lock().unwrap_or_else(PoisonError::into_inner).push((requester, message));
    }

    /// Runs the actors until each is waiting or has finished. Returns the results of those that
    /// finished, and the new messages in an order that does not depend on timing.
    pub(crate) async fn settle<S: Stream + Unpin>(
        self: &Arc<Self>,
        actors: &mut S,
    ) -> (Vec<S::Item>, Vec<(Requester, Message)>) {
        let waker = Waker::from(self.clone());
        let mut finished = Vec::new();
        std::future::poll_fn(|context| {
            self.trial.register(context.waker());
            self.woken.store(false, SeqCst);
            while let Poll::Ready(Some(result)) = actors.poll_next_unpin(&mut Context::from_waker(&waker)) {
                finished.push(result);
            }
            if self.busy.load(SeqCst) == 0 && !self.woken.load(SeqCst) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        let mut arrivals = std::mem::take(&mut *self.arrivals.lock().unwrap_or_else(PoisonError::into_inner));
        arrivals.sort_by(|(a, _), (b, _)| (&a.actor, &a.operation).cmp(&(&b.actor, &b.operation)));
        (finished, arrivals)
    }
}
