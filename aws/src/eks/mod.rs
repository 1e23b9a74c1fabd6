//! EKS, which the emulator has too little of. It keeps what it is told, and gives that back with EKS's defaults.
//!
//! A slow operation is two steps, its start and its end, and the reply to its request comes with the second.

pub mod access;
mod clusters;
pub mod in_cluster;
mod members;
mod networking;
pub(crate) mod pod_identity;
mod policies;
mod versions;

use std::collections::BTreeMap;

use applyrace_engine::error::Result;
use applyrace_engine::search::{AccessMode, Footprint};
use applyrace_model::json::{entries, overlay, remove, text};
use applyrace_model::{InconclusiveReason, Span, Time};
use bytes::Bytes;
use http::{HeaderValue, header};
use serde_json::{Value, json};

pub use self::access::ApplierAccess;
pub(crate) use self::access::{ENTRY_PREFIX, cluster_access};
use self::clusters::EksCluster;
use self::members::MemberKind;
use self::networking::{CNI, PodNetwork, pod_network};
pub use self::policies::policy_manifests;
use crate::action::{ActionEffect, AwsAction};
use crate::conflicts;
use crate::emulator::Emulator;
use crate::errors::Refused;
use crate::identifiers::AwsName;
use crate::outline::ApplyOperation;
use crate::supply::Supplier;
use crate::terms::{AccountRegion, AccountStage, Unfinished};

/// The longest that each slow operation is taken to last, in minutes.
const LONGEST: [(&str, u64); 11] = [
    ("CreateCluster", 20),
    ("DeleteCluster", 15),
    ("UpdateClusterVersion", 30),
    ("UpdateClusterConfig", 10),
    ("AssociateEncryptionConfig", 30),
    ("CreateNodegroup", 10),
    ("DeleteNodegroup", 20),
    ("UpdateNodegroupVersion", 60),
    ("UpdateNodegroupConfig", 10),
    ("CreateFargateProfile", 10),
    ("DeleteFargateProfile", 10),
];
/// The writes of other services that bring nodes.
const COMPUTE: [&str; 2] = ["CreateAutoScalingGroup", "RunInstances"];
/// In seconds since 1970. It is the same in every trial.
const CREATED_AT: u64 = 1_767_225_600;
const ACTIVE: &str = "ACTIVE";

type Served<T = Value> = std::result::Result<T, Refused>;

/// Whether slow operations move the virtual clock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EksTiming {
    /// Nothing can run out, so only their order matters.
    Instant,
    /// The scheduler picks each duration from a range.
    Ranges,
}

/// The clusters of the account, and what they hold.
#[derive(Clone)]
pub struct Eks {
    endpoint: String,
    authority: String,
    standing: ApplierAccess,
    pub(crate) timing: EksTiming,
    clusters: BTreeMap<String, EksCluster>,
    /// The names of the clusters that have gone.
    deleted: Vec<String>,
    has_own_nodes: bool,
    /// Why EKS may have refused what was let through in this trial.
    pub(crate) doubts: Vec<InconclusiveReason>,
}

/// One call to EKS.
pub struct EksRequest<'a> {
    pub(crate) action: &'a AwsAction,
    pub(crate) body: &'a Bytes,
    pub(crate) stage: AccountStage,
    pub(crate) is_resumed: bool,
    /// The operation of the change that has sent it.
    pub(crate) caller: Option<&'a ApplyOperation>,
}

impl EksRequest<'_> {
    /// Its body, without the token that is new each time.
    fn given(&self) -> Value {
        let mut given = serde_json::from_slice(self.body).unwrap_or(json!({}));
        remove(&mut given, "clientRequestToken");
        given
    }

    fn cluster_name(&self) -> &str {
        let top = |member: &str| self.action.parameters.iter().find(|it| it.path == [member]);
        top("clusterName").or(top("name")).map_or("", |it| &it.value)
    }

    fn arn(&self, resource: &str) -> String {
        let AccountRegion { region, account } = &self.action.place;
        format!("arn:{}:eks:{region}:{account}:{resource}", applyrace_model::providers::aws_partition(region))
    }

    fn is_slow(&self) -> bool {
        LONGEST.iter().any(|(name, _)| *name == self.action.name) || self.action.name == "CreateAddon"
    }
}

