//! What the checkers of lost objects share.

use applyrace_engine::history::{History, Write};
use applyrace_model::System;
use applyrace_model::json::is_terminating;
use serde_json::Value;

/// Each object of the cluster that the trial has written.
pub(super) fn in_cluster(history: &History) -> impl Iterator<Item = &Write> {
    history.written.values().filter(|write| write.object.kind.system == System::Kubernetes)
}

/// An object that is being deleted is as good as gone.
pub(super) fn is_gone(object: &Value) -> bool {
    object.is_null() || is_terminating(object)
}
