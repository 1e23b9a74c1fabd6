//! The files that a change may read: those of its repository, and those that the user names.

use std::path::{Path, PathBuf};

use applyrace_programs::Programs;

use super::names::is_left_out;

/// Some files and folders, by absolute paths that hold no link.
#[derive(Clone, Debug, Default)]
pub struct Boundary(Vec<PathBuf>);

/// The top of the working tree that `dir` is in. git checks out no file called `.git`, so no commit can move it.
pub(crate) fn repository_of(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|above| above.join(".git").exists())
}

impl Boundary {
    /// The repository that `dir` is in, or with none, `dir` and the working directory. `--allow-read` adds to them.
    pub fn around(dir: &Path, programs: &Programs) -> Self {
        let mut boundary = Self(programs.readable().to_vec());
        match repository_of(dir) {
            Some(top) => boundary.0.push(top.to_owned()),
            None => boundary.0.extend(std::env::current_dir().into_iter().chain([dir.to_owned()])),
        }
        boundary
    }

    /// Lets in a file or a folder.
    pub fn add(&mut self, path: &Path) {
        self.0.push(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Whether `path`, which holds no link, is inside. `.git`, states and plans never are, as they hold credentials.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        self.0.iter().any(|top| path.strip_prefix(top).is_ok_and(|within| !within.ancestors().any(is_left_out)))
    }

    /// Whether `path` leads to a regular file or a folder inside. One that leads nowhere is left for its reader to
    /// report.
    pub fn admits(&self, path: &Path) -> bool {
        path.canonicalize().map_or(true, |path| self.holds(&path) && (path.is_file() || path.is_dir()))
    }
}
