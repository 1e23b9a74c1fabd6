//! One sequence of steps: how an operation reaches the gate, the clock and the scheduler.

use std::rc::Rc;
use std::sync::Arc;

use applyrace_scenarios::format::{ADMIN, Role};
use applyrace_scenarios::{Span, Time};
use bytes::Bytes;
use futures::channel::oneshot;
use http_body_util::Full;
use kube::client::Body;
use tower::BoxError;

use super::credentials::Phase;
use super::{Attempt, Failure, Terraform, Workshop};
use crate::gate::{Credential, Reply};
use crate::lobby::{Away, Lobby, Released, Sending, Timer, Visitor, Wish};
use crate::stage::Stage;

/// What all threads of a trial share.
#[derive(Clone)]
pub(crate) struct Venue<'a> {
    pub(crate) stage: &'a Stage,
    pub(crate) lobby: Arc<Lobby>,
    pub(crate) client: kube::Client,
    pub(crate) workshop: Option<&'a Workshop>,
}

impl<'a> Venue<'a> {
    pub(super) fn workshop(&self) -> Attempt<&'a Workshop> {
        self.workshop.ok_or_else(|| Failure::Flaw("no program was made ready".to_owned()))
    }

    pub(crate) fn terraform(&self) -> Option<&'a Terraform> {
        self.workshop?.terraform.as_ref()
    }

    /// A thread outside any apply. What it starts now gets a new token.
    pub(crate) fn thread(&self, actor: &str, identity: &'a str) -> Thread<'a> {
        let visitor = Visitor {
            actor: actor.to_owned(),
            operation: String::new(),
            role: Role::StandIn,
            apply: 0,
            after: Vec::new(),
        };
        let now = self.lobby.now();
        Thread { identity, phase: Rc::new(Phase::new(now, now)), ..Thread::new(self.clone(), visitor) }
    }

    /// The same, as the actor that a Terraform configuration stands for.
    pub(crate) fn thread_of_first_actor(&self) -> Thread<'a> {
        let first = self.stage.plan().actors.first();
        self.thread(
            first.map_or("", |(name, _)| name),
            first.and_then(|(_, actor)| actor.identity.as_deref()).unwrap_or(ADMIN),
        )
    }
}

/// Travels with a request through `kube::Client`, and tells the gate's layer where to park it.
#[derive(Clone)]
struct Ticket {
    lobby: Arc<Lobby>,
    visitor: Visitor,
    sending: Sending,
    _away: Arc<Away>,
}

/// A client whose requests are parked at the gate, in process.
pub(crate) fn gate_client() -> kube::Client {
    let service = tower::service_fn(|request: http::Request<Body>| async move {
        let (mut head, body) = request.into_parts();
        let ticket = head.extensions.remove::<Ticket>().ok_or("a request has no ticket")?;
        let request = Box::new(http::Request::from_parts(head, body.collect_bytes().await?));
        let (reply, released) = oneshot::channel::<Released>();
        ticket.lobby.enter(ticket.visitor, Wish::Send { request, sending: ticket.sending, reply });
        drop(ticket._away);
        let mut response = http::Response::new(Full::<Bytes>::default());
        response.extensions_mut().insert(Arc::new(released.await?));
        Ok::<_, BoxError>(response)
    });
    kube::Client::new(service, "default")
}

pub(crate) struct Thread<'a> {
    pub(super) venue: Venue<'a>,
    pub(super) visitor: Visitor,
    pub(super) identity: &'a str,
    pub(super) phase: Rc<Phase>,
}

impl<'a> Thread<'a> {
    pub(super) fn new(venue: Venue<'a>, visitor: Visitor) -> Self {
        Self { venue, visitor, identity: ADMIN, phase: Rc::default() }
    }

    pub(super) fn now(&self) -> Time {
        self.venue.lobby.now()
    }

    pub(super) fn credential(&self) -> Credential {
        self.phase.credential(self.venue.stage.plan(), &self.visitor.actor, self.identity, self.now())
    }

    pub(super) fn tell(&self, wish: Wish) {
        self.venue.lobby.enter(self.visitor.clone(), wish);
    }

    /// A trial that ends drops its actors, so a wish is either granted or never heard of again.
    async fn wish<T>(&self, wish: impl FnOnce(oneshot::Sender<T>) -> Wish) -> T {
        let (reply, granted) = oneshot::channel();
        self.tell(wish(reply));
        match granted.await {
            Ok(answer) => answer,
            Err(_) => std::future::pending().await,
        }
    }

    pub(super) async fn send(&mut self, mut request: http::Request<Bytes>, is_poll: bool) -> Attempt<Reply> {
        let lobby = self.venue.lobby.clone();
        let sending = Sending { is_poll, ..Sending::new(self.credential()) };
        request.extensions_mut().insert(Ticket {
            _away: Arc::new(lobby.away()),
            lobby,
            visitor: self.visitor.clone(),
            sending,
        });
        let response = self.venue.client.send(request.map(Body::from)).await;
        let released = response
            .ok()
            .and_then(|mut response| Arc::into_inner(response.extensions_mut().remove::<Arc<Released>>()?));
        let Released { position, reply, away } =
            released.ok_or_else(|| Failure::Flaw("a request did not pass the gate".to_owned()))?;
        self.visitor.after = position.into_iter().collect();
        drop(away);
        Ok(reply)
    }

    pub(crate) async fn sleep(&self, span: impl Into<Span>) {
        self.pause(span.into(), Timer::OneShot).await;
    }

    pub(super) async fn pause(&self, span: Span, timer: Timer) {
        let length = if span.min == span.max { span.min } else { self.wish(|reply| Wish::Draw { span, reply }).await };
        if length > Time::ZERO {
            self.wish(|reply| Wish::Sleep { length, timer, reply }).await;
        }
    }

    pub(super) async fn take_slot(&mut self, limit: usize) {
        self.visitor.after = vec![self.wish(|reply| Wish::Start { limit, reply }).await];
    }

    /// Waits for this operation's `when`, if it has one.
    pub(super) async fn await_trigger(&mut self) {
        let Visitor { actor, operation, .. } = &self.visitor;
        if let Some(trigger) = self.venue.stage.triggers.iter().position(|(a, o, _)| a == actor && o == operation) {
            let cause = self.wish(|reply| Wish::Await { trigger, reply }).await;
            self.visitor.after.extend(cause);
        }
    }
}
