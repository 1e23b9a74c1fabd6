//! An object that serves, and is there before and after the apply, must not be missing in between.

use applyrace_engine::api::Apis;
use applyrace_engine::checker::{Checker, Finding, Moment, OUTAGE, breach};
use applyrace_engine::error::Result;
use applyrace_engine::history::{Detail, History, Write};
use applyrace_model::json::{owner_references, uid};
use applyrace_model::{Verb, known, type_table};
use async_trait::async_trait;

use super::missing::{in_cluster, is_gone};

/// Finds workloads, routes, rules and grants that were deleted and made again.
pub struct ObjectOutages;

fn serves(Write { object, before, .. }: &Write) -> bool {
    let is_a_hook = !before["metadata"]["annotations"]["helm.sh/hook"].is_null();
    let ends = object.is(&known::POD) && before["spec"]["restartPolicy"] != "Always";
    type_table::row_of_kind(&object.kind).is_some_and(|row| row.serves.is_some())
        && !is_a_hook
        && !ends
        && before["spec"]["replicas"] != 0
        && owner_references(before).is_empty()
}

/// Returns the positions of the step that took the object away, and of the one that brought it back.
fn gap(lost: &Write, history: &History) -> Option<(usize, usize)> {
    let records = history.race();
    let writes = |position: &usize| {
        let all = records[*position].exchange.iter().flat_map(|exchange| &exchange.writes);
        all.filter(|write| write.object == lost.object)
    };
    let back = (0..records.len()).rfind(|position| writes(position).any(|write| write.before.is_null()))?;
    // A controller that empties a namespace at once has no step of its own.
    let last_deletion = || (0..back).rfind(|position| records[*position].event.step.name.verb == Some(Verb::Delete));
    let gone = (0..back).find(|position| writes(position).any(|write| is_gone(&write.after))).or_else(last_deletion)?;
    Some((gone, back))
}

#[async_trait(?Send)]
impl Checker for ObjectOutages {
    async fn check(&self, at: Moment, history: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if !at.is_quiet_end(history) {
            return Ok(Vec::new());
        }
        let is_made_anew =
            |it: &&Write| !is_gone(&it.before) && !is_gone(&it.after) && uid(&it.before) != uid(&it.after);
        let mut findings = Vec::new();
        for write in in_cluster(history).filter(is_made_anew).filter(|write| serves(write)) {
            let breach = breach(OUTAGE, [(&write.object, Detail::Down(write.object.title()))], apis);
            findings.extend(breach.zip(gap(write, history)).map(|(breach, (from, to))| Finding::Down {
                breach,
                from,
                to,
            }));
        }
        Ok(findings)
    }
}
