//! The blocks that hand an object from one resource to another, with no request in between.

use std::collections::HashMap;

use crate::digest::{DIGITS, short_digest};
use crate::object::marked::Attribute;
use crate::object::table::{self, TypeShape};
use crate::plan::{Change, Claim, Plan, Side, address};

pub(crate) struct Blocks<'a> {
    plan: &'a Plan,
    instances: HashMap<String, usize>,
}

impl<'a> Blocks<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        let mut instances = HashMap::new();
        for change in plan.all() {
            *instances.entry(change.block()).or_default() += 1;
        }
        Self { plan, instances }
    }

    pub(crate) fn import(&self, successor: &Change, claim: &Claim) -> Option<String> {
        if claim.sensitive {
            return None;
        }
        let mut id = import_id(successor, claim)?;
        // Without this, the import looks in the provider's region.
        let block = self.plan.configuration().resource(&successor.block());
        if block.is_some_and(|block| block.expressions.get("region").is_some()) {
            let region = Some(Attribute::of(successor, Side::After).get("region")).filter(|one| !one.is_sensitive())?;
            id.extend(region.text().ok()?.map(|region| format!("@{region}")));
        }
        let id = hcl_edit::expr::Expression::from(id);
        Some(format!("import {{\n  to = {}\n  id = {id}\n}}\n", successor.address))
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
        let blocks = stops.windows(2).map(|step| format!("moved {{\n  from = {}\n  to   = {}\n}}\n", step[0], step[1]));
        blocks.collect::<Vec<_>>().join("\n")
    }

    /// `removed` takes a whole block that has left the configuration, so one instance is first moved to its own.
    pub(crate) fn removed(&self, old: &Change) -> String {
        let removed =
            |from: &str| format!("removed {{\n  from = {from}\n  lifecycle {{\n    destroy = false\n  }}\n}}\n");
        let block = old.block();
        if !self.plan.declares(&old.address) && self.instances.get(&block) == Some(&1) {
            return removed(&block);
        }
        let digest = short_digest([old.address.as_str()].into_iter());
        let temporary = format!("{}.retired_{digest:0DIGITS$x}", old.resource_type);
        format!("{}\n{}", self.moved(old, &temporary), removed(&temporary))
    }
}

pub(crate) fn is_importable(successor: &Change) -> bool {
    !table::NOT_IMPORTABLE.contains(&successor.resource_type.as_str())
}

fn import_id(successor: &Change, claim: &Claim) -> Option<String> {
    let (object, resource) = (&claim.object, Attribute::of(successor, Side::After));
    match table::shape(&successor.resource_type)? {
        TypeShape::Typed { .. } | TypeShape::Release => {
            Some(object.namespace.iter().chain(&object.name).cloned().collect::<Vec<_>>().join("/"))
        }
        TypeShape::Manifest => {
            let manifest = resource.get("manifest");
            let version =
                Some(manifest.get("apiVersion")).filter(|version| !version.is_sensitive())?.required().ok()?;
            let namespace = manifest.get("metadata").get("namespace").text().ok()?;
            let namespace = namespace.map(|namespace| format!("namespace={namespace},")).unwrap_or_default();
            Some(format!("apiVersion={version},kind={},{namespace}name={}", object.kind.name, object.name()))
        }
        TypeShape::Aws(row) => Some(object.name().replace(' ', row.import_separator?)),
        TypeShape::Yaml | TypeShape::Part { .. } | TypeShape::AwsLists(_) | TypeShape::StateOnly => None,
    }
}
