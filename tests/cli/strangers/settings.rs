//! A pull request cannot excuse itself.

use super::PullRequest;
use crate::common::Folder;
use crate::hcl::config_map;

#[test]
fn a_root_that_the_change_ignores_is_judged_under_the_base_s_settings() {
    let request = PullRequest::with_a_race(&[]);
    request.write(&[(".applyrace.yml", "ignore: ['*']")]);
    request.review(&[]).exits(1).says("flaky under the base's, and not run under its own");
    assert!(request.comment().contains("edits applyrace's own settings (.applyrace.yml)"), "{}", request.comment());
    assert!(request.comment().contains("### 🟠 live/prod: flaky"), "{}", request.comment());
}

#[test]
fn of_two_verdicts_the_worse_counts() {
    let narrow = "roots: {live/prod: {target: [kubernetes_config_map_v1.extra]}}";
    let request = PullRequest::with_a_race(&[]);
    request.write(&[(".applyrace.yaml", narrow)]);
    request.review(&[]).exits(1).says("1 of 1 root changed").says("flaky under the base's, and survives under its own");

    let request = PullRequest::with_a_race(&[(".applyrace.yaml", narrow)]);
    std::fs::remove_file(request.repository.path(".applyrace.yaml")).unwrap();
    request.review(&[]).exits(1).says("survives under the base's, and flaky under its own");
}

#[test]
fn a_file_that_the_settings_name_counts_as_they_do_and_its_schedule_replays() {
    let taken = "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra, namespace: default}}";
    let request = PullRequest::on(&[
        (".applyrace.yaml", "defaults: {with: [ci/with.yaml]}"),
        ("ci/with.yaml", "extends: parent.yaml"),
        ("ci/parent.yaml", "setup: [{file: objects.yaml}]"),
        ("ci/objects.yaml", taken),
        ("r/main.tf", ""),
    ]);
    request.write(&[
        ("r/main.tf", &config_map("extra", "extra", "1")),
        ("ci/objects.yaml", &taken.replace("extra", "other")),
    ]);
    request.review(&[]).exits(1).says("(ci/objects.yaml)").says("fails under the base's, and survives under its own");
    request.repository.run(&["replay", &request.outside("out")]).exits(0);
}

#[test]
fn expect_has_no_say_in_the_exit_code() {
    let request =
        PullRequest::with_a_race(&[(".applyrace.yaml", "defaults: {with: [w.yaml]}"), ("w.yaml", "expect: flaky")]);
    request.review(&[]).exits(1);
    request.write(&[("live/prod/main.tf", &config_map("old", "shop", "2"))]);
    request.review(&[]).exits(0);
}

#[test]
fn a_root_stays_one_when_the_change_calls_it_or_links_to_it() {
    let call = "module \"m\" {\nsource = \"../live/prod\"\n}\n";
    for (file, text) in [
        ("new/main.tf", call),
        ("old/main.tf", call),
        ("new/terragrunt.hcl", "terraform {\nsource = \"../live/prod\"\n}\n"),
    ] {
        let request = PullRequest::with_a_race(&[("old/main.tf", "")]);
        request.write(&[(file, text)]);
        request.review(&["--list"]).exits(0).says("live/prod  live/prod/main.tf");
    }
    let request = PullRequest::with_a_race(&[]);
    request.link("new/main.tf", "../live/prod/main.tf");
    request.review(&["--list"]).exits(0).says("live/prod  live/prod/main.tf");
    // What was a module before stays one.
    let request = PullRequest::with_a_race(&[("old/main.tf", call)]);
    request.write(&[("old/main.tf", &format!("{call}# more\n"))]);
    assert_eq!(request.review(&["--list"]).stdout, "old  live/prod/main.tf\n");
}

#[test]
fn a_committed_module_cache_leaves_the_verdict_open() {
    let request = PullRequest::on(&[("r/main.tf", &config_map("a", "a", "1"))]);
    request.write(&[("r/.terraform/modules/modules.json", "{}")]);
    request.review(&[]).exits(3).says("take `.terraform` out of git");
}

