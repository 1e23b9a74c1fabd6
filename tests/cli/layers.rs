//! The code is sorted by system: modules import one way, the general ones name no system, and a type's name is its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::common::{files_under, project_file};

/// The crates whose `lib.rs` lists their modules in the order of their imports.
const LAYERED: [&str; 4] = ["engine", "kubernetes", "terraform", "harness"];
const CRATES: [&str; 12] = [
    "model",
    "programs",
    "k3s",
    "scenarios",
    "reports",
    "engine",
    "kubernetes",
    "aws",
    "relay",
    "terraform",
    "harness",
    ".",
];

fn read(path: &str) -> String {
    std::fs::read_to_string(project_file(path)).unwrap()
}

/// The path and the code of each file of a folder or a module, without its tests.
fn code_in(module: &str) -> Vec<(PathBuf, String)> {
    let (folder, file) = (PathBuf::from(project_file(module)), PathBuf::from(project_file(&format!("{module}.rs"))));
    let mut code = Vec::new();
    for path in if folder.is_dir() { files_under(&folder) } else { vec![file] } {
        let is_a_test =
            path.strip_prefix(project_file("")).unwrap().iter().any(|part| part == "tests" || part == "tests.rs");
        if path.extension().is_some_and(|extension| extension == "rs") && !is_a_test {
            let text = std::fs::read_to_string(&path).unwrap();
            code.push((path, text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()));
        }
    }
    code
}

/// What the paths in a file name at the crate's root. `depth` is how many modules lie between the two.
fn named_at_root(code: &str, depth: usize) -> Vec<String> {
    let paths = Regex::new(&format!(r"\b(?:crate::|{})(\w*)", "super::".repeat(depth))).unwrap();
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    lines.flat_map(|line| paths.captures_iter(line)).map(|found| found[1].to_owned()).collect()
}

#[test]
fn a_module_imports_only_those_before_it() {
    for name in LAYERED {
        let root = read(&format!("{name}/src/lib.rs"));
        let root = root.split("#[cfg(test)]").next().unwrap();
        let modules: Vec<&str> = root
            .lines()
            .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
            .collect();
        assert!(modules.len() > 5, "{name}");
        for (position, module) in modules.iter().enumerate() {
            for (path, code) in code_in(&format!("{name}/src/{module}")) {
                let within = path.strip_prefix(Path::new(&project_file(name)).join("src")).unwrap();
                // Anything else is a later module, a re-export of one, or a `{` group that could hide either.
                for imported in named_at_root(&code, within.iter().filter(|part| *part != "mod.rs").count()) {
                    assert!(
                        modules[..=position].contains(&&*imported),
                        "{} imports `crate::{imported}`",
                        path.display()
                    );
                }
            }
        }
    }
}

#[test]
fn every_way_to_the_root_is_seen() {
    let code =
        "use crate::trial::Trial;\nuse crate::{Harness};\nuse super::sibling;\nfn f() { super::super::setup::g() }";
    assert_eq!(named_at_root(code, 2), ["trial", "", "setup"]);
}

#[test]
fn the_engine_and_the_program_runner_name_no_system() {
    let system =
        Regex::new(r"(?i)kube|k3s|k8s|(\b|_)eks|helm|terraform|tofu|(\b|_)aws|rbac|namespace|configmap").unwrap();
    for (path, code) in ["engine/src", "harness/src/runner"].into_iter().flat_map(code_in) {
        assert_eq!(system.find(&code).map(|found| found.as_str()), None, "{}", path.display());
    }
}

#[test]
fn the_engine_depends_on_no_system_s_crate_and_cannot_start_a_process() {
    let lock = read("Cargo.lock");
    let needs = |name: &str| {
        let package = lock.split("[[package]]").find(|it| it.starts_with(&format!("\nname = \"{name}\"\n"))).unwrap();
        let all = package.lines().filter_map(|line| line.strip_prefix(" \"")?.strip_suffix("\","));
        all.filter(|it| ["applyrace", "kube", "k8s", "aws", "hcl"].iter().any(|start| it.starts_with(start)))
            .collect::<Vec<_>>()
    };
    assert_eq!(needs("applyrace-engine"), ["applyrace-model", "applyrace-reports"]);
    assert_eq!(needs("applyrace-reports"), ["applyrace-model"]);
    assert!(needs("applyrace-model").is_empty());
    for path in files_under(Path::new(&project_file("engine"))) {
        assert!(!std::fs::read_to_string(&path).unwrap().contains("process::"), "{}", path.display());
    }
}

#[test]
fn no_two_types_share_a_name() {
    let declaration = Regex::new(r"(?m)^(?:pub(?:\([a-z: ]+\))? )?(?:struct|enum|trait|type) (\w+)").unwrap();
    let mut places: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    for (path, code) in CRATES.into_iter().flat_map(|name| code_in(&format!("{name}/src"))) {
        // Each crate may have its own `Error` and `Result`.
        for found in declaration.captures_iter(&code).filter(|found| !["Error", "Result"].contains(&&found[1])) {
            places.entry(found[1].to_owned()).or_default().push(path.clone());
        }
    }
    // The stable interface wraps the harness under the name that it has promised.
    places.remove("Harness");
    places.retain(|_, paths| paths.len() > 1);
    assert_eq!(places, BTreeMap::new());
}
