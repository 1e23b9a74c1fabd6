//! Terragrunt units. The real Terragrunt puts a guarded copy of one together, up to where it would start the tool.
//! What it has made is then a root module like any other.

mod failure;
mod files;
mod guard;
mod record;
mod source;
mod unknowns;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use applyrace_model::json::{entries as entries_of, items, text};
use applyrace_model::{Caveat, InconclusiveReason, ReasonKind, Secrets, Tool};
use applyrace_programs::{Confinement, Job, Program, Programs};
use serde_json::Value;
use tokio::process::Command;

use self::failure::TerragruntFailure;
use self::files::UnitFiles;
use self::record::RecordedCommand;
use self::source::source_argument;
use super::backend::BackendSettings;
use super::layout::{Layout, Places};
use super::policy::{self, UnsafePart};
use super::variables::RootVariables;
use super::{Inputs, replace_file, secrets};
use crate::error::{FolderError, unreadable, unwritable};
use crate::files::boundary::repository_of;
use crate::files::names::{UNIT_FILE, UNSUPPORTED_UNIT_FILES, is_left_out};
use crate::files::path_from;
use crate::hcl::literal;
use crate::process::{self, environment};
use crate::sandbox;
use crate::source::mirror::FileMirror;
use crate::source::origin::{self, Entries, FileEntry};
use crate::source::packages::Packages;

const CACHE: &str = "cache";
const RUN: [&str; 2] = ["run", "--no-auto-provider-cache-dir"];

/// What follows from the values of a unit that are not at hand.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guesses {
    /// The files among which it picks by such a value, by their paths from the unit.
    pub(crate) candidates: BTreeMap<PathBuf, Vec<u8>>,
    /// Whether it generates a file whose whole text is one.
    pub(crate) has_blank_files: bool,
}

/// A unit that has been put together.
pub(super) struct RenderedUnit {
    /// The whole source with the unit's files laid over it, as if that were in the unit's folder.
    pub(super) entries: Entries,
    /// The root module among those.
    pub(super) root: PathBuf,
    pub(super) variables: RootVariables,
    pub(super) backend: BackendSettings,
    pub(super) guesses: Guesses,
    pub(super) caveats: Vec<Caveat>,
    /// Why a race of the unit can fail, but cannot prove it safe.
    pub(super) doubts: Vec<InconclusiveReason>,
}

pub(super) struct TerragruntUnit<'a> {
    /// As the user knows it.
    pub(super) dir: &'a Path,
    pub(super) tool: Tool,
    pub(super) programs: &'a Programs,
    pub(super) inputs: &'a Inputs,
    pub(super) packages: &'a Packages,
    pub(super) layout: &'a Layout,
    pub(super) places: &'a Places,
    pub(super) confinement: &'a Confinement,
}

