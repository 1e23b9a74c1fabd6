//! What goes with an object that is deleted.

use applyrace_terraform::check::UnjudgedReason;
use serde_json::{Value, json};

use crate::support::{Case, change, data, doubts, manifest, map, named, outcome, with, written};

const LOST: &str = "error destroy-removes-owned";
const EMPTIED: &str = "warning contents-lost";

fn namespace(name: &str, actions: &str) -> Value {
    change(&format!("kubernetes_namespace.{name}"), actions, named("", "shop"))
}

#[test]
fn a_container_that_is_made_again_comes_back_empty() {
    let definition = ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.test");
    for replaced in [
        namespace("a", "delete,create"),
        manifest("kubernetes_manifest.a", "delete,create", definition.0, definition.1, definition.2),
    ] {
        assert_eq!(Case::new([replaced]).outcome(), EMPTIED);
    }
    let handed = Case::new([namespace("a", "delete"), namespace("b", "create")]);
    assert_eq!(handed.outcome(), "error destroy-races-create");
    let ordered = handed.waits("kubernetes_namespace.b", "kubernetes_namespace.a (destroy)");
    assert_eq!(ordered.outcome(), format!("warning handover-gap, {EMPTIED}"));
    assert_eq!(Case::new([namespace("a", "delete")]).outcome(), "Safe");
}

#[test]
fn the_contents_are_named_and_do_not_change_the_id() {
    let case = |action| {
        let secret = change("kubernetes_secret.a", action, named("shop", "a"));
        Case::new([namespace("a", "delete,create"), secret, map("kubernetes_secret.elsewhere", "delete")]).report()
    };
    let finding = &case("forget").findings[0];
    let contents: Vec<&str> = finding.parties[2..].iter().map(|party| party.address.as_str()).collect();
    assert_eq!(contents, ["kubernetes_secret.a"]);
    assert_eq!(finding.id, Case::new([namespace("a", "delete,create")]).report().findings[0].id);
    assert_eq!(outcome(&case("no-op")), LOST);
}

#[test]
fn a_claim_or_a_volume_that_is_made_again_has_lost_its_data() {
    let volume = |policy| with(named("", "a"), "spec", json!([{ "persistent_volume_reclaim_policy": policy }]));
    for (address, values, replaced) in [
        ("kubernetes_persistent_volume_claim_v1.a", named("default", "a"), "error data-lost"),
        ("kubernetes_persistent_volume.a", volume("Delete"), "error data-lost"),
        ("kubernetes_persistent_volume.a", volume("Retain"), "Safe"),
    ] {
        let outcome = |actions| Case::new([change(address, actions, values.clone())]).outcome();
        assert_eq!(["delete,create", "delete", "update"].map(outcome), [replaced, "Safe", "Safe"]);
    }
}

#[test]
fn a_replacement_under_a_new_name_starts_empty() {
    let renamed =
        |address| Case::new([with(map(address, "delete,create"), "change.after", named("default", "other"))]).outcome();
    let types = ["kubernetes_persistent_volume_claim.a", "kubernetes_namespace.a", "kubernetes_config_map.a"];
    assert_eq!(types.map(renamed), ["error data-lost", EMPTIED, "Safe"]);
}

#[test]
fn a_map_that_a_destroy_empties_is_still_its_manager_s() {
    let old = || data("old", "delete", "one", json!({ "a": "1" }));
    let new = |manager| data("new", "create", manager, json!({ "b": "1" }));
    assert_eq!(Case::new([old(), new("two")]).outcome(), "warning contested-field");
    assert_eq!(Case::new([old(), with(new("two"), "change.after.force", json!(true))]).outcome(), "Safe");
    assert_eq!(Case::new([old(), new("two"), data("other", "no-op", "three", json!({ "c": "1" }))]).outcome(), "Safe");
}

#[test]
fn a_kubectl_destroy_does_not_wait_for_finalizers_unless_it_is_told_to() {
    let case = |finalizers: &[&str], wait| {
        let metadata = json!({ "name": "a", "finalizers": finalizers });
        let [_, entry] =
            written("a", "delete,create", &json!({ "apiVersion": "v1", "kind": "Secret", "metadata": metadata }));
        Case::new([with(entry, "change.before.wait", json!(wait))]).outcome()
    };
    assert_eq!(
        [case(&["f"], false), case(&["f"], true), case(&[], false)],
        ["warning destroy-not-awaited", "Safe", "Safe"]
    );
}

