//! Terragrunt units, through the real Terragrunt.

use std::io::ErrorKind;
use std::net::TcpListener;

use applyrace_model::Tool;
use applyrace_programs::Programs;
use applyrace_terraform::sandbox::{Inputs, Sandbox};

use crate::common::{Folder, files_under};
use crate::hcl::resource;

const SOURCE: &str = "terraform {\n  source = \"../module\"\n}\n";

fn module() -> String {
    let map = resource("config_map_v1.a", "name = var.name", "for_each = toset([var.key])\ndata = { a = var.output }");
    format!("variable \"name\" {{}}\nvariable \"key\" {{}}\nvariable \"output\" {{}}\n{map}")
}

#[test]
fn a_unit_s_race_is_found_and_fixed_with_no_state_or_account_reached() {
    let (folder, decoy) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}", decoy.local_addr().unwrap());
    folder.write("modules/app/main.tf", module());
    folder.write("modules/app/moved.tf", "locals { kept = 1 }");
    folder.write("modules/app/outputs.tf", "output \"kept\" { value = local.kept }");
    folder.write(
        "live/root.hcl",
        format!(
            r#"
        locals {{ env = "${{read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.name}}-map" }}
        remote_state {{
          backend = "s3"
          config  = {{ bucket = run_cmd("false"), key = "a", region = "eu-west-1", endpoint = "{url}" }}
        }}
        generate "provider" {{
          path      = "provider.tf"
          if_exists = "overwrite"
          contents  = "provider \"kubernetes\" {{ host = \"{url}\" }}"
        }}
        inputs = {{ name = local.env }}
    "#
        ),
    );
    folder.write("live/prod/env.hcl", "locals { name = \"prod\" }");
    folder.write("live/prod/db/terragrunt.hcl", "locals { a = run_cmd(\"false\") }");
    folder.write("live/prod/key.tfvars", "key = \"old\"");
    folder.write(
        "live/prod/app/terragrunt.hcl",
        r#"
        include "root" { path = find_in_parent_folders("root.hcl") }
        terraform {
          source = "${get_repo_root()}/modules//app"
          extra_arguments "values" {
            commands           = get_terraform_commands_that_need_vars()
            required_var_files = ["${get_terragrunt_dir()}/../key.tfvars"]
          }
        }
        dependency "db" {
          config_path                             = "../db"
          mock_outputs                            = { host = "db" }
          mock_outputs_allowed_terraform_commands = ["validate"]
        }
        inputs = { output = "${dependency.db.outputs.host}.${get_aws_account_id()}" }
    "#,
    );
    folder.commit();
    folder.write("live/prod/key.tfvars", "key = \"new\"");
    let files = files_under(&folder.path("live"));

    folder.run(&["review", "--against", "main"]).exits(1).says("configmap default/prod-map").says("mock_outputs");
    assert_eq!(files_under(&folder.path("live")), files);
    let offer = &folder.report().row("live/prod/app", "apply")["fix"]["offer"].clone();
    let added = offer["text"].as_str().unwrap().lines().skip(3).map(|line| format!("{}\n", &line[1..]));
    assert!(offer["text"].as_str().unwrap().contains("+++ b/live/prod/app/moved-in-unit.tf"), "{offer}");
    folder.write("live/prod/app/moved-in-unit.tf", added.collect::<String>());
    folder.run(&["change", "--after", "live/prod/app", "--against", "main"]).exits(0).says("SURVIVES");

    decoy.set_nonblocking(true).unwrap();
    assert_eq!(decoy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn an_unknown_output_may_go_to_a_variable_that_is_no_string_with_either_tool() {
    let folder = Folder::new();
    let module = module().replace("variable \"output\" {}", "variable \"output\" { type = map(string) }");
    folder.write("module/main.tf", module.replace("{ a = var.output }", "var.output"));
    folder.write("db/terragrunt.hcl", "");
    let unit = |key: &str| {
        let inputs = format!("inputs = {{ name = \"map\", key = \"{key}\", output = dependency.db.outputs.hosts }}");
        format!("{SOURCE}dependency \"db\" {{ config_path = \"../db\" }}\n{inputs}\n")
    };
    folder.write("app/terragrunt.hcl", unit("old"));
    folder.commit();
    folder.write("app/terragrunt.hcl", unit("new"));
    for tool in ["tofu", "terraform"] {
        let ran = folder.run(&["review", "--against", "main", "--no-fix", "--engine", tool]);
        ran.exits(1).says("configmap default/map");
    }
}

async fn prepare(folder: &Folder, inputs: &Inputs) -> Result<Sandbox, String> {
    let unit = [applyrace_terraform::source::Folder::Dir(folder.path("unit"))];
    let programs = Programs::new().allowing_read(folder.path("").canonicalize().unwrap());
    let prepared = Sandbox::prepare(Tool::Tofu, &programs, None, &unit, inputs).await;
    prepared.map(|(sandbox, _)| sandbox).map_err(|error| error.to_string())
}

#[tokio::test]
async fn nothing_runs_or_is_written_unless_it_is_allowed() {
    let outside = Folder::new();
    let mark = outside.path("mark").display().to_string();
    let command = format!("locals {{ a = run_cmd(\"touch\", \"{mark}\") }}\n");
    let hook = |when| {
        format!(
            "terraform {{\nbefore_hook \"a\" {{\ncommands = [\"{when}\"]\nexecute = [\"touch\", \"{mark}\"]\n}}\n}}\n"
        )
    };
    outside.write("other.hcl", &command);
    let (other, read) =
        (outside.path("other.hcl"), |path: &str| format!("locals {{ b = read_terragrunt_config({path}) }}"));
    let unit_with = |text: &str| {
        let folder = Folder::new();
        folder.write("module/main.tf", "");
        folder.write("hook.hcl", hook("plan"));
        for file in ["command.hcl", "command.txt", "unit/a.hcl"].iter() {
            folder.write(file, &command);
        }
        folder.write("unit/terragrunt.hcl", format!("{SOURCE}{text}"));
        folder
    };
    for (text, words) in [
        (read("\"../command.txt\""), "only .hcl files"),
        (read(&format!("{other:?}")), "only .hcl files"),
        (format!("include \"a\" {{ path = {other:?} }}"), "only .hcl files"),
        (format!("generate \"a\" {{\npath = {mark:?}\nif_exists = \"skip\"\ncontents = \"\"\n}}"), "outside the unit"),
    ] {
        let error = prepare(&unit_with(&text), &Inputs::default()).await.unwrap_err();
        assert!(error.contains(words) && !outside.path("mark").exists(), "{text}: {error}");
    }

    for (text, words) in [
        (command.clone(), "run_cmd()"),
        ("include { path = \"../hook.hcl\" }".into(), "hook a"),
        (read("\"../command.hcl\""), "run_cmd()"),
        (read("\"${lower(\"A\")}.${\"hcl\"}\""), "run_cmd()"),
        ("inputs = { a = get_aws_caller_identity_arn() }".into(), "is a placeholder"),
        ("inputs = { a = sops_decrypt_file(\"a.hcl\") }".into(), "sops_decrypt_file()"),
    ] {
        let caveats = format!("{:?}", prepare(&unit_with(&text), &Inputs::default()).await.unwrap().caveats());
        assert!(caveats.contains(words) && !outside.path("mark").exists(), "{text}: {caveats}");
    }
    let allowed = Inputs { allow_exec: true, ..Inputs::default() };
    assert!(
        prepare(&unit_with(&command), &allowed).await.unwrap().doubts().is_empty() && outside.path("mark").exists()
    );
    let folder = unit_with("include { path = \"../hook.hcl\" }");
    folder.write("hook.hcl", hook("apply"));
    assert!(prepare(&folder, &allowed).await.unwrap().doubts()[0].to_string().contains("hook a"));
}

#[tokio::test]
async fn a_source_may_be_supplied_or_be_the_unit_itself() {
    let folder = Folder::new();
    folder.write("copy/modules/a/main.tf", "resource \"terraform_data\" \"a\" {}");
    folder.write("unit/terragrunt.hcl", "terraform { source = \"tfr:///team/app/aws//modules/a?version=1.2.0\" }");
    let modules = vec![format!("team/app/aws@1.2.0={}", folder.path("copy").display()).parse().unwrap()];
    assert!(
        prepare(&folder, &Inputs { modules, ..Inputs::default() }).await.unwrap().types().contains("terraform_data")
    );
    folder.run(&["change", "--after", "unit", "--offline"]).exits(2).says("--module");

    folder.write("unit/terragrunt.hcl", "");
    folder.write("unit/main.tf", "module \"a\" { source = \"../copy/modules/a\" }");
    assert!(prepare(&folder, &Inputs::default()).await.unwrap().types().contains("terraform_data"));
}

#[tokio::test]
async fn a_file_that_no_string_names_is_there_or_else_the_verdict_is_in_doubt() {
    let (folder, inputs) = (Folder::new(), Inputs::default());
    folder.write("modules/a/main.tf", "");
    folder.write("resource.txt", "resource \"terraform_data\" \"a\" {}");
    folder.write("unit/terragrunt.hcl", r#"
        terraform { source = "${find_in_parent_folders("modules")}//a" }
        generate "all" {
          path      = "all.tf"
          if_exists = "overwrite"
          contents  = join("", [for name in fileset(get_repo_root(), "*.txt") : file(format("%s/%s", get_repo_root(), name))])
        }
    "#);
    folder.commit();
    let sandbox = prepare(&folder, &inputs).await.unwrap();
    assert!(sandbox.types().contains("terraform_data") && sandbox.doubts().is_empty());

    std::fs::File::create(folder.path("large")).unwrap().set_len(100 << 20).unwrap();
    assert!(
        prepare(&folder, &inputs).await.unwrap().doubts()[0].to_string().contains("terragrunt.hcl:6 looks for files")
    );

    let only_for_apply = |argument| {
        format!(
            "terraform {{\nsource = \"../modules/a\"\nextra_arguments \"a\" {{\ncommands = [\"apply\"]\narguments = [\"{argument}\"]\n}}\n}}"
        )
    };
    for (argument, doubts) in [("-auto-approve", 0), ("-var=a=1", 1)] {
        folder.write("unit/terragrunt.hcl", only_for_apply(argument));
        assert_eq!(prepare(&folder, &inputs).await.unwrap().doubts().len(), doubts, "{argument}");
    }
}
