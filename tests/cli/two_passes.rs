//! The dry pass and the scope: what is raced, on what, and what a stub can vouch for.

use crate::common::{Folder, Ran};
use crate::hcl::{FOLDERS, change, config_map};

/// `change` on two texts.
pub fn race(before: &str, after: &str) -> (Folder, Ran) {
    let folder = change("", before, after);
    let ran = folder.run(if before.is_empty() { &["change", "--after", "after"] } else { &FOLDERS });
    (folder, ran)
}

fn record(label: &str, name: &str, value: &str) -> String {
    format!("resource \"dnsimple_zone_record\" \"{label}\" {{\nname = \"{name}\"\nvalue = \"{value}\"\n}}\n")
}

#[test]
fn a_change_with_no_operations_says_so_and_starts_no_server() {
    let root = config_map("a", "a", "1") + "resource \"aws_sns_topic\" \"a\" {}\n";
    let (folder, ran) = race(&root, &format!("# Only a comment is new.\n{root}"));
    let ran = ran.exits(0).says("no operations");
    assert!(!ran.to_string().contains("control plane") && !ran.to_string().contains("emulator"), "{ran}");
    assert_eq!(
        (&folder.report().rows()[0]["trials"], &folder.report().0["cluster"]["version"]),
        (&0.into(), &"".into())
    );
}

#[test]
fn an_archive_of_unchanged_files_is_the_same_in_a_commit_and_on_disk() {
    let folder = Folder::new();
    let archive = "data \"archive_file\" \"a\" {\ntype = \"zip\"\nsource_dir = \"src\"\noutput_path = \"a.zip\"\n}\n";
    folder.write("main.tf", archive.to_owned() + &record("a", "www", "${data.archive_file.a.output_sha}"));
    folder.write("src/handler.py", "pass");
    folder.commit();
    let command = ["change", "--after", ".", "--against", "main"];
    folder.run(&command).exits(0).says("no operations");
    folder.write("src/handler.py", "print()");
    folder.run(&command).exits(3).says("dnsimple_zone_record.a is updated");
}

#[test]
fn only_the_scope_is_raced_and_the_terminal_and_the_comment_name_it() {
    let side =
        |value| config_map("edited", "edited", value) + &config_map("other", "other", "1") + &record("a", "www", "1");
    let folder = Folder::new();
    folder.write("main.tf", side("1"));
    folder.commit();
    folder.write("main.tf", side("2"));
    folder
        .run(&["review", "--against", "main"])
        .exits(0)
        .says("Raced 1 of 3 resources")
        .says("kubernetes_config_map_v1.edited (real)");
    assert!(folder.read("applyrace-report/report.md").replace('\\', "").contains("kubernetes_config_map_v1.edited"));
    folder
        .run(&["change", "--after", ".", "--against", "main", "--whole-root"])
        .exits(0)
        .says("Raced 3 of 3 resources");
}

#[test]
fn a_stub_vouches_only_where_no_order_can_matter() {
    let old = record("old", "www", "1");
    let (folder, ran) = race(&old, &(old.clone() + &record("new", "mail", "1")));
    ran.exits(0).says("dnsimple_zone_record.new (stub)");
    assert_eq!(folder.report().0["cluster"]["version"], "");
    let (folder, ran) = race(&old, &record("old", "www", "2"));
    ran.exits(3).says("may be a replacement");
    assert_eq!(folder.report().rows()[0]["reason_codes"], serde_json::json!(["may-be-replacement"]));
    race(&old, &record("new", "www", "1")).1.exits(3).says("may be the same object");
}

/// A source in a bucket is never fetched, so its module is a stub.
fn stub_module(name: &str, input: &str) -> String {
    format!("module \"{name}\" {{\nsource = \"s3::bucket/{name}.zip\"\ninput = {input}\n}}\n")
}

#[test]
fn a_module_that_cannot_be_had_stops_only_a_change_to_itself() {
    // The two need each other's outputs, as real modules may.
    let modules = |input| stub_module("a", &format!("[module.b.arn, {input}]")) + &stub_module("b", "module.a.name");
    let user = |value| config_map("user", "${module.a.name}", value);
    race(&(modules(1) + &user("1")), &(modules(1) + &user("2"))).1.exits(0).says("--module");
    race(&modules(1), &modules(2)).1.exits(3).says("module.a changes");
}

