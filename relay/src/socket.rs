//! Unix sockets whose path may be too long for an address.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use tokio::net::{UnixListener, UnixStream};

pub(crate) struct Socket {
    path: PathBuf,
    /// A long path is reached through its folder's descriptor.
    _folder: Option<File>,
}

impl Socket {
    /// `path` is relative to `dir` where the whole of it would not fit.
    pub(crate) fn at(dir: &Path, path: &Path) -> io::Result<Self> {
        if path.is_absolute() {
            return Ok(Self { path: path.into(), _folder: None });
        }
        let folder = File::open(dir)?;
        Ok(Self {
            path: Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(path),
            _folder: Some(folder),
        })
    }

    pub(crate) fn listen(&self) -> io::Result<UnixListener> {
        UnixListener::bind(&self.path)
    }

    pub(crate) async fn connect(&self) -> io::Result<UnixStream> {
        UnixStream::connect(&self.path).await
    }
}
