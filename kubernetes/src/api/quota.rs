//! What objects count for against a ResourceQuota. The server's own admission does the refusing.

use std::sync::Arc;

use applyrace_engine::error::Result;
use applyrace_model::json::{entries, items, text};
use applyrace_model::{Kind, ObjectId, known};
use http::Method;
use serde_json::{Value, json};

use super::ServerConnection;
use super::barrier::MARKER;
use super::connection::until;

const CLASS_INFIX: &str = ".storageclass.storage.k8s.io/";
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 8] = ["m", "", "k", "M", "G", "T", "P", "E"];

/// The group and the plural of the kind that a limit is about.
pub(crate) fn counted_kind(limit: &str) -> (&str, &str) {
    match limit.strip_prefix("count/") {
        Some(resource) => resource.split_once('.').map_or(("", resource), |(plural, group)| (group, plural)),
        None if limit == "requests.storage" || limit.contains(CLASS_INFIX) => ("", "persistentvolumeclaims"),
        None if limit.starts_with("services.") => ("", "services"),
        None if limit.contains(['.', '-']) || ["cpu", "memory"].contains(&limit) => ("", "pods"),
        None => ("", limit),
    }
}

/// Whether a write of this object could change the quota's usage, or be refused by it.
pub(crate) fn counts(quota: &Value, object: &ObjectId) -> bool {
    object.namespace.as_deref() == quota["metadata"]["namespace"].as_str()
        && entries(&quota["spec"]["hard"]).any(|(limit, _)| is_about(limit, &object.kind))
}

pub(crate) fn is_about(limit: &str, kind: &Arc<Kind>) -> bool {
    counted_kind(limit) == (&kind.group, &kind.plural)
}

/// What these objects, all of the limit's kind, use of it.
pub(crate) fn usage<'o>(limit: &str, objects: impl Iterator<Item = &'o Value>) -> String {
    let total: i128 = objects.map(|object| thousandths_used(limit, object)).sum();
    let is_bytes = ["storage", "memory"].iter().any(|end| limit.ends_with(end));
    let binary = BINARY.iter().zip(1..).map(|(suffix, power)| (suffix, 1000 * 1024_i128.pow(power)));
    let mut units: Vec<_> = DECIMAL.iter().zip([1, 1000]).collect();
    if is_bytes {
        units.extend(binary);
    }
    let (suffix, unit) = units.into_iter().rfind(|(_, unit)| total % unit == 0).unwrap_or((&"m", 1));
    if total == 0 { "0".to_owned() } else { format!("{}{suffix}", total / unit) }
}

fn thousandths_used(limit: &str, object: &Value) -> i128 {
    let (spec, one_if) = (&object["spec"], |is_counted| 1000 * i128::from(is_counted));
    if let Some((class, limit)) = limit.split_once(CLASS_INFIX) {
        return if spec["storageClassName"] == class { thousandths_used(limit, object) } else { 0 };
    }
    let has_node_ports = spec["type"] == "NodePort" || spec["type"] == "LoadBalancer";
    let is_given = |port: &&Value| spec["allocateLoadBalancerNodePorts"] != false || !port["nodePort"].is_null();
    match limit {
        "requests.storage" => thousandths(&spec["resources"]["requests"]["storage"]),
        "services.loadbalancers" => one_if(spec["type"] == "LoadBalancer"),
        "services.nodeports" => items(&spec["ports"]).iter().filter(is_given).map(|_| one_if(has_node_ports)).sum(),
        _ if limit.starts_with("count/") || object["kind"] != "Pod" => 1000,
        _ if ["Succeeded", "Failed"].contains(&text(&object["status"]["phase"])) => 0,
        "pods" => 1000,
        _ => {
            let (section, resource) = match limit.split_once('.') {
                Some((section @ ("requests" | "limits"), resource)) => (section, resource),
                _ => ("requests", limit),
            };
            let each = |list| items(&spec[list]).iter().map(|it| thousandths(&it["resources"][section][resource]));
            each("initContainers").max().unwrap_or(0).max(each("containers").sum())
        }
    }
}

/// A quantity in thousandths. The server writes quantities with no fraction.
fn thousandths(quantity: &Value) -> i128 {
    let quantity = text(quantity);
    let (digits, suffix) = quantity.split_at(quantity.find(|c: char| !c.is_ascii_digit()).unwrap_or(quantity.len()));
    let power =
        |suffixes: &[&str]| suffixes.iter().zip(0..).find(|(known, _)| **known == suffix).map(|(_, power)| power);
    let exponent = || 10_i128.checked_pow(suffix.strip_prefix('e')?.parse::<u32>().ok()?.checked_add(3)?);
    let unit = (power(&BINARY).map(|power| 1000 * 1024_i128.pow(power + 1)))
        .or(power(&DECIMAL).map(|power| 1000_i128.pow(power)))
        .or_else(exponent);
    // The server caps a quantity at this, and sums of them then fit.
    digits.parse::<i128>().unwrap_or(0).saturating_mul(unit.unwrap_or(0)).min(1000 * i128::from(i64::MAX))
}

/// Admission quotes a marker's limit from the cache in which it looks up every quota.
pub(super) async fn pass_barrier(connection: &ServerConnection, mark: u64) -> Result<()> {
    let [quota, probe] = [&known::RESOURCE_QUOTA, &known::SECRET].map(|kind| ObjectId::one(kind, Some(MARKER), MARKER));
    // The server would write a round number with a suffix.
    let limit = json!({"count/secrets": format!("{mark}1")});
    connection.apply(&quota, &quota.manifest(json!({"spec": {"hard": limit}}))).await?.expect_success()?;
    let status = json!({"status": {"hard": limit, "used": limit}});
    connection.write(Method::PATCH, &format!("{}/status", quota.path()), &status).await?.expect_success()?;
    let (path, manifest) = (format!("{}?dryRun=All", probe.collection_path()), probe.manifest(json!({})));
    until("a change to a quota", async || {
        let answer = connection.write(Method::POST, &path, &manifest).await?;
        // A policy of the user's may refuse the probe, and then nothing can be learnt.
        let is_refused_otherwise = !answer.is_success() && !answer.message().contains("exceeded quota");
        Ok(is_refused_otherwise || answer.message().ends_with(&format!("limited: count/secrets={mark}1")))
    })
    .await
}
