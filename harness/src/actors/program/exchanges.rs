//! What one operation has read and written, from which its waits are known.

use applyrace_model::json::is_terminating;
use applyrace_model::{ObjectId, Verb, known};

use crate::api::kubernetes::{refusal, request};
use crate::api::{Call, Reply};
use crate::gate::inbox::StatusUse;

pub(super) struct Read {
    /// In the trace.
    pub(super) position: usize,
    uri: http::Uri,
    object: ObjectId,
    reply: Reply,
}

impl Read {
    /// `None` if it found nothing.
    fn found_it_terminating(&self) -> Option<bool> {
        let Reply::Answer(answer) = &self.reply else { return None };
        answer.is_success().then(|| is_terminating(&answer.body))
    }
}

struct Written {
    position: usize,
    object: ObjectId,
    is_deletion: bool,
}

#[derive(Default)]
pub(super) struct Exchanges {
    /// Since it last wrote or slept. A poll repeats one.
    pub(super) reads: Vec<Read>,
    writes: Vec<Written>,
    /// How often it has asked which kinds there are, since any other request.
    look_ups: usize,
    /// The steps of its writes since it last had none waiting.
    batch: Vec<usize>,
    /// Those, once the last of them has been answered.
    pub(super) finished_batch: Vec<usize>,
}

impl Exchanges {
    /// Takes note of a reply. With no position it was a poll that could learn nothing new, and the answer that it had
    /// before is returned.
    pub(super) fn note(&mut self, call: &Call, position: Option<usize>, reply: &Reply) -> Option<Reply> {
        if request::is_discovery(&call.object) {
            self.look_ups += usize::from(request::lists_kinds(call));
            return None;
        }
        self.look_ups = 0;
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
                self.reads.push(Read { position, uri: uri.clone(), object, reply: reply.clone() });
            }
            _ => {
                self.reads.clear();
                let position = position.filter(|_| call.is_write() && has(|status| status < 300))?;
                self.writes.push(Written { position, object, is_deletion: call.verb == Verb::Delete });
            }
        }
        None
    }

    /// `is_last` if none of its other requests is waiting.
    pub(super) fn note_batch(&mut self, call: &Call, position: Option<usize>, is_last: bool) {
        self.batch.extend(position.filter(|_| call.is_write()));
        self.finished_batch = if is_last { std::mem::take(&mut self.batch) } else { Vec::new() };
    }

    /// Helm asks which kinds there are before it renders a chart, and then again for each object. The first answer
    /// may differ from the rest, and those are taken together.
    pub(super) fn may_learn_from_a_look_up(&self) -> bool {
        self.look_ups < 2
    }

    pub(super) fn is_repeat(&self, call: &Call) -> bool {
        call.verb == Verb::Get && self.reads.iter().any(|read| read.uri == *call.request.uri())
    }

    pub(super) fn deleted(&self) -> impl Iterator<Item = &ObjectId> {
        self.writes.iter().filter(|write| write.is_deletion).map(|write| &write.object)
    }

    /// The position of its own write that this read waits to see through.
    pub(super) fn awaited_by(&self, call: &Call, status: StatusUse, waits_for_deletions: bool) -> Option<usize> {
        let last = self.writes.iter().rfind(|write| call.verb == Verb::Get && call.object.covers(&write.object))?;
        let waits = match status {
            StatusUse::Awaited => true,
            _ if last.is_deletion => waits_for_deletions,
            // The server says at once that a CRD is established, so it has to be by then.
            StatusUse::Observed => last.object.is(&known::DEFINITION),
            StatusUse::Ignored => false,
        };
        waits.then_some(last.position)
    }

    /// For a poll for the end of an object that it has deleted, and last found a new one in its place.
    pub(super) fn reply_to_a_wait_for_a_successor(&self, call: &Call) -> Option<(Reply, Option<ObjectId>)> {
        let is_alive = |read: &Read| read.uri == *call.request.uri() && read.found_it_terminating() == Some(false);
        let why = format!("{} was made again, so the wait for its deletion can only time out", call.object);
        (self.deleted().any(|object| *object == call.object) && self.reads.iter().any(is_alive))
            .then(|| (refusal(408, &why, None), None))
    }

    /// For a poll in a round that found an object which is being deleted.
    pub(super) fn reply_to_a_wait_for_a_deletion(&self) -> Option<(Reply, Option<ObjectId>)> {
        let object = &self.reads.iter().find(|read| read.found_it_terminating() == Some(true))?.object;
        Some((refusal(408, &never_goes(object), None), Some(object.clone())))
    }
}

pub(super) fn never_goes(object: &ObjectId) -> String {
    format!("nothing is left that could finish the deletion of {object}, so the wait for it can only time out")
}