fn not_found(what: String) -> Refused {
    Refused::new(404, "ResourceNotFoundException", format!("{what} is not there"))
}

fn in_use(why: String) -> Refused {
    Refused::new(409, "ResourceInUseException", why)
}

/// `defaults`, with what was given laid over them.
fn with_defaults(mut defaults: Value, given: Value) -> Value {
    overlay(&mut defaults, json!({"createdAt": CREATED_AT, "modifiedAt": CREATED_AT, "tags": {}}));
    overlay(&mut defaults, given);
    defaults
}

fn finished_update() -> Value {
    json!({"update": {"id": "applyrace", "status": "Successful", "createdAt": CREATED_AT}})
}

impl Eks {
    /// `endpoint` and `authority` are the gate's, as a kubeconfig has them.
    pub fn new(endpoint: String, authority: String, standing: ApplierAccess, timing: EksTiming) -> Self {
        Self {
            endpoint,
            authority,
            standing,
            timing,
            clusters: BTreeMap::new(),
            deleted: Vec::new(),
            has_own_nodes: false,
            doubts: Vec::new(),
        }
    }

    pub(crate) fn note_compute(&mut self, action: &AwsAction) {
        self.has_own_nodes |= COMPUTE.contains(&action.name.as_str());
    }

    /// What a call touches that its arguments do not show.
    pub(crate) fn footprint(&self, action: &AwsAction, is_resumed: bool) -> Footprint {
        let nodes = |mode| conflicts::of_parts(&AwsName::new("eks", "", ""), "node", mode);
        let mut footprint = Footprint::default();
        match (action.service.as_str(), action.noun().as_str()) {
            _ if action.effect() == ActionEffect::Reads => {}
            _ if COMPUTE.contains(&action.name.as_str()) => footprint = nodes(AccessMode::Part),
            ("eks", "addon") if is_resumed => footprint = nodes(AccessMode::Read),
            ("eks", "nodegroup" | "fargate profile") if is_resumed => footprint = nodes(AccessMode::Part),
            _ => {}
        }
        let network = |mode| conflicts::of_parts(&AwsName::new("eks", "", ""), "network plugin", mode);
        if action.is("eks CreateAddon") && !is_resumed && action.get("addonName") == Some(CNI) {
            footprint.merge(&network(AccessMode::Part));
        } else if action.is("eks CreateNodegroup")
            && is_resumed
            && self.clusters.values().any(|it| it.body["bootstrapSelfManagedAddons"] == false)
        {
            footprint.merge(&network(AccessMode::Read));
        }
        if let Some(role) = access::deleted_role(self, action) {
            footprint.merge(&access::entry_of(&role));
        }
        if action.service == "eks" && action.effect() != ActionEffect::Reads {
            footprint.merge(&access::access_footprint(action, is_resumed));
            footprint.merge(&versions::footprint(action, is_resumed));
            // One update of an object at a time, whatever it updates.
            if action.verb() == "Update" || action.name == "AssociateEncryptionConfig" {
                let names = action
                    .parameters
                    .iter()
                    .filter(|it| it.path.len() == 1 && it.member().to_lowercase().ends_with("name"));
                let object = AwsName::new("eks", "", &names.map(|it| it.value.as_str()).collect::<Vec<_>>().join("/"));
                footprint.merge(&conflicts::of_parts(&object, "update", AccessMode::Write));
            }
        }
        footprint
    }

