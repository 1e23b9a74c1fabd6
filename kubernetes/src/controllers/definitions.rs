//! Establishes new CRDs. The server here does that before the next step, so until this has had its turn it answers for
//! their kinds as a server would that had not.

use std::collections::HashSet;

use applyrace_engine::api::{Access, StatusUse};
use applyrace_engine::gate::HeldCall;
use applyrace_engine::history::Write;
use applyrace_engine::search::{AccessReason, Footprint};
use applyrace_model::{ObjectId, known};

use super::{Controller, ControllerRefusal, Objects, Reactions};
use crate::api::conflicts;

#[derive(Default)]
pub(super) struct Definitions {
    pending: HashSet<ObjectId>,
}

impl Definitions {
    /// Whoever reads a CRD's status is told that it is established, so from then on it is.
    fn established_by<'d>(&'d self, held: &'d HeldCall) -> impl Iterator<Item = &'d ObjectId> {
        let sees_status = held.call.access == Access::Read && held.sending.status != StatusUse::Ignored;
        self.pending.iter().filter(move |definition| sees_status && held.call.object.covers(definition))
    }
}

impl Controller for Definitions {
    fn react(&mut self, write: &Write, _: &Objects, reactions: &mut Reactions<'_>) {
        if write.object.is(&known::DEFINITION) && write.after.is_null() {
            self.pending.remove(&write.object);
        } else if write.object.is(&known::DEFINITION) && write.before.is_null() && reactions.is_in_race {
            self.pending.insert(write.object.clone());
            let (target, mut task) = (write.object.clone(), reactions.task(format!("establish {}", write.object)));
            reactions.start(async move { task.get_status(&target).await.map(drop) });
        }
    }

    fn refusal(&self, held: &HeldCall, _: &Objects, reads: &mut Footprint) -> Option<ControllerRefusal> {
        for definition in self.established_by(held) {
            reads.merge(&conflicts::writing_status(definition));
        }
        let kind = Some(&held.call.object.kind).filter(|kind| !kind.is_built_in())?;
        let definition = known::definition_of(kind);
        reads.include(&conflicts::reading_status(&definition), AccessReason::Readiness);
        self.pending.contains(&definition).then(|| (404, "the server could not find the requested resource".to_owned()))
    }

    fn note_release(&mut self, held: &HeldCall, _: Option<&ControllerRefusal>) {
        let established: Vec<ObjectId> = self.established_by(held).cloned().collect();
        self.pending.retain(|definition| !established.contains(definition));
    }
}
