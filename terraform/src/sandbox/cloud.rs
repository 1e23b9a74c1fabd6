//! What a sandbox has if its folders use AWS: a network of its own, on which the only server is the gate.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::path::Path;

use applyrace_model::placeholder::{DEFAULT_ACCOUNT, DEFAULT_REGION};
use applyrace_programs::{Confinement, Entrance, Moto, Programs};
use tokio::process::Command;

use super::syntax::Fragment;
use super::{Error, Survey};

/// They are the namespace's own, so they are the same in every run.
const KUBERNETES_PORT: u16 = 6443;
const AWS_PORT: u16 = 4566;

/// The network of a sandbox whose folders use AWS.
#[derive(Debug)]
pub struct Cloud {
    /// The emulator's files.
    pub moto: Moto,
    /// The account that the folders' ARNs are most often in.
    pub account: String,
    /// Where the gate is to serve Kubernetes.
    pub kubernetes_socket: TcpListener,
    /// Where it is to serve AWS, and to be the proxy for every other host.
    pub aws_socket: TcpListener,
    confinement: Confinement,
}

impl Cloud {
    /// Fetches the emulator if need be. `dir` is the folder that needs it.
    pub async fn open(programs: &Programs, dir: &Path) -> Result<Self, Error> {
        let unconfined = |cause: String| Error::Unconfined { dir: dir.into(), cause };
        let moto = programs.moto().await.map_err(|error| match error {
            applyrace_programs::Error::NoEmulator { platform } => {
                unconfined(format!("applyrace makes one only on Linux x86-64 with glibc, and this is {platform}"))
            }
            other => other.into(),
        })?;
        let opened = Confinement::open(&moto.python(), [KUBERNETES_PORT, AWS_PORT]).await;
        let (confinement, [kubernetes_socket, aws_socket]) = opened.map_err(|cause| unconfined(cause.to_string()))?;
        Ok(Self { moto, account: DEFAULT_ACCOUNT.to_owned(), kubernetes_socket, aws_socket, confinement })
    }

    /// Starts programs on its network.
    pub fn entrance(&self) -> &Entrance {
        self.confinement.entrance()
    }

    /// The address of [`Self::kubernetes_socket`].
    pub fn kubernetes_url() -> String {
        format!("https://127.0.0.1:{KUBERNETES_PORT}")
    }

    /// Only a policy of the caller's own account can be attached, so those count first.
    pub(super) fn adopt_account(&mut self, surveys: &[Survey]) {
        let documents = surveys.iter().flat_map(|survey| &survey.modules).flat_map(|module| &module.documents);
        let fragments = documents.flat_map(|document| &document.outline.fragments);
        let mut counts: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
        for Fragment::Closed(text) | Fragment::Open(text) in fragments.chain(surveys.iter().flat_map(|it| &it.values)) {
            for (account, resource) in text.split(":iam::").skip(1).filter_map(|rest| rest.split_once(':')) {
                if account.len() == DEFAULT_ACCOUNT.len() && account.bytes().all(|byte| byte.is_ascii_digit()) {
                    let (policies, all) = counts.entry(account).or_default();
                    (*policies, *all) = (*policies + usize::from(resource.starts_with("policy/")), *all + 1);
                }
            }
        }
        if let Some((account, _)) = counts.into_iter().max_by_key(|(_, count)| *count) {
            self.account = account.to_owned();
        }
    }
}

/// Leads a confined program's calls to the gate. `authority` is the file of the certificate that the proxy signs with.
pub(super) fn direct_to_gate(command: &mut Command, authority: &Path) {
    let gate = format!("http://127.0.0.1:{AWS_PORT}");
    // Some services put a prefix before the endpoint's host, which only a proxy can then reach.
    command.envs(["AWS_ENDPOINT_URL", "HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, &gate)));
    command.env("NO_PROXY", "127.0.0.1").env("SSL_CERT_FILE", authority).env_remove("SSL_CERT_DIR");
    command
        .env("AWS_ACCESS_KEY_ID", "applyrace")
        .env("AWS_SECRET_ACCESS_KEY", "made-up")
        .env("AWS_REGION", DEFAULT_REGION);
    // The switch of the provider's own recorded tests. With it, the waiters of 6.x do not sleep.
    command.env("VCR_MODE", "REPLAY_ONLY").env("VCR_PATH", ".");
}
