//! An object that the change did not mean to remove must be there at the end. One can go unasked only with its
//! namespace, its CRD or its owner, which is meant only if that goes for good.

use std::collections::HashSet;

use applyrace_engine::api::Apis;
use applyrace_engine::checker::{Checker, Finding, Moment, breach};
use applyrace_engine::error::Result;
use applyrace_engine::history::{Detail, History, Write};
use applyrace_model::json::{owner_references, uid};
use applyrace_model::{ObjectId, Verb, known};
use async_trait::async_trait;

use super::missing::{in_cluster, is_gone};
use crate::api::{helm, is_made_by_a_controller};

/// What this checker's findings are called.
pub const NAME: &str = "nothing else is removed";

/// Finds objects that went although nothing asked for that.
pub struct KeptObjects {
    /// The objects that a resource holds. If one of them is missing, that is meant, or the next plan shows it.
    pub managed: Vec<ObjectId>,
    /// The objects of the resources that the plan replaces.
    pub replaced: Vec<ObjectId>,
}

impl KeptObjects {
    /// What it went with, unless that was to go for good.
    fn taken_by<'h>(&self, lost: &Write, history: &'h History) -> Option<&'h ObjectId> {
        let own = |id: ObjectId| history.written.get(&id);
        let namespace = lost.object.namespace.as_deref().map(known::namespace).and_then(own);
        let is_owner =
            |other: &&Write| owner_references(&lost.before).iter().any(|owner| owner["uid"] == uid(&other.before));
        let holders = namespace.into_iter().chain(own(known::definition_of(&lost.object.kind)));
        let holders: Vec<&Write> = holders.chain(history.written.values().filter(is_owner)).collect();
        let is_replaced = |holder: &Write| self.replaced.iter().any(|planned| holder.object.is_planned_as(planned));
        if holders.iter().any(|holder| is_gone(&holder.after) && !is_replaced(holder)) {
            return None;
        }
        let has_gone = |holder: &&&Write| is_gone(&holder.after) || uid(&holder.after) != uid(&holder.before);
        holders.iter().find(has_gone).map(|holder| &holder.object)
    }
}

#[async_trait(?Send)]
impl Checker for KeptObjects {
    async fn check(&self, at: Moment, history: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if !at.is_quiet_end(history) {
            return Ok(Vec::new());
        }
        let deletions = history.exchanges().filter(|(event, _)| event.step.name.verb == Some(Verb::Delete));
        let asked: HashSet<_> = deletions.filter(|(_, it)| !it.labels.is_empty()).map(|(_, it)| &it.object).collect();
        let is_lost = |Write { object, before, after }: &&Write| {
            !is_gone(before)
                && is_gone(after)
                && !asked.contains(object)
                && !helm::is_record(object)
                && !is_made_by_a_controller(before)
                && !self.managed.iter().any(|planned| object.is_planned_as(planned))
        };
        let lines = in_cluster(history).filter(is_lost).filter_map(|lost| {
            let line = format!("{}, which went with {}", lost.object, self.taken_by(lost, history)?);
            Some((&lost.object, Detail::Missing(line)))
        });
        Ok(breach(NAME, lines, apis).map(Finding::Broken).into_iter().collect())
    }
}
