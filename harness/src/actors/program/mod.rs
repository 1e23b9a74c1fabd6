//! Runs a real program as an actor: lets it work until it has sent all it can, parks those
//! requests at the gate, and hands back each reply when the scheduler has released it.

mod idle;
mod process;
mod rest;
mod roster;
mod seat;

use std::sync::Arc;

use applyrace_scenarios::format::Verb;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::process::Command;
use tokio::sync::mpsc;

pub(crate) use self::process::Exited;
use self::process::Process;
pub(crate) use self::roster::Expected;
use self::roster::{Key, Roster};
pub(crate) use self::seat::{Seat, Supply};
use super::thread::Thread;
use super::{Attempt, Failure};
use crate::gate::door::{Door, Knock, outgoing};
use crate::gate::{Caller, Credential, Reply, Request, Token};
use crate::lobby::{Note, Released, Sending, Visitor, Wish};
use crate::server::Target;
use crate::server::known::DEFINITION;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Its order is being controlled.
    Scheduled,
    /// It only prepares or judges a trial, so each request goes as it comes.
    Eager,
}

pub(crate) struct Launch<'l> {
    pub(crate) command: Command,
    pub(crate) seat: &'l Seat,
    pub(crate) pace: Pace,
    /// For `apply -json`.
    pub(crate) expected: Option<&'l Expected>,
    /// Whether its requests count as an administrator's, whatever token it is given.
    pub(crate) is_admin: bool,
}

enum Wake {
    /// With the requests that were released as this one step.
    Released(Vec<(Key, Knock)>, Box<Released>),
    /// A watch, and who it is let in as.
    Peeked(Box<Knock>, Option<Caller>),
    /// Something has happened that a watch may have seen, or the clock has moved.
    Nudged(Option<usize>),
}

struct Program<'p, 'a> {
    thread: &'p mut Thread<'a>,
    door: &'a Door,
    seat: &'p Seat,
    pace: Pace,
    is_admin: bool,
    is_applying: bool,
    process: Process,
    roster: Roster<'p>,
    knocks: mpsc::UnboundedReceiver<Knock>,
    /// Not parked yet. Sorted by what they are, since the order of their arrival is chance.
    fresh: Vec<(Request, Knock)>,
    parked: usize,
    wakes: FuturesUnordered<LocalBoxFuture<'static, Option<Wake>>>,
    /// The operations that had the last replies, and the steps that gave them.
    answered: Vec<Key>,
    causes: Vec<usize>,
    /// Each open watch holds a clone.
    watches: Arc<()>,
    is_lingering: bool,
    /// Whether it has hung up on a request that was still parked.
    has_given_up: bool,
}

pub(super) fn cannot(doing: &str) -> impl FnOnce(std::io::Error) -> Failure {
    move |cause| Failure::Flaw(format!("cannot {doing}: {cause}"))
}

pub(super) async fn run(thread: &mut Thread<'_>, launch: Launch<'_>) -> Attempt<Exited> {
    let Launch { command, seat, pace, expected, is_admin } = launch;
    let (door, lobby) = (&thread.venue.workshop()?.door, thread.venue.lobby.clone());
    let mut away = lobby.away();
    seat.offer(&thread.credential()).map_err(cannot("write a credential"))?;
    let name = command.as_std().get_program().to_string_lossy().into_owned();
    let mut program = Program {
        knocks: door.listen(&seat.secret),
        process: Process::spawn(command).map_err(cannot(&format!("start {name}")))?,
        roster: Roster::new(expected),
        causes: thread.visitor.after.clone(),
        fresh: Vec::new(),
        parked: 0,
        wakes: FuturesUnordered::new(),
        answered: Vec::new(),
        watches: Arc::default(),
        is_lingering: false,
        has_given_up: false,
        is_applying: expected.is_some(),
        thread,
        door,
        seat,
        pace,
        is_admin,
    };
    loop {
        program.rest().await?;
        if let Some(status) = program.process.status() {
            if !status.success() && (program.has_given_up || program.parked > 0) {
                let help = "a long time_sleep or provisioner beside it is the usual cause, so shorten that";
                return Err(Failure::Flaw(format!("it timed out on a request while the gate was holding it; {help}")));
            }
            return Ok(program.process.finish(status).await);
        }
        program.park();
        drop(away);
        // With no answer, the trial is over and is about to drop this.
        let Some(Some(wake)) = program.wakes.next().await else { return std::future::pending().await };
        away = lobby.away();
        program.answered.clear();
        let earlier = std::mem::take(&mut program.causes);
        let mut wake = Some(wake);
        while let Some(next) = wake.or_else(|| program.wakes.next().now_or_never()??) {
            program.wake(next).await?;
            wake = None;
        }
        if program.causes.is_empty() {
            program.causes = earlier;
        }
    }
}

