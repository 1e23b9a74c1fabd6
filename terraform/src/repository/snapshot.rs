//! Files as the base commit has them.

use std::path::{Path, PathBuf};

use super::Base;
use crate::error::FolderError;
use crate::files::Boundary;
use crate::source::mirror::FileMirror;
use crate::source::origin::FileOrigin;

/// Copies files out of the commit, each to its own absolute path under one folder, so that they still find each other.
pub struct Snapshot(FileMirror);

impl Snapshot {
    /// `folder` is absolute, and exists.
    pub async fn new(base: &Base, folder: &Path, boundary: &Boundary) -> Result<Self, FolderError> {
        let origin = FileOrigin::Git { entries: base.0.entries().await?, commit: base.0.clone() };
        Ok(Self(FileMirror::new(folder, origin, boundary.clone())))
    }

    /// The copy of a file or a folder, if the commit has it. `path` is the original's, or a copy's.
    pub async fn copy(&mut self, path: &Path) -> Result<Option<PathBuf>, FolderError> {
        let original = self.0.original_of(path).unwrap_or_else(|| path.to_owned());
        let resolved = self.0.include(&original).await?;
        Ok(Some(self.0.copy_of(&resolved)).filter(|copy| copy.exists()))
    }
}
