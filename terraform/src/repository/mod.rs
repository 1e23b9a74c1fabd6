//! The roots of a git repository, and which of them a working tree changes. No tool is run.

mod diff;
mod folder;
mod roots;
mod snapshot;
mod unit;
mod usage;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub use self::diff::Base;
use self::diff::Diff;
use self::folder::FolderReferences;
pub use self::roots::{find_roots, roots_sharing};
use self::roots::{was_there, within};
pub use self::snapshot::Snapshot;
use self::usage::RootUsage;
use crate::error::FolderError;
use crate::files::names::{UNIT_FILE, is_configuration, is_of_a_unit};
use crate::files::paths::normalised;
use crate::files::{Boundary, is_named_variables_file};
use crate::hcl::MAX_FILE_BYTES;
use crate::hcl::variables::values_in;
use crate::plan::address;
use futures::future::LocalBoxFuture;

/// A working tree, beside a commit. All paths are absolute.
pub struct Repository {
    top: PathBuf,
    diff: Diff,
    /// No file outside it is read.
    boundary: Boundary,
    ignored: Gitignore,
    had_files_for_tofu: bool,
    /// The folders with Terraform files.
    modules: BTreeSet<PathBuf>,
    /// The folders that have or had Terraform files or a Terragrunt file.
    owners: BTreeSet<PathBuf>,
    /// The files that lead to others: links, and the `Chart.yaml` of each chart.
    pointers: BTreeSet<PathBuf>,
    /// The changed files, by their paths spelt backwards, to find those with a given ending.
    changed_backwards: BTreeMap<String, PathBuf>,
    /// The changed variable files that no tool loads by itself, by the module that they lie in and a variable they set.
    setters: BTreeMap<(Option<PathBuf>, String), Vec<VariablesFile>>,
    folders: Mutex<BTreeMap<PathBuf, Arc<FolderReferences>>>,
}

/// A variable file's path, and the names of all the variables that it sets.
type VariablesFile = (PathBuf, Arc<Vec<String>>);

/// What has changed of all that one root uses.
pub struct Changes {
    /// The changed files, sorted by path.
    pub files: Vec<PathBuf>,
    /// The very files that a string of the root's, or one of its inputs, names.
    pub named: BTreeSet<PathBuf>,
    /// A changed file that is committed in its `.terraform`.
    pub in_its_cache: Option<PathBuf>,
}

/// A program that reads files which Terraform does not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Applier {
    /// OpenTofu prefers a `.tofu` file to the `.tf` file of the same name.
    Tofu,
    /// Terragrunt may take a root's code from elsewhere.
    Terragrunt,
}

fn is_only_for_tofu(file: &Path) -> bool {
    file.to_string_lossy().trim_end_matches(".json").ends_with(".tofu")
}

fn backwards(text: &str) -> String {
    text.chars().rev().collect()
}

fn folders_of<'a>(files: impl Iterator<Item = &'a PathBuf>, is_wanted: fn(&Path) -> bool) -> BTreeSet<PathBuf> {
    files.filter(|file| is_wanted(file)).filter_map(|file| Some(file.parent()?.to_owned())).collect()
}

