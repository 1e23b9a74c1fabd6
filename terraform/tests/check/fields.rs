//! Writes of some fields, against those who have them already.

use serde_json::{Value, json};

use crate::support::{Case, change, data, map, named, with, written};

const CONTESTED: &str = "error contested-field";

fn forced(entry: Value) -> Value {
    with(entry, "change.after.force", json!(true))
}

fn taint(key: &str, action: &str, manager: &str) -> Value {
    let values = with(named("", "node"), "taint", json!([{ "key": key, "value": "v", "effect": "NoSchedule" }]));
    change(&format!("kubernetes_node_taint.{key}"), action, with(values, "field_manager", json!(manager)))
}

fn with_data(value: &str) -> Value {
    json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": "app" }, "data": { "k": value } })
}

#[test]
fn a_nodes_taints_are_one_field_whatever_the_managers() {
    let pair = |action, manager| Case::new([taint("a", action, "m"), taint("b", "create", manager)]);
    assert_eq!(pair("no-op", "n").outcome(), CONTESTED);
    assert!(pair("no-op", "m").report().findings[0].fix.summary.contains("in one resource"));
    assert_eq!(pair("delete", "n").outcome(), "error destroy-races-create");
    let ordered = pair("delete", "n").waits("kubernetes_node_taint.b", "kubernetes_node_taint.a (destroy)");
    assert_eq!(ordered.outcome(), "Safe");
}

#[test]
fn a_renamed_manager_conflicts_with_its_old_self() {
    let renamed = |value| {
        let entry = with(data("a", "update", "m", json!({ "k": "1" })), "change.after.field_manager", json!("n"));
        with(entry, "change.after.data.k", json!(value))
    };
    let outcomes = [renamed("2"), forced(renamed("2")), renamed("1")].map(|entry| Case::new([entry]).outcome());
    assert_eq!(outcomes, [CONTESTED, "Safe", "Safe"]);
    let shared =
        Case::new([data("a", "no-op", "m", json!({ "k": "1" })), data("b", "create", "m", json!({ "j": "1" }))]);
    assert!(shared.report().findings[0].fix.summary.contains("force = true"));
}

#[test]
fn a_field_is_free_only_once_its_manager_has_dropped_it() {
    let old = |action| data("old", action, "m", json!({ "k": "1" }));
    let new = || data("new", "create", "n", json!({ "k": "2" }));
    assert_eq!(Case::new([old("forget"), new()]).outcome(), CONTESTED);
    assert_eq!(Case::new([old("forget"), forced(new())]).outcome(), "Safe");
    let case = Case::new([with(old("update"), "change.after.data", json!({ "j": "1" })), new()]);
    assert_eq!(case.outcome(), CONTESTED);
    assert_eq!(case.waits("kubernetes_config_map_v1_data.new", "kubernetes_config_map_v1_data.old").outcome(), "Safe");
}

#[test]
fn a_patch_must_agree_with_the_objects_own_resource() {
    let typed = change("kubernetes_config_map.a", "no-op", with(named("default", "app"), "data.k", json!("1")));
    for whole in written("a", "no-op", &with_data("1")).into_iter().chain([typed]) {
        let patch = |value| data("p", "create", "m", json!({ "k": value }));
        let outcomes =
            [patch("2"), forced(patch("2")), patch("1")].map(|patch| Case::new([whole.clone(), patch]).outcome());
        assert_eq!(outcomes, [CONTESTED, "warning contested-field", "Safe"], "{whole}");
    }
}

#[test]
fn an_update_of_the_object_must_leave_a_patch_alone() {
    let whole = |before, after| {
        with(with(map("kubernetes_config_map.a", "update"), "change.before.data", before), "change.after.data", after)
    };
    let patch = |action| data("p", action, "m", json!({ "k": "1" }));
    let kept = |after| Case::new([whole(json!({ "k": "1" }), after), patch("no-op")]).outcome();
    assert_eq!([kept(json!({ "j": "1" })), kept(json!({ "j": "1", "k": "1" }))], [CONTESTED, "Safe"]);

    let first_entry = Case::new([whole(json!({}), json!({ "j": "1" })), patch("create")]);
    assert_eq!(first_entry.outcome(), "warning contested-field");
    assert_eq!(first_entry.waits("kubernetes_config_map_v1_data.p", "kubernetes_config_map.a").outcome(), "Safe");
}

#[test]
fn kubectl_does_not_come_to_own_a_field_that_it_finds_as_it_wants_it() {
    let [_, adopter] = written("a", "create", &with_data("1"));
    let case = |fields| Case::new([adopter.clone(), data("p", "delete", "m", fields)]).outcome();
    assert!(case(json!({ "k": "1" })).starts_with("warning destroy-removes-owned"));
    assert_eq!(case(json!({ "j": "1" })), "Safe");
}

#[test]
fn a_field_that_passes_from_a_manifest_to_a_patch_needs_an_order() {
    let dropping = written("a", "update", &with_data("1")).into_iter().zip(written(
        "a",
        "update",
        &with(with_data(""), "data", json!({})),
    ));
    let [applied, patched]: [Value; 2] = dropping
        .map(|(old, new)| with(old, "change.after", new["change"]["after"].clone()))
        .collect::<Vec<_>>()
        .try_into()
        .unwrap();
    for (whole, value, expected) in [(&applied, "1", "Safe"), (&applied, "2", CONTESTED), (&patched, "1", CONTESTED)] {
        let case = Case::new([whole.clone(), data("p", "create", "m", json!({ "k": value }))]);
        assert_eq!(case.outcome(), expected, "{whole}");
        assert_eq!(case.waits("kubernetes_config_map_v1_data.p", whole["address"].as_str().unwrap()).outcome(), "Safe");
    }
}

#[test]
fn a_field_that_passes_from_a_patch_to_a_manifest_must_keep_its_value() {
    let case = |value| {
        let [whole, _] = written("a", "update", &with_data(value));
        Case::new([whole, data("p", "delete", "m", json!({ "k": "1" }))]).outcome()
    };
    assert_eq!([case("1"), case("2")], ["Safe", "error destroy-races-create"]);
}
