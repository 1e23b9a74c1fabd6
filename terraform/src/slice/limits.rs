//! Resources that are raced, but not quite as they would run in the user's cluster.

use std::collections::{HashMap, HashSet};

use super::notes::Notes;
use super::select::objects;
use crate::object::scarce::{self, Pool, Scarce};
use crate::{Change, Side};

const EMPTY_CHART: &str = "its chart is not in the plan, so the release was raced with an empty one";
const WEBHOOK: &str = "the test cluster calls no webhooks, so what this one would refuse during the apply is not known";
const FIXED_ADDRESS: &str = "it asks for the cluster IP of another Service, and the test cluster has other ones";

pub(super) fn note(changes: &[&Change], notes: &mut Notes) {
    let operates = |change: &Change| change.phases().next().is_some();
    let has_company = changes.iter().filter(|change| operates(change)).count() > 1;
    let mut holders: HashMap<Scarce, HashSet<&str>> = HashMap::new();
    for change in changes {
        for value in cluster_ips(change, Side::Before).chain(cluster_ips(change, Side::After)) {
            holders.entry(value).or_default().insert(&change.address);
        }
    }
    for change in changes {
        let address = change.address.as_str();
        match change.resource_type.as_str() {
            "helm_release" if operates(change) => notes.unjudged(address, EMPTY_CHART),
            "helm_release" => notes.made_up(address, EMPTY_CHART),
            "kubectl_manifest" if !change.provider.ends_with("/alekc/kubectl") => {
                notes.made_up(address, "it is run with the provider alekc/kubectl");
            }
            _ => {}
        }
        if has_company && operates(change) && objects(change).any(|one| one.kind.name.ends_with("WebhookConfiguration"))
        {
            notes.unjudged(address, WEBHOOK);
        }
        let is_shared = |asked| holders.get(&asked).is_some_and(|holders| holders.len() > 1);
        if change.action.creates() && cluster_ips(change, Side::After).any(is_shared) {
            notes.unjudged(address, FIXED_ADDRESS);
        }
    }
}

fn cluster_ips(change: &Change, side: Side) -> impl Iterator<Item = Scarce> + use<> {
    scarce::of_change(change, side).into_iter().filter(|value| value.pool == Pool::ClusterIps)
}
