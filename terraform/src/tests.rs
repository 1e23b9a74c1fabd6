//! The crate's modules import in one direction.

use std::path::{Path, PathBuf};

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Returns the path and the text of each of a module's files.
fn files(module: &str) -> Vec<(PathBuf, String)> {
    let roots = [source().join(module), source().join(format!("{module}.rs"))];
    let paths = roots.into_iter().flat_map(walkdir::WalkDir::new).flatten().map(walkdir::DirEntry::into_path);
    let files: Vec<_> = paths.filter_map(|path| Some((path.clone(), std::fs::read_to_string(path).ok()?))).collect();
    assert!(!files.is_empty(), "{module} has no file");
    files
}

/// Returns what the paths in a file name at the crate's root. `depth` is how many modules lie between the two.
fn named_at_root(text: &str, depth: usize) -> Vec<String> {
    let (code, inner_tests) = text.split_once("#[cfg(test)]\nmod tests {").unwrap_or((text, ""));
    let next_name = |root: &str, text: &str| -> Vec<String> {
        let paths = text.match_indices(root).map(|(start, _)| &text[start + root.len()..]);
        paths.map(|path| path.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()).collect()
    };
    let up = |levels| "super::".repeat(levels);
    [next_name("crate::", text), next_name(&up(depth), code), next_name(&up(depth + 1), inner_tests)].concat()
}

#[test]
fn a_module_imports_only_those_before_it() {
    let root = std::fs::read_to_string(source().join("lib.rs")).unwrap();
    let declarations = root.lines().map(|line| line.trim_start_matches("pub(crate) ").trim_start_matches("pub "));
    let modules: Vec<&str> = declarations.filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert!(["plan", "hcl", "sandbox", "slice"].iter().all(|module| modules.contains(module)));
    for (position, module) in modules.iter().enumerate().filter(|(_, module)| **module != "tests") {
        for (path, text) in files(module) {
            let depth = path.strip_prefix(source()).unwrap().iter().filter(|part| *part != "mod.rs").count();
            // Any other name is a later module, a re-export at the root, or a `{` group that could hide either.
            for name in named_at_root(&text, depth) {
                assert!(modules[..=position].contains(&name.as_str()), "{} imports `crate::{name}`", path.display());
            }
        }
    }
}

#[test]
fn every_way_to_the_root_is_seen() {
    let text = "use crate::Plan;\nuse crate::{A, B};\nuse super::sibling;\nfn f() { super::super::check::g() }";
    assert_eq!(named_at_root(text, 2), ["Plan", "", "check"]);
    let with_tests = "#[cfg(test)]\nmod tests {\nuse super::own;\nuse super::super::slice;\n}";
    assert_eq!(named_at_root(with_tests, 1), ["slice"]);
}
