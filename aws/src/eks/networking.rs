//! A node is not ready until a network plugin runs on it, and a cluster may be made without one.

use applyrace_model::{InconclusiveReason, ReasonKind};

use super::EksRequest;
use super::clusters::EksCluster;
use super::members::MemberKind;
use crate::action::ActionEffect;
use crate::errors::Refused;
use crate::outline::OutlinedResource;

pub(super) const CNI: &str = "vpc-cni";
/// The types that could install another network plugin.
const INSTALLERS: [&str; 5] =
    ["helm_release", "kubectl_manifest", "kubernetes_manifest", "kubernetes_daemonset", "kubernetes_daemon_set_v1"];

/// Whether the nodes of a new group can become ready.
pub(super) enum PodNetwork {
    Present,
    /// Something that does not run here may provide one.
    Doubtful(InconclusiveReason),
    Missing(Refused),
}

pub(super) fn pod_network(cluster: &EksCluster, request: &EksRequest<'_>) -> PodNetwork {
    let has_ready_nodes =
        cluster.members.iter().any(|((kind, _), body)| *kind == MemberKind::NodeGroup && body["status"] != "CREATING");
    let has_one = cluster.body["bootstrapSelfManagedAddons"] != false
        || cluster.members.contains_key(&(MemberKind::Addon, CNI.to_owned()))
        || cluster.is_presupposed
        || has_ready_nodes;
    let Some(caller) = request.caller.filter(|_| !has_one) else { return PodNetwork::Present };
    let (outline, own) = (&caller.outline, &caller.resource().address);
    let can_come_first = |(position, it): &(usize, &OutlinedResource)| {
        !it.after.is_null() && !outline.must_precede(caller.key, (*position, ActionEffect::Adds))
    };
    let resources = || outline.resources.iter().enumerate();
    let addon = resources().find(|(_, it)| it.resource_type == "aws_eks_addon" && it.after["addon_name"] == CNI);
    let installer = resources().filter(can_come_first).find(|(_, it)| INSTALLERS.contains(&it.resource_type.as_str()));
    let is_new =
        resources().any(|(_, it)| it.resource_type == "aws_eks_cluster" && it.effects.contains(&ActionEffect::Adds));
    let other =
        installer.map(|(_, it)| it.address.as_str()).or((addon.is_none() && !is_new).then_some("something else"));
    if let Some(other) = other.filter(|_| !addon.as_ref().is_some_and(can_come_first)) {
        return PodNetwork::Doubtful(ReasonKind::NeedsController.because(format!(
            "the cluster of {own} has no {CNI} add-on by then, so its nodes are ready only if {other} installs a network plugin; make the add-on first"
        )));
    }
    let cause = addon
        .map_or(format!("nothing makes the {CNI} add-on"), |(_, it)| format!("{} comes only after {own}", it.address));
    let rule = "With `bootstrap_self_managed_addons = false`, no node is ready until the cluster has a network plugin.";
    let refused = Refused::new(400, "NodeCreationFailure", "Unhealthy nodes in the kubernetes cluster");
    PodNetwork::Missing(refused.by_rule(crate::rules::with_cause(rule, &cause)).until_a_write())
}
