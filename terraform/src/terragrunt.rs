//! Guesses from a Terragrunt file's strings which files and folders it reads. Nothing here runs Terragrunt.
//!
//! Terragrunt's functions give the unit's folder, the file's own, or any folder above, so each string is tried from all of them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::files::boundary::repository_of;
use crate::files::names::{UNIT_FILE, is_left_out};
use crate::files::paths::{climbs, normalised};
use crate::hcl::{Fragment, HclDocument, paths};
use crate::source::origin::FileOrigin;

/// What a string could name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PathKind {
    /// A bare word names no folder, or every name of an environment would.
    File,
    FileOrFolder,
}

/// For a file that `unit` reads. They need not exist.
pub(crate) fn named_paths(document: &HclDocument, unit: &Path, origin: &FileOrigin) -> BTreeMap<PathBuf, PathKind> {
    paths_named_by(&document.outline.fragments, document, unit, origin)
}

/// The same, for only some of the file's strings.
pub(crate) fn paths_named_by(
    fragments: &[Fragment],
    document: &HclDocument,
    unit: &Path,
    origin: &FileOrigin,
) -> BTreeMap<PathBuf, PathKind> {
    let (own, repository) = (document.original.parent().unwrap_or(unit), repository_of(unit));
    let above =
        || unit.ancestors().filter(|dir| dir.parent().is_some() && repository.is_none_or(|top| dir.starts_with(top)));
    let mut named = BTreeMap::new();
    let mut add = |path: PathBuf, reach: PathKind| {
        let path = normalised(&path);
        if !path.strip_prefix(repository.unwrap_or(own)).unwrap_or(&path).ancestors().any(is_left_out) {
            named.entry(path).and_modify(|known| *known = reach.max(*known)).or_insert(reach);
        }
    };
    for call in document.outline.calls.iter().filter(|call| call.name == "find_in_parent_folders") {
        let name =
            call.first_argument.as_ref().map_or(UNIT_FILE, |argument| document.source(argument).trim_matches('"'));
        for dir in above() {
            add(dir.join(name), PathKind::FileOrFolder);
        }
    }
    for text in fragments.iter().flat_map(paths::paths).filter(|text| !text.contains("://")) {
        let path = text.trim_start_matches('/');
        let reach = if text.contains('/') || text == ".." { PathKind::FileOrFolder } else { PathKind::File };
        add(unit.join(path), reach);
        add(own.join(path), reach);
        if !path.contains(char::is_alphanumeric) || climbs(path) && !text.starts_with('/') {
            continue;
        }
        for dir in above() {
            let is_ours = repository.is_some() || dir.starts_with(own);
            add(dir.join(path), if is_ours { reach } else { PathKind::File });
            // The end of a name whose start is computed.
            if reach == PathKind::File && path.starts_with(['.', '-', '_']) {
                let files =
                    origin.children(dir).unwrap_or_default().into_iter().filter(|file| !file.ends_with(UNIT_FILE));
                for file in files.filter(|file| file.to_string_lossy().ends_with(path)) {
                    add(file, PathKind::File);
                }
            }
        }
    }
    named
}

/// Whether a source, or its start, is an address and no path.
pub(crate) fn is_remote(source: &str) -> bool {
    source.contains(':') || ["github.com/", "bitbucket.org/", "gitlab.com/"].iter().any(|it| source.starts_with(it))
}