#[test]
fn each_call_of_a_module_has_the_outputs_of_the_stub_in_it() {
    let calls = "module \"a\" { source = \"../inner\" }\nmodule \"b\" { source = \"../inner\" }\n";
    let folder = change("", calls, &(calls.to_owned() + &record("a", "${module.a.name}-${module.b.name}", "1")));
    folder.write("inner/main.tf", stub_module("remote", "1") + "output \"name\" { value = module.remote.name }\n");
    for engine in ["tofu", "terraform"] {
        folder
            .run(&[&FOLDERS[..], &["--engine", engine]].concat())
            .exits(0)
            .says("module.a.module.remote and module.b.module.remote");
    }
}

#[test]
fn a_submodule_that_is_not_checked_out_is_a_stub_and_a_misspelt_source_is_an_error() {
    let side = |source: &str, value| format!("module \"a\" {{ source = \"{source}\" }}\n") + &record("a", value, "1");
    for (source, code) in [("../vendor/network", 0), ("../vndor/network", 2)] {
        let folder = change("", &side(source, "www"), &(side(source, "www") + &record("b", "mail", "1")));
        std::fs::create_dir(folder.path("vendor")).unwrap();
        folder.run(&FOLDERS).exits(code);
    }
}

#[test]
fn an_unchanged_file_that_a_partial_clone_lacks_stops_nothing() {
    let folder = Folder::new();
    folder.write("main.tf", "");
    folder.write("large.zip", "large");
    folder.commit();
    let listing =
        std::process::Command::new("git").args(["rev-parse", "HEAD:large.zip"]).current_dir(folder.path("")).output();
    let id = String::from_utf8(listing.unwrap().stdout).unwrap();
    std::fs::remove_file(folder.path(&format!(".git/objects/{}/{}", &id[..2], id[2..].trim()))).unwrap();
    folder.write("main.tf", record("a", "www", "1"));
    let command = ["change", "--after", ".", "--against", "main"];

    // While the working tree has the file, the earlier side would differ by lacking it.
    folder.run(&command).exits(2).says("this clone lacks the object");
    std::fs::remove_file(folder.path("large.zip")).unwrap();
    folder.run(&command).exits(0);
}

#[test]
fn every_cause_that_stops_a_root_is_listed_at_once() {
    let (_, ran) = race("", "output \"a\" { value = var.first }\noutput \"b\" { value = local.second }\n");
    let ran = ran.exits(2).says("\"second\"");
    assert_eq!(ran.stderr.lines().filter(|line| line.starts_with("  main.tf:")).count(), 2, "{ran}");
    let before = record("a", "www", "1") + &stub_module("m", "1");
    race(&before, &(record("a", "www", "2") + &stub_module("m", "2")))
        .1
        .exits(3)
        .says("is updated")
        .says("module.m changes");
}

#[test]
fn a_version_that_cannot_be_had_gives_way_to_the_nearest() {
    let header = "terraform {\nrequired_version = \"~> 0.15.0\"\n}\n";
    let (folder, ran) = race("", &format!("{header}resource \"terraform_data\" \"a\" {{}}\n"));
    ran.exits(0).says("required_version ~> 0.15.0 cannot be had here");
    assert_eq!(folder.report().rows()[0]["caveat_codes"][0], "other-version");
}

#[test]
fn an_action_runs_only_with_allow_exec_and_its_failure_is_not_lost() {
    let folder = Folder::new();
    let mark = folder.path("mark");
    folder.write(
        "after/main.tf",
        format!(
            r#"
action "local_command" "notify" {{
  config {{
    command   = "sh"
    arguments = ["-c", "touch {}; exit 1"]
  }}
}}
resource "terraform_data" "a" {{
  lifecycle {{
    action_trigger {{
      events  = [after_create]
      actions = [action.local_command.notify]
    }}
  }}
}}
"#,
            mark.display()
        ),
    );
    let command = ["change", "--after", "after", "--engine", "terraform"];
    folder.run(&command).exits(3).says("actions are not scheduled");
    assert!(!mark.exists());
    folder.run(&[&command[..], &["--allow-exec"]].concat()).exits(1).says("FAILS");
    assert!(mark.exists());
}

#[test]
fn a_data_source_that_gets_a_count_does_not_stop_the_plan_of_the_scope() {
    let root = |count: &str, reference: &str, value: u8| {
        format!("data \"cloudinit_config\" \"a\" {{\n{count}\npart {{ content = \"a\" }}\n}}\n")
            + &format!("resource \"terraform_data\" \"a\" {{ input = [{reference}, {value}] }}\n")
            + "resource \"terraform_data\" \"outside\" {}\n"
    };
    let folder = change("", &root("", "data.cloudinit_config.a.id", 1), &root("count = 1", "0", 2));
    folder.run(&FOLDERS).exits(0).says("SURVIVES").says("Raced 1 of 2 resources");
}
