//! What makes an order of a change right, as `docs/testing-a-change.md` lists it, and safe changes that look wrong.

use applyrace_programs::{Program, Programs};

use crate::common::{Folder, Ran};
use crate::hcl::{case, change, named, resource};
use crate::in_process::Judge;

const SHARED_MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}";
const SHOP: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n---\n\
                    {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop}}";

/// As both YAML and HCL.
const MAP: &str = r#"{apiVersion: "v1", kind: "ConfigMap", metadata: {name: "a", namespace: "default"}}"#;

/// A new release, with `more` settings, takes the map over from `before`.
fn adopted_from(before: &str, more: &str) -> Folder {
    let release = format!(
        "resource \"helm_release\" \"a\" {{\nname = \"a\"\nchart = \"./chart\"\ntake_ownership = true\n{more}\n}}"
    );
    let folder = change("", before, &release);
    folder.write("after/chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
    folder.write("after/chart/templates/map.yaml", MAP);
    folder
}

/// Sets an entry of the shared map, and never looks at it again.
fn entry(name: &str, manager: &str, data: &str, more: &str) -> String {
    let body = format!(
        "field_manager = \"{manager}\"\nforce = true\ndata = {{ {data} }}\nlifecycle {{\nignore_changes = [data]\n}}\n{more}"
    );
    named(&format!("config_map_v1_data.{name}"), "shared", &body)
}

/// Two of these have the same next plan whichever comes last.
fn last_word(values: [&str; 2]) -> Folder {
    change(SHARED_MAP, "", &(entry("a", "a", values[0], "") + &entry("b", "b", values[1], "")))
}

#[test]
fn losses_that_no_plan_shows_are_found() {
    let mut judge = Judge::start();
    // Users' data may have the names of the server's own fields.
    judge.expect(&last_word(["serial = 1", "serial = 2"]), "flaky", &["every order ends the same", "data.serial is"]);
    judge.expect(&case("pvc-replaced"), "degraded", &["data_lost"]);
}

#[test]
#[ignore = "slow: many changes"]
fn slow_an_entry_or_an_object_that_is_lost_is_named() {
    let mut judge = Judge::start();
    judge.expect(&case("ignore-changes-hides-wipe"), "flaky", &["data.corp.server"]);
    // The two share a field manager, so the second takes away what the first has set.
    let ordered =
        entry("a", "one", "a = 1", "") + &entry("b", "one", "b = 1", "depends_on = [kubernetes_config_map_v1_data.a]");
    judge.expect(&change(SHARED_MAP, "", &ordered), "fails", &["what a resource sets is there", "data.a"]);

    let shop = |run: u8| {
        let trigger = format!("resource \"terraform_data\" \"run\" {{\ninput = {run}\n}}\n");
        let import = "import {\nto = kubernetes_namespace.shop\nid = \"shop\"\n}\n";
        let lifecycle = if run == 1 { "" } else { "lifecycle {\nreplace_triggered_by = [terraform_data.run]\n}" };
        trigger + import + &named("namespace.shop", "shop", lifecycle)
    };
    judge.expect(&change(SHOP, &shop(1), &shop(2)), "fails", &["nothing else is removed", "secret shop/db"]);
    // A namespace that goes for good is meant to take its contents.
    judge.expect(&change(SHOP, &shop(1), &named("config_map.other", "other", "")), "survives", &[]);
}

#[test]
#[ignore = "slow: many changes"]
fn slow_times_random_values_addresses_and_the_order_of_named_entries_may_differ() {
    let mut judge = Judge::start();
    let service =
        |name: &str| named(&format!("service.{name}"), name, "spec {\ntype = \"NodePort\"\nport {\nport = 80\n}\n}");
    let chance = entry("a", "a", "at = timestamp(), id = uuid()", "") + &entry("b", "b", "b = 1", "");
    let generated = resource("config_map.any", "generate_name = \"any-\"", "");
    let row =
        judge.expect(&change(SHARED_MAP, "", &(chance + &service("x") + &service("y") + &generated)), "survives", &[]);
    assert!(row.trials > 1);
    judge.expect(&last_word(["key = 1", "key = 1"]), "survives", &[]);

    let deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {selector: {matchLabels: {a: b}}, \
                      template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: app}]}}}}";
    let env = |name: &str| {
        let body = format!(
            "api_version = \"apps/v1\"\nkind = \"Deployment\"\ncontainer = \"app\"\nfield_manager = \"{name}\"\nenv {{\nname = \"{name}\"\nvalue = \"1\"\n}}"
        );
        named(&format!("env.{name}"), "app", &body)
    };
    assert!(judge.expect(&change(deployment, "", &(env("a") + &env("b"))), "survives", &[]).trials > 1);
}

