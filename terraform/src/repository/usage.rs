//! All that one root reads. Taking in too much costs a run, and too little hides a change.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::folder::FolderReferences;
use super::roots::within;
use super::unit::UnitReferences;
use super::{Repository, backwards};
use crate::files::names::{LOCK_FILE, UNIT_FILE};
use crate::files::paths::normalised;
use crate::files::{is_infrastructure, is_named_variables_file};
use crate::terragrunt::PathKind;

#[derive(Default)]
pub(super) struct RootUsage {
    /// Each with its files and folders, but those that are modules themselves.
    modules: BTreeSet<PathBuf>,
    /// The ends of paths that could be anywhere.
    endings: BTreeSet<String>,
    /// Each folder with those of its files that have this extension.
    computed_files: BTreeSet<(PathBuf, String)>,
    /// Each with all that is in it.
    trees: BTreeSet<PathBuf>,
    /// Also the links and the submodules on the way to those count.
    pub(super) named: BTreeSet<PathBuf>,
    /// The modules that Terragrunt may take as the source.
    pub(super) sources: BTreeSet<PathBuf>,
}

/// With the links resolved, as far as it exists.
pub(super) fn resolved(path: &Path) -> PathBuf {
    let existing =
        path.ancestors().find_map(|above| Some((above.canonicalize().ok()?, path.strip_prefix(above).ok()?)));
    normalised(&existing.map_or(path.into(), |(above, rest)| above.join(rest)))
}

fn is_hidden(file: &Path, dir: &Path) -> bool {
    file.iter().skip(dir.iter().count()).any(|name| name.as_encoded_bytes().starts_with(b".") && name != LOCK_FILE)
}

impl RootUsage {
    /// `inputs` are the files and folders that it is run with.
    pub(super) fn of(root: &Path, inputs: &[PathBuf], repository: &Repository) -> Self {
        let mut usage = Self::default();
        usage.add_module(root, root, repository);
        if root.join(UNIT_FILE).exists() {
            usage.add_unit(root, repository);
        }
        for input in inputs {
            usage.add_tree(input);
            if input.to_string_lossy().contains(".tfvars") {
                let mut values = FolderReferences::default();
                values.add(input, repository);
                for path in &values.paths {
                    usage.add_tree(&root.join(path));
                }
            }
        }
        let mut followed = BTreeSet::new();
        loop {
            let held = usage.below(&repository.pointers).filter(|file| usage.holds(file, repository));
            let new: Vec<&PathBuf> = held.filter(|file| followed.insert(*file)).collect();
            if new.is_empty() {
                return usage;
            }
            for file in new {
                usage.follow(file, repository);
            }
        }
    }

    /// Takes in what a link or a chart leads to.
    fn follow(&mut self, file: &Path, repository: &Repository) {
        if let Ok(target) = fs::read_link(file) {
            let target = resolved(&file.with_file_name(target));
            // A link does not make the tool load a file of variables, unless it is loaded itself.
            if !is_named_variables_file(file) || self.named.contains(file) {
                self.named.insert(target.clone());
            }
            self.trees.insert(target);
        }
        let chart = if file.ends_with("Chart.yaml") { repository.text_of(file) } else { String::new() };
        for rest in chart.split("file://").skip(1) {
            let path = rest.split(['"', '\'', '\r', '\n', ',', '}']).next().unwrap_or_default();
            self.add_tree(&file.with_file_name(path.trim()));
        }
    }

