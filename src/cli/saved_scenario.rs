//! `change --save-scenario`.

use std::io::Write;
use std::path::{Path, PathBuf};

use applyrace_harness::TerraformChange;
use applyrace_model::Verdict;
use applyrace_reports::Report;
use applyrace_reports::escape::plain;
use applyrace_scenarios::format::ChangeKeys;
use applyrace_scenarios::{built_in_names, scenario_text};
use applyrace_terraform::source::Folder;

use super::exit::CliFailure;
use super::output::show;

/// A scenario that lacks only its verdicts.
pub(super) struct SavedScenario {
    file: PathBuf,
    name: String,
    keys: ChangeKeys,
    runs_commands: bool,
}

fn refusal(file: &Path, cause: impl std::fmt::Display, help: &str) -> CliFailure {
    CliFailure::input(format!("--save-scenario: {}: {cause}", file.display()), help)
}

impl SavedScenario {
    /// Whatever would keep it from being saved is found before the run.
    pub(super) fn new(file: &Path, mut keys: ChangeKeys, change: &TerraformChange) -> Result<Self, CliFailure> {
        if file.symlink_metadata().is_ok() {
            return Err(refusal(file, "it exists already", "delete it, or name another; no file is ever overwritten"));
        }
        let dir = file.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let dir = std::fs::create_dir_all(dir).and_then(|()| dir.canonicalize());
        let dir = dir.map_err(|cause| refusal(file, cause, "name a file in a folder that can be written"))?;
        for path in keys.paths_mut() {
            let found = path.canonicalize().map_err(|cause| refusal(path, cause, "a scenario can name only files"))?;
            *path = pathdiff::diff_paths(found, &dir).filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".into());
        }
        // A branch moves on, and the change is then another.
        if let Folder::Git { reference, .. } = &change.before {
            keys.against = Some(reference.clone());
        }
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let name =
            change.name.as_deref().unwrap_or(&stem).replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        let mut name: String = name.trim_matches(['-', '_']).chars().take(70).collect();
        if name.is_empty() || built_in_names().contains(&name.as_str()) {
            name.insert_str(0, "change-");
        }
        scenario_text(&name, &keys, &[])?;
        Ok(Self { file: file.to_owned(), name, keys, runs_commands: change.inputs.allow_exec })
    }

    pub(super) fn write(&self, report: &Report) -> Result<(), CliFailure> {
        // No scenario is content with no verdict.
        let expected = |verdict| if verdict == Verdict::Inconclusive { Verdict::Survives } else { verdict };
        let verdicts: Vec<_> =
            report.results.iter().map(|row| (row.strategy.as_str(), expected(row.verdict))).collect();
        let text = scenario_text(&self.name, &self.keys, &verdicts)?;
        std::fs::File::create_new(&self.file)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|cause| refusal(&self.file, cause, "name a file in a folder that can be written"))?;
        let (file, flag) = (plain(&self.file.to_string_lossy()), if self.runs_commands { " --allow-exec" } else { "" });
        show(&format!("Wrote {file}. Run it with: applyrace run {file}{flag}\n"));
        Ok(())
    }
}
