//! The built-in scenarios give their published verdicts.

use crate::common::{Folder, Report, project_file};
use serde_json::Value;

const VERDICTS: &str = "\
aws-auth-lockout
  parallel                 flaky silent stuck
  apply-twice              flaky loud stuck
  destroy-first            fails loud stuck
  moved                    survives
aws-auth-migration
  parallel                 flaky silent reapply
  serial                   flaky silent reapply
  create-before-destroy    flaky silent reapply
  destroy-first            degraded
  apply-twice              degraded
  own-field-manager        degraded
  moved                    survives
  removed                  survives
  access-entries           survives
aws-auth-node-group
  parallel                 flaky loud stuck
  patch-only               flaky loud reapply
  config-map-first         survives
  patch-after-node-group   survives
  access-entries           survives
aws-auth-ownership
  ignore-changes           fails silent stuck
  overwrite                fails silent stuck
  list-node-roles          survives
aws-auth-swap
  parallel                 flaky loud reapply
  serial                   flaky loud reapply
  depends-on               degraded
  apply-twice              degraded
  create-first             flaky loud reapply
  moved                    survives
aws-auth-writers
  kubectl-apply            fails silent stuck
  read-modify-write        flaky silent reapply
  compare-and-swap         survives
  access-entries           survives
binding-before-role
  parallel                 flaky loud reapply
  retry                    survives
  role-first               survives
cluster-bootstrap
  no-wait                  fails loud reapply
  fixed-retries            flaky loud reapply
  wait-for-health          survives
destroy-swallows-401
  token-in-state           fails silent stuck
  exec                     survives
early-policy-deletion
  parallel                 fails loud stuck
  create-before-destroy    fails loud stuck
  depends-on-cluster       flaky loud stuck
  sleep-30s                flaky loud stuck
  policy-after-key         flaky loud reapply
  keep-policy              flaky loud reapply
  prevent-destroy          fails loud stuck
  recreate-policy          flaky loud stuck
  sleep-11m                survives
  wait-for-deregistration  survives
early-policy-deletion-external-key
  parallel                 fails silent stuck
  depends-on-cluster       flaky silent stuck
  keep-policy              survives
expired-token
  token-in-state           fails loud stuck
  refresh-first            survives
  ephemeral                survives
  exec                     survives
expired-token-long-destroy
  token-in-state           fails loud stuck
  refresh-first            flaky loud reapply
  ephemeral                flaky loud reapply
  exec                     survives
expired-token-saved-plan
  token-in-state           fails loud stuck
  refresh-first            flaky loud reapply
  ephemeral                survives
  exec                     survives
finalizer-loses-rbac
  parallel                 flaky loud stuck
  rbac-last                survives
lost-reply
  retry-create             flaky loud stuck
  server-side-apply        survives
namespace-get-then-create
  parallel                 flaky loud reapply
  serial                   survives
  retry                    survives
  tolerate-conflict        survives
namespace-terminating
  no-wait                  flaky loud reapply
  wait-for-deletion        survives
overlapping-helm-upgrades
  parallel                 flaky loud reapply
  one-at-a-time            survives
  killed-then-retry        flaky loud stuck
  killed-then-clear        survives
own-access-destroyed-first
  parallel                 flaky loud stuck
  retry                    flaky loud stuck
  access-last              survives
";

/// The report in the form of `VERDICTS`.
fn table(report: &Report) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut table = String::new();
    for rows in report.rows().chunk_by(|a, b| a["scenario"] == b["scenario"]) {
        table += &format!("{}\n", text(&rows[0]["scenario"]));
        for row in rows {
            table += &format!("  {:<25}{}", text(&row["strategy"]), text(&row["verdict"]));
            if let Some(recovery) = row["recovery"].as_str() {
                table += &format!(" {} {recovery}", if row["silent"] == true { "silent" } else { "loud" });
            }
            table += "\n";
        }
    }
    table
}

/// The scenarios of `VERDICTS`, each with its lines.
fn published() -> Vec<(&'static str, String)> {
    let lines: Vec<&str> = VERDICTS.lines().collect();
    lines.chunk_by(|_, next| next.starts_with(' ')).map(|lines| (lines[0], lines.join("\n") + "\n")).collect()
}

