//! Tells whether a cached executable is still the file that was unpacked. Caches get copied, restored and cut short.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ProgramLocation;

/// It lies beside the executable.
#[derive(Serialize, Deserialize)]
struct Seal {
    bytes: u64,
    /// In seconds and nanoseconds. A file may have a gigabyte, so it is hashed again only if this has moved.
    modified: (i64, i64),
    sha256: String,
}

fn seal_file(executable: &Path) -> PathBuf {
    executable.with_file_name("seal.json")
}

impl Seal {
    fn of(executable: &Path) -> io::Result<Self> {
        let file = File::open(executable)?;
        let (facts, mut hasher) = (file.metadata()?, Sha256::new());
        let mut reader = BufReader::with_capacity(1 << 20, file);
        while let chunk @ [_, ..] = reader.fill_buf()? {
            hasher.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        let (modified, sha256) = ((facts.mtime(), facts.mtime_nsec()), hex::encode(hasher.finalize()));
        Ok(Self { bytes: facts.len(), modified, sha256 })
    }

    /// Another run may be reading the seal, so it is replaced in one move.
    fn save_beside(&self, executable: &Path) -> io::Result<()> {
        let mut partial = tempfile::Builder::new();
        partial.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644));
        let partial = partial.tempfile_in(executable.parent().unwrap_or(executable))?;
        serde_json::to_writer(&partial, self)?;
        partial.persist(seal_file(executable))?;
        Ok(())
    }
}

/// Records what has just been unpacked.
pub(super) fn write(executable: &Path) -> io::Result<()> {
    Seal::of(executable)?.save_beside(executable)
}

pub(super) fn is_whole(executable: &Path) -> bool {
    let Ok(facts) = fs::metadata(executable) else { return false };
    let seal = fs::read(seal_file(executable)).ok().and_then(|bytes| serde_json::from_slice::<Seal>(&bytes).ok());
    match seal {
        _ if !facts.is_file() || facts.mode() & 0o111 == 0 => false,
        None => has_all_its_parts(executable),
        Some(seal) if seal.bytes != facts.len() => false,
        Some(seal) if seal.modified == (facts.mtime(), facts.mtime_nsec()) => true,
        Some(seal) => {
            let Some(now) = Seal::of(executable).ok().filter(|now| now.sha256 == seal.sha256) else { return false };
            // In a cache that cannot be written, the file is hashed every time.
            let _ = now.save_beside(executable);
            true
        }
    }
}

/// For a file that has come without its seal. An executable ends with tables, which a short one lacks.
fn has_all_its_parts(executable: &Path) -> bool {
    File::open(executable).is_ok_and(|file| object::File::parse(&object::ReadCache::new(file)).is_ok())
}

/// `bytes` is the size of the download.
pub(super) fn locate(executable: PathBuf, bytes: u64) -> ProgramLocation {
    if is_whole(&executable) {
        ProgramLocation::Cached(executable)
    } else if executable.exists() {
        ProgramLocation::Damaged(bytes)
    } else {
        ProgramLocation::Remote(bytes)
    }
}
