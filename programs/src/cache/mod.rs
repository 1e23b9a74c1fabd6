//! Finding a pinned program: in the user's folder, in the cache, or by fetching it.

mod download;
mod moto;
mod pins;
#[cfg(test)]
mod tests;
mod unpack;

use std::{
    collections::HashMap,
    env, fmt,
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use rattler_conda_types::Subdir;
use tokio::time::{Instant, sleep};

use crate::{Error, install_crypto};
pub use moto::Moto;
use pins::Pin;
pub use pins::{HAS_PINS, Program};

/// How far the fetching of one program has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Download {
    /// The program's name.
    pub name: &'static str,
    /// Bytes of its package received so far.
    pub received: u64,
    /// The size of its package.
    pub total: u64,
    /// What is being done.
    pub stage: DownloadStage,
}

/// The stages of a [`Download`], in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DownloadStage {
    /// Bytes are arriving.
    Fetching,
    /// The checksum matched, and the executable is being taken out.
    Unpacking,
    /// The executable is in the cache.
    Done,
}

/// Whether anything may be downloaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    /// It may.
    Online,
    /// Only what is at hand is used.
    Offline,
}

/// The cache of pinned programs. Any number of runs may share one.
#[derive(Clone)]
pub struct Programs {
    cache_dir: Option<PathBuf>,
    bin_dir: Option<PathBuf>,
    own: HashMap<Program, PathBuf>,
    mirror: Option<String>,
    network: Network,
    has_pins: bool,
    stall_deadline: Duration,
    lock_deadline: Duration,
    progress: Arc<dyn Fn(Download) + Send + Sync>,
}

