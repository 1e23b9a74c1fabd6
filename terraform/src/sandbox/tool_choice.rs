//! Which of the two tools a repository uses, going by its own files.

use std::fs;
use std::path::Path;

use applyrace_model::Tool;
use applyrace_programs::{Program, ProgramLocation, Programs};

use crate::files::boundary::repository_of;
use crate::files::names::LOCK_FILE;

/// The files of version managers and the like, what each has to hold, and the tool that it speaks for. The first that
/// fits counts.
const TOOL_FILES: [(&str, &str, Tool); 9] = [
    (".opentofu-version", "", Tool::Tofu),
    (LOCK_FILE, "registry.opentofu.org", Tool::Tofu),
    (".tool-versions", "opentofu ", Tool::Tofu),
    ("mise.toml", "opentofu", Tool::Tofu),
    (".terraform-version", "", Tool::Terraform),
    (".tfswitchrc", "", Tool::Terraform),
    (LOCK_FILE, "registry.terraform.io", Tool::Terraform),
    (".tool-versions", "terraform ", Tool::Terraform),
    ("mise.toml", "terraform ", Tool::Terraform),
];

/// The tool that the nearest sign above `dir` speaks for.
pub fn indicated_tool(dir: &Path) -> Option<Tool> {
    let files = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    if { files }.any(|file| file.extension().is_some_and(|extension| extension == "tofu")) {
        return Some(Tool::Tofu);
    }
    let top = repository_of(dir).unwrap_or(dir);
    dir.ancestors().take_while(|above| above.starts_with(top)).find_map(|above| {
        let holds = |name: &str, text: &str| {
            let file = above.join(name);
            !file.is_symlink() && file.is_file() && fs::read_to_string(file).is_ok_and(|content| content.contains(text))
        };
        TOOL_FILES.iter().find(|(name, text, _)| holds(name, text)).map(|(.., tool)| *tool)
    })
}

/// Whether Terraform can run with no download. Its licence is why it is never fetched unless the user names it.
pub fn has_terraform(programs: &Programs) -> bool {
    let mut builds = programs.builds(Program::Terraform).into_iter().chain([programs.build(Program::Terraform)]);
    builds.any(|build| matches!(programs.locate(build), Ok(ProgramLocation::Own(_) | ProgramLocation::Cached(_))))
}
