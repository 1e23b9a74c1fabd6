//! Reads what Terragrunt prints when it fails. It has no structured errors, so this goes by its wording.

use std::collections::BTreeSet;

use super::guard::PATH_VARIABLE;

/// Why a run of Terragrunt failed.
pub(super) struct TerragruntFailure {
    /// Each distinct error, in Terragrunt's words. They may quote secrets.
    pub(super) errors: String,
    /// Whether the unit tried to read a file that the sandbox has not guarded.
    pub(super) is_about_an_unguarded_file: bool,
}

impl TerragruntFailure {
    pub(super) fn read(stderr: &[u8]) -> Self {
        // Terragrunt evaluates each file several times, and repeats its errors.
        let (said, mut seen) = (String::from_utf8_lossy(stderr), BTreeSet::new());
        let errors =
            said.trim().split_inclusive("\nError: ").filter(|error| seen.insert(error.trim_start_matches("Error: ")));
        Self {
            errors: errors.collect::<String>().trim_end_matches("\nError: ").to_owned(),
            is_about_an_unguarded_file: said.contains(PATH_VARIABLE),
        }
    }
}
