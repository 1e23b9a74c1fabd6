//! From what a plan says of a Kubernetes object to its identity.

use std::sync::Arc;

use applyrace_model::{Kind, ObjectId, System};

/// The kind of a typed resource: `kubernetes_role`, `kubernetes_role_v1` and so on are one.
pub(crate) fn of_type(resource_type: &str) -> Option<&'static Arc<Kind>> {
    let name = resource_type.strip_prefix("kubernetes_")?;
    let stem = ["_v1", "_v2", "_v1beta1", "_v2beta2"].iter().find_map(|version| name.strip_suffix(version));
    let stem = stem.unwrap_or(name).replace('_', "");
    Kind::find_known(|kind| kind.name.eq_ignore_ascii_case(&stem))
}

/// One spelling for each object, however its namespace is given.
///
/// A plan does not give a custom kind's scope, so one in `default` has no namespace.
pub(crate) fn object(group: &str, kind: &str, namespace: Option<&str>, name: &str) -> ObjectId {
    // The kinds that `extensions` served were the same objects as in their later groups.
    match Kind::find_known(|known| known.name == kind && (known.group == group || group == "extensions")) {
        Some(known) => ObjectId::one(known, namespace, name),
        None => ObjectId {
            kind: Kind::named(System::Kubernetes, group, kind),
            namespace: namespace.filter(|namespace| *namespace != "default").map(str::to_owned),
            name: Some(name.to_owned()),
        },
    }
}
