//! `change --fix`.

use applyrace_reports::{Fix, Form};

use crate::common::{Folder, files_under};
use crate::hcl::{FOLDERS, SHARED_MAP, case, change, config_map, entries, named, resource};
use crate::in_process::Judge;

fn fixer() -> Judge {
    let mut judge = Judge::start();
    judge.options.fix = true;
    judge
}

#[track_caller]
fn reason_against(fix: &Fix, remedy: &str) -> String {
    let rejected = fix.rejected.iter().find(|it| it.summary.starts_with(remedy));
    rejected.unwrap_or_else(|| panic!("{remedy} is not rejected in {fix:#?}")).reason.clone()
}

#[test]
fn every_report_shows_a_patch_that_applies_and_survives() {
    let folder = Folder::copy_of("tests/changes/data-into-module");
    let (command, files) =
        ([&FOLDERS[..], &["--setup", "setup.yaml", "--fix"]].concat(), files_under(&folder.path("after")));
    let line = "+  to   = module.auth.kubernetes_config_map_v1_data.aws_auth";
    folder.run(&command).exits(1).says("Fix, which survives (1 order)").says(line);
    assert_eq!(files_under(&folder.path("after")), files);
    for report in ["report.md", "index.html", "report.json", "fix.patch"] {
        assert!(folder.read(&format!("applyrace-report/{report}")).contains(line), "{report}");
    }
    folder.apply_fix();
    folder.run(&command).exits(0).says("SURVIVES");
    assert!(!folder.path("applyrace-report/fix.patch").exists());
}

#[test]
fn no_fix_passes_by_doing_less_or_shows_a_secret() {
    let mut judge = fixer();
    let ignoring = |label, value| {
        entries(label, &format!("k = \"{value}\""), "force = true\nlifecycle { ignore_changes = [data] }")
    };
    let fix = judge.change(&change(SHARED_MAP, &ignoring("old", "1"), &ignoring("new", "2"))).fix.unwrap();
    assert!(reason_against(&fix, "`moved`").contains("data.k of configmap default/shared otherwise"), "{fix:#?}");

    // Dropping the old resource from the state would let the patch land, on an object that the change deletes.
    let patch = named("config_map_v1_data.patch", "a", "data = { other = 1 }");
    let fix = judge.change(&change("", &config_map("old", "a", "1"), &patch)).fix.unwrap();
    assert!(fix.offer.is_none() && reason_against(&fix, "`removed`").contains("data.k of"), "{fix:#?}");

    let secret = resource("secret_v1.token", "name = \"token\"\nnamespace = \"shop\"", "data = { k = \"hunter2\" }");
    let row = judge.change(&change("", "", &(secret + &named("namespace_v1.shop", "shop", ""))));
    let said = serde_json::to_string(&row.fix).unwrap();
    assert!(said.contains("+depends_on = [kubernetes_namespace_v1.shop]") && !said.contains("hunter2"), "{said}");
}

#[test]
#[ignore = "slow: races a dozen candidates"]
fn slow_several_races_in_any_syntax_get_one_patch() {
    let maps = |keys: &str| named("config_map_v1.each", "each-${each.value}", &format!("for_each = {keys}"));
    let counted = |label: &str| named(&format!("config_map_v1.{label}"), "counted-${count.index}", "count = 2");
    let before =
        maps("toset([\"a\", \"b\"])") + &counted("old") + &config_map("typed", "typed", "1").replace("_v1", "");
    let after = maps("{ first = \"a\", second = \"b\" }") + &counted("new") + &config_map("typed", "typed", "1");
    let folder = change("", &before, &(after + "module \"m\" {\nsource = \"./m\"\n}\n").replace('\n', "\r\n"));
    let module = serde_json::json!({"resource": {
        "kubernetes_namespace_v1": {"shop": {"metadata": {"name": "shop"}}},
        "kubernetes_config_map_v1": {"inside": {"metadata": {"name": "inside", "namespace": "shop"}}},
    }});
    folder.write("after/m/main.tf.json", format!("{module:#}"));
    folder.run(&[&FOLDERS[..], &["--fix"]].concat()).exits(1).says("Fix, which survives").says("+import {");
    folder.apply_fix();
    assert!(folder.read("after/m/main.tf.json").contains(r#""depends_on": ["kubernetes_namespace_v1.shop"]"#));
    folder.run(&FOLDERS).exits(0).says("SURVIVES");
}

#[test]
#[ignore = "slow: a plan's slice, and its candidates"]
fn slow_a_plan_gets_blocks_with_its_own_addresses() {
    let folder = case("plan-raw-to-helm");
    let command = ["change", "--plan", "plan.json", "--graph", "plan.dot", "--root", "after", "--fix"];
    folder.run(&command).exits(1).says("Paste this").says("from = kubernetes_config_map_v1.app");
    let offer = &folder.report().rows()[0]["fix"]["offer"].clone();
    // The old resource has left the configuration, and only its slice has a block that an edge could name.
    assert!(offer["form"] == "blocks" && !offer["text"].to_string().contains("depends_on"), "{offer}");
}

#[test]
#[ignore = "slow: each case and its candidates"]
fn slow_each_kind_of_fix_is_found_where_it_is_the_best() {
    let mut judge = fixer();
    let shared = |name| Folder::copy_of(&format!("tests/changes/{name}"));
    let spec = "spec {\ntype = \"NodePort\"\nport {\nport = 80\nnode_port = 30080\n}\n}";
    let port_handed_over = change("", &named("service.a", "a", spec), &named("service_v1.b", "b", spec));
    for (folder, form, words) in [
        (shared("swap-ordered-backwards"), Some(Form::Patch), "`moved`"),
        (shared("swap-ordered"), Some(Form::Patch), "`moved`"),
        (shared("old-owner-removed-later"), Some(Form::Patch), "`removed`"),
        (shared("shared-field-manager"), Some(Form::Patch), "a field manager of its own"),
        (case("helm-unchanged-release-robbed"), Some(Form::Patch), "`removed`"),
        (case("service-webhook"), Some(Form::Patch), "`depends_on = [helm_release.balancer]` in helm_release.web"),
        (case("ingress-hostname-not-yet"), Some(Form::Patch), "`wait_for_load_balancer = true`"),
        (port_handed_over, Some(Form::Commands), "an apply of kubernetes_service.a first"),
        (case("helm-crd-release-replaced"), None, "`create_before_destroy` in helm_release.crds: still fails"),
    ] {
        let Fix { offer, rejected, reason } = judge.change(&folder).fix.unwrap();
        let rejections: String = rejected.iter().map(|it| format!("{}: {}\n", it.summary, it.reason)).collect();
        assert_eq!((offer.as_ref().map(|offer| offer.form), reason.is_none()), (form, form.is_some()), "{rejections}");
        let said = offer.map_or(rejections, |offer| offer.summary);
        assert!(said.contains(words), "{said}");
    }
}
