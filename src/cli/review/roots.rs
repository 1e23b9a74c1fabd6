//! Which roots a review runs, and with what.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use applyrace_model::{InconclusiveReason, MissingSetting, ReasonKind};
use applyrace_reports::{Engine, Skipped};
use applyrace_scenarios::format::ChangeKeys;
use applyrace_scenarios::{ReviewSettings, files_named_by};
use applyrace_terraform::files::{is_infrastructure, is_named_variables_file};
use applyrace_terraform::repository::{Applier, Changes, Repository, find_roots};

use super::runs::ReviewRequest;

pub(super) const OF_THE_BASE: &str = " (under the base's settings)";

/// Whose settings a root has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Whose {
    /// The settings of the working tree.
    Own,
    Base,
    /// The settings have changed, but not for this root.
    Both,
}

pub(super) struct Root {
    /// Its path in the repository, unless the settings give it another.
    pub(super) name: String,
    pub(super) whose: Whose,
    pub(super) dir: PathBuf,
    pub(super) keys: ChangeKeys,
    /// The files that differ, of those that it uses.
    pub(super) changes: Vec<PathBuf>,
    /// The changed variable files outside its folder that it may be applied with.
    pub(super) environment_files: Vec<PathBuf>,
    /// Why its run may not show the change.
    pub(super) doubt: Option<InconclusiveReason>,
}

pub(super) fn name(path: &Path, top: &Path) -> String {
    let within = path.strip_prefix(top).unwrap_or(path);
    if within.as_os_str().is_empty() { ".".to_owned() } else { within.to_string_lossy().into_owned() }
}

/// The name of a row while it stands for the base's settings alone.
fn of_the_base(name: &str) -> String {
    format!("{name}{OF_THE_BASE}")
}

impl Root {
    /// What its row is called until the rows of both settings are made one.
    pub(super) fn row_name(&self) -> String {
        if self.whose == Whose::Base { of_the_base(&self.name) } else { self.name.clone() }
    }
}

/// Every root, by name.
pub(super) fn all(
    repository: &Repository,
    settings: &ReviewSettings,
    whose: Whose,
    request: &ReviewRequest<'_>,
) -> Vec<Root> {
    let (top, out) = (request.base.top(), request.out);
    let listed: BTreeSet<&PathBuf> = settings.roots.values().flat_map(|keys| &keys.after).collect();
    let mut entries: BTreeMap<String, ChangeKeys> = settings.roots.clone().into_iter().collect();
    for dir in find_roots(repository).into_iter().filter(|dir| !listed.contains(dir)) {
        entries.entry(name(&dir, top)).or_insert(ChangeKeys { after: Some(dir), ..settings.defaults.clone() });
    }
    // Such a file is one entry's, and no other's.
    let listed_files: BTreeSet<&PathBuf> = settings.roots.values().flat_map(|keys| &keys.var_files).collect();
    let root = |(name, keys): (String, ChangeKeys)| {
        let dir = keys.after.clone().unwrap_or_default();
        let mut inputs = ChangeKeys { after: None, ..keys.clone() }.paths();
        inputs.extend(keys.with.iter().flat_map(|file| files_named_by(file)));
        let Changes { files: mut changes, named, in_its_cache } = repository.changes_of(&dir, &inputs);
        let is_loaded = |file: &PathBuf| !is_named_variables_file(file) || named.contains(file);
        let is_ours = |file: &Path| {
            file.starts_with(out) && !dir.starts_with(out) && !is_infrastructure(file)
                || ReviewSettings::FILES.iter().any(|name| file.ends_with(name))
        };
        let may_be_its = |file: &PathBuf| request.var_files.is_empty() && !listed_files.contains(file) && file.exists();
        changes.retain(|file| !is_ours(file) && (is_loaded(file) || may_be_its(file)));
        let mut environments =
            if keys.var_files.is_empty() { repository.may_be_applied_with(&dir) } else { BTreeSet::new() };
        environments.retain(|file| !is_loaded(file));
        let is_elsewhere = |file: &&PathBuf| {
            changes.binary_search(file).is_err() && !listed_files.contains(file) && !repository.is_ignored(file)
        };
        let environment_files: Vec<PathBuf> = environments.iter().filter(is_elsewhere).cloned().collect();
        let mut doubts = Vec::new();
        for file in &changes {
            let shown = self::name(file, top);
            if !is_loaded(file) && !environments.contains(file) {
                doubts.push(
                    ReasonKind::FileNotLoaded
                        .because(format!(
                            "{shown} has changed, and is not loaded; list it under `varFiles` or `ignore` in {}",
                            ReviewSettings::FILES[0]
                        ))
                        .settled_by([MissingSetting::VarFile(shown)]),
                );
            } else if file.is_dir() && !file.is_symlink() {
                doubts.push(ReasonKind::FilesUnavailable.because(format!("the submodule {shown} has changed, and its earlier files cannot be had; race two checkouts with `change --before`")));
            }
        }
        if let Some(earlier) = repository.moved_from(&dir) {
            doubts.push(ReasonKind::StateMoves.because(format!("it has moved from {}, and was raced as if its state moves with it; check that the plan in its new place does not create everything anew", self::name(&earlier, top))));
        }
        match repository.new_way_of_applying(&dir, &changes).map(|(file, applier)| (self::name(file, top), applier)) {
            Some((file, Applier::Tofu)) if keys.engine.or(request.engine).is_none() => doubts.push(ReasonKind::UnknownTool.because(format!(
                "{file} is new, and only OpenTofu reads it; say which tool applies the root with --engine"
            )).settled_by([MissingSetting::Engine])),
            Some((file, Applier::Terragrunt)) => doubts.push(ReasonKind::UnknownTool.because(format!(
                "{file} is new, and the root was raced as if Terragrunt applies it from now on, with the same state; merge that by itself"
            ))),
            _ => {}
        }
        if let Some(file) = in_its_cache {
            doubts.push(ReasonKind::FilesUnavailable.because(format!(
                "{} is committed, and can stand in for a module on both sides; take `.terraform` out of git",
                self::name(&file, top)
            )));
            changes.push(file);
        }
        changes.extend(environment_files.iter().cloned());
        let doubt = InconclusiveReason::all_of(&doubts);
        Root { name, whose, dir, keys, changes, environment_files, doubt }
    };
    entries.into_iter().map(root).collect()
}