#[test]
fn a_cluster_takes_what_eks_keeps_in_it() {
    let values = |cluster| {
        json!({
            "cluster_name": cluster, "principal_arn": "p", "policy_arn": "a", "addon_name": "a", "node_group_name": "g",
            "fargate_profile_name": "f",
        })
    };
    for kind in ["access_entry", "access_policy_association", "addon", "node_group", "fargate_profile"] {
        let case = |cluster| {
            let kept = change(&format!("aws_eks_{kind}.a"), "no-op", values(cluster));
            Case::new([change("aws_eks_cluster.a", "delete,create", json!({ "name": "c" })), kept]).outcome()
        };
        assert!(case("c").starts_with(&format!("{LOST}, error data-lost")), "{kind}");
        assert_eq!(case("other"), format!("error data-lost, {EMPTIED}"), "{kind}");
    }
}

#[test]
fn an_access_entry_dies_with_its_role() {
    let case = |role, account| {
        let arn = format!("arn:aws:iam::{account}:role/teams/ops");
        let entry = change("aws_eks_access_entry.a", "no-op", json!({ "cluster_name": "c", "principal_arn": arn }));
        let aws = json!({ "name": "aws", "expressions": { "region": { "constant_value": "eu-west-1" } } });
        let case = Case::new([change("aws_iam_role.a", "delete,create", role), entry]);
        case.with("configuration.provider_config.aws", aws).outcome()
    };
    let role = || json!({ "name": "ops", "arn": "arn:aws:iam::1:role/teams/ops" });
    assert_eq!(
        [case(json!({ "name": "ops" }), 1), case(role(), 1), case(role(), 2)],
        [LOST, LOST, "warning handover-gap"]
    );
}

#[test]
fn a_patch_that_is_destroyed_with_its_object_needs_an_order() {
    let patch = || data("p", "delete", "m", json!({ "k": "1" }));
    let default = change("kubernetes_namespace.a", "delete", named("", "default"));
    for whole in [map("kubernetes_config_map.a", "delete"), default] {
        let destroy = format!("{} (destroy)", whole["address"].as_str().unwrap());
        let case = Case::new([whole, patch()]);
        assert_eq!(case.outcome(), "warning patch-races-destroy");
        assert_eq!(case.waits(&destroy, "kubernetes_config_map_v1_data.p (destroy)").outcome(), "Safe");
    }
}

#[test]
fn an_updated_patch_must_wait_until_its_object_is_made_again() {
    let patch = "kubernetes_config_map_v1_data.p";
    let case =
        Case::new([map("kubernetes_config_map.a", "delete,create"), data("p", "update", "m", json!({ "k": "1" }))])
            .waits(patch, "kubernetes_config_map.a (destroy)");
    assert_eq!(case.outcome(), "error used-before-created");
    assert_eq!(case.waits(patch, "kubernetes_config_map.a").outcome(), "Safe");
}

#[test]
fn an_object_that_helm_owns_too_goes_with_either() {
    let owned = |action, release: &str, policy: &str| {
        let annotations = json!({ "meta.helm.sh/release-name": release, "helm.sh/resource-policy": policy });
        change("kubernetes_secret.a", action, json!({ "metadata": [{ "name": "a", "annotations": annotations }] }))
    };
    let case = |object, action| Case::new([object, change("helm_release.a", action, json!({ "name": "app" }))]);
    for (object, release) in [("delete", "no-op"), ("delete", "update"), ("no-op", "delete")] {
        assert_eq!(case(owned(object, "app", ""), release).outcome(), "warning destroy-removes-owned");
    }
    assert_eq!(case(owned("no-op", "app", "keep"), "delete").outcome(), "Safe");
    assert_eq!(case(owned("delete", "app", ""), "delete").outcome(), "Safe");
    assert_eq!(doubts(&case(owned("delete", "another", ""), "no-op").report()), [UnjudgedReason::HelmOwned]);
}
