//! The way out of a finding that a destroy or a create is a part of.

use std::collections::HashSet;

use super::SuggestedFix;
use super::claims::ObjectClaim;
use crate::fix::blocks::{Blocks, is_importable};
use crate::fix::handover::ObjectHandover;
use crate::fix::{AllowedVersions, Remedy};
use crate::plan::{Action, Change, Plan};

const BY_COMMANDS: SuggestedFix = SuggestedFix::edit(
    "The tool that made this plan has no `removed` block, which came with 1.7. Before the apply, run `terraform state rm` \
     on the old resource, and `terraform import` on the new one if it makes the same object.",
);
const MOVE_IT: &str = "Add this to the root module, so that the object changes its address and is not destroyed.";
const OF_THE_OTHER_FINDING: &str = "Use the fix of the other finding on this destroy.";

/// Writes fixes that can all be pasted together.
pub(super) struct Fixer<'a> {
    blocks: Blocks<'a>,
    versions: AllowedVersions,
    /// Only one object can be moved or imported to an address.
    taken: HashSet<&'a str>,
    spared: HashSet<String>,
}

impl<'a> Fixer<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let versions = AllowedVersions::of_plan(plan);
        Self {
            blocks: Blocks::new(plan, versions.removed_form()),
            versions,
            taken: HashSet::new(),
            spared: HashSet::new(),
        }
    }

    /// Keeps `removal` from happening. `successor` is the new resource that is to hold the same thing.
    pub(super) fn spare(
        &mut self,
        removal: &ObjectClaim,
        successor: Option<&ObjectClaim<'a>>,
        sensitive: bool,
    ) -> SuggestedFix {
        let old = removal.change;
        match old.action {
            _ if old.deposed.is_some() => {
                return SuggestedFix::edit(
                    "No block can name a deposed object. Run `terraform state rm` on its address, which forgets the \
                     current object too, then import the object again, or apply again if its type has no import.",
                );
            }
            Action::CreateThenDelete => {
                return SuggestedFix::edit(
                    "Give the replacement another name, or take create_before_destroy off the replaced resource and \
                     off all that depends on it.",
                );
            }
            Action::DeleteThenCreate => {
                return SuggestedFix::edit(
                    "Avoid the replacement, or name the replaced resource in the other's \
                     lifecycle.replace_triggered_by, so that the other is made again after it.",
                );
            }
            Action::Update => return SuggestedFix::edit("Apply the update alone first, and then the other resource."),
            _ if !self.spared.insert(old.address.clone()) => {
                return SuggestedFix::edit(OF_THE_OTHER_FINDING);
            }
            _ => {}
        }
        if removal.is_in_a_chart() {
            return SuggestedFix::edit(
                "Have the old chart annotate the object with helm.sh/resource-policy: keep, and apply that first. Or apply the uninstall alone first.",
            );
        }
        if successor.is_some_and(ObjectClaim::is_in_a_chart) {
            if !self.versions.has_removed_blocks() {
                return BY_COMMANDS;
            }
            let summary = "Add this to the root module, so that the old resource lets go. If the object is new to the release, set take_ownership = true there, which needs the helm provider 3.1.";
            return SuggestedFix { summary, hcl: Some(self.blocks.removed(old)) };
        }
        let successor = successor.filter(|successor| {
            successor.change.action == Action::Create && self.taken.insert(&successor.change.address)
        });
        let handover = ObjectHandover { old: removal.claimant(), successor: successor.map(ObjectClaim::claimant) };
        match (&handover.remedies()[..], successor) {
            ([Remedy::Move { to, .. }], _) => SuggestedFix { summary: MOVE_IT, hcl: Some(self.blocks.moved(old, to)) },
            _ if !self.versions.has_removed_blocks() => BY_COMMANDS,
            (_, Some(successor)) if !is_importable(successor.change) => SuggestedFix::edit(
                "The new resource's type cannot be imported. Keep the old type and add a `moved` block, or apply the \
                 destroy alone first.",
            ),
            ([Remedy::Forget(_), Remedy::Import(_)], Some(successor)) => match self.import(successor, sensitive) {
                Some(import) => SuggestedFix {
                    summary: "Add this to the root module, so that the old resource lets go and the new one adopts \
                              the object.",
                    hcl: Some(format!("{}\n{import}", self.blocks.removed(old))),
                },
                None => SuggestedFix::edit(
                    "Add a `removed` block with destroy = false for the old resource, and an `import` block for the \
                     new one. The import id is sensitive or not in the plan, so it is not shown.",
                ),
            },
            _ => SuggestedFix {
                summary: "Add this to the root module, so that the old resource lets go and nothing is destroyed.",
                hcl: Some(self.blocks.removed(old)),
            },
        }
    }

    /// Returns the `moved` block that keeps the object of `old` as that of `new`, if one can.
    pub(super) fn keep(&mut self, old: &Change, new: &'a Change) -> Option<SuggestedFix> {
        if old.action != Action::Delete || new.action != Action::Create || old.resource_type != new.resource_type {
            return None;
        } else if !self.spared.insert(old.address.clone()) {
            return Some(SuggestedFix::edit(OF_THE_OTHER_FINDING));
        }
        self.taken
            .insert(&new.address)
            .then(|| SuggestedFix { summary: MOVE_IT, hcl: Some(self.blocks.moved(old, &new.address)) })
    }

    /// Returns an `import` block, unless its id is unknown or would show a sensitive name.
    fn import(&self, successor: &ObjectClaim, sensitive: bool) -> Option<String> {
        if sensitive { None } else { self.blocks.import(successor.change) }
    }

    /// Returns the fix for a new resource whose object is there already, and is held by no other resource.
    pub(super) fn adopt(&mut self, successor: &ObjectClaim<'a>, sensitive: bool) -> SuggestedFix {
        if successor.is_in_a_chart() {
            return SuggestedFix::edit(
                "Set take_ownership = true on the release, which needs the helm provider 3.1, or take the object out of its chart.",
            );
        } else if !is_importable(successor.change) {
            return SuggestedFix::edit(
                "The new resource's type cannot be imported. Give it another name, or delete the object.",
            );
        }
        let is_free = successor.change.action == Action::Create && self.taken.insert(&successor.change.address);
        match self.import(successor, sensitive) {
            Some(hcl) if is_free && self.versions.has_import_blocks() => {
                SuggestedFix { summary: "Add this to the root module, so that the object is adopted.", hcl: Some(hcl) }
            }
            _ => SuggestedFix::edit("Import the object to the new resource, or give that another name."),
        }
    }
}