/// The changes to Terraform's files that no root takes in.
#[derive(Default)]
pub(super) struct Unreviewed {
    /// No apply follows from these.
    pub(super) gone: Vec<Skipped>,
    /// Something that the repository does not show may apply these.
    pub(super) unused: Vec<Skipped>,
}

impl Unreviewed {
    pub(super) fn add_those_of_the_base(&mut self, other: Self) {
        let known: BTreeSet<String> = self.gone.iter().chain(&self.unused).map(|it| it.scenario.clone()).collect();
        let is_new = |skipped: &Skipped| !known.contains(&skipped.scenario);
        self.gone.extend(other.gone.into_iter().filter(is_new));
        for skipped in other.unused.into_iter().filter(is_new) {
            self.unused.push(Skipped { scenario: of_the_base(&skipped.scenario), ..skipped });
        }
    }
}

/// Why there is no verdict on a changed file or folder that no root uses.
pub(super) fn why_unused(Skipped { scenario, reason, .. }: &Skipped) -> InconclusiveReason {
    let path = scenario.trim_end_matches(OF_THE_BASE).to_owned();
    let is_a_file = is_named_variables_file(Path::new(&path));
    let setting = if is_a_file { MissingSetting::RootOfVarFile(path) } else { MissingSetting::UseOfFolder(path) };
    ReasonKind::FileNotLoaded.because(reason).settled_by([setting])
}

pub(super) fn unreviewed(repository: &Repository, roots: &[Root], request: &ReviewRequest<'_>) -> Unreviewed {
    let top = request.base.top();
    let used: BTreeSet<&PathBuf> = roots.iter().flat_map(|root| &root.changes).collect();
    let moved: BTreeSet<PathBuf> = roots.iter().filter_map(|root| repository.moved_from(&root.dir)).collect();
    let mut reasons = BTreeMap::new();
    for file in repository
        .changed()
        .iter()
        .filter(|file| is_infrastructure(file) && !used.contains(file) && !repository.is_ignored(file))
    {
        let dir = file.parent().unwrap_or(top);
        // A folder that has become a link is still applied, with whatever that leads to.
        let exists = file.exists() || dir.ancestors().take_while(|above| *above != top).any(Path::is_symlink);
        let (path, reason) = match exists {
            _ if dir.ancestors().any(|above| moved.contains(above)) => continue,
            _ if is_named_variables_file(file) && !(file.exists() && request.var_files.is_empty()) => continue,
            false => {
                (dir, "it has gone, so no apply follows. If it was a root, race its destroy with `change --destroy`")
            }
            true if is_named_variables_file(file) => {
                (&**file, "no root loads it. List it under a root's `varFiles` in .applyrace.yaml")
            }
            true => (
                dir,
                "no root uses it. If it is one, list it under `roots` in .applyrace.yaml, and if nothing applies it, under `ignore`",
            ),
        };
        let known: &mut (&str, bool) = reasons.entry(name(path, top)).or_default();
        if !known.1 {
            *known = (reason, exists);
        }
    }
    let mut unreviewed = Unreviewed::default();
    for (scenario, (reason, exists)) in reasons {
        let list = if exists { &mut unreviewed.unused } else { &mut unreviewed.gone };
        list.push(Skipped { scenario, strategy: "apply".to_owned(), engine: Engine::Tofu, reason: reason.to_owned() });
    }
    unreviewed
}
