//! What a program's calls mean: which are steps, which are answered at once, and which are retries or waits.
//!
//! The trial holds each [`Api`](super::Api) for itself while a program is at work, so the program runner asks a
//! [`Classifier`] that the API hands out. The runner thereby needs to know no system.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use applyrace_model::{Caveat, ObjectId, Span, System, Time};
use bytes::Bytes;

use super::{Call, Credential, Reply, Sending, StatusUse};
use crate::history::{Label, World};

/// The part of an API that understands its clients. It does no I/O.
pub trait Classifier {
    /// Whose calls it understands.
    fn system(&self) -> System;

    /// The call that a request makes. `None` if the request is for another API.
    fn parse(&self, request: &http::Request<Bytes>) -> Option<Call>;

    /// Begins to follow the calls of one operation. Unless an API knows better, each of them is a step.
    fn conversation(&self) -> Box<dyn Conversation> {
        Box::new(EveryCallIsAStep)
    }
}

/// The calls that one operation of a program has made to one API, from which the meaning of the next is known.
pub trait Conversation {
    /// Says what becomes of the operation's next call. It may mark the call for its own API to read.
    fn classify(&mut self, call: &mut Call, sender: &Sender<'_>) -> Handling;

    /// Takes note of a reply. A poll or a retry that was held back and has learnt nothing comes with no position and
    /// with [`Reply::Lost`]. The reply that it had before is then returned, and the program gets that.
    fn note_reply(&mut self, _answered: &Answered<'_>) -> Option<Reply> {
        None
    }

    /// If the reply is only for the start of a slow operation: the call that asks for its end.
    fn continuation(&mut self, _answered: &Answered<'_>) -> Option<Continuation> {
        None
    }

    /// Takes note that the operation has been seen asleep, so that a repeated read is a poll.
    fn note_sleep(&mut self) {}

    /// Takes note that a provisioner has started or ended, so that the next calls are another program's.
    fn note_new_client(&mut self) {}

    /// How long the client may sleep before its next call, if that is longer than usual.
    fn longest_pause(&self) -> Option<Duration> {
        None
    }

    /// What the operation has written, and may wait for.
    fn awaited(&self) -> Vec<Awaited> {
        Vec::new()
    }

    /// Whether an emulator has accepted all that the operation wrote. If it then fails, no order can be the cause.
    fn was_refused_nothing(&self) -> bool {
        false
    }

    /// Whether its last step was refused by a rule that the real system is known to have.
    fn has_broken_a_rule(&self) -> bool {
        false
    }
}

/// What becomes of a call.
pub enum Handling {
    /// The call is a step, and waits for the scheduler.
    Step(Box<StepCall>),
    /// The call is sent at once, as a part of its sender's last step.
    Immediate(Box<Sending>),
    /// If its sender is let in, it goes straight to the server, and the trial never reads the answer.
    Passthrough,
    /// The call is not sent, and gets this reply again.
    Repeat(Reply),
}

/// A call that is a step.
pub struct StepCall {
    /// What the gate is told of it.
    pub sending: Sending,
    /// The positions of further steps that its sender has waited for.
    pub after: Vec<usize>,
    /// Whether the identical requests that wait beside it are released with it, and get the same reply.
    pub takes_duplicates: bool,
    /// What the verdict does not cover because of that.
    pub caveat: Option<Caveat>,
    /// For a retry: the virtual time that its sender has spent on trying.
    pub waited: Time,
}

impl StepCall {
    /// A step that stands for one request, and follows only its sender's last.
    pub fn new(sending: Sending) -> Box<Self> {
        Box::new(Self { sending, after: Vec::new(), takes_duplicates: false, caveat: None, waited: Time::ZERO })
    }
}

/// The second half of a slow operation. The program gets only the reply to this.
pub struct Continuation {
    /// The call that ends the operation.
    pub call: Call,
    /// What the gate is told of it.
    pub sending: Sending,
    /// The position of the step that began the operation.
    pub after: Option<usize>,
    /// How long the operation takes on the virtual clock.
    pub takes: Option<Span>,
}

/// A call with its reply.
pub struct Answered<'a> {
    /// What was asked.
    pub call: &'a Call,
    /// The position of its step in the trace. `None` if it was no step.
    pub position: Option<usize>,
    /// What came back.
    pub reply: &'a Reply,
    /// Whether other requests of the same operation are still at the gate.
    pub has_more_waiting: bool,
}

