//! Copying parts of a file system, each to its own absolute path under one directory.
//!
//! Relative paths keep their meaning there. Links are made anew and lead to copies, so nothing
//! written in the mirror lands outside it. No file outside the boundary is copied, so a link to one leads nowhere.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use applyrace_model::Caveat;

use super::origin::{Content, Entries, FileEntry, FileOrigin};
use crate::error::{FolderError, unreadable, unwritable};
use crate::files::names::{LOCK_FILE, is_configuration, is_left_out, is_variables_file};
use crate::files::paths::normalised;
use crate::files::{Boundary, path_from};

const MAX_ENTRIES: usize = 50_000;
const MAX_BYTES: u64 = 512 << 20;
const MAX_LINK_DEPTH: usize = 40;

pub(crate) struct FileMirror {
    root: PathBuf,
    origin: FileOrigin,
    boundary: Boundary,
    withheld: BTreeSet<Withheld>,
    /// Everything that is copied or waits to be.
    known: BTreeSet<PathBuf>,
    waiting: BTreeMap<PathBuf, FileEntry>,
    walked: BTreeSet<PathBuf>,
    bytes: u64,
}

impl FileMirror {
    pub(crate) fn new(root: &Path, origin: FileOrigin, boundary: Boundary) -> Self {
        let (withheld, known, waiting, walked) = Default::default();
        Self { root: root.into(), origin, boundary, withheld, known, waiting, walked, bytes: 0 }
    }

    /// An empty one at `root`, in which `dir` has these entries and all else is as in this one.
    pub(crate) fn overlaid(self, root: &Path, dir: PathBuf, entries: Entries) -> Self {
        let origin = FileOrigin::Overlay { dir, entries, rest: self.origin.into() };
        Self { withheld: self.withheld, ..Self::new(root, origin, self.boundary) }
    }

    /// What was asked for, and lies outside the boundary.
    pub(crate) fn withheld(&self) -> &BTreeSet<Withheld> {
        &self.withheld
    }

    /// Whether what is at `path`, which holds no link, may be copied.
    pub(crate) fn may_copy(&self, path: &Path) -> bool {
        self.boundary.holds(path)
    }

    pub(crate) fn origin(&self) -> &FileOrigin {
        &self.origin
    }

