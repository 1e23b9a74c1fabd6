//! Reading a commit with git's plumbing, which runs no hook or filter and writes nothing.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use applyrace_programs::on_path;
use tokio::process::Command;

use super::origin::{Content, Entries, FileEntry};
use crate::error::{FolderError, unreadable};
use crate::files::boundary::repository_of;
use crate::files::is_infrastructure;
use crate::files::names::{LOCK_FILE, is_variables_file};
use crate::process::{self, environment};

/// What `ls-tree --long` gives as the size of an object that the clone lacks.
const LACKING: &str = "BAD";

#[derive(Clone)]
pub(crate) struct Commit {
    /// The folder that was asked for, as an absolute path.
    pub(crate) dir: PathBuf,
    /// The root of the working tree.
    pub(crate) top: PathBuf,
    pub(crate) id: String,
}

impl Commit {
    pub(crate) async fn find(dir: &Path, reference: &str) -> Result<Self, FolderError> {
        let absolute = std::path::absolute(dir).map_err(unreadable(dir))?;
        // The change may be the one that deletes the folder.
        let existing = absolute.ancestors().find(|above| above.is_dir()).unwrap_or(&absolute);
        let top = existing.canonicalize().map_err(unreadable(dir))?;
        let dir = top.iter().chain(absolute.iter().skip(existing.iter().count())).collect();
        let mut commit = Self { dir, top, id: reference.into() };

        // Started anywhere below the top, git would take a committed `HEAD`, `objects` and `refs` for a repository, and
        // obey the `config` beside them.
        let top = repository_of(&commit.top).ok_or_else(|| commit.error("it is not in a git working tree"))?;
        commit.top = top.to_owned();
        let object = commit.object(reference).await?;
        commit.id = commit.object(&format!("{object}^{{commit}}")).await?;
        Ok(commit)
    }

    pub(crate) async fn entries(&self) -> Result<Entries, FolderError> {
        let listing = self.git(&["ls-tree", "-r", "-z", "--long", "--full-tree", &self.id], "").await?;
        let mut entries = Entries::new();
        let (mut links, mut link_ids, mut lacking) = (Vec::new(), Vec::new(), Vec::new());
        for record in records(&listing) {
            let mut halves = record.splitn(2, |byte| *byte == b'\t');
            let facts = String::from_utf8_lossy(halves.next().unwrap_or_default());
            let file = self.top.join(path(halves.next().unwrap_or_default()));
            match facts.split_whitespace().collect::<Vec<_>>()[..] {
                [_, "commit", ..] => drop(entries.insert(file, FileEntry::Borrowed)),
                ["120000", _, id, _] => {
                    links.push(file);
                    link_ids.push(id.to_owned());
                }
                [mode, _, id, bytes] => {
                    if bytes == LACKING {
                        lacking.push((file.clone(), id.to_owned()));
                    }
                    let mode = if mode == "100755" { 0o700 } else { 0o600 };
                    let bytes = bytes.parse().unwrap_or_default();
                    entries.insert(file, FileEntry::File { bytes, mode, content: Content::Blob(id.into()) });
                }
                _ => return Err(self.error("git's listing of it cannot be understood")),
            }
        }
        for file in self.on_neither_side(lacking).await? {
            entries.remove(&file);
        }
        let targets = self.blobs(&link_ids).await?;
        entries
            .extend(links.into_iter().zip(targets).map(|(link, target)| (link, FileEntry::Link(path(&target).into()))));
        for file in self.untracked_inputs().await? {
            entries.entry(file).or_insert(FileEntry::Borrowed);
        }
        Ok(entries)
    }

    pub(crate) async fn blobs(&self, ids: &[String]) -> Result<Vec<Vec<u8>>, FolderError> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.git(&["cat-file", "--batch=%(objectsize)"], &(ids.join("\n") + "\n")).await?;
        let mut rest = output.as_slice();
        let mut next = || {
            let (size, tail) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')?);
            let (blob, tail) = tail.get(1..)?.split_at_checked(str::from_utf8(size).ok()?.parse().ok()?)?;
            rest = tail.get(1..)?;
            Some(blob.to_vec())
        };
        ids.iter().map(|id| next().ok_or_else(|| self.error(&format!("this clone lacks the object {id}")))).collect()
    }

    /// A partial clone may lack a large file altogether. If that is unchanged and no configuration, both sides do
    /// without.
    async fn on_neither_side(&self, mut lacking: Vec<(PathBuf, String)>) -> Result<Vec<PathBuf>, FolderError> {
        lacking.retain(|(file, _)| !file.exists() && !is_infrastructure(file));
        if lacking.is_empty() {
            return Ok(Vec::new());
        }
        let index = self.git(&["ls-files", "-z", "--stage"], "").await?;
        let staged: BTreeSet<(PathBuf, String)> = records(&index)
            .filter_map(|record| {
                let (facts, name) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
                Some((self.top.join(path(&name[1..])), str::from_utf8(facts).ok()?.split(' ').nth(1)?.to_owned()))
            })
            .collect();
        Ok(lacking.into_iter().filter(|file| staged.contains(file)).map(|(file, _)| file).collect())
    }

    /// Variable and lock files that are kept out of git apply to every commit.
    async fn untracked_inputs(&self) -> Result<Vec<PathBuf>, FolderError> {
        let tracked = self.git(&["ls-files", "-z"], "").await?;
        let files = self.dir.read_dir().into_iter().flatten().flatten();
        Ok(files
            .filter(|file| file.file_name().to_str().is_some_and(|name| is_variables_file(name) || name == LOCK_FILE))
            .map(|file| file.path())
            .filter(|file| !records(&tracked).any(|name| self.top.join(path(name)) == *file))
            .collect())
    }

    async fn object(&self, name: &str) -> Result<String, FolderError> {
        let id = self.git(&["rev-parse", "--verify", "--end-of-options", name], "").await?;
        Ok(String::from_utf8_lossy(&id).trim().into())
    }

    pub(crate) async fn git(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>, FolderError> {
        let git = on_path("git")
            .ok_or_else(|| FolderError::Run { program: "git".into(), cause: std::io::ErrorKind::NotFound.into() })?;
        let mut command = Command::new(git);
        // Inside a hook, GIT_DIR and its kin would point git at another repository.
        command.env_clear().env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1");
        environment::inherit(&mut command, |name| {
            ["PATH", "HOME", "XDG_CONFIG_HOME"].contains(&name) || name.starts_with("GIT_CONFIG_")
        });
        command.args(["-c", "core.fsmonitor=false", "-c", "protocol.allow=never"]);
        command.args(arguments).current_dir(&self.top);
        let output = process::run_with_input(command, input.as_bytes(), process::LOCAL_DEADLINE).await?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(self.error(String::from_utf8_lossy(&output.stderr).trim()))
        }
    }

    /// The arguments that keep git from running a filter. The user defines those, but a commit says which files they
    /// get.
    pub(crate) async fn without_filters(&self) -> Result<Vec<String>, FolderError> {
        let names = self.git(&["config", "--list", "--name-only", "-z"], "").await?;
        let mut arguments = Vec::new();
        for name in records(&names).map(String::from_utf8_lossy).filter(|name| name.starts_with("filter.")) {
            arguments.extend(["-c".to_owned(), format!("{name}=")]);
        }
        Ok(arguments)
    }

    fn error(&self, cause: &str) -> FolderError {
        FolderError::Git { dir: self.dir.clone(), reference: self.id.clone(), cause: cause.into() }
    }
}

pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

pub(crate) fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
