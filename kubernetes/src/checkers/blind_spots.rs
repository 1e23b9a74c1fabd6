//! Names what this control plane does not do about a trial's objects, though a real one would.

use applyrace_engine::api::{Apis, StoredObject};
use applyrace_engine::checker::{Checker, Finding, Moment};
use applyrace_engine::error::Result;
use applyrace_engine::history::History;
use applyrace_model::json::entries;
use applyrace_model::{Caveat, known};
use async_trait::async_trait;

use crate::api::{quota, workload};

/// Adds a caveat for each thing that a real cluster would do and this one does not.
pub struct BlindSpots {
    /// The objects that every trial starts with.
    pub set_up: Vec<StoredObject>,
}

impl BlindSpots {
    /// Only those that could have changed how one of this trial's requests was answered.
    fn caveats(&self, history: &History) -> Vec<Caveat> {
        let written = || history.written.keys();
        let set_up = self.set_up.iter().map(|(id, object)| (id, object));
        let present = set_up.chain(history.written.iter().map(|(id, write)| (id, &write.after)));
        let limits_pods = present.filter(|(id, _)| id.is(&known::RESOURCE_QUOTA)).any(|(id, object)| {
            let makes_pods = |other| (workload::is_workload(other) || other.is(&known::JOB)) && !other.is(&known::POD);
            entries(&object["spec"]["hard"]).any(|(limit, _)| quota::is_about(limit, &known::POD))
                && written().any(|other| makes_pods(other) && other.namespace == id.namespace)
        });
        if limits_pods { vec![Caveat::QuotasIgnored] } else { Vec::new() }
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
