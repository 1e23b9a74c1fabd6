//! A workload must be able to start its pods at the end. No apply shows that it cannot, unless one waits for its rollout.

use applyrace_engine::api::{Apis, Query};
use applyrace_engine::checker::{Checker, Finding, Moment, breach};
use applyrace_engine::error::Result;
use applyrace_engine::history::{Detail, History};
use applyrace_model::json::{items, owner_references};
use applyrace_model::{ObjectId, known};
use async_trait::async_trait;

use super::missing::is_gone;
use crate::api::workload;

/// What this checker's findings are called.
pub const NAME: &str = "workloads have what they need";

/// Finds workloads whose pods need an object that the change has removed.
pub struct Rollouts {
    /// The Secrets, ConfigMaps, accounts and claims that the change makes or removes.
    pub changing: Vec<ObjectId>,
}

#[async_trait(?Send)]
impl Checker for Rollouts {
    async fn check(&self, at: Moment, history: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>> {
        let is_removed =
            |id: &&ObjectId| history.written.get(*id).is_some_and(|it| !is_gone(&it.before) && is_gone(&it.after));
        let removed: Vec<&ObjectId> = self.changing.iter().filter(is_removed).collect();
        if !at.is_quiet_end(history) || removed.is_empty() {
            return Ok(Vec::new());
        }
        let mut lines = Vec::new();
        for kind in workload::kinds().into_iter().chain([&*known::CRON_JOB]) {
            let all = apis.read(&Query::Object(ObjectId::all(kind, None))).await?;
            for object in items(&all).iter().filter(|it| !is_gone(it) && owner_references(it).is_empty()) {
                let (id, has_ended) = (ObjectId::of(kind, object), object["status"]["phase"] == "Succeeded");
                let needs = if has_ended { Vec::new() } else { workload::needs(&id, object) };
                for missing in removed.iter().filter(|missing| needs.contains(missing)) {
                    lines.push((
                        *missing,
                        Detail::Missing(format!("{missing}, without which the pods of {id} cannot start")),
                    ));
                }
            }
        }
        Ok(breach(NAME, lines, apis).map(Finding::Broken).into_iter().collect())
    }
}
