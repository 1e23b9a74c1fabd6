//! Runs a real program as an actor: lets it work until it has sent all it can, leaves those
//! requests at the gate, and hands back each reply when the scheduler has released it.

mod attribution;
mod cloud;
mod credential;
mod environment;
mod event;
mod exchanges;
mod expected;
mod habits;
mod idle;
mod outlook;
mod pairing;
mod peer;
mod posting;
mod process;
mod relayed;
mod requests;
mod rest;
mod starts;

use std::collections::VecDeque;
use std::time::Duration;

use applyrace_programs::program_of;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::process::Command;

use self::attribution::Attribution;
pub(super) use self::credential::{CredentialSource, Supply, data_source_program};
pub(crate) use self::environment::{PINNED_COMMANDS, ProgramEnvironment};
pub(super) use self::expected::Expected;
use self::expected::Key;
pub(super) use self::habits::Habits;
pub(super) use self::process::Exited;
use self::process::Process;
use self::relayed::Relayed;
pub(super) use self::relayed::Relaying;
use self::requests::{Arrival, Requests};
use self::rest::RestDetector;
use super::Task;
use super::cloud::Front;
use super::relay::Relay;
use crate::api::kubernetes::request;
use crate::api::{Call, Reply};
use crate::gate::inbox::{Admission, Message, Released, Wakening};
use crate::gate::listener::{HeldRequest, Listener, outgoing};
use crate::history::{Attempt, Failure};
use crate::strategy::World;

const CUT_OFF_DEADLINE: Duration = Duration::from_secs(120);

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
    /// Of the program as a whole.
    pub(super) habits: Habits,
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
    Released(Box<Call>, Group, Released),
    /// The start of an operation has been taken as a step.
    Started(Key, usize),
    /// A request that is no step, its sender, and what becomes of it.
    Identified(Box<Arrival>, Key, Admission),
    /// For its watches.
    Woken(Wakening),
}

struct Program<'p> {
    task: &'p mut Task,
    listener: &'p Listener,
    cloud: Option<&'p Front>,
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
    let Launch { mut command, credentials, pace, habits, expected, relaying } = launch;
    relaying.iter().for_each(|relaying| relaying.relay.attach(&mut command));
    let (listener, strategy) = (&environment.listener, task.strategy.clone());
    let cloud = environment.cloud.get();
    offer(credentials, relaying.map(|it| it.relay).filter(|_| cloud.is_some()), task)?;
    let name = program_of(&command).to_string_lossy().into_owned();
    let mut program = Program {
        requests: Requests::new(listener.listen(credentials.secret()), &strategy.kinds),
        process: Process::spawn(command).map_err(cannot(&format!("start {name}")))?,
        relayed: relaying.map(|relaying| Relayed::new(relaying, expected, &task.context)),
        attribution: Attribution::new(expected, relaying.is_some(), habits),
        causes: task.context.requester.after.clone(),
        answers: FuturesUnordered::new(),
        is_awaiting_write: false,
        has_given_up: false,
        is_applying: expected.is_some(),
        task,
        listener,
        cloud,
        credentials,
        pace,
    };
    let ended = program.run().await;
    program.free_all_slots();
    if ended == Err(Failure::Killed) && strategy.surroundings.world == World::Open {
        program.cut_off().await?;
        return Err(Failure::Killed);
    }
    let status = ended?;
    // The end of its output may come after its exit. Until then, the trial must not take it for waiting.
    let _busy = program.task.context.busy();
    let Program { process, mut relayed, requests, has_given_up, attribution, .. } = program;
    let mut exited = Exited { unexplained: attribution.unexplained, ..process.finish(status).await };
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

