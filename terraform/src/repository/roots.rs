//! Which folders of a repository are applied.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::usage::Usage;
use super::{Repository, folders_of, is_of_a_unit, unit};
use crate::sandbox::module::is_configuration;
use crate::sandbox::terragrunt::FILE;

/// For each folder or file that something else uses, those that do.
type Users = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

impl Repository {
    /// The folders that are applied: Terragrunt's units, and the modules that nothing else uses or that have a backend.
    pub fn roots(&self) -> BTreeSet<PathBuf> {
        let mut units = folders_of(self.diff.files.iter(), is_of_a_unit);
        let (mut sources, mut included) = (Users::new(), BTreeSet::new());
        for unit in &units {
            let usage = Usage::of(unit, &[], self);
            for above in unit.ancestors().skip(1).filter(|above| usage.named.contains(&above.join(FILE))) {
                included.insert(above.to_owned());
            }
            for source in usage.sources {
                sources.entry(source).or_default().insert(unit.clone());
            }
        }
        let is_no_root = |dir: &Path| units.contains(dir) || self.is_used(dir, &sources);
        let (called, linked) = (self.called(), self.linked());
        let is_root = |dir: &&PathBuf| {
            let (folder, within) = (self.folder(dir), dir.strip_prefix(&self.top).unwrap_or(dir));
            let is_for_others =
                within.parent().is_some_and(|it| it.ends_with("modules")) || within.starts_with("modules");
            !is_no_root(dir)
                && (folder.has_backend || !self.is_used(dir, &called) && (folder.has_provider || !is_for_others))
        };
        let mut roots: BTreeSet<PathBuf> = self.modules.iter().filter(is_root).cloned().collect();
        units.retain(|unit| {
            !included.contains(unit)
                || !self.folder(unit).blocks.is_empty()
                || self.boundary.admits(&unit.join(FILE)) && unit::stands_alone(unit)
        });
        roots.extend(units);
        let own = self.diff.files.iter().filter(|file| !self.is_used(file, &linked) && !self.is_ignored(file));
        let candidates = folders_of(own, |file| is_configuration(file) || is_of_a_unit(file));
        roots.retain(|dir| candidates.contains(dir));
        roots
    }

    fn called(&self) -> Users {
        let mut called = Users::new();
        for dir in &self.modules {
            for module in self.folder(dir).calls.values().filter_map(|source| dir.join(source).canonicalize().ok()) {
                // A root may have examples or tests that call it.
                if !dir.starts_with(&module) || !self.folder(&module).has_provider {
                    called.entry(module).or_default().insert(dir.clone());
                }
            }
        }
        called
    }

    fn linked(&self) -> Users {
        let mut linked = Users::new();
        for link in self.pointers.iter().filter(|pointer| pointer.is_symlink()) {
            if let Ok(target) = link.canonicalize() {
                linked.entry(target).or_default().insert(link.clone());
            }
        }
        linked
    }

    /// A change could hide a root by calling it from a new folder, and have only that folder's first apply raced. So
    /// what was there before, and has changed, is used only if it was used before.
    fn is_used(&self, path: &Path, users: &Users) -> bool {
        let Some(users) = users.get(path) else { return false };
        let is_edited = within(&self.diff.changed, path).any(|file| self.diff.earlier_texts.contains_key(file));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !is_edited || !users.iter().all(|user| self.has_begun_to_use(user, &name))
    }

    /// `user` is a link or a folder, and `name` is the last part of the path of what it uses.
    fn has_begun_to_use(&self, user: &Path, name: &str) -> bool {
        let is_own = |file: &&PathBuf| {
            *file == user || file.parent() == Some(user) && (is_configuration(file) || is_of_a_unit(file))
        };
        let files: Vec<&PathBuf> = within(&self.diff.files, user).filter(is_own).collect();
        let earlier_text = |file: &PathBuf| self.diff.earlier_texts.get(self.diff.renamed.get(file).unwrap_or(file));
        let is_new = |file: &&PathBuf| self.diff.changed.contains(*file) && earlier_text(file).is_none();
        let names_it = |file: &&&PathBuf| self.text_of(file).contains(name);
        let naming: Vec<&PathBuf> = files.iter().filter(names_it).copied().collect();
        if naming.is_empty() {
            return files.iter().all(is_new);
        }
        naming.iter().all(|file| is_new(file) || earlier_text(file).is_some_and(|text| !text.contains(name)))
    }
}

/// Those of `paths` that are at `dir` or below it.
pub(super) fn within<'a>(paths: &'a BTreeSet<PathBuf>, dir: &Path) -> impl Iterator<Item = &'a PathBuf> + use<'a> {
    let dir = dir.to_owned();
    paths.range(dir.clone()..).take_while(move |path| path.starts_with(&dir))
}
