//! The blocks that fixes hold.

use serde_json::{Value, json};

use crate::support::{Case, change, manifest, map, with};

/// All fixes on one line, which must be valid HCL.
fn pasted(case: &Case) -> String {
    let hcl: String = case.report().findings.into_iter().filter_map(|finding| finding.fix.hcl).collect();
    hcl_edit::parser::parse_body(&hcl).unwrap();
    hcl.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn declared(block: &str) -> Value {
    json!([{ "address": block }])
}

#[test]
fn a_move_keeps_the_instance_keys() {
    let (from, to) = (r#"kubernetes_config_map.a["x"]"#, "module.m[0].kubernetes_config_map.a[0]");
    assert_eq!(
        pasted(&Case::new([map(from, "delete"), map(to, "create")])),
        format!("moved {{ from = {from} to = {to} }}")
    );
}

#[test]
fn a_move_repeats_the_one_that_count_implied() {
    let old = with(map("kubernetes_secret.a[0]", "delete"), "previous_address", json!("kubernetes_secret.a"));
    let hcl = pasted(&Case::new([old, map("kubernetes_secret.b", "create")]));
    assert!(hcl.starts_with("moved { from = kubernetes_secret.a to = kubernetes_secret.a[0] } moved {"), "{hcl}");
}

#[test]
fn a_move_out_of_a_declared_block_goes_by_way_of_a_key() {
    let case = Case::new([map("kubernetes_secret.a", "delete"), map("kubernetes_secret.b", "create")]);
    let hcl = pasted(&case.blocks(declared("kubernetes_secret.a")));
    assert!(hcl.ends_with(r#"moved { from = kubernetes_secret.a["retired"] to = kubernetes_secret.b }"#), "{hcl}");
}

#[test]
fn another_type_forgets_and_imports() {
    let old = || map("module.m[0].kubernetes_secret.a[0]", "delete");
    assert_eq!(
        pasted(&Case::new([old(), map("kubernetes_secret_v1.a", "create")])),
        r#"removed { from = module.m.kubernetes_secret.a lifecycle { destroy = false } } import { to = kubernetes_secret_v1.a id = "default/app" }"#
    );
    let hcl = pasted(&Case::new([old(), manifest("kubernetes_manifest.a", "create", "v1", "Secret", "app")]));
    assert!(hcl.ends_with(r#"id = "apiVersion=v1,kind=Secret,name=app" }"#), "{hcl}");
}

#[test]
fn one_instance_is_moved_aside_to_be_forgotten() {
    let case = Case::new([map("kubernetes_secret.a[0]", "delete"), map("kubernetes_secret.b", "no-op")]);
    let hcl = pasted(&case.blocks(declared("kubernetes_secret.a")));
    let aside = hcl.split(' ').find(|word| word.contains("retired")).unwrap();
    assert!(
        hcl.starts_with(&format!("moved {{ from = kubernetes_secret.a[0] to = {aside} }} removed {{ from = {aside} ")),
        "{hcl}"
    );
}

#[test]
fn two_objects_are_never_moved_to_one_address() {
    let changes = [
        map("kubernetes_secret.a", "delete"),
        map("kubernetes_secret.b", "delete"),
        map("kubernetes_secret.c", "create"),
    ];
    let hcl = pasted(&Case::new(changes));
    assert_eq!(
        (hcl.matches("moved { from = kubernetes_secret.a").count(), hcl.matches("to =").count()),
        (1, 1),
        "{hcl}"
    );
    assert!(hcl.contains("removed { from = kubernetes_secret.b "), "{hcl}");
}

#[test]
fn an_import_id_is_no_template() {
    let role = |address, action| change(address, action, json!({ "metadata": [{ "name": "a\"${b}" }] }));
    let hcl = pasted(&Case::new([
        role("kubernetes_cluster_role.a", "delete"),
        role("kubernetes_cluster_role_v1.a", "create"),
    ]));
    assert!(hcl.ends_with(r#"id = "a\"$${b}" }"#), "{hcl}");
}

#[test]
fn no_import_is_offered_to_a_type_that_has_none() {
    for action in ["delete", "forget"] {
        let old = manifest("kubernetes_manifest.a", action, "discovery.k8s.io/v1", "EndpointSlice", "app");
        let fix = Case::new([old, map("kubernetes_endpoint_slice_v1.a", "create")]).report().findings.remove(0).fix;
        assert!(fix.hcl.is_none() && fix.summary.contains("cannot be imported"), "{fix:?}");
    }
}

#[test]
fn an_import_names_the_region_that_its_resource_sets() {
    let cluster = |address, action| change(address, action, json!({ "name": "c", "region": "eu-west-1" }));
    let hcl = |expressions| {
        let case = Case::new([cluster("aws_eks_cluster.a", "forget"), cluster("aws_eks_cluster.b", "create")]);
        pasted(&case.blocks(json!([{ "address": "aws_eks_cluster.b", "expressions": expressions }])))
    };
    assert!(hcl(json!({ "region": {} })).ends_with(r#"id = "c@eu-west-1" }"#));
    assert!(hcl(json!({})).ends_with(r#"id = "c" }"#));
}
