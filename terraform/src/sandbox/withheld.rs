//! What a configuration refers to outside its boundary, and what follows from not having read it.

use std::collections::BTreeSet;

use applyrace_model::{Caveat, InconclusiveReason, ReasonKind};

use super::module_tree::ModuleTree;
use crate::files::names::{is_configuration, is_hcl};

/// What follows from all that the sides of a change did not get.
#[derive(Default)]
pub(super) struct Consequences {
    pub(super) assumed: Vec<Caveat>,
    pub(super) doubts: Vec<InconclusiveReason>,
    /// A line for each.
    pub(super) unread: BTreeSet<String>,
}

impl Consequences {
    /// A missing file is an error, which gets a placeholder. A folder that is missing passes for an empty one, a
    /// missing configuration file for none, and two files that are both missing for the same. So those leave the
    /// verdict open.
    pub(super) fn of(module_trees: &[ModuleTree]) -> Self {
        let mut all = Self::default();
        for module_tree in module_trees {
            // A folder with no configuration stands for nothing, so it is no side to compare with.
            let sides = || module_trees.iter().filter(|side| !side.is_empty());
            for withheld in module_tree.withheld() {
                let is_on_every_side =
                    sides().all(|side| side.withheld().iter().any(|it| it.target == withheld.target));
                let is_code = is_configuration(&withheld.named_as) || is_hcl(&withheld.named_as);
                let words = withheld.words(&module_tree.original);
                if !all.unread.insert(words.clone()) {
                    continue;
                } else if withheld.is_a_folder || is_code || !is_on_every_side {
                    all.doubts.push(ReasonKind::FilesUnavailable.because(words));
                } else {
                    all.assumed.push(Caveat::Assumed(format!("placeholders, as {words}")));
                }
            }
        }
        all
    }
}
