//! Finding a program: in the user's folder, in the cache, by fetching it, or where none is pinned, on `PATH`.

mod bundles;
mod download;
mod own;
mod pins;
mod program;
mod seal;
mod states;
#[cfg(test)]
mod tests;
mod unpack;

use std::{
    collections::HashMap,
    env, fmt,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use rattler_conda_types::Subdir;
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep};

use crate::{Error, Protection, install_crypto};
pub use bundles::{Bundles, Moto};
pub use own::on_path;
use pins::Pin;
pub use program::{Build, Program};
pub use states::StateEntry;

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

/// Where a program is, or would come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProgramLocation {
    /// The user's own, with no check of its version.
    Own(PathBuf),
    /// In the cache.
    Cached(PathBuf),
    /// On conda-forge, in a package of this many bytes.
    Remote(u64),
    /// The same, as the copy in the cache is not the file that was fetched.
    Damaged(u64),
}

/// The cache of pinned programs. Any number of runs may share one.
#[derive(Clone)]
pub struct Programs {
    cache_dir: Option<PathBuf>,
    state_dir: Option<PathBuf>,
    bin_dir: Option<PathBuf>,
    own: HashMap<Program, PathBuf>,
    chosen: Vec<Build>,
    mirror: Option<String>,
    network: Network,
    platform: Result<Subdir, String>,
    stall_deadline: Duration,
    lock_deadline: Duration,
    progress: Arc<dyn Fn(Download) + Send + Sync>,
    /// Found when it is first asked for.
    protection: Arc<OnceCell<Protection>>,
    confines_commands: bool,
    is_pinned_only: bool,
    has_real_waiters: bool,
    readable: Vec<PathBuf>,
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
            state_dir: None,
            bin_dir: None,
            own: HashMap::new(),
            mirror: variable("APPLYRACE_MIRROR").map(|url| url.to_string_lossy().into_owned()),
            network: Network::Online,
            chosen: Vec::new(),
            platform: pins::platform(),
            stall_deadline: Duration::from_secs(60),
            lock_deadline: download::DEADLINE + Duration::from_secs(60),
            progress: Arc::new(|_| {}),
            protection: Arc::default(),
            confines_commands: false,
            is_pinned_only: false,
            has_real_waiters: false,
            readable: Vec::new(),
        }
    }

    /// The programs that are made of several packages.
    pub fn bundles(&self) -> Bundles<'_> {
        Bundles(self)
    }

    /// Keeps the cache in `dir`.
    #[must_use]
    pub fn with_cache_dir(mut self, dir: PathBuf) -> Self {
        self.cache_dir = Some(dir);
        self
    }

    /// Keeps the states of earlier configurations in `dir`, and not in the cache.
    #[must_use]
    pub fn with_state_dir(mut self, dir: PathBuf) -> Self {
        self.state_dir = Some(dir);
        self
    }

    /// Where the states of earlier configurations are kept.
    pub fn state_dir(&self) -> Option<PathBuf> {
        self.state_dir.clone().or_else(|| Some(self.cache_dir.as_ref()?.join("states")))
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

    /// Runs its program at this version and at no other.
    #[must_use]
    pub fn using(mut self, build: Build) -> Self {
        self.chosen.retain(|chosen| chosen.program != build.program);
        self.chosen.push(build);
        self
    }

    /// Never asks a registry or a mirror for a provider, and runs none that is not pinned.
    #[must_use]
    pub fn pinned_only(mut self) -> Self {
        self.is_pinned_only = true;
        self
    }

    /// Whether providers may be fetched by the tool's `init`, and run.
    pub fn allows_unpinned(&self) -> bool {
        !self.is_pinned_only
    }

    /// Lets the providers' waiters, and each `time_sleep`, wait as they do for a user, for a test or a benchmark to compare with.
    #[must_use]
    pub fn with_real_waiters(mut self) -> Self {
        self.has_real_waiters = true;
        self
    }

    /// Whether [`Self::with_real_waiters`] was called.
    pub fn has_real_waiters(&self) -> bool {
        self.has_real_waiters
    }

    /// Never downloads anything.
    #[must_use]
    pub fn offline(mut self) -> Self {
        self.network = Network::Offline;
        self
    }

    /// Runs no program in a sandbox.
    #[must_use]
    pub fn unconfined(mut self) -> Self {
        self.protection = Arc::new(Protection::None { why: "--unconfined was given".to_owned() }.into());
        self
    }

    /// Lets a change read this file or folder, though it lies outside its repository. The path is absolute.
    #[must_use]
    pub fn allowing_read(mut self, path: PathBuf) -> Self {
        self.readable.push(path);
        self
    }

    /// What [`Self::allowing_read`] has let in.
    pub fn readable(&self) -> &[PathBuf] {
        &self.readable
    }

    /// The sandbox that its programs get on this machine.
    pub async fn protection(&self) -> &Protection {
        self.protection.get_or_init(|| Box::pin(Protection::find(self))).await
    }

    /// The one for a folder or a scenario. Commands that the user has allowed run as the user, and so in no sandbox.
    pub async fn protection_for(&self, allows_commands: bool) -> Protection {
        if allows_commands && !self.confines_commands {
            return Protection::None { why: "--allow-exec was given".to_owned() };
        }
        self.protection().await.clone()
    }

    /// Keeps the sandbox even where commands are allowed.
    #[must_use]
    pub fn confining_commands(mut self) -> Self {
        self.confines_commands = true;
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
        self.path_of(self.build(program)).await
    }

    /// The same, at one version.
    pub async fn path_of(&self, build: Build) -> Result<PathBuf, Error> {
        if let Some(path) = self.supplied(build)? {
            return Ok(path);
        }
        let found = match self.pin(build) {
            Some(pin) => self.cached(pin, &build.file_name()).await,
            None => self.on_path(build),
        };
        found.map_err(|cause| match &self.bin_dir {
            Some(dir) => Error::NotInBinDir { program: build.file_name(), dir: dir.clone(), cause: Box::new(cause) },
            None => cause,
        })
    }

    /// Where [`Self::path_of`] would find it. Nothing is fetched.
    pub fn locate(&self, build: Build) -> Result<ProgramLocation, Error> {
        match (self.supplied(build)?, self.pin(build)) {
            (Some(path), _) => Ok(ProgramLocation::Own(path)),
            (None, None) => self.on_path(build).map(ProgramLocation::Own),
            (None, Some(pin)) => Ok(seal::locate(self.executable(pin, &build.file_name())?, pin.bytes)),
        }
    }

    /// The version that a program runs at, if nothing asks for another.
    pub fn build(&self, program: Program) -> Build {
        self.chosen.iter().copied().find(|build| build.program == program).unwrap_or(program.into())
    }

    /// The versions that it can be had at on this machine: the defaults, and then the newest first.
    pub fn builds(&self, program: Program) -> Vec<Build> {
        let mut builds: Vec<Build> = self.chosen.iter().copied().filter(|build| build.program == program).collect();
        if builds.is_empty() {
            let versions = pins::versions(program, None).into_iter();
            let others = versions.map(|version| Build { program, version }).filter(|build| !build.is_default());
            builds.extend(program.defaults().chain(others));
        }
        let pinned = self.platform.iter().flat_map(|platform| pins::versions(program, Some(*platform)));
        let pinned: Vec<&str> = pinned.collect();
        builds.retain(|build| pinned.contains(&build.version) || !matches!(self.supplied(*build), Ok(None)));
        builds
    }

    /// Whether conda-forge has this program for this machine.
    pub fn is_pinned(&self, program: Program) -> bool {
        self.pin(self.build(program)).is_some()
    }

    /// As conda-forge calls it, or else in words.
    pub fn platform(&self) -> String {
        self.platform.as_ref().map_or_else(String::clone, Subdir::to_string)
    }

    /// Where the cache is.
    pub fn cache_dir(&self) -> Option<&Path> {
        self.cache_dir.as_deref()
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

    fn pin(&self, build: Build) -> Option<Pin> {
        pins::of(build, *self.platform.as_ref().ok()?)
    }

    /// The user's own file for it, if they have named one.
    fn supplied(&self, build: Build) -> Result<Option<PathBuf>, Error> {
        match (self.own.get(&build.program), &self.bin_dir) {
            (Some(path), _) => own::binary(build.program, path).map(Some),
            // A provider is installed under its version, so a file can stand only for the version that its name means.
            (None, Some(dir)) if build.is_default() || !build.program.is_provider() => {
                own::in_folder(dir, &build.file_name())
            }
            (None, _) => Ok(None),
        }
    }

    fn on_path(&self, build: Build) -> Result<PathBuf, Error> {
        own::on_path(build.program.name()).ok_or_else(|| Error::NotPinned { build, platform: self.platform() })
    }

    async fn cached(&self, pin: Pin, file_name: &str) -> Result<PathBuf, Error> {
        let executable = self.executable(pin, file_name)?;
        let folder = executable.parent().unwrap_or(&executable);
        if let Some(lock) = self.claim(pin.name, pin.version(), folder, &executable).await? {
            self.fetch(pin, folder, executable.clone(), lock).await?;
        }
        Ok(executable)
    }

    fn executable(&self, pin: Pin, file_name: &str) -> Result<PathBuf, Error> {
        // The checksum is in the name, so that a changed pin never finds an older file.
        Ok(self.folder(file_name, &format!("{}-{:.12}", pin.version(), pin.sha256))?.join(file_name))
    }

    /// Where one build of a program is kept.
    fn folder(&self, program: &str, build: &str) -> Result<PathBuf, Error> {
        let cache = self.cache_dir.as_ref().ok_or(Error::NoCacheDir)?;
        let absolute = std::path::absolute(cache).map_err(|cause| Error::Cache { path: cache.clone(), cause })?;
        Ok(absolute.join(format!("{program}-{build}")))
    }

    /// The lock on `folder`, if `target` is not there, or is damaged, and this run is the one to fetch it.
    async fn claim(
        &self,
        program: &'static str,
        version: &'static str,
        folder: &Path,
        target: &Path,
    ) -> Result<Option<File>, Error> {
        let cache = self.cache_dir.clone().unwrap_or_default();
        if seal::is_whole(target) {
            return Ok(None);
        }
        if self.network == Network::Offline && target.exists() {
            return Err(Error::Damaged { program, version, path: target.into() });
        } else if self.network == Network::Offline {
            return Err(Error::NotCached { program, version, cache });
        }
        fs::create_dir_all(folder).map_err(|cause| Error::Cache { path: cache, cause })?;
        let lock = self.lock(program, folder.join("lock")).await?;
        Ok((!seal::is_whole(target)).then_some(lock))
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

    async fn fetch(&self, pin: Pin, folder: &Path, target: PathBuf, lock: File) -> Result<(), Error> {
        install_crypto();
        let report = |stage, received| (self.progress)(Download { name: pin.name, received, total: pin.bytes, stage });
        let url = download::url(self.mirror.as_deref(), pin)?;
        let package = download::verified(pin, url, folder, self.stall_deadline, |received| {
            report(DownloadStage::Fetching, received);
        })
        .await?;

        report(DownloadStage::Unpacking, pin.bytes);
        tokio::task::spawn_blocking(move || {
            // This thread runs on if the future is dropped, so it is the one to hold the lock.
            let _lock = lock;
            unpack::executable(pin, &package, &target).and_then(|()| fs::remove_file(package))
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
