//! How an actor reaches the gate, the clock and the scheduler.

use std::sync::Arc;

use applyrace_model::{Role, Span, Time};
use bytes::Bytes;
use futures::channel::oneshot;
use serde_json::Value;

use crate::api::{Classifiers, Query, Reply, Sending};
use crate::gate::inbox::{BusyGuard, Inbox, Message, Released, Requester, Scheduling, Timer};
use crate::search::Footprint;

/// One sequence of steps. Whatever runs beside it takes a clone.
#[derive(Clone)]
pub struct ActorContext {
    inbox: Arc<Inbox>,
    /// What the requests of a program mean.
    pub classifiers: Classifiers,
    /// Who sends this context's requests.
    pub requester: Requester,
}

impl ActorContext {
    /// The context of one actor, before it has begun an operation.
    pub fn new(inbox: Arc<Inbox>, classifiers: Classifiers, actor: &str, role: Role) -> Self {
        let (actor, operation, scheduling) = (actor.to_owned(), String::new(), Scheduling::Scheduled);
        Self {
            inbox,
            classifiers,
            requester: Requester { actor, operation, role, scheduling, apply: 0, after: Vec::new() },
        }
    }

    /// The context of one of its operations.
    pub fn operation(&self, name: &str) -> Self {
        let mut context = self.clone();
        context.requester.operation = name.to_owned();
        context
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.inbox.now()
    }

    /// The time that has gone to sleeps which order nothing. Reports add it to the clock, and no timer or token sees it.
    pub fn delay(&self) -> Time {
        self.inbox.delay()
    }

    /// Lengthens [the delay](Self::delay) so that it lasts at least until this time.
    pub fn delay_until(&self, until: Time) {
        self.inbox.delay_until(until);
    }

    /// To hold while something runs that the loop cannot see.
    pub fn busy(&self) -> BusyGuard {
        self.inbox.busy()
    }

    /// Leaves a message for the trial loop, and does not wait for an answer.
    pub fn tell(&self, message: Message) {
        self.inbox.post(self.requester.clone(), message);
    }

    /// Posts at once. A trial that ends drops its actors, so a question is either answered or never heard of again.
    pub fn ask<T, M>(&self, message: M) -> impl Future<Output = T> + use<T, M>
    where
        M: FnOnce(oneshot::Sender<T>) -> Message,
    {
        let (reply, answer) = oneshot::channel();
        self.tell(message(reply));
        async move {
            match answer.await {
                Ok(answer) => answer,
                Err(_) => std::future::pending().await,
            }
        }
    }

    /// Leaves a request at the gate, and waits until the scheduler has let it go.
    pub async fn send(&mut self, request: http::Request<Bytes>, sending: Sending) -> Reply {
        let Released { position, reply } =
            self.ask(|reply| Message::Send { request: Box::new(request), sending, reply }).await;
        self.requester.after = position.into_iter().collect();
        reply
    }

    /// Reads objects. The read is no step, so it must not decide what is sent in the race.
    pub async fn read(&self, query: Query) -> Arc<Value> {
        self.ask(|reply| Message::Read { query, reply }).await
    }

    /// Sleeps on the virtual clock. The scheduler picks the length of a range.
    pub async fn sleep(&self, span: impl Into<Span>) {
        self.pause(span.into(), Timer::OneShot).await;
    }

    /// Sleeps as [`Self::sleep`] does, on a timer of the given kind.
    pub async fn pause(&self, span: Span, timer: Timer) {
        let length =
            if span.min == span.max { span.min } else { self.ask(|reply| Message::Draw { span, reply }).await };
        if length > Time::ZERO {
            self.ask(|reply| Message::Sleep { length, timer, reply }).await;
        }
    }

    /// Waits until fewer than `limit` of the actor's operations are running.
    pub async fn take_slot(&mut self, limit: usize) {
        let (limit, reads) = (Some(limit), Footprint::default());
        let start = |reply| Message::Start { limit, lock: None, reads, credential: None, label: None, reply };
        self.requester.after = vec![self.ask(start).await];
    }

    /// Waits for this operation's `when`.
    pub async fn await_trigger(&mut self) {
        let cause = self.ask(|reply| Message::AwaitTrigger { reply }).await;
        self.requester.after.extend(cause);
    }
}
