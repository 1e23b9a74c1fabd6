//! What is left out of a slice makes it unjudged only if it could collide.

use std::fs::read_to_string;

use applyrace_terraform::slice::Slice;
use serde_json::{Value, json};

use crate::plans::{Planned, change, create, data, delete, keep, marked};

fn of_case(name: &str) -> Slice {
    let read = |file| read_to_string(format!("{}/../tests/cases/{name}/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    Planned::parse(&read("plan.json"), &read("plan.dot")).slice()
}

fn service(name: &str, port: u16) -> Value {
    json!({ "metadata": [{ "name": name }], "spec": [{ "type": "NodePort", "port": [{ "port": 80, "node_port": port }] }] })
}

/// How many reasons there are against a verdict on a plan that also has something to race.
fn unjudged(changes: &[Value], edges: &[(String, String)]) -> usize {
    let raced = create("kubernetes_config_map.raced", data("default", "raced", json!({})));
    Planned::of(&[changes, &[raced]].concat(), edges).slice().unjudged.len()
}

#[test]
fn a_race_in_what_was_left_out_is_named_with_the_way_out() {
    for (case, part, way_out) in [
        ("attachment-rekeyed", "aws_iam_role_policy_attachment.this[\"reader\"]", "-target"),
        ("data-read-at-apply", "data.kubernetes_config_map_v1.src", "--before"),
        ("helm-unchanged-release-robbed", "kubernetes_config_map_v1.settings", "--root"),
    ] {
        let unjudged = of_case(case).unjudged;
        assert!(matches!(&unjudged[..], [line] if line.contains(part) && line.contains(way_out)), "{unjudged:?}");
    }
}

#[test]
fn a_replaced_claim_is_raced_with_no_caveat() {
    let slice = of_case("pvc-replaced");
    assert_eq!((slice.addresses.len(), [slice.unjudged, slice.left_out, slice.made_up].concat()), (2, Vec::new()));
}

#[test]
fn cloud_resources_are_unjudged_only_against_a_namesake() {
    for (kind, old, other) in [
        ("acme_tag", json!({ "name": "a", "colour": "x" }), json!({ "name": "b", "colour": "x" })),
        ("acme_rule", json!({ "table": "t", "to": "a" }), json!({ "table": "t", "to": "b" })),
    ] {
        let pair = |new: &Value| [delete(&format!("{kind}.a"), old.clone()), create(&format!("{kind}.b"), new.clone())];
        let in_order = [(format!("{kind}.a (destroy)"), format!("{kind}.b"))];
        assert_eq!(
            [unjudged(&pair(&old), &[]), unjudged(&pair(&old), &in_order), unjudged(&pair(&other), &[])],
            [1, 0, 0]
        );
    }
    let attachments = |role| {
        let new = create("aws_iam_role_policy_attachment.b", json!({ "role": role }));
        let old = delete("aws_iam_role_policy_attachment.a", json!({ "role": "r", "policy_arn": "p" }));
        [old, marked(new, "after_unknown", json!({ "policy_arn": true }))]
    };
    assert_eq!([unjudged(&attachments("r"), &[]), unjudged(&attachments("other"), &[])], [1, 0]);
}

#[test]
fn what_cannot_bear_on_the_change_is_not_mentioned() {
    let slice = Planned::of(
        &[
            create("aws_iam_role.a", json!({ "name": "a" })),
            keep("aws_vpc.a", json!({})),
            keep("kubernetes_config_map.a", data("apps", "a", json!({}))),
            create("kubernetes_secret.a", data("apps", "a", json!({ "token": "hunter2" }))),
        ],
        &[],
    )
    .slice();
    assert_eq!([slice.unjudged, slice.left_out, slice.made_up].concat(), [""; 0]);
}

#[test]
fn an_unchanged_service_is_raced_if_another_wants_its_port() {
    let size = |port| {
        let changes =
            [keep("kubernetes_service.a", service("a", 30080)), create("kubernetes_service.b", service("b", port))];
        Planned::of(&changes, &[]).slice().addresses.len()
    };
    assert_eq!([size(30080), size(30081)], [2, 1]);
}

#[test]
fn aliases_that_only_look_alike_do_not_meet_on_one_server() {
    let provider = |alias| json!({ "name": "kubernetes", "alias": alias, "expressions": { "config_path": { "references": ["path.module"] } } });
    let configuration = json!({
        "provider_config": { "kubernetes.a": provider("a"), "kubernetes.b": provider("b") },
        "root_module": { "resources": [
            { "address": "kubernetes_service.a", "provider_config_key": "kubernetes.a" },
            { "address": "kubernetes_service.b", "provider_config_key": "kubernetes.b" },
        ] },
    });
    let counts = |second| {
        let changes = [create("kubernetes_service.a", service("a", 30080)), create("kubernetes_service.b", second)];
        let slice = Planned::configured(&changes, &[], configuration.clone()).slice();
        (slice.addresses.len(), slice.unjudged.len())
    };
    assert_eq!([service("a", 30081), service("b", 30080), service("b", 30081)].map(counts), [(1, 1), (1, 1), (2, 0)]);
}

#[test]
fn replacements_collide_only_if_they_trade_names() {
    let replaced = |address, old, new| change(address, "delete create", old, new);
    let trading = |[a, b]: [Value; 2]| {
        unjudged(&[replaced("acme_rule.a", a.clone(), b.clone()), replaced("acme_rule.b", b, a)], &[])
    };
    assert_eq!(["name", "policy"].map(|key| trading(["x", "y"].map(|value| json!({ key: value })))), [1, 0]);
}
