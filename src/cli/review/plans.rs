//! Which root each real plan of `--plan` is for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use applyrace_model::did_you_mean;

use super::roots::Root;
use crate::cli::exit::CliFailure;

/// One `--plan`.
struct GivenPlan {
    root: Option<String>,
    file: PathBuf,
}

impl GivenPlan {
    /// Reads `FILE` or `ROOT=FILE`. The name of a file may have `=` in it too.
    fn new(text: &str) -> Self {
        let (root, file) = match text.split_once('=') {
            Some((root, file)) if !Path::new(text).exists() => (Some(root.to_owned()), file),
            _ => (None, text),
        };
        Self { root, file: std::path::absolute(file).unwrap_or_else(|_| file.into()) }
    }

    /// `folders` are those that the review is limited to.
    fn root<'r>(&self, roots: &'r [Root], folders: &[PathBuf]) -> Result<&'r str, CliFailure> {
        let names = |is_wanted: &dyn Fn(&Root) -> bool| {
            Vec::from_iter(roots.iter().filter(|it| is_wanted(it)).map(|it| &*it.name).collect::<BTreeSet<_>>())
        };
        if let Some(name) = &self.root {
            let path = Path::new(name.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(name));
            return names(&|root| Path::new(&root.name) == path).pop().ok_or_else(|| {
                let help = did_you_mean(name, roots.iter().map(|root| &*root.name));
                CliFailure::input(format!("--plan: the review has no root `{name}`"), help)
            });
        }
        let named = names(&|root| matches!(folders, [only] if *only == root.dir));
        let candidates = [named, names(&|root| !root.changes.is_empty()), names(&|_| true)];
        let first = candidates.iter().find(|names| !names.is_empty());
        first.filter(|names| names.len() == 1).map(|names| names[0]).ok_or_else(|| {
            let cause = format!("--plan: it is not clear which root {} is a plan of", self.file.display());
            CliFailure::input(
                cause,
                "write it as --plan ROOT=FILE, with the root's path from the top of the repository",
            )
        })
    }
}

/// The file of each root that has one, by the root's name.
pub(super) fn by_root(
    flags: &[String],
    roots: &[Root],
    folders: &[PathBuf],
    top: &Path,
) -> Result<BTreeMap<String, PathBuf>, CliFailure> {
    let mut files = BTreeMap::new();
    for plan in flags.iter().map(|text| GivenPlan::new(text)) {
        let root = plan.root(roots, folders)?;
        // A file in the repository is the pull request's, and may be a link to the plan of any other.
        if super::is_in(&plan.file, top) && plan.file.canonicalize().is_ok_and(|real| !real.starts_with(top)) {
            let cause = format!("--plan: {} is a link that leads out of the repository", plan.file.display());
            return Err(CliFailure::input(cause, "name the file itself"));
        }
        applyrace_terraform::RealPlan::read(&plan.file)?;
        if files.insert(root.to_owned(), plan.file.clone()).is_some() {
            let help = "give each environment an entry of its own under `roots` in .applyrace.yaml, and name that";
            return Err(CliFailure::input(format!("--plan: there are two plans for {root}"), help));
        }
    }
    Ok(files)
}
