//! Taking files out of a conda package.

use std::{
    fs::{self, File, Permissions},
    io::{self, BufReader, Read},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use super::{pins::Pin, seal};

/// Puts the pin's executable at `target`, whole or not at all. The caller holds the folder's lock.
pub(super) fn executable(pin: Pin, package: &Path, target: &Path) -> io::Result<()> {
    // One fixed name, so that what a killed run left is overwritten.
    let partial = target.with_file_name("partial");
    let outcome =
        write(pin, package, &partial).and_then(|()| seal::write(&partial)).and_then(|()| fs::rename(&partial, target));
    if outcome.is_err() {
        let _ = fs::remove_file(&partial);
    }
    outcome
}

/// Unpacks all of a package into `folder`.
pub(super) fn whole(pin: Pin, package: &Path, folder: &Path) -> io::Result<()> {
    read(pin, package, |archive| tar::Archive::new(archive).unpack(folder))
}

fn write(pin: Pin, package: &Path, path: &Path) -> io::Result<()> {
    read(pin, package, |archive| extract(pin, archive, path))
}

/// Gives `take` the archive of the package's files.
fn read(pin: Pin, package: &Path, take: impl FnOnce(&mut dyn Read) -> io::Result<()>) -> io::Result<()> {
    let package = BufReader::new(File::open(package)?);
    if !pin.package.ends_with(".conda") {
        return take(&mut bzip2::bufread::MultiBzDecoder::new(package));
    }
    // A zip of two compressed archives: `info-` for the metadata, and `pkg-` for the files.
    let mut zip = zip::ZipArchive::new(package)?;
    let files = (0..zip.len())
        .find(|&index| zip.name_for_index(index).and_then(Result::ok).is_some_and(|name| name.starts_with("pkg-")));
    let files = files.ok_or_else(|| io::Error::other(format!("{} holds no files", pin.package)))?;
    take(&mut zstd::Decoder::new(zip.by_index(files)?)?)
}

fn extract(pin: Pin, archive: impl Read, path: &Path) -> io::Result<()> {
    for entry in tar::Archive::new(archive).entries()? {
        let entry = entry?;
        if entry.header().entry_type().is_file() && is_the_executable(pin, &entry.path()?) {
            return save(entry, path);
        }
    }
    Err(io::Error::other(format!("{} holds no {}", pin.package, pin.name)))
}

/// A provider has its version in its name, and lies in the folders of a registry.
fn is_the_executable(pin: Pin, path: &Path) -> bool {
    let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(pin.name));
    let is_a_version =
        |rest: &str| rest.strip_prefix("_v").is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    rest.is_some_and(|rest| is_a_version(rest) || rest.is_empty() && path.starts_with("bin"))
}

fn save(mut content: impl Read, path: &Path) -> io::Result<()> {
    let mut file = File::create(path)?;
    io::copy(&mut content, &mut file)?;
    file.set_permissions(Permissions::from_mode(0o755))?;
    // Otherwise a power cut could leave a short file under the final name.
    file.sync_all()
}
