//! The links that a download has brought. applyrace reads the sandbox's files with no sandbox of its own, so none of
//! them may lead out.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::error::{FolderError, unreadable, unwritable};

/// Makes each link under `dir` an absolute one, so that it keeps its target if it is moved. One that leaves `root` is
/// made to lead nowhere, so that reading it fails.
pub(super) fn keep_within(dir: &Path, root: &Path) -> Result<(), FolderError> {
    let mut links = Vec::new();
    for entry in walkdir::WalkDir::new(dir).min_depth(1) {
        let entry = entry.map_err(|cause| unreadable(dir)(cause.into()))?;
        if entry.path_is_symlink() {
            let target = entry.path().canonicalize().ok().filter(|target| target.starts_with(root));
            links.push((entry.into_path(), target.unwrap_or_else(|| root.join("nowhere"))));
        }
    }
    for (link, target) in &links {
        relink(link, target)?;
    }
    Ok(())
}

pub(super) fn relink(link: &Path, target: &Path) -> Result<(), FolderError> {
    fs::remove_file(link).and_then(|()| symlink(target, link)).map_err(unwritable(link))
}
