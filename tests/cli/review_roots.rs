//! Which roots `review` picks. None of this starts a cluster.

use std::os::unix::fs::symlink;

use crate::common::Folder;

const CALL: &str = "module \"app\" { source = \"../../modules/app\" }\n";

fn repository(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    for (name, text) in files.iter() {
        folder.write(name, text);
    }
    folder
}

#[track_caller]
fn listed(folder: &Folder) -> Vec<String> {
    let ran = folder.run(&["review", "--against", "main", "--list"]).exits(0);
    ran.stdout.lines().map(|line| line.split("  ").next().unwrap().to_owned()).collect()
}

/// Changes each file in turn, and then deletes it.
#[track_caller]
fn each_change_picks(folder: &Folder, cases: &[(&str, &[&str])]) {
    folder.commit();
    for (file, roots) in cases {
        folder.write(file, folder.read(file) + "\n# changed\n");
        assert_eq!(listed(folder), *roots, "{file}");
        if !file.ends_with("main.tf") && !file.ends_with(".hcl") {
            std::fs::remove_file(folder.path(file)).unwrap();
            assert_eq!(listed(folder), *roots, "without {file}");
        }
        folder.git(&["checkout", "-q", "."]);
    }
}

#[test]
fn a_root_is_picked_through_all_that_it_uses_and_nothing_else() {
    let folder = repository(&[
        ("README.md", ""),
        (".applyrace.yaml", "roots: {live/c: {varFiles: [values/c.tfvars]}}\nignore: [old]"),
        ("live/a/main.tf", CALL),
        ("live/a/README.md", ""),
        ("live/a/files/policy.json", "{}"),
        ("live/a/nested/main.tf", "locals { a = file(\"${path.module}/../../../common/${var.name}.txt\") }"),
        ("live/b/main.tf.json", r#"{"module": {"app": {"source": "../../modules/app"}}}"#),
        ("live/c/main.tf", "variable \"chart\" {}"),
        ("live/d/main.tf", "this cannot be parsed \"../../modules/inner\""),
        (
            "modules/app/main.tf",
            "module \"inner\" { source = \"../inner\" }\nlocals { a = \"${path.module}/../../charts/web\" }",
        ),
        ("modules/inner/main.tf", ""),
        ("modules/unused/main.tf", ""),
        ("charts/web/Chart.yaml", "dependencies:\n- repository: \"file://../library\"\n"),
        ("charts/library/values.yaml", ""),
        ("charts/other/values.yaml", ""),
        ("values/c.tfvars", "chart = \"../../charts/other\""),
        ("values/common.tfvars", ""),
        ("common/note.txt", ""),
        ("old/main.tf", ""),
    ]);
    symlink("../../values/common.tfvars", folder.path("live/b/common.auto.tfvars")).unwrap();
    each_change_picks(
        &folder,
        &[
            ("README.md", &[]),
            ("live/a/README.md", &[]),
            ("old/main.tf", &[]),
            ("modules/unused/main.tf", &[]),
            ("live/a/files/policy.json", &["live/a"]),
            ("live/a/nested/main.tf", &["live/a/nested"]),
            ("common/note.txt", &["live/a/nested"]),
            ("modules/inner/main.tf", &["live/a", "live/b", "live/d"]),
            ("charts/library/values.yaml", &["live/a", "live/b"]),
            ("charts/other/values.yaml", &["live/c"]),
            ("values/c.tfvars", &["live/c"]),
            ("values/common.tfvars", &["live/b"]),
        ],
    );
    folder.write("live/new/main.tf", "");
    folder.write("modules/unused/main.tf", "# changed");
    assert_eq!(listed(&folder), ["live/new"]);
    folder.run(&["review", "--against", "main", "--list"]).says("not reviewed: modules/unused: no root uses it");
}

#[test]
fn a_unit_is_picked_through_its_source_and_the_files_that_it_reads() {
    let unit = |source: &str, more: &str| {
        format!("include {{ path = find_in_parent_folders() }}\nterraform {{ source = \"{source}\" }}\n{more}")
    };
    let folder = repository(&[
        ("live/terragrunt.hcl", "locals { env = read_terragrunt_config(find_in_parent_folders(\"env.hcl\")) }"),
        ("live/prod/env.hcl", ""),
        (
            "live/prod/app/terragrunt.hcl",
            &unit("../../..//catalog/app", "dependency \"db\" { config_path = \"../db\" }"),
        ),
        ("live/prod/db/terragrunt.hcl", &unit("${get_repo_root()}/catalog//db", "inputs = { name = \"prod\" }")),
        ("live/test/env.hcl", ""),
        ("live/test/app/terragrunt.hcl", &unit("../../../catalog/app", "")),
        ("catalog/app/main.tf", ""),
        ("catalog/db/main.tf", ""),
    ]);
    each_change_picks(
        &folder,
        &[
            ("catalog/app/main.tf", &["live/prod/app", "live/test/app"]),
            ("catalog/db/main.tf", &["live/prod/db"]),
            ("live/prod/db/terragrunt.hcl", &["live/prod/db"]),
            ("live/prod/env.hcl", &["live/prod/app", "live/prod/db"]),
            ("live/terragrunt.hcl", &["live/prod/app", "live/prod/db", "live/test/app"]),
        ],
    );
}

#[test]
fn a_guess_about_a_unit_hides_no_root_and_a_computed_path_hides_no_change() {
    let unit = |source: &str, more: &str| {
        format!(
            "include {{ path = \"${{get_repo_root()}}/terragrunt.hcl\" }}\nterraform {{ source = \"{source}\" }}\n{more}"
        )
    };
    let folder = repository(&[
        (
            "terragrunt.hcl",
            "locals { m = \"${get_repo_root()}/modules\" }\nremote_state { config = { key = \"infra/${path_relative_to_include()}\" } }",
        ),
        ("infra/cluster/main.tf", "terraform {\nbackend \"s3\" {}\n}"),
        (
            "live/app/terragrunt.hcl",
            &unit("${include.locals.m}//app", "inputs = { a = fileset(get_parent_terragrunt_dir(), \"*.json\") }"),
        ),
        (
            "live/app/db/terragrunt.hcl",
            &unit("${find_in_parent_folders(\"modules\")}//db", "dependency \"a\" { config_path = \"../../own\" }"),
        ),
        (
            "live/own/terragrunt.hcl",
            "inputs = { a = file(\"${get_repo_root()}/values/${local.e}/config.yaml\"), b = file(format(\"%s/%s.txt\", local.a, local.b)) }",
        ),
        ("live/own/main.tf", ""),
        ("modules/app/main.tf", ""),
        ("modules/db/main.tf", ""),
        ("common.json", ""),
        ("notes/prod.txt", ""),
        ("other/prod/config.yaml", ""),
    ]);
    each_change_picks(
        &folder,
        &[
            ("infra/cluster/main.tf", &["infra/cluster"]),
            // The second is picked needlessly: its include could be the unit above it, and a local names all the modules.
            ("modules/app/main.tf", &["live/app", "live/app/db"]),
            ("modules/db/main.tf", &["live/app/db"]),
            ("live/own/main.tf", &["live/own"]),
            ("common.json", &["live/app", "live/app/db"]),
            ("notes/prod.txt", &["live/own"]),
            ("other/prod/config.yaml", &["live/own"]),
        ],
    );
}

#[test]
fn a_unit_whose_strings_do_not_place_its_source_is_picked_by_any_module() {
    let folder = repository(&[("main.tf", ""), ("stacks/app/main.tf", ""), ("root.hcl", ""), ("unit.yaml", "")]);
    for (name, source) in [
        ("a", r#""${get_repo_root()}//.""#),
        ("b", r#"dirname(find_in_parent_folders("root.hcl"))"#),
        ("c", r#""${get_repo_root()}/${local.settings.path}""#),
        ("d", r#""../../${local.settings.path}""#),
        ("e", "local.settings.path"),
        ("f", "cannot be parsed"),
        ("remote", r#""${local.address}//app?ref=${local.settings.tag}""#),
        ("registry", r#""tfr:///team/app/aws?version=1.2.0""#),
    ] {
        let locals =
            "locals {\naddress = \"git@example.com:a.git\"\nsettings = yamldecode(file(\"../../unit.yaml\"))\n}";
        folder.write(&format!("live/{name}/terragrunt.hcl"), format!("{locals}\nterraform {{ source = {source} }}"));
    }
    each_change_picks(
        &folder,
        &[
            ("main.tf", &[".", "live/a", "live/b", "live/c", "live/d", "live/e", "live/f"]),
            ("stacks/app/main.tf", &["live/a", "live/b", "live/c", "live/d", "live/e", "live/f", "stacks/app"]),
        ],
    );
}

#[test]
fn what_a_root_names_counts_even_if_it_is_hidden_prose_or_ignored() {
    let root = "provider \"kubernetes\" {}\nmodule \"a\" { source = \"./lib/a\" }\nlocals { a = [file(\".env\"), file(\"motd.md\")] }";
    let folder = repository(&[
        (".applyrace.yaml", "ignore: [lib, examples, scripts]"),
        ("main.tf", root),
        (".env", ""),
        ("motd.md", ""),
        ("lib/a/main.tf", ""),
        ("scripts/run.sh", ""),
        ("examples/basic/main.tf", "module \"a\" { source = \"../..\" }"),
        ("common/main.tf", ""),
        ("prod/terraform.tfvars", ""),
    ]);
    symlink("../common/main.tf", folder.path("prod/main.tf")).unwrap();
    let top: &[&str] = &["."];
    each_change_picks(
        &folder,
        &[
            ("main.tf", top),
            (".env", top),
            ("motd.md", top),
            ("lib/a/main.tf", top),
            ("scripts/run.sh", &[]),
            ("common/main.tf", &["prod"]),
        ],
    );
}

#[test]
fn what_the_other_branch_has_changed_meanwhile_is_not_picked() {
    let folder = repository(&[("a/main.tf", ""), ("b/main.tf", "")]);
    folder.commit();
    folder.git(&["branch", "work"]);
    folder.write("a/main.tf", "# on main");
    folder.commit();
    folder.git(&["checkout", "-q", "work"]);
    folder.write("b/main.tf", "# in the branch");
    folder.commit();
    assert_eq!(listed(&folder), ["b"]);
}

#[test]
fn with_no_change_it_says_so_and_starts_no_cluster() {
    let folder = repository(&[("main.tf", ""), ("gone/main.tf", "")]);
    folder.commit();
    std::fs::remove_dir_all(folder.path("gone")).unwrap();
    // The second run finds the first one's report, in the root's own folder.
    for _ in 0..2 {
        let mut command = folder.command(&["review", "--against", "main", "--offline"]);
        let ran = crate::common::Ran::from(command.env("APPLYRACE_CACHE_DIR", folder.path("empty")).output().unwrap());
        ran.exits(0).says("No root has changed since main").says("change --destroy");
    }
    assert!(folder.report().rows().is_empty() && folder.report().0["cluster"]["version"] == "");
    assert!(folder.read("applyrace-report/report.md").contains("No root has changed"));
    folder.run(&["review", "--against", "nothing"]).exits(2).says("git fetch");
    assert!(!folder.path("applyrace-report/report.sarif").exists());
}

#[test]
fn a_computed_source_or_file_name_picks_only_its_own_units() {
    let unit = "include { path = find_in_parent_folders() }\nterraform { source = \"${get_repo_root()}/modules//${basename(get_terragrunt_dir())}\" }";
    let folder = repository(&[
        (
            "live/terragrunt.hcl",
            "inputs = jsondecode(file(find_in_parent_folders(\"./modules/${get_env(\"STAGE\")}.json\")))",
        ),
        ("live/variables.tf", "variable \"stage\" {}"),
        ("live/app/terragrunt.hcl", unit),
        ("live/db/terragrunt.hcl", unit),
        ("modules/app/main.tf", ""),
        ("modules/db/main.tf", ""),
        ("modules/prod.json", "{}"),
    ]);
    each_change_picks(
        &folder,
        &[("modules/app/main.tf", &["live/app"]), ("modules/prod.json", &["live/app", "live/db"])],
    );
}

#[test]
fn a_folder_that_only_declares_variables_does_not_own_the_variable_files_below_it() {
    let root = "variable \"size\" {}\nterraform {\nbackend \"s3\" {}\n}\n";
    let folder = repository(&[
        ("live/db/main.tf", root),
        ("variables/common.tf", "variable \"region\" {}\n"),
        ("variables/prod/db.tfvars", "size = 1\n"),
    ]);
    symlink("../../variables/common.tf", folder.path("live/db/common.tf")).unwrap();
    folder.commit();
    folder.write("variables/prod/db.tfvars", "size = 2\n");
    assert_eq!(listed(&folder), ["live/db"]);
}
