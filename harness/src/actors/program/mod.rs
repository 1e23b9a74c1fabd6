//! Runs a real program as an actor: lets it work until it has sent all it can, leaves those
//! requests at the gate, and hands back each reply when the scheduler has released it.

mod attribution;
mod credential;
mod environment;
mod event;
mod expected;
mod idle;
mod outlook;
mod pairing;
mod peer;
mod process;
mod relayed;
mod requests;
mod rest;
mod starts;

use std::collections::{BTreeSet, VecDeque};

use applyrace_model::known::DEFINITION;
use applyrace_model::{Caveat, ObjectId, Verb};
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::process::Command;

use self::attribution::{Attribution, RequestPattern};
pub(super) use self::credential::{CredentialSource, Supply};
pub(crate) use self::environment::{PINNED_COMMANDS, ProgramEnvironment};
pub(super) use self::expected::Expected;
use self::expected::Key;
pub(super) use self::process::Exited;
use self::process::Process;
use self::relayed::Relayed;
pub(super) use self::relayed::Relaying;
use self::requests::{Arrival, Requests, sort_key};
use self::rest::RestDetector;
use super::Task;
use crate::api::kubernetes::{identity, refusal, request};
use crate::api::{Call, Caller, Credential, Reply, Token};
use crate::gate::inbox::{Message, Released, Sending};
use crate::gate::listener::{HeldRequest, Listener, outgoing};
use crate::history::{Attempt, Failure, Note};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    /// Its order is being controlled.
    Scheduled,
    /// It only prepares or judges a trial, so each request goes as it comes.
    Eager,
    /// The same, and its requests count as an administrator's, whatever token it is given.
    EagerAsAdmin,
}

pub(super) struct Launch<'l> {
    pub(super) command: Command,
    pub(super) credentials: &'l CredentialSource,
    pub(super) pace: Pace,
    /// For `apply -json`.
    pub(super) expected: Option<&'l Expected>,
    pub(super) relaying: Option<Relaying<'l>>,
}

impl<'l> Launch<'l> {
    /// Makes it an apply. `limit` is on parallelism, for the relay to keep.
    pub(super) fn applying(self, expected: Option<&'l Expected>, limit: Option<usize>) -> Self {
        Self {
            expected,
            relaying: self.relaying.map(|relaying| Relaying { is_apply: true, limit, ..relaying }),
            ..self
        }
    }
}

/// Requests that are released as one step, each with its sender.
type Group = Vec<(Key, HeldRequest)>;

/// The loop's answer to a message.
enum Answer {
    Released(Group, Released),
    /// The start of an operation has been taken as a step.
    Started(Key, usize),
    /// A watch, its sender, and who it is let in as.
    Identified(Box<HeldRequest>, Key, Option<Caller>),
    /// A step has written something that a watch may have seen, or the clock has moved.
    Written(Option<usize>),
}

struct Program<'p> {
    task: &'p mut Task,
    listener: &'p Listener,
    credentials: &'p CredentialSource,
    pace: Pace,
    is_applying: bool,
    process: Process,
    relayed: Option<Relayed<'p>>,
    attribution: Attribution<'p>,
    requests: Requests<'p>,
    answers: FuturesUnordered<LocalBoxFuture<'static, Answer>>,
    /// The steps that gave the last replies.
    causes: Vec<usize>,
    is_awaiting_write: bool,
    /// Whether it has hung up on a request that was still held.
    has_given_up: bool,
}

pub(super) fn cannot(doing: &str) -> impl FnOnce(std::io::Error) -> Failure {
    move |cause| Failure::Flaw(format!("cannot {doing}: {cause}"))
}

pub(super) async fn run(task: &mut Task, environment: &ProgramEnvironment, launch: Launch<'_>) -> Attempt<Exited> {
    let Launch { mut command, credentials, pace, expected, relaying } = launch;
    relaying.iter().for_each(|relaying| relaying.relay.attach(&mut command));
    let (listener, strategy) = (&environment.listener, task.strategy.clone());
    credentials.offer(&task.credential()).map_err(cannot("write a credential"))?;
    let name = command.as_std().get_program().to_string_lossy().into_owned();
    let mut program = Program {
        requests: Requests::new(listener.listen(credentials.secret()), &strategy.kinds),
        process: Process::spawn(command).map_err(cannot(&format!("start {name}")))?,
        relayed: relaying.map(|relaying| Relayed::new(relaying, expected, &task.context)),
        attribution: Attribution::new(expected, relaying.is_some()),
        causes: task.context.requester.after.clone(),
        answers: FuturesUnordered::new(),
        is_awaiting_write: false,
        has_given_up: false,
        is_applying: expected.is_some(),
        task,
        listener,
        credentials,
        pace,
    };
    let ended = program.run().await;
    program.free_all_slots();
    let status = ended?;
    let Program { process, mut relayed, requests, has_given_up, .. } = program;
    let mut exited = process.finish(status).await;
    // The tool prints a panic itself only for a provider that it has started.
    let own = || {
        exited.stderr.lines().find(|line| line.starts_with("panic: ")).filter(|_| exited.stderr.contains(" plugin:"))
    };
    exited.panic = relayed.as_ref().map_or_else(|| own().map(str::to_owned), |relayed| relayed.relay.panic());
    if !status.success() && exited.panic.is_none() && (has_given_up || requests.held > 0) {
        let help = "a long provisioner beside it is the usual cause, so shorten that";
        return Err(Failure::Flaw(format!("it timed out on a request while the gate was holding it; {help}")));
    }
    if let Some(relayed) = &mut relayed {
        relayed.is_clean =
            status.code().is_some() && requests.held == 0 && !requests.is_watching() && !relayed.relay.is_busy();
    }
    Ok(exited)
}