impl TerragruntUnit<'_> {
    /// `None` if the folder is no unit.
    pub(super) async fn render(&self, mirror: &mut FileMirror) -> Result<Option<RenderedUnit>, FolderError> {
        let copy = mirror.copy_of(self.dir);
        if let Some(name) = UNSUPPORTED_UNIT_FILES.into_iter().find(|name| copy.join(name).exists()) {
            let (reason, way_out) = (
                format!("{name} cannot be guarded"),
                "name a unit with a terragrunt.hcl, or give its plan to `applyrace change --plan`",
            );
            return policy::enforce(self.dir, &[UnsafePart { reason, way_out }]).map(|()| None);
        } else if !copy.join(UNIT_FILE).is_file() {
            return Ok(None);
        }
        let mut files = UnitFiles::of(self.dir, self.inputs);
        files.copy(mirror).await?;
        mark_repository(self.dir, mirror)?;

        // Which variables are sensitive is not known before the source is at hand, so its errors show no input at all.
        let mut secrets = secrets::of_the_environment(|_| true);
        secrets.extend(&files.secrets);
        let mut command = self.command(&["render", "--json"], &files).await?;
        let settings: Value = serde_json::from_slice(&self.run(command, &secrets).await?)
            .map_err(|cause| self.error(cause.to_string()))?;
        for (_, input) in entries_of(&settings["inputs"]) {
            secrets::add_suspects(&mut secrets, &literal(input));
        }
        policy::enforce(self.dir, &self.refusals(&settings))?;
        command = self.command(&RUN, &files).await?;
        command.args(source_argument(self, text(&settings["terraform"]["source"]), mirror).await?);
        files.guard_the_rest(mirror).await?;
        command.args(["--", "plan"]);
        self.run(command, &secrets).await?;

        let RecordedCommand { dir, mut variables, caveats } =
            RecordedCommand::read(&self.places.downloads, &self.layout.root)?;
        variables.guessed = files.unknowns.inputs;
        // Two folders with digests for names lie between the cache and the source.
        let top = match dir.strip_prefix(self.cache()) {
            Ok(within) => self.cache().join(within.iter().take(2).collect::<PathBuf>()),
            Err(_) => dir.clone(),
        };
        let mocks =
            settings["dependency"].as_object().into_iter().flatten().filter(|(_, it)| !it["mock_outputs"].is_null());
        let mocks = mocks.map(|(name, _)| {
            Caveat::MadeUp(format!("the outputs of the dependency {name} are its mock_outputs, or placeholders"))
        });
        Ok(Some(RenderedUnit {
            entries: entries(&top, self.dir, mirror)?,
            root: self.dir.iter().chain(dir.iter().skip(top.iter().count())).collect(),
            variables,
            backend: files.backend,
            guesses: Guesses {
                candidates: files
                    .candidates
                    .into_iter()
                    .map(|(file, content)| (path_from(self.dir, &file), content))
                    .collect(),
                has_blank_files: entries_of(&settings["generate"]).any(|(_, block)| block["contents"] == ""),
            },
            caveats: files.caveats.into_iter().chain(caveats).chain(mocks).collect(),
            doubts: [files.doubts, hooks_of_applies(&settings), arguments_of_applies(&settings)].concat(),
        }))
    }

    fn cache(&self) -> PathBuf {
        self.places.downloads.join(CACHE)
    }

    async fn command(&self, words: &[&str], files: &UnitFiles<'_>) -> Result<Command, FolderError> {
        let mut command = self.confinement.command(&self.programs.path(Program::Terragrunt).await?, Job::Client);
        self.prepare(&mut command, &self.places.downloads, words)?;
        let is_asked_for = |name: &str| {
            files.environment.iter().any(|it| it == name)
                && !environment::is_a_setting(name)
                && !self.confinement.protection().is_enforced()
        };
        environment::inherit(&mut command, |name| environment::is_input_variable(name) || is_asked_for(name));
        command.current_dir(self.places.mirror.join(self.dir.strip_prefix("/").unwrap_or(self.dir)));
        Ok(command)
    }

    /// Gives Terragrunt the recorder for a tool, and `home` to work in.
    fn prepare(&self, command: &mut Command, home: &Path, words: &[&str]) -> Result<(), FolderError> {
        environment::isolate(command, home);
        let name = if self.tool == Tool::Tofu { "OpenTofu" } else { "Terraform" };
        command
            .env("APPLYRACE_TOOL", format!("{name} v{}", self.programs.build(sandbox::program_of(self.tool)).version))
            .env("APPLYRACE_RECORD", home)
            .env("TG_TF_PATH", record::recorder(home)?)
            .env("TG_DOWNLOAD_DIR", home.join(CACHE))
            .args(words)
            .args(["--non-interactive", "--no-color", "--no-tips", "--log-level=error", "--log-custom-format=%msg"]);
        Ok(())
    }

    async fn run(&self, command: Command, secrets: &Secrets) -> Result<Vec<u8>, FolderError> {
        let finished = process::run(command, process::DOWNLOAD_DEADLINE).await?;
        if finished.status.success() {
            return Ok(finished.stdout);
        }
        let failure = TerragruntFailure::read(&finished.stderr);
        let mut output = secrets.clean(&self.layout.shown(failure.errors.as_bytes()));
        if failure.is_about_an_unguarded_file {
            output += "\nHere it reads only .hcl files, by paths that are relative or that its own functions give";
        }
        Err(self.error(output))
    }

    fn error(&self, output: String) -> FolderError {
        FolderError::Tool { tool: Program::Terragrunt.name(), failed_to: "prepare", path: self.dir.into(), output }
    }

    fn refusals(&self, settings: &Value) -> Vec<UnsafePart> {
        let stays =
            |path: &str| Path::new(path).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
        let mut refusals = Vec::new();
        for (name, block) in entries_of(&settings["generate"]) {
            if !stays(text(&block["path"])) && !self.inputs.allow_exec {
                let way_out = "pass --allow-exec if that may happen on this machine";
                refusals
                    .push(UnsafePart { reason: format!("generate.{name} writes a file outside the unit"), way_out });
            }
        }
        if policy::is_in_a_bucket(text(&settings["terraform"]["source"])) {
            let way_out = "give its plan to `applyrace change --plan`";
            refusals.push(UnsafePart { reason: "its source is in a cloud's storage".to_owned(), way_out });
        }
        refusals
    }
}

