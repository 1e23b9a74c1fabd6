//! The AWS emulator. It is many packages, which run from one folder with no installer.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rattler_conda_types::Subdir;
use sha2::{Digest, Sha256};

use super::{Download, DownloadStage, Location, Pin, Programs, download, pins, unpack};
use crate::{Error, install_crypto};

const NAME: &str = "moto";
const VERSION: &str = "5.1.22";
const PACKAGES: &str = include_str!("moto.txt");
const LIBRARY: &str = "lib/python3.12/site-packages";

/// moto, with a Python of its own.
#[derive(Clone, Debug)]
pub struct Moto(PathBuf);

impl Moto {
    /// What it is fetched as.
    pub const NAME: &str = NAME;

    /// The pinned version.
    pub const VERSION: &str = VERSION;

    /// The interpreter.
    pub fn python(&self) -> PathBuf {
        self.0.join("bin/python3.12")
    }

    /// botocore's models of AWS's services, a folder for each.
    pub fn service_models(&self) -> PathBuf {
        self.0.join(LIBRARY).join("botocore/data")
    }
}

fn packages() -> impl Iterator<Item = Pin> {
    pins::read(PACKAGES, NAME)
}

fn total_bytes() -> u64 {
    packages().map(|pin| pin.bytes).sum()
}

impl Programs {
    /// The emulator, which is fetched on first use.
    pub async fn moto(&self) -> Result<Moto, Error> {
        let folder = self.moto_folder()?;
        let moto = Moto(folder.join(NAME));
        if let Some(lock) = self.claim(NAME, VERSION, &folder, &moto.python()).await? {
            self.fetch_packages(&folder, moto.0.clone(), lock).await?;
        }
        Ok(moto)
    }

    /// Where [`Self::moto`] would find it. Nothing is fetched.
    pub fn locate_moto(&self) -> Result<Location, Error> {
        let python = Moto(self.moto_folder()?.join(NAME)).python();
        Ok(if python.is_file() { Location::Cached(python) } else { Location::Remote(total_bytes()) })
    }

    fn moto_folder(&self) -> Result<PathBuf, Error> {
        if self.platform != Ok(Subdir::Linux64) {
            return Err(Error::NoEmulator { platform: self.platform() });
        }
        self.folder(NAME, &format!("{VERSION}-{:.12}", hex::encode(Sha256::digest(PACKAGES))))
    }

    async fn fetch_packages(&self, folder: &Path, target: PathBuf, lock: fs::File) -> Result<(), Error> {
        install_crypto();
        let total = total_bytes();
        let report = |stage, received| (self.progress)(Download { name: NAME, received, total, stage });
        let (mut fetched, mut done) = (Vec::new(), 0);
        for pin in packages() {
            let url = download::url(self.mirror.as_deref(), pin)?;
            let on_received = |received| report(DownloadStage::Fetching, done + received);
            fetched.push((pin, download::verified(pin, url, folder, self.stall_deadline, on_received).await?));
            done += pin.bytes;
        }
        report(DownloadStage::Unpacking, total);
        let partial = folder.join("partial");
        tokio::task::spawn_blocking(move || {
            // This thread runs on if the future is dropped, so it is the one to hold the lock.
            let _lock = lock;
            if partial.exists() {
                fs::remove_dir_all(&partial)?;
            }
            // A package that suits any Python has its files under this name.
            fs::create_dir_all(partial.join(LIBRARY))?;
            std::os::unix::fs::symlink(LIBRARY, partial.join("site-packages"))?;
            fetched.iter().try_for_each(|(pin, package)| unpack::whole(*pin, package, &partial))?;
            fs::rename(partial, target)?;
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
        assert_eq!(packages().count(), PACKAGES.lines().count() - 1);
        assert!(packages().any(|pin| pin.package.starts_with(&format!("{NAME}-{VERSION}-"))));
    }
}
