//! Names what this control plane does not do about a trial's objects, though a real one would.

use std::sync::Arc;

use applyrace_model::{Caveat, Kind, ObjectId, known};
use async_trait::async_trait;

use super::{Checker, Finding, Moment};
use crate::api::Apis;
use crate::error::Result;
use crate::history::History;

pub(crate) struct BlindSpots {
    pub(crate) set_up: Vec<ObjectId>,
    /// Built-in operations never ask for discovery.
    pub(crate) has_programs: bool,
}

impl BlindSpots {
    /// Only those that could have changed how one of this trial's requests was answered.
    fn caveats(&self, history: &History) -> Vec<Caveat> {
        let written = || history.written.keys();
        let present = |kinds: &[&Arc<Kind>]| -> Vec<&ObjectId> {
            self.set_up.iter().chain(written()).filter(|object| kinds.iter().any(|kind| object.is(kind))).collect()
        };
        let limits = |quota: &&ObjectId| written().any(|other| other != *quota && other.namespace == quota.namespace);
        let webhooks = present(&[&known::VALIDATING_WEBHOOKS, &known::MUTATING_WEBHOOKS]);
        // A kind that was not found is never asked for, and leaves only an error.
        let uses_a_custom_kind =
            history.has_errors() || history.exchanges().any(|(_, it)| !it.object.kind.is_built_in());
        let defines_a_kind = written().any(|object| object.is(&known::DEFINITION));
        let caveats = [
            (present(&[&known::RESOURCE_QUOTA]).iter().any(limits), Caveat::QuotasIgnored),
            (!webhooks.is_empty() && written().any(|other| !webhooks.contains(&other)), Caveat::WebhooksIgnored),
            (self.has_programs && defines_a_kind && uses_a_custom_kind, Caveat::DiscoveryUnscheduled),
        ];
        caveats.into_iter().filter(|(bears, _)| *bears).map(|(_, caveat)| caveat).collect()
    }
}

#[async_trait(?Send)]
impl Checker for BlindSpots {
    async fn check(&self, at: Moment, history: &History, _: &mut Apis<'_>) -> Result<Vec<Finding>> {
        Ok(if at == Moment::End {
            self.caveats(history).into_iter().map(Finding::Caveat).collect()
        } else {
            Vec::new()
        })
    }
}
