//! Where a release's chart is: where the user says, under the root, or in a repository.

use std::path::{Path, PathBuf};

use applyrace_programs::Programs;
use sha2::{Digest, Sha256};

use super::ChartSources;
use super::helm::Helm;
use super::logins::ChartLogin;
use crate::error::FolderError;
use crate::object::marked::Attribute;
use crate::plan::{Change, Side};
use crate::sandbox::WorkingCopy;
use crate::source::GivenChart;

/// A folder or an archive.
pub(super) struct LocatedChart {
    pub(super) path: PathBuf,
    /// The version that the release has, if this chart was not chosen by it.
    pub(super) unchecked_version: Option<String>,
}

pub(super) struct ChartLocator<'a> {
    sources: &'a ChartSources,
    /// For each side, the one before the change first.
    roots: [Option<PathBuf>; 2],
    /// For a dry pass, the folder of the sandbox. Its charts must be in there, and it may ask loopback even offline.
    copies: Option<PathBuf>,
    programs: &'a Programs,
}

/// How the user can name the release.
pub(super) fn handle(change: &Change, side: Side) -> &str {
    let name = Some(Attribute::of(change, side).get("name")).filter(|name| !name.is_sensitive());
    name.and_then(|name| name.required().ok()).unwrap_or(&change.address)
}

pub(super) fn is_same_version(one: &str, other: &str) -> bool {
    one.trim_start_matches('v') == other.trim_start_matches('v')
}

impl<'a> ChartLocator<'a> {
    pub(super) fn new(
        sources: &'a ChartSources,
        copies: Option<&[WorkingCopy; 2]>,
        releases: &[&Change],
        programs: &'a Programs,
    ) -> Result<Self, FolderError> {
        if let Some(given) = sources.given.iter().find(|given| !releases.iter().any(|change| given.is_of(change))) {
            let known = releases.iter().map(|change| change.address.clone()).collect();
            return Err(FolderError::NoSuchRelease { release: given.release.clone(), known });
        }
        let existing = |path: &PathBuf| {
            let found = std::fs::read_dir(path).and_then(|_| path.canonicalize());
            found.map_err(|cause| FolderError::Unreadable { path: path.clone(), cause })
        };
        let root = sources.root.as_ref().map(existing).transpose()?;
        Ok(Self {
            sources,
            roots: [copies.map(|[before, _]| before.dir().to_owned()).or(root.clone()), root],
            copies: copies.map(|[before, _]| before.sandbox_root().to_owned()),
            programs,
        })
    }

