//! What is missing only on the way, and rollouts that cannot succeed.

use crate::hcl::{FOLDERS, case, change, named, resource};
use crate::in_process::Judge;

/// A pod's spec that takes its variables from the Secret with this name, which is an expression.
fn pod(secret: &str, more: &str) -> String {
    let container = format!("name = \"a\"\nimage = \"a\"\nenv_from {{\nsecret_ref {{\nname = {secret}\n}}\n}}");
    format!("spec {{\n{more}\ncontainer {{\n{container}\n}}\n}}")
}

fn deployment(secret: &str) -> String {
    let template = format!("template {{\nmetadata {{\nlabels = {{ a = \"a\" }}\n}}\n{}\n}}", pod(secret, ""));
    named(
        "deployment_v1.web",
        "web",
        &format!("spec {{\nselector {{\nmatch_labels = {{ a = \"a\" }}\n}}\n{template}\n}}"),
    )
}

#[test]
fn an_outage_names_its_steps_and_fails_only_a_strict_run() {
    let folder = case("deployment-selector-changed");
    folder.run(&FOLDERS).exits(0).says("DEGRADED").says("Deployment default/web is missing from step");
    folder.run(&[&FOLDERS[..], &["--strict"]].concat()).exits(1);
}

#[test]
fn a_job_or_a_hook_that_is_made_again_is_no_outage() {
    let job = |secret: &str| {
        let template = format!("template {{\nmetadata {{}}\n{}\n}}", pod(secret, "restart_policy = \"Never\""));
        named("job_v1.migrate", "migrate", &format!("spec {{\n{template}\n}}"))
    };
    let hook = |secret| {
        resource(
            "pod_v1.hook",
            "name = \"hook\"\nannotations = { \"helm.sh/hook\" = \"pre-upgrade\" }",
            &pod(secret, ""),
        )
    };
    let [before, after] = ["\"a\"", "\"b\""].map(|secret| job(secret) + &hook(secret));
    let operations = Judge::start().expect(&change("", &before, &after), "survives", &[]).raced.unwrap().operations;
    assert_eq!(Vec::from_iter(operations.iter().map(|it| it.action)), [applyrace_reports::RacedAction::Replace; 2]);
}

#[test]
#[ignore = "slow: many changes"]
fn slow_a_workload_needs_what_the_change_makes_or_removes_and_nothing_else() {
    let mut judge = Judge::start();
    judge.expect(&case("secret-renamed-under-deployment"), "fails", &["secret default/db"]);
    let (secret, by_name) = (named("secret_v1.db", "db", ""), deployment("\"db\""));
    let removed = change("", &(secret.clone() + &by_name), &by_name);
    judge.expect(&removed, "fails", &["without which the pods of deployment default/web cannot start"]);
    judge.expect(&change("", "", &(secret.clone() + &by_name)), "survives", &[]);
    judge.expect(&change("", "", &by_name), "survives", &[]);
    let template = format!("template {{\nmetadata {{}}\n{}\n}}", pod("\"db\"", "restart_policy = \"Never\""));
    let job = format!("job_template {{\nmetadata {{}}\nspec {{\n{template}\n}}\n}}");
    let nightly = named("cron_job_v1.a", "a", &format!("spec {{\nschedule = \"@daily\"\n{job}\n}}"));
    judge.expect(&change("", &(secret.clone() + &nightly), &nightly), "fails", &["cronjob default/a cannot start"]);
    let waits_for_its_user = named("secret_v1.db", "db", "depends_on = [kubernetes_deployment_v1.web]");
    judge.expect(&change("", "", &(waits_for_its_user + &by_name)), "fails", &["secret default/db"]);
}

#[test]
#[ignore = "slow: two changes with custom resources"]
fn slow_only_a_custom_resource_that_may_make_a_secret_stands_in_for_it() {
    let mut judge = Judge::start();
    for (kind, verdict) in [("ExternalSecret", "survives"), ("ServiceMonitor", "fails")] {
        let plural = kind.to_lowercase() + "s";
        let definition = format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {plural}.example.test}}, \
             spec: {{group: example.test, scope: Namespaced, names: {{kind: {kind}, plural: {plural}}}, versions: \
             [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]}}}}"
        );
        let manifest = format!(
            "{{ apiVersion = \"example.test/v1\", kind = \"{kind}\", metadata = {{ name = \"db\", namespace = \"default\" }} }}"
        );
        let rest =
            deployment("\"db\"") + &format!("resource \"kubernetes_manifest\" \"a\" {{\nmanifest = {manifest}\n}}\n");
        judge.expect(&change(&definition, &(named("secret_v1.db", "db", "") + &rest), &rest), verdict, &[]);
    }
}
