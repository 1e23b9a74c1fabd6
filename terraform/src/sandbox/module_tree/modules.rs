//! Finds the modules of a folder, at hand or installed by the tool, and guards each.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use applyrace_model::Caveat;
use applyrace_programs::Network;

use super::ModuleTree;
use crate::error::{FolderError, unreadable, unwritable};
use crate::files::names::primary_files;
use crate::files::paths::{is_local, relative_source};
use crate::sandbox::module::ModuleFiles;
use crate::sandbox::policy::{self, UnsafePart};
use crate::sandbox::stubs::{self, StubCaller};
use crate::sandbox::{guard, links};
use crate::source::mirror::FileMirror;
use crate::source::packages::Packages;

const ON_THIS_MACHINE: [&str; 6] = ["./", "../", "/", "file:", "git::file:", "git::/"];

/// Adds the root, and the modules that it leads to with no download.
pub(super) async fn add_local_modules(module_tree: &mut ModuleTree, packages: &Packages) -> Result<(), FolderError> {
    let mut waiting = VecDeque::from([(module_tree.original.clone(), String::new())]);
    while let Some((dir, prefix)) = waiting.pop_front() {
        let is_set_aside = dir.starts_with(module_tree.original.join(".terraform"));
        let dir = if is_set_aside { dir } else { module_tree.mirror.include(&dir).await? };
        let known = module_tree.modules.len();
        // The tool reports a module that is missing.
        if module_tree.mirror.copy_of(&dir).is_dir() {
            add_module(module_tree, &dir, &prefix).await?;
        }
        let Some(module) = module_tree.modules.get_mut(known) else { continue };
        let calls = module.calls().into_iter();
        let calls: Vec<_> = calls
            .map(|(name, (source, version))| (name.to_owned(), source.to_owned(), version.map(str::to_owned)))
            .collect();
        for (name, source, version) in calls {
            let prefix = format!("{prefix}module.{name}.");
            if is_local(&source) || source.starts_with('/') {
                let target = module_tree.mirror.include(&dir.join(&source)).await?;
                let is_withheld = module_tree.mirror.withheld().iter().any(|withheld| withheld.target == target);
                if is_withheld || stubs::is_in_an_empty_submodule(&module_tree.mirror.copy_of(&target)) {
                    stubs::replace_call(&module_tree.root, module, &name, StubCaller::Local)?;
                } else {
                    // The tool sees only the copy.
                    if source.starts_with('/') {
                        module.supply(&name, &relative_source(&dir, &target));
                    }
                    waiting.push_back((target, prefix));
                }
            } else if let Some((package, inner)) = packages.find(&source, version.as_deref()) {
                let package = module_tree.mirror.include_from_disk(package).await?;
                let target = set_aside(&module_tree.mirror, &module_tree.original, package.clone())?.join(inner);
                if primary_files(&module_tree.mirror.copy_of(&target), module_tree.tool).is_empty() {
                    return Err(FolderError::EmptyModule {
                        dir: package.join(inner),
                        module: prefix.trim_end_matches('.').into(),
                    });
                }
                module.supply(&name, &relative_source(&dir, &target));
                waiting.push_back((target, prefix));
            } else if policy::is_in_a_bucket(&source)
                || module_tree.network == Network::Offline && is_a_download(&source)
            {
                stubs::replace_call(&module_tree.root, module, &name, StubCaller::Local)?;
            }
        }
        guard::strip(module, module_tree.logins)?;
        module.write_overrides()?;
    }
    Ok(())
}

async fn add_module(module_tree: &mut ModuleTree, original: &Path, prefix: &str) -> Result<(), FolderError> {
    if !module_tree.guarded.insert(original.into()) {
        return Ok(());
    }
    let mut module = ModuleFiles::read(
        &module_tree.mirror.copy_of(original),
        original,
        prefix,
        module_tree.tool,
        module_tree.commands,
    )?;
    stubs::take_over_states(&mut module);
    guard::strip(&module, module_tree.logins)?;
    module.write_overrides()?;
    for document in &module.documents {
        if document.mentions("dirname(abspath(") || document.mentions("dirname(path.cwd") {
            module_tree.notes.push(Caveat::FilesNotCopied(document.original.clone()));
        }
    }
    let is_downloaded = original.starts_with(module_tree.original.join(".terraform"));
    if !is_downloaded {
        for document in &module.documents {
            module_tree.follow(&document.outline.fragments, original).await?;
        }
    }
    module_tree.modules.push(module);
    Ok(())
}

