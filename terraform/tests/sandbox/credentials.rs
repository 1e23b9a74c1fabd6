//! Each way of signing in, and one state shared by the working copies.

use applyrace_model::Tool;
use applyrace_terraform::sandbox::{Auth, Inputs, Sandbox};
use applyrace_terraform::source::Folder;
use serde_json::json;

use crate::{gate::Gate, support::*};

/// Would be evaluated if it were not quoted.
const TOKEN: &str = "${a}%{b}$${c}\\";

#[tokio::test]
async fn every_credential_arrives_and_an_empty_folder_destroys_what_the_first_made() {
    let gate = Gate::start().await;
    let credential = json!({ "apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": { "token": TOKEN } });
    let exec = Auth::Exec { command: "printf".into(), args: vec!["%s".into(), credential.to_string()] };
    let data = Auth::DataSource { program: vec!["printf".into(), "%s".into(), json!({ "token": TOKEN }).to_string()] };
    let tree = Tree::new(&CHART);
    tree.write("stack/child/main.tf", &config_map("child", ""));

    for (tool, auth, kubernetes, helm) in
        [(Tool::Tofu, &data, "3", "3"), (Tool::Terraform, &data, "2", "2"), (Tool::Tofu, &exec, "2", "3")]
    {
        let main = format!(
            r#"
            terraform {{
              required_providers {{
                kubernetes = {{ version = "~> {kubernetes}.0" }}
                helm       = "~> {helm}.0"
              }}
            }}
            module "child" {{ source = "./child" }}
            resource "helm_release" "app" {{
              name  = "helm"
              chart = "../charts/app"
            }}
            "#
        );
        tree.write("stack/main.tf", &main);
        let folders = [tree.folder("stack"), Folder::Files([].into())];
        let connection = gate.connection(auth.clone());
        let (sandbox, copies) =
            Sandbox::prepare(tool, &programs().await, connection.auth.token_source(), &folders, &Inputs::default())
                .await
                .unwrap();
        sandbox.connect(&connection).unwrap();

        apply(&copies[0]).await;
        assert_eq!(gate.config_map_names().await, ["child", "helm"]);
        apply(&copies[1]).await;
        assert_eq!(gate.config_map_names().await, [""; 0]);
        assert_eq!(gate.take_credentials(), [format!("Bearer {TOKEN}")], "{tool:?} {auth:?}");
    }
}
