//! A cluster's own life. Every cluster's endpoint is the one API server.

use std::collections::BTreeMap;

use applyrace_engine::error::Result;
use applyrace_engine::search::digest;
use applyrace_model::json::{items, overlay, remove, text};
use serde_json::{Value, json};

use super::members::MemberKind;
use super::{ACTIVE, Eks, EksRequest, Served, access, finished_update, in_use, not_found, with_defaults};
use crate::emulator::{Emulator, Question};
use crate::errors::Refused;

/// That of the pinned API server.
const DEFAULT_VERSION: &str = "1.34";
const LOG_TYPES: [&str; 5] = ["api", "audit", "authenticator", "controllerManager", "scheduler"];
/// From the first to the last, which is the only way that a cluster can go.
pub(super) const MODES: [&str; 3] = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

#[derive(Clone)]
pub(super) struct EksCluster {
    /// The cluster, as `DescribeCluster` gives it.
    pub(super) body: Value,
    pub(super) members: BTreeMap<(MemberKind, String), Value>,
    /// Whoever made it, while they are its administrator with no access entry.
    pub(super) creator: Option<String>,
    /// Whether the cluster was there before the configuration. If so, it has nodes and lets the applier in.
    pub(super) is_presupposed: bool,
    /// Whether the configuration gives its version. If not, the real one may be any.
    pub(super) has_known_version: bool,
    /// Its network interfaces in the emulator, which keep its subnets and security groups from being deleted.
    interfaces: Vec<Value>,
}

fn invalid(why: String) -> Refused {
    Refused::new(400, "InvalidParameterException", why)
}

fn described(eks: &Eks, request: &EksRequest<'_>, given: Value) -> EksCluster {
    let name = request.cluster_name();
    let defaults = json!({
        "name": name, "arn": request.arn(&format!("cluster/{name}")), "version": DEFAULT_VERSION, "platformVersion": "eks.1",
        "endpoint": eks.endpoint, "certificateAuthority": {"data": eks.authority},
        // With a port in it, the provider would replace the OIDC provider in every plan.
        "identity": {"oidc": {"issuer": format!("https://oidc.eks.localhost/id/{:016X}", digest(&name))}},
        "resourcesVpcConfig": {"endpointPublicAccess": true, "endpointPrivateAccess": false, "publicAccessCidrs": ["0.0.0.0/0"]},
        "kubernetesNetworkConfig": {"serviceIpv4Cidr": "172.20.0.0/16", "ipFamily": "ipv4"},
        "accessConfig": {"authenticationMode": MODES[0]}, "upgradePolicy": {"supportType": "EXTENDED"},
        "logging": {"clusterLogging": [{"types": LOG_TYPES, "enabled": false}]},
    });
    let has_known_version = given["version"].is_string();
    let body = with_defaults(defaults, given);
    EksCluster {
        body,
        members: BTreeMap::new(),
        creator: None,
        is_presupposed: false,
        has_known_version,
        interfaces: Vec::new(),
    }
}

pub(super) fn supply_cluster(eks: &mut Eks, request: &EksRequest<'_>) {
    let cluster = described(eks, request, json!({"status": ACTIVE, "accessConfig": {"authenticationMode": MODES[1]}}));
    eks.clusters.insert(request.cluster_name().to_owned(), EksCluster { is_presupposed: true, ..cluster });
}

