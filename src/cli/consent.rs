//! Remembers, with the user, for which folders they have passed `--allow-exec`. A schedule may come from anyone, so
//! what it says of that counts for nothing.

use std::path::PathBuf;

use applyrace_harness::TerraformChange;
use sha2::{Digest, Sha256};

use super::output::note;

/// An empty file, named after the folders, their commits and the variable files. It is not in the cache, which people
/// copy between machines.
fn record(change: &TerraformChange) -> Option<PathBuf> {
    let mut allowed = serde_json::to_vec(&(&change.before, &change.after, &change.inputs.var_files)).ok()?;
    if change.seed.is_some() || !change.inputs.modules.is_empty() {
        allowed.extend(serde_json::to_vec(&(&change.seed, &change.inputs.modules)).ok()?);
    }
    if !change.with.is_empty() {
        allowed.extend(serde_json::to_vec(&change.with).ok()?);
    }
    let state = dirs::state_dir().or_else(dirs::data_local_dir)?;
    Some(state.join("applyrace/allow-exec").join(hex::encode(Sha256::digest(allowed))))
}

/// A run goes on without the record, and only its replay needs the flag.
pub(super) fn remember(change: &TerraformChange) {
    let write =
        |file: PathBuf| file.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&file, ""));
    if let Err(cause) = record(change).map_or(Err(std::io::ErrorKind::NotFound.into()), write) {
        note(&format!("cannot record --allow-exec in your state folder ({cause}), so give it to `replay` too"));
    }
}

pub(super) fn is_on_record(change: &TerraformChange) -> bool {
    record(change).is_some_and(|file| file.is_file())
}
