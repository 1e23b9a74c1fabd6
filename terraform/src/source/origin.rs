//! One view of files, whether they are on disk, in a commit or in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::git::Commit;
use crate::error::{FolderError, unreadable};

/// Everything but directories, by absolute path.
pub(crate) type Entries = BTreeMap<PathBuf, FileEntry>;

pub(crate) enum FileOrigin {
    Disk,
    /// What is outside the repository comes from the disk.
    Git {
        commit: Commit,
        entries: Entries,
    },
    Memory(Entries),
    /// The disk, with these files in the place of its own or beside them.
    Patched(Entries),
    /// One folder has these entries, and all else is as in another origin.
    Overlay {
        dir: PathBuf,
        entries: Entries,
        rest: Box<FileOrigin>,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum FileEntry {
    Dir,
    Link(PathBuf),
    File {
        bytes: u64,
        mode: u32,
        content: Content,
    },
    /// Not in the commit, and taken from the working tree: a submodule, or untracked variables.
    Borrowed,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    OnDisk(PathBuf),
    Blob(String),
    Text(String),
}

impl FileOrigin {
    /// What is at `path`, whose parent holds no links. Sockets and devices count as nothing.
    pub(crate) fn entry(&self, path: &Path) -> Result<Option<FileEntry>, FolderError> {
        let Some(entries) = self.listing(path) else {
            let patched = self.patch().and_then(|files| files.get(path)).cloned();
            return if patched.is_some() { Ok(patched) } else { on_disk(path).map_err(unreadable(path)) };
        };
        Ok(entries.get(path).cloned().or_else(|| below(entries, path).next().map(|_| FileEntry::Dir)))
    }

    pub(crate) fn children(&self, dir: &Path) -> Result<BTreeSet<PathBuf>, FolderError> {
        match self.listing(dir) {
            Some(entries) => Ok(below(entries, dir).filter_map(|rest| Some(dir.join(rest.iter().next()?))).collect()),
            None => {
                let added = self.patch().into_iter().flat_map(Entries::keys).filter(|path| path.parent() == Some(dir));
                let children = fs::read_dir(dir).map_err(unreadable(dir))?.map(|child| Ok(child?.path()));
                children.chain(added.cloned().map(Ok)).collect::<io::Result<_>>().map_err(unreadable(dir))
            }
        }
    }

    fn patch(&self) -> Option<&Entries> {
        match self {
            Self::Patched(files) => Some(files),
            Self::Overlay { rest, .. } => rest.patch(),
            Self::Disk | Self::Git { .. } | Self::Memory(_) => None,
        }
    }

    /// Whether `path` is in the repository, and yet comes from the working tree.
    pub(crate) fn borrows(&self, path: &Path) -> bool {
        match self {
            Self::Git { entries, .. } => matches!(entries.get(path), Some(FileEntry::Borrowed)),
            Self::Overlay { rest, .. } => rest.borrows(path),
            Self::Disk | Self::Memory(_) | Self::Patched(_) => false,
        }
    }

    pub(crate) fn commit(&self) -> Option<&Commit> {
        match self {
            Self::Git { commit, .. } => Some(commit),
            Self::Overlay { rest, .. } => rest.commit(),
            Self::Disk | Self::Memory(_) | Self::Patched(_) => None,
        }
    }

    /// The entries that decide what is at `path`, unless the disk does.
    fn listing(&self, path: &Path) -> Option<&Entries> {
        match self {
            Self::Disk | Self::Patched(_) => None,
            Self::Git { commit, entries } => {
                (path.starts_with(&commit.top) && !path.ancestors().any(|above| self.borrows(above))).then_some(entries)
            }
            Self::Memory(entries) => Some(entries),
            Self::Overlay { dir, entries, .. } if path.starts_with(dir) => Some(entries),
            Self::Overlay { rest, .. } => rest.listing(path),
        }
    }
}

fn below<'a>(entries: &'a Entries, dir: &'a Path) -> impl Iterator<Item = &'a Path> {
    entries.range(dir.to_owned()..).map_while(move |(path, _)| path.strip_prefix(dir).ok())
}

pub(crate) fn on_disk(path: &Path) -> io::Result<Option<FileEntry>> {
    use io::ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound};
    let file = match fs::symlink_metadata(path) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | InvalidFilename | InvalidInput) => {
            return Ok(None);
        }
        other => other?,
    };
    Ok(if file.is_symlink() {
        Some(FileEntry::Link(fs::read_link(path)?))
    } else if file.is_dir() {
        Some(FileEntry::Dir)
    } else {
        file.is_file().then(|| FileEntry::File {
            bytes: file.len(),
            mode: file.permissions().mode(),
            content: Content::OnDisk(path.into()),
        })
    })
}
