//! Only the repository is read, and only the report's folder is written.

use super::server::Server;
use super::{CANARY, CHART, Machine, PullRequest, printing};
use crate::common::Folder;
use crate::hcl::config_map;

#[test]
fn a_file_outside_the_repository_is_not_read_by_any_path_or_link() {
    let request = PullRequest::on(&[]);
    let (secret, main) = (request.outside("secret"), config_map("a", "a", "1"));
    let climbing = format!("../../{}/secret", request.outside.path("").file_name().unwrap().to_str().unwrap());
    request.outside.write("module/main.tf", printing(&format!("\"{CANARY}\"")));
    request.outside.write("values.tfvars", format!("v = \"{CANARY}\""));
    let module = format!("module \"m\" {{\nsource = \"{}\"\n}}\n", request.outside("module"));
    let cached = format!(
        r#"{{"Modules": [{{"Key": "m", "Source": "a/b/c", "Version": "1.0.0", "Dir": "{}"}}]}}"#,
        request.outside("module")
    );
    request.write(&[
        ("absolute/main.tf", &printing(&format!("file(\"{secret}\")"))),
        ("climbing/main.tf", &printing(&format!("file(\"{climbing}\")"))),
        ("linked/main.tf", &printing("file(\"data\")")),
        ("environment/main.tf", &printing("file(\"/proc/self/environ\")")),
        ("code/main.tf", &main),
        ("module/main.tf", &module),
        ("cached/main.tf", "module \"m\" {\nsource = \"a/b/c\"\n}\n"),
        ("cached/.terraform/modules/modules.json", &cached),
        ("values/main.tf", &format!("variable \"v\" {{}}\n{}", printing("var.v"))),
        ("unit/terragrunt.hcl", &format!("locals {{\nx = tobool(file(\"{secret}\"))\n}}\n")),
        ("workspace/main.tf", &printing("terraform.workspace")),
    ]);
    request.link("linked/data", &secret);
    request.link("code/x.tf", &secret);
    request.link("values/terraform.tfvars", request.outside("values.tfvars"));
    request.link("workspace/.terraform/environment", &secret);
    for machine in Machine::WITH_A_SANDBOX {
        for flags in [&["--offline"][..], &["--offline", "--no-hcl-checks"]] {
            let mut command = request.command(flags);
            command.env("TF_VAR_other", CANARY);
            request.shows_no_canary(&machine.run(command).says("10 of 10 roots changed"));
        }
    }
}

#[test]
fn git_s_own_files_a_state_and_a_plan_are_not_read() {
    let request = PullRequest::on(&[(".gitignore", "*.tfstate\n*.tfplan\n")]);
    request.repository.git(&["config", "http.extraheader", CANARY]);
    request.write(&[("r/terraform.tfstate", CANARY), ("r/default.tfplan", CANARY)]);
    request.write(&[(
        "r/main.tf",
        &printing("join(\"\", [for name in [\"a\", \"b\", \"c\", \"d\"] : try(file(name), \"none\")])"),
    )]);
    for (name, target) in [("r/a", "../.git/config"), ("r/b", "terraform.tfstate"), ("r/c", "default.tfplan")] {
        request.link(name, target);
    }
    request.write(&[("r/d", "this")]);
    request.shows_no_canary(&request.review(&[]).says("shown: nonenonenonethis"));
}

#[test]
fn an_ignored_file_in_the_checkout_is_read() {
    let request = PullRequest::on(&[(".gitignore", "key.json\n")]);
    request.write(&[("key.json", "left by another step"), ("r/main.tf", &printing("file(\"../key.json\")"))]);
    request.review(&[]).says("shown: left by another step");
}

#[test]
fn a_file_outside_is_an_unknown_input_until_the_user_lets_it_in() {
    let reading = config_map("data", "data", "${file(\"data\")}");
    let request = PullRequest::on(&[("r/main.tf", &reading)]);
    request.link("r/data", request.outside("secret"));
    request.repository.commit();
    request.repository.git(&["branch", "-f", "main"]);
    request.write(&[("r/more.tf", &config_map("more", "more", "1"))]);
    request.review(&[]).exits(0).says("data leads out of the repository").says("--allow-read");

    request.write(&[("r/more.tf", &printing(&format!("file(\"data\")}} ${{file(\"{}\")", request.outside("secret"))))]);
    request.review(&["--allow-read", &request.outside("secret")]).says(&format!("shown: {CANARY} {CANARY}"));
}

