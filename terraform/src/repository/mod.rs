//! The roots of a git repository, and which of them a working tree changes. No tool is run.

mod diff;
mod folder;
mod unit;
mod usage;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

pub use self::diff::Base;
use self::{diff::Diff, folder::Folder, usage::Usage};
use crate::{
    address,
    sandbox::{
        Error,
        module::{is_configuration, is_variables_file},
        packages::relative_source,
        reach::normalised,
        terragrunt::{self, FILE},
        variables::values_in,
    },
};

/// A working tree, beside a commit. All paths are absolute.
pub struct Repository {
    top: PathBuf,
    diff: Diff,
    /// The same without what is ignored, if anything is.
    heeded: Option<Diff>,
    /// The folders with Terraform files.
    modules: BTreeSet<PathBuf>,
    /// Those, the folders with a Terragrunt file, and those that had either.
    owners: BTreeSet<PathBuf>,
    /// The files that lead to others: links, and the `Chart.yaml` of each chart.
    pointers: Vec<PathBuf>,
    folders: Mutex<BTreeMap<PathBuf, Arc<Folder>>>,
}

fn is_of_a_unit(file: &Path) -> bool {
    terragrunt::UNSUPPORTED.iter().chain(&[FILE]).any(|name| file.ends_with(name))
}

fn folders_of<'a>(files: impl Iterator<Item = &'a PathBuf>, is_wanted: fn(&Path) -> bool) -> BTreeSet<PathBuf> {
    files.filter(|file| is_wanted(file)).filter_map(|file| Some(file.parent()?.to_owned())).collect()
}

/// Whether it holds values of variables, which the tool loads only if it is told to.
pub fn is_named_variables_file(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".json").ends_with(".tfvars") && !is_variables_file(&name)
}

/// The path that leads from a root to a file. Both are absolute.
pub fn path_from(root: &Path, file: &Path) -> PathBuf {
    relative_source(root, file).trim_start_matches("./").into()
}

/// Whether it is Terraform's or Terragrunt's, going by its name.
pub fn is_infrastructure(file: &Path) -> bool {
    is_configuration(file)
        || is_of_a_unit(file)
        || file.to_string_lossy().trim_end_matches(".json").ends_with(".tfvars")
}

impl Repository {
    /// What git's patterns `ignored` match is no root, and counts only for a root that calls or names it.
    pub async fn read(base: &Base, ignored: &[String]) -> Result<Self, Error> {
        let diff = base.diff(&[]).await?;
        let heeded = if ignored.is_empty() { None } else { Some(base.diff(ignored).await?) };
        let pointers = diff.files.iter().filter(|file| file.is_symlink() || file.ends_with("Chart.yaml")).cloned();
        Ok(Self {
            top: base.top().to_owned(),
            modules: folders_of(diff.files.iter(), is_configuration),
            owners: folders_of(diff.files.iter().chain(&diff.changed), |it| is_configuration(it) || is_of_a_unit(it)),
            pointers: pointers.collect(),
            folders: Mutex::default(),
            diff,
            heeded,
        })
    }

