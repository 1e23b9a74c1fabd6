//! The loop of one running program: wait until it is at rest, leave its requests at the gate, and hand back the replies.

use std::collections::VecDeque;
use std::process::ExitStatus;
use std::time::Duration;

use applyrace_engine::actor::ActorContext;
use applyrace_engine::api::{Answered, Call, Reply};
use applyrace_engine::gate::inbox::{Admission, Released, Wakening};
use applyrace_engine::gate::listener::{HeldRequest, Listener, outgoing};
use applyrace_engine::history::{Attempt, Failure, World};
use applyrace_programs::program_of;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};

use super::operation::ProviderCall;
use super::process::ChildProcess;
use super::quiescence::Observer;
use super::state::ProgramState;
use super::submit::{GateAnswer, Submitted, Submitter};
use super::{ApplySettings, Exited, Launch, OperationId, SignIn, cannot};
use crate::relay::Relay;

const CUT_OFF_DEADLINE: Duration = Duration::from_secs(120);

/// The part of a trial that a program runs in.
pub(crate) struct ProgramContext<'p> {
    pub(crate) context: &'p mut ActorContext,
    pub(crate) listener: &'p Listener,
    pub(crate) sign_in: &'p dyn SignIn,
    pub(crate) world: World,
    /// Whether the strategy has no other actor.
    pub(crate) is_alone: bool,
}

struct RunningProcess<'p> {
    observer: Observer<'p>,
    state: ProgramState<'p>,
    submitter: Submitter<'p>,
    providers: ProviderGuard<'p>,
    /// Whether the program has hung up on a request that was still held.
    has_given_up: bool,
}

/// Ends the relay's providers when it is dropped. What one of them went on to send would land in the next trial.
struct ProviderGuard<'p>(Option<&'p Relay>);

impl Drop for ProviderGuard<'_> {
    fn drop(&mut self) {
        if let Some(relay) = self.0 {
            relay.restart();
        }
    }
}

/// Runs a program to its end.
pub(crate) async fn run(launch: Launch<'_>, within: ProgramContext<'_>) -> Attempt<Exited> {
    let Launch { mut command, pace, behaviour, relay, apply } = launch;
    let ProgramContext { context, listener, sign_in, world, is_alone } = within;
    let ApplySettings { planned, limit } = apply.unwrap_or_default();
    if let Some(relay) = relay {
        relay.attach(&mut command);
    }
    sign_in.stamp_next_token()?;
    let name = program_of(&command).to_string_lossy().into_owned();
    let incoming = listener.listen(sign_in.secret());
    let process = ChildProcess::spawn(command).map_err(cannot(&format!("start {name}")))?;
    let events = if apply.is_some() { relay.map(Relay::listen) } else { None };
    // A plan writes nothing that could come between its reads.
    let plans_alone = relay.is_some() && planned.is_none() && is_alone;
    let mut program = RunningProcess {
        observer: Observer { process, listener, incoming, relay, events },
        state: ProgramState::new(planned, behaviour, relay.is_some(), context),
        submitter: Submitter {
            context,
            sign_in,
            pace,
            world,
            may_meet_writes: !plans_alone,
            limit,
            answers: FuturesUnordered::new(),
            is_awaiting_write: false,
        },
        providers: ProviderGuard(relay),
        has_given_up: false,
    };
    let ended = program.run().await;
    program.submitter.free_all(&mut program.state);
    if ended == Err(Failure::Killed) && world == World::Open {
        program.cut_off().await?;
        return Err(Failure::Killed);
    }
    program.finish(ended?).await
}

