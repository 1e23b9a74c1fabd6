//! The values that a root module gets from outside its folder.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use applyrace_model::Caveat;
use applyrace_model::placeholder::has_token;

use crate::error::{FolderError, unreadable};
use crate::files::encryption::is_encrypted;
use crate::files::names::is_variables_file;
use crate::hcl::variables::values_in;
use crate::hcl::{Fragment, HclDocument};
use crate::source::mirror::FileMirror;

#[derive(Clone, Debug, Default)]
pub(crate) struct RootVariables {
    /// `-var` and `-var-file`. Later ones win.
    pub(crate) arguments: Vec<OsString>,
    /// `TF_VAR_*`, over those of this process.
    pub(super) environment: BTreeMap<OsString, OsString>,
    /// The variables that Terragrunt takes from a mock, a command or the environment. Their values may not be the real
    /// ones.
    pub(crate) guessed: BTreeSet<String>,
    /// The workspace that the user has selected.
    pub(crate) workspace: Option<String>,
}

/// The value that a variable is given.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GivenValue {
    /// As it is written.
    pub(crate) text: String,
    pub(crate) is_guessed: bool,
}

impl RootVariables {
    /// Every value that the root in `dir` gets, by the variable's name.
    pub(crate) fn given(&self, dir: &Path) -> BTreeMap<String, GivenValue> {
        self.all(dir).into_iter().collect()
    }

    /// Also those that a later one overrides.
    pub(super) fn all(&self, dir: &Path) -> Vec<(String, GivenValue)> {
        let mut given = Vec::new();
        for (name, value) in env::vars_os().chain(self.environment.clone()) {
            if let Some(name) = name.to_str().and_then(|name| name.strip_prefix("TF_VAR_")) {
                let is_made_up = self.guessed.contains(name) || has_token(&value.to_string_lossy());
                let is_guessed = is_made_up && env::var_os(format!("TF_VAR_{name}")).is_none();
                given.push((name.to_owned(), GivenValue { text: value.to_string_lossy().into_owned(), is_guessed }));
            }
        }
        let files = fs::read_dir(dir).into_iter().flatten().flatten();
        let mut files: Vec<_> = files.filter(|file| is_variables_file(&file.file_name().to_string_lossy())).collect();
        files.sort_by_key(fs::DirEntry::file_name);
        for (name, text) in files.iter().flat_map(|file| values_in(&file.path())) {
            let is_guessed = text == "null" && self.guessed.contains(&name);
            given.push((name, GivenValue { text, is_guessed }));
        }
        for (flag, value) in self.flags() {
            let values = match value.split_once('=') {
                _ if flag.ends_with("-var-file") => values_in(&dir.join(value)),
                Some((name, text)) => [(name.to_owned(), text.to_owned())].into(),
                None => BTreeMap::new(),
            };
            given.extend(values.into_iter().map(|(name, text)| (name, GivenValue { text, is_guessed: false })));
        }
        given
    }

    /// The files that its arguments name.
    pub(super) fn files(&self) -> impl Iterator<Item = String> {
        self.flags().into_iter().filter(|(flag, _)| flag.ends_with("-var-file")).map(|(_, file)| file)
    }

    /// Each of its arguments, with its value.
    fn flags(&self) -> Vec<(String, String)> {
        let (mut words, mut flags) = (self.arguments.iter().map(|word| word.to_string_lossy()), Vec::new());
        while let Some(word) = words.next() {
            flags.push(match word.split_once('=') {
                Some((flag, value)) => (flag.to_owned(), value.to_owned()),
                None => (word.to_string(), words.next().unwrap_or_default().into_owned()),
            });
        }
        flags
    }
}

/// The user's variable files, for one folder.
#[derive(Default)]
pub(super) struct VariableFiles {
    pub(super) arguments: Vec<OsString>,
    pub(super) fragments: Vec<Fragment>,
    pub(super) caveats: Vec<Caveat>,
    /// The copies that are not passed, as they are encrypted.
    pub(super) encrypted: Vec<PathBuf>,
}

impl VariableFiles {
    /// A folder at a commit gets each file as of that commit, if that has it. A change may be in the file alone.
    pub(super) async fn copy(files: &[PathBuf], mirror: &mut FileMirror) -> Result<Self, FolderError> {
        let mut copied = Self::default();
        for file in files {
            let file = fs::canonicalize(file).map_err(unreadable(file))?;
            let mut original = mirror.include(&file).await?;
            if !mirror.copy_of(&original).is_file() {
                original = mirror.include_from_disk(&file).await?;
                copied.caveats.extend(mirror.origin().commit().map(|_| Caveat::NotInCommit(file.clone())));
            }
            let copy = mirror.copy_of(&original);
            if is_encrypted(&copy) {
                copied.encrypted.push(copy);
                continue;
            }
            copied.fragments.extend(HclDocument::read(&copy, &file)?.outline.fragments);
            copied.arguments.push(file_argument(&copy));
        }
        Ok(copied)
    }
}

pub(crate) fn file_argument(file: &Path) -> OsString {
    ["-var-file=".as_ref(), file.as_os_str()].into_iter().collect()
}
