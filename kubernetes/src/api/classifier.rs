//! Which of a program's requests to the API server are steps, and which of its reads are waits.

use applyrace_engine::api::{
    Answered, Awaited, Call, Classifier, Conversation, Discovery, Handling, Reply, Sender, Sending, StatusUse,
    StepCall, never_deleted, never_ready,
};
use applyrace_engine::history::{LabelAction, World};
use applyrace_model::json::{is_terminating, start_blocker};
use applyrace_model::{Caveat, Kinds, ObjectId, System, Verb, known};
use bytes::Bytes;

use super::{conflicts, refusal, request};

/// Understands the clients of an API server.
pub(crate) struct KubernetesClassifier {
    /// The kinds that the server has, or will have once their CRDs are made.
    pub(crate) kinds: Kinds,
}

impl Classifier for KubernetesClassifier {
    fn system(&self) -> System {
        System::Kubernetes
    }

    fn parse(&self, request: &http::Request<Bytes>) -> Option<Call> {
        request::parse(request, &self.kinds).or_else(|| request::discovery(request))
    }

    fn conversation(&self) -> Box<dyn Conversation> {
        Box::<KubernetesConversation>::default()
    }
}

struct PastRead {
    /// The position of its step in the trace.
    position: usize,
    uri: http::Uri,
    object: ObjectId,
    reply: Reply,
}

impl PastRead {
    /// `None` if the read found nothing.
    fn found_it_terminating(&self) -> Option<bool> {
        let Reply::Answer(answer) = &self.reply else { return None };
        answer.is_success().then(|| is_terminating(&answer.body))
    }

    fn start_blocker(&self) -> Option<&str> {
        let Reply::Answer(answer) = &self.reply else { return None };
        start_blocker(&answer.body)
    }
}

struct PastWrite {
    position: usize,
    object: ObjectId,
    is_deletion: bool,
}

/// What one operation has read and written, from which its waits are known.
#[derive(Default)]
struct KubernetesConversation {
    /// The reads since it last wrote. A poll repeats one of them.
    reads: Vec<PastRead>,
    writes: Vec<PastWrite>,
    /// How often it has asked which kinds there are, since any other request.
    discoveries: usize,
    /// The steps of its writes since it last had none waiting.
    batch: Vec<usize>,
    /// The same steps, once the last of them has been answered.
    finished_batch: Vec<usize>,
    /// Whether it has been seen asleep since its last step.
    has_slept: bool,
}

impl KubernetesConversation {
    fn is_step(&self, call: &Call, sender: &Sender<'_>) -> bool {
        if request::is_discovery(&call.object) {
            // Helm asks which kinds there are before it renders a chart, and then again for each object. The first
            // answer may differ from the rest, and those are taken together.
            let may_learn = sender.behaviour.discovery != Discovery::OnlyAtStart && self.discoveries < 2;
            return sender.is_scheduled && request::lists_kinds(call) && may_learn;
        }
        if call.is_watch {
            return sender.is_scheduled && request::is_first_watch(call);
        }
        // To learn a manifest's schema the provider lists the CRDs, which the start of its operation stands for.
        !(sender.is_applying && call.verb == Verb::Get && call.object == ObjectId::all(&known::DEFINITION, None))
    }

    fn is_repeat(&self, call: &Call) -> bool {
        call.verb == Verb::Get && self.reads.iter().any(|read| read.uri == *call.request.uri())
    }

    /// The position of the operation's own write that this read waits to see through.
    fn awaited_write(&self, call: &Call, sender: &Sender<'_>) -> Option<usize> {
        let last = self.writes.iter().rfind(|write| call.verb == Verb::Get && call.object.covers(&write.object))?;
        let waits = match sender.behaviour.status {
            StatusUse::Awaited => true,
            _ if last.is_deletion => sender.is_provider,
            // The server says at once that a CRD is established, so it has to be by then.
            StatusUse::Observed => last.object.is(&known::DEFINITION),
            StatusUse::Ignored => false,
        };
        waits.then_some(last.position)
    }

