//! Resources that are raced, but not quite as they would run in the user's cluster.

use std::collections::HashMap;

use super::notes::Notes;
use super::select::objects;
use crate::{Change, Side};

const EMPTY_CHART: &str = "its chart is not in the plan, so the release was raced with an empty one";
const WEBHOOK: &str = "the test cluster calls no webhooks, so what this one would refuse during the apply is not known";
const FIXED_ADDRESS: &str =
    "it asks for the cluster IP of a Service that is destroyed, and the test cluster has other ones";

pub(super) fn note(changes: &[&Change], notes: &mut Notes) {
    let operates = |change: &Change| change.phases().next().is_some();
    let has_company = changes.iter().filter(|change| operates(change)).count() > 1;
    let destroyed = changes.iter().filter(|change| change.action.destroys());
    let freed: HashMap<&str, &str> =
        destroyed.filter_map(|change| Some((cluster_ip(change, Side::Before)?, change.address.as_str()))).collect();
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
        let holder = cluster_ip(change, Side::After).and_then(|asked| freed.get(asked));
        if change.action.creates() && holder.is_some_and(|holder| *holder != address) {
            notes.unjudged(address, FIXED_ADDRESS);
        }
    }
}

fn cluster_ip(change: &Change, side: Side) -> Option<&str> {
    change.value(side)["spec"][0]["cluster_ip"].as_str().filter(|address| !matches!(*address, "" | "None"))
}
