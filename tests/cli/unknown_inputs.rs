//! Values that the repository does not hold, and the rules that keep a placeholder from deciding a verdict.

use crate::common::Folder;
use crate::hcl::{FOLDERS, change, config_map, named};
use crate::two_passes::race;

const NAMES: &str = "variable \"blue\" {}\nvariable \"green\" {}\n";

#[test]
fn an_edited_block_that_a_placeholder_switches_off_is_inconclusive() {
    let side = |label| {
        let switch = "count = length(regexall(\"^prod-\", var.blue))";
        NAMES.to_owned() + &named(&format!("config_map_v1.{label}"), "a", switch)
    };
    race(&side("old"), &side("new")).1.exits(3).says("has no instance here, which depends on var.blue");
}

#[test]
fn a_placeholder_that_is_only_in_the_elements_of_an_empty_collection_hides_nothing() {
    let side = |for_each: &str| NAMES.to_owned() + &named("config_map_v1.a", "a", &format!("for_each = {for_each}"));
    let entries = "merge({ for k, v in { own = { arn = var.blue, all = { a = 1 } } } : k => v if false }, {})";
    race(NAMES, &side(entries)).1.exits(0);
    race(
        NAMES,
        &side(&format!(
            "{{ for v in flatten([for it in {entries} : [for k, v in it.all : {{ k = k }}]]) : v.k => v }}"
        )),
    )
    .1
    .exits(0);
    for deciding in [
        "{ for k, v in { own = var.blue } : k => v if startswith(v, \"prod-\") }",
        "merge([for it in [1] : { for k in regexall(\"^prod-\", var.blue) : k => k }]...)",
        "{ for v in flatten([for it in [{ all = regexall(\"^prod-\", var.blue) }] : [for k in it.all : { k = k }]]) : v.k => v }",
    ] {
        race(NAMES, &side(deciding)).1.exits(3).says("has no instance here, which depends on var.blue");
    }
}

#[test]
fn each_literal_that_a_variable_is_compared_with_is_tried() {
    let side = |label| {
        NAMES.to_owned() + &named(&format!("config_map_v1.{label}"), "a", "count = var.blue == \"prod\" ? 1 : 0")
    };
    race(&side("old"), &side("new")).1.exits(1).says("var.blue = \"prod\"");
}

#[test]
fn a_placeholder_neither_tells_two_objects_apart_nor_causes_a_replacement() {
    let side = |label, variable| NAMES.to_owned() + &config_map(label, &format!("${{var.{variable}}}"), "1");
    race(&side("old", "blue"), &side("new", "green")).1.exits(3).says("told apart only by the placeholder");
    race(&side("a", "blue"), &side("a", "green")).1.exits(3).says("may be replaced only because of");
}

#[test]
fn a_command_is_not_run_and_leaves_the_verdict_open_if_it_could_race() {
    let outside = Folder::new();
    let mark = outside.path("mark");
    let command = format!(
        "resource \"terraform_data\" \"a\" {{\nprovisioner \"local-exec\" {{ command = \"touch {}\" }}\n}}\n",
        mark.display()
    );
    let data = format!("data \"external\" \"a\" {{ program = [\"touch\", \"{}\"] }}\n", mark.display());
    let file = format!("resource \"local_file\" \"a\" {{\nfilename = \"{}\"\ncontent = \"\"\n}}\n", mark.display());
    let (all, map) = (command.clone() + &data + &file, config_map("a", "a", "${data.external.a.result.key}"));
    race(&all, &(all.clone() + &map)).1.exits(0).says("--allow-exec");
    race(&data, &(data.clone() + &command + &map)).1.exits(3).says("could race with kubernetes_config_map_v1.a");
    assert!(!mark.exists());
}

#[test]
fn a_failure_that_was_found_with_placeholders_replays_on_another_checkout() {
    let side = |label| {
        let state = "data \"terraform_remote_state\" \"base\" { backend = \"s3\" }\n";
        NAMES.to_owned()
            + state
            + &config_map(label, "${var.blue}-${data.terraform_remote_state.base.outputs.team}", "1")
    };
    let (first, second) = (Folder::new(), Folder::new());
    first.write("live/main.tf", side("old"));
    first.commit();
    first.write("live/main.tf", side("new"));
    first.commit();
    first.run(&["review", "--against", "HEAD~1", "--no-fix"]).exits(1).says("placeholders for var.blue");
    first.run(&["replay", "applyrace-report"]).exits(0).says("As saved");

    second.git(&["clone", "-q", first.path("").to_str().unwrap(), "."]);
    let schedule = format!("applyrace-report/{}", first.report().rows()[0]["counterexample"].as_str().unwrap());
    second.write("schedule.json", first.read(&schedule));
    drop(first);
    second.run(&["replay", "schedule.json"]).exits(0).says("As saved");
}

