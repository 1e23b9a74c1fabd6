//! The static check on large plans, from bytes to text, beside its floor: parsing the JSON alone.
#![allow(missing_docs, clippy::unwrap_used)]

use std::time::Duration;

use applyrace_terraform::{Graph, Plan, check};
use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use serde_json::{Value, json};

const PROVIDER: &str = r#"provider["example.test/hashicorp/kubernetes"]"#;

#[derive(Default)]
struct Input {
    changes: Vec<String>,
    edges: String,
}

impl Input {
    /// Gives the name of the operation's node.
    fn add(&mut self, resource_type: &str, name: String, action: &str, values: Value) -> String {
        let address = format!("{resource_type}.{name}");
        let (side, suffix) = if action == "delete" { ("before", " (destroy)") } else { ("after", "") };
        let change = json!({ "actions": [action], side: values, "after_unknown": { "id": true } });
        self.changes.push(
            json!({ "address": address, "mode": "managed", "type": resource_type, "change": change }).to_string(),
        );
        let node = address + suffix;
        self.wait(&node, PROVIDER);
        self.wait("root", &node);
        node
    }

    fn map(&mut self, action: &str, number: usize) -> String {
        let metadata = json!([{ "name": format!("map-{number}"), "namespace": "default", "labels": { "team": "a" } }]);
        self.add(
            "kubernetes_config_map",
            format!("{action}[{number}]"),
            action,
            json!({ "metadata": metadata, "data": { "k": "v" } }),
        )
    }

    fn wait(&mut self, waiter: &str, awaited: &str) {
        self.edges += &format!("{:?} -> {:?}\n", format!("[root] {waiter}"), format!("[root] {awaited}"));
    }

    /// Gives the last node.
    fn chain(&mut self, start: String, action: &str, length: usize) -> String {
        (0..length).fold(start, |previous, number| {
            let node = self.map(action, number);
            self.wait(&node, &previous);
            node
        })
    }

    fn files(self) -> (String, String) {
        let plan = format!(r#"{{"format_version":"1.2","resource_changes":[{}]}}"#, self.changes.join(","));
        (plan, format!("digraph {{\n{}}}\n", self.edges))
    }
}

fn unrelated(input: &mut Input, size: usize) {
    for number in 0..size {
        input.map("create", number);
    }
}

/// Every destroy races a create, and each kind is one long chain.
fn racing_chains(input: &mut Input, size: usize) {
    input.chain(PROVIDER.to_owned(), "delete", size / 2);
    input.chain(PROVIDER.to_owned(), "create", size / 2);
}

/// Every create follows its destroy, half a plan away.
fn ordered_chain(input: &mut Input, size: usize) {
    let destroyed = input.chain(PROVIDER.to_owned(), "delete", size / 2);
    input.chain(destroyed, "create", size / 2);
}

/// Every resource holds one key of one object.
fn one_object(input: &mut Input, size: usize) {
    for (number, action) in (0..size / 2).flat_map(|number| [(number, "delete"), (number, "create")]) {
        let name = format!("{action}[{number}]");
        let values =
            json!({ "metadata": [{ "name": "shared" }], "data": { number.to_string(): "v" }, "field_manager": name });
        input.add("kubernetes_config_map_v1_data", name, action, values);
    }
}

/// Every grant waits for every object, by way of one node.
fn grants(input: &mut Input, size: usize) {
    for number in 0..size / 2 {
        let object = input.map("delete", number);
        let values = json!({ "cluster_name": "main", "principal_arn": format!("arn:aws:iam::1:role/{number}") });
        let grant = input.add("aws_eks_access_entry", format!("admin[{number}]"), "delete", values);
        input.wait("local.drained", &object);
        input.wait(&grant, "local.drained");
    }
}

fn run(plan: &str, dot: &str) -> String {
    let (plan, graph) = (Plan::parse("plan", plan.as_bytes()).unwrap(), Graph::parse("graph", dot.as_bytes()).unwrap());
    check::to_text(&check::check(&plan, Some(&graph)).unwrap())
}

fn benchmark(criterion: &mut Criterion) {
    let shapes = [
        ("unrelated", unrelated as fn(&mut Input, usize)),
        ("racing-chains", racing_chains),
        ("ordered-chain", ordered_chain),
        ("one-object", one_object),
        ("grants", grants),
    ];
    for (name, fill) in shapes {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat).sample_size(10).warm_up_time(Duration::from_millis(500));
        for size in [10_000, 100_000] {
            let mut input = Input::default();
            fill(&mut input, size);
            let (plan, dot) = input.files();
            group.throughput(Throughput::Elements(size as u64));
            group.bench_function(BenchmarkId::new("floor", size), |b| {
                b.iter(|| serde_json::from_str::<Value>(&plan).unwrap())
            });
            group.bench_function(BenchmarkId::new("check", size), |b| b.iter(|| run(&plan, &dot)));
        }
        group.finish();
    }
}

criterion_group!(benches, benchmark);
criterion_main!(benches);
