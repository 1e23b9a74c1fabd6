//! The entries that a resource applies to someone else's object must be there at the end. Under `ignore_changes`, the
//! next plan does not show their loss, and if every order loses them, neither does a comparison of the orders.

use applyrace_engine::api::Apis;
use applyrace_engine::checker::{Checker, Finding, Moment, breach};
use applyrace_engine::error::Result;
use applyrace_engine::history::{Detail, History};
use applyrace_model::ObjectId;
use applyrace_model::json::items;
use applyrace_terraform::{Extent, Field, Plan, Side, object};
use async_trait::async_trait;
use serde_json::Value;

use crate::actors::terraform::NextPlan;

pub(crate) const NAME: &str = "what a resource sets is there";

pub(crate) struct DeclaredFields {
    /// Each with its resource's address.
    declared: Vec<(ObjectId, Field, String)>,
    next_plan: NextPlan,
}

impl DeclaredFields {
    /// `name` gives the user's own address for one in the plan.
    pub(crate) fn new(plan: &Plan, name: impl Fn(&str) -> String, next_plan: NextPlan) -> Self {
        let mut declared = Vec::new();
        for change in plan.all() {
            for claim in object::claims(change, Side::After) {
                let Extent::Fields(fields) = claim.extent else { continue };
                declared.extend(fields.into_iter().map(|field| (claim.object.clone(), field, name(&change.address))));
            }
        }
        Self { declared, next_plan }
    }
}

/// The entries of a list have keys of several parts, of which only a variable's name is looked for.
fn has(object: &Value, Field { section, key }: &Field) -> bool {
    if *section == "env" {
        let pod = [
            &object["spec"]["jobTemplate"]["spec"]["template"]["spec"],
            &object["spec"]["template"]["spec"],
            &object["spec"],
        ];
        let containers =
            pod.into_iter().flat_map(|pod| items(&pod["containers"]).iter().chain(items(&pod["initContainers"])));
        return containers
            .flat_map(|container| items(&container["env"]))
            .any(|set| set["name"].as_str() == key.rsplit('/').next());
    }
    let entries = section.split('.').fold(object, |value, part| &value[part]);
    !items(entries).is_empty() || !entries[key].is_null()
}

#[async_trait(?Send)]
impl Checker for DeclaredFields {
    async fn check(&self, at: Moment, history: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if !at.is_quiet_end(history) {
            return Ok(Vec::new());
        }
        if !self.next_plan.borrow().from_cluster.is_empty() {
            return Ok(Vec::new());
        }
        let writes = || history.exchanges().flat_map(|(_, exchange)| &exchange.writes);
        let mut lines = Vec::new();
        for (planned, field, address) in &self.declared {
            let Some(write) = history.written.values().find(|write| write.object.is_planned_as(planned)) else {
                continue;
            };
            let was_set =
                || has(&write.before, field) || writes().any(|it| it.object == write.object && has(&it.after, field));
            if !has(&write.after, field) && was_set() {
                let line = format!("{}: {}.{}, which {address} sets", write.object, field.section, field.key);
                lines.push((&write.object, Detail::Missing(line)));
            }
        }
        Ok(breach(NAME, lines, apis).map(Finding::Broken).into_iter().collect())
    }
}