impl Program<'_> {
    async fn run(&mut self) -> Attempt<std::process::ExitStatus> {
        let (mut busy, mut answers) = (self.task.context.busy(), VecDeque::new());
        loop {
            let Self { process, relayed, attribution, requests, listener, task, pace, causes, .. } = self;
            let (context, relayed) = (&task.context, relayed.as_mut());
            RestDetector { process, attribution, requests, relayed, listener, context, pace: *pace, causes }
                .wait()
                .await?;
            if let Some(status) = self.process.status() {
                return Ok(status);
            }
            self.post_requests();
            self.post_starts();
            if answers.is_empty() {
                drop(busy);
                let Some(first) = self.answers.next().await else { return std::future::pending().await };
                busy = self.task.context.busy();
                answers.push_back(first);
                answers.extend(std::iter::from_fn(|| self.answers.next().now_or_never().flatten()));
            }
            self.requests.answered.clear();
            self.relayed.iter_mut().for_each(Relayed::begin_turn);
            let earlier = std::mem::take(&mut self.causes);
            // One operation at a time is set going. Watchers go first, as the server has told them already.
            let turn = if self.attribution.is_exact {
                answers.make_contiguous().sort_by_key(|answer| !matches!(answer, Answer::Written(_)));
                1
            } else {
                answers.len()
            };
            for answer in answers.drain(..turn) {
                self.act_on(answer).await?;
            }
            if self.causes.is_empty() && !self.attribution.is_exact {
                self.causes = earlier;
            }
        }
    }

    /// Takes note that an operation is at work again, after the step at `position` or else after its last.
    fn wake(&mut self, key: Key, position: Option<usize>) {
        if let Some((operation, position)) = self.attribution.running.get_mut(&key).zip(position) {
            operation.last = Some(position).filter(|_| self.attribution.is_exact);
        }
        self.requests.answered.push(key);
    }

    fn credential(&self, held: &HeldRequest) -> Credential {
        match (self.task.credential(), held.dated) {
            _ if self.pace == Pace::EagerAsAdmin => Credential::Fixed(identity::admin()),
            (Credential::Token(token), Some((made, age))) => Credential::Token(Token { made, age, ..token }),
            (credential, _) => credential,
        }
    }

    fn ask<T: 'static>(
        &mut self,
        (operation, after): (String, Vec<usize>),
        message: impl FnOnce(oneshot::Sender<T>) -> Message + 'static,
        answer: impl FnOnce(T) -> Answer + 'static,
    ) {
        let mut context = self.task.context.clone();
        context.requester.operation += &operation;
        context.requester.after = after;
        self.answers.push(context.ask(message).map(answer).boxed_local());
    }

    fn post_requests(&mut self) {
        let senders = self.requests.senders(&self.attribution);
        let mut fresh = std::mem::take(&mut self.requests.fresh).into_iter().zip(senders).peekable();
        while let Some((Arrival { call, held, command }, sender)) = fresh.next() {
            if self.lacks_slot(&sender) {
                self.defer(&sender, Arrival { call, held, command });
                continue;
            }
            let credential = self.credential(&held);
            // To learn a manifest's schema the provider lists the CRDs, which is discovery by other means.
            let is_discovery =
                self.is_applying && call.verb == Verb::Get && call.object == ObjectId::all(&DEFINITION, None);
            if request::is_watch(&call) || is_discovery {
                let answer = |caller| Answer::Identified(Box::new(held), sender, caller);
                self.ask(Default::default(), |reply| Message::Identify { credential, reply }, answer);
                continue;
            }
            // Which of two like reads gets the earlier answer could not be repeated in a replay.
            let is_same = |(other, other_sender): &(Arrival, Key)| {
                call.verb == Verb::Get
                    && sort_key(&other.call) == sort_key(&call)
                    && (*other_sender == sender
                        || !self.attribution.is_exact && command.is_none() && other.command.is_none())
            };
            let same = std::iter::from_fn(|| fresh.next_if(is_same)).map(|(other, sender)| (sender, other.held));
            let group: Group = [(sender.clone(), held)].into_iter().chain(same).collect();
            self.post(call, Sending::new(credential), group);
        }
        if self.requests.is_watching() && !std::mem::replace(&mut self.is_awaiting_write, true) {
            self.ask(Default::default(), |reply| Message::AwaitWrite { reply }, Answer::Written);
        }
    }

    fn post(&mut self, call: Call, mut sending: Sending, group: Group) {
        let is_exact = self.attribution.is_exact;
        if group.len() > 1 && self.pace == Pace::Scheduled {
            self.task.context.tell(Message::Note(Note::Caveat(Caveat::IdenticalReads)));
        }
        let (mut awaited, mut name, mut causes) = (Vec::new(), String::new(), self.causes.clone());
        for key in group.iter().map(|(sender, _)| sender).collect::<BTreeSet<_>>() {
            let Some(operation) = self.attribution.running.get_mut(key) else { continue };
            let sent = group.iter().filter(|(sender, _)| sender == key).count();
            operation.waiting += sent;
            sending.labels.extend(operation.label.clone());
            // Where the sender is known, its requests have steps of their own, though another sends the like.
            let is_known = is_exact || operation.pattern == RequestPattern::Command;
            name.extend(operation.label.iter().filter(|_| is_known).map(ToString::to_string));
            let is_own = is_exact || operation.stands_for(&call);
            awaited.push(if is_own { std::mem::take(&mut operation.causes) } else { Vec::new() });
            causes.extend(operation.last.filter(|last| !self.causes.contains(last)));
            let is_repeat =
                call.verb == Verb::Get && operation.reads.iter().any(|(_, uri, _)| uri == call.request.uri());
            if std::mem::take(&mut operation.has_slept) && is_repeat && group.len() == 1 {
                sending.repeats = operation.reads.iter().map(|(position, ..)| *position).collect();
                if key.1 && operation.awaits_the_end_of_a_successor(&call) {
                    let why = format!("{} was made again, so the wait for its deletion can only time out", call.object);
                    sending.final_reply = Some(refusal(408, &why, None));
                }
            }
        }
        // Only what all of them waited for: one could have come sooner by itself.
        let is_common =
            |cause: &&usize| awaited.len() == group.len() && awaited.iter().all(|causes| causes.contains(cause));
        let after = causes.iter().chain(awaited.iter().take(1).flatten().filter(is_common)).copied().collect();
        self.requests.held += 1;
        let message = |reply| Message::Send { request: Box::new(call.request), sending, reply };
        self.ask((name, after), message, |released| Answer::Released(group, released));
    }

    async fn act_on(&mut self, answer: Answer) -> Attempt {
        self.credentials.offer(&self.task.credential()).map_err(cannot("write a credential"))?;
        match answer {
            Answer::Released(group, Released { position, reply }) => {
                self.requests.held -= 1;
                self.causes.extend(position);
                self.task.context.requester.after.extend(position);
                if matches!(reply, Reply::Killed) {
                    return Err(Failure::Killed);
                }
                group.into_iter().for_each(|(sender, held)| self.deliver(sender, held, position, &reply));
            }
            Answer::Started(key, position) => self.start(key, position),
            Answer::Identified(held, sender, caller) => {
                let own = self.attribution.running.get(&sender).map(|operation| operation.watches.clone());
                if self.attribution.is_exact {
                    self.wake(sender, None);
                }
                let response = match caller {
                    Some(caller) => {
                        self.listener.pass(&held.request, &caller, (self.requests.watches.clone(), own)).await.ok()
                    }
                    None => outgoing(&self.listener.unauthorized()),
                };
                response.map(|response| held.respond.send(response));
            }
            Answer::Written(position) => {
                self.is_awaiting_write = false;
                self.causes.extend(position);
                let watching =
                    self.attribution.running.iter().filter(|(_, it)| self.attribution.is_exact && it.is_watching());
                for key in watching.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
                    self.wake(key, None);
                }
            }
        }
        Ok(())
    }

    /// With no position it was a poll that could learn nothing new, and it gets the answer that it had before.
    fn deliver(&mut self, sender: Key, held: HeldRequest, position: Option<usize>, reply: &Reply) {
        let (mut reply, sender) = (reply.clone(), self.attribution.corrected(sender));
        self.has_given_up |= position.is_some() && held.respond.is_closed();
        if let Some(operation) = self.attribution.running.get_mut(&sender) {
            operation.waiting = operation.waiting.saturating_sub(1);
            let uri = held.request.uri();
            let is_read = held.request.method() == http::Method::GET
                && matches!(&reply, Reply::Answer(a) if a.is_success() || a.status == 404);
            if held.request.method() == http::Method::DELETE && matches!(&reply, Reply::Answer(a) if a.is_success()) {
                operation.deleted.push(uri.path().to_owned());
            }
            let earlier = operation.reads.iter().position(|(_, read, _)| read == uri);
            match (position, earlier) {
                (None, Some(earlier)) if matches!(reply, Reply::Lost) => reply = operation.reads[earlier].2.clone(),
                (Some(position), _) if is_read => {
                    // A read that comes round again starts the next round of polls.
                    operation.reads.drain(..earlier.map_or(0, |earlier| earlier + 1));
                    operation.reads.push((position, uri.clone(), reply.clone()));
                }
                _ => operation.reads.clear(),
            }
        }
        self.wake(sender, position);
        // With no response, the connection is closed.
        outgoing(&reply).map(|response| held.respond.send(response));
    }
}
