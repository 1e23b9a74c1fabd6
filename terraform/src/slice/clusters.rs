//! A slice runs on one server, but two configurations of a provider may be two clusters.
//!
//! While they share no object, it does not matter. Where they do, one server would make a race of a coincidence.

use std::collections::HashMap;

use applyrace_model::ObjectId;

use super::notes::SliceNotes;
use super::select::{is_changed, namespace_of, objects};
use crate::check::clusters::{ClusterOrAccount, ClustersAndAccounts, Sameness};
use crate::graph::Graph;
use crate::object::scarce::{self, Scarce};
use crate::plan::{Change, Plan, Side};

const SHARED: &str = "another provider configuration, which may lead to another cluster, changes an object, namespace \
                      or port of the same name, so this was not raced; plan each cluster apart with -target, and race \
                      each plan";

/// What a server has only one of.
#[derive(PartialEq, Eq, Hash)]
enum Unique {
    Object(ObjectId),
    Value(Scarce),
}

/// Leaves out each resource that would meet one from what may be another cluster.
pub(super) fn keep_apart<'a>(
    plan: &Plan,
    graph: &Graph,
    kept: Vec<&'a Change>,
    notes: &mut SliceNotes,
) -> Vec<&'a Change> {
    let clusters_and_accounts = ClustersAndAccounts::new(plan, Some(graph));
    let cluster_or_account = |change: &Change| {
        clusters_and_accounts.of(change, if change.action.survives() { Side::After } else { Side::Before })
    };

    let mut homes: HashMap<Unique, (&Change, Option<ClusterOrAccount>)> = HashMap::new();
    let mut changed: Vec<&Change> = kept.iter().copied().filter(|change| is_changed(change)).collect();
    // A destroy is in most races, so its cluster is the one to keep.
    changed.sort_by_key(|change| !change.action.destroys());
    for change in changed {
        for unique in held(change) {
            homes.entry(unique).or_insert_with(|| (change, cluster_or_account(change)));
        }
    }

    let mut apart = Vec::new();
    for change in kept {
        let namespaces = objects(change).filter_map(|object| namespace_of(&object)).map(Unique::Object);
        let met = held(change).chain(namespaces).filter_map(|unique| homes.get(&unique));
        let foreign: Vec<Sameness> = (met.filter(|(other, _)| other.address != change.address))
            .map(|&(_, home)| clusters_and_accounts.compare(home, cluster_or_account(change)))
            .filter(|sameness| *sameness != Sameness::Same)
            .collect();
        if foreign.is_empty() {
            apart.push(change);
        } else if is_changed(change) || foreign.iter().any(|sameness| *sameness != Sameness::Different) {
            notes.unjudged(&change.address, SHARED);
        }
    }
    apart
}

fn held(change: &Change) -> impl Iterator<Item = Unique> {
    let values = [Side::Before, Side::After].into_iter().flat_map(|side| scarce::of_change(change, side));
    objects(change).map(Unique::Object).chain(values.map(Unique::Value))
}
