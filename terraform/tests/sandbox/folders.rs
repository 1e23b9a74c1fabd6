//! What is copied, and what is not.

use std::fs;

use applyrace_model::Tool;
use applyrace_terraform::sandbox::Inputs;
use applyrace_terraform::source::Folder;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn files_outside_the_folder_and_all_kinds_of_variables_are_found() {
    let main = r#"
        variable "plain" {}
        variable "automatic" {}
        variable "named" {}
        module "linked" { source = "./linked" }
        output "result" {
          value = [
            file("../../one.txt"), file(var.named), var.plain, var.automatic, module.linked.text, terraform.workspace,
            join(",", fileset("${path.module}/../manifests", "*")), file("../values/${var.plain}.txt"),
            fileexists("terraform.tfstate"),
          ]
        }"#;
    let tree = Tree::new(&[
        ("envs/prod/main.tf", main),
        ("envs/prod/terraform.tfvars", "plain = \"plain\""),
        ("envs/prod/a.auto.tfvars.json", r#"{"automatic": "automatic"}"#),
        ("envs/prod/terraform.tfstate", "not a state"),
        ("envs/prod/tests/cloud.tftest.hcl", "not even parsed"),
        ("envs/manifests/a.yaml", ""),
        ("envs/values/plain.txt", "computed"),
        (
            "modules/outer/main.tf",
            "module \"inner\" { source = \"../inner\" }\noutput \"text\" { value = module.inner.text }",
        ),
        ("modules/inner/main.tf", r#"output "text" { value = file("${path.module}/../inner.txt") }"#),
        ("modules/inner.txt", "inner"),
        ("one.txt", "one"),
        ("two.txt", "two"),
        ("named.tfvars", "named = \"../../two.txt\""),
    ]);
    tree.link("envs/prod/linked", "../../modules/outer");
    tree.link("envs/prod/itself", ".");
    tree.link("envs/prod/dangling", "nowhere");
    let untouched = tree.snapshot();
    let inputs = Inputs { var_files: vec![tree.path("named.tfvars")], ..Inputs::default() };
    for tool in TOOLS {
        let (sandbox, copies) = prepare(tool, &[tree.folder("envs/prod")], &inputs).await.unwrap();
        let expected = json!(["one", "two", "plain", "automatic", "inner", "default", "a.yaml", "computed", false]);
        assert_eq!(result(&sandbox, &copies[0]).await, expected);

        let dir = copies[0].command().as_std().get_current_dir().unwrap().to_owned();
        assert_eq!(sandbox.scrub(dir.to_str().unwrap()), tree.path("envs/prod").to_str().unwrap());
        assert_eq!(sandbox.scrub(sandbox.state_file().to_str().unwrap()), "<sandbox>/terraform.tfstate");
        drop(sandbox);
        assert!(!dir.exists());
    }
    assert_eq!(tree.snapshot(), untouched);
}

#[tokio::test]
async fn a_lock_file_keeps_its_versions_and_loses_its_hashes() {
    let lock = |version| {
        let hash = "h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
        format!(
            "provider \"registry.terraform.io/hashicorp/helm\" {{\n version = \"{version}\"\n hashes = [\"{hash}\"]\n}}"
        )
    };
    let tree = Tree::new(&[("main.tf", "provider \"helm\" {}")]);
    for tool in TOOLS {
        tree.write(".terraform.lock.hcl", &lock("2.17.0"));
        let (_sandbox, copies) = prepare(tool, &[tree.folder("")], &Inputs::default()).await.unwrap();
        assert_mentions(&run(&copies[0], &["version"]).await, &["hashicorp/helm v2.17.0"]);

        tree.write(".terraform.lock.hcl", &lock("2.13.0"));
        let (sandbox, _) = prepare(tool, &[tree.folder("")], &Inputs::default()).await.unwrap();
        assert_mentions(&crate::support::caveats(&sandbox), &["hashicorp/helm 2.13.0 cannot be had", "helm@2.17.0"]);
    }
}

#[tokio::test]
async fn an_earlier_folder_gets_no_newer_provider_than_a_later_one_allows() {
    let folders = [main_tf("provider \"helm\" {}"), main_tf("provider \"helm\" { version = \"< 3\" }")];
    let (_sandbox, copies) = prepare(Tool::Tofu, &folders, &Inputs::default()).await.unwrap();
    assert_mentions(&run(&copies[0], &["version"]).await, &["hashicorp/helm v2.17.0"]);
}

#[tokio::test]
async fn a_broken_configuration_is_reported_in_the_tools_words_with_the_users_line() {
    let stripped = "terraform {\n  backend \"s3\" {\n    bucket = \"b\"\n  }\n}\n";
    for tool in TOOLS {
        for (text, parts) in [
            (format!("{stripped}resourse \"a\" \"b\" {{}}"), ["Unsupported block type", "main.tf line 6"]),
            ("locals {\n  a = 1\n".into(), ["Unclosed configuration block", "main.tf line 1"]),
            ("module \"a\" { source = \"../gone\" }".into(), ["Unreadable module directory", "gone"]),
        ] {
            let error = prepare(tool, &[main_tf(&text)], &Inputs::default()).await.unwrap_err();
            assert!(error.is_input());
            assert_mentions(&error.to_string(), &parts);
            assert!(!error.to_string().contains(".scratch"), "{error}");
        }
    }
}

#[tokio::test]
async fn bad_folders_are_refused_by_name() {
    let tree = Tree::new(&[("parent/stack/main.tf", ""), ("huge/main.tf", ""), ("loop/main.tf", "")]);
    fs::File::create(tree.path("huge/disk.img")).unwrap().set_len(1 << 40).unwrap();
    tree.link("loop/a", "a");
    for (folder, part) in [
        (tree.folder("missing"), "missing: No such file"),
        (tree.folder("parent"), "parent holds no configuration"),
        (tree.folder("huge"), "limit of 512 MiB"),
        (tree.folder("loop"), "leads back to itself"),
        (main_tf(&"#".repeat(5 << 20)), "4 MiB at most"),
        (Folder::Files([("../main.tf".into(), String::new())].into()), "leaves its configuration"),
        (Folder::Files([("a.tf.json".into(), "{".into())].into()), "cannot parse /configuration/a.tf.json"),
        (main_tf(&format!("a = {}1{}", "[".repeat(600), "]".repeat(600))), "nest 500 deep"),
    ] {
        let error = prepare(Tool::Tofu, &[folder], &Inputs::default()).await.unwrap_err();
        assert!(error.is_input());
        assert_mentions(&error.to_string(), &[part]);
    }
    let inputs = Inputs { var_files: vec![tree.path("missing.tfvars")], ..Inputs::default() };
    let error = prepare(Tool::Tofu, &[main_tf("")], &inputs).await.unwrap_err();
    assert_mentions(&error.to_string(), &["missing.tfvars"]);
}