/// Two requests with the same key are taken for the same, but for their bodies.
fn sort_key(request: &Request) -> impl Ord + use<> {
    let mut values = request.body.clone();
    values.sort_all_objects();
    (request.verb, request.object(), request.fields(), request.raw.uri().to_string(), values.to_string())
}

impl Program<'_, '_> {
    fn is_watching(&self) -> bool {
        Arc::strong_count(&self.watches) > 1
    }

    fn receive(&mut self, knock: Knock) {
        if let Some(request) = Request::parse(&knock.request, &self.thread.venue.stage.kinds) {
            let key = sort_key(&request);
            self.fresh.insert(self.fresh.partition_point(|(other, _)| sort_key(other) <= key), (request, knock));
        }
    }

    fn senders(&self) -> Vec<Key> {
        self.roster.senders(&self.fresh.iter().map(|(request, _)| request).collect::<Vec<_>>(), &self.answered)
    }

    fn credential(&self, knock: &Knock) -> Credential {
        match (self.thread.credential(), knock.dated) {
            _ if self.is_admin => Credential::Fixed(Caller::admin()),
            (Credential::Token(token), Some((made, age))) => Credential::Token(Token { made, age, ..token }),
            (credential, _) => credential,
        }
    }

    fn wish<T: 'static>(
        &mut self,
        after: Vec<usize>,
        wish: impl FnOnce(oneshot::Sender<T>) -> Wish,
        wake: impl FnOnce(T) -> Wake + 'static,
    ) {
        let (reply, granted) = oneshot::channel();
        self.thread.venue.lobby.enter(Visitor { after, ..self.thread.visitor.clone() }, wish(reply));
        self.wakes.push(granted.map(|answer| answer.ok().map(wake)).boxed_local());
    }

    fn park(&mut self) {
        let senders = self.senders();
        let mut fresh = std::mem::take(&mut self.fresh).into_iter().zip(senders).peekable();
        while let Some(((request, knock), sender)) = fresh.next() {
            let credential = self.credential(&knock);
            // To learn a manifest's schema the provider lists the CRDs, which is discovery by other means.
            let is_discovery =
                self.is_applying && request.verb == Verb::Get && request.target == Target::all(&DEFINITION, None);
            if request.is_watch() || is_discovery {
                self.wish(
                    Vec::new(),
                    |reply| Wish::Peek { credential, reply },
                    |caller| Wake::Peeked(Box::new(knock), caller),
                );
                continue;
            }
            // Which of two like reads gets the earlier answer could not be repeated in a replay.
            let is_twin = |((other, _), _): &((Request, Knock), Key)| {
                request.verb == Verb::Get && sort_key(other) == sort_key(&request)
            };
            let twins = std::iter::from_fn(|| fresh.next_if(is_twin)).map(|((_, knock), sender)| (sender, knock));
            let group: Vec<(Key, Knock)> = [(sender, knock)].into_iter().chain(twins).collect();
            if group.len() > 1 && self.pace == Pace::Scheduled {
                self.thread.tell(Wish::Note(Note::Caveat(
                    "identical reads that were sent at once were released together".to_owned(),
                )));
            }
            let mut sending = Sending::new(credential);
            let (mut labels, mut awaited) = (Vec::new(), Vec::new());
            for operation in self
                .roster
                .running
                .iter_mut()
                .filter(|(key, _)| group.iter().any(|(sender, _)| sender == *key))
                .map(|(_, o)| o)
            {
                labels.push(operation.label.clone());
                awaited.push(if operation.stands_for(&request) {
                    std::mem::take(&mut operation.causes)
                } else {
                    Vec::new()
                });
                let is_repeat = operation.reads.iter().any(|(_, uri, _)| uri == request.raw.uri());
                if std::mem::take(&mut operation.has_slept)
                    && is_repeat
                    && request.verb == Verb::Get
                    && group.len() == 1
                {
                    sending.repeats = operation.reads.iter().map(|(position, ..)| *position).collect();
                }
            }
            for (sender, _) in &group {
                self.roster.running.entry(sender.clone()).and_modify(|operation| operation.waiting += 1);
            }
            // Only what all of them waited for: one could have come sooner by itself.
            let is_common =
                |cause: &&usize| awaited.len() == group.len() && awaited.iter().all(|causes| causes.contains(cause));
            let after = self.causes.iter().chain(awaited.iter().take(1).flatten().filter(is_common)).copied().collect();
            sending.label = labels.join(" and ");
            self.parked += 1;
            self.wish(
                after,
                |reply| Wish::Send { request: Box::new(request.raw), sending, reply },
                |released| Wake::Released(group, Box::new(released)),
            );
        }
        if self.is_watching() && !std::mem::replace(&mut self.is_lingering, true) {
            self.wish(Vec::new(), |reply| Wish::Linger { reply }, Wake::Nudged);
        }
    }

    async fn wake(&mut self, wake: Wake) -> Attempt {
        self.seat.offer(&self.thread.credential()).map_err(cannot("write a credential"))?;
        match wake {
            Wake::Released(group, released) => {
                let Released { position, reply, .. } = *released;
                self.parked -= 1;
                self.causes.extend(position);
                self.thread.visitor.after.extend(position);
                if matches!(reply, Reply::Killed) {
                    return Err(Failure::Killed);
                }
                group.into_iter().for_each(|(sender, knock)| self.deliver(sender, knock, position, &reply));
            }
            Wake::Peeked(knock, caller) => {
                let response = match caller {
                    Some(caller) => self.door.pass(&knock.request, &caller, self.watches.clone()).await.ok(),
                    None => outgoing(&Reply::unauthorized()),
                };
                response.map(|response| knock.respond.send(response));
            }
            Wake::Nudged(position) => {
                self.is_lingering = false;
                self.causes.extend(position);
            }
        }
        Ok(())
    }

    /// With no position it was a poll that could learn nothing new, and it gets the answer that it had before.
    fn deliver(&mut self, sender: Key, knock: Knock, position: Option<usize>, reply: &Reply) {
        let mut reply = reply.clone();
        self.has_given_up |= position.is_some() && knock.respond.is_closed();
        if let Some(operation) = self.roster.running.get_mut(&sender) {
            operation.waiting = operation.waiting.saturating_sub(1);
            let uri = knock.request.uri();
            let is_read = knock.request.method() == http::Method::GET
                && matches!(&reply, Reply::Answer(a) if a.is_success() || a.status == 404);
            let earlier = operation.reads.iter().position(|(_, read, _)| read == uri);
            match (position, earlier) {
                (None, Some(earlier)) => reply = operation.reads[earlier].2.clone(),
                (Some(position), _) if is_read => {
                    // A read that comes round again starts the next round of polls.
                    operation.reads.drain(..earlier.map_or(0, |earlier| earlier + 1));
                    operation.reads.push((position, uri.clone(), reply.clone()));
                }
                _ => operation.reads.clear(),
            }
        }
        self.answered.push(sender);
        // With no response, the connection is closed.
        outgoing(&reply).map(|response| knock.respond.send(response));
    }
}
