//! Runs a real program as an actor: lets it work until it has sent all it can, leaves those
//! requests at the gate, and hands back each reply when the scheduler has released it.

mod attribution;
mod credential;
mod environment;
mod idle;
mod peer;
mod process;
mod requests;
mod rest;

use applyrace_model::known::DEFINITION;
use applyrace_model::{Caveat, ObjectId, Verb};
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::process::Command;

pub(super) use self::attribution::Expected;
use self::attribution::{Attribution, Key, RequestPattern};
pub(super) use self::credential::{CredentialSource, Supply};
pub(crate) use self::environment::{PINNED_COMMANDS, ProgramEnvironment};
pub(super) use self::process::Exited;
use self::process::Process;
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
}

/// Requests that are released as one step, each with its sender.
type Group = Vec<(Key, HeldRequest)>;

/// The loop's answer to a message.
enum Answer {
    Released(Group, Released),
    /// A watch, and who it is let in as.
    Identified(Box<HeldRequest>, Option<Caller>),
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
    let Launch { command, credentials, pace, expected } = launch;
    let (listener, strategy) = (&environment.listener, task.strategy.clone());
    credentials.offer(&task.credential()).map_err(cannot("write a credential"))?;
    let name = command.as_std().get_program().to_string_lossy().into_owned();
    let program = Program {
        requests: Requests::new(listener.listen(credentials.secret()), &strategy.kinds),
        process: Process::spawn(command).map_err(cannot(&format!("start {name}")))?,
        attribution: Attribution::new(expected),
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
    program.run().await
}

impl Program<'_> {
    async fn run(mut self) -> Attempt<Exited> {
        let mut busy = self.task.context.busy();
        loop {
            let Self { process, attribution, requests, listener, task, pace, causes, .. } = &mut self;
            let context = &task.context;
            RestDetector { process, attribution, requests, listener, context, pace: *pace, causes }.wait().await?;
            if let Some(status) = self.process.status() {
                if !status.success() && (self.has_given_up || self.requests.held > 0) {
                    let help = "a long time_sleep or provisioner beside it is the usual cause, so shorten that";
                    return Err(Failure::Flaw(format!(
                        "it timed out on a request while the gate was holding it; {help}"
                    )));
                }
                return Ok(self.process.finish(status).await);
            }
            self.post_requests();
            drop(busy);
            let Some(first) = self.answers.next().await else { return std::future::pending().await };
            busy = self.task.context.busy();
            self.requests.answered.clear();
            let earlier = std::mem::take(&mut self.causes);
            self.act_on(first).await?;
            while let Some(next) = self.answers.next().now_or_never().flatten() {
                self.act_on(next).await?;
            }
            if self.causes.is_empty() {
                self.causes = earlier;
            }
        }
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
            let credential = self.credential(&held);
            // To learn a manifest's schema the provider lists the CRDs, which is discovery by other means.
            let is_discovery =
                self.is_applying && call.verb == Verb::Get && call.object == ObjectId::all(&DEFINITION, None);
            if request::is_watch(&call) || is_discovery {
                let answer = |caller| Answer::Identified(Box::new(held), caller);
                self.ask(Default::default(), |reply| Message::Identify { credential, reply }, answer);
                continue;
            }
            // Which of two like reads gets the earlier answer could not be repeated in a replay.
            let is_same = |(other, other_sender): &(Arrival, Key)| {
                call.verb == Verb::Get
                    && sort_key(&other.call) == sort_key(&call)
                    && (command.is_none() && other.command.is_none() || *other_sender == sender)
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
        if group.len() > 1 && self.pace == Pace::Scheduled {
            self.task.context.tell(Message::Note(Note::Caveat(Caveat::IdenticalReads)));
        }
        let (mut awaited, mut name) = (Vec::new(), String::new());
        for (key, operation) in &mut self.attribution.running {
            let sent = group.iter().filter(|(sender, _)| sender == key).count();
            if sent == 0 {
                continue;
            }
            operation.waiting += sent;
            sending.labels.extend(operation.label.clone());
            // A command's requests are known to be its own, so its like requests have steps of their own.
            name.extend(
                operation
                    .label
                    .iter()
                    .filter(|_| operation.pattern == RequestPattern::Command)
                    .map(ToString::to_string),
            );
            awaited.push(if operation.stands_for(&call) { std::mem::take(&mut operation.causes) } else { Vec::new() });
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
        let after = self.causes.iter().chain(awaited.iter().take(1).flatten().filter(is_common)).copied().collect();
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
            Answer::Identified(held, caller) => {
                let response = match caller {
                    Some(caller) => {
                        self.listener.pass(&held.request, &caller, self.requests.watches.clone()).await.ok()
                    }
                    None => outgoing(&self.listener.unauthorized()),
                };
                response.map(|response| held.respond.send(response));
            }
            Answer::Written(position) => {
                self.is_awaiting_write = false;
                self.causes.extend(position);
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
        self.requests.answered.push(sender);
        // With no response, the connection is closed.
        outgoing(&reply).map(|response| held.respond.send(response));
    }
}
