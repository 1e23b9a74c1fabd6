//! What git says of a working tree: its files, and those that differ from a commit's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::error::FolderError;
use crate::files::names::is_left_out;
use crate::files::{Boundary, is_infrastructure};
use crate::hcl::HclDocument;
use crate::source::git::{Commit, path, records};

/// The commit that a working tree is compared with.
pub struct Base(pub(super) Commit);

/// All paths are absolute.
pub(super) struct Diff {
    pub(super) files: BTreeSet<PathBuf>,
    /// Also those that have gone.
    pub(super) changed: BTreeSet<PathBuf>,
    /// The old path, by the new one.
    pub(super) renamed: BTreeMap<PathBuf, PathBuf>,
    /// What the commit has for each of the changed Terraform files that it has, and for each link among them, its
    /// target.
    pub(super) earlier_texts: BTreeMap<PathBuf, String>,
    /// The changed files that are committed within a `.terraform` folder, where the tool would take them for its own.
    pub(super) in_caches: BTreeSet<PathBuf>,
}

impl Base {
    /// Where the working tree around `dir` has branched off from `reference`. If the two have nothing in common, it is
    /// `reference` itself.
    pub async fn find(dir: &Path, reference: &str) -> Result<Self, FolderError> {
        let mut commit = Commit::find(dir, reference).await?;
        if let Ok(base) = commit.git(&["merge-base", &commit.id, "HEAD"], "").await {
            commit.id = String::from_utf8_lossy(&base).trim().to_owned();
        } else if commit.git(&["rev-parse", "--is-shallow-repository"], "").await?.starts_with(b"true") {
            return Err(FolderError::Shallow { reference: reference.to_owned() });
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

    pub(super) async fn diff(&self, boundary: &Boundary) -> Result<Diff, FolderError> {
        let settings = self.0.without_filters().await?;
        let git = async |words: &[&str]| {
            let words = settings.iter().map(String::as_str).chain(words.iter().copied()).chain(["-z", "--"]);
            self.0.git(&words.collect::<Vec<_>>(), "").await
        };
        let absolute = |file: &[u8]| self.top().join(path(file)).components().collect::<PathBuf>();
        let counts =
            |file: &&[u8]| !path(file).ancestors().any(is_left_out) && !is_a_schedule(&absolute(file), boundary);
        let list = |output: Vec<u8>| records(&output).filter(counts).map(absolute).collect::<BTreeSet<_>>();

        let mut changed = list(git(&["ls-files", "--others", "--exclude-standard"]).await?);
        let mut files = list(git(&["ls-files"]).await?);
        files.extend(changed.iter().cloned());
        files.retain(|file| file.symlink_metadata().is_ok());

        // A commit's `.gitmodules` could otherwise tell git to overlook a submodule.
        let options = ["--raw", "--no-abbrev", "--find-renames", "--no-ext-diff", "--ignore-submodules=untracked"];
        let statuses = git(&[&["diff", self.id()], &options[..]].concat()).await?;
        let (mut words, mut renamed, mut in_caches) = (records(&statuses), BTreeMap::new(), BTreeSet::new());
        let (mut earlier_files, mut earlier_ids) = (Vec::new(), Vec::new());
        while let Some(facts) = words.next().map(String::from_utf8_lossy) {
            let [old_mode, _, old_id, _, status] = facts.split(' ').collect::<Vec<_>>()[..] else { continue };
            let names: Vec<&[u8]> = words.by_ref().take(if status.starts_with(['R', 'C']) { 2 } else { 1 }).collect();
            if let Some(file) = names.last()
                && status != "D"
                && path(file).iter().any(|part| part == ".terraform")
            {
                in_caches.insert(absolute(file));
            }
            let names: Vec<PathBuf> = names.into_iter().filter(counts).map(absolute).collect();
            if let [old, new] = &names[..] {
                renamed.insert(new.clone(), old.clone());
            }
            if let Some(old) = names.first()
                && is_infrastructure(old)
                && old_mode.starts_with(":1")
                && old_mode != ":160000"
            {
                earlier_files.push(old.clone());
                earlier_ids.push(old_id.to_owned());
            }
            changed.extend(names);
        }
        // A clone that lacks one of them is reported for the root that needs it.
        let mut texts = self.0.blobs(&earlier_ids).await.unwrap_or_default().into_iter();
        let mut earlier_texts = BTreeMap::new();
        for file in earlier_files {
            earlier_texts.insert(file, String::from_utf8_lossy(&texts.next().unwrap_or_default()).into_owned());
        }
        Ok(Diff { files, changed, renamed, earlier_texts, in_caches })
    }
}

/// Whether a file is a saved schedule. Those of OpenTofu's runs are named like its configuration files, none of which
/// has a `format`.
fn is_a_schedule(file: &Path, boundary: &Boundary) -> bool {
    file.to_string_lossy().ends_with(".tofu.json")
        && boundary.admits(file)
        && HclDocument::read(file, file).is_ok_and(|it| it.outline.items.iter().any(|item| item.name == "format"))
}
