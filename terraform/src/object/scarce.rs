//! Values that only one object in a cluster can have. To teach the check another, add a row here.
//!
//! The default StorageClass and IngressClass are not among them, since the server accepts several.

use std::collections::BTreeSet;

use applyrace_model::ObjectId;
use serde_json::Value;

use super::body::{Body, Path};
use crate::object;
use crate::plan::{Change, Side};

/// The values that are handed out together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum ValuePool {
    NodePorts,
    ClusterIps,
    DefaultPriority,
}

/// One value of a pool. It is an attribute's, and so must not be shown.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Scarce {
    pub(crate) pool: ValuePool,
    value: String,
}

struct ScarceRow {
    group: &'static str,
    kind: &'static str,
    pool: ValuePool,
    path: Path,
    /// The values of `spec.type` under which it counts, or none for all. A plan keeps ports that a new type gives up.
    types: &'static [&'static str],
}

const fn service(pool: ValuePool, path: Path, types: &'static [&'static str]) -> ScarceRow {
    ScarceRow { group: "", kind: "Service", pool, path, types }
}

const ROWS: [ScarceRow; 5] = [
    service(
        ValuePool::NodePorts,
        Path::new("spec.port.node_port", "spec.ports.nodePort"),
        &["NodePort", "LoadBalancer"],
    ),
    service(
        ValuePool::NodePorts,
        Path::new("spec.health_check_node_port", "spec.healthCheckNodePort"),
        &["LoadBalancer"],
    ),
    service(ValuePool::ClusterIps, Path::new("spec.cluster_ip", "spec.clusterIP"), &[]),
    service(ValuePool::ClusterIps, Path::new("spec.cluster_ips", "spec.clusterIPs"), &[]),
    ScarceRow {
        group: "scheduling.k8s.io",
        kind: "PriorityClass",
        pool: ValuePool::DefaultPriority,
        path: Path::new("global_default", "globalDefault"),
        types: &[],
    },
];

/// How providers and manifests say that they ask for nothing.
const UNSET: [&str; 4] = ["", "0", "None", "false"];

/// Whether an object of this kind can have any.
pub(crate) fn applies_to(object: &ObjectId) -> bool {
    rows(object).next().is_some()
}

/// Returns the scarce values that one side of a change gives its object.
pub(crate) fn held(change: &Change, side: Side, object: &ObjectId) -> BTreeSet<Scarce> {
    if !applies_to(object) {
        return BTreeSet::new();
    }
    let body = Body::of(change, side);
    let own_type = body.text(Path::plain("spec.type"));
    let is_unknown = side == Side::After && change.after_unknown["spec"][0]["type"] == true;
    let counts =
        |row: &&ScarceRow| row.types.is_empty() || is_unknown || own_type.is_some_and(|own| row.types.contains(&own));
    let spell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    (rows(object).filter(counts))
        .flat_map(|row| body.values(row.path).into_iter().map(|value| Scarce { pool: row.pool, value: spell(value) }))
        .filter(|scarce| !UNSET.contains(&scarce.value.as_str()))
        .collect()
}

/// Returns the scarce values of all the objects that a change names, on one side.
pub(crate) fn of_change(change: &Change, side: Side) -> BTreeSet<Scarce> {
    object::claims(change, side).iter().flat_map(|claim| held(change, side, &claim.object)).collect()
}

fn rows(object: &ObjectId) -> impl Iterator<Item = &'static ScarceRow> {
    ROWS.iter().filter(|row| row.kind == object.kind.name && row.group == object.kind.group)
}
