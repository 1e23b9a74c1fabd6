//! Removes the verdicts of an earlier run from `--out`, so that nobody takes them for those of one that is refused.

use std::ffi::OsString;
use std::path::PathBuf;

use applyrace_reports::{Report, file_names};

use super::arguments::DEFAULT_OUT;
use super::out::is_behind_a_link;

/// Removes an earlier report. The arguments are read as plain words, since they may be what is refused. Schedules stay,
/// as they may be a corpus.
pub(super) fn remove_report(words: &[OsString]) {
    let command = words.iter().skip(1).find(|word| !word.as_encoded_bytes().starts_with(b"-"));
    if !command.is_some_and(|command| ["run", "change", "review"].iter().any(|it| command == it)) {
        return;
    }
    let joined = words.iter().filter_map(|word| word.to_str()?.strip_prefix("--out=")).map(PathBuf::from);
    let apart =
        (0..words.len()).filter(|&index| words[index] == "--out").map(|index| words.get(index + 1).map(PathBuf::from));
    let Some(out) = apart.chain(joined.map(Some)).last().unwrap_or(Some(DEFAULT_OUT.into())) else { return };
    if is_behind_a_link(&out) || !out.join("report.json").symlink_metadata().is_ok_and(|file| file.is_file()) {
        return;
    }
    // Files of these names are the user's own, unless they are a report.
    if let Ok(report) = Report::read(&out) {
        for file in report.patch_files(&out) {
            let _ = std::fs::remove_file(file);
        }
        // A folder that cannot be written is named by the run that tries to write it.
        for name in file_names(&report) {
            let _ = std::fs::remove_file(out.join(name));
        }
    }
}
