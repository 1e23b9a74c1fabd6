//! The objects that a controller ties another to: a token's or a Pod's service account, and a pod's claims.

use applyrace_model::json::{entries, items};
use applyrace_model::{ObjectId, known};
use serde_json::Value;

/// `body` is the object's manifest, or its typed resource's attributes.
pub(crate) fn of(object: &ObjectId, body: &Value) -> Vec<ObjectId> {
    let (kind, keys): (_, &[&str]) = if object.is(&known::SECRET) {
        (&known::SERVICE_ACCOUNT, &["kubernetes.io/service-account.name"])
    } else if object.is(&known::POD) {
        (&known::SERVICE_ACCOUNT, &["serviceAccountName"])
    } else if object.kind.group == "apps" || object.is(&known::JOB) {
        (&known::VOLUME_CLAIM, &["claimName", "claim_name"])
    } else {
        return Vec::new();
    };
    let names = named(body, keys).into_iter().filter(|name| !name.is_empty());
    names.map(|name| ObjectId::one(kind, object.namespace.as_deref(), name)).collect()
}

fn named<'v>(value: &'v Value, keys: &[&str]) -> Vec<&'v str> {
    let own = keys.iter().filter_map(|key| value[*key].as_str());
    let inner = entries(value).map(|(_, inner)| inner).chain(items(value));
    own.chain(inner.flat_map(|inner| named(inner, keys))).collect()
}
