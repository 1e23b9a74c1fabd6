//! The programs that are several packages, which run from one folder with no installer: the AWS emulator and bubblewrap.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use rattler_conda_types::Subdir;
use sha2::{Digest, Sha256};
use tokio::process::Command;

use super::{Download, DownloadStage, Pin, ProgramLocation, Programs, download, own, pins, seal, unpack};
use crate::{Error, Supervised, install_crypto};

const LIBRARY: &str = "lib/python3.12/site-packages";
/// Files in the emulator's folder: one that says that its modules are compiled, and one to lock meanwhile.
const COMPILED: &str = "compiled";
const COMPILING: &str = "compiling";
const COMPILE_DEADLINE: Duration = Duration::from_secs(300);

/// Each is pinned for Linux x86-64 alone.
#[derive(Clone, Copy)]
struct Bundle {
    name: &'static str,
    version: &'static str,
    table: &'static str,
    /// From the top of its folder.
    executable: &'static str,
}

const MOTO: Bundle =
    Bundle { name: "moto", version: "5.1.22", table: include_str!("moto.txt"), executable: "bin/python3.12" };
const BUBBLEWRAP: Bundle =
    Bundle { name: "bubblewrap", version: "0.11.1", table: include_str!("bubblewrap.txt"), executable: "bin/bwrap" };

impl Bundle {
    fn packages(self) -> impl Iterator<Item = Pin> {
        pins::read(self.table, self.name)
    }

    fn bytes(self) -> u64 {
        self.packages().map(|pin| pin.bytes).sum()
    }
}

/// moto, with a Python of its own.
#[derive(Clone, Debug)]
pub struct Moto(PathBuf);

impl Moto {
    /// What it is fetched as.
    pub const NAME: &str = MOTO.name;

    /// The pinned version.
    pub const VERSION: &str = MOTO.version;

    /// The folder that has all of it.
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// The interpreter.
    pub fn python(&self) -> PathBuf {
        self.0.join(MOTO.executable)
    }

    /// Compiles its modules, once. The packages come without that, and the sandbox lets Python write no cache, so each
    /// start would take three times as long. If this fails, as in a cache that cannot be written, that is all that happens.
    async fn compile(&self) {
        let done = self.0.join(COMPILED);
        if done.exists() {
            return;
        }
        // Runs that share the cache leave the work to whichever of them comes first.
        let Ok(claim) = fs::File::create(self.0.join(COMPILING)) else { return };
        if claim.try_lock().is_err() {
            return;
        }
        let mut command = Command::new(self.python());
        // A cache that is copied or restored has other times, so the compiled files must not depend on those.
        command.args(["-I", "-m", "compileall", "-qq", "-f", "-j0", "--invalidation-mode=unchecked-hash"]);
        command.arg(self.0.join(LIBRARY).parent().unwrap_or(&self.0));
        command.env_clear().stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let Ok(mut process) = Supervised::spawn(command) else { return };
        // It reports a failure for the few files that are only examples of bad syntax.
        if let Ok(Ok(status)) = tokio::time::timeout(COMPILE_DEADLINE, process.child().wait()).await
            && status.code().is_some()
        {
            fs::write(done, "").ok();
        }
    }

    /// botocore's models of AWS's services, a folder for each.
    pub fn service_models(&self) -> PathBuf {
        self.0.join(LIBRARY).join("botocore/data")
    }
}

/// The programs that are made of several packages: the AWS emulator and bubblewrap.
pub struct Bundles<'p>(pub(super) &'p Programs);

