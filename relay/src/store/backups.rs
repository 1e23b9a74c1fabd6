//! Sets up an object that was once restored from a backup. The emulator lacks that backup, and the real one may be long
//! gone. The object is there all the same, and how it got its contents has no bearing on a race.

use applyrace_model::type_table::uses;
use bytes::Bytes;
use rmpv::Value;

use super::StoreProvider;
use crate::fields::{applied, change};
use crate::{ProviderRequest, values, wire};

/// Creates the object empty, and answers as if it had been restored. `None` if the call is no restore, or if this fails too.
pub(super) async fn create_without(provider: &StoreProvider, call: &ProviderRequest) -> Option<Bytes> {
    let planned = values::read(&call.request, change::PLANNED_STATE);
    let config = values::read(&call.request, change::CONFIG);
    let is_set = |name: &&String| !values::texts(&config[name.as_str()]).is_empty();
    let arguments: Vec<&String> = uses::table().restored_from.get(&call.type_name())?.iter().filter(is_set).collect();
    if arguments.is_empty() || !values::read(&call.request, change::PRIOR_STATE).is_nil() {
        return None;
    }
    let mut request = call.request.clone();
    for field in [change::PLANNED_STATE, change::CONFIG] {
        let mut attributes = values::read(&request, field);
        for name in &arguments {
            // A list of blocks cannot be null.
            let unset = if attributes[name.as_str()].is_array() { Value::Array(Vec::new()) } else { Value::Nil };
            values::set(&mut attributes, name, unset);
        }
        request = values::write(&request, field, &attributes);
    }
    let answer = provider.inner.ask(call.with(request)).await.ok()?;
    if wire::has_errors(&answer, applied::DIAGNOSTICS) {
        return None;
    }
    let mut state = values::read(&answer, applied::STATE);
    for name in arguments {
        values::set(&mut state, name, planned[name.as_str()].clone());
    }
    Some(values::write(&answer, applied::STATE, &state))
}