/// What the program runner knows of who makes a call.
pub struct Sender<'a> {
    /// The resource's operation. `None` if the program tells nothing of itself.
    pub label: Option<&'a Label>,
    /// Whether it is the resource's provider, and not a command.
    pub is_provider: bool,
    /// Who it signs in as.
    pub credential: &'a Credential,
    /// What it does with what it reads.
    pub behaviour: &'a ReadBehaviour,
    /// Whether the program is carrying out a plan.
    pub is_applying: bool,
    /// Whether the order of its calls is being controlled.
    pub is_scheduled: bool,
    /// Whether it has sent an identical request that waits too.
    pub has_duplicates: bool,
    /// Whether any actor can write while it runs.
    pub may_meet_writes: bool,
    /// Whether more may be running than is known.
    pub world: World,
}

/// What an operation does with what it reads. That decides which of its steps a late controller can matter to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadBehaviour {
    /// What it makes of an object's status.
    pub status: StatusUse,
    /// Which kinds of object it may ask the server about in the middle of its work.
    pub discovery: Discovery,
    /// Whether it writes several objects side by side, and goes on only once all are answered.
    pub writes_in_batches: bool,
}

impl ReadBehaviour {
    /// For a command of which nothing is known, and which can therefore do anything.
    pub fn of_any_command() -> Self {
        Self { discovery: Discovery::OfAnyGroup, ..Self::default() }
    }
}

/// What an operation is after when it asks which kinds of object there are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Discovery {
    /// The sender asks only before its first request, which its start stands for.
    #[default]
    OnlyAtStart,
    /// The sender may ask later, and needs the kinds of these API groups.
    OfGroups(BTreeSet<String>),
    /// The sender may ask later, for any kind.
    OfAnyGroup,
}

/// The words for a wait that is cut short, as the object will never go.
pub fn never_deleted(object: &ObjectId) -> String {
    format!("nothing is left that could finish the deletion of {object}, so the wait for it can only time out")
}

/// The words for a wait that is cut short, as a workload will never be ready. `blocker` says what it lacks.
pub fn never_ready(blocker: &str) -> String {
    format!("{blocker}, so the wait for its rollout can only time out")
}

/// What a program may be waiting for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// The end of an object that it has deleted.
    Deletion(ObjectId),
    /// The readiness of an object that it has written.
    Rollout(ObjectId),
}

struct EveryCallIsAStep;

impl Conversation for EveryCallIsAStep {
    fn classify(&mut self, _: &mut Call, sender: &Sender<'_>) -> Handling {
        Handling::Step(StepCall::new(Sending::new(sender.credential.clone())))
    }
}

/// The classifiers of an experiment's APIs, in the order in which they are asked.
#[derive(Clone, Default)]
pub struct Classifiers(Rc<[Rc<dyn Classifier>]>);

impl FromIterator<Rc<dyn Classifier>> for Classifiers {
    fn from_iter<I: IntoIterator<Item = Rc<dyn Classifier>>>(classifiers: I) -> Self {
        Self(classifiers.into_iter().collect())
    }
}

impl Classifiers {
    /// The call that a request makes, according to the first API that knows it.
    pub fn parse(&self, request: &http::Request<Bytes>) -> Option<Call> {
        self.0.iter().find_map(|classifier| classifier.parse(request))
    }

    /// Begins to follow one operation's calls to a system.
    pub fn conversation(&self, system: System) -> Box<dyn Conversation> {
        match self.0.iter().find(|classifier| classifier.system() == system) {
            Some(classifier) => classifier.conversation(),
            None => Box::new(EveryCallIsAStep),
        }
    }
}