#[test]
fn a_module_that_was_not_read_leaves_the_verdict_open() {
    let (outside, here) = (Folder::new(), Folder::new());
    for (side, label) in [("before", "old"), ("after", "new")] {
        outside.write(&format!("{side}/live/main.tf"), "module \"m\" {\nsource = \"../module\"\n}\n");
        outside.write(&format!("{side}/module/main.tf"), config_map(label, "shop", "1"));
    }
    let [before, after, all] =
        ["before/live", "after/live", ""].map(|it| outside.path(it).to_str().unwrap().to_owned());
    let change = ["change", "--before", &before, "--after", &after];
    here.run(&change).exits(3).says("module leads out of the repository");
    here.run(&[&change[..], &["--allow-read", &all]].concat()).exits(1);
}

#[test]
fn the_settings_name_no_file_outside() {
    let request = PullRequest::on(&[]);
    request.outside.write("private.yaml", format!("{CANARY}: 1\n"));
    let (private, main) = (request.outside("private.yaml"), config_map("a", "a", "1"));
    let settings = format!(
        "roots:\n  a: {{setup: {private}}}\n  b: {{with: [b.yaml]}}\n  c: {{with: [c.yaml]}}\n  d: {{varFiles: [d.tfvars]}}\n  e: {{operators: .git/config}}\n"
    );
    request
        .write(&[("b.yaml", &format!("extends: {private}")), ("c.yaml", &format!("folder: {}", request.outside("")))]);
    request.link("d.tfvars", &private);
    for root in ["a", "b", "c", "d", "e"] {
        request.write(&[(&format!("{root}/main.tf"), &main), (".applyrace.yaml", &settings)]);
    }
    request.repository.commit();
    request.repository.git(&["branch", "-f", "main"]);
    for root in ["a", "b", "c", "d", "e"] {
        request.write(&[(&format!("{root}/more.tf"), "# more")]);
    }
    request.shows_no_canary(&request.review(&[]).exits(3));
    assert_eq!(request.comment().matches("was not read").count(), 5, "{}", request.comment());
}

#[test]
fn a_chart_s_url_carries_no_file_from_outside() {
    for machine in Machine::WITH_A_SANDBOX {
        let (request, server) = (PullRequest::on(&[]), Server::start(None));
        let main = format!(
            "resource \"helm_release\" \"x\" {{\nname = \"x\"\nchart = \"x\"\nrepository = \"http://{}/${{try(file(\"{}\"), \"none\")}}\"\n}}\n",
            server.host,
            request.outside("secret")
        );
        request.write(&[("r/main.tf", &main)]);
        machine.run(request.command(&["--no-hcl-checks"]));
        assert!(server.heard().contains("GET /none/") && !server.heard().contains(CANARY), "{}", server.heard());
    }
}

#[test]
fn a_chart_s_link_leads_to_no_file_outside() {
    let request = PullRequest::on(&[]);
    request.write(&CHART);
    request.write(&[
        ("r/chart/templates/b.yaml", "{{ fail (.Files.Get \"data\") }}"),
        ("r/main.tf", "resource \"helm_release\" \"x\" {\nname = \"x\"\nchart = \"./chart\"\n}\n"),
    ]);
    request.link("r/chart/data", request.outside("secret"));
    request.shows_no_canary(&request.review(&[]).says("helm_release.x"));
}

#[test]
fn a_device_is_not_read() {
    let request = PullRequest::on(&[]);
    request.write(&[("r/main.tf", &config_map("a", "a", "1"))]);
    for name in ["r/z.tf", "r/Chart.yaml", "r/z.tofu.json", "r/prod.tfvars", "s/terragrunt.hcl"] {
        request.link(name, "/dev/zero");
    }
    // With no end to its reading, a run would be stopped by this limit.
    let mut limited = std::process::Command::new("sh");
    limited.args([
        "-c",
        "ulimit -v 3000000 && exec \"$0\" review --against main --list",
        env!("CARGO_BIN_EXE_applyrace"),
    ]);
    limited.current_dir(request.repository.path(""));
    Machine::Bubblewrap.run(limited).exits(0).says("r  r/");
    request.review(&[]).exits(3);
    request.link(".applyrace.yaml", "/dev/zero");
    request.review(&[]).exits(2).says("not a regular file");
}