#[test]
fn a_changed_file_that_is_encrypted_is_inconclusive() {
    let root = "resource \"terraform_data\" \"a\" {}\n";
    let folder = change("", root, root);
    for (side, secret) in [("before", "YQ=="), ("after", "Yg==")] {
        folder.write(
            &format!("{side}/secrets.yaml"),
            format!("key: ENC[AES256_GCM,data:{secret},type:str]\nsops:\n  version: 3.9.0\n"),
        );
    }
    folder.run(&FOLDERS).exits(3).says("secrets.yaml has changed, and is encrypted");
}

/// A repository whose unit `live` has this text, and whose module is about to change from `before` to `after`.
fn unit(text: &str, before: &str, after: &str) -> Folder {
    let folder = Folder::new();
    folder.write("live/terragrunt.hcl", format!("terraform {{\nsource = \"../module\"\n{text}"));
    folder.write("live/values/prod.json", "{\"blue\": \"a\"}");
    folder.write("module/main.tf", before);
    folder.commit();
    folder.write("module/main.tf", after);
    folder
}

const UNIT: [&str; 5] = ["change", "--after", "live", "--against", "main"];

#[test]
fn what_a_unit_decodes_from_a_command_gets_placeholders() {
    let text = r#"}
locals { facts = jsondecode(run_cmd("false")) }
generate "providers" {
  path      = "providers.tf"
  if_exists = "overwrite"
  contents  = local.facts.providers
}
inputs = { blue = local.facts.team.name, green = null }
"#;
    let side = |label| {
        NAMES.to_owned() + &named(&format!("config_map_v1.{label}"), "${var.blue}", "provider = kubernetes.east")
    };
    unit(text, &side("old"), &side("new")).run(&UNIT).exits(1).says("FLAKY").says("run_cmd()");
}

#[test]
fn a_changed_file_that_a_unit_picks_by_its_environment_is_inconclusive() {
    let text = "}\nlocals { values = jsondecode(file(\"values/${get_env(\"STAGE\")}.json\")) }\ninputs = { blue = local.values.blue }\n";
    let module = NAMES.to_owned() + &config_map("a", "${var.blue}", "1");
    let folder = unit(text, &module, &module);
    folder.run(&UNIT).exits(0);
    folder.write("live/values/prod.json", "{\"blue\": \"b\"}");
    folder.run(&UNIT).exits(3).says("values/prod.json has changed");
}

#[test]
fn a_unit_s_workspace_is_kept_and_its_other_settings_are_named() {
    let text = r#"extra_arguments "settings" {
  commands = ["plan", "apply"]
  env_vars = { TF_WORKSPACE = "prod", TF_CLI_ARGS_plan = "-var=blue=shop" }
}
}
"#;
    let side = |label| NAMES.to_owned() + &config_map(label, "${terraform.workspace}-${var.blue}", "1");
    unit(text, &side("old"), &side("new"))
        .run(&UNIT)
        .exits(1)
        .says("configmap default/prod-")
        .says("left out: Terragrunt's TF_CLI_ARGS_plan");
}

#[test]
fn terraform_gets_the_variables_that_a_module_s_source_uses() {
    let folder = Folder::new();
    let root = "variable \"version_name\" {\ntype = string\nconst = true\n}\nmodule \"a\" { source = \"./${var.version_name}\" }\n";
    folder.write("after/main.tf", root);
    folder.write("after/second/main.tf", "resource \"terraform_data\" \"of_second\" {}\n");
    folder.write("values.tfvars", "version_name = \"second\"\n");
    folder
        .run(&["change", "--after", "after", "--engine", "terraform", "--var-file", "values.tfvars"])
        .exits(0)
        .says("of_second");
}

#[test]
fn the_selected_workspace_is_the_one_that_is_raced_and_a_check_block_reads_nothing() {
    let check = "check \"up\" {\ndata \"http\" \"site\" { url = \"http://site.invalid\" }\nassert {\ncondition = data.http.site.status_code == 200\nerror_message = \"down\"\n}\n}\n";
    let side = |label| config_map(label, "${terraform.workspace}", "1") + check;
    let folder = change("", &side("old"), &side("new"));
    let ran = crate::common::Ran::from(folder.command(&FOLDERS).env("TF_WORKSPACE", "live").output().unwrap());
    ran.exits(1).says("configmap default/live");
}

#[test]
fn an_expression_that_fails_in_several_instances_gets_one_placeholder() {
    let keys = "resource \"mail_domain\" \"a\" {}\nresource \"dns_record\" \"key\" {\ncount = 6\nname = mail_domain.a.keys[count.index]\n}\n";
    let reader = "resource \"terraform_data\" \"a\" { input = upper(dns_record.key[5].name) }\n";
    race(keys, &format!("{keys}{reader}")).1.exits(0).says("dns_record.key.name");
}