    /// What ends a poll that can only time out, once nothing else is left to happen.
    fn final_reply(&self, call: &Call, sender: &Sender<'_>) -> Option<(Reply, Option<ObjectId>)> {
        let is_a_destroy = sender.label.is_some_and(|label| label.action == LabelAction::Destroy);
        let is_alive = |read: &PastRead| read.uri == *call.request.uri() && read.found_it_terminating() == Some(false);
        if is_a_destroy
            && self.awaited().contains(&Awaited::Deletion(call.object.clone()))
            && self.reads.iter().any(is_alive)
        {
            let why = format!("{} was made again, so the wait for its deletion can only time out", call.object);
            return Some((refusal(408, &why, None), None));
        }
        // A scenario's own time-outs are among its results, so only a change's wait is cut short.
        if sender.world == World::Closed {
            return None;
        }
        if let Some(blocker) = self.reads.iter().find_map(PastRead::start_blocker) {
            return Some((refusal(408, &never_ready(blocker), None), None));
        }
        let object = &self.reads.iter().find(|read| read.found_it_terminating() == Some(true))?.object;
        Some((refusal(408, &never_deleted(object), None), Some(object.clone())))
    }
}

impl Conversation for KubernetesConversation {
    fn classify(&mut self, call: &mut Call, sender: &Sender<'_>) -> Handling {
        if !self.is_step(call, sender) {
            return Handling::Passthrough;
        }
        let mut step = StepCall::new(Sending::new(sender.credential.clone()));
        // Which of two like reads gets the earlier answer could not be repeated in a replay.
        step.takes_duplicates = sender.has_duplicates && call.verb == Verb::Get;
        if sender.behaviour.writes_in_batches {
            step.after = self.finished_batch.clone();
        }
        if request::is_discovery(&call.object) {
            match &sender.behaviour.discovery {
                Discovery::OfGroups(groups) => {
                    for group in groups {
                        step.sending.also_reads.merge(&conflicts::look_up(Some(group)));
                    }
                }
                Discovery::OnlyAtStart | Discovery::OfAnyGroup => step.sending.also_reads = conflicts::look_up(None),
            }
            return Handling::Step(step);
        }
        if step.takes_duplicates && sender.is_scheduled && sender.may_meet_writes {
            step.caveat = Some(Caveat::IdenticalReads);
        }
        step.sending.status = sender.behaviour.status;
        step.sending.awaits = self.awaited_write(call, sender);
        if std::mem::take(&mut self.has_slept) && self.is_repeat(call) && !step.takes_duplicates {
            step.sending.repeats = self.reads.iter().map(|read| read.position).collect();
            step.sending.final_reply = self.final_reply(call, sender);
        }
        Handling::Step(step)
    }

    fn note_reply(&mut self, &Answered { call, position, reply, has_more_waiting }: &Answered<'_>) -> Option<Reply> {
        if call.is_write() {
            self.batch.extend(position);
        }
        self.finished_batch = if has_more_waiting { Vec::new() } else { std::mem::take(&mut self.batch) };
        if request::is_discovery(&call.object) {
            self.discoveries += usize::from(request::lists_kinds(call));
            return None;
        }
        self.discoveries = 0;
        if matches!(reply, Reply::Admitted(_)) {
            return None;
        }
        let (uri, object) = (call.request.uri(), call.object.clone());
        let has = |is_wanted: fn(u16) -> bool| matches!(reply, Reply::Answer(answer) if is_wanted(answer.status));
        let earlier = self.reads.iter().position(|read| read.uri == *uri);
        match (position, earlier) {
            (None, Some(earlier)) if matches!(reply, Reply::Lost) => return Some(self.reads[earlier].reply.clone()),
            (Some(position), _) if call.verb == Verb::Get && has(|status| status < 300 || status == 404) => {
                // A read that comes round again starts the next round of polls.
                self.reads.drain(..earlier.map_or(0, |earlier| earlier + 1));
                self.reads.push(PastRead { position, uri: uri.clone(), object, reply: reply.clone() });
            }
            (Some(position), _) if call.is_write() && has(|status| status < 300) => {
                self.reads.clear();
                self.writes.push(PastWrite { position, object, is_deletion: call.verb == Verb::Delete });
            }
            _ => self.reads.clear(),
        }
        None
    }

    fn note_sleep(&mut self) {
        self.has_slept = true;
    }

    fn awaited(&self) -> Vec<Awaited> {
        let awaited = |PastWrite { object, is_deletion, .. }: &PastWrite| {
            if *is_deletion { Awaited::Deletion(object.clone()) } else { Awaited::Rollout(object.clone()) }
        };
        self.writes.iter().map(awaited).collect()
    }
}
