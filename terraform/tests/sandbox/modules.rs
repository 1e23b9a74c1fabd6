//! Remote modules with no network.

use applyrace_model::Tool;
use applyrace_terraform::FolderError;
use applyrace_terraform::dry::refuse_what_needs_a_dry_pass;
use applyrace_terraform::sandbox::Inputs;
use applyrace_terraform::source::Folder;

use crate::support::*;

const ROOT: &str = "module \"outer\" {\n  source  = \"team/outer/any//modules/part\"\n  version = \"~> 1.0\"\n}\n\
    output \"said\" { value = module.outer.said }\n";
const PART: &str = "module \"inner\" {\r\n  source = \"team/inner/any\"\r\n  version = \"2.0.0\"\r\n}\r\n\
    output \"said\" { value = \"${file(\"${path.module}/../../word\")} ${module.inner.said}\" }\r\n";
const INNER: &str = "output \"said\" { value = \"inner\" }";

async fn said(tool: Tool, folder: Folder, inputs: &Inputs) -> Result<String, FolderError> {
    let (_sandbox, copies) = prepare(tool, &[folder], inputs).await?;
    let output = copies[0].command().args(["apply", "-auto-approve", "-no-color"]).output().await.unwrap();
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[tokio::test]
async fn a_module_that_is_given_serves_for_its_source_also_when_nested() {
    let files = [
        ("root/main.tf", ROOT),
        ("outer/modules/part/main.tf", PART),
        ("outer/word", "outer"),
        ("inner/main.tf", INNER),
    ];
    let tree = Tree::new(&files);
    let given = |module: &str, dir: &str| format!("{module}={}", tree.path(dir).display()).parse().unwrap();
    let mut inputs = Inputs { modules: vec![given("team/outer/any@1.2.0", "outer")], ..Inputs::default() };
    let (_sandbox, copies) = prepare(Tool::Tofu, &[tree.folder("root")], &inputs).await.unwrap();
    let refusal = refuse_what_needs_a_dry_pass(&copies[0], &copies[0].tree().unwrap(), &inputs).unwrap_err();
    assert_mentions(&refusal.to_string(), &["module.outer.module.inner is not at hand", "--module"]);
    inputs.modules.extend([given("team/inner/any@3.0.0", "root"), given("team/inner/any@2.0.0", "inner")]);
    for tool in TOOLS {
        assert_mentions(&said(tool, tree.folder("root"), &inputs).await.unwrap(), &["outer inner"]);
    }
    assert_eq!(std::fs::read_to_string(tree.path("outer/modules/part/main.tf")).unwrap(), PART);
}

#[tokio::test]
async fn the_modules_of_a_folder_s_own_init_are_used_and_guarded() {
    let manifest = r#"{"Modules": [{"Key": "", "Source": "", "Dir": "."},
        {"Key": "outer", "Source": "team/outer/any//modules/part", "Version": "1.2.0", "Dir": ".terraform/modules/outer/modules/part"},
        {"Key": "outer.inner", "Source": "team/inner/any", "Version": "2.0.0", "Dir": ".terraform/modules/outer.inner"}]}"#;
    let tree = Tree::new(&[
        ("root/main.tf", ROOT),
        ("root/.terraform/modules/modules.json", manifest),
        ("root/.terraform/modules/outer/modules/part/main.tf", PART),
        ("root/.terraform/modules/outer/word", "outer"),
        ("root/.terraform/modules/outer.inner/main.tf", INNER),
    ]);
    assert_mentions(&said(Tool::Tofu, tree.folder("root"), &Inputs::default()).await.unwrap(), &["outer inner"]);

    tree.write("root/.terraform/modules/outer.inner/cloud.tf", "provider \"google\" {}");
    let (_sandbox, copies) = prepare(Tool::Tofu, &[tree.folder("root")], &Inputs::default()).await.unwrap();
    assert_eq!(copies[0].uninstalled().collect::<Vec<_>>(), ["registry.opentofu.org/hashicorp/google"]);
}
