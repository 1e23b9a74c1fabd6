//! Whether a request is for the object that a resource stands for.

use applyrace_engine::api::Call;
use applyrace_kubernetes::api::request;
use applyrace_model::json::entries;
use applyrace_model::{System, Verb};
use applyrace_terraform::{Claim, Extent};

use crate::runner::Ownership;

/// How likely it is that the operation with these claims has made the call.
pub(super) fn of_call(claims: &[Claim], is_destroy: bool, call: &Call) -> Ownership {
    match claims.iter().find(|claim| is_for(claim, call)) {
        Some(claim) if fits(claim, is_destroy, call) => Ownership::Likely,
        Some(_) => Ownership::SameObject,
        None => Ownership::Foreign,
    }
}

fn is_for(claim: &Claim, call: &Call) -> bool {
    let (object, target) = (&claim.object, &call.object);
    // A helm release begins by listing its records.
    if object.kind.system == System::Helm {
        return request::required_label(call).is_some_and(|(key, value)| key == "name" && value == object.name())
            || target
                .name()
                .strip_prefix("sh.helm.release.v1.")
                .and_then(|name| name.rsplit_once('.'))
                .is_some_and(|(name, _)| name == object.name());
    }
    object.name() == target.name()
        && (object.kind.name == target.kind.name
            || (!target.kind.is_built_in() && object.kind.group == target.kind.group))
        && (object.namespace.is_none() || object.namespace == target.namespace)
}

/// Tells apart two resources that stand for one object.
fn fits(claim: &Claim, is_destroy: bool, call: &Call) -> bool {
    let fields = &call.fields;
    match (call.verb, &claim.extent) {
        (Verb::Get, _) => true,
        (Verb::Delete, _) => is_destroy,
        (Verb::Patch, Extent::Fields(_)) if request::parameter(&call.request, "fieldManager") != claim.manager => false,
        (Verb::Patch, Extent::Fields(owned)) if !is_destroy => owned.iter().any(|field| {
            fields
                .iter()
                .any(|written| written == field.section || *written == format!("{}.{}", field.section, field.key))
        }),
        // A destroy applies nothing, or an empty map of labels or annotations.
        (Verb::Patch, Extent::Fields(_)) => fields.iter().all(|field| {
            field.strip_prefix("metadata.").is_some_and(|map| entries(&call.body["metadata"][map]).next().is_none())
        }),
        _ => !is_destroy,
    }
}