#[test]
fn a_placeholder_that_a_module_s_variable_refuses_is_replaced() {
    let root = r#"
data "terraform_remote_state" "base" { backend = "s3" }
locals {
  keys = data.terraform_remote_state.base.outputs.keys
  nested = local.keys.teams.shop
}
module "alerts" {
  source = "./alerts"
  keys   = local.keys
}
"#;
    let folder = change("", root, &format!("{root}resource \"terraform_data\" \"a\" {{}}\n"));
    for side in ["before", "after"] {
        let module = "variable \"keys\" { type = map(any) }\noutput \"key\" { value = upper(var.keys.pager) }\n";
        folder.write(&format!("{side}/alerts/main.tf"), module);
    }
    folder.run(&FOLDERS).exits(0).says("terraform_data.a");
}

#[test]
fn a_small_root_is_planned_in_each_of_many_environments() {
    let side = |input| {
        format!("variable \"team\" {{}}\nresource \"terraform_data\" \"a\" {{ input = \"${{var.team}}-{input}\" }}\n")
    };
    let folder = change("", &side(1), &side(2));
    for (side, team) in ["before", "after"].into_iter().flat_map(|side| (0..14).map(move |team| (side, team))) {
        folder.write(&format!("{side}/teams/{team}.tfvars"), format!("team = \"t{team}\"\n"));
    }
    folder.run(&FOLDERS).exits(0);
}

#[test]
fn a_file_that_is_not_written_leaves_the_verdict_open_only_if_something_may_open_it() {
    let file = "resource \"local_file\" \"a\" {\nfilename = \"${path.module}/out/report.json\"\ncontent = \"\"\n}\n";
    let beside = |body: &str| race("", &format!("{file}resource \"acme_upload\" \"a\" {{\n{body}\n}}\n")).1;
    beside("source = \"other.json\"").exits(0).says("which nothing can race with");
    for user in [
        "folder = path.module",
        "text = try(file(\"out/${lower(\"A\")}\"), \"\")",
        "source = \"./out/report.json\"",
        "folder = \"out/\"",
        "text = try(file(\"out/report.json\"), \"\")",
    ] {
        beside(user).exits(3).says("the command of local_file.a was not run");
    }
    let with_provider = |setting: &str| {
        race("", &format!("{file}provider \"acme\" {{\n{setting}\n}}\nresource \"acme_upload\" \"a\" {{}}\n")).1
    };
    with_provider("key_file = \"other.json\"").exits(0);
    for setting in ["key_file = \"out/report.json\"", "login {\ntoken = try(file(\"out/report.json\"), \"\")\n}"] {
        with_provider(setting).exits(3).says("the command of local_file.a was not run");
    }
}

#[test]
fn a_wrong_depends_on_is_reported_as_it_is_written() {
    let resource =
        "resource \"acme_project\" \"a\" {\nname = var.blue\ndepends_on = [acme_project.b, acme_team.gone]\n}\n";
    let needed = "resource \"acme_project\" \"b\" { name = \"b\" }\n";
    race(NAMES, &format!("{NAMES}{needed}{resource}")).1.exits(3).says("Reference to undeclared resource");
}

#[test]
fn a_move_from_a_key_that_is_made_up_here_is_not_blamed_for_missing() {
    let map = |repetition: &str| NAMES.to_owned() + &named("config_map_v1.a", "shop", repetition);
    let moved = "moved {\nfrom = kubernetes_config_map_v1.a[\"real\"]\nto = kubernetes_config_map_v1.a[0]\n}\n";
    let after = map("count = 1") + moved;
    race(&map("for_each = toset([var.blue])"), &after).1.exits(3).says("the real key comes from var.blue");
    let moved = "moved {\nfrom = kubernetes_config_map_v1.a\nto = kubernetes_config_map_v1.a[\"real\"]\n}\n";
    race(&map(""), &(map("for_each = toset([var.blue])") + moved)).1.exits(3).says("the real key comes from var.blue");
    race(&map("for_each = toset([\"other\"])"), &after).1.exits(1);
}

#[test]
fn a_splat_of_one_look_up_has_a_value() {
    let hosts = "data \"acme_record\" \"a\" { host = \"a\" }\n";
    let user = "resource \"terraform_data\" \"a\" { input = [for ip in flatten(data.acme_record.a.*.addrs) : cidrhost(\"${ip}/32\", 0)] }\n";
    race(hosts, &format!("{hosts}{user}")).1.exits(0);
}

#[test]
fn an_old_import_that_this_tool_refuses_does_not_stop_the_plan() {
    let side = |input: &str| {
        let import = "import {\nfor_each = length(\"a\") > 0 ? [1] : []\nto = acme_project.a\nid = \"a\"\n}\n";
        format!(
            "{import}resource \"acme_project\" \"a\" {{ name = \"a\" }}\nresource \"terraform_data\" \"b\" {{ input = {input} }}\n"
        )
    };
    race(&side("1"), &side("2")).1.exits(0);
}
