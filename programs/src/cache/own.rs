//! The user's own copies of programs.

use std::{
    env, fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use super::Program;
use crate::Error;

/// The executable of this name in one of the absolute folders of `PATH`.
pub fn on_path(name: &str) -> Option<PathBuf> {
    // A relative entry would find a file of the repository that is under review.
    let folders = env::var_os("PATH")?;
    let mut paths = env::split_paths(&folders).filter(|dir| dir.is_absolute()).map(|dir| dir.join(name));
    paths.find(|path| fs::metadata(path).is_ok_and(|file| is_executable(&file)))
}

pub(super) fn in_folder(dir: &Path, name: &str) -> Result<Option<PathBuf>, Error> {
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

pub(super) fn binary(program: Program, path: &Path) -> Result<PathBuf, Error> {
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