    /// Answers one call of EKS.
    pub(crate) async fn serve(
        &mut self,
        request: &EksRequest<'_>,
        supplier: &mut Supplier,
        emulator: &mut Emulator,
    ) -> Result<Served<http::Response<Bytes>>> {
        let name = request.cluster_name();
        if !self.clusters.contains_key(name)
            && supplier.is_presupposed(name, name, Some("aws_eks_cluster.name"))
            && !self.is_gone(name)
        {
            clusters::supply_cluster(self, request);
            supplier
                .newly_made
                .push(("CreateCluster".to_owned(), AwsName::new("eks", &request.action.place.region, name)));
            supplier.supplied.insert(format!("the EKS cluster {name}"));
        }
        let mut served = self.carry_out(request, emulator).await?;
        let mut unfinished = None;
        if request.is_slow() && !request.is_resumed && served.is_ok() {
            let longest =
                LONGEST.iter().find(|(name, _)| *name == request.action.name && self.timing == EksTiming::Ranges);
            match request.stage {
                AccountStage::Change => {
                    unfinished = Some(Span { min: Time::ZERO, max: Time::minutes(longest.map_or(0, |it| it.1)) })
                }
                AccountStage::Seed | AccountStage::Before => {
                    served = self.carry_out(&EksRequest { is_resumed: true, ..*request }, emulator).await?
                }
            }
        }
        let mut response = match served {
            Ok(body) => http::Response::new(Bytes::from(body.to_string())),
            Err(refused) => return Ok(Err(refused)),
        };
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        unfinished.map(|span| response.extensions_mut().insert(Unfinished::Takes(span)));
        Ok(Ok(response))
    }

    fn is_gone(&self, name: &str) -> bool {
        self.deleted.iter().any(|gone| gone == name)
    }

    async fn carry_out(&mut self, request: &EksRequest<'_>, emulator: &mut Emulator) -> Result<Served> {
        let action = request.action;
        if let Some(cluster) = self.clusters.get(request.cluster_name()) {
            if let Err(refused) = versions::check_steps(cluster, request) {
                return Ok(Err(refused));
            }
            if action.name == "CreateNodegroup" && request.is_resumed {
                match pod_network(cluster, request) {
                    PodNetwork::Present => {}
                    PodNetwork::Doubtful(why) => self.doubts.push(why),
                    PodNetwork::Missing(refused) => return Ok(Err(refused)),
                }
            }
        }
        Ok(match action.name.as_str() {
            "CreateCluster" if !request.is_resumed => return clusters::create_cluster(self, request, emulator).await,
            "DeleteCluster" if request.is_resumed => {
                return clusters::finish_deleting_cluster(self, request, emulator).await;
            }
            "ListClusters" => Ok(json!({"clusters": self.clusters.keys().collect::<Vec<_>>()})),
            "DescribeAddonVersions" => Ok(members::addon_versions(action.get("addonName").unwrap_or_default())),
            "DescribeUpdate" => Ok(finished_update()),
            "TagResource" | "UntagResource" | "ListTagsForResource" => self.tag(request),
            _ => {
                let (has_own_nodes, name) = (self.has_own_nodes, request.cluster_name());
                match (self.clusters.get_mut(name), MemberKind::of(action)) {
                    (None, _) if !name.is_empty() => Err(not_found(format!("the cluster {name}"))),
                    (Some(cluster), Some(kind)) => members::serve_member(cluster, kind, request, has_own_nodes),
                    (Some(cluster), None) => cluster.serve(request),
                    (None, _) => Err(Refused::not_emulated(format!("the emulator lacks {}", action.title()))),
                }
            }
        })
    }

    fn tag(&mut self, request: &EksRequest<'_>) -> Served {
        let arn = request.action.get("resourceArn").unwrap_or_default();
        let mut all =
            self.clusters.values_mut().flat_map(|it| [&mut it.body].into_iter().chain(it.members.values_mut()));
        let has_arn = |body: &&mut Value| {
            entries(body).any(|(key, value)| key.to_lowercase().ends_with("arn") && text(value) == arn)
        };
        let tags = &mut all.find(has_arn).ok_or_else(|| not_found(arn.to_owned()))?["tags"];
        overlay(tags, request.given().get("tags").cloned().unwrap_or(json!({})));
        for it in request.action.parameters.iter().filter(|it| it.path == ["tagKeys"]) {
            remove(tags, &it.value);
        }
        Ok(json!({"tags": tags}))
    }
}