/// Makes the least that git takes for a repository, for `get_repo_root()` and its kin.
fn mark_repository(unit: &Path, mirror: &FileMirror) -> Result<(), FolderError> {
    let Some(git) = repository_of(unit).map(|top| mirror.copy_of(top).join(".git")) else { return Ok(()) };
    for name in ["objects", "refs"] {
        fs::create_dir_all(git.join(name)).map_err(unwritable(&git))?;
    }
    replace_file(&git.join("HEAD"), "ref: refs/heads/main\n")
}

/// Reports the hooks of an apply, which do not run because the trials start the tool without Terragrunt.
fn hooks_of_applies(settings: &Value) -> Vec<InconclusiveReason> {
    let hooks = guard::HOOKS.iter().filter_map(|kind| settings["terraform"][kind].as_object()).flatten();
    let of_applies =
        hooks.filter(|(_, hook)| items(&hook["commands"]).iter().any(|it| it == "apply" || it == "destroy"));
    let doubt = |(name, _)| {
        ReasonKind::CommandNotRun
            .because(format!("Terragrunt's hook {name} runs with each apply, and the trials do not run it"))
    };
    of_applies.map(doubt).collect()
}

/// Reports the arguments that only an apply gets. The trials lack them, since only the command for `plan` is recorded.
fn arguments_of_applies(settings: &Value) -> Vec<InconclusiveReason> {
    let has = |block: &Value, command: &str| items(&block["commands"]).iter().any(|it| it == command);
    let bears_on_the_plan = |block: &Value| {
        let files = ["required_var_files", "optional_var_files"].iter().any(|key| !items(&block[key]).is_empty());
        let is_a_flag = |it: &Value| record::PLAN_FLAGS.iter().chain(&["-var"]).any(|flag| text(it).contains(flag));
        files || items(&block["arguments"]).iter().any(is_a_flag) || block["env_vars"].to_string().contains("TF_VAR_")
    };
    let blocks = settings["terraform"]["extra_arguments"].as_object().into_iter().flatten();
    let lost = blocks.filter(|(_, it)| has(it, "apply") && !has(it, "plan") && bears_on_the_plan(it));
    lost.map(|(name, _)| {
        ReasonKind::EnvironmentsLeftOut.because(format!(
            "the extra_arguments {name} are not for `plan`, and so were left out; add that to their commands"
        ))
    })
    .collect()
}

/// The files under `top`, as if that were `dir`.
fn entries(top: &Path, dir: &Path, mirror: &FileMirror) -> Result<Entries, FolderError> {
    let mut entries = Entries::new();
    for found in walkdir::WalkDir::new(top).min_depth(1).into_iter().filter_entry(|it| !is_left_out(it.path())) {
        let found = found.map_err(|cause| unreadable(top)(cause.into()))?;
        let mut entry = origin::on_disk(found.path()).map_err(unreadable(found.path()))?;
        if let Some(FileEntry::Link(target)) = &mut entry
            && let Some(original) = mirror.original_of(target)
        {
            *target = original;
        }
        let place = dir.iter().chain(found.path().iter().skip(top.iter().count())).collect();
        entries.extend(entry.filter(|entry| !matches!(entry, FileEntry::Dir)).map(|entry| (place, entry)));
    }
    Ok(entries)
}
