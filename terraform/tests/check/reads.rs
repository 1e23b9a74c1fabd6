//! Data sources that are read during the apply.

use applyrace_terraform::check::UnjudgedReason;
use serde_json::{Value, json};

use crate::support::{Case, change, doubts, map, named, outcome, with};

const RACE: &str = "warning read-races-write";
const WRITE: &str = "kubernetes_config_map.a";

fn read(resource_type: &str, arguments: Value) -> Value {
    with(change(&format!("data.{resource_type}.d"), "read", arguments), "mode", json!("data"))
}

#[test]
fn a_read_needs_an_order_against_each_write_of_its_object() {
    let kinded = json!({ "api_version": "v1", "kind": "ConfigMap" });
    for source in [
        read("kubernetes_config_map_v1", named("", "app")),
        read("kubernetes_resource", with(kinded.clone(), "metadata", json!([{ "name": "app" }]))),
        read("kubectl_manifest", with(kinded.clone(), "name", json!("app"))),
        read("kubernetes_resources", kinded),
    ] {
        let address = source["address"].as_str().unwrap();
        let case = |action| Case::new([source.clone(), map(WRITE, action)]);
        assert_eq!(["create", "update", "delete", "no-op"].map(|one| case(one).outcome()), [RACE, RACE, RACE, "Safe"]);
        assert_eq!(case("update").waits(address, WRITE).outcome(), "Safe");
        assert_eq!(case("update").waits(WRITE, address).outcome(), "Safe");
        assert_eq!(outcome(&case("update").report_without_graph()), RACE);
        let ordered = case("update").blocks(json!([{ "address": address, "depends_on": [WRITE] }]));
        assert_eq!(outcome(&ordered.report_without_graph()), "Safe");
    }
}

#[test]
fn a_read_of_something_else_is_no_race() {
    let elsewhere = json!({ "api_version": "v1", "kind": "ConfigMap", "namespace": "other" });
    for source in [read("kubernetes_config_map", named("", "other")), read("kubernetes_resources", elsewhere)] {
        assert_eq!(Case::new([source, map(WRITE, "update")]).outcome(), "Safe");
    }
}

#[test]
fn a_read_of_an_unknown_name_is_not_called_safe() {
    let source = read("kubernetes_config_map", json!({ "metadata": [{}] }));
    let source = with(source, "change.after_unknown.metadata", json!([{ "name": true }]));
    assert_eq!(doubts(&Case::new([source, map(WRITE, "update")]).report()), [UnjudgedReason::UnknownRead]);
}