impl Bundles<'_> {
    /// The emulator, which is fetched on first use.
    pub async fn moto(&self) -> Result<Moto, Error> {
        self.require_emulator()?;
        let moto = Moto(self.bundle(MOTO).await?);
        moto.compile().await;
        Ok(moto)
    }

    /// Where [`Self::moto`] would find it. Nothing is fetched.
    pub fn locate_moto(&self) -> Result<ProgramLocation, Error> {
        self.require_emulator()?;
        let python = self.bundle_folder(MOTO)?.join(MOTO.name).join(MOTO.executable);
        Ok(seal::locate(python, MOTO.bytes()))
    }

    /// Whether [`Self::bubblewrap`] is one that can be fetched.
    pub fn has_bubblewrap_pinned(&self) -> bool {
        self.0.platform == Ok(Subdir::Linux64)
    }

    /// Whether it is pinned, and not in the cache.
    pub fn lacks_bubblewrap(&self) -> bool {
        let executable = self.bundle_folder(BUBBLEWRAP).map(|it| it.join(BUBBLEWRAP.name).join(BUBBLEWRAP.executable));
        self.has_bubblewrap_pinned() && !executable.is_ok_and(|executable| seal::is_whole(&executable))
    }

    /// The `bwrap` in the user's folder, or else the pinned one, or where that cannot be had, the one on `PATH`.
    pub async fn bubblewrap(&self) -> Result<PathBuf, Error> {
        if let Some(dir) = &self.0.bin_dir
            && let Some(own) = own::in_folder(dir, "bwrap")?
        {
            return Ok(own);
        }
        let pinned = if self.has_bubblewrap_pinned() {
            self.bundle(BUBBLEWRAP).await.map(|folder| folder.join(BUBBLEWRAP.executable))
        } else {
            Err(Error::NoBubblewrap { platform: self.0.platform() })
        };
        pinned.or_else(|error| own::on_path("bwrap").ok_or(error))
    }

    fn require_emulator(&self) -> Result<(), Error> {
        if self.0.platform == Ok(Subdir::Linux64) {
            Ok(())
        } else {
            Err(Error::NoEmulator { platform: self.0.platform() })
        }
    }

    fn bundle_folder(&self, Bundle { name, version, table, .. }: Bundle) -> Result<PathBuf, Error> {
        self.0.folder(name, &format!("{version}-{:.12}", hex::encode(Sha256::digest(table))))
    }

    /// The top of its files.
    async fn bundle(&self, bundle: Bundle) -> Result<PathBuf, Error> {
        let folder = self.bundle_folder(bundle)?;
        let top = folder.join(bundle.name);
        if let Some(lock) = self.0.claim(bundle.name, bundle.version, &folder, &top.join(bundle.executable)).await? {
            self.fetch_packages(bundle, &folder, top.clone(), lock).await?;
        }
        Ok(top)
    }

    async fn fetch_packages(&self, bundle: Bundle, folder: &Path, top: PathBuf, lock: fs::File) -> Result<(), Error> {
        install_crypto();
        let total = bundle.bytes();
        let report = |stage, received| (self.0.progress)(Download { name: bundle.name, received, total, stage });
        let (mut fetched, mut done) = (Vec::new(), 0);
        for pin in bundle.packages() {
            let url = download::url(self.0.mirror.as_deref(), pin)?;
            let on_received = |received| report(DownloadStage::Fetching, done + received);
            fetched.push((pin, download::verified(pin, url, folder, self.0.stall_deadline, on_received).await?));
            done += pin.bytes;
        }
        report(DownloadStage::Unpacking, total);
        let partial = folder.join("partial");
        tokio::task::spawn_blocking(move || {
            // This thread runs on if the future is dropped, so it is the one to hold the lock.
            let _lock = lock;
            for earlier in [&partial, &top].into_iter().filter(|earlier| earlier.exists()) {
                fs::remove_dir_all(earlier)?;
            }
            // A package that suits any Python has its files under this name.
            fs::create_dir_all(partial.join(LIBRARY))?;
            std::os::unix::fs::symlink(LIBRARY, partial.join("site-packages"))?;
            fetched.iter().try_for_each(|(pin, package)| unpack::whole(*pin, package, &partial))?;
            seal::write(&partial.join(bundle.executable))?;
            fs::rename(partial, top)?;
            fetched.into_iter().try_for_each(|(_, package)| fs::remove_file(package))
        })
        .await
        .unwrap_or_else(|stopped| Err(io::Error::other(stopped)))
        .map_err(|cause| Error::Cache { path: folder.into(), cause })?;
        report(DownloadStage::Done, total);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_but_the_first_is_a_package() {
        for bundle @ Bundle { name, version, table, .. } in [MOTO, BUBBLEWRAP] {
            assert_eq!(bundle.packages().count(), table.lines().count() - 1);
            assert!(bundle.packages().any(|pin| pin.package.starts_with(&format!("{name}-{version}-"))));
        }
    }
}
