//! What git says of a working tree: its files, and those that differ from a commit's.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use crate::sandbox::{
    Error,
    git::{Commit, path, records},
    mirror::is_left_out,
    syntax::Document,
};

/// The commit that a working tree is compared with.
pub struct Base(Commit);

/// All paths are absolute.
pub(super) struct Diff {
    pub(super) files: BTreeSet<PathBuf>,
    /// Also those that have gone.
    pub(super) changed: BTreeSet<PathBuf>,
    /// The old path, by the new one.
    pub(super) renamed: BTreeMap<PathBuf, PathBuf>,
}

impl Base {
    /// Where the working tree around `dir` has branched off from `reference`. In a clone that is too shallow to
    /// tell, it is `reference` itself.
    pub async fn find(dir: &Path, reference: &str) -> Result<Self, Error> {
        let mut commit = Commit::find(dir, reference).await?;
        if let Ok(base) = commit.git(&["merge-base", &commit.id, "HEAD"], "").await {
            commit.id = String::from_utf8_lossy(&base).trim().to_owned();
        }
        Ok(Self(commit))
    }

    /// The root of the working tree.
    pub fn top(&self) -> &Path {
        &self.0.top
    }

    /// The commit's id.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// `ignored` are git's patterns, from the top.
    pub(super) async fn diff(&self, ignored: &[String]) -> Result<Diff, Error> {
        let patterns: Vec<String> = ignored.iter().map(|pattern| format!(":(exclude){pattern}")).collect();
        let git = async |words: &[&str]| {
            let words = words.iter().copied().chain(["-z", "--", "."]).chain(patterns.iter().map(String::as_str));
            self.0.git(&words.collect::<Vec<_>>(), "").await
        };
        let counts =
            |file: &&[u8]| !path(file).ancestors().any(is_left_out) && !is_a_schedule(&self.top().join(path(file)));
        let absolute = |file: &[u8]| self.top().join(path(file)).components().collect::<PathBuf>();
        let list = |output: Vec<u8>| records(&output).filter(counts).map(absolute).collect::<BTreeSet<_>>();

        let mut changed = list(git(&["ls-files", "--others", "--exclude-standard"]).await?);
        let mut files = list(git(&["ls-files"]).await?);
        files.extend(changed.iter().cloned());
        files.retain(|file| file.symlink_metadata().is_ok());

        let statuses = git(&["diff", self.id(), "--name-status", "--find-renames", "--no-ext-diff"]).await?;
        let (mut words, mut renamed) = (records(&statuses), BTreeMap::new());
        while let Some(status) = words.next() {
            let names = words.by_ref().take(if matches!(status, [b'R' | b'C', ..]) { 2 } else { 1 });
            let names: Vec<PathBuf> = names.filter(counts).map(absolute).collect();
            if let [old, new] = &names[..] {
                renamed.insert(new.clone(), old.clone());
            }
            changed.extend(names);
        }
        Ok(Diff { files, changed, renamed })
    }
}

/// Those of OpenTofu's runs are named like its configuration files, none of which has a `format`.
fn is_a_schedule(file: &Path) -> bool {
    file.to_string_lossy().ends_with(".tofu.json")
        && Document::read(file, file).is_ok_and(|it| it.outline.items.iter().any(|item| item.name == "format"))
}
