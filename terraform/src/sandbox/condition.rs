//! Conditions that the tool checks while it plans, for what cannot be told from the text.

use std::ops::Range;

use crate::hcl::{Document, Splice, quoted};

/// What a condition calls the value.
pub(crate) const VALUE: &str = "applyrace_value";
const MARK: &str = "applyrace: ";

/// Makes `expression` an error that says `why`, unless `condition` holds of its value.
pub(super) fn require(document: &Document, expression: &Range<usize>, condition: &str, why: &str) -> [Splice; 2] {
    document.wrapping(expression, &format!("[for {VALUE} in ["), &ending(condition, why))
}

/// The same for an expression that is no heredoc, where there is no [`Document`].
pub(crate) fn require_at(expression: &Range<usize>, condition: &str, why: &str) -> [Splice; 2] {
    let Range { start, end } = *expression;
    [(start..start, format!("[for {VALUE} in [(")), (end..end, format!("){}", ending(condition, why)))]
}

fn ending(condition: &str, why: &str) -> String {
    format!("] : {VALUE} if({condition} ? true : tobool({}))][0]", quoted(&format!("{MARK}{why}")))
}

/// One of the tool's errors, cut down to `why` if it is that of a condition.
pub(super) fn reason(error: &str) -> &str {
    let found =
        error.split_once(&format!("cannot convert \"{MARK}")).and_then(|(_, rest)| rest.split_once("\" to bool"));
    found.map_or(error, |(why, _)| why)
}
