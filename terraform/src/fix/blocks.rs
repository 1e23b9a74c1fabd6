//! The blocks that hand an object from one resource to another, with no request in between.

use std::collections::HashMap;

use applyrace_model::FindingId;

use super::import_id;
use super::versions::RemovedForm;
use crate::object::table;
use crate::plan::{Change, Plan, address};

pub(crate) struct Blocks<'a> {
    plan: &'a Plan,
    instances: HashMap<String, usize>,
    removed_form: RemovedForm,
}

impl<'a> Blocks<'a> {
    pub(crate) fn new(plan: &'a Plan, removed_form: RemovedForm) -> Self {
        let mut instances = HashMap::new();
        for change in plan.all() {
            *instances.entry(change.block()).or_default() += 1;
        }
        Self { plan, instances, removed_form }
    }

    /// Returns an `import` block with the values of the plan, which has to be a real one.
    pub(crate) fn import(&self, successor: &Change) -> Option<String> {
        Some(import(&successor.address, &import_id::from_values(self.plan, successor)?))
    }

    pub(crate) fn moved(&self, old: &Change, to: &str) -> String {
        let mut stops = vec![old.address.clone()];
        // Adding `count` moves an object to [0] by itself, but not once a block names that resource.
        stops.splice(..0, old.previous_address.clone().filter(|previous| format!("{previous}[0]") == old.address));
        // With no key on either side, a move is of the whole resource, and is refused while that is declared.
        if !old.address.ends_with(']')
            && !to.ends_with(']')
            && self.plan.declares(&old.address)
            && address::block(to) != old.block()
        {
            stops.push(format!("{}[\"retired\"]", old.address));
        }
        stops.push(to.to_owned());
        let blocks = stops.windows(2).map(|step| moved(&step[0], &step[1]));
        blocks.collect::<Vec<_>>().join("\n")
    }

    /// `removed` takes a whole block that has left the configuration, so one instance is first moved to its own.
    pub(crate) fn removed(&self, old: &Change) -> String {
        let lifecycle =
            if self.removed_form == RemovedForm::Bare { "" } else { "  lifecycle {\n    destroy = false\n  }\n" };
        let removed = |from: &str| format!("removed {{\n  from = {from}\n{lifecycle}}}\n");
        let block = old.block();
        if !self.plan.declares(&old.address) && self.instances.get(&block) == Some(&1) {
            return removed(&block);
        }
        let temporary = format!("{}.retired_{}", old.resource_type, FindingId::of([old.address.as_str()]));
        format!("{}\n{}", self.moved(old, &temporary), removed(&temporary))
    }
}

pub(crate) fn is_importable(successor: &Change) -> bool {
    !table::NOT_IMPORTABLE.contains(&successor.resource_type.as_str())
}

pub(super) fn import(to: &str, id: &str) -> String {
    format!("import {{\n  to = {to}\n  id = {id}\n}}\n")
}

pub(super) fn moved(from: &str, to: &str) -> String {
    format!("moved {{\n  from = {from}\n  to   = {to}\n}}\n")
}
