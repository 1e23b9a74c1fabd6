//! How Terragrunt would run the tool: in which folder, and with which variables.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use applyrace_model::Caveat;

use crate::error::{FolderError, unreadable, unwritable};
use crate::process::environment;
use crate::sandbox::replace_file;
use crate::sandbox::variables::RootVariables;

/// They make another plan than the whole one.
pub(super) const PLAN_FLAGS: [&str; 5] = ["-target", "-exclude", "-replace", "-destroy", "-refresh"];

/// The tool loads it by itself.
const NULL_INPUTS: &str = "applyrace-null-inputs.auto.tfvars.json";

/// Terragrunt sets these itself, or they change nothing that a plan holds.
const HARMLESS: [&str; 5] = ["TF_IN_AUTOMATION", "TF_INPUT", "TF_LOG", "TF_PLUGIN_CACHE", "TF_DATA_DIR"];

pub(super) struct RecordedCommand {
    pub(super) dir: PathBuf,
    pub(super) variables: RootVariables,
    pub(super) caveats: Vec<Caveat>,
}

/// Puts the recorder into `folder`, where it is to write too.
pub(super) fn recorder(folder: &Path) -> Result<PathBuf, FolderError> {
    let path = folder.join("record.sh");
    replace_file(&path, include_str!("record.sh"))?;
    fs::set_permissions(&path, Permissions::from_mode(0o700)).map_err(unwritable(&path))?;
    Ok(path)
}

impl RecordedCommand {
    /// The folder that the tool was to run in. A unit's commands could forge the record, so it has to be `within` ours.
    pub(super) fn working_folder(folder: &Path, within: &Path) -> Result<PathBuf, FolderError> {
        let file = folder.join("dir");
        let named = fs::read(&file).map_err(unreadable(&file))?;
        let dir = Path::new(OsStr::from_bytes(&named)).canonicalize().ok().filter(|dir| dir.starts_with(within));
        dir.ok_or_else(|| unreadable(&file)(std::io::Error::other("Terragrunt has left the sandbox's folders")))
    }

    pub(super) fn forget_environment(folder: &Path) -> Result<(), FolderError> {
        replace_file(&folder.join("environment"), "")
    }

    pub(super) fn read(folder: &Path, within: &Path) -> Result<Self, FolderError> {
        let words = |name: &str| -> Result<Vec<OsString>, FolderError> {
            let bytes = fs::read(folder.join(name)).map_err(unreadable(&folder.join(name)))?;
            Ok(bytes.split(|byte| *byte == 0).map(|word| OsStr::from_bytes(word).to_owned()).collect())
        };
        let (mut variables, mut caveats) = (RootVariables::default(), Vec::new());
        let mut arguments = words("arguments")?.into_iter();
        while let Some(argument) = arguments.next() {
            let text =
                argument.to_string_lossy().replacen("--", "-", usize::from(argument.as_bytes().starts_with(b"--")));
            match text.split_once('=').map_or((&*text, false), |(flag, _)| (flag, true)) {
                ("-var" | "-var-file", true) => variables.arguments.push(argument),
                ("-var" | "-var-file", false) => {
                    variables.arguments.extend([argument].into_iter().chain(arguments.next()))
                }
                (flag, _) if PLAN_FLAGS.contains(&flag) => {
                    caveats.push(Caveat::LeftOut(format!("Terragrunt's {flag}")))
                }
                _ => {}
            }
        }
        for entry in words("environment")? {
            let mut halves =
                entry.as_bytes().splitn(2, |byte| *byte == b'=').map(|it| OsStr::from_bytes(it).to_owned());
            let Some((name, value)) = halves.next().zip(halves.next()) else { continue };
            match name.to_str().unwrap_or_default() {
                text if environment::is_input_variable(text) => drop(variables.environment.insert(name, value)),
                "TF_WORKSPACE" => variables.workspace = Some(value.to_string_lossy().into_owned()),
                text if text.starts_with("TF_") && !HARMLESS.iter().any(|start| text.starts_with(start)) => {
                    caveats.push(Caveat::LeftOut(format!("Terragrunt's {text}")))
                }
                _ => {}
            }
        }
        let dir = Self::working_folder(folder, within)?;
        if let Ok(nulls) = fs::read_to_string(folder.join("nulls")) {
            replace_file(&dir.join(NULL_INPUTS), &nulls)?;
        }
        Ok(Self { dir, variables, caveats })
    }
}
