//! What the checkers of lost objects share.

use applyrace_model::ObjectId;
use applyrace_model::json::is_terminating;
use serde_json::Value;

use crate::api::{Apis, Query};
use crate::history::{Breach, Detail};

/// One that is being deleted is as good as gone.
pub(super) fn is_gone(object: &Value) -> bool {
    object.is_null() || is_terminating(object)
}

/// A breach with a line for each of these objects, if there is any.
pub(super) fn breach<'o>(
    name: &str,
    lines: impl IntoIterator<Item = (&'o ObjectId, Detail)>,
    apis: &Apis<'_>,
) -> Option<Breach> {
    let mut breach = Breach { name: name.to_owned(), ..Breach::default() };
    for (object, detail) in lines {
        breach.concerns.merge(&apis.reads(&Query::Object(object.clone())));
        breach.details.push(detail);
    }
    (!breach.details.is_empty()).then_some(breach)
}