/// Dates the tokens that the program may ask for next. `relay` is given where those come from the aws provider.
fn offer(credentials: &CredentialSource, relay: Option<&Relay>, task: &Task) -> Attempt {
    relay.iter().for_each(|relay| relay.offer(credentials.secret(), task.context.now() + task.context.delay()));
    credentials.offer(&task.credential()).map_err(cannot("write a credential"))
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
                answers.make_contiguous().sort_by_key(|answer| !matches!(answer, Answer::Woken(_)));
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

    /// Ends its providers and closes the gate to it, so that it records what it had finished, and no more. What a
    /// signal would leave in the state depends on the moment.
    async fn cut_off(self) -> Attempt {
        let Self { mut process, relayed, attribution, requests, answers, task, .. } = self;
        let _busy = task.context.busy();
        drop((relayed, attribution, requests, answers));
        let ending = async {
            while process.status().is_none() {
                process.line().await;
            }
        };
        let late = |_| Failure::Flaw("it was interrupted, and a command of its own ran on for two minutes".to_owned());
        tokio::time::timeout(CUT_OFF_DEADLINE, ending).await.map_err(late)
    }

    /// Takes note that an operation is at work again, after the step at `position` or else after its last.
    fn wake(&mut self, key: Key, position: Option<usize>) {
        if let Some((operation, position)) = self.attribution.running.get_mut(&key).zip(position) {
            operation.last = Some(position).filter(|_| self.attribution.is_exact);
        }
        self.requests.answered.push(key);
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

    async fn act_on(&mut self, answer: Answer) -> Attempt {
        offer(self.credentials, self.relayed.as_ref().map(|it| it.relay).filter(|_| self.cloud.is_some()), self.task)?;
        match answer {
            Answer::Released(call, group, released) => {
                self.requests.held -= 1;
                let Some(group) = self.await_end(&call, group, &released) else { return Ok(()) };
                let Released { position, reply } = released;
                self.causes.extend(position);
                self.task.context.requester.after.extend(position);
                if matches!(reply, Reply::Killed) {
                    return Err(Failure::Killed);
                }
                for (sender, held) in group {
                    self.deliver(&call, sender, held, position, &reply).await;
                }
            }
            Answer::Started(key, position) => self.start(key, position),
            Answer::Identified(arrival, sender, admission) => {
                let reply = match admission {
                    Admission::As(caller) => Reply::Admitted(caller),
                    Admission::Unauthorized => self.listener.unauthorized(),
                    Admission::Unreachable => Reply::Refused,
                };
                self.requests.held -= 1;
                self.deliver(&arrival.call, sender, arrival.held, None, &reply).await;
            }
            Answer::Woken(wakening) => {
                self.is_awaiting_write = false;
                match wakening {
                    Wakening::Written(position) => self.causes.push(position),
                    Wakening::TimePassed => {}
                    Wakening::Hopeless(object) => return Err(Failure::GaveUp(exchanges::never_goes(&object))),
                }
                let watching =
                    self.attribution.running.iter().filter(|(_, it)| self.attribution.is_exact && it.is_watching());
                for key in watching.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
                    self.wake(key, None);
                }
            }
        }
        Ok(())
    }

    async fn deliver(&mut self, call: &Call, sender: Key, held: HeldRequest, position: Option<usize>, reply: &Reply) {
        let (sender, mut earlier) = (self.attribution.corrected(sender), None);
        self.has_given_up |= position.is_some() && held.respond.is_closed();
        if let Some(operation) = self.attribution.running.get_mut(&sender) {
            operation.waiting = operation.waiting.saturating_sub(1);
            earlier = if cloud::is_for_the_cloud(call) {
                operation.cloud.note(call, position, reply)
            } else {
                operation.exchanges.note_batch(call, position, operation.waiting == 0);
                operation.exchanges.note(call, position, reply)
            };
        }
        self.respond(call, &sender, held, earlier.as_ref().unwrap_or(reply)).await;
        self.wake(sender, position);
    }

    /// With no response, the connection is closed.
    async fn respond(&self, call: &Call, sender: &Key, held: HeldRequest, reply: &Reply) {
        let response = match reply {
            Reply::Admitted(caller) => {
                let own = self.attribution.running.get(sender).map(|operation| operation.watches.clone());
                let guards = match request::is_watch(call) {
                    true => (self.requests.watches.clone(), own),
                    false => (self.listener.traffic().busy(), None),
                };
                self.listener.pass(&held.request, caller, guards).await.ok()
            }
            reply => outgoing(reply),
        };
        response.map(|response| held.respond.send(response));
    }
}
