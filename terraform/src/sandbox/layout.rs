//! Where things are in a sandbox, and how its paths and secrets are kept out of what is shown.

use std::fs;
use std::path::{Path, PathBuf};

use applyrace_model::Secrets;
use applyrace_programs::{Confinement, Protection};

use super::secrets::without_quoted_lines;
use crate::error::{FolderError, unwritable};

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// All that programs may change, but for their sockets.
    pub(super) root: PathBuf,
    /// The mirror holds links into the cache, so programs may only read it.
    pub(super) provider_mirror: PathBuf,
    pub(super) sockets: PathBuf,
    pub(super) secrets: Secrets,
    pub(super) state_file: PathBuf,
    pub(super) caller_dir: PathBuf,
    /// One for each folder.
    pub(super) places: Vec<Places>,
}

/// The directories that stand for `/`, for one folder.
#[derive(Clone, Debug)]
pub(super) struct Places {
    pub(super) mirror: PathBuf,
    /// Where Terragrunt puts a unit together. It stands for nothing.
    pub(super) downloads: PathBuf,
    /// For what Terragrunt has made.
    pub(super) rendered: PathBuf,
}

impl Places {
    pub(super) fn folders(&self) -> impl Iterator<Item = &Path> {
        [&self.mirror, &self.downloads, &self.rendered].into_iter().map(PathBuf::as_path)
    }
}

impl Layout {
    pub(super) fn create(scratch: &Path, sockets: &Path, folders: usize) -> Result<Self, FolderError> {
        let root = scratch.join("work");
        let places = (0..folders).map(|index| {
            let [mirror, downloads, rendered] =
                ["copy", "terragrunt", "unit"].map(|it| root.join(format!("{it}-{index}.d")));
            Places { mirror, downloads, rendered }
        });
        let places = places.collect();
        let layout = Self {
            state_file: root.join("terraform.tfstate"),
            caller_dir: root.join("files"),
            provider_mirror: scratch.join("providers"),
            sockets: sockets.to_owned(),
            secrets: Secrets::default(),
            places,
            root,
        };
        let mut dirs = vec![layout.home(), layout.provider_mirror.clone(), layout.caller_dir.clone(), layout.charts()];
        dirs.extend(layout.places.iter().flat_map(Places::folders).map(Path::to_owned));
        for dir in &dirs {
            fs::create_dir_all(dir).map_err(unwritable(dir))?;
        }
        Ok(layout)
    }

    /// What its programs see of it.
    pub(super) fn confinement(&self, protection: Protection) -> Confinement {
        Confinement::new(protection).writing([&self.root, &self.sockets]).reading([&self.provider_mirror])
    }

    /// Returns the folder that stands for `/` for the charts that the user gives, which all the folders share.
    pub(super) fn charts(&self) -> PathBuf {
        self.root.join("charts.d")
    }

    /// Where the states of the workspaces other than `default` are.
    pub(super) fn workspaces(&self) -> PathBuf {
        self.root.join("workspaces")
    }

    pub(super) fn state_of(&self, workspace: Option<&str>) -> PathBuf {
        workspace
            .map_or(self.root.clone(), |name| self.workspaces().join(name.replace('/', "_")))
            .join("terraform.tfstate")
    }

    /// The folders that stand for `/`.
    pub(super) fn mirrors(&self) -> impl Iterator<Item = PathBuf> {
        self.places.iter().flat_map(|places| [places.mirror.clone(), places.rendered.clone()]).chain([self.charts()])
    }

    pub(super) fn kubeconfig(&self) -> PathBuf {
        self.root.join("kubeconfig")
    }

    pub(super) fn proxy_authority(&self) -> PathBuf {
        self.root.join("proxy.pem")
    }

    pub(super) fn credential_file(&self) -> PathBuf {
        self.root.join("credential.json")
    }

    pub(super) fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// What a program has printed, fit for a report.
    pub(super) fn shown(&self, output: &[u8]) -> String {
        self.secrets.clean(self.scrub(&without_quoted_lines(&String::from_utf8_lossy(output))).trim())
    }

    /// `text` without the names of the temporary folders, which differ between any two sandboxes.
    pub(super) fn without_own_paths(&self, text: &str) -> String {
        let folders = [self.root.parent(), Some(&self.sockets)];
        let names = folders.into_iter().flatten().filter_map(Path::file_name);
        names.fold(text.to_owned(), |text, name| text.replace(&*name.to_string_lossy(), "<sandbox>"))
    }

    pub(super) fn scrub(&self, text: &str) -> String {
        self.mirrors()
            .map(|mirror| (mirror, Path::new("")))
            .chain(
                [&self.root, &self.provider_mirror, &self.sockets].map(|ours| (ours.clone(), Path::new("<sandbox>"))),
            )
            .fold(text.into(), |text, (ours, theirs)| text.replace(&*ours.to_string_lossy(), &theirs.to_string_lossy()))
    }
}