    /// The inner error says why it cannot be had, and the way out.
    pub(super) async fn find(
        &self,
        change: &Change,
        side: Side,
        helm: &mut Helm<'_>,
    ) -> Result<Result<LocatedChart, String>, FolderError> {
        let release = Attribute::of(change, side);
        let open = |name| Some(release.get(name)).filter(|it| !it.is_sensitive()).and_then(|it| it.text().ok());
        let version = release.get("metadata").block().get("version").required().ok().or(open("version").flatten());
        let unchecked = |path| LocatedChart { path, unchecked_version: version.map(str::to_owned) };

        let given = || self.sources.given.iter().rev().filter(|given| given.is_of(change));
        let has_version =
            |given: &&GivenChart| given.version.as_deref().zip(version).is_some_and(|(a, b)| is_same_version(a, b));
        if let Some(given) = given().find(has_version) {
            return Ok(Ok(LocatedChart { path: given.path.clone(), unchecked_version: None }));
        } else if let Some(given) = given().find(|given| given.version.is_none()) {
            return Ok(Ok(unchecked(given.path.clone())));
        }

        let supply = format!("give it with --chart {}=PATH", handle(change, side));
        let (Some(Some(chart)), Some(repository)) = (open("chart"), open("repository")) else {
            return Ok(Err(format!("which chart it has is sensitive, or known only after the apply; {supply}")));
        };
        let is_remote = chart.contains("://") || repository.is_some_and(|repository| repository.contains("://"));
        let named = Path::new(repository.unwrap_or_default()).join(chart);
        if !is_remote {
            match self.roots[side as usize].as_ref().map(|root| root.join(&named).canonicalize()) {
                Some(Ok(path)) if !self.may_read(&path) => {
                    return Ok(Err(format!(
                        "its chart is outside the repository; pass --allow-read PATH, or {supply}"
                    )));
                }
                Some(Ok(path)) => return Ok(Ok(unchecked(path))),
                // Only REPOSITORY/CHART could be one of the user's repositories.
                Some(Err(_)) if named.is_relative() && !named.starts_with(".") && named.iter().count() == 2 => {}
                Some(Err(cause)) => {
                    return Ok(Err(format!("its chart {} is not under --root: {cause}; {supply}", named.display())));
                }
                None => {
                    return Ok(Err(format!(
                        "its chart {} is not in the plan; name the configuration's folder with --root, or {supply}",
                        named.display()
                    )));
                }
            }
        }
        let reference = match repository {
            Some(registry) if registry.starts_with("oci://") => {
                ChartReference::Whole(format!("{}/{chart}", registry.trim_end_matches('/')))
            }
            Some(url) if is_remote && !chart.contains("://") => ChartReference::In { url, chart },
            _ if is_remote => ChartReference::Whole(chart.to_owned()),
            _ => ChartReference::Whole(named.to_string_lossy().into_owned()),
        };
        // A URL may hold a password.
        let name = chart.rsplit('/').next().unwrap_or_default().split('?').next().unwrap_or_default();
        let what = format!("its chart {name}{}", version.map(|version| format!(" {version}")).unwrap_or_default());
        let own = |name| release.get(name).text().ok().flatten().filter(|text| !text.is_empty());
        let login = own("repository_username")
            .zip(own("repository_password"))
            .map(|(user, password)| ChartLogin { user, password });
        let fetched = self.fetch(&reference, version, login, helm).await?;
        Ok(fetched
            .map(|path| LocatedChart { path, unchecked_version: None })
            .map_err(|why| format!("{what} {why}; {supply}")))
    }

    fn may_read(&self, chart: &Path) -> bool {
        let is_let_in = || self.programs.readable().iter().any(|readable| chart.starts_with(readable));
        self.copies.as_ref().is_none_or(|copies| chart.starts_with(copies) || is_let_in())
    }

    /// A chart that is named by its version is kept in the cache, and serves offline from then on.
    async fn fetch(
        &self,
        reference: &ChartReference<'_>,
        version: Option<&str>,
        login: Option<ChartLogin<'_>>,
        helm: &mut Helm<'_>,
    ) -> Result<Result<PathBuf, String>, FolderError> {
        if !self.sources.may_fetch {
            return Ok(Err("is fetched only with --root".to_owned()));
        }
        let digest = Sha256::digest(format!("{reference:?} {version:?}"));
        let name: String = digest.iter().take(12).map(|byte| format!("{byte:02x}")).collect();
        let archive = self.programs.cache_folder("charts")?.join(format!("{name}.tgz"));
        let is_exact = version.is_some_and(|version| semver::Version::parse(version.trim_start_matches('v')).is_ok());
        if is_exact && archive.is_file() {
            return Ok(Ok(archive));
        } else if self.programs.is_offline() && !(self.copies.is_some() && reference.is_on_this_machine()) {
            return Ok(Err("was not fetched, because of --offline".to_owned()));
        }
        Ok(helm
            .pull(reference, version, login, &archive)
            .await?
            .map(|()| archive)
            .map_err(|why| format!("cannot be fetched: {why}")))
    }
}

/// A chart, as `helm pull` takes it.
#[derive(Debug)]
pub(super) enum ChartReference<'a> {
    In { url: &'a str, chart: &'a str },
    Whole(String),
}

impl ChartReference<'_> {
    fn is_on_this_machine(&self) -> bool {
        let address = match self {
            Self::In { url, .. } => url,
            Self::Whole(whole) => whole.as_str(),
        };
        let authority = address.split_once("://").and_then(|(_, rest)| rest.split('/').next()).unwrap_or_default();
        !authority.contains('@') && matches!(authority.split(':').next(), Some("127.0.0.1" | "localhost"))
    }
}
