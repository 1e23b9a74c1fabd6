//! Which roots a review runs, and with what.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use applyrace_reports::{Engine, Skipped};
use applyrace_scenarios::ReviewSettings;
use applyrace_scenarios::format::ChangeKeys;
use applyrace_terraform::repository::{Repository, is_infrastructure, is_named_variables_file};

pub(super) struct Root {
    /// Its path in the repository, unless the settings give it another.
    pub(super) name: String,
    pub(super) dir: PathBuf,
    pub(super) keys: ChangeKeys,
    /// The files that differ, of those that it uses.
    pub(super) changes: Vec<PathBuf>,
    /// Why its run may not show the change.
    pub(super) doubt: Option<String>,
}

pub(super) fn name(path: &Path, top: &Path) -> String {
    let within = path.strip_prefix(top).unwrap_or(path);
    if within.as_os_str().is_empty() { ".".to_owned() } else { within.to_string_lossy().into_owned() }
}

fn inputs(keys: &ChangeKeys) -> Vec<PathBuf> {
    ChangeKeys { after: None, ..keys.clone() }.paths_mut().map(|path| path.clone()).collect()
}

/// Every root, by name. `out` is the report's folder, which is no change.
pub(super) fn all(repository: &Repository, settings: &ReviewSettings, top: &Path, out: &Path) -> Vec<Root> {
    let listed: BTreeSet<&PathBuf> = settings.roots.values().flat_map(|keys| &keys.after).collect();
    let mut entries: BTreeMap<String, ChangeKeys> = settings.roots.clone().into_iter().collect();
    for dir in repository.roots().into_iter().filter(|dir| !listed.contains(dir)) {
        entries.entry(name(&dir, top)).or_insert(ChangeKeys { after: Some(dir), ..settings.defaults.clone() });
    }
    let root = |(name, keys): (String, ChangeKeys)| {
        let (dir, inputs) = (keys.after.clone().unwrap_or_default(), inputs(&keys));
        let mut changes = repository.changes_of(&dir, &inputs);
        let is_loaded = |file: &Path| !is_named_variables_file(file) || repository.names(&dir, &inputs, file);
        // Such a file is another entry's.
        let is_listed = |file: &Path| settings.roots.values().any(|keys| keys.var_files.iter().any(|it| it == file));
        let is_ours =
            |file: &Path| file.starts_with(out) && !dir.starts_with(out) || file.ends_with(ReviewSettings::FILE);
        changes.retain(|file| !is_ours(file) && (is_loaded(file) || !is_listed(file) && file.exists()));
        let doubt = changes.iter().find_map(|file| match self::name(file, top) {
            shown if !is_loaded(file) => Some(format!(
                "{shown} has changed, and is not loaded; list it under `varFiles` or `ignore` in {}",
                ReviewSettings::FILE
            )),
            shown if file.is_dir() && !file.is_symlink() => Some(format!(
                "the submodule {shown} has changed, and its earlier files cannot be had; race two checkouts with `change --before`"
            )),
            _ => None,
        });
        Root { name, dir, keys, changes, doubt }
    };
    entries.into_iter().map(root).collect()
}

/// The changes to Terraform's files that no root takes in.
pub(super) fn unreviewed(repository: &Repository, roots: &[Root], top: &Path) -> Vec<Skipped> {
    let used: BTreeSet<&PathBuf> = roots.iter().flat_map(|root| &root.changes).collect();
    let moved: Vec<PathBuf> = roots.iter().filter_map(|root| repository.moved_from(&root.dir)).collect();
    let mut reasons = BTreeMap::new();
    for file in repository
        .changed()
        .iter()
        .filter(|file| is_infrastructure(file) && !used.contains(file) && !repository.is_ignored(file))
    {
        let dir = file.parent().unwrap_or(top);
        let (path, reason) = match file.exists() {
            _ if moved.iter().any(|moved| dir.starts_with(moved)) => continue,
            false if is_named_variables_file(file) => continue,
            false => {
                (dir, "it has gone, so no apply follows. If it was a root, race its destroy with `change --destroy`")
            }
            true if is_named_variables_file(file) => {
                (&**file, "no root loads it. List it under a root's `varFiles` in .applyrace.yaml")
            }
            true => (dir, "no root uses it. If it is one, list it under `roots` in .applyrace.yaml"),
        };
        reasons.insert(name(path, top), reason);
    }
    let skipped = |(scenario, reason): (String, &str)| Skipped {
        scenario,
        strategy: "apply".to_owned(),
        engine: Engine::Tofu,
        reason: reason.to_owned(),
    };
    reasons.into_iter().map(skipped).collect()
}
