//! A copy of a chart that the user gives with `--chart`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::plan::Change;

/// `RELEASE=PATH`, or `RELEASE@VERSION=PATH`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct GivenChart {
    /// A release's name, or its resource's address.
    pub(crate) release: String,
    pub(crate) version: Option<String>,
    pub(crate) path: PathBuf,
}

impl FromStr for GivenChart {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (release, path) = text.split_once('=').ok_or("write it as RELEASE=PATH, like web=charts/web")?;
        let (release, version) = match release.rsplit_once('@').filter(|(_, version)| !version.ends_with(']')) {
            Some((release, version)) => (release, Some(version.to_owned())),
            None => (release, None),
        };
        let path = Path::new(path).canonicalize().map_err(|cause| format!("{path}: {cause}"))?;
        Ok(Self { release: release.to_owned(), version, path })
    }
}

impl GivenChart {
    /// `RELEASE` or `RELEASE@VERSION`, and the path.
    pub fn parts(&self) -> (String, PathBuf) {
        (self.version.iter().fold(self.release.clone(), |name, version| format!("{name}@{version}")), self.path.clone())
    }

    pub(crate) fn is_of(&self, change: &Change) -> bool {
        let is_named = [&change.before, &change.after].iter().any(|side| side["name"] == self.release);
        is_named || change.address == self.release || change.block() == self.release
    }
}
