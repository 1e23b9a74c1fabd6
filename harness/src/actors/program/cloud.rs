//! Which of an operation's calls to AWS are steps: each write, and each read before the first write.
//!
//! A read after a write goes at once, as a part of that write's step, so a waiter adds no orders. What another
//! operation could have spoilt before such a read, it can spoil just after it, and the next plan reads the same again.

use applyrace_model::System;
use futures::FutureExt;

use super::expected::Key;
use super::{Answer, Group, Pace, Program};
use crate::api::aws::{self, Action, Purpose, Refused, Resumed, Unfinished};
use crate::api::kubernetes::identity;
use crate::api::{Call, Credential, Reply};
use crate::gate::inbox::{Message, Released, Scheduling, Sending};
use crate::gate::listener::HeldRequest;
use crate::history::{self, Label};

/// What one operation has had from AWS.
#[derive(Default)]
pub(super) struct CloudCalls {
    last: Option<LastStep>,
    has_written: bool,
    /// Whether a read of it has been denied since that step.
    is_denied: bool,
}

struct LastStep {
    call: u64,
    position: usize,
    reply: Reply,
    /// Whether the call has been made again since.
    is_repeated: bool,
}

pub(super) fn is_for_the_cloud(call: &Call) -> bool {
    call.object.kind.system == System::Aws
}

fn digest(call: &Call) -> u64 {
    Action::in_request(&call.request).map_or(0, |action| action.digest())
}

fn sending() -> Sending {
    // The request's own signature says who sends it.
    Sending::new(Credential::Fixed(identity::admin()))
}

impl LastStep {
    /// It waits for a write that could change its answer. With none left to come, its retries are ended.
    fn hold_back(&self, call: &Call, sending: &mut Sending) {
        sending.repeats = vec![self.position];
        sending.final_reply =
            Action::in_request(&call.request).map(|it| (Refused::for_good(&self.reply).reply_to(it), None));
    }
}

impl CloudCalls {
    pub(super) fn has_begun(&self) -> bool {
        self.last.is_some()
    }

    /// Whether its last step was a write that AWS took. If it then fails, no order can be the cause.
    pub(super) fn was_refused_nothing(&self) -> bool {
        self.has_written && !self.is_denied && self.last.as_ref().is_some_and(|last| last.reply.error().is_none())
    }

    /// Takes note of a reply. For a retry that was held back and has learnt nothing, the earlier reply is returned.
    pub(super) fn note(&mut self, call: &Call, position: Option<usize>, reply: &Reply) -> Option<Reply> {
        match position {
            Some(position) => {
                (self.has_written, self.is_denied) = (self.has_written || call.is_write(), false);
                self.last = Some(LastStep { call: digest(call), position, reply: reply.clone(), is_repeated: false });
            }
            None if matches!(reply, Reply::Lost) => return self.last.as_ref().map(|last| last.reply.clone()),
            None => self.is_denied |= aws::is_denial(reply),
        }
        None
    }
}

impl Program<'_> {
    pub(super) fn post_to_cloud(&mut self, mut call: Call, held: HeldRequest, sender: Key) {
        let (mut sending, mut at_once, mut is_step) = (sending(), None, call.is_write());
        let operation = self.attribution.running.get_mut(&sender).filter(|_| self.pace == Pace::Scheduled);
        if let Some((label, calls)) = operation.and_then(|it| Some((it.label.as_ref()?, &mut it.cloud))) {
            call.request.extensions_mut().insert(purpose(label));
            match calls.last.as_mut().filter(|last| last.call == digest(&call)) {
                // The SDK sends it again, and AWS does it again.
                Some(last) if matches!(last.reply, Reply::Lost) => is_step = true,
                // A second try may be the last, with no loop around it, so it must not be made to wait.
                Some(last) if last.reply.error().is_some() && !last.is_repeated => {
                    (at_once, last.is_repeated) = (Some(last.reply.clone()), true);
                }
                Some(last) if last.reply.error().is_some() => {
                    last.hold_back(&call, &mut sending);
                    is_step = true;
                }
                Some(_) => {}
                None => is_step |= !calls.has_written,
            }
        }
        if is_step && at_once.is_none() {
            return self.post(call, sending, vec![(sender, held)]);
        }
        self.requests.held += 1;
        self.attribution.running.get_mut(&sender).into_iter().for_each(|operation| operation.waiting += 1);
        let mut context = self.task.context.operation("a read that is no step");
        context.requester.scheduling = Scheduling::Immediate;
        let answer = async move {
            let reply = match at_once {
                Some(reply) => reply,
                None => context.send(call.request.clone(), sending).await,
            };
            Answer::Released(Box::new(call), vec![(sender, held)], Released { position: None, reply })
        };
        self.answers.push(answer.boxed_local());
    }

    /// If `released` is only for the start of a slow operation, asks for its end, and keeps the request until then.
    pub(super) fn await_end(&mut self, call: &Call, group: Group, released: &Released) -> Option<Group> {
        let is_resumed = call.request.extensions().get::<Resumed>().is_some();
        let unfinished = match &released.reply {
            Reply::Answer(answer) => answer.raw.extensions().get().copied(),
            Reply::Lost if is_resumed => Some(Unfinished::Waits),
            _ => None,
        };
        let Some(unfinished) = unfinished else { return Some(group) };
        let mut request = call.request.clone();
        request.extensions_mut().insert(Resumed);
        let operation = group.first().and_then(|(sender, _)| self.attribution.running.get_mut(sender));
        let Some((operation, end)) = operation.zip(aws::parse(&request)) else { return Some(group) };
        operation.cloud.note(call, released.position, &released.reply);
        let (mut context, mut sending) = (self.task.context.clone(), sending());
        context.requester.operation.extend(operation.label.as_ref().map(ToString::to_string));
        context.requester.after = operation.cloud.last.iter().map(|last| last.position).collect();
        sending.labels.extend(operation.label.clone());
        if let (Unfinished::Waits, Some(last)) = (unfinished, &operation.cloud.last) {
            last.hold_back(&end, &mut sending);
        }
        self.requests.held += 1;
        let answer = async move {
            if let Unfinished::Takes(span) = unfinished {
                context.sleep(span).await;
            }
            let released = context.ask(|reply| Message::Send { request: Box::new(request), sending, reply }).await;
            Answer::Released(Box::new(end), group, released)
        };
        self.answers.push(answer.boxed_local());
        None
    }
}

fn purpose(label: &Label) -> Purpose {
    match &label.action {
        history::Action::Destroy => Purpose::Destroy,
        history::Action::Other(action) if action == "read" => Purpose::Report,
        history::Action::Other(_) => Purpose::Write,
    }
}
