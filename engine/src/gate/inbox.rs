//! Where actors leave messages for the trial loop, and how the loop knows that all of them are waiting.
//!
//! Actors are futures that the loop itself polls, so none runs unseen. The only thing that can be
//! under way elsewhere is a program at work, which holds a [`BusyGuard`].

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

use applyrace_model::{Role, Span, Time};
use futures::channel::oneshot;
use futures::task::AtomicWaker;
use futures::{Stream, StreamExt};
use serde_json::Value;

use crate::api::{Awaited, Caller, Credential, Query, Reply, Sending};
use crate::history::{Label, Note};
use crate::search::Footprint;

/// Whether the scheduler orders a sender's requests.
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
    /// The name of the actor.
    pub actor: String,
    /// The name of the operation. Empty for the actor as a whole.
    pub operation: String,
    /// The actor's part in the trial.
    pub role: Role,
    /// Whether its requests are steps.
    pub scheduling: Scheduling,
    /// Which of the actor's applies this is. A kill ends just that one.
    pub apply: u32,
    /// The positions in the trace of the steps that led here.
    pub after: Vec<usize>,
}

/// What an actor asks of the trial loop.
pub enum Message {
    /// A request for an API.
    Send {
        /// The request, not yet parsed.
        request: Box<http::Request<bytes::Bytes>>,
        /// How it is sent, and as whom.
        sending: Sending,
        /// Gets the reply, once the request has been released.
        reply: oneshot::Sender<Released>,
    },
    /// The start of an operation, which takes a slot if there is a limit on parallelism. The answer is the step's position.
    Start {
        /// How many of the actor's operations may run at once.
        limit: Option<usize>,
        /// What it holds until it ends. No other start with the same is ready meanwhile.
        lock: Option<u64>,
        /// What the operation reads unscheduled before its first request.
        reads: Footprint,
        /// What it does that with, if it can be turned away.
        credential: Option<Credential>,
        /// The resource that the operation is for.
        label: Option<Label>,
        /// Gets the step's position in the trace.
        reply: oneshot::Sender<usize>,
    },
    /// An operation has ended, and gives its slot back.
    FreeSlot,
    /// An operation has ended, and gives this lock back.
    Unlock(u64),
    /// What becomes of a program's request that is no step.
    Identify {
        /// What the request was sent with.
        credential: Credential,
        /// Gets whether, and as whom, it is let in.
        reply: oneshot::Sender<Admission>,
    },
    /// A program with an open watch waits for a write, or for all to be quiet.
    AwaitWrite {
        /// What it may be waiting for.
        awaited: Vec<Awaited>,
        /// Gets what ended the wait.
        reply: oneshot::Sender<Wakening>,
    },
    /// A caveat, or a reason for `inconclusive`.
    Note(Note),
    /// The actor begins an apply.
    Apply,
    /// A read that is no step.
    Read {
        /// What to read.
        query: Query,
        /// Gets what was read.
        reply: oneshot::Sender<Arc<Value>>,
    },
    /// Whether a fault has struck this apply, after which a failed one is run again.
    IsRerunDue {
        /// Gets the answer.
        reply: oneshot::Sender<bool>,
    },
    /// Whether a further mishap comes with a fault that has struck.
    InjectedFault {
        /// The name of the choice, as schedules save it.
        name: String,
        /// Gets the scheduler's choice.
        reply: oneshot::Sender<bool>,
    },
    /// A duration from a range.
    Draw {
        /// The range to pick from.
        span: Span,
        /// Gets the scheduler's choice.
        reply: oneshot::Sender<Time>,
    },
    /// A sleep on the virtual clock.
    Sleep {
        /// How long it lasts.
        length: Time,
        /// Whether it keeps the trial going.
        timer: Timer,
        /// Told when the time has come.
        reply: oneshot::Sender<()>,
    },
    /// An operation's `when`. The answer is the step that made it true, if it was not so from the start.
    AwaitTrigger {
        /// Gets the step's position in the trace.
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

/// Whether a request that is no step is let in.
pub enum Admission {
    /// The request goes on as this user.
    As(Caller),
    /// Its credential is not accepted.
    Unauthorized,
    /// The server cannot be reached.
    Unreachable,
}

/// What ended a wait for a write.
pub enum Wakening {
    /// The step at this position wrote the object.
    Written(usize),
    /// The clock has moved on.
    TimePassed,
    /// Nothing is left that could end the wait, for this reason.
    Hopeless(String),
}

/// The kind of a sleep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    /// An ordinary sleep. The trial does not end before it does.
    OneShot,
    /// Between a stand-in's endless polls. It does not keep a trial going.
    Periodic,
}

/// The result of a request that the gate has let go.
pub struct Released {
    /// `None` for a program's poll that was no step, and is to get its final reply or the one that it had before.
    pub position: Option<usize>,
    /// What the sender gets back.
    pub reply: Reply,
}

/// The messages that the trial loop has not yet taken.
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