#[test]
fn ignore_takes_the_patterns_of_a_gitignore() {
    let folder = Folder::new();
    folder.write(".applyrace.yaml", "ignore: ['live/*', '!live/prod', examples/, /top]");
    folder.commit();
    for root in ["live/dev", "live/prod", "examples", "deep/examples/a", "top", "deep/top"] {
        folder.write(&format!("{root}/main.tf"), "");
    }
    let list = || folder.run(&["review", "--against", "main", "--list"]);
    assert_eq!(list().exits(0).stdout, "deep/top   deep/top/main.tf\nlive/prod  live/prod/main.tf\n");
    folder.write(".applyrace.yaml", "ignore: ['{a']");
    list().exits(2).says("as in a .gitignore");
    folder.write(".applyrace.yml", "");
    list().exits(2).says("keep one of them");
}

#[test]
fn a_root_stays_one_when_only_its_module_has_changed() {
    let (root, call) =
        ("module \"m\" {\nsource = \"../../modules/m\"\n}\n", "module \"m\" {\nsource = \"../prod\"\n}\n");
    for is_linked in [true, false] {
        let request = PullRequest::on(&[
            ("live/prod/main.tf", root),
            ("modules/m/main.tf", ""),
            ("live/old/main.tf", "# ../prod"),
        ]);
        request.write(&[("modules/m/main.tf", "# changed")]);
        if is_linked {
            request.link("live/new/main.tf", "../prod/main.tf");
        } else {
            request.write(&[("live/old/main.tf", call)]);
        }
        request.review(&["--list"]).exits(0).says("live/prod ");
    }
}

#[test]
fn a_folder_that_becomes_a_link_costs_the_base_none_of_its_settings() {
    let settings = "roots: {live/prod: {}, live/old: {}}\nignore: [live]";
    let request = PullRequest::with_a_race(&[(".applyrace.yaml", settings), ("live/old/main.tf", "")]);
    request.write(&[(".applyrace.yaml", "ignore: [live]")]);
    request.repository.git(&["rm", "-qr", "live/old"]);
    request.link("live/old", request.outside(""));
    request.review(&[]).exits(1).says("flaky under the base's");
}

#[test]
fn a_change_cannot_have_other_files_raced_than_are_applied() {
    let old = config_map("old", "shop", "1");
    for (files, words) in [
        (&[("live/prod/main.tofu", &*old)][..], "only OpenTofu reads it"),
        (
            &[
                (
                    "live/prod/terragrunt.hcl",
                    "generate \"a\" {\npath = \"a.tf\"\nif_exists = \"skip\"\ncontents = \"\"\n}\n",
                ),
                ("live/prod/main.tf", &old),
            ],
            "as if Terragrunt applies it",
        ),
        (
            &[("live/prod/applyrace-sandbox.tf", &config_map("new", "shop", "1")), ("live/prod/main.tf", "")],
            "another name",
        ),
    ] {
        let request = PullRequest::with_a_race(&[]);
        request.write(files);
        request.review(&[]).exits(3).says(words);
    }
}

#[test]
fn an_edited_seed_keeps_its_modules_under_the_base_s_settings() {
    let seed = "module \"m\" {\nsource = \"../modules/m\"\n}\n";
    let settings = "roots: {r: {seedFrom: seed}}\nignore: [seed]";
    let request = PullRequest::on(&[
        (".applyrace.yaml", settings),
        ("seed/main.tf", seed),
        ("modules/m/main.tf", ""),
        ("r/main.tf", ""),
    ]);
    request.write(&[("seed/main.tf", &format!("{seed}# more\n")), ("r/main.tf", &config_map("a", "a", "1"))]);
    request.review(&[]).exits(0).says("survives under the base's, and survives under its own");
}

#[test]
fn with_a_variables_file_on_the_command_line_its_siblings_are_no_change() {
    let request = PullRequest::on(&[
        ("r/main.tf", "variable \"a\" {}"),
        ("r/env/dev.tfvars", "a = 1"),
        ("r/env/prod.tfvars", "a = 1"),
    ]);
    request.write(&[("r/env/prod.tfvars", "a = 2")]);
    request.review(&["--var-file", "r/env/dev.tfvars"]).exits(0).says("No root has changed");
    request.review(&["--var-file", "r/env/prod.tfvars"]).exits(0).says("1 survives");
}
