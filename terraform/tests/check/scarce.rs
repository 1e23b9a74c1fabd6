//! Values that only one object can have.

use applyrace_terraform::check::to_json;
use serde_json::{Value, json};

use crate::support::{Case, change, named, outcome, with, written};

const TAKEN: &str = "error value-taken";

fn service(name: &str, action: &str, spec: Value) -> Value {
    change(&format!("kubernetes_service_v1.{name}"), action, with(named("default", name), "spec", json!([spec])))
}

fn on_port(port: u16) -> Value {
    json!({ "type": "NodePort", "port": [{ "port": 80 }, { "node_port": port }] })
}

#[test]
fn each_value_is_seen_in_each_spelling() {
    let balancer = json!({ "type": "LoadBalancer", "healthCheckNodePort": 30080 });
    for (old, new) in [
        (on_port(30080), json!({ "type": "NodePort", "ports": [{ "nodePort": 30080 }] })),
        (on_port(30080), balancer.clone()),
        (json!({ "type": "LoadBalancer", "health_check_node_port": 30080 }), balancer),
        (json!({ "cluster_ip": "10.0.0.9" }), json!({ "clusterIPs": ["10.0.0.9"] })),
        (json!({ "cluster_ips": ["10.0.0.9"] }), json!({ "clusterIP": "10.0.0.9" })),
    ] {
        let body = json!({ "apiVersion": "v1", "kind": "Service", "metadata": { "name": "b" }, "spec": new });
        for new in written("b", "create", &body) {
            let report = Case::new([service("a", "delete", old.clone()), new]).report();
            let shown = to_json(&report);
            assert_eq!(outcome(&report), TAKEN, "{body}");
            assert!(!shown.contains("30080") && !shown.contains("10.0.0.9"), "{shown}");
        }
    }
}

#[test]
fn a_value_may_be_taken_once_it_is_free() {
    let case = || Case::new([service("a", "delete", on_port(30080)), service("b", "create", on_port(30080))]);
    let (destroy, create) = ("kubernetes_service_v1.a (destroy)", "kubernetes_service_v1.b");
    assert_eq!([case().waits(create, destroy).outcome(), case().waits(destroy, create).outcome()], ["Safe", TAKEN]);
    let renamed = |actions| {
        Case::new([with(service("a", actions, on_port(30080)), "change.after.metadata", json!([{ "name": "b" }]))])
    };
    assert_eq!([renamed("delete,create").outcome(), renamed("create,delete").outcome()], ["Safe", TAKEN]);
}

#[test]
fn an_update_frees_and_takes_values_too() {
    let moves = |spec| with(service("a", "update", on_port(30080)), "change.after.spec", json!([spec]));
    for spec in [on_port(30081), with(on_port(30080), "type", json!("ClusterIP"))] {
        let case = || Case::new([moves(spec.clone()), service("b", "create", on_port(30080))]);
        assert_eq!(case().outcome(), TAKEN);
        assert_eq!(case().waits("kubernetes_service_v1.b", "kubernetes_service_v1.a").outcome(), "Safe");
    }
    assert_eq!(Case::new([moves(on_port(30081)), service("b", "no-op", on_port(30081))]).outcome(), TAKEN);
}

#[test]
fn a_value_that_is_never_freed_is_one_finding() {
    for action in ["no-op", "forget", "create"] {
        let case = Case::new([service("a", action, on_port(30080)), service("b", "create", on_port(30080))]);
        assert_eq!(case.outcome(), TAKEN, "{action}");
    }
}

#[test]
fn asking_for_no_value_collides_with_nothing() {
    for spec in [on_port(0), json!({ "cluster_ip": "None" }), json!({ "cluster_ip": "" })] {
        assert_eq!(Case::new([service("a", "delete", spec.clone()), service("b", "create", spec)]).outcome(), "Safe");
    }
}

#[test]
fn only_one_priority_class_is_the_default() {
    let old = change("kubernetes_priority_class.a", "delete", with(named("", "a"), "global_default", json!(true)));
    for (is_default, expected) in [(true, TAKEN), (false, "Safe")] {
        let body = json!({
            "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": { "name": "b" },
            "globalDefault": is_default,
        });
        for new in written("b", "create", &body) {
            assert_eq!(Case::new([old.clone(), new]).outcome(), expected);
        }
    }
}