    /// Every file and link that has been copied.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.known.iter().filter(|path| self.copy_of(path).is_file())
    }

    /// Where the copy of the absolute path `original` is. It is in the mirror, however far that climbs.
    pub(crate) fn copy_of(&self, original: &Path) -> PathBuf {
        let original = normalised(&Path::new("/").join(original));
        self.root.join(original.strip_prefix("/").unwrap_or(&original))
    }

    /// The path that `copy` stands for, if it is in the mirror.
    pub(crate) fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        Some(Path::new("/").join(copy.strip_prefix(&self.root).ok()?))
    }

    /// One for each thing that was taken from the working tree for want of it in the commit.
    pub(crate) fn caveats(&self) -> impl Iterator<Item = Caveat> {
        let borrowed = self.known.iter().filter(|path| self.origin.borrows(path) && !path.ends_with(LOCK_FILE));
        borrowed.map(|path| Caveat::NotInCommit(path.clone()))
    }

    /// Like [`Self::include`], for a folder that is read from the disk whatever the origin.
    pub(crate) async fn include_from_disk(&mut self, path: &Path) -> Result<PathBuf, FolderError> {
        let origin = std::mem::replace(&mut self.origin, FileOrigin::Disk);
        let included = self.include(path).await;
        self.origin = origin;
        included
    }

    /// Copies whatever is at the absolute `path`, and returns that path with its links resolved.
    /// The limits are checked before anything is written.
    pub(crate) async fn include(&mut self, path: &Path) -> Result<PathBuf, FolderError> {
        let resolved = self.resolve(path, 0)?;
        let mut unwalked = vec![(normalised(path), resolved.clone())];
        while let Some((named_as, next)) = unwalked.pop() {
            if !self.may_copy(&next) {
                self.withhold(named_as, next, &resolved);
            } else if self.walked.insert(next.clone()) && matches!(self.origin.entry(&next)?, Some(FileEntry::Dir)) {
                for child in self.origin.children(&next)?.into_iter().filter(|child| !is_left_out(child)) {
                    unwalked.push((child.clone(), self.step(child, 0)?));
                }
            }
            self.check_limits(&resolved)?;
        }
        self.write().await?;
        Ok(resolved)
    }

    /// Takes note of `target`, if it is there. `asked_for` is what is being copied.
    fn withhold(&mut self, named_as: PathBuf, target: PathBuf, asked_for: &Path) {
        // Such folders as `.venv` are full of links that no configuration reads.
        let within = named_as.strip_prefix(asked_for).unwrap_or(Path::new(""));
        let is_hidden = within.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        if let (false, Ok(facts)) = (is_hidden, fs::symlink_metadata(&target)) {
            self.withheld.insert(Withheld { named_as, target, is_a_folder: facts.is_dir() });
        }
    }

    /// Whether the folder at `dir`, which holds no link on its way, has at most so many entries and bytes.
    pub(crate) fn is_within(&self, dir: &Path, mut entries: usize, mut bytes: u64) -> bool {
        let mut waiting = vec![dir.to_owned()];
        while let Some(path) = waiting.pop() {
            let size = match self.origin.entry(&path) {
                Ok(Some(FileEntry::File { bytes, .. })) => bytes,
                Ok(Some(FileEntry::Dir)) => {
                    let Ok(children) = self.origin.children(&path) else { return false };
                    waiting.extend(children.into_iter().filter(|child| !is_left_out(child)));
                    0
                }
                // It could lead to anything.
                Ok(Some(FileEntry::Link(target))) if !normalised(&path.with_file_name(&target)).starts_with(dir) => {
                    return false;
                }
                Ok(_) => 0,
                Err(_) => return false,
            };
            let Some(left) = entries.checked_sub(1).zip(bytes.checked_sub(size)) else { return false };
            (entries, bytes) = left;
        }
        true
    }

    /// Follows `path` as the kernel would, noting each directory and link on the way.
    fn resolve(&mut self, path: &Path, depth: usize) -> Result<PathBuf, FolderError> {
        let mut resolved = PathBuf::from("/");
        for part in path.components() {
            match part {
                Component::Normal(name) => resolved = self.step(resolved.join(name), depth)?,
                Component::ParentDir => drop(resolved.pop()),
                Component::RootDir | Component::CurDir | Component::Prefix(_) => {}
            }
        }
        Ok(resolved)
    }

    fn step(&mut self, path: PathBuf, depth: usize) -> Result<PathBuf, FolderError> {
        let (entry, resolved) = match self.origin.entry(&path) {
            Ok(Some(FileEntry::File { .. })) | Err(_) if !self.may_copy(&path) => return Ok(path),
            Err(error) => return Err(error),
            Ok(None) => return Ok(path),
            Ok(Some(FileEntry::Link(_))) if depth > MAX_LINK_DEPTH => {
                return Err(unreadable(&path)(io::Error::other("it is a link that leads back to itself")));
            }
            Ok(Some(FileEntry::Link(target))) => {
                let target = self.resolve(&path.parent().unwrap_or(&path).join(target), depth + 1)?;
                // The tool would stop at a link that it loads by itself. The root is run without it, as if it were
                // encrypted.
                let is_loaded = is_configuration(&path)
                    || is_variables_file(&path.file_name().unwrap_or_default().to_string_lossy());
                if is_loaded && !self.may_copy(&target) {
                    return Ok(target);
                }
                (FileEntry::Link(self.copy_of(&target)), target)
            }
            Ok(Some(entry)) => (entry, path.clone()),
        };
        if self.known.insert(path.clone()) {
            if let FileEntry::File { bytes, .. } = entry {
                self.bytes = self.bytes.saturating_add(bytes);
            }
            self.waiting.insert(path, entry);
        }
        Ok(resolved)
    }

    fn check_limits(&self, path: &Path) -> Result<(), FolderError> {
        let limit = if self.known.len() > MAX_ENTRIES {
            format!("{MAX_ENTRIES} files")
        } else if self.bytes > MAX_BYTES {
            format!("{} MiB", MAX_BYTES >> 20)
        } else {
            return Ok(());
        };
        let cause = format!("with it, the configuration and what it refers to are over the limit of {limit}");
        Err(FolderError::TooLarge { path: path.into(), cause })
    }

    async fn write(&mut self) -> Result<(), FolderError> {
        let waiting = std::mem::take(&mut self.waiting);
        let ids = waiting.values().filter_map(|entry| match entry {
            FileEntry::File { content: Content::Blob(id), .. } => Some(id.clone()),
            _ => None,
        });
        let ids: Vec<_> = ids.collect();
        let mut blobs = match self.origin.commit() {
            Some(commit) => commit.blobs(&ids).await?.into_iter(),
            None => Default::default(),
        };
        // In this order, a directory comes before its content.
        for (original, entry) in waiting {
            let copy = self.copy_of(&original);
            match entry {
                FileEntry::Dir | FileEntry::Borrowed => fs::create_dir_all(&copy),
                FileEntry::Link(target) => symlink(target, &copy),
                FileEntry::File { mode, content, .. } => {
                    let bytes = match content {
                        Content::OnDisk(file) => fs::read(file).map_err(unreadable(&original))?,
                        Content::Blob(_) => blobs.next().unwrap_or_default(),
                        Content::Text(text) => text.into(),
                    };
                    // git keeps only whether a file is executable. Any other bit would make the two sides' archives
                    // differ.
                    let permissions = Permissions::from_mode(mode & 0o100 | 0o600);
                    fs::write(&copy, bytes).and_then(|()| fs::set_permissions(&copy, permissions))
                }
            }
            .map_err(unwritable(&copy))?;
        }
        Ok(())
    }
}

pub(crate) const WAY_OUT: &str = "pass --allow-read PATH if the change may read it";

/// A file or a folder that was not copied.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Withheld {
    /// The link that leads to it, or else its own path.
    pub(crate) named_as: PathBuf,
    pub(crate) target: PathBuf,
    pub(crate) is_a_folder: bool,
}

impl Withheld {
    /// What was not read, and the way out.
    pub(crate) fn words(&self, root: &Path) -> String {
        let name = path_from(root, &self.named_as);
        format!("{} leads out of the repository, and was not read; {WAY_OUT}", name.display())
    }
}