#[test]
#[ignore = "slow: many changes"]
fn slow_an_object_that_is_made_again_is_right_and_a_claim_that_is_dropped_is_no_loss() {
    let mut judge = Judge::start();
    let map = |value: u8| named("config_map.a", "a", &format!("immutable = true\ndata = {{ a = {value} }}"));
    judge.expect(&change("", &map(1), &map(2)), "survives", &[]);
    let claim = case("pvc-replaced").read("before/main.tf");
    judge.expect(&change("", &claim, &map(1)), "survives", &[]);
}

#[test]
#[ignore = "slow: many changes"]
fn slow_two_clusters_get_a_verdict_only_if_they_share_no_object() {
    let mut judge = Judge::start();
    let (_, judgement) = judge.judge(&case("two-clusters"));
    assert_eq!(judgement.row.verdict.to_string(), "inconclusive");
    assert!(serde_json::to_string(&judgement.row).unwrap().contains("a configuration of their own"));

    let two = |contexts: [&str; 2], names: [&str; 2]| {
        let half = |alias: &str, context: &str, name: &str| {
            let provider =
                format!("provider \"kubernetes\" {{\nalias = \"{alias}\"\nconfig_context = \"{context}\"\n}}\n");
            provider + &named(&format!("config_map.{alias}"), name, &format!("provider = kubernetes.{alias}"))
        };
        change("", "", &(half("a", contexts[0], names[0]) + &half("b", contexts[1], names[1])))
    };
    judge.expect(&two(["east", "west"], ["one", "other"]), "survives", &[]);
    assert!(judge.expect(&two(["east", "east"], ["same", "same"]), "fails", &["already exists"]).exhaustive);

    // Both clusters have the namespace `shop`, and the change adds a ConfigMap to the first one's.
    let twins = |labels_in_the_west: &str, added: &[&str]| {
        let (mut before, mut more) = (String::new(), String::new());
        for (alias, labels) in [("east", "{}"), ("west", labels_in_the_west)] {
            let provider = format!("provider = kubernetes.{alias}");
            before += &format!("provider \"kubernetes\" {{\nalias = \"{alias}\"\nconfig_context = \"{alias}\"\n}}\n");
            before +=
                &resource(&format!("namespace.{alias}"), &format!("name = \"shop\"\nlabels = {labels}"), &provider);
            if added.contains(&alias) {
                let metadata = format!("name = \"{alias}\"\nnamespace = kubernetes_namespace.{alias}.id");
                more += &resource(&format!("config_map.{alias}"), &metadata, &provider);
            }
        }
        change("", &before, &(before.clone() + &more))
    };
    judge.expect(&twins("{}", &["east"]), "survives", &[]);
    judge.expect(&twins("{ tier = \"locked\" }", &["east"]), "inconclusive", &["both use namespace shop"]);
    judge.expect(&twins("{}", &["east", "west"]), "inconclusive", &["both use namespace shop"]);
}

#[tokio::test]
#[ignore = "slow: runs kubectl from provisioners"]
async fn slow_two_provisioners_are_raced() {
    let kubectl = Programs::new().path(Program::Kubectl).await.unwrap();
    let path = format!("{}:{}", kubectl.parent().unwrap().display(), std::env::var("PATH").unwrap());
    for (name, code, verdict) in [("two-map-writers", 1, "FLAKY"), ("two-map-writers-fixed", 0, "")] {
        let folder = case(name);
        let mut command = folder.command(&["change", "--before", "before", "--after", "after", "--allow-exec"]);
        Ran::from(command.env("PATH", &path).output().unwrap()).exits(code).says(verdict);
    }
}

#[test]
#[ignore = "slow: starts the helm provider many times"]
fn slow_a_second_apply_that_brings_a_release_s_object_back_mends_it() {
    let mut judge = Judge::start();
    // With a time among its values, every apply upgrades the release.
    for (values, recovery) in [("", "\"stuck\""), ("values = [yamlencode({ at = timestamp() })]", "\"reapply\"")] {
        judge.expect(&adopted_from(&named("config_map.a", "a", ""), values), "flaky", &[recovery]);
    }
}

#[test]
#[ignore = "slow: starts the helm provider many times"]
fn slow_a_destroy_that_waits_for_an_object_that_was_made_again_is_an_error() {
    let folder = adopted_from(&format!("resource \"kubernetes_manifest\" \"a\" {{\nmanifest = {MAP}\n}}"), "");
    assert!(Judge::start().expect(&folder, "flaky", &[]).exhaustive);
}
