//! The blocks that hand an object from one resource to another, with no request in between.

use std::collections::{HashMap, HashSet};

use super::holding::Holding;
use super::{FindingId, Fix};
use crate::object::attributes::Attribute;
use crate::object::table::{self, Shape};
use crate::plan::address;
use crate::{Action, Change, OnExisting, Plan, Side};

/// Writes fixes that can all be pasted together.
pub(super) struct Fixer<'a> {
    plan: &'a Plan,
    instances: HashMap<String, usize>,
    /// Only one object can be moved or imported to an address.
    taken: HashSet<&'a str>,
    spared: HashSet<String>,
}

impl<'a> Fixer<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let mut instances = HashMap::new();
        for change in plan.changes().iter().chain(plan.untargeted()) {
            *instances.entry(change.block()).or_default() += 1;
        }
        Self { plan, instances, taken: HashSet::new(), spared: HashSet::new() }
    }

    /// Keeps `removal` from happening. `heir` is the new resource that is to hold the same thing.
    pub(super) fn spare(&mut self, removal: &Holding, heir: Option<&Holding<'a>>, sensitive: bool) -> Fix {
        let old = removal.change;
        match old.action {
            _ if old.deposed.is_some() => {
                return Fix::edit(
                    "No block can name a deposed object. Run `terraform state rm` on its address, which forgets the \
                     current object too, then import the object again, or apply again if its type has no import.",
                );
            }
            Action::CreateThenDelete => {
                return Fix::edit(
                    "Give the replacement another name, or take create_before_destroy off the replaced resource and \
                     off all that depends on it.",
                );
            }
            Action::DeleteThenCreate => {
                return Fix::edit(
                    "Avoid the replacement, or name the replaced resource in the other's \
                     lifecycle.replace_triggered_by, so that the other is made again after it.",
                );
            }
            Action::Update => return Fix::edit("Apply the update alone first, and then the other resource."),
            _ if !self.spared.insert(old.address.clone()) => {
                return Fix::edit("Use the fix of the other finding on this destroy.");
            }
            _ => {}
        }
        if removal.is_in_a_chart() {
            return Fix::edit(
                "Have the old chart annotate the object with helm.sh/resource-policy: keep, and apply that first. Or apply the uninstall alone first.",
            );
        }
        if heir.is_some_and(Holding::is_in_a_chart) {
            let summary = "Add this to the root module, so that the old resource lets go. If the object is new to the release, set take_ownership = true there.";
            return Fix { summary, hcl: Some(self.removed(old)) };
        }
        let heir = heir.filter(|heir| heir.change.action == Action::Create && self.taken.insert(&heir.change.address));
        match heir {
            // To another field manager, a move is an update that leaves the old one owning the fields too.
            Some(heir)
                if heir.change.resource_type == old.resource_type && heir.claim.manager == removal.claim.manager =>
            {
                let summary =
                    "Add this to the root module, so that the object changes its address and is not destroyed.";
                Fix { summary, hcl: Some(self.moved(old, &heir.change.address)) }
            }
            Some(heir) if !is_importable(heir) => Fix::edit(
                "The new resource's type cannot be imported. Keep the old type and add a `moved` block, or apply the \
                 destroy alone first.",
            ),
            Some(heir) if heir.claim.on_existing == OnExisting::Fails => match self.import(heir, sensitive) {
                Some(import) => Fix {
                    summary: "Add this to the root module, so that the old resource lets go and the new one adopts \
                              the object.",
                    hcl: Some(format!("{}\n{import}", self.removed(old))),
                },
                None => Fix::edit(
                    "Add a `removed` block with destroy = false for the old resource, and an `import` block for the \
                     new one. The import id is sensitive or not in the plan, so it is not shown.",
                ),
            },
            _ => Fix {
                summary: "Add this to the root module, so that the old resource lets go and nothing is destroyed.",
                hcl: Some(self.removed(old)),
            },
        }
    }

    /// For a new resource whose object is there already, and is held by no other.
    pub(super) fn adopt(&mut self, heir: &Holding<'a>, sensitive: bool) -> Fix {
        if heir.is_in_a_chart() {
            return Fix::edit("Set take_ownership = true on the release, or take the object out of its chart.");
        } else if !is_importable(heir) {
            return Fix::edit(
                "The new resource's type cannot be imported. Give it another name, or delete the object.",
            );
        }
        let is_free = heir.change.action == Action::Create && self.taken.insert(&heir.change.address);
        match self.import(heir, sensitive).filter(|_| is_free) {
            Some(hcl) => Fix { summary: "Add this to the root module, so that the object is adopted.", hcl: Some(hcl) },
            None => Fix::edit("Import the object to the new resource, or give that another name."),
        }
    }

    fn import(&self, heir: &Holding, sensitive: bool) -> Option<String> {
        let mut id = import_id(heir).filter(|_| !sensitive)?;
        // Without this, the import looks in the provider's region.
        let block = self.plan.configuration().resource(&heir.change.block());
        if block.is_some_and(|block| block.expressions.get("region").is_some()) {
            let region =
                Some(Attribute::of(heir.change, Side::After).get("region")).filter(|one| !one.is_sensitive())?;
            id.extend(region.text().ok()?.map(|region| format!("@{region}")));
        }
        let id = hcl_edit::expr::Expression::from(id);
        Some(format!("import {{\n  to = {}\n  id = {id}\n}}\n", heir.change.address))
    }

    fn is_declared(&self, change: &Change) -> bool {
        self.plan.configuration().resource(&change.block()).is_some()
    }

    fn moved(&self, old: &Change, to: &str) -> String {
        let mut stops = vec![old.address.clone()];
        // Adding `count` moves an object to [0] by itself, but not once a block names that resource.
        stops.splice(..0, old.previous_address.clone().filter(|previous| format!("{previous}[0]") == old.address));
        // With no key on either side, a move is of the whole resource, and is refused while that is declared.
        if !old.address.ends_with(']')
            && !to.ends_with(']')
            && self.is_declared(old)
            && address::block(to) != old.block()
        {
            stops.push(format!("{}[\"retired\"]", old.address));
        }
        stops.push(to.to_owned());
        let blocks = stops.windows(2).map(|step| format!("moved {{\n  from = {}\n  to   = {}\n}}\n", step[0], step[1]));
        blocks.collect::<Vec<_>>().join("\n")
    }

    /// `removed` takes a whole block that has left the configuration, so one instance is first moved to its own.
    fn removed(&self, old: &Change) -> String {
        let removed =
            |from: &str| format!("removed {{\n  from = {from}\n  lifecycle {{\n    destroy = false\n  }}\n}}\n");
        let block = old.block();
        if !self.is_declared(old) && self.instances.get(&block) == Some(&1) {
            return removed(&block);
        }
        let temporary = format!("{}.retired_{}", old.resource_type, FindingId::of([old.address.as_str()].into_iter()));
        format!("{}\n{}", self.moved(old, &temporary), removed(&temporary))
    }
}

fn is_importable(heir: &Holding) -> bool {
    !table::NOT_IMPORTABLE.contains(&heir.change.resource_type.as_str())
}

fn import_id(heir: &Holding) -> Option<String> {
    let (object, resource) = (&heir.claim.object, Attribute::of(heir.change, Side::After));
    match table::shape(&heir.change.resource_type)? {
        Shape::Typed { .. } | Shape::Release => {
            Some(object.namespace.iter().chain(&object.name).cloned().collect::<Vec<_>>().join("/"))
        }
        Shape::Manifest => {
            let manifest = resource.get("manifest");
            let version =
                Some(manifest.get("apiVersion")).filter(|version| !version.is_sensitive())?.required().ok()?;
            let namespace = manifest.get("metadata").get("namespace").text().ok()?;
            let namespace = namespace.map(|namespace| format!("namespace={namespace},")).unwrap_or_default();
            Some(format!("apiVersion={version},kind={},{namespace}name={}", object.kind.name, object.name()))
        }
        Shape::Aws(row) => Some(object.name().replace(' ', row.import_separator?)),
        Shape::Yaml | Shape::Part { .. } | Shape::AwsLists(_) | Shape::StateOnly => None,
    }
}