    /// The folders that are applied: Terragrunt's units, and the modules that nothing else uses or that have a backend.
    pub fn roots(&self) -> BTreeSet<PathBuf> {
        let mut units = folders_of(self.diff.files.iter(), is_of_a_unit);
        let (mut used, mut included) = (BTreeSet::new(), BTreeSet::new());
        for unit in &units {
            let usage = Usage::of(unit, &[], self);
            used.extend(usage.sources.into_iter().chain([unit.clone()]));
            included
                .extend(unit.ancestors().skip(1).filter(|it| usage.named.contains(&it.join(FILE))).map(Path::to_owned));
        }
        units.retain(|unit| {
            !included.contains(unit) || !self.folder(unit).blocks.is_empty() || unit::stands_alone(unit)
        });
        let mut called = BTreeSet::new();
        for dir in &self.modules {
            let modules =
                self.folder(dir).calls.values().filter_map(|it| dir.join(it).canonicalize().ok()).collect::<Vec<_>>();
            // A root may have examples or tests that call it.
            called.extend(modules.into_iter().filter(|it| !dir.starts_with(it) || !self.folder(it).has_provider));
        }
        let linked: BTreeSet<PathBuf> = self.pointers.iter().filter_map(|link| link.canonicalize().ok()).collect();
        let own = self.diff.files.iter().filter(|file| !linked.contains(*file) && !self.is_ignored(file));
        let candidates = folders_of(own, |file| is_configuration(file) || is_of_a_unit(file));
        let is_root = |dir: &&PathBuf| {
            let (folder, within) = (self.folder(dir), dir.strip_prefix(&self.top).unwrap_or(dir));
            let is_for_others =
                within.parent().is_some_and(|it| it.ends_with("modules")) || within.starts_with("modules");
            !used.contains(*dir)
                && (folder.has_backend || !called.contains(*dir) && (folder.has_provider || !is_for_others))
        };
        self.modules.iter().filter(is_root).cloned().chain(units).filter(|dir| candidates.contains(dir)).collect()
    }

    /// Whether one of the patterns matches a file.
    pub fn is_ignored(&self, file: &Path) -> bool {
        self.heeded.as_ref().is_some_and(|diff| !diff.files.contains(file) && !diff.changed.contains(file))
    }

    /// Every file that differs from the commit's.
    pub fn changed(&self) -> &BTreeSet<PathBuf> {
        &self.diff.changed
    }

    /// Those of them that bear on a root. `inputs` are the files and folders that it is run with.
    pub fn changes_of(&self, root: &Path, inputs: &[PathBuf]) -> Vec<PathBuf> {
        let usage = Usage::of(root, inputs, self);
        self.diff.changed.iter().filter(|file| usage.covers(file, self)).cloned().collect()
    }

    /// Whether a string of a root's, or one of its `inputs`, names this very file.
    pub fn names(&self, root: &Path, inputs: &[PathBuf], file: &Path) -> bool {
        Usage::of(root, inputs, self).named.contains(file)
    }

    /// Whether a root may be applied with a variable file that it does not name: one in its own folder that sets any of
    /// its variables, or one elsewhere that sets nothing else or is named after it.
    pub fn may_be_applied_with(&self, root: &Path, file: &Path) -> bool {
        let (folder, values) = (self.folder(root), values_in(file));
        let set = values.keys().filter(|name| folder.variables.contains(*name)).count();
        let is_named_after_it = || {
            let within = file.strip_prefix(&self.top).unwrap_or(file);
            within.iter().any(|part| Path::new(part).file_prefix() == root.file_name())
        };
        let is_its = match self.owner(file) {
            Some(owner) => owner == root,
            None => set == values.len() || is_named_after_it(),
        };
        set > 0 && is_its && !root.join(FILE).exists()
    }

    /// Where a root was at the commit, if git sees that most of its files have moved from a folder that has gone.
    pub fn moved_from(&self, root: &Path) -> Option<PathBuf> {
        let is_own = |file: &&PathBuf| file.parent() == Some(root) && (is_configuration(file) || is_of_a_unit(file));
        let files: Vec<&PathBuf> = self.files_in(root).filter(is_own).collect();
        let earlier: Vec<&Path> = files.iter().filter_map(|file| self.diff.renamed.get(*file)?.parent()).collect();
        let is_most = |dir: &&&Path| earlier.iter().filter(|it| it == dir).count() * 2 > files.len();
        let has_gone = |dir: &&&Path| !self.modules.contains(**dir) && !dir.join(FILE).exists();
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
        self.diff.files.range(dir.to_owned()..).take_while(move |file| file.starts_with(dir))
    }

    /// The nearest module or unit above a file.
    fn owner<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        file.ancestors().skip(1).find(|above| self.owners.contains(*above))
    }

    fn folder(&self, dir: &Path) -> Arc<Folder> {
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        folders.entry(dir.to_owned()).or_insert_with(|| Arc::new(Folder::read(dir))).clone()
    }
}