impl Repository {
    /// What the `.gitignore` patterns `ignored` match is no root, and counts only for a root that calls or names it.
    pub fn read<'f>(
        base: &'f Base,
        ignored: &'f [String],
        boundary: &'f Boundary,
    ) -> LocalBoxFuture<'f, Result<Self, FolderError>> {
        Box::pin(async move {
            let mut patterns = GitignoreBuilder::new(base.top());
            for pattern in ignored {
                patterns.add_line(None, pattern).map_err(FolderError::Pattern)?;
            }
            let diff = base.diff(boundary).await?;
            let pointers = diff.files.iter().filter(|file| file.is_symlink() || file.ends_with("Chart.yaml")).cloned();
            let mut repository = Self {
                top: base.top().to_owned(),
                boundary: boundary.clone(),
                ignored: patterns.build().map_err(FolderError::Pattern)?,
                had_files_for_tofu: diff
                    .files
                    .difference(&diff.changed)
                    .chain(diff.earlier_texts.keys())
                    .any(|file| is_only_for_tofu(file)),
                modules: folders_of(diff.files.iter(), is_configuration),
                owners: folders_of(diff.files.iter().chain(&diff.changed), |it| {
                    is_configuration(it) || is_of_a_unit(it)
                }),
                pointers: pointers.collect(),
                changed_backwards: diff
                    .changed
                    .iter()
                    .map(|file| (backwards(&file.to_string_lossy()), file.clone()))
                    .collect(),
                setters: BTreeMap::new(),
                folders: Mutex::default(),
                diff,
            };
            for file in
                repository.diff.changed.iter().filter(|file| is_named_variables_file(file) && boundary.admits(file))
            {
                let (names, owner) =
                    (Arc::new(values_in(file).into_keys().collect::<Vec<_>>()), repository.applier_above(file));
                for name in names.iter() {
                    let key = (owner.map(Path::to_owned), name.clone());
                    repository.setters.entry(key).or_default().push((file.clone(), names.clone()));
                }
            }
            Ok(repository)
        })
    }

    /// Whether one of the patterns matches a file of the working tree.
    pub fn is_ignored(&self, file: &Path) -> bool {
        file.starts_with(&self.top) && self.ignored.matched_path_or_any_parents(file, false).is_ignore()
    }

    /// Every file that differs from the commit's.
    pub fn changed(&self) -> &BTreeSet<PathBuf> {
        &self.diff.changed
    }

    /// Returns the changed files that are at `path`, below it or on the way to it, by whichever links it leads through.
    pub fn changes_at(&self, path: &Path) -> BTreeSet<PathBuf> {
        let mut changes: BTreeSet<PathBuf> = self.links_on_the_way(path);
        changes.extend(normalised(path).ancestors().map(Path::to_owned));
        changes.retain(|file| self.diff.changed.contains(file));
        for place in [normalised(path), usage::resolved(path)] {
            changes.extend(within(&self.diff.changed, &place).cloned());
        }
        changes
    }

    fn links_on_the_way(&self, path: &Path) -> BTreeSet<PathBuf> {
        const MAX_LINKS: usize = 40;
        let (mut links, mut path) = (BTreeSet::new(), normalised(path));
        for _ in 0..MAX_LINKS {
            let Some(link) = path.ancestors().filter(|above| above.is_symlink()).last().map(Path::to_owned) else {
                break;
            };
            let (Ok(target), Ok(rest)) = (std::fs::read_link(&link), path.strip_prefix(&link)) else { break };
            path = normalised(&link.with_file_name(target).join(rest));
            links.insert(link);
        }
        links
    }

    /// A file among a root's `changes` with which another program would apply it than before, and so other files.
    pub fn new_way_of_applying<'c>(&self, root: &Path, changes: &'c [PathBuf]) -> Option<(&'c Path, Applier)> {
        let mut added = changes.iter().filter(|file| file.exists() && !was_there(self, file));
        let was_a_module = || {
            let mut own = self.files_in(root).filter(|file| file.parent() == Some(root));
            own.any(|file| is_configuration(file) && was_there(self, file))
        };
        added.find_map(|file| {
            if *file == root.join(UNIT_FILE) && was_a_module() {
                Some((file.as_path(), Applier::Terragrunt))
            } else if is_only_for_tofu(file) && !self.had_files_for_tofu {
                Some((file.as_path(), Applier::Tofu))
            } else {
                None
            }
        })
    }

    /// The changes that bear on a root. `inputs` are the files and folders that it is run with.
    pub fn changes_of(&self, root: &Path, inputs: &[PathBuf]) -> Changes {
        let usage = RootUsage::of(root, inputs, self);
        let files = usage.candidates(self).into_iter().filter(|file| usage.covers(file, self)).cloned().collect();
        let in_its_cache = within(&self.diff.in_caches, &root.join(".terraform")).next().cloned();
        Changes { files, named: usage.named, in_its_cache }
    }

    /// The changed variable files that a root may be applied with, though it does not name them: one in its own folder
    /// that sets any of its variables, or one outside any module that sets nothing else or is named after it.
    pub fn may_be_applied_with(&self, root: &Path) -> BTreeSet<PathBuf> {
        let (folder, mut files) = (self.folder(root), BTreeSet::new());
        if root.join(UNIT_FILE).exists() {
            return files;
        }
        for variable in &folder.variables {
            let setting = |owner: Option<&Path>| self.setters.get(&(owner.map(Path::to_owned), variable.clone()));
            files.extend(setting(Some(root)).into_iter().flatten().map(|(file, _)| file.clone()));
            for (file, names) in setting(None).into_iter().flatten() {
                let mut parts = file.strip_prefix(&self.top).unwrap_or(file).iter();
                if names.iter().all(|name| folder.variables.contains(name))
                    || parts.any(|part| Path::new(part).file_prefix() == root.file_name())
                {
                    files.insert(file.clone());
                }
            }
        }
        files
    }

    /// Where a root was at the commit, if git sees that most of its files have moved from a folder that has gone.
    pub fn moved_from(&self, root: &Path) -> Option<PathBuf> {
        let is_own = |file: &&PathBuf| file.parent() == Some(root) && (is_configuration(file) || is_of_a_unit(file));
        let files: Vec<&PathBuf> = self.files_in(root).filter(is_own).collect();
        let earlier: Vec<&Path> = files.iter().filter_map(|file| self.diff.renamed.get(*file)?.parent()).collect();
        let is_most = |dir: &&&Path| earlier.iter().filter(|it| it == dir).count() * 2 > files.len();
        let has_gone = |dir: &&&Path| !self.modules.contains(**dir) && !dir.join(UNIT_FILE).exists();
        earlier.iter().filter(is_most).find(has_gone).map(|dir| dir.to_path_buf())
    }

    /// The file and the line that declare a resource of a root, or else the call of the nearest module that has it.
    pub fn declaration(&self, root: &Path, resource: &str) -> Option<(PathBuf, usize)> {
        let (mut dir, block, mut call) = (root.to_owned(), address::block(resource), None);
        let mut rest = block.as_str();
        while let Some((name, inner)) = rest.strip_prefix("module.").and_then(|rest| rest.split_once('.')) {
            let folder = self.folder(&dir);
            call = folder.blocks.get(&format!("module.{name}")).cloned().or(call);
            let Some(source) = folder.calls.get(name) else { return call };
            (dir, rest) = (normalised(&dir.join(source)), inner);
        }
        self.folder(&dir).blocks.get(rest).cloned().or(call)
    }

    fn files_in<'a>(&'a self, dir: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        within(&self.diff.files, dir)
    }

    /// A file that may not be read, or is too large, has no text.
    fn text_of(&self, file: &Path) -> String {
        let is_small = file.metadata().is_ok_and(|facts| facts.len() <= MAX_FILE_BYTES);
        if is_small && self.boundary.admits(file) {
            std::fs::read_to_string(file).unwrap_or_default()
        } else {
            String::new()
        }
    }

    /// The nearest module or unit above a file.
    fn owner<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        file.ancestors().skip(1).find(|above| self.owners.contains(*above))
    }

    /// The same, but for a folder that only declares variables. Roots link to such a file, and nothing applies it there.
    fn applier_above<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        let applies = |dir: &&Path| {
            !self.folder(dir).blocks.is_empty() || !self.modules.contains(*dir) || dir.join(UNIT_FILE).exists()
        };
        file.ancestors().skip(1).filter(|above| self.owners.contains(*above)).find(applies)
    }

    fn folder(&self, dir: &Path) -> Arc<FolderReferences> {
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        folders.entry(dir.to_owned()).or_insert_with(|| Arc::new(FolderReferences::read(dir, self))).clone()
    }
}
