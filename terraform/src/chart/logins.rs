//! The logins that `helm pull` gets. Helm sends each only to the repository or the registry that it is for.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use docker_credential::DockerCredential;
use serde_json::json;
use tokio::process::Command;

use super::locate::ChartReference;
use crate::error::{FolderError, unwritable};
use crate::process;

const REPOSITORIES: &str = "HELM_REPOSITORY_CONFIG";
const INDEXES: &str = "HELM_REPOSITORY_CACHE";
const REGISTRIES: &str = "HELM_REGISTRY_CONFIG";

/// A release's `repository_username` and `repository_password`.
#[derive(Clone, Copy)]
pub(super) struct ChartLogin<'a> {
    pub(super) user: &'a str,
    pub(super) password: &'a str,
}

/// Helm's variables for its files of logins. Those that are not the user's own are in `private`.
pub(super) async fn settings(
    helm: &Path,
    reference: &ChartReference<'_>,
    login: Option<ChartLogin<'_>>,
    private: &Path,
) -> Result<BTreeMap<&'static str, PathBuf>, FolderError> {
    let mut command = Command::new(helm);
    command.arg("env").current_dir("/");
    let listing = String::from_utf8_lossy(&process::run(command, process::LOCAL_DEADLINE).await?.stdout).into_owned();
    let of_the_user = |name: &str| {
        let value = listing.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))?;
        std::path::absolute(value.trim_matches('"')).ok()
    };
    let mut settings = BTreeMap::new();
    for name in [REPOSITORIES, INDEXES] {
        let file = if login.is_none() { of_the_user(name) } else { None };
        settings.insert(name, file.unwrap_or_else(|| private.join(name)));
    }
    if let ChartReference::Whole(whole) = reference
        && let Some(host) = whole.strip_prefix("oci://").and_then(|rest| rest.split('/').next())
    {
        let own = login.map(|it| DockerCredential::UsernamePassword(it.user.into(), it.password.into()));
        let entry = match own.or_else(|| stored_login(host, of_the_user(REGISTRIES))) {
            Some(DockerCredential::UsernamePassword(user, password)) => {
                json!({"auth": BASE64_STANDARD.encode(format!("{user}:{password}"))})
            }
            Some(DockerCredential::IdentityToken(token)) => json!({"identitytoken": token}),
            None => json!({}),
        };
        let file = private.join(REGISTRIES);
        fs::write(&file, json!({"auths": {host: entry}}).to_string()).map_err(unwritable(&file))?;
        settings.insert(REGISTRIES, file);
    }
    Ok(settings)
}

/// As Helm looks for it: in its own file, and then in Docker's. Either may name a helper, which no sandbox could run.
fn stored_login(host: &str, helms_file: Option<PathBuf>) -> Option<DockerCredential> {
    let of_helm =
        helms_file.and_then(|file| docker_credential::get_credential_from_reader(File::open(file).ok()?, host).ok());
    of_helm.or_else(|| docker_credential::get_credential(host).ok())
}