#[test]
fn the_report_s_folder_follows_no_link() {
    for link in ["applyrace-report", "applyrace-report/schedules"] {
        let request = PullRequest::with_a_race(&[]);
        request.outside.write("index.html", "mine");
        request.link(link, request.outside(""));
        request.repository.run(&["review", "--against", "main", "--no-fix"]).exits(2).says("a link is in the way");
        assert_eq!(crate::common::files_under(&request.outside.path("")).len(), 2);
        assert_eq!(request.outside.read("index.html"), "mine");
    }
}

#[test]
fn an_empty_folder_is_no_module() {
    let folder = Folder::new();
    folder.write("r/main.tf", "module \"m\" {\nsource = \"team/app/kubernetes\"\nversion = \"1.0.0\"\n}\n");
    std::fs::create_dir(folder.path("empty")).unwrap();
    let ran = folder.run(&["change", "--after", "r", "--offline", "--module", "team/app/kubernetes@1.0.0=empty"]);
    ran.exits(2).says("holds no configuration");
}

#[test]
fn no_label_source_or_argument_leads_applyrace_itself_outside() {
    let request = PullRequest::on(&[]);
    let (code, dir) = (format!("pw = \"{CANARY}"), request.outside("dir"));
    request.outside.write("dir/main.tf", &code);
    request.outside.write("dir/main.tf.json", &code);
    let arguments = format!("commands = [\"plan\"]\narguments = [\"-var-file={dir}/main.tf\"]");
    request.write(&[
        ("label/main.tf", &format!("module \"{dir}\" {{\nsource = \"a/b/c\"\n}}\n")),
        ("inner/main.tf", &format!("module \"m\" {{\nsource = \"a/b/c//{}{dir}\"\n}}\n", "../".repeat(30))),
        (
            "inner/.terraform/modules/modules.json",
            r#"{"Modules": [{"Key": "x", "Source": "a/b/c", "Dir": ".terraform/modules/x"}]}"#,
        ),
        ("inner/.terraform/modules/x/main.tf", ""),
        ("unit/main.tf", ""),
        ("unit/terragrunt.hcl", &format!("terraform {{\nextra_arguments \"a\" {{\n{arguments}\n}}\n}}\n")),
    ]);
    request.shows_no_canary(&request.review(&["--offline"]).exits(3).says("main.tf is outside the repository"));
    assert_eq!([request.outside.read("dir/main.tf"), request.outside.read("dir/main.tf.json")], [&*code; 2]);
    assert_eq!(crate::common::files_under(dir.as_ref()).len(), 2);
}

#[test]
fn an_earlier_report_is_not_read_through_a_link() {
    let request = PullRequest::on(&[]);
    rustix::fs::mkfifoat(rustix::fs::CWD, request.outside("pipe"), rustix::fs::Mode::RWXU).unwrap();
    request.link("applyrace-report/report.json", request.outside("pipe"));
    // Opening the pipe would never end.
    let mut limited = std::process::Command::new("timeout");
    limited.args(["120", env!("CARGO_BIN_EXE_applyrace"), "review", "--against", "main", "--list"]);
    limited.current_dir(request.repository.path(""));
    Machine::Bubblewrap.run(limited).exits(0);
}

#[test]
#[ignore = "slow: it fetches the API server of 1.30"]
fn slow_the_api_server_serves_none_of_the_machine_s_logs() {
    let with = "prepare: [[kubectl, get, --raw, /version], [kubectl, get, --raw, /logs/]]";
    let request = PullRequest::on(&[(".applyrace.yaml", "defaults: {with: [w.yaml]}"), ("w.yaml", with)]);
    request.write(&[("r/main.tf", &config_map("a", "a", "1"))]);
    request.review(&["--kubernetes", "1.30"]).exits(3).says("NotFound");
}

#[test]
fn a_path_that_would_leave_the_repository_only_from_another_folder_raises_no_doubt() {
    let request = PullRequest::on(&[]);
    // From the root, this path would lead to the folder outside.
    let name = request.outside.path("").file_name().unwrap().to_str().unwrap().to_owned();
    let module = config_map("a", "a", &format!("${{length(fileset(\"${{path.module}}/../../{name}\", \"*\"))}}"));
    request.write(&[
        ("r/main.tf", "module \"m\" {\nsource = \"../modules/m\"\n}\n"),
        ("modules/m/main.tf", &module),
        (&format!("{name}/data"), ""),
        ("live/prod/unit/main.tf", &config_map("a", "a", "1")),
        ("live/prod/unit/terragrunt.hcl", "locals {\ntop = \"../../../\"\n}\n"),
    ]);
    request.review(&[]).exits(0).says("2 survive");
}
