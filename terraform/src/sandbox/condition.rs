//! Conditions that the tool checks while it plans, for what cannot be told from the text.

use std::ops::Range;

use super::syntax::{Document, Splice, quoted};

/// What a condition calls the value.
pub(super) const VALUE: &str = "applyrace_value";
const MARK: &str = "applyrace: ";

/// Makes `expression` an error that says `why`, unless `condition` holds of its value.
pub(super) fn require(document: &Document, expression: &Range<usize>, condition: &str, why: &str) -> [Splice; 2] {
    let why = quoted(&format!("{MARK}{why}"));
    let after = format!("] : {VALUE} if({condition} ? true : tobool({why}))][0]");
    document.wrapping(expression, &format!("[for {VALUE} in ["), &after)
}

/// One of the tool's errors, cut down to `why` if it is that of a condition.
pub(super) fn reason(error: &str) -> &str {
    let found =
        error.split_once(&format!("cannot convert \"{MARK}")).and_then(|(_, rest)| rest.split_once("\" to bool"));
    found.map_or(error, |(why, _)| why)
}
