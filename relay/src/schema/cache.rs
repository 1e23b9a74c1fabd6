//! Keeps each provider's schema on disk, by the hash of its binary. Asking the aws provider for it takes seconds.
//!
//! A file that is missing or damaged only means that the provider is asked again.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use sha2::{Digest, Sha256};

use crate::waiters::Waiters;
use crate::wire::Protocol;

const HASH_BYTES: usize = 32;

/// The place of one binary's schema.
pub(crate) struct CachedSchema {
    /// The binary's SHA-256.
    pub(crate) binary: String,
    file: Option<PathBuf>,
}

impl CachedSchema {
    pub(crate) async fn of(executable: &Path, cache: Option<&Path>) -> io::Result<Self> {
        let (executable, cache) = (executable.to_owned(), cache.map(Path::to_owned));
        let find = move || {
            let binary = hash_of(&executable, cache.as_deref())?;
            Ok(Self { file: cache.map(|dir| dir.join(format!("{binary}.schema"))), binary })
        };
        tokio::task::spawn_blocking(find).await?
    }

    pub(crate) fn read(&self) -> Option<(Protocol, Bytes)> {
        let saved = read_checked(self.file.as_ref()?)?;
        Some((Protocol::numbered(*saved.first()?)?, saved.slice(1..)))
    }

    /// Where the binary's waiters sleep, which is kept beside its schema.
    pub(crate) async fn waiters(&self, executable: &Path) -> io::Result<Waiters> {
        let (executable, file) = (executable.to_owned(), self.file.as_ref().map(|it| it.with_extension("waiters")));
        let find = move || {
            let saved = file.as_deref().and_then(read_checked).and_then(|it| serde_json::from_slice(&it).ok());
            saved.unwrap_or_else(|| {
                let waiters = Waiters::of(&executable);
                if let (Some(file), Ok(content)) = (file, serde_json::to_vec(&waiters)) {
                    write_checked(&file, &content).ok();
                }
                waiters
            })
        };
        Ok(tokio::task::spawn_blocking(find).await?)
    }

    pub(crate) fn write(&self, protocol: Protocol, schema: &Bytes) {
        if let Some(file) = &self.file {
            write_checked(file, &[&[protocol.number()], &schema[..]].concat()).ok();
        }
    }
}

/// Returns a binary's SHA-256. It may have more than a gigabyte, so that is kept in `cache` for as long as the file stays
/// as it is.
pub fn hash_of(executable: &Path, cache: Option<&Path>) -> io::Result<String> {
    let file = File::open(executable)?;
    let facts = file.metadata()?;
    let identity = format!("{:?}", (facts.dev(), facts.ino(), facts.size(), facts.ctime(), facts.ctime_nsec()));
    let memo = cache.map(|dir| dir.join(format!("{}.hash", hex::encode(Sha256::digest(identity)))));
    if let Some(known) = memo.as_deref().and_then(read_checked) {
        return Ok(hex::encode(known));
    }
    let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 20, file), Sha256::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    let hash = hasher.finalize();
    if let Some(memo) = memo {
        write_checked(&memo, &hash).ok();
    }
    Ok(hex::encode(hash))
}

fn read_checked(file: &Path) -> Option<Bytes> {
    let bytes = Bytes::from(fs::read(file).ok()?);
    let (checksum, content) = bytes.split_at_checked(HASH_BYTES)?;
    (Sha256::digest(content)[..] == *checksum).then(|| bytes.slice(HASH_BYTES..))
}

/// Another run may be reading the file, so it is replaced in one move.
fn write_checked(file: &Path, content: &[u8]) -> io::Result<()> {
    let mut partial = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    partial.write_all(&Sha256::digest(content))?;
    partial.write_all(content)?;
    partial.persist(file)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_schema_serves_only_the_same_binary_and_only_while_it_is_whole() {
        let dir = tempfile::tempdir().unwrap();
        let entry = async |name: &str, content: &str| {
            fs::write(dir.path().join(name), content).unwrap();
            CachedSchema::of(&dir.path().join(name), Some(dir.path())).await.unwrap()
        };
        entry("provider", "one").await.write(Protocol::Six, &Bytes::from("schema"));
        let copy = entry("copy", "one").await;
        assert_eq!(copy.read(), Some((Protocol::Six, Bytes::from("schema"))));
        assert_eq!(entry("provider", "another").await.read(), None);

        let file = copy.file.clone().unwrap();
        fs::write(&file, &fs::read(&file).unwrap()[..HASH_BYTES + 3]).unwrap();
        assert_eq!(copy.read(), None);
    }
}
