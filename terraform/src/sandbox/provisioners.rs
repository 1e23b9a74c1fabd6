//! Provisioners that may not run. They are taken out of the copy, and what would have run them is remembered.

use std::path::PathBuf;

use super::module::{ModuleFiles, ProviderUse};
use crate::hcl::Item;

/// Whether a configuration's `local-exec` provisioners stay. The others reach another machine, and never do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LocalCommands {
    Run,
    Skipped,
}

/// One provisioner of one block.
#[derive(Clone, Debug)]
pub(crate) struct Provisioner {
    /// The copy of its module.
    pub(crate) dir: PathBuf,
    /// The block's address within that.
    pub(crate) block: String,
    pub(crate) runs_at_destroy: bool,
    /// Whether `--allow-exec` lets it run.
    pub(crate) is_local: bool,
}

fn of_block<'a>(used: &ProviderUse<'a>) -> impl Iterator<Item = &'a Item> + use<'a> {
    let blocks = if ["resource", "removed"].contains(&used.block) { &used.body.children[..] } else { &[] };
    blocks.iter().filter(|item| item.name == "provisioner").flat_map(|block| &block.children)
}

fn is_local(provisioner: &Item) -> bool {
    provisioner.name == "local-exec"
}

/// The items that have to leave a block.
pub(super) fn skipped<'a>(used: &ProviderUse<'a>, commands: LocalCommands) -> impl Iterator<Item = &'a Item> + use<'a> {
    of_block(used).filter(move |provisioner| !is_local(provisioner) || commands == LocalCommands::Skipped)
}

pub(super) fn all(module: &ModuleFiles) -> Vec<Provisioner> {
    let mut all = Vec::new();
    for used in module.uses() {
        for provisioner in of_block(&used) {
            all.push(Provisioner {
                dir: module.dir.clone(),
                block: used.address.clone(),
                runs_at_destroy: provisioner.child("when").is_some_and(|when| when.text().contains("destroy")),
                is_local: is_local(provisioner),
            });
        }
    }
    all
}
