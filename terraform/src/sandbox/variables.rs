//! The values that a root module gets from outside its folder.

use std::{collections::BTreeMap, ffi::OsString, fs, path::PathBuf};

use applyrace_model::Caveat;

use super::{
    Error,
    error::unreadable,
    mirror::Mirror,
    syntax::{Document, Fragment},
};

#[derive(Clone, Debug, Default)]
pub(super) struct Variables {
    /// `-var` and `-var-file`. Later ones win.
    pub(super) arguments: Vec<OsString>,
    /// `TF_VAR_*`, over those of this process.
    pub(super) environment: BTreeMap<OsString, OsString>,
}

/// The user's variable files, for one folder.
#[derive(Default)]
pub(super) struct VariableFiles {
    pub(super) arguments: Vec<OsString>,
    pub(super) fragments: Vec<Fragment>,
    pub(super) caveats: Vec<Caveat>,
}

impl VariableFiles {
    /// A folder at a commit gets each file as of that commit, if that has it. A change may be in the file alone.
    pub(super) async fn copy(files: &[PathBuf], mirror: &mut Mirror) -> Result<Self, Error> {
        let mut copied = Self::default();
        for file in files {
            let file = fs::canonicalize(file).map_err(unreadable(file))?;
            let mut original = mirror.include(&file).await?;
            if !mirror.copy_of(&original).is_file() {
                original = mirror.include_from_disk(&file).await?;
                copied.caveats.extend(mirror.origin().commit().map(|_| Caveat::NotInCommit(file.clone())));
            }
            let copy = mirror.copy_of(&original);
            copied.fragments.extend(Document::read(&copy, &file)?.outline.fragments);
            copied.arguments.push(["-var-file=".as_ref(), copy.as_os_str()].into_iter().collect());
        }
        Ok(copied)
    }
}
