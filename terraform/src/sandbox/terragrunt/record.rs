//! How Terragrunt would run the tool: in which folder, and with which variables.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, Permissions},
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
};

use applyrace_model::Caveat;

use crate::sandbox::{
    Error, environment,
    error::{unreadable, unwritable},
    replace_file,
    variables::Variables,
};

/// They make another plan than the whole one.
pub(super) const PLAN_FLAGS: [&str; 5] = ["-target", "-exclude", "-replace", "-destroy", "-refresh"];

pub(super) struct Record {
    pub(super) dir: PathBuf,
    pub(super) variables: Variables,
    pub(super) caveats: Vec<Caveat>,
}

/// Puts the recorder into `folder`, where it is to write too.
pub(super) fn recorder(folder: &Path) -> Result<PathBuf, Error> {
    let path = folder.join("record.sh");
    replace_file(&path, include_str!("record.sh"))?;
    fs::set_permissions(&path, Permissions::from_mode(0o700)).map_err(unwritable(&path))?;
    Ok(path)
}

impl Record {
    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        let words = |name: &str| -> Result<Vec<OsString>, Error> {
            let bytes = fs::read(folder.join(name)).map_err(unreadable(&folder.join(name)))?;
            Ok(bytes.split(|byte| *byte == 0).map(|word| OsStr::from_bytes(word).to_owned()).collect())
        };
        let (mut variables, mut caveats) = (Variables::default(), Vec::new());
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
            let name = halves.next().filter(|name| name.to_str().is_some_and(environment::is_input_variable));
            variables.environment.extend(name.zip(halves.next()));
        }
        Ok(Self { dir: words("dir")?.into_iter().collect(), variables, caveats })
    }
}
