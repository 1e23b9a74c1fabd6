//! Gathers the schedules of merged rows into one folder.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use applyrace_model::{Caveat, Error, Place};
use sha2::{Digest, Sha256};

use crate::Row;

const MAX_BYTES: u64 = 64 << 20;

/// Schedules that have been read, and are yet to be saved.
pub struct Schedules<'a> {
    spared: Option<&'a Path>,
    files: BTreeMap<String, String>,
}

impl<'a> Schedules<'a> {
    /// `spared` is the folder to be written, if what it holds already must not be replaced.
    pub fn new(spared: Option<&'a Path>) -> Self {
        Self { spared, files: BTreeMap::new() }
    }

    /// Reads the row's schedule from the report in `folder`, and points the row at the copy.
    /// If the file has gone, the row says so: its verdict still counts.
    pub fn take(&mut self, row: &mut Row, folder: &Path) -> Result<(), Error> {
        // The row holds a patch's text, so its file need not be copied.
        if let Some(fix) = &mut row.fix
            && let Some(offer) = &mut fix.offer
        {
            offer.file = None;
        }
        let Some(path) = row.counterexample.take() else { return Ok(()) };
        let Some(content) = read_within(folder, &path)? else {
            row.add_caveat(&Caveat::ScheduleMissing, str::to_owned);
            return Ok(());
        };
        let stem = Path::new(&path).file_stem().unwrap_or_default().to_string_lossy();
        let mut name = format!("schedules/{stem}.json");
        if self.holds_other(&name, &content) {
            name = format!("schedules/{stem}.{}.json", hex::encode(&Sha256::digest(&content)[..8]));
        }
        self.files.insert(name.clone(), content);
        row.counterexample = Some(name);
        Ok(())
    }

    /// The path, relative to the report, and the content of each.
    pub fn into_files(self) -> impl Iterator<Item = (String, String)> + use<> {
        self.files.into_iter()
    }

    fn holds_other(&self, name: &str, content: &str) -> bool {
        let differs = |folder| !read_within(folder, name).is_ok_and(|held| held.is_none_or(|held| held == content));
        self.files.get(name).map_or_else(|| self.spared.is_some_and(differs), |held| held != content)
    }
}

fn refusal(folder: &Path, path: &str, cause: &str) -> Error {
    Place::file(&folder.join("report.json").to_string_lossy()).error(
        format!("the counterexample `{path}` {cause}"),
        "it must be a file in the report's own folder, such as schedules/NAME.json",
    )
}

/// A report may come from anywhere, and its copy is published: it must not bring other files along.
/// `None` if the file has gone.
pub(crate) fn find_within(folder: &Path, path: &str) -> Result<Option<PathBuf>, Error> {
    let refusal = |cause: &str| refusal(folder, path, cause);
    let unreadable = |cause: std::io::Error| refusal(&format!("cannot be read: {cause}"));
    if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(refusal("leads out of the folder"));
    }
    let file = match folder.join(path).canonicalize() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        found => found.map_err(unreadable)?,
    };
    if !file.starts_with(folder.canonicalize().map_err(unreadable)?) {
        return Err(refusal("leads out of the folder, through a link"));
    }
    if file.is_file() { Ok(Some(file)) } else { Err(refusal("is not a file")) }
}

fn read_within(folder: &Path, path: &str) -> Result<Option<String>, Error> {
    let Some(file) = find_within(folder, path)? else { return Ok(None) };
    let mut content = String::new();
    std::fs::File::open(file)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut content))
        .map_err(|cause| refusal(folder, path, &format!("cannot be read: {cause}")))?;
    if content.len() as u64 > MAX_BYTES {
        Err(refusal(folder, path, "is over the limit of 64 MiB"))
    } else {
        Ok(Some(content))
    }
}