fn run_published(names: &[&str], options: &[&str]) -> Report {
    let folder = Folder::new();
    folder.run(&[&["run"], names, options].concat()).exits(0);
    let report = folder.report();
    let wanted: String = published().into_iter().filter(|(name, _)| names.contains(name)).map(|(_, s)| s).collect();
    assert_eq!(table(&report), wanted, "{options:?}");
    assert!(folder.leftovers().is_empty());
    report
}

#[test]
fn every_row_has_its_published_verdict() {
    let names: Vec<&str> = published().into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, applyrace_scenarios::built_in_names());
    let report = run_published(&names, &["--seed", "1", "--jobs", "2"]);
    for row in report.rows() {
        assert_eq!(row["exhaustive"], true, "{row}");
        assert_eq!(row["counterexample"].is_string(), row["verdict"] != "survives", "{row}");
    }
    let wipe = report.row("aws-auth-migration", "parallel");
    assert_eq!([&wipe["failing_orders"], &wipe["orders"], &wipe["trials"]], [4, 6, 26]);
    assert_eq!(
        wipe["explanation"]["causes"][0],
        "\"destroy aws_auth\" lands after \"create module.auth.aws_auth\"; \
         both write configmap kube-system/aws-auth and nothing orders them"
    );
    let cause = |scenario, strategy| report.row(scenario, strategy)["explanation"]["causes"][0].as_str().unwrap();
    assert!(cause("early-policy-deletion", "depends-on-cluster").ends_with("takes 5m or less"));
    assert!(cause("early-policy-deletion", "sleep-30s").ends_with("takes 4m30s or less"));
    assert!(cause("expired-token-saved-plan", "refresh-first").ends_with("takes 15m or more"));
    assert!(cause("early-policy-deletion", "recreate-policy").contains("lands after"));
    let caveats = report.row("early-policy-deletion", "sleep-11m")["caveats"].to_string();
    assert!(caveats.contains("takes 5m to 10m") && caveats.contains("only the ends"), "{caveats}");
}

#[test]
fn every_built_in_scenario_is_documented() {
    let page = std::fs::read_to_string(project_file("docs/library.md")).unwrap();
    for name in applyrace_scenarios::built_in_names() {
        assert!(page.contains(&format!("`{name}`")), "docs/library.md lacks {name}");
    }
}

#[test]
fn the_verdict_follows_the_file() {
    let folder = Folder::new();
    let library = |name: &str| std::fs::read_to_string(project_file(&format!("scenarios/library/{name}"))).unwrap();
    folder.write("common/eks.yaml", library("common/eks.yaml"));
    let edited = library("aws-auth-migration.yaml").replacen(
        "create: *aws-auth",
        "create: {<<: *aws-auth, fieldManager: mine}",
        1,
    );
    folder.write("edited.yaml", edited);
    folder.run(&["run", "edited.yaml", "--strategy", "parallel"]).exits(1).says("is degraded, not flaky");
    assert_eq!(folder.report().rows()[0]["failing_orders"], 0);
}

#[test]
#[ignore = "needs Docker and the test image: run k3s/test-image/build"]
fn docker_k3s_gives_the_same_verdicts() {
    on_k3s(&["aws-auth-migration", "expired-token"]);
}

#[test]
#[ignore = "slow, and needs Docker and the test image: run k3s/test-image/build"]
fn slow_docker_k3s_gives_the_same_verdicts_over_long_waits() {
    on_k3s(&["early-policy-deletion"]);
}

fn on_k3s(names: &[&str]) {
    let report = run_published(names, &["--seed", "1", "--cluster", "k3s", "--image", "applyrace-test-k3s:local"]);
    assert_eq!(report.0["cluster"]["kind"], "k3s");
    assert_eq!(report.rows()[0]["image"], "applyrace-test-k3s:local");
}

#[test]
#[ignore = "slow: runs the whole library 20 times"]
fn slow_every_built_in_verdict_under_20_seeds() {
    for seed in 1..=20 {
        Folder::new().run(&["run", "--seed", &seed.to_string(), "--jobs", "2"]).exits(0);
    }
}
