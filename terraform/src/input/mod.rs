//! From a path to text, within the limits.

mod error;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use self::error::{Error, Problem};

pub(crate) const MAX_BYTES: u64 = 1 << 30;
/// The deepest nesting that serde_json reads.
pub(crate) const MAX_NESTING: usize = 127;

/// The name for messages, and the content. `-` is standard input.
pub(crate) fn read(path: &Path) -> Result<(String, Vec<u8>), Error> {
    let (name, bytes) = match path.to_str() {
        Some("-") => ("standard input".to_owned(), read_all(io::stdin().lock())),
        _ => (path.display().to_string(), read_file(path)),
    };
    let bytes = bytes.map_err(|problem| problem.at(&name))?;
    Ok((name, bytes))
}

fn read_file(path: &Path) -> Result<Vec<u8>, Problem> {
    let file = File::open(path).map_err(Problem::Unreadable)?;
    if file.metadata().map_err(Problem::Unreadable)?.len() > MAX_BYTES {
        return Err(Problem::TooLarge);
    }
    read_all(file)
}

pub(crate) fn read_all(source: impl Read) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(Problem::Unreadable)?;
    Ok(bytes)
}

/// A saved plan is a zip archive.
pub(crate) fn is_a_saved_plan(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

pub(crate) fn text(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Problem::TooLarge);
    }
    if is_a_saved_plan(bytes) {
        return Err(Problem::BinaryPlan);
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed { Err(Problem::NotText) } else { Ok(text) }
}
