//! Names what this control plane does not do about a trial's objects, though a real one would.

use applyrace_model::{Caveat, ObjectId, known};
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

fn ignored(object: &ObjectId) -> Option<Caveat> {
    if object.is(&known::RESOURCE_QUOTA) {
        return Some(Caveat::QuotasIgnored);
    }
    (object.is(&known::VALIDATING_WEBHOOKS) || object.is(&known::MUTATING_WEBHOOKS)).then_some(Caveat::WebhooksIgnored)
}

#[async_trait(?Send)]
impl Checker for BlindSpots {
    async fn check(&self, at: Moment, history: &History, _: &mut Apis<'_>) -> Result<Vec<Finding>> {
        let caveats: Vec<Caveat> = match at {
            Moment::Start => self.set_up.iter().filter_map(ignored).collect(),
            Moment::Write => Vec::new(),
            Moment::End => {
                let written =
                    || history.exchanges().flat_map(|(_, exchange)| &exchange.writes).map(|write| &write.object);
                let defines_a_kind = self.has_programs && written().any(|object| object.is(&known::DEFINITION));
                written().filter_map(ignored).chain(defines_a_kind.then_some(Caveat::DiscoveryUnscheduled)).collect()
            }
        };
        Ok(caveats.into_iter().map(Finding::Caveat).collect())
    }
}
