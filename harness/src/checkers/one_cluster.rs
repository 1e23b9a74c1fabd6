//! All provider configurations reach one server here. That is harmless only while those that may lead to different
//! clusters keep to different objects.

use std::collections::{BTreeMap, HashMap, HashSet};

use applyrace_engine::api::Apis;
use applyrace_engine::checker::{Checker, Finding, Moment};
use applyrace_engine::error::Result;
use applyrace_engine::history::History;
use applyrace_model::type_table::{is_empty, values_at};
use applyrace_model::{ObjectId, ReasonKind, known};
use applyrace_terraform::sandbox::ProviderTarget;
use applyrace_terraform::{Change, Plan, Side, object};
use async_trait::async_trait;

pub(crate) struct OneCluster {
    /// What each resource's provider leads to, by the resource's address.
    clusters: HashMap<String, ProviderTarget>,
    /// The objects that the plan names, changed or not.
    claimed: Vec<(ObjectId, ProviderTarget)>,
    /// The namespaces that a cluster can use although another has one of that name, each with that cluster.
    twins: HashSet<(ObjectId, ProviderTarget)>,
}

/// Two clusters often have a namespace of one name. One namespace can stand for both while they are alike and stay as they
/// are, and only one of the clusters has anything in it.
fn twin_namespaces(plan: &Plan, clusters: &HashMap<String, ProviderTarget>) -> HashSet<(ObjectId, ProviderTarget)> {
    let mut owners: HashMap<ObjectId, Vec<(&Change, &ProviderTarget)>> = HashMap::new();
    let mut users: HashMap<ObjectId, HashSet<&ProviderTarget>> = HashMap::new();
    for change in plan.changes() {
        let Some(cluster) = clusters.get(&change.address) else { continue };
        for claim in [Side::Before, Side::After].into_iter().flat_map(|side| object::claims(change, side)) {
            if let Some(namespace) = &claim.object.namespace {
                users.entry(known::namespace(namespace)).or_default().insert(cluster);
            } else if claim.object == known::namespace(claim.object.name()) {
                owners.entry(claim.object).or_default().push((change, cluster));
            }
        }
    }
    // A namespace's labels decide which admission rules hold in it.
    let labels = |change: &Change| {
        let found = ["metadata.labels", "manifest.metadata.labels"].map(|path| values_at(&change.before, path));
        found.into_iter().flatten().filter(|it| !is_empty(it)).cloned().collect::<Vec<_>>()
    };
    let mut twins = HashSet::new();
    for (namespace, owners) in owners {
        let are_alike = owners.iter().all(|(it, _)| !it.is_an_operation() && labels(it) == labels(owners[0].0));
        for (_, cluster) in &owners {
            if are_alike && users.get(&namespace).is_some_and(|users| users.iter().all(|user| user == cluster)) {
                twins.insert((namespace.clone(), (*cluster).clone()));
            }
        }
    }
    twins
}

impl OneCluster {
    pub(crate) fn new(plan: &Plan, clusters: HashMap<String, ProviderTarget>) -> Self {
        let mut claimed = Vec::new();
        for (change, cluster) in
            plan.changes().iter().filter_map(|change| Some((change, clusters.get(&change.address)?)))
        {
            let claims = [Side::Before, Side::After].into_iter().flat_map(|side| object::claims(change, side));
            claimed.extend(claims.map(|claim| (claim.object, cluster.clone())));
        }
        let twins = twin_namespaces(plan, &clusters);
        Self { clusters, claimed, twins }
    }

    /// An object that the requests of one cluster read or write, and that another cluster's hold or write.
    fn shared(&self, history: &History) -> Option<(String, &ProviderTarget, &ProviderTarget)> {
        let mut steps: BTreeMap<&ProviderTarget, Vec<_>> = BTreeMap::new();
        for (event, exchange) in history.exchanges() {
            for cluster in exchange.labels.iter().filter_map(|label| self.clusters.get(&label.address)) {
                steps.entry(cluster).or_default().push((event, exchange));
            }
        }
        for (cluster, own) in &steps {
            for (event, exchange) in own {
                let mut namespace = exchange.object.namespace.as_deref().map(known::namespace);
                namespace.take_if(|it| self.twins.contains(&(it.clone(), (*cluster).clone())));
                for object in [&exchange.object].into_iter().chain(&namespace) {
                    let mut holders =
                        self.claimed.iter().filter(|(planned, _)| object.is_planned_as(planned)).map(|(_, it)| it);
                    if let Some(other) = holders.find(|other| other != cluster) {
                        return Some((object.to_string(), cluster, other));
                    }
                }
                let meets = |(other, _): &(&applyrace_engine::search::TraceEvent, _)| {
                    other.step.footprint.shares_an_object(&event.step.footprint)
                };
                if let Some((other, _)) =
                    steps.iter().find(|(other, theirs)| *other != cluster && theirs.iter().any(meets))
                {
                    return Some((exchange.object.to_string(), cluster, other));
                }
            }
        }
        None
    }
}

#[async_trait(?Send)]
impl Checker for OneCluster {
    async fn check(&self, at: Moment, history: &History, _: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if at != Moment::End {
            return Ok(Vec::new());
        }
        let Some((object, one, other)) = self.shared(history) else { return Ok(Vec::new()) };
        Ok(vec![Finding::Void(ReasonKind::SeveralClusters.because(format!(
            "{one} and {other} may lead to two clusters, and both use {object}, but only one cluster runs here; \
             race each cluster's resources in a configuration of their own, or if it is one cluster, give both the same settings"
        )))])
    }
}
