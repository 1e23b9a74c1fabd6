//! The cache of earlier states: a run that uses it gives the report of one that does not.

use serde_json::Value;

use crate::aws::aws;
use crate::common::{Folder, files_under};
use crate::hcl::{FOLDERS, change};

const HIT: &str = "the earlier state is from the cache";
const MORE: [&str; 5] = ["--seed", "1", "--verbose", "--state-cache", "states"];

/// Whether the cache had the earlier state, and the row.
fn run(folder: &Folder, more: &[&str]) -> (bool, Value) {
    let ran = folder.run(&[&FOLDERS[..], &MORE, more].concat());
    let mut row = folder.report().rows()[0].clone();
    row["seconds"].take();
    (ran.stderr.contains(HIT), row)
}

/// A root that needs no server. Its resource is replaced if `value` differs, and else left alone.
fn root(value: &str, more: &str) -> String {
    format!("resource \"terraform_data\" \"a\" {{\ntriggers_replace = {value}\n}}\n{more}")
}

#[test]
fn a_second_run_takes_the_state_from_the_cache_and_gives_the_same_row() {
    let queue = |label: &str| {
        "variable \"team\" {}\ndata \"aws_eks_cluster_auth\" \"a\" { name = \"a\" }\n".to_owned()
            + "provider \"aws\" {\nassume_role { role_arn = \"arn:aws:iam::111122223333:role/deploy\" }\n}\n"
            + &aws(&format!("sns_topic.{label}"), "name = var.team")
    };
    let folder = change("", &queue("old"), &queue("new"));
    let (fresh, cached) = (run(&folder, &[]), run(&folder, &[]));
    assert_eq!((fresh.0, cached.0, &fresh.1["verdict"]), (false, true, &"flaky".into()));
    assert_eq!(cached.1, fresh.1);
}

#[test]
fn whatever_decides_the_state_is_a_part_of_its_key() {
    let text =
        root("[var.v, file(\"note.txt\"), module.m.out]", "variable \"v\" {}\nmodule \"m\" { source = \"./m\" }\n");
    let folder = change("", &text, &text);
    for side in ["before", "after"] {
        folder.write(&format!("{side}/note.txt"), "one");
        folder.write(&format!("{side}/m/main.tf"), "output \"out\" { value = 1 }\n");
    }
    folder.write("values.tfvars", "v = 1\n");
    let operations = || {
        let (is_cached, row) = run(&folder, &["--var-file", "values.tfvars"]);
        (is_cached, row["raced"]["operations"].as_array().map_or(0, Vec::len))
    };
    assert_eq!([operations(), operations()], [(false, 0), (true, 0)]);
    folder.write("values.tfvars", "v = 2\n");
    assert_eq!(operations(), (false, 0));

    // The next push changes only the side after the change.
    for (file, text) in [("note.txt", "two"), ("m/main.tf", "output \"out\" { value = 2 }\n")] {
        folder.write(&format!("after/{file}"), text);
        assert_eq!(operations(), (true, 1), "{file}");
        folder.write(&format!("before/{file}"), text);
        assert_eq!(operations(), (false, 0), "{file}");
    }

    for file in files_under(&folder.path("states")) {
        let saved = std::fs::read(&file).unwrap();
        std::fs::write(&file, &saved[..saved.len() - 1]).unwrap();
    }
    assert_eq!([operations(), operations()], [(false, 0), (true, 0)]);
}

#[test]
fn no_state_is_kept_that_has_a_secret_or_belongs_to_one_run() {
    let secret = "variable \"v\" {\nsensitive = true\ndefault = \"correct-horse\"\n}\n";
    let lacking = [("var.v", secret), ("path.cwd", ""), ("plantimestamp() != \"\"", "")];
    for (value, more) in lacking {
        let folder = change("", &root(value, more), &root(value, more));
        assert_eq!(run(&folder, &[]).1["verdict"], "survives", "{value}");
        assert!(!folder.path("states").exists(), "{value}");
    }
    let folder = change("", &root("1", ""), &root("1", ""));
    for flag in ["--unconfined", "--allow-exec", "--allow-read=/usr"] {
        run(&folder, &[flag]);
        assert!(!folder.path("states").exists(), "{flag}");
    }
    run(&folder, &[]);
    assert!(folder.path("states").exists());
}

#[test]
fn a_user_s_rows_are_a_part_of_the_key() {
    let folder = change("", &root("1", ""), &root("1", ""));
    let is_cached = |noun: &str| {
        folder.write("rows.yaml", format!("types:\n  acme_site: {{noun: {noun}, key: [name]}}\n"));
        run(&folder, &["--types", "rows.yaml"]).0
    };
    assert_eq!([is_cached("site"), is_cached("site"), is_cached("page")], [false, true, false]);
}

#[test]
fn nothing_of_the_side_after_the_change_is_kept_with_a_later_environment_s_state() {
    let before = root("var.v", "variable \"v\" {}\n");
    let importing = "resource \"acme_site\" \"b\" {}\nimport {\nto = acme_site.b\nid = \"b\"\n}\n";
    for (more, entries) in [("", 2), (importing, 1)] {
        let folder = change("", &before, &root("[var.v]", &format!("variable \"v\" {{}}\n{more}")));
        for file in ["before/dev.tfvars", "after/dev.tfvars", "before/prod.tfvars", "after/prod.tfvars"] {
            folder.write(file, format!("v = {}\n", file.contains("dev")));
        }
        run(&folder, &[]);
        assert_eq!(files_under(&folder.path("states")).len(), entries, "{more}");
    }
}
