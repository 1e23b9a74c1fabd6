//! The forms in which a configuration is given.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::git::Commit;
use super::origin::{Content, FileEntry, FileOrigin};
use crate::error::{FolderError, unreadable};

/// Where [`Folder::Files`] seems to be, in messages.
const GENERATED: &str = "/configuration";

/// A root module.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Folder {
    /// A folder as it is now.
    Dir(PathBuf),
    /// A folder as it was at a commit. If it did not exist then, it is empty.
    Git {
        /// The folder, in a working tree.
        dir: PathBuf,
        /// Anything by which git knows a commit.
        reference: String,
    },
    /// A folder as a patch would leave it.
    Patched {
        /// The folder.
        dir: PathBuf,
        /// The text of each file that the patch edits or adds, by its absolute path.
        files: BTreeMap<PathBuf, String>,
    },
    /// The text of each file, by relative path. There may be none.
    Files(BTreeMap<String, String>),
}

impl Folder {
    /// Returns the same folder, named so that it is found from anywhere and after branches have moved.
    pub async fn pinned(self) -> Result<Self, FolderError> {
        Ok(match self {
            Self::Dir(dir) => Self::Dir(existing(&dir)?),
            Self::Git { dir, reference } => {
                let commit = Commit::find(&dir, &reference).await?;
                Self::Git { dir: commit.dir, reference: commit.id }
            }
            other @ (Self::Files(_) | Self::Patched { .. }) => other,
        })
    }

    /// The same folder just before the last commit that changed a file in `module`, with the id of the commit that it
    /// is then at. There is none if it is not a folder at a commit, or if the history ends.
    pub async fn before_the_last_change_of(&self, module: &Path) -> Option<(Self, String)> {
        let Self::Git { dir, reference } = self else { return None };
        let (commit, files) = (Commit::find(dir, reference).await.ok()?, format!(":(literal){}", module.display()));
        let parents = commit.git(&["log", "--first-parent", "-1", "--format=%P", &commit.id, "--", &files], "").await;
        let id = String::from_utf8(parents.ok()?).ok()?.split_whitespace().next()?.to_owned();
        Some((Self::Git { dir: dir.clone(), reference: id.clone() }, id))
    }

    /// Returns the folder's path, if it is read as it is now.
    pub(crate) fn on_disk(&self) -> Option<&Path> {
        if let Self::Dir(dir) | Self::Patched { dir, .. } = self { Some(dir) } else { None }
    }

    /// Where to read from, and the root module's absolute path there.
    pub(crate) async fn open(&self) -> Result<(FileOrigin, PathBuf), FolderError> {
        match self {
            Self::Dir(dir) => Ok((FileOrigin::Disk, existing(dir)?)),
            Self::Git { dir, reference } => {
                let commit = Commit::find(dir, reference).await?;
                let (entries, dir) = (commit.entries().await?, commit.dir.clone());
                Ok((FileOrigin::Git { commit, entries }, dir))
            }
            Self::Patched { dir, files } => {
                let entries = files.iter().map(|(path, text)| (path.clone(), in_memory(text)));
                Ok((FileOrigin::Patched(entries.collect()), existing(dir)?))
            }
            Self::Files(files) => {
                let entries = files.iter().map(|(name, text)| generated(name, text)).collect::<Result<_, _>>()?;
                Ok((FileOrigin::Memory(entries), GENERATED.into()))
            }
        }
    }
}

fn existing(dir: &Path) -> Result<PathBuf, FolderError> {
    fs::read_dir(dir).and_then(|_| dir.canonicalize()).map_err(unreadable(dir))
}

fn generated(name: &str, text: &str) -> Result<(PathBuf, FileEntry), FolderError> {
    let stays_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    if name.is_empty() || !stays_inside {
        return Err(FolderError::FileName { name: name.into() });
    }
    Ok((Path::new(GENERATED).join(name), in_memory(text)))
}

fn in_memory(text: &str) -> FileEntry {
    FileEntry::File { bytes: text.len() as u64, mode: 0o600, content: Content::Text(text.into()) }
}
