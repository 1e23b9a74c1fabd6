//! Providers that stay running behind the relay.

use crate::common::Folder;
use crate::hcl::{case, change, named};
use crate::in_process::Judge;

#[test]
fn a_sleep_takes_virtual_time_and_random_names_replay_in_another_run() {
    let twins = "resource \"random_id\" \"name\" {\ncount = 3\nbyte_length = 4\n}\n";
    let sleep = "resource \"time_sleep\" \"pause\" {\ncreate_duration = \"2h\"\n}\n";
    let maps = |name: &str, more: &str| {
        named(
            &format!("config_map_v1.{name}"),
            "${md5(random_id.name[count.index].hex)}",
            &format!("count = 3\n{more}"),
        )
    };
    let after = maps("new", "depends_on = [time_sleep.pause]") + twins + sleep;
    let folder = change("", &(maps("old", "") + twins), &after);
    folder
        .run(&["change", "--before", "before", "--after", "after", "--search", "exhaustive"])
        .exits(1)
        .says("FLAKY")
        .says("3 independent groups");
    let report = folder.report();
    let steps = report.rows()[0]["explanation"]["steps"].as_array().unwrap();
    assert!(steps.iter().filter(|step| step["verb"] == "POST").all(|step| step["at"] == "2h"), "{steps:#?}");
    folder.run(&["replay", "applyrace-report"]).exits(0).says("1 of 1 ended as saved");
    assert!(folder.leftovers().is_empty());
}

#[test]
#[ignore = "slow: six changes with the real tool"]
fn slow_like_requests_a_panic_a_sleep_and_a_random_name_each_get_a_verdict() {
    let mut judge = Judge::start();
    for (name, verdict, words) in [
        ("helm-rename-every-order", "flaky", "cannot re-use a name"),
        ("env-rekeyed", "flaky", "the provider crashed with a panic"),
        ("template-annotations-rekeyed", "flaky", "the next plan is empty"),
        ("sleep-60s-in-before", "survives", ""),
        ("random-id-name", "survives", ""),
    ] {
        let row = judge.expect(&case(name), verdict, &[words]);
        assert!(row.exhaustive && row.caveats.is_empty(), "{name}: {:?}", row.caveats);
    }
    // Like arguments do not make two resources swap their values, and a key is the same in every trial.
    let keys = "resource \"tls_private_key\" \"key\" {\ncount = 4\nalgorithm = \"ED25519\"\n}\n".to_owned();
    let users = named("secret_v1.user", "${md5(tls_private_key.key[count.index].public_key_pem)}", "count = 4");
    assert!(judge.expect(&change("", "", &(keys + &users)), "survives", &[]).exhaustive);
}

#[test]
#[ignore = "slow: starts the helm provider several times"]
fn slow_two_aliases_of_one_provider_keep_their_own_settings() {
    // Two releases can have one name only if their records are kept apart.
    let release = |alias: &str, driver: &str| {
        format!(
            "provider \"helm\" {{\nalias = \"{alias}\"\nhelm_driver = \"{driver}\"\n}}\n\
             resource \"helm_release\" \"{alias}\" {{\nprovider = helm.{alias}\nname = \"app\"\nchart = \"./chart\"\n}}\n"
        )
    };
    let mut judge = Judge::start();
    for (driver, verdict) in [("configmap", "survives"), ("secret", "fails")] {
        let folder = change("", "", &(release("a", "secret") + &release("b", driver)));
        folder.write("after/chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
        judge.expect(&folder, verdict, &[]);
    }
}

/// The first trial is over at once. In the second, a token from the first would have expired.
const LATE_APPROVAL: &str = r#"format: 1
name: late-approval
identities:
  runner: {principal: 'arn:aws:iam::1:role/runner', accessEntry: true, token: exec}
actors:
  terraform:
    as: runner
    approval: 0s..1h
    operations:
      create: {create: {type: kubernetes_manifest, object: configmap default/a}}
twin:
  after:
    main.tf: |
      resource "kubernetes_manifest" "a" {
        manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a", namespace = "default" } }
      }
"#;

#[test]
#[ignore = "slow: a run with the real tool"]
fn slow_an_exec_token_is_not_kept_from_one_trial_for_the_next() {
    let folder = Folder::new();
    folder.write("late.yaml", LATE_APPROVAL);
    folder.run(&["run", "late.yaml", "--engine", "tofu"]).exits(0).says("SURVIVES  all 2 orders");
}
