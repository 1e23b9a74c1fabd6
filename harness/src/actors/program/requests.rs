//! A program's requests, from their arrival at the listener until they are answered.

use std::sync::Arc;

use applyrace_model::Kinds;
use tokio::sync::mpsc;

use super::attribution::Attribution;
use super::expected::Key;
use super::peer::CommandProcess;
use crate::api::kubernetes::request;
use crate::api::{Call, aws};
use crate::gate::listener::HeldRequest;

pub(super) struct Arrival {
    pub(super) call: Call,
    pub(super) held: HeldRequest,
    /// The provisioner's command that sent it, if one did.
    pub(super) command: Option<CommandProcess>,
}

pub(super) struct Requests<'p> {
    kinds: &'p Kinds,
    pub(super) incoming: mpsc::UnboundedReceiver<HeldRequest>,
    /// Not at the gate yet. Sorted by what they are, since the order of their arrival is chance.
    pub(super) fresh: Vec<Arrival>,
    /// How many are at the gate, with the starts that wait there.
    pub(super) held: usize,
    /// The operations that had the last replies.
    pub(super) answered: Vec<Key>,
    /// Each open watch holds a clone.
    pub(super) watches: Arc<()>,
}

/// Two calls with the same key are taken for the same.
pub(super) fn sort_key(call: &Call) -> impl Ord + use<> {
    let mut values = call.body.clone();
    values.sort_all_objects();
    (call.verb, call.object_name(), call.fields.clone(), call.request.uri().to_string(), values.to_string())
}

impl<'p> Requests<'p> {
    pub(super) fn new(incoming: mpsc::UnboundedReceiver<HeldRequest>, kinds: &'p Kinds) -> Self {
        Self { kinds, incoming, fresh: Vec::new(), held: 0, answered: Vec::new(), watches: Arc::default() }
    }

    pub(super) fn receive(&mut self, held: HeldRequest, command: Option<CommandProcess>) {
        let in_cluster = || request::parse(&held.request, self.kinds).or_else(|| request::discovery(&held.request));
        if let Some(call) = aws::parse(&held.request).or_else(in_cluster) {
            let key = sort_key(&call);
            self.fresh.insert(
                self.fresh.partition_point(|other| sort_key(&other.call) <= key),
                Arrival { call, held, command },
            );
        }
    }

    pub(super) fn any_waits(&self) -> bool {
        !self.fresh.is_empty() || self.held > 0
    }

    pub(super) fn is_watching(&self) -> bool {
        Arc::strong_count(&self.watches) > 1
    }

    /// The likeliest sender of each fresh one.
    pub(super) fn senders(&self, attribution: &Attribution<'_>) -> Vec<Key> {
        attribution
            .senders(&self.fresh.iter().map(|it| (&it.call, it.command.as_ref())).collect::<Vec<_>>(), &self.answered)
    }
}
