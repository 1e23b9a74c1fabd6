//! A program's requests, from their arrival at the listener until they are answered.

use std::sync::Arc;

use applyrace_engine::api::{Call, Classifiers};
use applyrace_engine::gate::listener::{HeldRequest, outgoing};

use super::OperationId;
use super::peer::CommandProcess;

/// A request that is not at the gate yet.
pub(super) struct Arrival {
    pub(super) call: Call,
    pub(super) held: HeldRequest,
    /// The provisioner's command that sent it, if one did.
    pub(super) command: Option<CommandProcess>,
}

#[derive(Default)]
pub(super) struct Requests {
    /// The requests that are not at the gate yet. They are sorted by what they are, since the order of their arrival is
    /// chance.
    pub(super) fresh: Vec<Arrival>,
    /// How many are at the gate, with the starts that wait there.
    pub(super) held: usize,
    /// The operations that had the last replies.
    pub(super) answered: Vec<OperationId>,
    /// Each open watch holds a clone.
    pub(super) watches: Arc<()>,
}

/// Two calls with the same key are taken for the same.
pub(super) fn sort_key(call: &Call) -> impl Ord + use<> {
    let mut values = call.body.clone();
    values.sort_all_objects();
    (call.verb, call.object_name(), call.fields.clone(), call.request.uri().to_string(), values.to_string())
}

impl Requests {
    /// A request that no API knows is refused at once.
    pub(super) fn receive(&mut self, held: HeldRequest, command: Option<CommandProcess>, classifiers: &Classifiers) {
        if let Some(call) = classifiers.parse(&held.request) {
            let key = sort_key(&call);
            let position = self.fresh.partition_point(|other| sort_key(&other.call) <= key);
            self.fresh.insert(position, Arrival { call, held, command });
        } else if let Some(response) = held.refusal.as_ref().and_then(outgoing) {
            held.respond.send(response).ok();
        }
    }

    pub(super) fn any_waits(&self) -> bool {
        !self.fresh.is_empty() || self.held > 0
    }

    pub(super) fn is_watching(&self) -> bool {
        Arc::strong_count(&self.watches) > 1
    }
}
