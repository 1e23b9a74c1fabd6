//! The JSON files that a release saves.

use std::io::Read;
use std::path::Path;

use applyrace_model::{Error, Place};
use serde::Deserialize;
use serde::de::DeserializeOwned;

const MAX_BYTES: u64 = 256 << 20;

#[derive(Deserialize)]
struct Header {
    format: u64,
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
