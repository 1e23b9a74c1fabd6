//! `/bin/k3s` of the test image: k3s's command line and kubeconfig over plain etcd and
//! kube-apiserver. It is not k3s. It refuses what k3s would refuse, and any command line under
//! which k3s would run something that this cannot.

#[path = "../src/pki.rs"]
mod pki;

use std::{collections::BTreeMap, error::Error, fs, process::Command, process::ExitCode, thread, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};

type Outcome<T> = Result<T, Box<dyn Error>>;

const DATA: &str = "/var/lib/rancher/k3s/server";

/// Switches of `k3s server`, each turning off a part that the test image lacks.
const SWITCHES: [&str; 7] = [
    "disable-agent",
    "disable-cloud-controller",
    "disable-controller-manager",
    "disable-helm-controller",
    "disable-kube-proxy",
    "disable-network-policy",
    "disable-scheduler",
];
const COMPONENTS: [&str; 6] = ["coredns", "servicelb", "traefik", "local-storage", "metrics-server", "runtimes"];

/// `--kube-apiserver-arg` replaces these by name, as it does k3s's own, and one that is repeated is passed on each time.
const API_SERVER_DEFAULTS: [(&str, &str); 15] = [
    ("advertise-address", "127.0.0.1"),
    ("anonymous-auth", "false"),
    ("authorization-mode", "Node,RBAC"),
    ("bind-address", "0.0.0.0"),
    ("client-ca-file", "ca.crt"),
    ("enable-admission-plugins", "NodeRestriction"),
    ("endpoint-reconciler-type", "none"),
    ("etcd-servers", "http://127.0.0.1:2379"),
    ("secure-port", "6443"),
    ("service-account-issuer", "https://kubernetes.default.svc.cluster.local"),
    ("service-account-key-file", "token.pub"),
    ("service-account-signing-key-file", "token.key"),
    ("service-cluster-ip-range", "10.43.0.0/16"),
    ("tls-cert-file", "server.crt"),
    ("tls-private-key-file", "server.key"),
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Err(error) = serve(&arguments);
    eprintln!("level=fatal msg=\"{error}\"");
    ExitCode::FAILURE
}

fn serve(arguments: &[String]) -> Outcome<std::convert::Infallible> {
    let settings = api_server_settings(arguments)?;
    fs::create_dir_all(DATA)?;
    std::env::set_current_dir(DATA)?;
    write_credentials()?;

    let etcd = Command::new("/bin/etcd")
        .args(["--data-dir=db/etcd", "--heartbeat-interval=10", "--election-timeout=100"])
        .args(["--listen-client-urls=http://127.0.0.1:2379", "--advertise-client-urls=http://127.0.0.1:2379"])
        .arg("--listen-peer-urls=http://127.0.0.1:2380")
        .spawn()?;
    let api_server = Command::new("/bin/kube-apiserver")
        .args(settings.iter().map(|(name, value)| format!("--{name}={value}")))
        .spawn()?;

    // k3s is one process, so the end of any part is the end of the container.
    let mut parts = [("etcd", etcd), ("kube-apiserver", api_server)];
    loop {
        for (name, process) in &mut parts {
            if let Some(status) = process.try_wait()? {
                return Err(format!("{name} exited: {status}").into());
            }
        }
        thread::sleep(Duration::from_millis(50));
    }
}

fn api_server_settings(arguments: &[String]) -> Outcome<Vec<(&str, &str)>> {
    let Some((_, flags)) = arguments.split_first().filter(|(command, _)| *command == "server") else {
        return Err("the test image has only the command `server`".into());
    };
    let (mut defaults, mut settings) = (BTreeMap::from(API_SERVER_DEFAULTS), Vec::new());
    let mut missing = Vec::from(SWITCHES);
    for argument in flags {
        let flag = argument.strip_prefix("--").ok_or("expected a flag")?;
        match flag.split_once('=') {
            None if SWITCHES.contains(&flag) => missing.retain(|switch| *switch != flag),
            Some((_, value)) if value.contains(',') => return Err(format!("k3s may split --{flag}").into()),
            Some(("kube-apiserver-arg", setting)) => {
                let (name, value) = setting.split_once('=').unwrap_or((setting, "true"));
                defaults.remove(name);
                settings.push((name, value));
            }
            Some(("disable", name)) if COMPONENTS.contains(&name) => {}
            Some(("flannel-backend", "none") | ("egress-selector-mode", "disabled")) => {}
            _ => return Err(format!("flag provided but not defined: -{flag}").into()),
        }
    }
    match missing.first() {
        Some(switch) => Err(format!("the test image needs --{switch}").into()),
        None => Ok(defaults.into_iter().chain(settings).collect()),
    }
}

/// As in k3s, the kubeconfig appears before the server is ready and names the container's own port.
fn write_credentials() -> Outcome<()> {
    let pki = pki::Pki::generate()?;
    fs::write("ca.crt", &pki.authority)?;
    fs::write("server.crt", pki.server.certificate)?;
    fs::write("server.key", pki.server.key)?;
    fs::write("token.key", pki.token_signing_key)?;
    fs::write("token.pub", pki.token_verifying_key)?;

    let [authority, certificate, key] =
        [pki.authority, pki.admin.certificate, pki.admin.key].map(|pem| BASE64_STANDARD.encode(pem));
    let kubeconfig = format!(
        "apiVersion: v1
clusters:
- cluster:
    certificate-authority-data: {authority}
    server: https://127.0.0.1:6443
  name: default
contexts:
- context:
    cluster: default
    user: default
  name: default
current-context: default
kind: Config
users:
- name: default
  user:
    client-certificate-data: {certificate}
    client-key-data: {key}
"
    );
    fs::create_dir_all("/etc/rancher/k3s")?;
    Ok(fs::write("/etc/rancher/k3s/k3s.yaml", kubeconfig)?)
}
