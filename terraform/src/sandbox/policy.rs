//! What nothing can stand in for, and so stops a folder.

use std::path::Path;

use crate::error::FolderError;

/// One thing that would act outside the sandbox.
pub(crate) struct UnsafePart {
    pub(crate) reason: String,
    pub(crate) way_out: &'static str,
}

/// The error for `refusals`, if there are any. It has a line for each.
pub(crate) fn enforce(dir: &Path, refusals: &[UnsafePart]) -> Result<(), FolderError> {
    if refusals.is_empty() {
        return Ok(());
    }
    let reasons = refusals.iter().map(|UnsafePart { reason, way_out }| format!("  {reason}; {way_out}")).collect();
    Err(FolderError::Refused { dir: dir.into(), reasons })
}

/// For these, the tool signs in to AWS or Google.
pub(crate) fn is_in_a_bucket(source: &str) -> bool {
    let is_bare = !source.contains("://") && !source.contains("::") && !source.starts_with(['.', '/']);
    ["s3:", "gcs:"].iter().any(|scheme| source.starts_with(scheme))
        || is_bare && [".amazonaws.com/", "googleapis.com/"].iter().any(|host| source.contains(host))
}
