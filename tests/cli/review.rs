//! `review`, from a repository to its comment.

use std::process::Command;

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::common::{Folder, Ran};
use crate::hcl::{config_map, named};

const REVIEW: [&str; 3] = ["review", "--against", "main"];

fn verdicts(folder: &Folder) -> Vec<Value> {
    folder.report().rows().iter().map(|row| json!([row["scenario"], row["verdict"]])).collect()
}

#[test]
fn of_thirty_roots_the_two_that_change_are_run_and_the_race_gets_its_patch() {
    const ODD: &str = "live/z <b>|*x* `y` @octocat [a](b) ${c} é";
    let folder = Folder::new();
    for number in 0..29 {
        folder.write(&format!("live/{number:02}/main.tf"), config_map("own", "own", "1"));
    }
    folder.write(&format!("{ODD}/main.tf"), "module \"app\" {\n  source = \"../../modules/app\"\n}\n");
    folder.write("modules/app/main.tf", config_map("old", "app", "1"));
    folder.commit();
    folder.write("live/07/main.tf", config_map("own", "own", "2"));
    folder.write("modules/app/main.tf", format!("\n\n{}", config_map("new", "app", "1")));

    folder.run(&REVIEW).exits(1).says("2 of 30 roots changed since main: 1 can go wrong, 1 survives.");
    assert_eq!(verdicts(&folder), [json!(["live/07", "survives"]), json!([ODD, "flaky"])]);

    let (comment, mut shown) = (folder.read("applyrace-report/report.md"), String::new());
    for event in Parser::new_ext(&comment, Options::ENABLE_TABLES) {
        match event {
            Event::Text(text) | Event::Code(text) => shown += &text,
            Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Emphasis) => panic!("{event:?} in {comment}"),
            _ => {}
        }
    }
    assert!(shown.find(ODD).unwrap() < shown.find("live/07").unwrap(), "{comment}");
    for part in ["`@octocat`", "destroy module.app.kubernetes_config_map_v1.old", "+moved {"] {
        assert!(comment.contains(part), "{part}: {comment}");
    }
    let sarif: Value = serde_json::from_str(&folder.read("applyrace-report/report.sarif")).unwrap();
    let [result] = &sarif["runs"][0]["results"].as_array().unwrap()[..] else { panic!("{sarif}") };
    let place = json!({"artifactLocation": {"uri": "modules/app/main.tf"}, "region": {"startLine": 3}});
    assert_eq!((&result["ruleId"], &result["locations"][0]["physicalLocation"]), (&json!("flaky"), &place));
    let fingerprint = result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap();
    let root = result["partialFingerprints"]["root/v1"].as_str().unwrap();
    assert!(hex::encode(<sha2::Sha256 as sha2::Digest>::digest(root)).starts_with(fingerprint.trim_end_matches(":1")));

    folder.run(&["replay", "applyrace-report"]).exits(0);
    let file = format!("applyrace-report/{}", folder.report().rows()[1]["fix"]["offer"]["file"].as_str().unwrap());
    let mut patch = Command::new("patch");
    Ran::from(patch.args(["-p1", "-i"]).arg(folder.path(&file)).current_dir(folder.path(ODD)).output().unwrap())
        .exits(0);
    folder.run(&REVIEW).exits(0).says("2 survive");
}

#[test]
fn a_root_that_cannot_be_judged_stops_no_other_and_a_variable_file_has_two_sides() {
    let keyed = format!(
        "variable \"key\" {{ default = \"none\" }}\n{}",
        named("config_map_v1.a", "a", "for_each = toset([var.key])")
    );
    let folder = Folder::new();
    for root in ["a-stub", "b-no-plan", "c-values", "d-unloaded", "e-no-file"] {
        folder.write(&format!("{root}/main.tf"), &keyed);
    }
    folder.write("a-stub/more.tf", "resource \"acme_project\" \"a\" { name = 1 }");
    folder.write("f-old/main.tf", config_map("old", "f", "1") + &"# unchanged\n".repeat(20));
    for file in ["c.tfvars", "d-unloaded/prod.tfvars"].iter() {
        folder.write(file, "key = \"old\"");
    }
    folder.write(".applyrace.yaml", "roots:\n  c-values: {varFiles: [c.tfvars]}\n  e-no-file: {setup: absent.yaml}");
    folder.commit();
    folder.write("a-stub/more.tf", "resource \"acme_project\" \"a\" { name = 2 }");
    folder.write("b-no-plan/more.tf", "output \"a\" { value = var.undeclared }");
    folder.write("e-no-file/more.tf", "");
    for file in ["c.tfvars", "d-unloaded/prod.tfvars"].iter() {
        folder.write(file, "key = \"new\"");
    }
    folder.git(&["mv", "f-old", "f-new"]);
    folder.write("f-new/main.tf", folder.read("f-new/main.tf").replace("\"old\"", "\"new\""));

    folder.run(&[&REVIEW[..], &["--no-fix"]].concat()).exits(1);
    let expected = [
        ("a-stub", "inconclusive", "its provider is not run here"),
        ("b-no-plan", "inconclusive", "are keys in .applyrace.yaml"),
        ("c-values", "flaky", ""),
        ("d-unloaded", "flaky", "prod.tfvars"),
        ("e-no-file", "inconclusive", "absent.yaml"),
        ("f-new", "flaky", ""),
    ];
    assert_eq!(verdicts(&folder), expected.map(|(root, verdict, _)| json!([root, verdict])));
    let comment = folder.read("applyrace-report/report.md");
    for (.., reason) in expected.iter() {
        assert!(comment.contains(reason), "{reason}: {comment}");
    }
    assert!(folder.report().rows().iter().all(|row| row["fix"].is_null()));
    folder.run(&[&REVIEW[..], &["e-no-file"]].concat()).exits(3);
}

#[test]
fn a_base_that_cannot_be_planned_was_never_applied_so_the_change_starts_from_before_it() {
    let map = |label: &str| crate::hcl::config_map(label, "shop", "1");
    let folder = Folder::new();
    let undeclared = "resource \"terraform_data\" \"a\" { input = terraform_data.gone.id }\n";
    for text in [map("old"), map("new") + "}\n", map("new") + undeclared] {
        folder.write("app/main.tf", text);
        folder.commit();
    }
    folder.write("README.md", "");
    folder.commit();
    // Against the base, this would only take a resource away. The rename has yet to be applied.
    folder.write("app/main.tf", map("new"));
    let ran = folder.run(&["review", "--against", "main", "--no-fix"]).exits(1);
    ran.says("destroy kubernetes_config_map_v1.old").says("as the base cannot be planned and so was never applied");
}

#[test]
fn a_report_has_paths_from_the_top_and_leaves_names_like_the_top_alone() {
    let folder = Folder::new();
    folder.write("app/main.tf", "");
    folder.commit();
    let top = folder.path("").canonicalize().unwrap().display().to_string();
    let condition = format!("validation {{\ncondition = var.a == 2\nerror_message = \"See {top}/app and x{top}.\"\n}}");
    folder.write("app/main.tf", format!("variable \"a\" {{\ndefault = 1\n{condition}\n}}\n"));
    folder.run(&REVIEW).exits(3).says(&format!("See app and x{top}."));
}
