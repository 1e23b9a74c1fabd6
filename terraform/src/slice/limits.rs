//! Resources that are raced, but not quite as they would run in the user's cluster.

use std::collections::{HashMap, HashSet};

use applyrace_model::providers::{self, KnownProvider};

use super::notes::SliceNotes;
use super::select::objects;
use crate::object::scarce::{self, Scarce, ValuePool};
use crate::plan::{Change, Chart, Fidelity, Side};

const EMPTY_CHART: &str = "the release was raced with an empty chart";
const WEBHOOK: &str = "the workload behind this webhook may be outside the slice, so it was raced as one that may be ignored; race the folders with --before and --after";
const MADE_UP_VALUES: &str = "its sensitive and unknown values were made up, and do not decide which objects it has";
const SAME_CHART: &str = "its local chart is taken to be the one that is installed";
const FIXED_ADDRESS: &str = "it asks for the cluster IP of another Service, and the test cluster has other ones";

pub(super) fn note(changes: &[&Change], notes: &mut SliceNotes) {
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
            "helm_release" => release(change, has_company, notes),
            "kubectl_manifest" => {
                let pinned = providers::of_type(&change.resource_type).map(KnownProvider::source).unwrap_or_default();
                if !change.provider.ends_with(&format!("/{pinned}")) {
                    notes.made_up(address, &format!("it is run with the provider {pinned}"));
                }
            }
            _ => {}
        }
        if has_company && operates(change) && is_webhook(change) {
            notes.unjudged(address, WEBHOOK);
        }
        let is_shared = |asked| holders.get(&asked).is_some_and(|holders| holders.len() > 1);
        if change.action.creates() && cluster_ips(change, Side::After).any(is_shared) {
            notes.unjudged(address, FIXED_ADDRESS);
        }
    }
}

/// A chart brings its webhook's workload with it.
fn is_webhook(change: &Change) -> bool {
    change.resource_type != "helm_release" && objects(change).any(|one| one.kind.name.ends_with("WebhookConfiguration"))
}

fn release(change: &Change, has_company: bool, notes: &mut SliceNotes) {
    let (address, operates) = (&change.address, change.phases().next().is_some());
    let mut remark = |is_grave: bool, text: &str| {
        if is_grave { notes.unjudged(address, text) } else { notes.made_up(address, text) }
    };
    let charts: Vec<&Chart> = [Side::Before, Side::After].into_iter().filter_map(|side| change.chart(side)).collect();
    if let Some(why) = change.missing_chart().or(charts.is_empty().then_some("its chart is not in the plan")) {
        remark(operates, &format!("{why}; {EMPTY_CHART}"));
    }
    for chart in &charts {
        match &chart.fidelity {
            Fidelity::Exact => {}
            Fidelity::MadeUpValues => remark(false, MADE_UP_VALUES),
            // By itself, an upgrade races with nothing.
            Fidelity::OtherVersion(why) => remark(has_company || !operates, why),
            Fidelity::Doubtful(why) => remark(true, why),
        }
    }
    if let [old, new] = charts[..]
        && operates
        && old.arguments["chart"] == new.arguments["chart"]
        && change.before["repository"].as_str().is_none_or(str::is_empty)
    {
        remark(false, SAME_CHART);
    }
}

fn cluster_ips(change: &Change, side: Side) -> impl Iterator<Item = Scarce> + use<> {
    scarce::of_change(change, side).into_iter().filter(|value| value.pool == ValuePool::ClusterIps)
}
