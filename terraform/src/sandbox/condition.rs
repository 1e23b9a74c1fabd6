//! Conditions that the tool checks while it plans, for what cannot be told from the text.

use std::ops::Range;

use crate::hcl::{HclDocument, Splice, quoted};

/// What a condition calls the value.
pub(crate) const VALUE: &str = "applyrace_value";
const MARK: &str = "applyrace: ";

/// Makes `expression` an error that says `why`, unless `condition` holds of its value.
pub(super) fn require(document: &HclDocument, expression: &Range<usize>, condition: &str, why: &str) -> [Splice; 2] {
    document.wrapping(expression, &format!("[for {VALUE} in ["), &ending(condition, why))
}

/// The same for an expression that is no heredoc, where there is no [`HclDocument`].
pub(crate) fn require_at(expression: &Range<usize>, condition: &str, why: &str) -> [Splice; 2] {
    let Range { start, end } = *expression;
    [(start..start, format!("[for {VALUE} in [(")), (end..end, format!("){}", ending(condition, why)))]
}

fn ending(condition: &str, why: &str) -> String {
    format!("] : {VALUE} if({condition} ? true : tobool({}))][0]", quoted(&format!("{MARK}{why}")))
}

/// A condition that did not hold while the tool planned.
pub(super) struct FailedCondition<'e> {
    /// The words that the condition was given for this case.
    pub(super) why: &'e str,
}

impl<'e> FailedCondition<'e> {
    /// Finds one in the tool's error. A condition fails by converting its words to a bool, and the tool quotes them.
    pub(super) fn read(error: &'e str) -> Option<Self> {
        let (_, rest) = error.split_once(&format!("cannot convert \"{MARK}"))?;
        rest.split_once("\" to bool").map(|(why, _)| Self { why })
    }
}
