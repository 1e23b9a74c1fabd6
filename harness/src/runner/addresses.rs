//! Gives each call that the relay holds the address of its resource.
//!
//! The tool prints an operation's address just before it makes the call, but many operations start at once. A create,
//! an update and a read each need one more answer first. Those answers are let through one at a time, so the next
//! address and the next call belong together. A destroy needs none, and is known by what it destroys.

use std::collections::VecDeque;

use tokio::sync::oneshot;

use super::event::{ApplyEvent, EventKind};
use super::{OperationId, PlannedOperations};
use crate::relay::{HeldOperation, ResourceAction};

struct Announced {
    id: OperationId,
    resource_type: String,
    is_read: bool,
    fingerprints: Vec<u64>,
}

impl Announced {
    fn is_like(&self, call: &HeldOperation) -> bool {
        (self.id.is_destroy(), self.is_read)
            == (matches!(call.work, ResourceAction::Destroy(_)), call.work == ResourceAction::Read)
            && self.resource_type == call.resource_type
    }
}

#[derive(Default)]
pub(super) struct Addresses {
    announced: Vec<Announced>,
    calls: Vec<HeldOperation>,
    preludes: VecDeque<oneshot::Sender<()>>,
    /// Whether an answer has been let through whose operation has not been paired yet.
    is_passing: bool,
}

impl Addresses {
    pub(super) fn read(&mut self, event: &ApplyEvent, planned: Option<&PlannedOperations>) {
        match &event.kind {
            EventKind::Started { resource_type, action } => {
                let planned = planned.and_then(|planned| planned.by_id.get(&event.id));
                let fingerprints = planned.map(|resource| resource.fingerprints.clone()).unwrap_or_default();
                let (id, resource_type) = (event.id.clone(), resource_type.clone());
                self.announced.push(Announced { id, resource_type, is_read: action == "read", fingerprints });
            }
            EventKind::Completed | EventKind::Failed => {
                // An address can be destroyed twice at once, with a deposed object.
                self.announced.retain(|announced| announced.id != event.id || announced.fingerprints.len() > 1);
            }
            _ => {}
        }
    }

    pub(super) fn add_call(&mut self, call: HeldOperation) {
        self.calls.push(call);
    }

    pub(super) fn add_prelude(&mut self, pass: oneshot::Sender<()>) {
        self.preludes.push_back(pass);
    }

    /// The calls that can be named now.
    pub(super) fn advance(&mut self) -> Vec<(OperationId, HeldOperation)> {
        self.pair(|announced, call| match call.work {
            ResourceAction::Destroy(fingerprint) => {
                announced.fingerprints.is_empty() || announced.fingerprints.contains(&fingerprint)
            }
            ResourceAction::Write | ResourceAction::Read => true,
        })
    }

    /// Once the tool is at rest, nothing more will come. An update may have turned out to change nothing.
    pub(super) fn settle(&mut self) -> Vec<(OperationId, HeldOperation)> {
        self.is_passing = false;
        let mut paired = self.pair(|_, _| true);
        paired.extend(self.calls.drain(..).map(|call| (OperationId::default(), call)));
        paired
    }

    fn pair(&mut self, fits: impl Fn(&Announced, &HeldOperation) -> bool) -> Vec<(OperationId, HeldOperation)> {
        let mut paired = Vec::new();
        for call in std::mem::take(&mut self.calls) {
            match self.announced.iter().position(|announced| fits(announced, &call) && announced.is_like(&call)) {
                Some(position) => {
                    self.is_passing &= matches!(call.work, ResourceAction::Destroy(_));
                    paired.push((self.announced.remove(position).id, call));
                }
                None => self.calls.push(call),
            }
        }
        while !self.is_passing
            && let Some(pass) = self.preludes.pop_front()
        {
            self.is_passing = pass.send(()).is_ok();
        }
        paired
    }

    pub(super) fn is_idle(&self) -> bool {
        !self.is_passing && self.calls.is_empty() && self.preludes.is_empty()
    }
}
