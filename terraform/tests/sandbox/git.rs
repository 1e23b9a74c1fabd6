//! Folders as of a commit.

use applyrace_model::Tool;
use applyrace_terraform::sandbox::Inputs;
use applyrace_terraform::source::Folder;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_commit_is_read_with_its_modules_and_links_and_the_untracked_variables() {
    let main = r#"
        variable "secret" {}
        module "a" { source = "../modules/a" }
        output "result" { value = [module.a.text, file("link"), var.secret, fileexists("new.txt")] }"#;
    let tree = Tree::new(&[
        (".gitignore", "terraform.tfvars"),
        (".gitattributes", "modules export-ignore"),
        ("my stack/main.tf", main),
        ("my stack/terraform.tfvars", "secret = \"untracked\""),
        ("modules/a/main.tf", "output \"text\" { value = \"old module\" }"),
        ("target.txt", "old target"),
    ]);
    tree.link("my stack/link", "../target.txt");
    tree.commit("").await;
    let first = tree.git("", &["rev-parse", "HEAD"]).await;
    tree.write("modules/a/main.tf", "output \"text\" { value = \"new module\" }");
    tree.write("target.txt", "new target");
    tree.write("my stack/new.txt", "");
    tree.write("my stack/new.auto.tfvars", "secret = \"of a later commit\"");
    tree.write("later/main.tf", "output \"result\" { value = 1 }");
    tree.commit("").await;
    let untouched = tree.snapshot();

    let at = |dir, reference: &str| Folder::Git { dir: tree.path(dir), reference: reference.into() };
    assert_eq!(at("modules/../my stack", "HEAD~").pinned().await.unwrap(), at("my stack", first.trim()));
    let folders = [at("my stack", "HEAD~"), at("later", "HEAD~")];
    let (sandbox, copies) = prepare(Tool::Tofu, &folders, &Inputs::default()).await.unwrap();
    assert_eq!(result(&sandbox, &copies[0]).await, json!(["old module", "old target", "untracked", false]));
    assert_eq!(result(&sandbox, &copies[1]).await, json!(null));
    assert_mentions(
        &crate::support::caveats(&sandbox),
        &["terraform.tfvars is not in the commit", "later held no configuration"],
    );

    for reference in ["no-such-branch", "--output=x", "HEAD:target.txt"] {
        let error = at("my stack", reference).pinned().await.unwrap_err();
        assert!(error.is_input());
        assert_mentions(&error.to_string(), &[reference, "git fetch"]);
    }
    assert_eq!(tree.snapshot(), untouched);
}
