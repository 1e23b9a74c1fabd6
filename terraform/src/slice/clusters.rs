//! A slice runs on one server, but two configurations of a provider may be two clusters.
//!
//! While they share no object, it does not matter. Where they do, a plan cannot tell a race from a coincidence.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::notes::Notes;
use super::select::{is_changed, namespace_of, objects};
use crate::{Change, Graph, Node, Phase, Plan, ProviderBlock};
use applyrace_model::ObjectId;

const SHARED: &str = "another provider configuration changes an object or namespace of the same name, and the plan does \
                      not say whether that is the same cluster; plan and race one cluster at a time";

/// The arguments that say which cluster is meant.
const CONNECTION: [&str; 5] = ["host", "config_path", "config_paths", "config_context", "config_context_cluster"];

/// Leaves out each resource that would meet one from what may be another cluster.
pub(super) fn keep_apart<'a>(plan: &Plan, graph: &Graph, kept: Vec<&'a Change>, notes: &mut Notes) -> Vec<&'a Change> {
    let providers = provider_nodes(plan, graph);
    let clusters: Vec<Option<String>> = kept.iter().map(|change| cluster(plan, graph, &providers, change)).collect();
    let uses: HashSet<_> = kept
        .iter()
        .zip(&clusters)
        .filter_map(|(change, cluster)| Some((&change.provider, cluster.as_ref()?)))
        .collect();
    if uses.len() == uses.iter().map(|(provider, _)| provider).collect::<HashSet<_>>().len() {
        return kept;
    }

    let mut homes: HashMap<ObjectId, &String> = HashMap::new();
    let mut located: Vec<_> = kept.iter().zip(&clusters).filter(|(change, _)| is_changed(change)).collect();
    // A destroy is in most races, so its cluster is the one to keep.
    located.sort_by_key(|(change, _)| !change.action.destroys());
    for (change, cluster) in located {
        for (object, cluster) in objects(change).filter_map(|object| Some((object, cluster.as_ref()?))) {
            homes.entry(object).or_insert(cluster);
        }
    }
    let mut apart = Vec::new();
    for (change, cluster) in kept.iter().zip(&clusters) {
        let mut met = objects(change).flat_map(|object| [namespace_of(&object), Some(object)]).flatten();
        let is_foreign = |object| homes.get(&object).zip(cluster.as_ref()).is_some_and(|(home, own)| *home != own);
        if met.any(is_foreign) {
            notes.unjudged(&change.address, SHARED);
        } else {
            apart.push(*change);
        }
    }
    apart
}

/// One provider configuration in the graph.
struct Span<'a> {
    source: &'a str,
    open: Node,
    close: Node,
    cluster: String,
}

fn provider_nodes<'a>(plan: &Plan, graph: &'a Graph) -> Vec<Span<'a>> {
    let nodes = graph.nodes().map(|node| (graph.name(node), node));
    let nodes: HashMap<&str, Node> = nodes.filter(|(name, _)| name.contains("provider[\"")).collect();
    let span = |(&name, &open): (&&'a str, &Node)| {
        let close = *nodes.get(format!("{name} (close)").as_str())?;
        let (module, rest) = name.split_once("provider[\"")?;
        let (source, alias) = rest.split_once("\"]")?;
        let block = plan.configuration().providers().find(|block| {
            block.module == module
                && source.rsplit('/').next() == Some(&block.provider_type)
                && block.alias.as_deref() == alias.strip_prefix('.')
        });
        Some(Span { source, open, close, cluster: connection(block) })
    };
    nodes.iter().filter_map(span).collect()
}

/// Equal for two resources that are surely in one cluster.
fn cluster(plan: &Plan, graph: &Graph, providers: &[Span], change: &Change) -> Option<String> {
    if let Some(block) = plan.configuration().resource(&change.block()).filter(|_| change.action.survives()) {
        return Some(connection(plan.configuration().provider_of(block)));
    }
    // Only the graph knows the provider of a resource that leaves. It may lie within the spans of several.
    let destroy = graph.node(change, Phase::Destroy).or_else(|| graph.forget_node(change))?;
    let mut around: Vec<&Span> = providers.iter().filter(|span| span.source == change.provider).collect();
    if around.len() > 1 {
        around.retain(|span| graph.must_precede(span.open, destroy) && graph.must_precede(destroy, span.close));
    }
    let mut clusters: Vec<&str> = around.iter().map(|span| span.cluster.as_str()).collect();
    clusters.sort_unstable();
    clusters.dedup();
    Some(clusters.join(" or "))
}

fn connection(block: Option<&ProviderBlock>) -> String {
    let Some(block) = block else { return String::new() };
    let arguments = match &block.expressions["kubernetes"] {
        Value::Null => &block.expressions,
        Value::Array(_) => &block.expressions["kubernetes"][0],
        // From 3.0, helm's is one expression.
        whole => return format!("{}{whole}", block.module),
    };
    let given = CONNECTION.iter().filter_map(|name| Some((name, arguments.get(name)?)));
    let scope = |expression: &Value| if expression.get("references").is_some() { block.module.as_str() } else { "" };
    given.map(|(name, expression)| format!("{name}={}{expression};", scope(expression))).collect()
}
