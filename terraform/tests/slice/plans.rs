//! Plans written by hand, for what is hard to get from a real run.

use applyrace_terraform::slice::{Parts, Slice, slice};
use applyrace_terraform::{Graph, Plan};
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

/// A plan and its graph.
pub struct Planned {
    pub plan: Plan,
    pub graph: Graph,
}

impl Planned {
    pub fn parse(plan: &str, graph: &str) -> Self {
        let plan = Plan::parse("plan", plan.as_bytes()).unwrap();
        Self { plan, graph: Graph::parse("graph", graph.as_bytes()).unwrap() }
    }

    /// In each edge, the first node comes before the second.
    pub fn of(changes: &[Value], edges: &[(String, String)]) -> Self {
        Self::configured(changes, edges, json!({}))
    }

    pub fn configured(changes: &[Value], edges: &[(String, String)], configuration: Value) -> Self {
        let plan = json!({ "format_version": "1.2", "resource_changes": changes, "configuration": configuration });
        let nodes = changes.iter().flat_map(nodes).map(|node| format!("{:?}\n", format!("[root] {node}")));
        let edges = edges
            .iter()
            .map(|(first, then)| format!("{:?} -> {:?}\n", format!("[root] {then}"), format!("[root] {first}")));
        Self::parse(&plan.to_string(), &format!("digraph {{\n{}}}\n", nodes.chain(edges).collect::<String>()))
    }

    pub fn slice(&self) -> Slice {
        slice(&self.plan, &self.graph, Parts::Kubernetes).unwrap()
    }
}

/// `actions` is such as `delete create`.
pub fn change(address: &str, actions: &str, before: Value, after: Value) -> Value {
    let resource_type = address.split('.').next().unwrap();
    let provider = format!("example.com/hashicorp/{}", resource_type.split('_').next().unwrap());
    json!({
        "address": address, "mode": "managed", "type": resource_type, "provider_name": provider,
        "change": { "actions": actions.split(' ').collect::<Vec<_>>(), "before": before, "after": after },
    })
}

pub fn create(address: &str, after: Value) -> Value {
    change(address, "create", Value::Null, after)
}

pub fn delete(address: &str, before: Value) -> Value {
    change(address, "delete", before, Value::Null)
}

pub fn keep(address: &str, value: Value) -> Value {
    change(address, "no-op", value.clone(), value)
}

/// Sets `after_unknown`, `before_sensitive` or the like.
pub fn marked(mut change: Value, marks: &str, shape: Value) -> Value {
    change["change"][marks] = shape;
    change
}

/// The attributes of a ConfigMap, a Secret, or a resource that owns their data.
pub fn data(namespace: &str, name: &str, data: Value) -> Value {
    json!({ "metadata": [{ "name": name, "namespace": namespace }], "data": data })
}

fn nodes(change: &Value) -> Vec<String> {
    let address = change["address"].as_str().unwrap();
    let node = |action: &Value| match (action.as_str().unwrap(), change["deposed"].as_str()) {
        ("delete", Some(key)) => Some(format!("{address} (destroy deposed {key})")),
        ("delete", None) => Some(format!("{address} (destroy)")),
        ("create" | "update", _) => Some(address.to_owned()),
        _ => None,
    };
    change["change"]["actions"].as_array().unwrap().iter().filter_map(node).collect()
}

/// Every kind of operation in any order at all, also through other providers' resources and one wide barrier.
pub fn tangle(seed: u64, namespace: &str) -> Planned {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let value = |index: usize, version: &str| data(namespace, &format!("map-{index}"), json!({ "version": version }));
    let mut changes = vec![delete("kubernetes_namespace.all", json!({ "metadata": [{ "name": namespace }] }))];
    // Nothing in the plan makes this one's object.
    changes.push(delete("kubernetes_config_map_v1_data.patch", data(namespace, "patched", json!({ "a": "b" }))));
    for index in 0..36 {
        let address = format!("kubernetes_config_map.r[{index}]");
        changes.push(match index % 6 {
            0 => create(&address, value(index, "new")),
            1 => delete(&address, value(index, "old")),
            2 => change(&address, "update", value(index, "old"), value(index, "new")),
            3 => change(&address, "delete create", value(index, "old"), value(index, "new")),
            4 => change(&format!("aws_route_table.r[{index}]"), "delete create", json!({}), json!({})),
            _ => {
                let mut deposed = delete(&format!("kubernetes_config_map.r[{}]", index - 3), value(index, "old"));
                deposed["deposed"] = "00000001".into();
                deposed
            }
        });
    }
    let mut all: Vec<String> = changes.iter().flat_map(nodes).collect();
    all.shuffle(&mut random);
    let mut edges = Vec::new();
    for (index, first) in all.iter().enumerate() {
        for then in &all[index + 1..] {
            if random.random_bool(0.05) {
                edges.push((first.clone(), then.clone()));
            }
        }
    }
    let barrier = || "module.wide (close)".to_owned();
    edges.extend(all[..18].iter().map(|first| (first.clone(), barrier())));
    edges.extend(all[all.len() - 6..].iter().map(|then| (barrier(), then.clone())));
    Planned::of(&changes, &edges)
}
