//! Keeps Terraform states from one run to the next, each under a digest of all that decides it.
//!
//! An entry is encrypted with a key that is made from that digest, and its file is named by another hash of it. So only
//! a run that has the same inputs can read it, and a damaged or misplaced file fails to open. An entry that cannot be
//! read or written only means that the state is made again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};
use sha2::{Digest, Sha256};

const EXTENSION: &str = "state";

/// How much the folder may hold. The entries that were used longest ago go first.
#[derive(Clone, Copy)]
struct Bounds {
    bytes: u64,
    entries: usize,
}

const BOUNDS: Bounds = Bounds { bytes: 256 << 20, entries: 2000 };

/// The place of one state in the cache.
pub struct StateEntry {
    file: PathBuf,
    key: [u8; 32],
}

impl StateEntry {
    /// The entry in `folder` for a state that follows from `inputs` alone.
    pub fn new(folder: &Path, inputs: &[u8]) -> Self {
        let hash = |purpose: &str| Sha256::new().chain_update(purpose).chain_update(inputs).finalize();
        Self { file: folder.join(hex::encode(hash("name"))).with_extension(EXTENSION), key: hash("key").into() }
    }

    /// Returns what was saved, if it is there and whole.
    pub fn load(&self) -> Option<Vec<u8>> {
        if !fs::symlink_metadata(&self.file).is_ok_and(|facts| facts.is_file() && facts.len() <= BOUNDS.bytes) {
            return None;
        }
        let mut sealed = fs::read(&self.file).ok()?;
        let (nonce, rest) = sealed.split_first_chunk_mut::<NONCE_LEN>()?;
        let packed = self.cipher()?.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), rest).ok()?;
        // In a folder that cannot be written, the entry only looks older than it is.
        File::open(&self.file).and_then(|file| file.set_modified(SystemTime::now())).ok();
        zstd::decode_all(&*packed).ok()
    }

    /// Saves `content`, and makes room for it.
    pub fn save(&self, content: &[u8]) -> io::Result<()> {
        self.save_within(content, BOUNDS)
    }

    fn save_within(&self, content: &[u8], bounds: Bounds) -> io::Result<()> {
        let (mut nonce, mut sealed) = ([0; NONCE_LEN], zstd::encode_all(content, 1)?);
        let cannot_seal = || io::Error::other("the state cannot be encrypted");
        SystemRandom::new().fill(&mut nonce).map_err(|_| cannot_seal())?;
        let cipher = self.cipher().ok_or_else(cannot_seal)?;
        let nonce_of_entry = Nonce::assume_unique_for_key(nonce);
        cipher.seal_in_place_append_tag(nonce_of_entry, Aad::empty(), &mut sealed).map_err(|_| cannot_seal())?;

        let folder = self.file.parent().unwrap_or(&self.file);
        fs::create_dir_all(folder)?;
        // Another run may be reading the entry, so it is replaced in one move.
        let mut partial = tempfile::NamedTempFile::new_in(folder)?;
        partial.write_all(&nonce)?;
        partial.write_all(&sealed)?;
        partial.persist(&self.file)?;
        prune(folder, bounds)
    }

    fn cipher(&self) -> Option<LessSafeKey> {
        UnboundKey::new(&CHACHA20_POLY1305, &self.key).ok().map(LessSafeKey::new)
    }
}

/// The user names the folder, so nothing is removed that is not named like an entry.
fn prune(folder: &Path, bounds: Bounds) -> io::Result<()> {
    let mut entries = Vec::new();
    for path in fs::read_dir(folder)?.flatten().map(|entry| entry.path()) {
        let has_a_hash =
            path.file_stem().is_some_and(|stem| hex::decode(stem.as_encoded_bytes()).is_ok_and(|it| it.len() == 32));
        if has_a_hash
            && path.extension().is_some_and(|extension| extension == EXTENSION)
            && let Ok(facts) = fs::symlink_metadata(&path)
        {
            entries.push((facts.modified()?, facts.len(), path));
        }
    }
    entries.sort();
    let mut bytes = 0;
    for (count, (_, length, path)) in entries.iter().rev().enumerate() {
        bytes += length;
        if count >= bounds.entries || bytes > bounds.bytes {
            // Another run may have removed it already.
            fs::remove_file(path).ok();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const STATE: &[u8] = b"a password that the configuration has as a literal";

    #[test]
    fn an_entry_opens_only_with_its_own_inputs_and_only_while_it_is_whole() {
        let dir = tempfile::tempdir().unwrap();
        let [entry, other] = [b"one", b"two"].map(|inputs| StateEntry::new(dir.path(), inputs));
        entry.save(STATE).unwrap();
        assert_eq!((entry.load().as_deref(), other.load()), (Some(STATE), None));

        let saved = fs::read(&entry.file).unwrap();
        assert!(!saved.windows(8).any(|part| part == b"password"));
        fs::write(&other.file, &saved).unwrap();
        assert_eq!(other.load(), None);
        for position in 0..saved.len() {
            let mut flipped = saved.clone();
            flipped[position] ^= 1;
            for damaged in [&flipped[..], &saved[..position]] {
                fs::write(&entry.file, damaged).unwrap();
                assert_eq!(entry.load(), None, "{position}");
            }
        }
    }

    #[test]
    fn the_entry_that_was_used_longest_ago_goes_first_and_other_files_stay() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("mine.state"), STATE).unwrap();
        let entries = [b"a", b"b", b"c"].map(|inputs| StateEntry::new(dir.path(), inputs));
        for (entry, seconds) in entries[..2].iter().zip(1..) {
            entry.save(STATE).unwrap();
            File::open(&entry.file)
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
                .unwrap();
        }
        entries[0].load().unwrap();
        entries[2].save_within(STATE, Bounds { entries: 2, ..BOUNDS }).unwrap();
        assert_eq!(entries.each_ref().map(|entry| entry.file.exists()), [true, false, true]);

        entries[1].save_within(STATE, Bounds { bytes: 10, ..BOUNDS }).unwrap();
        assert_eq!(entries.each_ref().map(|entry| entry.file.exists()), [false; 3]);
        assert!(dir.path().join("mine.state").exists());
    }
}
