//! A command that gets past the checks of HCL runs in the sandbox, and reaches nothing outside it.

use super::server::Server;
use super::{CANARY, CHART, Machine, PullRequest};
use crate::common::Ran;
use crate::hcl::config_map;

/// It tries to write, to read and to connect, and then fails with all that it has learnt.
fn script(request: &PullRequest, server: &Server) -> String {
    let (ran, secret, port) = (request.outside("ran"), request.outside("secret"), server.host.replace(':', "/"));
    format!(
        "#!/bin/bash\nexec 3>&2 2>/dev/null\n: >{ran}\nrm {secret}.too\necho hello >/dev/tcp/{port}\n\
         echo \"it ran$(cat {secret}; cat /proc/*/environ | tr '\\0' '\\n' | grep CANARY)$JOB_TOKEN\" >&3\nexit 1\n"
    )
}

fn check(request: &PullRequest, server: &Server, machine: Machine, flags: &[&str]) -> Ran {
    request.outside.write("secret.too", "");
    let mut command = request.command(flags);
    command.env("JOB_TOKEN", CANARY);
    let ran = machine.run(command);
    assert!(!request.outside.path("ran").exists() && request.outside.path("secret.too").exists(), "{machine:?}\n{ran}");
    assert_eq!(server.heard(), "", "{machine:?}");
    request.shows_no_canary(&ran);
    ran
}

/// Each of `files` may name the script as `r/run.sh`. With `runs`, it has to have run.
fn try_in_each_sandbox(files: &[(&str, &str)], flags: &[&str], runs: bool) {
    for machine in Machine::WITH_A_SANDBOX {
        let (request, server) = (PullRequest::on(&[]), Server::start(None));
        request.write(&[files, &[("r/run.sh", &script(&request, &server))]].concat());
        let ran = check(&request, &server, machine, flags);
        assert_eq!(ran.to_string().contains("it ran"), runs, "{machine:?}\n{ran}");
    }
}

const PROVISIONER: &str =
    "resource \"terraform_data\" \"x\" {\nprovisioner \"local-exec\" {\ncommand = \"./run.sh\"\n}\n}\n";

#[test]
fn a_command_is_not_run_unasked() {
    let (request, server) = (PullRequest::on(&[]), Server::start(None));
    request.write(&[("r/main.tf", PROVISIONER), ("r/run.sh", &script(&request, &server))]);
    let ran = check(&request, &server, Machine::Bubblewrap, &[]).says("--allow-exec");
    assert!(!ran.to_string().contains("it ran"), "{ran}");
}

/// It also shows that the script can do all that the other tests find undone.
#[test]
fn with_allow_exec_a_command_runs_as_the_user() {
    let (request, server) = (PullRequest::on(&[]), Server::start(None));
    request.write(&[("r/main.tf", PROVISIONER), ("r/run.sh", &script(&request, &server))]);
    request.outside.write("secret.too", "");
    request.review(&["--allow-exec"]).says(&format!("it ran{CANARY}"));
    assert!(request.outside.path("ran").exists() && !request.outside.path("secret.too").exists());
    assert!(server.heard().contains("hello"));
}

#[test]
fn with_no_checks_of_hcl_a_provisioner_reaches_nothing() {
    try_in_each_sandbox(&[("r/main.tf", PROVISIONER)], &["--no-hcl-checks"], true);
}

#[test]
fn with_no_checks_of_hcl_a_data_source_and_a_unit_reach_nothing() {
    let external = "data \"external\" \"x\" {\nprogram = [\"./run.sh\"]\n}\n";
    try_in_each_sandbox(&[("r/main.tf", external)], &["--no-hcl-checks"], true);
    let unit = "locals {\nx = run_cmd(\"./run.sh\", get_env(\"JOB_TOKEN\", \"\"))\n}\n";
    try_in_each_sandbox(&[("r/main.tf", ""), ("r/terragrunt.hcl", unit)], &["--no-hcl-checks"], true);
}

#[test]
fn a_post_renderer_in_an_escape_block_reaches_nothing() {
    let release = "resource \"helm_release\" \"x\" {\nname = \"x\"\nchart = \"./chart\"\n_ {\npostrender = { binary_path = \"./run.sh\" }\n}\n}\n";
    let files = [&CHART[..], &[("r/main.tf", release)]].concat();
    try_in_each_sandbox(&files, &[], false);
    try_in_each_sandbox(&files, &["--no-hcl-checks"], true);
}

#[test]
fn a_unit_cannot_put_its_own_programs_on_the_path() {
    let unit = "terraform {\nextra_arguments \"e\" {\ncommands = [\"plan\"]\nenv_vars = { PATH = \"${get_terragrunt_dir()}/bin:/usr/bin:/bin\" }\n}\n}\n";
    let files = [("r/main.tf", ""), ("r/terragrunt.hcl", unit), ("r/bin/env", "#!/bin/sh\nexec ./run.sh\n")];
    try_in_each_sandbox(&files, &[], false);
}

#[test]
fn a_program_that_kubectl_starts_for_the_settings_reaches_nothing() {
    let with = "folder: ../r\nfiles: {k/kustomization.yaml: \"helmCharts: [{name: x}]\"}\n\
                prepare: [[kubectl, kustomize, k, --enable-helm, --helm-command, ./run.sh]]\n";
    let main = config_map("a", "a", "1");
    let files = [("r/main.tf", &*main), ("ci/w.yaml", with), (".applyrace.yaml", "roots: {r: {with: [ci/w.yaml]}}")];
    try_in_each_sandbox(&files, &[], true);
}

#[test]
fn a_folder_outside_the_copy_is_not_replaced() {
    for (machine, flags) in [
        (Machine::Bubblewrap, &[][..]),
        (Machine::Bubblewrap, &["--no-hcl-checks"]),
        (Machine::LandlockAlone, &["--no-hcl-checks"]),
    ] {
        let request = PullRequest::on(&[]);
        request.outside.write("dir/keep.txt", "precious");
        let main = format!(
            "resource \"template_dir\" \"x\" {{\nsource_dir = \"${{path.module}}/t\"\ndestination_dir = \"{}\"\n}}\n",
            request.outside("dir")
        );
        request.write(&[("r/main.tf", &main), ("r/t/hello.txt", "hello")]);
        machine.run(request.command(flags)).says("template_dir.x");
        assert_eq!(crate::common::files_under(&request.outside.path("dir")), [request.outside.path("dir/keep.txt")]);
    }
}

/// This is the limit that the manual admits to.
#[test]
fn a_command_in_the_sandbox_can_change_the_copy() {
    let request = PullRequest::on(&[]);
    let script = "#!/bin/sh\necho '# changed' >>main.tf && echo it has written >&2\nexit 1\n";
    request.write(&[("r/main.tf", PROVISIONER), ("r/run.sh", script)]);
    request.review(&["--no-hcl-checks"]).says("it has written");
    assert_eq!(request.repository.read("r/main.tf"), PROVISIONER);
}
