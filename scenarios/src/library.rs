//! The built-in files.

use include_dir::{Dir, include_dir};

use crate::load::check_name;
use crate::{Error, Place};

pub(crate) static LIBRARY: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/library");

pub(crate) const SHARED_STRATEGIES: &str = "common/strategies.yaml";
pub(crate) const COMMON_FAULTS: &str = "common/faults.yaml";

/// The names of the built-in scenarios, in order.
pub fn built_in_names() -> Vec<&'static str> {
    let mut names: Vec<_> = LIBRARY.files().filter_map(|file| file.path().file_stem()?.to_str()).collect();
    names.sort_unstable();
    names
}

/// A commented scenario to start from, which runs and shows a race.
pub fn template(name: &str) -> Result<String, Error> {
    check_name(name, &Place::file("the new scenario's name"))?;
    Ok(include_str!("template.yaml").replace("SCENARIO_NAME", name))
}
