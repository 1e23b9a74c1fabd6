//! A claim or a volume that is deleted and made again has lost its data.

use applyrace_engine::api::Apis;
use applyrace_engine::checker::{Checker, Finding, Moment, breach};
use applyrace_engine::error::Result;
use applyrace_engine::history::{Detail, History, Write};
use applyrace_model::json::uid;
use applyrace_model::{ObjectId, known};
use async_trait::async_trait;

use super::missing::is_gone;

const NAME: &str = "volumes keep their data";

/// Finds claims and volumes that were deleted and made again.
pub struct DataLoss {
    /// The objects of the resources that the plan replaces. One of these is made again even if its name changes.
    pub replaced: Vec<ObjectId>,
}

#[async_trait(?Send)]
impl Checker for DataLoss {
    async fn check(&self, at: Moment, history: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if !at.is_quiet_end(history) {
            return Ok(Vec::new());
        }
        let is_made_anew = |Write { object, before, after }: &&Write| {
            // Nothing binds a claim here, so one with a volume has named it, and the plan says if that keeps its data.
            let is_a_claim = object.is(&known::VOLUME_CLAIM) && before["spec"]["volumeName"].is_null();
            (is_a_claim || object.is(&known::VOLUME) && before["spec"]["persistentVolumeReclaimPolicy"] != "Retain")
                && !is_gone(before)
                && if is_gone(after) {
                    self.replaced.iter().any(|planned| object.is_planned_as(planned))
                } else {
                    uid(after) != uid(before)
                }
        };
        let lost = history.written.values().filter(is_made_anew);
        let lines = lost.map(|write| (&write.object, Detail::DataLost(write.object.to_string())));
        Ok(breach(NAME, lines, apis).map(Finding::Lost).into_iter().collect())
    }
}
