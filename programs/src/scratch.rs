//! Private temporary folders, and the sweep for those whose owner was killed.
//!
//! The owner holds a lock on the folder itself. The kernel releases it however the owner ends, so
//! a folder that can be locked is abandoned, whatever has become of the owner's process id.

use std::{
    ffi::OsStr,
    fs::{self, File, Permissions, TryLockError},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use crate::Error;

const PREFIX: &str = "applyrace-";
/// Keeps the sweep away from a folder such as `applyrace-report` that a user put in `/tmp`.
const SUFFIX: &str = ".scratch";
const PRIVATE: u32 = 0o700;

/// For sockets, where `TMPDIR` is too long.
const SHORT_ROOT: &str = "/tmp";
/// A socket's path may have 103 bytes on macOS. The folder's name takes 31 of those, and a plugin's file name 17.
const MAX_SOCKET_ROOT_BYTES: usize = 50;

const MEMORY_ROOT: &str = "/dev/shm";
/// A container's `/dev/shm` is 64 MB by default, which etcd's first log file would fill.
const MEMORY_NEEDED: u64 = 1 << 30;

/// A temporary folder that only this user can enter. It is removed on drop, or after SIGKILL by
/// the next [`Scratch::sweep`].
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    /// Makes an empty folder under `TMPDIR`, with `label` in its name.
    pub fn new(label: &str) -> Result<Self, Error> {
        let root = temp_root();
        Self::create(&root, label).map_err(|cause| Error::Scratch { path: root, cause })
    }

    /// Like [`Scratch::new`], but in memory if this machine has a roomy tmpfs.
    pub fn in_memory(label: &str) -> Result<Self, Error> {
        let roomy =
            rustix::fs::statvfs(MEMORY_ROOT).is_ok_and(|fs| fs.f_bavail.saturating_mul(fs.f_frsize) >= MEMORY_NEEDED);
        if roomy && let Ok(scratch) = Self::create(Path::new(MEMORY_ROOT), label) {
            return Ok(scratch);
        }
        Self::new(label)
    }

    /// Like [`Scratch::new`], with a path that is short enough for Unix sockets.
    pub fn for_sockets() -> Result<Self, Error> {
        let is_short = temp_root().canonicalize().is_ok_and(|root| root.as_os_str().len() <= MAX_SOCKET_ROOT_BYTES);
        let root = if is_short { temp_root() } else { SHORT_ROOT.into() };
        Self::create(&root, "s").map_err(|cause| Error::Scratch { path: root, cause })
    }

    /// The folder's absolute path, which holds no link.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Puts a file in it.
    pub fn write(&self, name: &str, content: &str) -> Result<(), Error> {
        fs::write(self.path.join(name), content).map_err(|cause| self.error(cause))
    }

    /// The error for a failure to write in it.
    pub fn error(&self, cause: io::Error) -> Error {
        Error::Scratch { path: self.path.clone(), cause }
    }

    /// Whether `path` exists, and with its links resolved lies in one of these folders.
    pub fn holds(path: &Path) -> bool {
        path.canonicalize().is_ok_and(|path| path.iter().any(is_named_like_one))
    }

    /// Whether the run that made `folder` has certainly ended.
    pub fn is_abandoned(folder: &Path) -> bool {
        matches!(claim(folder), Ok(FolderClaim::Taken(_) | FolderClaim::Gone))
    }

    /// Removes this user's abandoned folders. What cannot be removed is left for the next sweep.
    pub fn sweep() {
        sweep_in(&temp_root());
        sweep_in(Path::new(MEMORY_ROOT));
        sweep_in(Path::new(SHORT_ROOT));
    }

    fn create(root: &Path, label: &str) -> io::Result<Self> {
        let label = label.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        // Another run's sweep can take a new folder in the instant before it is locked.
        for _ in 0..10 {
            let folder = tempfile::Builder::new()
                .prefix(&format!("{PREFIX}{label}-"))
                .suffix(SUFFIX)
                .rand_bytes(10)
                .permissions(Permissions::from_mode(PRIVATE))
                .tempdir_in(root.canonicalize()?)?;
            if let FolderClaim::Taken(lock) = claim(folder.path())?
                && folder.path().exists()
            {
                return Ok(Self { path: folder.keep(), _lock: lock });
            }
        }
        Err(io::Error::other("each new folder was removed at once"))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

enum FolderClaim {
    Taken(File),
    Held,
    Gone,
}

fn claim(folder: &Path) -> io::Result<FolderClaim> {
    let file = match File::open(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(FolderClaim::Gone),
        other => other?,
    };
    match file.try_lock() {
        Ok(()) => Ok(FolderClaim::Taken(file)),
        Err(TryLockError::WouldBlock) => Ok(FolderClaim::Held),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn is_named_like_one(name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
}

fn sweep_in(root: &Path) {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let ours = is_named_like_one(&entry.file_name())
            && entry.metadata().is_ok_and(|meta| meta.is_dir() && meta.uid() == user);
        if ours && let Ok(FolderClaim::Taken(_lock)) = claim(&entry.path()) {
            remove(&entry.path());
        }
    }
}

fn temp_root() -> PathBuf {
    Some(std::env::temp_dir()).filter(|root| !root.as_os_str().is_empty()).unwrap_or_else(|| "/tmp".into())
}

fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() {
        make_writable(folder);
        let _ = fs::remove_dir_all(folder);
    }
}

/// A child may leave read-only folders, whose entries cannot be removed. Follows no links.
fn make_writable(folder: &Path) {
    let _ = fs::set_permissions(folder, Permissions::from_mode(PRIVATE));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_private_and_goes_on_drop_with_its_read_only_content() {
        let scratch = Scratch::new("a/label").unwrap();
        let path = scratch.path().to_owned();
        assert_eq!(fs::metadata(&path).unwrap().mode() & 0o777, 0o700);
        fs::create_dir_all(path.join("read-only/inner")).unwrap();
        fs::set_permissions(path.join("read-only"), Permissions::from_mode(0o500)).unwrap();
        drop(scratch);
        assert!(!path.exists());
    }

    #[test]
    fn sweep_takes_only_abandoned_scratch_folders() {
        let root = tempfile::tempdir().unwrap();
        let live = Scratch::create(root.path(), "live").unwrap();
        let [dead, report, link] = ["applyrace-dead-x.scratch", "applyrace-report", "applyrace-link-x.scratch"]
            .map(|name| root.path().join(name));
        fs::create_dir_all(dead.join("inner")).unwrap();
        fs::create_dir_all(report.join("inner")).unwrap();
        std::os::unix::fs::symlink(&report, &link).unwrap();

        sweep_in(root.path());

        assert!(!dead.exists());
        assert!(live.path().exists());
        assert!(link.join("inner").exists());
    }

    #[test]
    fn a_sweep_never_takes_a_folder_that_is_being_made() {
        let root = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            let maker = scope.spawn(|| {
                for _ in 0..300 {
                    let scratch = Scratch::create(root.path(), "new").unwrap();
                    scratch.write("file", "content").unwrap();
                }
            });
            while !maker.is_finished() {
                sweep_in(root.path());
                std::thread::sleep(std::time::Duration::from_micros(200));
            }
        });
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 0);
    }
}
