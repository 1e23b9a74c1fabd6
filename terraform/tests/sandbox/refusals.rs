//! What a run with no dry pass refuses, and what no copy ever runs unasked.

use applyrace_model::Tool;
use applyrace_terraform::dry::refuse_what_needs_a_dry_pass;
use applyrace_terraform::process::run_to_end;
use applyrace_terraform::sandbox::{Inputs, Sandbox, WorkingCopy};

use crate::support::{TOOLS, Tree, apply, assert_mentions, prepare};

fn allow_exec() -> Inputs {
    Inputs { allow_exec: true, ..Inputs::default() }
}

fn in_child(name: &str, text: &str) -> Tree {
    Tree::new(&[("root/main.tf", "module \"m\" { source = \"../child\" }"), (&format!("child/{name}"), text)])
}

async fn without_a_dry_pass(tree: &Tree, inputs: &Inputs) -> Result<(Sandbox, WorkingCopy), String> {
    let (sandbox, mut copies) = prepare(Tool::Tofu, &[tree.folder("root")], inputs).await.unwrap();
    let copy = copies.remove(0);
    refuse_what_needs_a_dry_pass(&copy, &copy.tree().unwrap(), inputs).map_err(|error| error.to_string())?;
    Ok((sandbox, copy))
}

#[tokio::test]
async fn what_reaches_other_machines_is_refused_even_with_allow_exec() {
    let disguised = "terraform {\n required_providers {\n kubernetes = { source = \"other/kubernetes\" }\n }\n}";
    for (name, text, words) in [
        ("a.tf", "resource \"azurerm_subnet\" \"b\" {}", "hashicorp/azurerm"),
        ("a.tf", "resource \"null_resource\" \"a\" { provider = google }", "hashicorp/google"),
        ("a.tf", disguised, "other/kubernetes"),
        (
            "a.tf",
            "data \"terraform_remote_state\" \"s\" {}",
            "module.m.data.terraform_remote_state.s reads remote state",
        ),
        ("a.tf.json", r#"{"data": [{"terraform_remote_state": {"s": {}}}]}"#, "module.m.data.terraform_remote_state.s"),
        (
            "a.tf",
            "resource \"terraform_data\" \"a\" {\n provisioner \"remote-exec\" {}\n}",
            "module.m.terraform_data.a has a provisioner",
        ),
        ("a.tf", "module \"b\" { source = \"s3::bucket/module.zip\" }", "module.m.module.b is not at hand"),
    ] {
        let refusal = without_a_dry_pass(&in_child(name, text), &allow_exec()).await.err();
        assert_mentions(&refusal.unwrap_or_else(|| panic!("{text}")), &[words]);
    }
}

#[tokio::test]
async fn what_runs_commands_needs_allow_exec() {
    for (text, address) in [
        (
            "resource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" {}\n}",
            "module.m.terraform_data.a has a provisioner",
        ),
        (
            "resource \"terraform_data\" \"a\" {\n count = 0\n provisioner \"local-exec\" { when = destroy }\n}",
            "terraform_data.a",
        ),
        ("data \"external\" \"e\" {}", "module.m.data.external.e"),
        ("resource \"helm_release\" \"h\" {\n postrender { binary_path = \"a\" }\n}", "module.m.helm_release.h"),
    ] {
        let tree = in_child("a.tf", text);
        let refusal = without_a_dry_pass(&tree, &Inputs::default()).await.err();
        assert_mentions(&refusal.unwrap_or_else(|| panic!("{text}")), &[address, "--allow-exec"]);
        assert!(without_a_dry_pass(&tree, &allow_exec()).await.is_ok(), "{text}");
    }
}

#[tokio::test]
async fn a_command_behind_a_switch_is_refused_only_if_that_is_on() {
    for (switch, is_on) in
        [("count = 0", false), ("for_each = {}", false), ("count = 1", true), ("for_each = { a = 1 }", true)]
    {
        let tree = in_child("a.tf", &format!("data \"external\" \"e\" {{\n{switch}\nprogram = [\"false\"]\n}}"));
        let (sandbox, copy) = without_a_dry_pass(&tree, &Inputs::default()).await.unwrap();
        let mut plan = copy.command();
        plan.args(["plan", "-json"]);
        let planned = run_to_end(plan).await.unwrap();
        let said = sandbox.scrub(&String::from_utf8_lossy(&planned.stdout));
        assert_eq!((planned.status.success(), said.contains("--allow-exec")), (!is_on, is_on), "{switch}: {said}");
    }
}

#[tokio::test]
async fn a_downloaded_module_is_guarded_too_and_an_allowed_command_writes_only_in_the_copy() {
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
        let (_sandbox, copies) = prepare(tool, &[tree.folder("root")], &Inputs::default()).await.unwrap();
        assert!(!apply(&copies[0]).await.contains("local-exec"));
        let (_sandbox, copies) = prepare(tool, &[tree.folder("root")], &allow_exec()).await.unwrap();
        assert_mentions(&apply(&copies[0]).await, &["(local-exec): ran"]);
    }
    assert_eq!(tree.snapshot(), untouched);
}
