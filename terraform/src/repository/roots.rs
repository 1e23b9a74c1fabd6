//! Which folders of a repository are applied.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use applyrace_programs::Programs;

use super::usage::RootUsage;
use super::{Base, Repository, folders_of, unit};
use crate::error::FolderError;
use crate::files::Boundary;
use crate::files::boundary::repository_of;
use crate::files::names::{UNIT_FILE, is_configuration, is_of_a_unit};
use crate::files::paths::normalised;
use crate::hcl::HclDocument;

/// The folders or files that others use in one way.
#[derive(Default)]
struct Uses {
    now: BTreeSet<PathBuf>,
    /// In the base commit.
    before: BTreeSet<PathBuf>,
}

/// The folders that are applied: Terragrunt's units, and the modules that nothing else uses or that have a backend.
pub fn find_roots(repository: &Repository) -> BTreeSet<PathBuf> {
    let mut units = folders_of(repository.diff.files.iter(), is_of_a_unit);
    let (mut sources, mut included) = (Uses::default(), BTreeSet::new());
    for unit in &units {
        let usage = RootUsage::of(unit, &[], repository);
        for above in unit.ancestors().skip(1).filter(|above| usage.named.contains(&above.join(UNIT_FILE))) {
            included.insert(above.to_owned());
        }
        if has_kept_its_source(repository, unit) {
            sources.before.extend(usage.sources.iter().cloned());
        }
        sources.now.extend(usage.sources);
    }
    let (called, linked) = (called(repository), linked(repository));
    let is_root = |dir: &&PathBuf| {
        let (folder, within) = (repository.folder(dir), dir.strip_prefix(&repository.top).unwrap_or(dir));
        let is_for_others = within.parent().is_some_and(|it| it.ends_with("modules")) || within.starts_with("modules");
        !units.contains(*dir)
            && !is_used(repository, dir, &sources)
            && (folder.has_backend || !is_used(repository, dir, &called) && (folder.has_provider || !is_for_others))
    };
    let mut roots: BTreeSet<PathBuf> = repository.modules.iter().filter(is_root).cloned().collect();
    units.retain(|unit| {
        !included.contains(unit)
            || !repository.folder(unit).blocks.is_empty()
            || repository.boundary.admits(&unit.join(UNIT_FILE)) && unit::stands_alone(unit)
    });
    roots.extend(units);
    let own =
        repository.diff.files.iter().filter(|file| !is_used(repository, file, &linked) && !repository.is_ignored(file));
    let candidates = folders_of(own, |file| is_configuration(file) || is_of_a_unit(file));
    roots.retain(|dir| candidates.contains(dir));
    roots
}

/// The roots besides `root` that use one of these files, in the repository that it is in.
pub async fn roots_sharing(root: &Path, files: &[PathBuf], programs: &Programs) -> Result<Vec<PathBuf>, FolderError> {
    if files.is_empty() || repository_of(root).is_none() {
        return Ok(Vec::new());
    }
    let (base, boundary) = (Base::find(root, "HEAD").await?, Boundary::around(root, programs));
    let repository = Repository::read(&base, &[], &boundary).await?;
    let uses_one = |other: &PathBuf| {
        let usage = RootUsage::of(other, &[], &repository);
        files.iter().any(|file| usage.covers(file, &repository))
    };
    Ok(find_roots(&repository).into_iter().filter(|other| other != root && uses_one(other)).collect())
}

/// A change could hide a root by calling it from a new folder, and have only that folder's first apply raced. So what
/// the base has too counts as used only if it was used there.
fn is_used(repository: &Repository, path: &Path, uses: &Uses) -> bool {
    let is_own = |file: &&PathBuf| *file == path || file.parent() == Some(path) && is_configuration(file);
    let is_in_the_base = || within(&repository.diff.files, path).filter(is_own).any(|file| was_there(repository, file));
    uses.now.contains(path) && (uses.before.contains(path) || !is_in_the_base())
}

/// Whether the base has a Terraform file that the working tree has.
pub(super) fn was_there(repository: &Repository, file: &Path) -> bool {
    !repository.diff.changed.contains(file) || repository.diff.earlier_texts.contains_key(file)
}

fn called(repository: &Repository) -> Uses {
    let mut called = Uses::default();
    for dir in &repository.modules {
        let folder = repository.folder(dir);
        for module in folder.calls.values().filter_map(|source| dir.join(source).canonicalize().ok()) {
            // A root may have examples or tests that call it.
            if !dir.starts_with(&module) || !repository.folder(&module).has_provider {
                called.now.insert(module);
            }
        }
        called
            .before
            .extend(folder.unchanged_sources.iter().filter_map(|source| as_before(repository, &dir.join(source))));
    }
    for (file, text) in repository.diff.earlier_texts.iter().filter(|(file, _)| is_configuration(file)) {
        let Ok(document) = HclDocument::of_text(file, text) else { continue };
        let sources = document.inside("module").filter_map(|call| call.child("source")?.literal());
        called.before.extend(sources.filter_map(|source| as_before(repository, &file.with_file_name(source))));
    }
    called
}

fn linked(repository: &Repository) -> Uses {
    let mut linked = Uses::default();
    for link in repository.pointers.iter().filter(|pointer| pointer.is_symlink()) {
        linked.now.extend(link.canonicalize());
        linked.before.extend(as_before(repository, link));
    }
    // The text of a link is its target.
    for (file, text) in repository.diff.earlier_texts.iter().filter(|(_, text)| !text.contains('\n')) {
        linked.before.insert(normalised(&file.with_file_name(text)));
    }
    linked
}

/// Where a path leads, unless a link on its way is new.
fn as_before(repository: &Repository, path: &Path) -> Option<PathBuf> {
    let is_redirected = repository.links_on_the_way(path).iter().any(|link| repository.diff.changed.contains(link));
    if is_redirected { None } else { path.canonicalize().ok() }
}

/// Whether the base has the unit too, and writes its `source` in the same way.
fn has_kept_its_source(repository: &Repository, unit: &Path) -> bool {
    let file = unit.join(UNIT_FILE);
    let source_in = |text: &str| {
        let document = HclDocument::of_text(&file, text).ok()?;
        document.inside("terraform").find(|item| item.name == "source").map(|item| item.text().to_owned())
    };
    match repository.diff.earlier_texts.get(repository.diff.renamed.get(&file).unwrap_or(&file)) {
        Some(text) => source_in(text) == source_in(&repository.text_of(&file)),
        None => !repository.diff.changed.contains(&file),
    }
}

/// Returns the `paths` that are at `dir` or below it.
pub(super) fn within<'a>(paths: &'a BTreeSet<PathBuf>, dir: &Path) -> impl Iterator<Item = &'a PathBuf> + use<'a> {
    let dir = dir.to_owned();
    paths.range(dir.clone()..).take_while(move |path| path.starts_with(&dir))
}