impl RunningProcess<'_> {
    async fn run(&mut self) -> Attempt<ExitStatus> {
        let (mut busy, mut answers) = (self.submitter.context.busy(), VecDeque::new());
        loop {
            self.observer.wait_for_rest(&mut self.state, self.submitter.pace, self.submitter.context).await?;
            if let Some(status) = self.observer.process.status() {
                return Ok(status);
            }
            self.submitter.submit_requests(&mut self.state);
            self.submitter.submit_starts(&mut self.state);
            if answers.is_empty() {
                drop(busy);
                let Some(first) = self.submitter.answers.next().await else { return std::future::pending().await };
                busy = self.submitter.context.busy();
                answers.push_back(first);
                answers.extend(std::iter::from_fn(|| self.submitter.answers.next().now_or_never().flatten()));
            }
            self.state.requests.answered.clear();
            if let Some(apply) = &mut self.state.apply {
                apply.begin_turn();
            }
            let (earlier, is_applying) = (std::mem::take(&mut self.state.causes), self.state.attribution.is_applying());
            // One operation at a time is set going. Watchers go first, as the server has told them already.
            let turn = if is_applying {
                answers.make_contiguous().sort_by_key(|answer| !matches!(answer, GateAnswer::Woken(_)));
                1
            } else {
                answers.len()
            };
            for answer in answers.drain(..turn) {
                self.act_on(answer).await?;
            }
            if self.state.causes.is_empty() && !is_applying {
                self.state.causes = earlier;
            }
        }
    }

    async fn finish(self, status: ExitStatus) -> Attempt<Exited> {
        let Self {
            observer,
            state: ProgramState { mut attribution, requests, .. },
            submitter,
            mut providers,
            has_given_up,
        } = self;
        // The end of its output may come after its exit. Until then, the trial must not take it for waiting.
        let _busy = submitter.context.busy();
        let mut exited = observer.process.finish(status).await;
        attribution.explain_unended();
        (exited.unexplained, exited.panic) = (attribution.unexplained, observer.relay.and_then(Relay::panic));
        exited.against_rules = attribution.against_rules;
        if !status.success() && exited.panic.is_none() && (has_given_up || requests.held > 0) {
            let help = "a long provisioner beside it is the usual cause, so shorten that";
            return Err(Failure::harness_error(format!(
                "it timed out on a request while the gate was holding it; {help}"
            )));
        }
        // Providers that are in the middle of nothing can serve the next command.
        if status.code().is_some() && requests.held == 0 && !requests.is_watching() {
            providers.0.take_if(|relay| !relay.is_busy());
        }
        Ok(exited)
    }

    /// Ends the program's providers and closes the gate to it, so that it records what it had finished, and no more. What
    /// a signal would leave in the state depends on the moment.
    async fn cut_off(self) -> Attempt {
        let Self { observer: Observer { mut process, incoming, events, .. }, state, submitter, providers, .. } = self;
        let _busy = submitter.context.busy();
        drop((providers, events, state, incoming, submitter));
        let ending = async {
            while process.status().is_none() {
                process.line().await;
            }
        };
        let late = |_| Failure::harness_error("it was interrupted, and a command of its own ran on for two minutes");
        tokio::time::timeout(CUT_OFF_DEADLINE, ending).await.map_err(late)
    }

    async fn act_on(&mut self, answer: GateAnswer) -> Attempt {
        self.submitter.sign_in.stamp_next_token()?;
        match answer {
            GateAnswer::Released(submitted, released) => {
                self.state.requests.held -= 1;
                let Some(submitted) = self.submitter.await_end(&mut self.state, submitted, &released) else {
                    return Ok(());
                };
                let Released { position, reply } = released;
                self.state.causes.extend(position);
                self.submitter.context.requester.after.extend(position);
                if matches!(reply, Reply::Killed) {
                    return Err(Failure::Killed);
                }
                self.deliver(*submitted, position, &reply).await;
            }
            GateAnswer::Started(id, position) => self.start(id, position),
            GateAnswer::Identified(submitted, admission) => {
                let reply = match admission {
                    Admission::As(caller) => Reply::Admitted(caller),
                    Admission::Unauthorized => self.observer.listener.unauthorized(),
                    Admission::Unreachable => Reply::Refused,
                };
                self.state.requests.held -= 1;
                self.deliver(*submitted, None, &reply).await;
            }
            GateAnswer::Woken(wakening) => {
                self.submitter.is_awaiting_write = false;
                match wakening {
                    Wakening::Written(position) => self.state.causes.push(position),
                    Wakening::TimePassed => {}
                    Wakening::Hopeless(why) => return Err(Failure::GaveUp(why)),
                }
                if self.state.attribution.is_applying() {
                    let watching =
                        self.state.attribution.running.iter().filter(|(_, operation)| operation.is_watching());
                    self.state.requests.answered.extend(watching.map(|(id, _)| id.clone()));
                }
            }
        }
        Ok(())
    }

    /// Lets an operation go to work, after its start was taken as the step at `position`.
    fn start(&mut self, id: OperationId, position: usize) {
        let id = self.state.attribution.corrected(id);
        self.state.requests.held -= 1;
        self.state.causes.push(position);
        self.submitter.context.requester.after.push(position);
        if let Some(operation) = self.state.attribution.running.get_mut(&id) {
            operation.has_slot = self.submitter.limit.is_some();
            operation.held_lock = operation.lock.take().map(|lock| lock.key);
            self.state.requests.fresh.append(&mut operation.deferred);
            operation.provider_call = match std::mem::take(&mut operation.provider_call) {
                ProviderCall::Queued(start) => {
                    start.send(id.address.clone()).map_or(ProviderCall::Returned, |()| ProviderCall::Running)
                }
                other => other,
            };
        }
        self.state.wake(id, Some(position));
    }

    async fn deliver(
        &mut self,
        Submitted { call, sender, requests }: Submitted,
        position: Option<usize>,
        reply: &Reply,
    ) {
        let sender = self.state.attribution.corrected(sender);
        for held in requests {
            self.has_given_up |= position.is_some() && held.respond.is_closed();
            let mut earlier = None;
            if let Some(operation) = self.state.attribution.running.get_mut(&sender) {
                operation.waiting = operation.waiting.saturating_sub(1);
                let answered = Answered { call: &call, position, reply, has_more_waiting: operation.waiting > 0 };
                earlier = operation
                    .conversation(call.object.kind.system, &self.submitter.context.classifiers)
                    .note_reply(&answered);
            }
            self.respond(&call, &sender, held, earlier.as_ref().unwrap_or(reply)).await;
            self.state.wake(sender.clone(), position);
        }
    }

    /// With no response, the connection is closed.
    async fn respond(&self, call: &Call, sender: &OperationId, held: HeldRequest, reply: &Reply) {
        let listener = self.observer.listener;
        let response = match reply {
            Reply::Admitted(caller) => {
                let guards = if call.is_watch {
                    let own = self.state.attribution.running.get(sender).map(|operation| operation.watches.clone());
                    (self.state.requests.watches.clone(), own)
                } else {
                    (listener.traffic().busy(), None)
                };
                listener.pass(&held.request, caller, guards).await.ok()
            }
            reply => outgoing(reply),
        };
        if let Some(response) = response {
            held.respond.send(response).ok();
        }
    }
}
