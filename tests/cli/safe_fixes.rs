//! A fix keeps the very objects that the change meant to keep, wherever it is applied.

use applyrace_reports::Fix;

use crate::aws::aws;
use crate::common::Folder;
use crate::hcl::{FOLDERS, case, change, config_map, named, resource};
use crate::in_process::Judge;

#[track_caller]
fn fix(judge: &mut Judge, folder: &Folder, verdict: &str) -> Fix {
    judge.options.fix = true;
    judge.expect(folder, verdict, &[]).fix.unwrap()
}

/// Asserts that the offer has each of these texts, and returns its own.
#[track_caller]
fn offers(fix: &Fix, texts: &[&str]) -> String {
    let offer = fix.offer.as_ref().unwrap_or_else(|| panic!("{fix:#?}"));
    let said = [offer.notes.join("\n"), offer.text.clone()].join("\n");
    assert!(texts.iter().all(|text| said.contains(text)), "{said}");
    said
}

fn rejections(fix: &Fix) -> String {
    fix.rejected.iter().map(|it| format!("{}: {}\n", it.summary, it.reason)).collect()
}

#[test]
#[ignore = "slow: changes with the aws provider, and their candidates"]
fn slow_every_destroy_gets_its_move_whether_it_raced_or_not() {
    let mut judge = Judge::start();
    judge.options.fix = true;
    // The emulator refuses this logging, so it is modelled, and the change has doubts that its fix has not.
    let logged = |label: &str| {
        let logging = format!(
            "bucket = aws_s3_bucket.{label}.id; target_bucket = aws_s3_bucket.{label}.id; target_prefix = \"a/\""
        );
        aws(&format!("s3_bucket.{label}"), "bucket = \"logs\"") + &aws(&format!("s3_bucket_logging.{label}"), &logging)
    };
    let row = judge.change(&change("", &logged("old"), &logged("new")));
    assert!(row.caveat_codes.unwrap().contains(&"doubt".to_owned()));
    offers(&row.fix.unwrap(), &["+  to   = aws_s3_bucket.new", "+  to   = aws_s3_bucket_logging.new"]);
    // The logging is new here, so the emulator refuses it in the race of the move too.
    let before = aws("s3_bucket.old", "bucket = \"logs\"");
    offers(&judge.change(&change("", &before, &logged("new"))).fix.unwrap(), &["+  to   = aws_s3_bucket.new"]);
    offers(&fix(&mut judge, &case("key-readdressed"), "degraded"), &["+  to   = aws_kms_key.backups"]);
}

#[test]
#[ignore = "slow: changes and their candidates"]
fn slow_nothing_that_holds_data_is_destroyed_first() {
    let mut judge = Judge::start();
    assert!(fix(&mut judge, &case("fix-drops-guard-wipes-table"), "fails").offer.is_none());
    let claims = fix(&mut judge, &case("quota-swap"), "flaky");
    assert!(claims.offer.is_none() && rejections(&claims).contains("that may hold data"), "{claims:#?}");
    // For anything else it is offered, with what it costs.
    let folder = case("deployment-selector-changed");
    let block = folder.read("after/main.tf");
    let guarded = block.replacen("  metadata {", "lifecycle {\ncreate_before_destroy = true\n}\nmetadata {", 1);
    folder.write("after/main.tf", guarded);
    offers(&fix(&mut judge, &folder, "fails"), &["Deployment default/web is missing until its successor is made"]);
}

#[test]
#[ignore = "slow: changes and their candidates"]
fn slow_an_import_id_is_an_expression_and_needs_a_tool_that_takes_one() {
    let (mut judge, folder) = (Judge::start(), case("fix-import-hard-codes-default"));
    assert!(!offers(&fix(&mut judge, &folder, "flaky"), &["+  id = \"shop-${var.env}\""]).contains("shop-dev"));
    folder.write("after/versions.tf", "terraform {\nrequired_version = \">= 1.3\"\n}\n");
    let too_old = fix(&mut judge, &folder, "flaky");
    assert!(too_old.offer.is_none() && rejections(&too_old).contains("the root allows `>= 1.3`"), "{too_old:#?}");
}

#[test]
#[ignore = "slow: a change and its candidates"]
fn slow_a_key_that_is_made_from_a_default_goes_into_no_patch() {
    let map = |repetition: &str| {
        "variable \"env\" {\ndefault = \"dev\"\n}\n".to_owned()
            + &named("config_map_v1.a", "${var.env}-shop", repetition)
    };
    let folder = change("", &map("count = 1"), &map("for_each = toset([\"${var.env}-shop\"])"));
    let fix = fix(&mut Judge::start(), &folder, "flaky");
    assert!(rejections(&fix).contains("the real key of kubernetes_config_map_v1.a is not known"), "{fix:#?}");
    assert!(fix.offer.is_none_or(|offer| !offer.text.contains("dev-shop")));
}

