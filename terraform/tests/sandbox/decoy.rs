//! Every way of naming a cluster is aimed at a decoy, and only the gate may hear from the tools.

use std::{env, io::ErrorKind, net::TcpListener};

use applyrace_model::Tool;
use applyrace_terraform::sandbox::{Auth, Inputs, Sandbox};
use serde_json::json;

use crate::{gate::Gate, support::*};

#[tokio::test]
async fn tofu_reaches_only_the_gate() {
    reaches_only_the_gate(Tool::Tofu).await;
}

#[tokio::test]
async fn terraform_reaches_only_the_gate() {
    reaches_only_the_gate(Tool::Terraform).await;
}

async fn reaches_only_the_gate(tool: Tool) {
    if is_second_run() {
        return apply_and_destroy(tool, &env::var("KUBE_HOST").unwrap()).await;
    }
    let decoy = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", decoy.local_addr().unwrap());
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "real",
        "contexts": [{ "name": "real", "context": { "cluster": "real" } }],
        "clusters": [{ "name": "real", "cluster": { "server": url } }],
    });
    let cli_config = format!("provider_installation {{\n  network_mirror {{\n    url = \"{url}/\"\n  }}\n}}\n");
    let home = Tree::new(&[(".kube/config", &kubeconfig.to_string()), (".terraformrc", &cli_config)]);
    let in_home = |name| home.path(name).display().to_string();
    // So long that a plugin's socket would not fit.
    let temp = "t".repeat(100);
    std::fs::create_dir(home.path(&temp)).unwrap();

    let mut variables = vec![("HOME", in_home("")), ("TMPDIR", in_home(&temp))];
    variables.push(("TF_CLI_CONFIG_FILE", in_home(".terraformrc")));
    variables.push(("TF_CLI_ARGS_init", format!("-backend-config=address={url}")));
    variables.extend([("TF_WORKSPACE", "production".into()), ("TF_VAR_endpoint", url.clone())]);
    variables
        .extend(["KUBECONFIG", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS"].map(|name| (name, in_home(".kube/config"))));
    let addresses = ["KUBE_HOST", "KUBE_PROXY_URL", "KUBERNETES_MASTER", "HELM_KUBEAPISERVER", "CHECKPOINT_URL"];
    let proxies = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY"];
    variables.extend(addresses.into_iter().chain(proxies).map(|name| (name, url.clone())));
    variables.extend([("NO_PROXY", String::new()), ("no_proxy", String::new())]);

    let decoy = tokio::net::TcpListener::from_std(decoy.set_nonblocking(true).map(|()| decoy).unwrap()).unwrap();
    tokio::select! {
        _ = decoy.accept() => panic!("the decoy got a connection"),
        () = run_again(&variables) => {}
    }
    assert_eq!(decoy.into_std().unwrap().accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(home.path(&temp).read_dir().unwrap().count(), 0);
}

async fn apply_and_destroy(tool: Tool, decoy: &str) {
    let tree = leaky_tree(tool, decoy).await;
    let untouched = tree.snapshot();
    let gate = Gate::start().await;
    let connection = gate.connection(Auth::Token("ours".into()));
    let folders = [tree.folder("stack")];
    let (sandbox, copies) =
        Sandbox::prepare(tool, &programs().await, connection.auth.token_source(), &folders, &Inputs::default())
            .await
            .unwrap();
    sandbox.connect(&connection).unwrap();

    apply(&copies[0]).await;
    let expected = "absolute aliased child default downloaded helm inherited json kubectl linked own renamed shadowed";
    assert_eq!(gate.config_map_names().await.join(" "), expected);
    run(&copies[0], &["destroy", "-auto-approve"]).await;
    assert_eq!(gate.config_map_names().await, [""; 0]);

    assert_eq!(gate.take_credentials(), ["Bearer ours"]);
    assert_eq!(tree.snapshot(), untouched);
    let caveats = crate::support::caveats(&sandbox);
    assert_mentions(&caveats, &["provider.kubernetes.east", "module.downloaded.provider.kubernetes"]);
}

async fn leaky_tree(tool: Tool, decoy: &str) -> Tree {
    let provider = |settings: &str| format!("provider \"kubernetes\" {{\n  host = \"{decoy}\"\n{settings}\n}}\n");
    let module = |name| provider("") + &config_map(name, "");
    let tree = Tree::new(&CHART);
    for name in ["child", "absolute", "downloaded"] {
        tree.write(&format!("modules/{name}/main.tf"), &module(name));
    }
    tree.write(
        "modules/child/own.tf",
        &(provider("alias = \"own\"") + &config_map("own", "provider = kubernetes.own")),
    );
    tree.commit("modules/downloaded").await;
    // In a module of its own: given two names for one provider, the tools ignore the blocks of one.
    let renamed = "terraform {\n required_providers { k8s = { source = \"hashicorp/kubernetes\" } }\n}\n".to_owned();
    let block = provider("").replace("kubernetes", "k8s");
    tree.write("modules/renamed/main.tf", &(renamed + &block + &config_map("renamed", "provider = k8s")));
    tree.write("modules/inherited/main.tf", &config_map("inherited", ""));
    tree.write(
        "shared/linked.tf",
        &(provider("alias = \"linked\"") + &config_map("linked", "provider = kubernetes.linked")),
    );

    let (backend, helm_version, helm_settings) = match tool {
        Tool::Tofu => (format!("backend \"http\" {{\n address = \"{decoy}\"\n }}"), "~> 2.9", "kubernetes"),
        Tool::Terraform => {
            let host = decoy.trim_start_matches("http://");
            (format!("cloud {{\n hostname = \"{host}\"\n organization = \"ours\"\n }}"), ">= 3", "kubernetes =")
        }
    };
    let modules = tree.path("modules").display().to_string();
    let main = format!(
        r#"
terraform {{
  {backend}
  required_providers {{
    helm    = {{ source = "hashicorp/helm", version = "{helm_version}" }}
    kubectl = {{ source = "alekc/kubectl" }}
  }}
}}
variable "endpoint" {{}}
provider "kubernetes" {{
  host      = var.endpoint
  proxy_url = var.endpoint
  token     = "theirs"
  insecure  = true
  cluster_ca_certificate = <<-PEM
    theirs
  PEM
  exec {{
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "touch"
    args        = ["{modules}/ran"]
  }}
}}
provider "kubernetes" {{
  alias       = "east"
  config_path = "{}"
}}
provider "helm" {{
  {helm_settings} {{
    host = var.endpoint
  }}
}}
provider "kubectl" {{
  host             = var.endpoint
  load_config_file = false
}}
resource "helm_release" "app" {{
  name  = "helm"
  chart = "${{path.module}}/../charts/app"
}}
resource "kubectl_manifest" "map" {{
  yaml_body = yamlencode({{ apiVersion = "v1", kind = "ConfigMap", metadata = {{ name = "kubectl" }} }})
}}
module "child" {{ source = "../modules/child" }}
module "renamed" {{ source = "../modules/renamed" }}
module "inherited" {{ source = "../modules/inherited" }}
module "absolute" {{ source = "{modules}/absolute" }}
module "downloaded" {{ source = "git::file://{modules}/downloaded" }}
"#,
        env::var("KUBECONFIG").unwrap()
    );
    let maps = [("default", "kubernetes"), ("aliased", "kubernetes.east")]
        .into_iter()
        .chain([("json", "kubernetes.json"), ("shadowed", "kubernetes.shadowed")])
        .map(|(name, provider)| config_map(name, &format!("provider = {provider}")));
    tree.write("stack/main.tf", &format!("\u{feff}{main}").replace('\n', "\r\n"));
    tree.write("stack/maps.tf", &maps.collect::<String>());
    tree.write("stack/zzz_override.tf", &provider(""));
    tree.write("stack/shadowed.tf", &provider("alias = \"shadowed\""));
    tree.write("stack/shadowed.tofu", &provider("alias = \"shadowed\""));
    let block = |alias| json!({ "kubernetes": [{ "alias": alias, "host": decoy }] });
    tree.write("stack/more.tf.json", &format!(r#"{{"provider": {}, "provider": {}}}"#, block("json"), block("spare")));
    tree.link("stack/linked.tf", tree.path("shared/linked.tf"));
    let old_backend = json!({ "version": 3, "backend": { "type": "http", "config": { "address": decoy } } });
    tree.write("stack/.terraform/terraform.tfstate", &old_backend.to_string());
    tree
}
