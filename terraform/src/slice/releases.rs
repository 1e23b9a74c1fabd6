//! Fits the releases whose charts are at hand into the prior state.

use std::collections::{HashMap, HashSet};

use applyrace_model::ObjectId;
use serde_json::Value;

use super::resource::{PriorOrigin, SlicedResource};
use super::select::{defined_kind, kind_of, namespace_of};
use crate::plan::{Plan, Side};

/// The CRDs that installed charts have, of the kinds that other resources use.
pub(super) fn definitions(plan: &Plan, resources: &[SlicedResource]) -> Vec<Value> {
    let mut users: HashMap<(String, String), HashSet<&str>> = HashMap::new();
    for resource in resources {
        for object in resource.claim().map(|claim| &claim.object).into_iter().chain(resource.contents()) {
            users.entry(kind_of(object)).or_default().insert(&resource.change.address);
        }
    }
    let mut definitions = Vec::new();
    for (change, chart) in plan.all().filter_map(|change| Some((change, change.chart(Side::Before)?))) {
        for (kind, definition) in chart.definitions.iter().filter_map(|it| Some((defined_kind(it)?, it))) {
            if users.get(&kind).is_some_and(|users| users.iter().any(|user| *user != change.address)) {
                users.remove(&kind);
                definitions.push(definition.clone());
            }
        }
    }
    definitions
}

/// Orders the first apply. A release follows whoever makes its objects or their namespaces, as only Helm can adopt.
/// What patches a chart's object, or lies in a chart's namespace, follows that release.
pub(super) fn arrange(resources: &mut [SlicedResource]) {
    let is_applied = |resource: &&SlicedResource| {
        resource.before.is_some() && matches!(resource.origin, PriorOrigin::Applied { .. })
    };
    let (mut own, mut in_charts): (HashMap<ObjectId, String>, HashMap<ObjectId, String>) = Default::default();
    for resource in resources.iter().filter(is_applied) {
        if let Some(claim) = resource.claim()
            && resource.is_whole()
        {
            own.insert(claim.object.clone(), resource.block());
        }
        let contents = resource.chart(Side::Before).into_iter().flat_map(|chart| &chart.objects);
        in_charts.extend(contents.map(|object| (object.clone(), resource.block())));
    }
    in_charts.retain(|object, _| !own.contains_key(object));
    for resource in resources.iter_mut() {
        let contents = resource.chart(Side::Before).into_iter().flat_map(|chart| chart.objects.iter().cloned());
        let held: Vec<ObjectId> = contents.chain(resource.claim().map(|claim| claim.object.clone())).collect();
        let (is_release, is_whole, block) =
            (resource.chart(Side::Before).is_some(), resource.is_whole(), resource.block());
        let PriorOrigin::Applied { follows } = &mut resource.origin else { continue };
        for object in &held {
            let namespace = namespace_of(object);
            let mut makers = Vec::new();
            if is_release {
                makers.extend(own.get(object));
                makers.extend(namespace.as_ref().and_then(|it| own.get(it)));
            }
            if !is_whole {
                makers.extend(in_charts.get(object));
            }
            makers.extend(namespace.as_ref().and_then(|it| in_charts.get(it)));
            for earlier in makers {
                if *earlier != block && !follows.contains(earlier) {
                    follows.push(earlier.clone());
                }
            }
        }
    }
}
