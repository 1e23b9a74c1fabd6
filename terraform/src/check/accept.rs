//! The ids by which known findings are accepted.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::digest::{DIGITS, short_digest};
use crate::input::{self, Error, Problem};

/// Names a finding for as long as its rule, severity and addresses stay the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FindingId(u64);

impl FindingId {
    /// No value goes in, since a short digest of a secret can be searched for.
    pub(crate) fn of<'a>(parts: impl Iterator<Item = &'a str>) -> Self {
        Self(short_digest(parts))
    }

    /// Reads one id a line. Blank lines, and all that follows a `#`, are skipped.
    pub fn read_list(path: &Path) -> Result<Vec<Self>, Error> {
        let (name, bytes) = input::read(path)?;
        let text = input::text(&bytes).map_err(|problem| problem.at(&name))?;
        let entries = text.lines().map(|line| line.split_once('#').map_or(line, |(entry, _)| entry).trim());
        (1..)
            .zip(entries)
            .filter(|(_, entry)| !entry.is_empty())
            .map(|(number, entry)| entry.parse().map_err(|_| Problem::NotAnId(number).at(&name)))
            .collect()
    }
}

impl FromStr for FindingId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_id = text.len() == DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let id = if is_id { u64::from_str_radix(text, 16).ok() } else { None };
        id.map(Self).ok_or_else(|| format!("an id is the {DIGITS} hexadecimal digits shown with a finding"))
    }
}

impl fmt::Display for FindingId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:0DIGITS$x}", self.0)
    }
}

impl Serialize for FindingId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
