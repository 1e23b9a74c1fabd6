//! All provider configurations reach one server here. That is harmless only while those that may lead to different
//! clusters keep to different objects.

use std::collections::{BTreeMap, HashMap};

use applyrace_engine::api::Apis;
use applyrace_engine::checker::{Checker, Finding, Moment};
use applyrace_engine::error::Result;
use applyrace_engine::history::History;
use applyrace_model::{ObjectId, ReasonKind};
use applyrace_terraform::sandbox::ProviderTarget;
use applyrace_terraform::{Plan, Side, object};
use async_trait::async_trait;

pub(crate) struct OneCluster {
    /// What each resource's provider leads to, by the resource's address.
    clusters: HashMap<String, ProviderTarget>,
    /// The objects that the plan names, changed or not.
    claimed: Vec<(ObjectId, ProviderTarget)>,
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
        Self { clusters, claimed }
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
                let namespace = exchange.object.namespace.as_deref().map(applyrace_model::known::namespace);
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
