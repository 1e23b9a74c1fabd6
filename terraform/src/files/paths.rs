//! Works on paths as text, with no look at the disk.

use std::path::{Component, Path, PathBuf};

pub(crate) fn climbs(path: &str) -> bool {
    path.split('/').any(|part| part == "..")
}

/// `path` with no `.` and no `..`, as if it held no link.
pub(crate) fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            result.pop();
        } else {
            result.push(part);
        }
    }
    result
}

pub(crate) fn is_local(source: &str) -> bool {
    source.starts_with("./") || source.starts_with("../")
}

/// The source by which a module in `from` calls the one in `to`. Both are absolute.
pub(crate) fn relative_source(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = "../".repeat(from.iter().count() - shared);
    format!("{}{}", if up.is_empty() { "./" } else { &up }, to.iter().skip(shared).collect::<PathBuf>().display())
}

/// Returns the path that leads from a root to a file. Both are absolute.
pub fn path_from(root: &Path, file: &Path) -> PathBuf {
    relative_source(root, file).trim_start_matches("./").into()
}