#[test]
#[ignore = "slow: a change and its candidates"]
fn slow_a_renamed_module_is_moved_whole() {
    let call = |name: &str| format!("module \"{name}\" {{\nsource = \"../app\"\n}}\n");
    let folder = change("", &call("old"), &call("new"));
    folder.write("app/main.tf", config_map("a", "a", "1") + &config_map("b", "b", "1"));
    let patch = offers(&fix(&mut Judge::start(), &folder, "flaky"), &["+  from = module.old\n+  to   = module.new\n"]);
    assert_eq!(patch.matches("moved {").count(), 1, "{patch}");
}

#[test]
#[ignore = "slow: a change and its candidates, in two environments"]
fn slow_a_patch_that_suits_one_environment_is_not_offered() {
    let maps = |keys: &str| {
        let block = named("config_map_v1.each", "${each.value}", &format!("for_each = {keys}"));
        format!("variable \"names\" {{\ntype = list(string)\n}}\n{block}")
    };
    let folder = change("", &maps("toset(var.names)"), &maps("{ for name in var.names : \"map-${name}\" => name }"));
    for side in ["before", "after"] {
        folder.write(&format!("{side}/dev.tfvars"), "names = [\"a\"]");
        folder.write(&format!("{side}/prod.tfvars"), "names = [\"b\"]");
    }
    let fix = fix(&mut Judge::start(), &folder, "flaky");
    assert!(fix.offer.is_none() && rejections(&fix).contains(".tfvars, still flaky"), "{fix:#?}");
}

#[test]
#[ignore = "slow: two reviews, and their candidates in two roots"]
fn slow_a_patch_of_a_shared_module_is_proven_in_every_root_that_uses_it() {
    let map = resource("config_map_v1.a", "name = \"a\"\nnamespace = \"shop\"", "");
    let module = "variable \"name\" {}\n".to_owned() + &map + &named("namespace_v1.a", "${var.name}", "");
    // In the second repository, another root's namespace is named after its map, so the edge would close a cycle.
    for (name, is_offered) in [("\"shop\"", true), ("module.app.map", false)] {
        let call = |name: &str| format!("module \"app\" {{\nsource = \"../modules/app\"\nname = {name}\n}}\n");
        let folder = Folder::new();
        let output = "output \"map\" {\nvalue = kubernetes_config_map_v1.a.metadata[0].name\n}\n";
        folder.write("modules/app/main.tf", module.clone() + output);
        folder.write("other/main.tf", call(name));
        folder.commit();
        folder.write("new/main.tf", call("\"shop\""));
        folder.run(&["review", "--against", "main"]).exits(1);
        let fix = folder.report().rows()[0]["fix"].clone();
        assert_eq!(fix["offer"]["form"] == "patch", is_offered, "{fix:#}");
        if is_offered {
            folder.git(&["apply", &format!("applyrace-report/{}", fix["offer"]["file"].as_str().unwrap())]);
            assert!(folder.read("modules/app/main.tf").contains("depends_on = [kubernetes_namespace_v1.a]"));
        } else {
            assert!(fix.to_string().contains("in other, which shares a module"), "{fix:#}");
        }
    }
}

#[test]
#[ignore = "slow: a change with the aws provider, and its candidates"]
fn slow_what_is_replaced_while_in_use_gets_a_name_that_can_differ() {
    let side = |description: &str| {
        let policy = "jsonencode({ Version = \"2012-10-17\", Statement = [{ Effect = \"Allow\", Action = \"s3:*\", Resource = \"*\" }] })";
        let body = format!("name = \"reader\"; description = \"{description}\"; policy = {policy}");
        aws("iam_policy.a", &format!("{body}; lifecycle {{; create_before_destroy = true; }}"))
            + &aws(
                "iam_role_policy_attachment.a",
                "role = \"worker\"; policy_arn = aws_iam_policy.a.arn; lifecycle {; create_before_destroy = true; }",
            )
    };
    let folder = change("", &side("old"), &side("new"));
    let ran = folder.run(&[&FOLDERS[..], &["--fix"]].concat()).exits(1);
    ran.says("Fix, which survives").says("+name_prefix = \"reader").says("gets another name");
    folder.apply_fix();
    folder.run(&FOLDERS).exits(0).says("SURVIVES");
}
