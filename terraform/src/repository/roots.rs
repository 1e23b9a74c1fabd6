//! Which folders of a repository are applied.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::usage::Usage;
use super::{Repository, folders_of, unit};
use crate::files::names::{UNIT_FILE, is_configuration, is_of_a_unit};
use crate::files::paths::normalised;
use crate::hcl::Document;

/// The folders or files that others use in one way.
#[derive(Default)]
struct Uses {
    now: BTreeSet<PathBuf>,
    /// In the base commit.
    before: BTreeSet<PathBuf>,
}

impl Repository {
    /// The folders that are applied: Terragrunt's units, and the modules that nothing else uses or that have a backend.
    pub fn roots(&self) -> BTreeSet<PathBuf> {
        let mut units = folders_of(self.diff.files.iter(), is_of_a_unit);
        let (mut sources, mut included) = (Uses::default(), BTreeSet::new());
        for unit in &units {
            let usage = Usage::of(unit, &[], self);
            for above in unit.ancestors().skip(1).filter(|above| usage.named.contains(&above.join(UNIT_FILE))) {
                included.insert(above.to_owned());
            }
            if self.has_kept_its_source(unit) {
                sources.before.extend(usage.sources.iter().cloned());
            }
            sources.now.extend(usage.sources);
        }
        let (called, linked) = (self.called(), self.linked());
        let is_root = |dir: &&PathBuf| {
            let (folder, within) = (self.folder(dir), dir.strip_prefix(&self.top).unwrap_or(dir));
            let is_for_others =
                within.parent().is_some_and(|it| it.ends_with("modules")) || within.starts_with("modules");
            !units.contains(*dir)
                && !self.is_used(dir, &sources)
                && (folder.has_backend || !self.is_used(dir, &called) && (folder.has_provider || !is_for_others))
        };
        let mut roots: BTreeSet<PathBuf> = self.modules.iter().filter(is_root).cloned().collect();
        units.retain(|unit| {
            !included.contains(unit)
                || !self.folder(unit).blocks.is_empty()
                || self.boundary.admits(&unit.join(UNIT_FILE)) && unit::stands_alone(unit)
        });
        roots.extend(units);
        let own = self.diff.files.iter().filter(|file| !self.is_used(file, &linked) && !self.is_ignored(file));
        let candidates = folders_of(own, |file| is_configuration(file) || is_of_a_unit(file));
        roots.retain(|dir| candidates.contains(dir));
        roots
    }

    /// A change could hide a root by calling it from a new folder, and have only that folder's first apply raced. So what
    /// the base has too counts as used only if it was used there.
    fn is_used(&self, path: &Path, uses: &Uses) -> bool {
        let is_own = |file: &&PathBuf| *file == path || file.parent() == Some(path) && is_configuration(file);
        let is_in_the_base = || within(&self.diff.files, path).filter(is_own).any(|file| self.was_there(file));
        uses.now.contains(path) && (uses.before.contains(path) || !is_in_the_base())
    }

    /// Whether the base has a Terraform file that the working tree has.
    pub(super) fn was_there(&self, file: &Path) -> bool {
        !self.diff.changed.contains(file) || self.diff.earlier_texts.contains_key(file)
    }

    fn called(&self) -> Uses {
        let mut called = Uses::default();
        for dir in &self.modules {
            let folder = self.folder(dir);
            for module in folder.calls.values().filter_map(|source| dir.join(source).canonicalize().ok()) {
                // A root may have examples or tests that call it.
                if !dir.starts_with(&module) || !self.folder(&module).has_provider {
                    called.now.insert(module);
                }
            }
            called
                .before
                .extend(folder.unchanged_sources.iter().filter_map(|source| self.as_before(&dir.join(source))));
        }
        for (file, text) in self.diff.earlier_texts.iter().filter(|(file, _)| is_configuration(file)) {
            let Ok(document) = Document::of_text(file, text) else { continue };
            let sources = document.inside("module").filter_map(|call| call.child("source")?.literal());
            called.before.extend(sources.filter_map(|source| self.as_before(&file.with_file_name(source))));
        }
        called
    }

    fn linked(&self) -> Uses {
        let mut linked = Uses::default();
        for link in self.pointers.iter().filter(|pointer| pointer.is_symlink()) {
            linked.now.extend(link.canonicalize());
            linked.before.extend(self.as_before(link));
        }
        // The text of a link is its target.
        for (file, text) in self.diff.earlier_texts.iter().filter(|(_, text)| !text.contains('\n')) {
            linked.before.insert(normalised(&file.with_file_name(text)));
        }
        linked
    }

    /// Where a path leads, unless a link on its way is new.
    fn as_before(&self, path: &Path) -> Option<PathBuf> {
        let is_redirected = self.links_on_the_way(path).iter().any(|link| self.diff.changed.contains(link));
        if is_redirected { None } else { path.canonicalize().ok() }
    }

    /// Whether the base has the unit too, and writes its `source` in the same way.
    fn has_kept_its_source(&self, unit: &Path) -> bool {
        let file = unit.join(UNIT_FILE);
        let source_in = |text: &str| {
            let document = Document::of_text(&file, text).ok()?;
            document.inside("terraform").find(|item| item.name == "source").map(|item| item.text().to_owned())
        };
        match self.diff.earlier_texts.get(self.diff.renamed.get(&file).unwrap_or(&file)) {
            Some(text) => source_in(text) == source_in(&self.text_of(&file)),
            None => !self.diff.changed.contains(&file),
        }
    }
}

/// Those of `paths` that are at `dir` or below it.
pub(super) fn within<'a>(paths: &'a BTreeSet<PathBuf>, dir: &Path) -> impl Iterator<Item = &'a PathBuf> + use<'a> {
    let dir = dir.to_owned();
    paths.range(dir.clone()..).take_while(move |path| path.starts_with(&dir))
}
