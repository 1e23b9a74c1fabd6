//! The modules import one way, and the general ones know no particular system.

use std::path::{Path, PathBuf};

use regex::Regex;

/// Those that know only the traits. The filters in `gate` are implementations.
const GENERAL: [&str; 4] = ["search", "gate", "trial", "explore"];

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The path and the text of each of a module's files.
fn files(module: &str) -> Vec<(PathBuf, String)> {
    let roots = [source().join(module), source().join(format!("{module}.rs"))];
    let paths = roots.into_iter().flat_map(walkdir::WalkDir::new).flatten().map(walkdir::DirEntry::into_path);
    let files: Vec<_> = paths.filter_map(|path| Some((path.clone(), std::fs::read_to_string(path).ok()?))).collect();
    assert!(!files.is_empty(), "{module} has no file");
    files
}

/// What the paths in a file name at the crate's root. `depth` is how many modules lie between the two.
fn named_at_root(text: &str, depth: usize) -> Vec<String> {
    let (code, _inner_tests) = text.split_once("#[cfg(test)]\nmod tests {").unwrap_or((text, ""));
    let next_name = |root: &str, text: &str| -> Vec<String> {
        let paths = text.match_indices(root).map(|(start, _)| &text[start + root.len()..]);
        paths.map(|path| path.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()).collect()
    };
    [next_name("crate::", text), next_name(&"super::".repeat(depth), code)].concat()
}

#[test]
fn a_module_imports_only_those_before_it() {
    let root = std::fs::read_to_string(source().join("lib.rs")).unwrap();
    let modules: Vec<&str> = root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert!(GENERAL.iter().all(|general| modules.contains(general)));
    for (position, module) in modules.iter().enumerate().filter(|(_, module)| **module != "tests") {
        for (path, text) in files(module) {
            let depth = path.strip_prefix(source()).unwrap().iter().filter(|part| *part != "mod.rs").count();
            // Anything else is a later module, a re-export of one, or a `{` group that could hide either.
            for name in named_at_root(&text, depth) {
                assert!(modules[..=position].contains(&name.as_str()), "{} imports `crate::{name}`", path.display());
            }
        }
    }
}

#[test]
fn every_way_to_the_root_is_seen() {
    let text =
        "use crate::trial::Trial;\nuse crate::{Harness};\nuse super::sibling;\nfn f() { super::super::setup::g() }";
    assert_eq!(named_at_root(text, 2), ["trial", "", "setup"]);
}

#[test]
fn the_search_the_gate_and_the_loop_name_no_system() {
    let system =
        Regex::new(r"(?i)kube|k3s|k8s|(\b|_)eks|helm|terraform|tofu|(\b|_)aws|rbac|namespace|configmap").unwrap();
    for (path, text) in GENERAL.into_iter().flat_map(files) {
        if !path.starts_with(source().join("gate/filters")) {
            assert_eq!(system.find(&text).map(|found| found.as_str()), None, "{}", path.display());
        }
    }
}