pub(super) async fn create_cluster(eks: &mut Eks, request: &EksRequest<'_>, emulator: &mut Emulator) -> Result<Served> {
    let (name, action) = (request.cluster_name(), request.action);
    if eks.clusters.contains_key(name) {
        return Ok(Err(in_use(format!("there is a cluster {name} already"))));
    }
    let mut cluster = described(eks, request, request.given());
    let mut ask = async |service: &str, call: &str, with: Value, pick: &str| {
        emulator.ask(&action.place, &Question::new(service, call, with, pick)).await
    };
    let (role, network) =
        (text(&cluster.body["roleArn"]).rsplit('/').next(), cluster.body["resourcesVpcConfig"].clone());
    if text(&cluster.body["roleArn"]).contains(&action.place.account)
        && ask("iam", "GetRole", json!({"RoleName": role}), "@").await?.is_none()
    {
        return Ok(Err(invalid(format!("the role {} is not there", role.unwrap_or_default()))));
    }
    let Some(vpc) =
        ask("ec2", "DescribeSubnets", json!({"SubnetIds": network["subnetIds"]}), "Subnets[0].VpcId").await?
    else {
        return Ok(Err(invalid(format!("one of the subnets of {name} is not there"))));
    };
    let with = json!({"VpcId": vpc, "GroupName": format!("eks-cluster-sg-{name}"), "Description": "EKS"});
    let own_group = ask("ec2", "CreateSecurityGroup", with, "GroupId").await?;
    let groups: Vec<_> = items(&network["securityGroupIds"]).iter().chain(&own_group).collect();
    for subnet in items(&network["subnetIds"]) {
        let with = json!({"SubnetId": subnet, "Groups": groups, "Description": format!("Amazon EKS {name}")});
        cluster
            .interfaces
            .extend(ask("ec2", "CreateNetworkInterface", with, "NetworkInterface.NetworkInterfaceId").await?);
    }
    let network = json!({"vpcId": vpc, "clusterSecurityGroupId": own_group});
    overlay(&mut cluster.body, json!({"status": "CREATING", "resourcesVpcConfig": network}));
    // EKS does not give this back.
    let is_admin =
        remove(&mut cluster.body["accessConfig"], "bootstrapClusterCreatorAdminPermissions") != Some(json!(false));
    cluster.creator =
        Some(action.principal.arn.clone()).filter(|creator| is_admin && eks.standing.may_be_creator(creator));
    cluster.is_presupposed = request.stage == crate::AccountStage::Seed;
    eks.clusters.insert(name.to_owned(), cluster);
    Ok(Ok(json!({})))
}

pub(super) async fn finish_deleting_cluster(
    eks: &mut Eks,
    request: &EksRequest<'_>,
    emulator: &mut Emulator,
) -> Result<Served> {
    let (name, place) = (request.cluster_name(), &request.action.place);
    let Some(cluster) = eks.clusters.remove(name) else {
        return Ok(Err(not_found(format!("the cluster {name}"))));
    };
    let interfaces = cluster.interfaces.iter().map(|id| ("DeleteNetworkInterface", json!({"NetworkInterfaceId": id})));
    let group =
        ("DeleteSecurityGroup", json!({"GroupId": cluster.body["resourcesVpcConfig"]["clusterSecurityGroupId"]}));
    for (action, with) in interfaces.chain([group]) {
        emulator.ask(place, &Question::new("ec2", action, with, "@")).await?;
    }
    eks.deleted.push(name.to_owned());
    Ok(Ok(json!({"cluster": cluster.body})))
}

impl EksCluster {
    pub(super) fn mode(&self) -> &str {
        text(&self.body["accessConfig"]["authenticationMode"])
    }

    pub(super) fn is_serving(&self) -> bool {
        [ACTIVE, "UPDATING"].contains(&text(&self.body["status"]))
    }

    pub(super) fn serve(&mut self, request: &EksRequest<'_>) -> Served {
        let (name, is_active) = (request.cluster_name(), self.body["status"] == ACTIVE);
        let holds = |kind| self.members.keys().any(|(own, _)| *own == kind);
        match (request.action.name.as_str(), request.is_resumed) {
            ("DescribeCluster", _) => {}
            ("CreateCluster", _) => self.become_active(request),
            ("DeleteCluster", _) if holds(MemberKind::NodeGroup) || holds(MemberKind::FargateProfile) => {
                return Err(in_use(format!("the cluster {name} still has node groups or Fargate profiles")));
            }
            (_, false) if request.is_slow() && !is_active => {
                return Err(in_use(format!("the cluster {name} has an update in progress")));
            }
            ("DeleteCluster", _) => self.body["status"] = "DELETING".into(),
            (_, false) if request.is_slow() => self.body["status"] = "UPDATING".into(),
            (_, true) => {
                overlay(&mut self.body, request.given());
                self.become_active(request);
                return Ok(finished_update());
            }
            _ => return access::serve_access_policy(self, request),
        }
        Ok(json!({"cluster": self.body}))
    }

    fn become_active(&mut self, request: &EksRequest<'_>) {
        self.body["status"] = ACTIVE.into();
        access::add_own_entries(self, request);
    }
}
