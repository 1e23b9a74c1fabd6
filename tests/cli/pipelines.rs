//! The scripts of the GitHub Action and the Atlantis recipe. `gh` is a script that writes down what it is asked.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Folder, Ran, project_file};
use crate::hcl::config_map;
use crate::real_plans::plan_json;

const GH: &str = r#"#!/bin/sh
case "$2" in
--paginate) jq "$5" "$RUNNER_TEMP/comments.json" ;;
*) echo "$3 $4" >"$RUNNER_TEMP/posted"; cat "${6#body=@}" >>"$RUNNER_TEMP/posted" ;;
esac
"#;

fn shell(script: &str, repository: &Folder, runner: &Folder) -> Command {
    runner.write("bin/gh", GH);
    std::fs::set_permissions(runner.path("bin/gh"), PermissionsExt::from_mode(0o755)).unwrap();
    let built = Path::new(env!("CARGO_BIN_EXE_applyrace")).parent().unwrap().display();
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(repository.path("app")).env_remove("RUNNER_ENVIRONMENT");
    command.env("PATH", format!("{}:{built}:{}", runner.path("bin").display(), std::env::var("PATH").unwrap()));
    command
}

fn repository() -> Folder {
    let folder = Folder::new();
    folder.write("app/main.tf", config_map("old", "a", "1"));
    folder.commit();
    folder
}

#[test]
fn the_action_posts_one_comment_and_then_replaces_it() {
    let (repository, runner) = (repository(), Folder::new());
    let act = |against: &str, comments: Value| {
        runner.write("comments.json", comments.to_string());
        for name in ["posted", "output"].iter() {
            runner.write(name, "");
        }
        let mut command = shell("\"$0/review.sh\" && \"$0/comment.sh\"", &repository, &runner);
        command.arg(project_file("action")).envs([
            ("AGAINST", against),
            ("ARGUMENTS", "--no-fix\n--seed 1"),
            ("NUMBER", "7"),
        ]);
        command.envs(
            [("RUNNER_TEMP", ""), ("GITHUB_OUTPUT", "output"), ("GITHUB_STEP_SUMMARY", "summary")]
                .map(|(name, file)| (name, runner.path(file))),
        );
        Ran::from(command.env("GITHUB_REPOSITORY", "a/b").output().unwrap()).exits(0);
        runner.read("output") + &runner.read("posted")
    };
    assert_eq!(act("main", json!([])), "status=0\n");

    repository.write("app/main.tf", config_map("new", "a", "1"));
    let comment = |id: u8, kind: &str| json!({"id": id, "user": {"type": kind}, "body": runner.read("applyrace-report/report.md")});
    let (own, forged) = (comment(1, "Bot"), comment(2, "User"));
    let posted = act("main", json!([forged]));
    assert!(
        posted.starts_with("status=1\nPOST repos/a/b/issues/7/comments\n") && posted.contains("app: flaky"),
        "{posted}"
    );
    assert!(runner.read("summary").contains("app: flaky"));
    let posted = act("nothing", json!([own, forged]));
    assert!(
        posted.starts_with("status=2\nPATCH repos/a/b/issues/comments/1\n") && posted.contains("could not run"),
        "{posted}"
    );
}

#[test]
fn an_inconclusive_root_fails_the_action_unless_it_is_to_be_a_warning() {
    let (repository, runner) = (repository(), Folder::new());
    repository.write("app/main.tf", "resource {");
    let act = |setting: &str| {
        runner.write("output", "");
        let mut command = shell("\"$0\"", &repository, &runner);
        command.arg(project_file("action/review.sh")).envs([
            ("AGAINST", "main"),
            ("ARGUMENTS", ""),
            ("INCONCLUSIVE", setting),
        ]);
        let files = [("RUNNER_TEMP", ""), ("GITHUB_OUTPUT", "output"), ("GITHUB_STEP_SUMMARY", "summary")];
        Ran::from(command.envs(files.map(|(name, file)| (name, runner.path(file)))).output().unwrap())
    };
    act("error").exits(0);
    assert_eq!(runner.read("output"), "status=3\n");
    act("warning").exits(0).says("::warning::");
    assert_eq!(runner.read("output"), "status=0\n");
    act("warn").exits(2).says("must be 'error' or 'warning'");
}

#[test]
fn the_action_compares_with_the_first_parent_of_the_merge_commit() {
    let (repository, runner) = (repository(), Folder::new());
    repository.git(&["branch", "stale"]);
    repository.git(&["checkout", "-qb", "change"]);
    repository.write("ours/main.tf", "");
    repository.commit();
    repository.git(&["checkout", "-q", "main"]);
    repository.write("theirs/main.tf", "");
    repository.commit();
    repository.git(&["merge", "-q", "--no-ff", "-m", "merge", "change"]);
    let list = || {
        let mut command = shell("\"$0\"", &repository, &runner);
        command.arg(project_file("action/review.sh")).envs([("AGAINST", ""), ("ARGUMENTS", "--list")]);
        command
            .env("PULL_REQUEST_BASE", "stale")
            .env("PULL_REQUEST_HEAD", repository.read(".git/refs/heads/change").trim());
        command.env("RUNNER_TEMP", runner.path("")).env("GITHUB_OUTPUT", runner.path("output"));
        Ran::from(command.output().unwrap()).exits(0).says("ours  ours/main.tf").stdout
    };
    assert!(!list().contains("theirs"));
    // A workflow may check the branch itself out, whose first parent is no base.
    repository.git(&["checkout", "-q", "change"]);
    repository.commit();
    assert!(!list().contains("theirs"));
}

#[test]
fn the_atlantis_step_takes_away_only_the_plan_of_a_project_that_can_go_wrong() {
    let recipe: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(project_file("deploy/atlantis.yaml")).unwrap()).unwrap();
    let step = recipe["workflows"]["applyrace"]["plan"]["steps"][2]["run"].as_str().unwrap();
    let (repository, runner) = (repository(), Folder::new());
    repository.write("app/variables.tf", "variable \"name\" {\ndefault = \"other\"\n}\n");
    repository.write("app/env/default.tfvars", "name = \"a\"\n");
    repository.commit();
    repository.git(&["update-ref", "refs/remotes/origin/main", "main"]);
    let plan = |operations| repository.write("app/default.tfplan", plan_json(json!({"name": "a"}), operations, &[]));
    plan(&[]);
    repository.write("other/main.tf", "resource \"acme_project\" \"a\" {}");
    let run = || {
        let mut command = shell(step, &repository, &runner);
        command.envs([("BASE_BRANCH_NAME", "main"), ("PLANFILE", "default.tfplan"), ("WORKSPACE", "default")]);
        Ran::from(command.env("ATLANTIS_TERRAFORM_DISTRIBUTION", "terraform").output().unwrap())
    };
    run().exits(0).says("The plan has no operations");
    repository.write("app/default.tfplan", "{\"encrypted_data\": \"\"}");
    run().exits(0).says("but not a plan").says("No root has changed");
    plan(&[]);
    repository.write("app/main.tf", "resource {");
    run().exits(0).says("could not be judged");
    assert!(repository.path("app/default.tfplan").exists());
    // The two collide only with the workspace's variables.
    repository.write("app/main.tf", config_map("new", "${var.name}", "1"));
    plan(&[("delete", "kubernetes_config_map_v1.old"), ("create", "kubernetes_config_map_v1.new")]);
    run().exits(1).says("with terraform and the values of the real plan").says("+moved {");
    assert!(!repository.path("app/default.tfplan").exists());
}