/// The tool installs a module whose source is a `file://` folder as a link to that folder.
pub(in crate::sandbox) async fn adopt_linked_modules(module_tree: &mut ModuleTree) -> Result<(), FolderError> {
    for entry in fs::read_dir(module_tree.root.join(".terraform/modules")).into_iter().flatten().flatten() {
        if let Ok(target) = fs::read_link(entry.path())
            && module_tree.mirror.original_of(&target).is_none()
        {
            let target = module_tree.mirror.include(&target).await?;
            links::relink(&entry.path(), &module_tree.mirror.copy_of(&target))?;
        }
    }
    Ok(())
}

/// Whether the tool may have to download one of the modules. Only it can tell for a source that is computed.
pub(in crate::sandbox) fn may_download(module_tree: &ModuleTree) -> bool {
    let has_a_download = |module: &ModuleFiles| {
        let constant = module.calls();
        let is_local = |name: &str| constant.get(name).is_some_and(|(source, _)| is_local(source));
        module.inside("module").any(|(_, call)| !is_local(&call.name) && !module.supplied_calls.contains(&call.name))
    };
    module_tree.network == Network::Online && module_tree.modules.iter().any(has_a_download)
}

/// Guards the modules that the tool has installed, given by their keys and folders. Returns the copy of each, by
/// its prefix.
pub(in crate::sandbox) async fn add_installed(
    module_tree: &mut ModuleTree,
    installed: &[(String, PathBuf)],
) -> Result<BTreeMap<String, PathBuf>, FolderError> {
    let (mut modules, mut refusals) = (BTreeMap::from([(String::new(), module_tree.root.clone())]), Vec::new());
    for (key, dir) in installed.iter().filter(|(key, _)| !key.is_empty()) {
        let prefix: String = key.split('.').map(|name| format!("module.{name}.")).collect();
        let copy = module_tree.root.join(dir).canonicalize().map_err(unreadable(&module_tree.original.join(dir)))?;
        match module_tree.mirror.original_of(&copy) {
            Some(original) => add_module(module_tree, &original, &prefix).await?,
            None => {
                let reason = format!("{} is outside the copy", prefix.trim_end_matches('.'));
                refusals.push(UnsafePart { reason, way_out: "give the module a relative source" });
            }
        }
        modules.insert(prefix, copy);
    }
    policy::enforce(&module_tree.original, &refusals).map(|()| modules)
}

/// Makes a stub of each remote module that is not `installed`. False if there is none.
pub(in crate::sandbox) fn stub_all_but(
    module_tree: &mut ModuleTree,
    installed: &BTreeMap<String, PathBuf>,
) -> Result<bool, FolderError> {
    let mut has_any = false;
    for (position, module) in module_tree.modules.iter_mut().enumerate() {
        let caller = if position < module_tree.local_modules { StubCaller::Local } else { StubCaller::Installed };
        let is_missing = |name: &str| !installed.contains_key(&format!("{}module.{name}.", module.prefix));
        let missing = module.calls().into_iter().filter(|(name, (source, _))| {
            is_a_download(source) && is_missing(name) && !module.supplied_calls.iter().any(|supplied| supplied == name)
        });
        for name in missing.map(|(name, _)| name.to_owned()).collect::<Vec<_>>() {
            stubs::replace_call(&module_tree.root, module, &name, caller)?;
            guard::strip(module, module_tree.logins)?;
            module.write_overrides()?;
            has_any = true;
        }
    }
    Ok(has_any)
}

fn is_a_download(source: &str) -> bool {
    !ON_THIS_MACHINE.iter().any(|start| source.starts_with(start)) && source != ".."
}

/// The tool empties `.terraform/modules/KEY` before it installs that key, so a package that lies there is moved.
fn set_aside(mirror: &FileMirror, root: &Path, package: PathBuf) -> Result<PathBuf, FolderError> {
    let Ok(key) = package.strip_prefix(root.join(".terraform/modules")) else { return Ok(package) };
    let aside = root.join(".terraform/supplied").join(key);
    let copy = mirror.copy_of(&aside);
    if !copy.exists() {
        let moved = fs::create_dir_all(&copy).and_then(|()| fs::rename(mirror.copy_of(&package), &copy));
        moved.map_err(unwritable(&copy))?;
    }
    Ok(aside)
}
