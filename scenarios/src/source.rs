//! Where a file comes from: the disk, or the library inside the binary.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::library::LIBRARY;
use crate::{Error, Place};

/// Large enough for a bundle of CRDs.
const MAX_BYTES: u64 = 8 << 20;
const BUILT_IN: &str = "built-in:";

type Admits = Box<dyn Fn(&Path) -> bool + Send + Sync>;

/// A file names others, and is read again whenever its scenario is needed, so the limit is the whole process's.
static ADMITS: OnceLock<Admits> = OnceLock::new();

/// From now on, this process reads a scenario's files only if `admits` says so. Only the first call counts.
pub fn read_only_what(admits: impl Fn(&Path) -> bool + Send + Sync + 'static) {
    ADMITS.get_or_init(|| Box::new(admits));
}

/// Whether [`read_only_what`] lets this file or folder be read.
pub fn may_read(path: &Path) -> bool {
    ADMITS.get().is_none_or(|admits| admits(path))
}

/// The error for a path that [`may_read`] refuses.
pub fn outside_the_repository(path: &Path, named_at: &Place) -> Error {
    let cause = format!("{} is not a regular file or a folder of the repository, and was not read", path.display());
    named_at.error(cause, "keep it in the repository, or pass --allow-read PATH")
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum FileSource {
    Disk(PathBuf),
    Library(PathBuf),
}

impl FileSource {
    pub(crate) fn place(&self) -> Place {
        match self {
            Self::Disk(path) => Place::file(&path.to_string_lossy()),
            Self::Library(path) => Place::file(&format!("{BUILT_IN}{}", path.display())),
        }
    }

    /// The file that `path` names, seen from the file that `from` lies in.
    pub(crate) fn beside(from: &Place, path: &str) -> Self {
        match from.file.strip_prefix(BUILT_IN) {
            Some(file) => Self::Library(Path::new(file).parent().unwrap_or(Path::new("")).join(path)),
            None => Self::Disk(Path::new(&*from.file).parent().unwrap_or(Path::new("")).join(path)),
        }
    }

    /// The text of the file. If there is none, the error points at `named_at`.
    pub(crate) fn read(&self, named_at: &Place) -> Result<String, Error> {
        let unreadable = |cause: &dyn std::fmt::Display| {
            named_at.error(
                format!("cannot read {}: {cause}", self.place()),
                "check the path; one written in a scenario is relative to that file",
            )
        };
        let mut bytes = Vec::new();
        match self {
            Self::Library(path) => {
                bytes.extend(LIBRARY.get_file(path).ok_or_else(|| unreadable(&"no such file"))?.contents());
            }
            Self::Disk(path) if !may_read(path) => return Err(outside_the_repository(path, named_at)),
            Self::Disk(path) => {
                File::open(path)
                    .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
                    .map_err(|cause| unreadable(&cause))?;
            }
        }
        if bytes.len() as u64 > MAX_BYTES {
            return Err(self
                .place()
                .error("the file is over the limit of 8 MiB", "split it into several manifest files"));
        }
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(text.into_owned()),
            (text, _, true) => {
                let line = text.lines().position(|line| line.contains('\u{fffd}')).unwrap_or(0) as u64 + 1;
                Err(Place { line, ..self.place() }.error("this is not UTF-8 text", "save the file as UTF-8"))
            }
        }
    }
}
