//! A digest of all that the tool reads when it runs in a working copy. It is the same in every sandbox.

use std::path::Path;
use std::{env, fs, io};

use sha2::{Digest, Sha256};

use super::WorkingCopy;
use crate::files::names::is_configuration;
use crate::process::environment::is_input_variable;

/// The functions whose results differ from one run to the next.
const UNSTEADY_FUNCTIONS: [&str; 3] = ["timestamp", "uuid", "bcrypt"];

struct CopyHasher<'c> {
    copy: &'c WorkingCopy,
    hasher: Sha256,
    is_steady: bool,
}

impl WorkingCopy {
    /// Returns the digest of its files, its variables and its workspace, as they are now. There is none if the
    /// configuration reads the clock or draws a random value.
    pub fn digest(&self) -> io::Result<Option<[u8; 32]>> {
        let mut all = CopyHasher { copy: self, hasher: Sha256::new(), is_steady: true };
        let own = self.layout.places.iter().filter(|places| places.folders().any(|it| self.dir.starts_with(it)));
        for folder in own.flat_map(|places| places.folders()).chain([self.layout.charts().as_path()]) {
            all.add_folder(folder)?;
        }
        all.add_text(&self.dir.to_string_lossy());
        for argument in self.variable_arguments() {
            let argument = argument.to_string_lossy();
            all.add_text(&argument);
            // The file may be the other side's.
            if let Some(file) = argument.strip_prefix("-var-file=") {
                all.add_file(&self.dir.join(file))?;
            }
        }
        let mut inherited: Vec<_> =
            env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_input_variable)).collect();
        inherited.sort();
        all.add_text(&format!("{:?}", (inherited, &self.variables.environment, &self.workspace)));
        Ok(all.is_steady.then(|| all.hasher.finalize().into()))
    }

    /// The tool's executable.
    pub fn binary(&self) -> &Path {
        &self.binary
    }

    /// Whether `text` has a path of this sandbox in it, and so would be wrong in another.
    pub fn is_named_in(&self, text: &str) -> bool {
        self.layout.without_own_paths(text) != text
    }
}

impl CopyHasher<'_> {
    fn add_bytes(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes.len().to_be_bytes());
        self.hasher.update(bytes);
    }

    fn add_text(&mut self, text: &str) {
        self.add_bytes(self.copy.layout.without_own_paths(text).as_bytes());
    }

    fn add_file(&mut self, file: &Path) -> io::Result<()> {
        match String::from_utf8(fs::read(file)?) {
            Ok(text) => {
                let is_called = |name: &&str| text.split(name).skip(1).any(|rest| rest.trim_start().starts_with('('));
                self.is_steady &= !(is_configuration(file) && UNSTEADY_FUNCTIONS.iter().any(is_called));
                self.add_text(&text);
            }
            Err(binary) => self.add_bytes(binary.as_bytes()),
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> io::Result<()> {
        // The tool's record of the backend has a hash of the state's path, and git's own files have times in them.
        let backend = self.copy.data_dir().join("terraform.tfstate");
        let is_read = |entry: &walkdir::DirEntry| entry.path() != backend && entry.file_name() != ".git";
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_read) {
            let entry = entry?;
            self.add_text(&entry.path().to_string_lossy());
            if entry.path_is_symlink() {
                self.add_text(&format!("a link to {}", fs::read_link(entry.path())?.display()));
            } else if entry.file_type().is_file() {
                self.add_file(entry.path())?;
            }
        }
        Ok(())
    }
}
