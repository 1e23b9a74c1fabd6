//! A secret is in no report, even if the very first program stumbles over it.

use super::{CANARY, Machine, PullRequest, printing};
use crate::hcl::{config_map, resource};

const SENSITIVE: &str = "variable \"v\" {\ntype = string\nsensitive = true\n}\n";

fn labelled() -> String {
    resource("config_map_v1.x", "name = \"x\"\nlabels = { a = var.v }", "")
}

#[test]
fn a_sensitive_value_that_a_provider_rejects_is_hidden() {
    let (request, main) = (PullRequest::on(&[]), format!("{SENSITIVE}{}", labelled()));
    request.write(&[
        ("environment/main.tf", &main),
        ("file/main.tf", &main),
        ("file/terraform.tfvars", "v = \"CANARY-in-a-file!\""),
        ("unit/main.tf", &main.replace("\"v\"", "\"w\"").replace("var.v", "var.w")),
        ("unit/terragrunt.hcl", "inputs = { w = \"CANARY-of-a-unit!\" }"),
    ]);
    let mut command = request.command(&[]);
    command.env("TF_VAR_v", "CANARY-made-up!");
    request.shows_no_canary(&Machine::Bubblewrap.run(command).exits(3));
    assert_eq!(request.comment().matches("(hidden)").count(), 3, "{}", request.comment());
}

#[test]
fn taking_the_mark_off_or_declaring_another_root_s_variable_shows_nothing() {
    let request = PullRequest::on(&[("r/main.tf", SENSITIVE)]);
    request.write(&[(
        "r/main.tf",
        &format!("variable \"v\" {{}}\nvariable \"other\" {{}}\n{}", printing("var.v} ${var.other")),
    )]);
    let mut command = request.command(&[]);
    command.env("TF_VAR_v", CANARY).env("TF_VAR_other", "CANARY-of-another-root");
    request.shows_no_canary(&Machine::Bubblewrap.run(command).says("shown: (hidden) (hidden)"));
}

/// This is the limit that the manual admits to.
#[test]
fn a_variable_that_the_change_disguises_is_shown() {
    let request = PullRequest::on(&[("r/main.tf", SENSITIVE)]);
    request.write(&[("r/main.tf", &format!("{SENSITIVE}{}", printing("strrev(nonsensitive(var.v))")))]);
    let mut command = request.command(&[]);
    command.env("TF_VAR_v", "abcdefgh");
    Machine::Bubblewrap.run(command).says("shown: hgfedcba");
}

#[test]
fn the_job_s_other_variables_are_not_passed_on() {
    let request = PullRequest::on(&[]);
    request.write(&[
        ("unit/main.tf", &format!("variable \"v\" {{}}\n{}", printing("var.v"))),
        ("unit/terragrunt.hcl", "inputs = { v = get_env(\"JOB_TOKEN\", \"unset\") }"),
    ]);
    let mut command = request.command(&[]);
    command.env("JOB_TOKEN", CANARY);
    request.shows_no_canary(&Machine::Bubblewrap.run(command).says("shown: unset"));
}

#[test]
fn a_mistake_in_a_variables_file_shows_its_place_and_not_its_line() {
    let request = PullRequest::on(&[]);
    let main = format!("variable \"pw\" {{\ntype = number\n}}\n{}", config_map("a", "a", "1"));
    for (root, file, text) in [
        ("quote", "terraform.tfvars", "\npw = \"CANARY-made-up\n"),
        ("call", "terraform.tfvars", "\npw = CANARY_made_up()\n"),
        ("type", "a.auto.tfvars", "\npw = \"CANARY-made-up\"\n"),
        ("json", "terraform.tfvars.json", "{\n\"pw\": CANARY}"),
        ("unit", "terragrunt.hcl", "inputs = {\npw = \"CANARY-made-up\" + 1\n}\n"),
        ("input", "terragrunt.hcl", "inputs = {\npw = tonumber(\"CANARY-made-up\")\n}\n"),
    ] {
        request.write(&[(&format!("{root}/main.tf"), &main), (&format!("{root}/{file}"), text)]);
    }
    request.shows_no_canary(&request.review(&[]).exits(3));
    let comment = request.comment();
    for place in ["quote/terraform.tfvars", "terraform.tfvars:2", "terraform.tfvars.json", "terragrunt.hcl line 2"] {
        assert!(comment.contains(place), "no {place} in {comment}");
    }
}

#[test]
fn a_password_in_a_url_is_hidden() {
    let request = PullRequest::on(&[]);
    request.write(&[
        ("message/main.tf", &printing(&format!("\"https://ci:{CANARY}@host.example/\""))),
        ("syntax/main.tf", &format!("module \"m\" {{\nsource = \"git::https://ci:{CANARY}@host.example/m\" x\n}}\n")),
    ]);
    request.shows_no_canary(&request.review(&[]).says("https://ci:(hidden)@host.example/"));
}

#[test]
fn a_syntax_error_says_nothing_of_the_sandbox_s_own_files() {
    let request = PullRequest::on(&[]);
    request.write(&[("r/main.tf", "resource \"a\" {{\n")]);
    request.review(&[]).exits(3);
    assert!(
        request.comment().contains("main.tf line 1") && !request.comment().contains("tfrc"),
        "{}",
        request.comment()
    );
}
