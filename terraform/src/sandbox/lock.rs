//! The dependency lock file, of which only the versions are kept.
//!
//! The pinned providers hash differently from the official builds. With no hashes, the tool also
//! spares itself reading every provider at each start.

use std::{collections::BTreeMap, path::Path};

use applyrace_model::Tool;

use super::{
    Error,
    providers::Source,
    replace_file,
    syntax::{Document, quoted},
};

pub(crate) const FILE: &str = ".terraform.lock.hcl";

/// The versions locked in `dir`, which the user knows as `original`.
pub(super) fn read(dir: &Path, original: &Path, tool: Tool) -> Result<BTreeMap<Source, String>, Error> {
    if !dir.join(FILE).exists() {
        return Ok(BTreeMap::new());
    }
    let document = Document::read(&dir.join(FILE), &original.join(FILE))?;
    let versions = document.inside("provider").filter_map(|provider| {
        Some((Source::parse(&provider.name, tool), provider.child("version")?.literal()?.to_owned()))
    });
    Ok(versions.collect())
}

pub(super) fn write(dir: &Path, versions: &BTreeMap<Source, String>) -> Result<(), Error> {
    let entry = |(source, version): (&Source, &String)| {
        format!("provider {} {{\n  version = {}\n}}\n", quoted(&source.address()), quoted(version))
    };
    replace_file(&dir.join(FILE), &versions.iter().map(entry).collect::<String>())
}