impl Programs {
    /// Uses `APPLYRACE_CACHE_DIR`, or else `applyrace` in the user's cache folder. Downloads come
    /// from `APPLYRACE_MIRROR`, or else from conda-forge.
    pub fn new() -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        Self {
            cache_dir: variable("APPLYRACE_CACHE_DIR")
                .map(PathBuf::from)
                .or_else(|| Some(dirs::cache_dir()?.join("applyrace"))),
            bin_dir: None,
            own: HashMap::new(),
            mirror: variable("APPLYRACE_MIRROR").map(|url| url.to_string_lossy().into_owned()),
            network: Network::Online,
            has_pins: HAS_PINS,
            stall_deadline: Duration::from_secs(60),
            lock_deadline: download::DEADLINE + Duration::from_secs(60),
            progress: Arc::new(|_| {}),
        }
    }

    /// Keeps the cache in `dir`.
    #[must_use]
    pub fn with_cache_dir(mut self, dir: PathBuf) -> Self {
        self.cache_dir = Some(dir);
        self
    }

    /// Looks in `dir` first. What is there is used as it is, with no check of its version.
    #[must_use]
    pub fn with_bin_dir(mut self, dir: PathBuf) -> Self {
        self.bin_dir = Some(dir);
        self
    }

    /// Uses the file at `path` as `program`, ahead of any folder and with no check of its version.
    #[must_use]
    pub fn with_program(mut self, program: Program, path: PathBuf) -> Self {
        self.own.insert(program, path);
        self
    }

    /// Never downloads anything.
    #[must_use]
    pub fn offline(mut self) -> Self {
        self.network = Network::Offline;
        self
    }

    /// Calls `f` as a download advances. A program that is already at hand reports nothing.
    #[must_use]
    pub fn on_progress(mut self, f: impl Fn(Download) + Send + Sync + 'static) -> Self {
        self.progress = Arc::new(f);
        self
    }

    /// The absolute path of the executable, which is fetched on first use.
    pub async fn path(&self, program: Program) -> Result<PathBuf, Error> {
        match self.own.get(&program) {
            Some(path) => own_binary(program, path),
            None => self.find(program.pin()).await,
        }
    }

    /// A folder of this name in the cache, which is made if it is not there.
    pub fn cache_folder(&self, name: &str) -> Result<PathBuf, Error> {
        let path = self.cache_dir.as_ref().ok_or(Error::NoCacheDir)?.join(name);
        fs::create_dir_all(&path).and_then(|()| path.canonicalize()).map_err(|cause| Error::Cache { path, cause })
    }

    /// Whether downloads are forbidden.
    pub fn is_offline(&self) -> bool {
        self.network == Network::Offline
    }

    /// Whether anything may be downloaded.
    pub fn network(&self) -> Network {
        self.network
    }

    async fn find(&self, pin: Pin) -> Result<PathBuf, Error> {
        let Some(dir) = &self.bin_dir else {
            return self.cached(pin).await;
        };
        if let Some(path) = in_bin_dir(dir, pin.name)? {
            return Ok(path);
        }
        self.cached(pin).await.map_err(|cause| Error::NotInBinDir {
            program: pin.name,
            dir: dir.clone(),
            cause: Box::new(cause),
        })
    }

    async fn cached(&self, pin: Pin) -> Result<PathBuf, Error> {
        // The checksum is in the name, so that a changed pin never finds an older file.
        let folder = self.folder(pin.name, &format!("{}-{:.12}", pin.version, pin.sha256))?;
        let executable = folder.join(pin.name);
        if let Some(lock) = self.claim(pin.name, &folder, &executable).await? {
            self.fetch(pin, &folder, lock).await?;
        }
        Ok(executable)
    }

    /// Where one build of a program is kept.
    fn folder(&self, program: &'static str, build: &str) -> Result<PathBuf, Error> {
        if !self.has_pins {
            let platform = format!("{} {}", env::consts::OS, env::consts::ARCH);
            return Err(Error::UnsupportedPlatform { program, platform });
        }
        let cache = self.cache_dir.as_ref().ok_or(Error::NoCacheDir)?;
        let absolute = std::path::absolute(cache).map_err(|cause| Error::Cache { path: cache.clone(), cause })?;
        Ok(absolute.join(format!("{program}-{build}")))
    }

    /// The lock on `folder`, if `target` is not there and this run is the one to fetch it.
    async fn claim(&self, program: &'static str, folder: &Path, target: &Path) -> Result<Option<File>, Error> {
        let cache = self.cache_dir.clone().unwrap_or_default();
        if target.is_file() {
            return Ok(None);
        }
        if self.network == Network::Offline {
            return Err(Error::NotCached { program, cache });
        }
        fs::create_dir_all(folder).map_err(|cause| Error::Cache { path: cache, cause })?;
        let lock = self.lock(program, folder.join("lock")).await?;
        Ok((!target.is_file()).then_some(lock))
    }

    /// Waits for any other run that is fetching the same program.
    async fn lock(&self, program: &'static str, path: PathBuf) -> Result<File, Error> {
        let unwritable = |cause| Error::Cache { path: path.clone(), cause };
        let file = File::create(&path).map_err(unwritable)?;
        let deadline = Instant::now() + self.lock_deadline;
        while Instant::now() < deadline {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => sleep(Duration::from_millis(50)).await,
                Err(TryLockError::Error(cause)) => return Err(unwritable(cause)),
            }
        }
        Err(Error::CacheBusy { program, lock: path, waited: self.lock_deadline })
    }

    async fn fetch(&self, pin: Pin, folder: &Path, lock: File) -> Result<(), Error> {
        install_crypto();
        let report = |stage, received| (self.progress)(Download { name: pin.name, received, total: pin.bytes, stage });
        let url = download::url(self.mirror.as_deref(), Subdir::Linux64, pin)?;
        let package = download::verified(pin, url, folder, self.stall_deadline, |received| {
            report(DownloadStage::Fetching, received);
        })
        .await?;

        report(DownloadStage::Unpacking, pin.bytes);
        let target = folder.join(pin.name);
        tokio::task::spawn_blocking(move || {
            // This thread runs on if the future is dropped, so it is the one to hold the lock.
            let _lock = lock;
            unpack::executable(pin, package, &target)
        })
        .await
        .unwrap_or_else(|stopped| Err(io::Error::other(stopped)))
        .map_err(|cause| Error::Cache { path: folder.into(), cause })?;
        report(DownloadStage::Done, pin.bytes);
        Ok(())
    }
}

impl Default for Programs {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Programs {
    // Leaves out the mirror, whose URL may hold a password.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Programs")
            .field("cache_dir", &self.cache_dir)
            .field("bin_dir", &self.bin_dir)
            .field("own", &self.own)
            .field("network", &self.network)
            .finish_non_exhaustive()
    }
}

fn in_bin_dir(dir: &Path, name: &str) -> Result<Option<PathBuf>, Error> {
    let path = match dir.canonicalize() {
        Ok(dir) if dir.is_dir() => dir.join(name),
        _ => {
            return Err(Error::BinDir { path: dir.into(), cause: "there is no such folder" });
        }
    };
    match fs::metadata(&path) {
        Ok(file) if is_executable(&file) => Ok(Some(path)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        _ => Err(Error::BinDir { path, cause: "it is not an executable file" }),
    }
}

fn own_binary(program: Program, path: &Path) -> Result<PathBuf, Error> {
    let unusable = |cause| Error::OwnBinary { program: program.name(), path: path.into(), cause };
    match fs::metadata(path) {
        // Links stay unresolved, because a version manager's shim acts on the name it is called by.
        Ok(file) if is_executable(&file) => std::path::absolute(path).map_err(|error| unusable(error.to_string())),
        Ok(_) => Err(unusable("it is not an executable file".into())),
        Err(error) => Err(unusable(error.to_string())),
    }
}

fn is_executable(file: &fs::Metadata) -> bool {
    file.is_file() && file.permissions().mode() & 0o111 != 0
}
