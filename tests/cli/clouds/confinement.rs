//! A modelled provider reaches nothing, and a root without one fetches none.

use std::io::ErrorKind;
use std::net::TcpListener;

use applyrace_programs::{Program, Programs};

use super::{block, topic};
use crate::common::{Ran, files_under};
use crate::hcl::{FOLDERS, change, config_map};

const SECRET: &str = "decoy-secret-of-the-user";

pub fn fetch(programs: &[Program]) {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        for program in [Program::Tofu].iter().chain(programs) {
            Programs::new().path(*program).await.unwrap();
        }
    });
}

#[test]
fn a_race_in_google_cloud_and_azure_is_found_while_no_decoy_is_reached() {
    fetch(&[Program::GoogleProvider, Program::AzurermProvider, Program::AzureadProvider, Program::HttpProvider]);
    let decoy = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = decoy.local_addr().unwrap().to_string();
    let url = format!("http://{host}");
    let root = |label: &str| {
        let of_azure = format!(
            "client_secret = \"{SECRET}\"\nmetadata_host = \"{host}\"\nuse_msi = true\nmsi_endpoint = \"{url}\""
        );
        [
            format!("provider \"google\" {{\nproject = \"p\"\naccess_token = \"{SECRET}\"\npubsub_custom_endpoint = \"{url}/\"\n}}\n"),
            format!("provider \"azurerm\" {{\n{of_azure}\nfeatures {{}}\n}}\nprovider \"azuread\" {{\n{of_azure}\n}}\n"),
            format!("data \"http\" \"a\" {{ url = \"{url}\" }}\ndata \"google_project\" \"a\" {{}}\n"),
            topic(label, "jobs"),
            block("azurerm_resource_group.a", &format!("name = \"a\"; location = \"westeurope\"; tags = {{ a = \"{label}${{data.http.a.response_body}}\" }}")),
            block("azuread_group.a", &format!("display_name = \"a\"; security_enabled = true; description = \"{label}\"")),
        ]
        .concat()
    };
    let folder = change("", &root("old"), &root("new"));
    let key = serde_json::json!({"type": "authorized_user", "client_secret": SECRET, "refresh_token": SECRET, "token_uri": url});
    folder.write("key.json", key.to_string());
    let mut command = folder.command(&[&FOLDERS[..], &["--offline"]].concat());
    let urls = [
        "HTTP_PROXY",
        "HTTPS_PROXY",
        "GOOGLE_PUBSUB_CUSTOM_ENDPOINT",
        "ARM_MSI_ENDPOINT",
        "ARM_OIDC_REQUEST_URL",
        "IDENTITY_ENDPOINT",
    ];
    command
        .envs(urls.map(|name| (name, &url)))
        .envs(["GCE_METADATA_HOST", "ARM_METADATA_HOSTNAME"].map(|name| (name, &host)));
    command
        .envs(["GOOGLE_OAUTH_ACCESS_TOKEN", "ARM_CLIENT_SECRET", "ARM_OIDC_REQUEST_TOKEN"].map(|name| (name, SECRET)));
    command.env("GOOGLE_APPLICATION_CREDENTIALS", folder.path("key.json")).env("NO_PROXY", "");

    // A stub could not tell that the two updates are no replacements.
    let ran = Ran::from(command.output().unwrap()).exits(1).says("FLAKY").says("already exists");
    let ran = ran.says("update azurerm_resource_group.a (modelled)").says("update azuread_group.a (modelled)");
    decoy.set_nonblocking(true).unwrap();
    assert_eq!(decoy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    for file in files_under(&folder.path("applyrace-report")) {
        assert!(!std::fs::read_to_string(file).unwrap().contains(SECRET));
    }
    assert!(!ran.to_string().contains(SECRET) && folder.leftovers().is_empty());
}

#[test]
fn with_no_sandbox_a_modelled_provider_stays_a_stub() {
    fetch(&[Program::GoogleProvider]);
    let folder = change("", &topic("old", "jobs"), &topic("new", "jobs"));
    folder
        .run(&[&FOLDERS[..], &["--unconfined"]].concat())
        .exits(1)
        .says("FLAKY")
        .says("google_pubsub_topic.new (stub)");
}

#[test]
#[ignore = "slow: a run with the real tool"]
fn slow_a_root_that_only_declares_a_modelled_provider_downloads_nothing() {
    fetch(&[Program::KubernetesProvider, Program::Etcd, Program::KubeApiserver]);
    let folder = change("", "", &(config_map("a", "a", "1") + "provider \"google\" {}\n"));
    std::fs::create_dir(folder.path("cache")).unwrap();
    let is_of_a_cloud = |name: &str| ["google", "azure", "provider-http"].iter().any(|it| name.contains(it));
    for entry in Programs::new().cache_folder("").unwrap().read_dir().unwrap().map(Result::unwrap) {
        if !is_of_a_cloud(&entry.file_name().to_string_lossy()) {
            std::os::unix::fs::symlink(entry.path(), folder.path("cache").join(entry.file_name())).unwrap();
        }
    }
    let mut command = folder.command(&["change", "--after", "after"]);
    let ran = Ran::from(command.env("APPLYRACE_CACHE_DIR", folder.path("cache")).output().unwrap()).exits(0);
    assert!(!ran.to_string().contains("fetching terraform-provider"), "{ran}");
    assert!(
        !folder.path("cache").read_dir().unwrap().any(|it| is_of_a_cloud(&it.unwrap().file_name().to_string_lossy()))
    );
}
