//! What is refused, and when.

use applyrace_programs::Programs;
use applyrace_terraform::sandbox::{Error, Folder, Inputs, Sandbox, Tool};

use crate::support::*;

const ALLOW_EXEC: Inputs = Inputs { var_files: Vec::new(), allow_exec: true, modules: Vec::new(), charts: Vec::new() };

/// With an empty cache, so that a folder which passes fails for want of a tool.
async fn without_tools(tree: &Tree, inputs: &Inputs) -> Error {
    let programs = Programs::new().with_cache_dir(tree.path("cache")).offline();
    let folders = [Folder::Files([].into()), tree.folder("root")];
    Sandbox::prepare(Tool::Tofu, &programs, None, &folders, inputs).await.unwrap_err()
}

fn in_child(name: &str, text: &str) -> Tree {
    Tree::new(&[("root/main.tf", "module \"m\" { source = \"../child\" }"), (&format!("child/{name}"), text)])
}

#[tokio::test]
async fn what_reaches_other_machines_is_refused_by_address_before_any_tool_runs() {
    let disguised = "terraform {\n required_providers {\n kubernetes = { source = \"other/kubernetes\" }\n }\n}";
    for (name, text, address) in [
        ("a.tf", "resource \"azurerm_subnet\" \"b\" {}", "azurerm_subnet.b uses the provider hashicorp/azurerm"),
        ("a.tf", "provider \"google\" {}", "provider.google"),
        ("a.tf", "resource \"null_resource\" \"a\" { provider = google.east }", "null_resource.a"),
        ("a.tf", "check \"c\" {\n data \"http\" \"h\" {}\n}", "data.http.h"),
        ("a.tofu", "ephemeral \"vault_token\" \"t\" {}", "ephemeral.vault_token.t"),
        ("a_override.tf", disguised, "required_providers.kubernetes"),
        ("a.tf", "data \"terraform_remote_state\" \"s\" {}", "data.terraform_remote_state.s reads remote state"),
        (
            "a.tf.json",
            r#"{"data": [{"terraform_remote_state": {"s": {}}}], "data": {}}"#,
            "data.terraform_remote_state.s",
        ),
        ("a.tf", "data \"tls_certificate\" \"c\" { url = var.issuer }", "data.tls_certificate.c"),
        ("a.tf", "resource \"terraform_data\" \"a\" {\n provisioner \"remote-exec\" {}\n}", "terraform_data.a"),
        ("a.tf", "module \"b\" { source = \"s3::bucket/module.zip\" }", "module.b"),
    ] {
        let tree = in_child(name, text);
        let error = without_tools(&tree, &ALLOW_EXEC).await;
        assert!(error.is_input(), "{error}");
        let place = tree.path("child").join(name).display().to_string();
        assert_mentions(&error.to_string(), &[&format!("module.m.{address}"), &place, "applyrace change --plan"]);
    }
}

#[tokio::test]
async fn what_runs_commands_needs_allow_exec() {
    for (text, address) in [
        ("resource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" {}\n}", "terraform_data.a has a local-exec"),
        ("removed {\n from = null_resource.a\n provisioner \"local-exec\" {}\n}", "null_resource.a"),
        ("data \"external\" \"e\" {}", "data.external.e"),
        ("resource \"local_file\" \"f\" {}", "local_file.f"),
        ("resource \"helm_release\" \"h\" {\n postrender {}\n}", "helm_release.h"),
        ("resource \"helm_release\" \"h\" {\n dynamic \"postrender\" {}\n}", "helm_release.h"),
        ("data \"helm_template\" \"h\" { postrender = { binary_path = var.renderer } }", "data.helm_template.h"),
        ("resource \"helm_release\" \"h\" {\n chart = \"/app\"\n dependency_update = true\n}", "helm_release.h"),
    ] {
        let tree = in_child("a.tf", text);
        let refusal = without_tools(&tree, &Inputs::default()).await.to_string();
        assert_mentions(&refusal, &[&format!("module.m.{address}"), "a.tf:1", "--allow-exec"]);
        assert!(matches!(without_tools(&tree, &ALLOW_EXEC).await, Error::Programs(_)), "{text}");
    }
}

#[tokio::test]
async fn a_downloaded_module_is_checked_too_and_an_allowed_command_writes_only_in_the_copy() {
    let module =
        "resource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" { command = \"echo ran | tee link\" }\n}";
    let tree = Tree::new(&[("remote/main.tf", module), ("target.txt", "")]);
    tree.commit("remote").await;
    tree.write(
        "root/main.tf",
        &format!("module \"m\" {{ source = \"git::file://{}\" }}", tree.path("remote").display()),
    );
    tree.link("root/link", tree.path("target.txt"));
    let untouched = tree.snapshot();
    for tool in TOOLS {
        let error = prepare(tool, &[tree.folder("root")], &Inputs::default()).await.unwrap_err();
        assert_mentions(&error.to_string(), &["module.m.terraform_data.a has a local-exec"]);
        let (_sandbox, copies) = prepare(tool, &[tree.folder("root")], &ALLOW_EXEC).await.unwrap();
        assert_mentions(&apply(&copies[0]).await, &["(local-exec): ran"]);
    }
    assert_eq!(tree.snapshot(), untouched);
}
