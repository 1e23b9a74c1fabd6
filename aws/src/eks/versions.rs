//! The steps by which a cluster may move on, and the versions that its node groups may have.

use applyrace_engine::search::{AccessMode, Footprint};
use applyrace_model::json::text;

use super::clusters::{EksCluster, MODES};
use super::{EksRequest, Served};
use crate::action::AwsAction;
use crate::conflicts;
use crate::errors::Refused;
use crate::identifiers::AwsName;
use crate::terms::AccountStage;

fn minor(version: &str) -> Option<u32> {
    version.strip_prefix("1.")?.parse().ok()
}

fn invalid(message: String, rule: &str) -> Served<()> {
    Err(Refused::new(400, "InvalidParameterException", message).by_rule(rule.to_owned()))
}

/// A node group that is given a version meets its cluster's upgrade.
pub(super) fn footprint(action: &AwsAction, is_resumed: bool) -> Footprint {
    let cluster = AwsName::new("eks", "", action.get("clusterName").or(action.get("name")).unwrap_or_default());
    match action.name.as_str() {
        "UpdateClusterVersion" if is_resumed => conflicts::of_parts(&cluster, "version", AccessMode::Part),
        "CreateNodegroup" | "UpdateNodegroupVersion" if !is_resumed && action.values(".version").next().is_some() => {
            conflicts::of_parts(&cluster, "version", AccessMode::Read)
        }
        _ => Footprint::default(),
    }
}

/// Refuses the start of an operation that would skip a step or go back.
pub(super) fn check_steps(cluster: &EksCluster, request: &EksRequest<'_>) -> Served<()> {
    let (given, name) = (request.given(), request.action.name.as_str());
    if request.stage != AccountStage::Change || request.is_resumed {
        return Ok(());
    }
    let (mode, wanted) = (cluster.mode(), text(&given["accessConfig"]["authenticationMode"]));
    let [from, to] = [mode, wanted].map(|mode| MODES.iter().position(|own| *own == mode));
    if from.zip(to).is_some_and(|(from, to)| to < from || to > from + 1) {
        let rule =
            "A cluster's authentication mode goes from CONFIG_MAP to API_AND_CONFIG_MAP to API, one step an apply.";
        return invalid(format!("Unsupported authentication mode update from {mode} to {wanted}"), rule);
    }
    let (version, wanted) = (text(&cluster.body["version"]), text(&given["version"]));
    match minor(version).zip(minor(wanted)).filter(|_| cluster.has_known_version) {
        Some((from, to)) if name == "UpdateClusterVersion" && (to < from || to > from + 1) => invalid(
            format!("Unsupported Kubernetes minor version update from {version} to {wanted}"),
            "A cluster is upgraded by one minor version at a time.",
        ),
        Some((own, theirs)) if name.contains("Nodegroup") && theirs > own => invalid(
            format!("Requested Nodegroup Kubernetes version {wanted} is newer than the cluster's version {version}"),
            "A node group cannot be newer than its cluster, so it has to wait for the cluster's upgrade.",
        ),
        _ => Ok(()),
    }
}
