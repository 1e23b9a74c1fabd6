//! Tells from its name what a file is to Terraform, OpenTofu and Terragrunt.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use applyrace_model::Tool;

pub(crate) const LOCK_FILE: &str = ".terraform.lock.hcl";

pub(crate) const UNIT_FILE: &str = "terragrunt.hcl";

pub(crate) const UNIT_JSON_FILE: &str = "terragrunt.hcl.json";

pub(crate) const UNSUPPORTED_UNIT_FILES: [&str; 2] = [UNIT_JSON_FILE, "terragrunt.stack.hcl"];

pub(crate) const STUBS_FOLDER: &str = ".terraform/stubs";

/// Whether the module in `dir` is a stub.
pub(crate) fn is_a_stub_folder(dir: &Path) -> bool {
    dir.parent().is_some_and(|parent| parent.ends_with(STUBS_FOLDER))
}

/// Whether the tool loads a root module's file of this name unasked.
pub(crate) fn is_variables_file(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

/// Whether either tool reads a file of this name as a part of a module.
pub(crate) fn is_configuration(path: &Path) -> bool {
    FileName::of(path).is_some()
}

/// The files in `dir` that declare its blocks: those that `tool` reads, less the override files.
pub(crate) fn primary_files(dir: &Path, tool: Tool) -> Vec<PathBuf> {
    let mut files = files_in_order(dir, tool);
    files.retain(|path| FileName::of(path).is_some_and(|name| !name.is_override()));
    files
}

/// The files in `dir` that `tool` reads, with the override files last.
pub(crate) fn files_in_order(dir: &Path, tool: Tool) -> Vec<PathBuf> {
    let paths =
        fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).filter(|path| !path.is_dir());
    let files: BTreeMap<_, _> = paths.filter_map(|path| FileName::of(&path).map(|name| (path, name))).collect();
    let mut read: Vec<_> = files.iter().filter(|(_, name)| name.is_read_by(tool, files.values())).collect();
    read.sort_by_key(|(_, name)| name.is_override());
    read.into_iter().map(|(path, _)| path.clone()).collect()
}

pub(crate) struct FileName {
    stem: String,
    dialect: Tool,
    is_json: bool,
}

impl FileName {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy();
        let (stem, dialect) = match name.strip_suffix(".json").unwrap_or(&name).rsplit_once('.')? {
            (stem, "tf") => (stem, Tool::Terraform),
            (stem, "tofu") => (stem, Tool::Tofu),
            _ => return None,
        };
        (!name.starts_with('.')).then(|| Self { stem: stem.into(), dialect, is_json: name.ends_with(".json") })
    }

    pub(crate) fn is_read_by<'n>(&self, tool: Tool, mut neighbours: impl Iterator<Item = &'n Self>) -> bool {
        match (tool, self.dialect) {
            (Tool::Terraform, Tool::Tofu) => false,
            (Tool::Tofu, Tool::Terraform) => !neighbours.any(|other| other.shadows(self)),
            _ => true,
        }
    }

    fn shadows(&self, other: &Self) -> bool {
        self.dialect == Tool::Tofu && self.stem == other.stem && self.is_json == other.is_json
    }

    pub(crate) fn is_override(&self) -> bool {
        self.stem == "override" || self.stem.ends_with("_override")
    }
}

/// Whether a file holds values of variables, which the tool loads only if it is told to.
pub fn is_named_variables_file(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".json").ends_with(".tfvars") && !is_variables_file(&name)
}

pub(crate) fn is_of_a_unit(file: &Path) -> bool {
    UNSUPPORTED_UNIT_FILES.iter().chain(&[UNIT_FILE]).any(|name| file.ends_with(name))
}

/// Whether a file is Terraform's or Terragrunt's, going by its name.
pub fn is_infrastructure(file: &Path) -> bool {
    is_configuration(file)
        || is_of_a_unit(file)
        || file.to_string_lossy().trim_end_matches(".json").ends_with(".tfvars")
}

pub(crate) fn is_hcl(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "hcl")
}

/// State, plans, caches, our own folders, and tests, whose modules and providers `init` would install.
pub(crate) fn is_left_out(path: &Path) -> bool {
    const NAMES: [&str; 4] = [".git", ".terraform", ".terragrunt-cache", "terraform.tfstate.d"];
    const ENDINGS: [&str; 8] = [
        ".tfplan",
        ".tfstate",
        ".tfstate.lock.info",
        ".tftest.hcl",
        ".tftest.json",
        ".tofutest.hcl",
        ".tofutest.json",
        ".tfquery.hcl",
    ];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    NAMES.contains(&&*name)
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || name.contains(".tfstate.") && name.ends_with(".backup")
        || name.starts_with("applyrace-") && name.ends_with(".scratch")
}
