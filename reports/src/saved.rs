//! The JSON files that a release saves.

use std::io::Read;
use std::path::{Path, PathBuf};

use applyrace_model::{Error, Place};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::schedules::find_within;
use crate::{Engine, FORMAT, Report, Row, Shard};

const MAX_BYTES: u64 = 256 << 20;

#[derive(Deserialize)]
struct Header {
    format: u64,
}

impl Report {
    /// Reads the `report.json` in a folder, as this release or an earlier one saved it.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let (path, help) = (folder.join("report.json"), "give a folder that applyrace wrote with --out");
        let report: Self = read_saved(&path, "report", FORMAT, help)?;
        match report.shard {
            Some(Shard { index, count, .. }) if !(1..=count).contains(&index) => {
                Err(Place::file(&path.to_string_lossy()).error(format!("there is no shard {index} of {count}"), help))
            }
            _ => Ok(report),
        }
    }

    /// The files of its rows' schedules, if it was read from `folder`. Each must lie within that.
    pub fn schedule_files(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let paths = self.results.iter().filter_map(|row| row.counterexample.as_deref());
        paths.map(|path| find_within(folder, path).map(|_| folder.join(path))).collect()
    }
}

impl Row {
    /// Where its schedule is saved, relative to the report.
    pub fn schedule_path(&self) -> String {
        format!("schedules/{}.json", self.file_stem())
    }

    /// Where its patch is saved, in a report that may have several.
    pub fn patch_path(&self) -> String {
        format!("fixes/{}.patch", self.file_stem())
    }

    /// Settings are any text, so a digest stands for them.
    fn file_stem(&self) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let name: String = self.scenario.chars().take(100).map(|c| if is_plain(c) { c } else { '-' }).collect();
        let mut stem = format!("{name}.{}", self.strategy);
        // A change's name may be any text, such as a path.
        if name != self.scenario {
            stem += &format!(".{}", hex::encode(&Sha256::digest(&self.scenario)[..4]));
        }
        if self.engine != Engine::Native {
            stem += &format!(".{}", self.engine);
        }
        if !self.settings.is_empty() {
            stem += &format!(
                ".{}",
                hex::encode(&Sha256::digest(serde_json::to_vec(&self.settings).unwrap_or_default())[..4])
            );
        }
        stem
    }
}

/// Reads a `noun`, in any format up to `newest`.
pub fn read_saved<T: DeserializeOwned>(path: &Path, noun: &str, newest: u64, help: &str) -> Result<T, Error> {
    let file = Place::file(&path.to_string_lossy());
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|opened| opened.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| file.error(format!("cannot read it: {cause}"), help))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(file.error("the file is over the limit of 256 MiB", help));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let wrong = |cause: serde_json::Error| {
        Place { line: cause.line() as u64, ..file.clone() }.error(format!("this is not a {noun}: {cause}"), help)
    };
    let Header { format } = serde_json::from_str(&text).map_err(wrong)?;
    if !(1..=newest).contains(&format) {
        return Err(file.error(
            format!("this {noun} has format {format}, and this release reads up to {newest}"),
            "upgrade applyrace",
        ));
    }
    serde_json::from_str(&text).map_err(wrong)
}
