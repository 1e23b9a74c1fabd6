//! Remote modules that are at hand: those given with `--module`, and those that a folder's own `init` has fetched.

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Folder, versions};
use crate::files::paths::{climbs, is_local};

const PUBLIC_REGISTRIES: [&str; 2] = ["registry.terraform.io/", "registry.opentofu.org/"];

/// One version of a remote module, in a folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Package {
    /// The module's source as a configuration writes it, with no `//` and subfolder.
    pub source: String,
    /// Only a registry's modules have one.
    pub version: Option<String>,
    /// The package's top folder.
    pub dir: PathBuf,
}

/// What the tool has installed, as it lists that in `modules.json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct ModulesManifest {
    pub(crate) modules: Vec<Installed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Installed {
    pub(crate) key: String,
    pub(crate) dir: PathBuf,
    #[serde(default)]
    source: String,
    version: Option<String>,
}

impl FromStr for Package {
    type Err = &'static str;

    /// `SOURCE@VERSION=PATH`, or for a source with no version, `SOURCE=PATH`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HELP: &str = "write it like terraform-aws-modules/eks/aws@20.37.2=../terraform-aws-eks";
        // A git source has `=` in its query, and a path may have one too.
        let query = text.find("?ref=").map_or(0, |at| at + "?ref=".len());
        let (module, dir) = text.split_at(query + text[query..].find('=').ok_or(HELP)?);
        let (source, version) = match module.rsplit_once('@') {
            Some((source, version)) if is_in_a_registry(source) => {
                (source, Some(semver::Version::parse(version.trim_start_matches('v')).map_err(|_| HELP)?.to_string()))
            }
            _ if is_in_a_registry(module) => return Err(HELP),
            _ => (module, None),
        };
        Ok(Self { source: split(source).0, version, dir: dir[1..].into() })
    }
}

impl Package {
    /// `SOURCE@VERSION`, as it is given.
    pub fn name(&self) -> String {
        self.version.iter().fold(self.source.clone(), |source, version| format!("{source}@{version}"))
    }
}

/// What the user has to call a copy of the module that a call asks for. A range of versions leaves one to fill in.
pub(crate) fn name_of_package(source: &str, version: Option<&str>) -> String {
    let package = applyrace_model::Secrets::default().clean(&split(source).0);
    let exact = version.and_then(|it| semver::Version::parse(it.trim_start_matches(['=', ' ', 'v'])).ok());
    match exact {
        _ if !is_in_a_registry(source) => package,
        Some(version) => format!("{package}@{version}"),
        None => format!("{package}@VERSION"),
    }
}

fn is_in_a_registry(source: &str) -> bool {
    let address = source.split("//").next().unwrap_or_default();
    let is_a_forge = ["github.com/", "bitbucket.org/"].iter().any(|host| address.starts_with(host));
    (3..=4).contains(&address.split('/').count()) && !is_a_forge && !address.contains([':', '?', '@'])
}

/// The package in one spelling, and the folder within it.
fn split(source: &str) -> (String, &str) {
    let (address, query) = source.split_at(source.find('?').unwrap_or(source.len()));
    let start = address.find("://").map_or(0, |at| at + "://".len());
    let (package, inner) = address.split_at(address[start..].find("//").map_or(address.len(), |at| start + at));
    let package = PUBLIC_REGISTRIES.iter().find_map(|host| package.strip_prefix(host)).unwrap_or(package);
    // The tool writes `github.com/a/b` down as `git::https://github.com/a/b.git`.
    let package = package.trim_start_matches("git::").trim_start_matches("https://").trim_end_matches(".git");
    let package = if is_in_a_registry(package) { package.to_lowercase() } else { package.to_owned() };
    (package + query, inner.trim_start_matches('/'))
}

/// The packages to choose from, the preferred ones first.
pub(crate) struct Packages(Vec<Package>);

