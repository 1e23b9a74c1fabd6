//! The dependency lock file, of which only the versions are kept.
//!
//! The pinned providers hash differently from the official builds. With no hashes, the tool also
//! spares itself reading every provider at each start.

use std::collections::BTreeMap;
use std::path::Path;

use applyrace_model::Tool;

use super::replace_file;
use crate::error::FolderError;
use crate::files::names::LOCK_FILE;
use crate::hcl::{HclDocument, quoted};
use crate::source::provider::ProviderSource;

/// The versions locked in `dir`, which the user knows as `original`.
pub(super) fn read(dir: &Path, original: &Path, tool: Tool) -> Result<BTreeMap<ProviderSource, String>, FolderError> {
    if !dir.join(LOCK_FILE).exists() {
        return Ok(BTreeMap::new());
    }
    let document = HclDocument::read(&dir.join(LOCK_FILE), &original.join(LOCK_FILE))?;
    let versions = document.inside("provider").filter_map(|provider| {
        Some((ProviderSource::parse(&provider.name, tool), provider.child("version")?.literal()?.to_owned()))
    });
    Ok(versions.collect())
}

pub(super) fn write(dir: &Path, versions: &BTreeMap<ProviderSource, String>) -> Result<(), FolderError> {
    let entry = |(source, version): (&ProviderSource, &String)| {
        format!("provider {} {{\n  version = {}\n}}\n", quoted(&source.address()), quoted(version))
    };
    replace_file(&dir.join(LOCK_FILE), &versions.iter().map(entry).collect::<String>())
}
