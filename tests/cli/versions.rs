//! Other versions of Kubernetes, the tools and the providers.

use applyrace_k3s::Release;
use applyrace_model::Tool;
use applyrace_programs::Programs;
use applyrace_terraform::sandbox::{self, Inputs, Sandbox};

use crate::common::Folder;
use crate::hcl::{FOLDERS, change, config_map};

fn locked(provider: &str, version: &str) -> String {
    format!(
        "provider \"registry.terraform.io/hashicorp/{provider}\" {{\nversion = \"{version}\"\nhashes = [\"h1:other\"]\n}}\n"
    )
}

#[tokio::test]
async fn a_lock_file_or_a_constraint_picks_the_provider() {
    let folder = Folder::new();
    folder.write(
        "main.tf",
        "terraform {\nrequired_providers {\ntime = { version = \"~> 0.9.0\" }\n}\n}\nprovider \"null\" {}",
    );
    folder.write(".terraform.lock.hcl", locked("null", "3.2.1"));
    let root = [applyrace_terraform::source::Folder::Dir(folder.path(""))];
    let (_sandbox, copies) =
        Sandbox::prepare(Tool::Tofu, &Programs::new(), None, &root, &Inputs::default()).await.unwrap();
    let files: Vec<_> =
        copies[0].providers().unwrap().into_iter().map(|it| it.executable.unwrap().canonicalize().unwrap()).collect();
    assert!(format!("{files:?}").contains("null-3.2.1-") && format!("{files:?}").contains("time-0.9.2-"), "{files:?}");

    let empty = Programs::new().with_cache_dir(folder.path("cache")).offline();
    let programs = empty.with_program(
        sandbox::program_of(Tool::Tofu),
        Programs::new().path(sandbox::program_of(Tool::Tofu)).await.unwrap(),
    );
    // With no version at hand, the usual one is asked for.
    let error = Sandbox::prepare(Tool::Tofu, &programs, None, &root, &Inputs::default()).await.unwrap_err();
    assert!(error.to_string().contains("applyrace fetch terraform-provider-null@"), "{error}");
}

#[test]
fn the_oldest_kubernetes_is_named_in_the_report_and_in_the_replay_command() {
    let folder = Folder::new();
    let run = ["run", "aws-auth-migration", "--strategy", "parallel", "--kubernetes"];
    folder.run(&[&run[..], &["1.30"]].concat()).exits(0).says(".json --kubernetes 1.30");
    assert_eq!(folder.report().0["cluster"]["version"], "v1.30.3");
    folder.run(&[&run[..], &["1.29"]].concat()).exits(2).says("1.30, 1.31");

    let newest = folder.run(&["fetch", "kube-apiserver"]).exits(0).stdout;
    let bin_dir = newest.rsplit_once('/').unwrap().0;
    folder.run(&[&run[..], &["1.30", "--bin-dir", bin_dir]].concat()).exits(2).says("the API server is v1.34.3");
}

#[test]
#[ignore = "slow: the library twice, and three more API servers"]
fn slow_the_library_has_its_verdicts_on_the_oldest_kubernetes_and_with_helm_4() {
    let folder = Folder::new();
    folder.run(&["run", "--kubernetes", "1.30", "--seed", "1"]).exits(0);
    folder.run(&["run", "overlapping-helm-upgrades", "--use", "helm@4", "--seed", "1"]).exits(0).says("--use helm@4.");
    for release in Release::ALL {
        folder
            .run(&["run", "aws-auth-migration", "--strategy", "moved", "--kubernetes", &release.to_string()])
            .exits(0);
        assert!(release.has(folder.report().0["cluster"]["version"].as_str().unwrap()));
    }
}

#[test]
#[ignore = "slow: fetches older tools and providers"]
fn slow_a_race_is_found_with_the_oldest_tools_and_across_an_upgrade_of_the_provider() {
    for (engine, required, provider) in [("terraform", "~> 1.5.0", "2.23.0"), ("tofu", "< 1.10", "1.13.3")] {
        let side =
            |label| format!("terraform {{ required_version = \"{required}\" }}\n{}", config_map(label, "a", "1"));
        let folder = change("", &side("old").replace("_v1", ""), &side("new").replace("_v1", ""));
        folder.write("before/.terraform.lock.hcl", locked("kubernetes", provider));
        folder.write("after/.terraform.lock.hcl", locked("kubernetes", "2.30.0"));
        folder.run(&[&FOLDERS[..], &["--engine", engine]].concat()).exits(1).says("FLAKY");
        folder.run(&["replay", "applyrace-report"]).exits(0);
    }
}

#[tokio::test]
#[ignore = "slow: fetches an older tool"]
async fn slow_offline_the_tool_is_one_that_the_cache_has() {
    let (folder, older) = (Folder::new(), "terraform@1.7.5".parse().unwrap());
    folder.write("root/main.tf", "");
    let programs = Programs::new().with_cache_dir(folder.path("cache"));
    let cached = programs.path_of(older).await.unwrap();
    let root = [applyrace_terraform::source::Folder::Dir(folder.path("root"))];
    let (_sandbox, copies) =
        Sandbox::prepare(Tool::Terraform, &programs.offline(), None, &root, &Inputs::default()).await.unwrap();
    assert_eq!(copies[0].command().as_std().get_program(), cached);
}