impl Packages {
    /// Lists the `given` packages, then those that `init` fetched for `own`, and then those that it fetched for the
    /// other folders.
    pub(crate) fn new(given: &[Package], own: &Folder, all: &[Folder]) -> Self {
        let mut given = given.to_vec();
        given.sort_by_key(|it| std::cmp::Reverse(it.version.as_deref().and_then(|it| semver::Version::parse(it).ok())));
        let dirs = [own].into_iter().chain(all).filter_map(|folder| match folder {
            Folder::Dir(dir) | Folder::Git { dir, .. } | Folder::Patched { dir, .. } => dir.canonicalize().ok(),
            Folder::Files(_) => None,
        });
        Self(given.into_iter().chain(dirs.flat_map(|dir| fetched_by_init(&dir))).collect())
    }

    pub(crate) fn dirs(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|package| package.dir.as_path())
    }

    /// The package for a module call, and the folder within it.
    pub(crate) fn find<'s>(&self, source: &'s str, constraints: Option<&str>) -> Option<(&Path, &'s str)> {
        let (wanted, inner) = split(source);
        // The tool refuses a folder that is outside its package.
        if climbs(inner) {
            return None;
        }
        let fits = |package: &&Package| {
            let both = constraints.zip(package.version.as_deref());
            package.source == wanted && both.is_none_or(|(constraints, version)| versions::allows(constraints, version))
        };
        self.0.iter().find(fits).map(|package| (package.dir.as_path(), inner))
    }
}

/// A list that cannot be read is a cache that is not there.
fn fetched_by_init(root: &Path) -> Vec<Package> {
    // The list may have been committed, so it and the folders that it names count only if they are really in the cache.
    let within_cache =
        |path: PathBuf| path.canonicalize().ok().filter(|it| it.starts_with(root.join(".terraform/modules")));
    let list = within_cache(root.join(".terraform/modules/modules.json")).filter(|list| list.is_file());
    let bytes = list.and_then(|list| fs::read(list).ok()).unwrap_or_default();
    let modules = serde_json::from_slice(&bytes).map_or(Vec::new(), |manifest: ModulesManifest| manifest.modules);
    let is_remote = |it: &Installed| !it.source.is_empty() && !is_local(&it.source) && !it.source.starts_with("file:");
    let package = |Installed { dir, source, version, .. }: Installed| {
        let (source, inner) = split(&source);
        let dir = within_cache(root.join(dir.ancestors().nth(Path::new(inner).iter().count())?))?;
        dir.is_dir().then_some(Package { source, version, dir })
    };
    modules.into_iter().filter(is_remote).filter_map(package).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packages(given: &[&str]) -> Packages {
        let given: Vec<Package> = given.iter().map(|text| text.parse().unwrap()).collect();
        Packages::new(&given, &Folder::Files([].into()), &[])
    }

    #[test]
    fn a_call_gets_the_newest_version_that_it_allows() {
        let all = packages(&["a/b/aws@1.2.0=old", "A/b/aws@v1.10.0=new", "a/b/aws@2.0.0=x=y"]);
        assert_eq!(all.find("a/b/aws", Some("~> 1.0")), Some((Path::new("new"), "")));
        assert_eq!(all.find("registry.terraform.io/a/b/aws//modules/c", None), Some((Path::new("x=y"), "modules/c")));
        assert_eq!(all.find("a/b/aws", Some("3.0.0")), None);
        assert_eq!(all.find("other.example/a/b/aws", None), None);
    }

    #[test]
    fn a_git_source_is_found_by_its_ref() {
        let all = packages(&["git::https://github.com/a/b.git?ref=v1=one", "git@example.com:a/b.git=two"]);
        assert_eq!(all.find("github.com/a/b//c?ref=v1", None), Some((Path::new("one"), "c")));
        assert_eq!(all.find("github.com/a/b//c?ref=v2", None), None);
        assert_eq!(all.find("git@example.com:a/b.git//c", None), Some((Path::new("two"), "c")));
    }

    #[test]
    fn a_registry_s_module_needs_a_version_and_a_path() {
        for text in ["a/b/aws=dir", "a/b/aws@1=dir", "a/b/aws@1.0.0", ""] {
            assert!(text.parse::<Package>().is_err(), "{text}");
        }
    }
}
