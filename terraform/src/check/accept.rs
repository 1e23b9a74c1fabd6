//! The files that list accepted findings.

use std::path::Path;

use applyrace_model::FindingId;

use crate::input::{self, Error, Problem};

/// Reads one id a line. Blank lines, and all that follows a `#`, are skipped.
pub fn read_accepted(path: &Path) -> Result<Vec<FindingId>, Error> {
    let (name, bytes) = input::read(path)?;
    let text = input::text(&bytes).map_err(|problem| problem.at(&name))?;
    let entries = text.lines().map(|line| line.split_once('#').map_or(line, |(entry, _)| entry).trim());
    (1..)
        .zip(entries)
        .filter(|(_, entry)| !entry.is_empty())
        .map(|(number, entry)| entry.parse().map_err(|_| Problem::NotAnId(number).at(&name)))
        .collect()
}
