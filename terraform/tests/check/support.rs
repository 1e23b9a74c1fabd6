//! Builds plans and their graphs.

use applyrace_terraform::check::{self, CheckReport, UnjudgedReason};
use applyrace_terraform::{Graph, Plan};
use serde_json::{Value, json};

pub const KUBERNETES: &str = r#"provider["example.test/hashicorp/kubernetes"]"#;

/// One entry of `resource_changes`. `actions` has commas between them.
pub fn change(address: &str, actions: &str, values: Value) -> Value {
    let resource_type = address.split('.').find(|part| part.contains('_')).unwrap();
    let before = if actions == "create" { Value::Null } else { values.clone() };
    let after = if matches!(actions, "delete" | "forget") { Value::Null } else { values };
    let actions: Vec<&str> = actions.split(',').collect();
    json!({
        "address": address, "mode": "managed", "type": resource_type,
        "change": { "actions": actions, "before": before, "after": after },
    })
}

/// `value`, with something put at a path that has dots between its parts.
pub fn with(mut value: Value, path: &str, addition: Value) -> Value {
    *path.split('.').fold(&mut value, |place, name| &mut place[name]) = addition;
    value
}

pub fn named(namespace: &str, name: &str) -> Value {
    json!({ "metadata": [{ "namespace": namespace, "name": name }] })
}

pub fn map(address: &str, actions: &str) -> Value {
    change(address, actions, named("default", "app"))
}

/// A `kubernetes_config_map_v1_data` on the object of [`map`].
pub fn data(name: &str, actions: &str, manager: &str, data: Value) -> Value {
    let values = with(with(named("default", "app"), "data", data), "field_manager", json!(manager));
    change(&format!("kubernetes_config_map_v1_data.{name}"), actions, values)
}

pub fn manifest(address: &str, actions: &str, version: &str, kind: &str, name: &str) -> Value {
    change(
        address,
        actions,
        json!({ "manifest": { "apiVersion": version, "kind": kind, "metadata": { "name": name } } }),
    )
}

/// One manifest as a `kubernetes_manifest`, and as a `kubectl_manifest`.
pub fn written(name: &str, actions: &str, body: &Value) -> [Value; 2] {
    [
        change(&format!("kubernetes_manifest.{name}"), actions, json!({ "manifest": body })),
        change(&format!("kubectl_manifest.{name}"), actions, json!({ "yaml_body": body.to_string() })),
    ]
}

pub struct Case {
    pub plan: Value,
    edges: Vec<(String, String)>,
}

impl Case {
    pub fn new(changes: impl IntoIterator<Item = Value>) -> Self {
        let changes: Vec<Value> = changes.into_iter().collect();
        Self { plan: json!({ "format_version": "1.2", "resource_changes": changes }), edges: Vec::new() }
    }

    pub fn with(self, path: &str, addition: Value) -> Self {
        Self { plan: with(self.plan, path, addition), ..self }
    }

    pub fn blocks(self, resources: Value) -> Self {
        self.with("configuration.root_module.resources", resources)
    }

    pub fn waits(mut self, waiter: &str, awaited: &str) -> Self {
        self.edges.push((waiter.to_owned(), awaited.to_owned()));
        self
    }

    pub fn dot(&self) -> String {
        let node = |name: &str| format!("{:?}", format!("[root] {name}"));
        let mut lines = Vec::new();
        for entry in self.plan["resource_changes"].as_array().unwrap() {
            let (address, actions) = (entry["address"].as_str().unwrap(), &entry["change"]["actions"]);
            let deposed = entry["deposed"].as_str().or((actions[0] == "create").then_some("0badc0de"));
            for action in actions.as_array().unwrap() {
                match (action.as_str().unwrap(), deposed) {
                    ("create" | "update" | "read", _) => lines.push(node(address)),
                    ("delete", None) => lines.push(node(&format!("{address} (destroy)"))),
                    ("delete", Some(key)) => lines.push(node(&format!("{address} (destroy deposed {key})"))),
                    _ => {}
                }
            }
            if let [create, destroy] = &lines[lines.len().saturating_sub(2)..]
                && *actions == json!(["create", "delete"])
            {
                lines.push(format!("{destroy} -> {create}"));
            }
        }
        lines.extend(self.edges.iter().map(|(from, to)| format!("{} -> {}", node(from), node(to))));
        format!("digraph {{\nsubgraph \"root\" {{\n{}\n}}\n}}\n", lines.join("\n"))
    }

    pub fn parsed(&self) -> Plan {
        Plan::parse("plan", self.plan.to_string().as_bytes()).unwrap()
    }

    pub fn report(&self) -> CheckReport {
        check::check(&self.parsed(), Some(&Graph::parse("graph", self.dot().as_bytes()).unwrap())).unwrap()
    }

    pub fn report_without_graph(&self) -> CheckReport {
        check::check(&self.parsed(), None).unwrap()
    }

    /// With the graph, such as `error destroy-races-create`; or the verdict, if nothing is found.
    pub fn outcome(&self) -> String {
        outcome(&self.report())
    }
}

pub fn outcome(report: &CheckReport) -> String {
    let found: Vec<String> =
        report.findings.iter().map(|finding| format!("{} {}", finding.severity.name(), finding.rule.name())).collect();
    if found.is_empty() { format!("{:?}", report.verdict()) } else { found.join(", ") }
}

pub fn doubts(report: &CheckReport) -> Vec<UnjudgedReason> {
    report.unjudged.iter().map(|change| change.doubt).collect()
}