    /// Returns the `files` that lie in one of its modules or trees. One may come twice.
    fn below<'f>(&self, files: &'f BTreeSet<PathBuf>) -> impl Iterator<Item = &'f PathBuf> {
        self.modules.iter().chain(&self.trees).flat_map(move |dir| within(files, dir))
    }

    /// All the changed files that it could cover, found without a look at the others.
    pub(super) fn candidates<'r>(&self, repository: &'r Repository) -> BTreeSet<&'r PathBuf> {
        let changed = &repository.diff.changed;
        let mut files: BTreeSet<&PathBuf> = self.below(changed).collect();
        files.extend(self.computed_files.iter().flat_map(|(folder, _)| within(changed, folder)));
        files.extend(self.named.iter().flat_map(|named| named.ancestors()).filter_map(|above| changed.get(above)));
        for start in self.endings.iter().map(|ending| backwards(ending)) {
            let from_there = repository.changed_backwards.range(start.clone()..);
            files.extend(from_there.take_while(|(path, _)| path.starts_with(&start)).map(|(_, file)| file));
        }
        files
    }

    pub(super) fn covers(&self, file: &Path, repository: &Repository) -> bool {
        let leads_to_one = self.named.range(file.to_owned()..).next().is_some_and(|named| named.starts_with(file));
        let is_loose = || {
            repository.owner(file).is_none_or(|it| !repository.modules.contains(it))
                && !is_hidden(file, &repository.top)
        };
        let has_an_ending = self.endings.iter().any(|ending| file.to_string_lossy().ends_with(ending));
        let is_computed = self.computed_files.iter().any(|(folder, extension)| {
            file.starts_with(folder) && file.to_string_lossy().ends_with(extension) && !file.ends_with(UNIT_FILE)
        });
        leads_to_one
            || is_computed
            || has_an_ending && is_loose() && !file.ends_with(UNIT_FILE)
            || self.holds(file, repository)
    }

    fn holds(&self, file: &Path, repository: &Repository) -> bool {
        let is_prose =
            |module| file.extension().is_some_and(|it| it == "md") && !repository.folder(module).names_markdown;
        let is_set_aside = repository.is_ignored(file) && (!is_infrastructure(file) || is_named_variables_file(file));
        let is_of =
            |module| self.modules.contains(module) && !is_hidden(file, module) && !is_prose(module) && !is_set_aside;
        file.ancestors().any(|above| self.trees.contains(above)) || repository.owner(file).is_some_and(is_of)
    }

    fn add_tree(&mut self, path: &Path) {
        self.named.insert(normalised(path));
        self.trees.insert(resolved(path));
    }

    fn add_module(&mut self, dir: &Path, root: &Path, repository: &Repository) {
        let mut waiting = vec![dir.to_owned()];
        while let Some(written) = waiting.pop() {
            let dir = resolved(&written);
            self.named.insert(normalised(&written));
            if !self.modules.insert(dir.clone()) {
                continue;
            }
            let folder = repository.folder(&dir);
            waiting.extend(folder.calls.values().map(|source| dir.join(source)));
            for path in &folder.paths {
                self.add_tree(&dir.join(path));
                // It may be meant from the root, but a bare `..` in a module is the module's parent.
                if path.contains(char::is_alphanumeric) {
                    self.add_tree(&root.join(path));
                }
            }
        }
    }

    fn add_unit(&mut self, dir: &Path, repository: &Repository) {
        let UnitReferences { sources, has_unknown_source, paths, computed_files, endings } =
            UnitReferences::read(dir, repository);
        (self.computed_files, self.endings) = (computed_files, endings);
        // The folders above hold every other unit too.
        let is_above = |path: &Path| dir.starts_with(path) && !repository.modules.contains(path);
        for source in sources.iter().filter(|source| !is_above(source)) {
            let resolved = resolved(source);
            let is_whole = repository.modules.contains(&resolved);
            for module in within(&repository.modules, &resolved).take(if is_whole { 1 } else { usize::MAX }) {
                self.sources.insert(module.clone());
                self.add_module(module, module, repository);
            }
            self.named.insert(source.clone());
            // It may have gone.
            self.modules.insert(resolved);
        }
        // These are not taken for sources, as a guess must not keep a root from being run itself.
        if has_unknown_source {
            for module in repository.modules.iter().filter(|it| !it.join(UNIT_FILE).exists()) {
                self.add_module(module, module, repository);
            }
        }
        for (path, reach) in paths {
            match reach {
                _ if path.is_file() => self.add_tree(&path),
                PathKind::File if repository.diff.changed.contains(&path) => drop(self.named.insert(path)),
                PathKind::FileOrFolder if repository.modules.contains(&resolved(&path)) => {
                    self.add_module(&path, dir, repository)
                }
                PathKind::FileOrFolder if !is_above(&path) && !path.join(UNIT_FILE).exists() => self.add_tree(&path),
                PathKind::File | PathKind::FileOrFolder => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Boundary;
    use crate::repository::Base;

    #[tokio::test]
    async fn a_root_is_compared_with_no_other_root_s_changes() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for arguments in [&["init", "-qb", "main"][..], &["commit", "-qm", "empty", "--allow-empty"]] {
            let mut git = std::process::Command::new("git");
            git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments);
            assert!(git.current_dir(&top).status().unwrap().success());
        }
        for number in 0..50 {
            fs::create_dir(top.join(format!("r{number}"))).unwrap();
            fs::write(top.join(format!("r{number}/main.tf")), "").unwrap();
        }
        let mut boundary = Boundary::default();
        boundary.add(&top);
        let repository = Repository::read(&Base::find(&top, "main").await.unwrap(), &[], &boundary).await.unwrap();
        let candidates = RootUsage::of(&top.join("r1"), &[], &repository).candidates(&repository);
        assert_eq!(candidates, [&top.join("r1/main.tf")].into());
    }
}
