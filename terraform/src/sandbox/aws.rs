//! What a sandbox has if its folders use AWS: the emulator, and a side of the gate that stands for every host.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::path::Path;

use applyrace_model::placeholder::{DEFAULT_ACCOUNT, DEFAULT_REGION};
use applyrace_model::resource_types::CALLER_IDENTITY;
use applyrace_programs::{Confinement, GateNetwork, Moto, Programs, Protection};
use tokio::process::Command;

use super::module_tree::ModuleTree;
use crate::error::FolderError;
use crate::hcl::Fragment;
use crate::plan::RealPlan;

const AWS_PORT: u16 = 4566;
/// The gate's address for AWS in a network namespace. Messages show this one, so that they are the same in every run.
pub(super) const USUAL_URL: &str = "http://127.0.0.1:4566";

/// The AWS side of a sandbox.
#[derive(Debug)]
pub struct AwsSandbox {
    /// The emulator's files.
    pub moto: Moto,
    /// The account that the folders' ARNs are most often in.
    pub account: String,
    /// Where the gate is to serve AWS, and to be the proxy for every other host.
    pub socket: TcpListener,
    /// The URL of that socket.
    pub(super) url: String,
    protection: Protection,
}

impl AwsSandbox {
    /// The emulator, which is fetched if need be, and a network that leads to no cloud. `dir` is the folder that needs
    /// them.
    pub async fn requirements(
        programs: &Programs,
        protection: &Protection,
        dir: &Path,
    ) -> Result<(Moto, GateNetwork), FolderError> {
        let unconfined = |cause: String| FolderError::Unconfined { dir: dir.into(), cause };
        let moto = programs.bundles().moto().await.map_err(|error| match error {
            applyrace_programs::Error::NoEmulator { platform } => {
                unconfined(format!("applyrace makes one only on Linux x86-64 with glibc, and this is {platform}"))
            }
            other => other.into(),
        })?;
        Ok((moto, network_with_no_cloud(protection).await.map_err(|cause| unconfined(cause.to_string()))?))
    }

    pub(super) fn open(moto: Moto, network: &GateNetwork, protection: Protection) -> Result<Self, FolderError> {
        let socket = network.listen(AWS_PORT).map_err(FolderError::Network)?;
        let url = format!("http://{}", socket.local_addr().map_err(FolderError::Network)?);
        Ok(Self { moto, account: DEFAULT_ACCOUNT.to_owned(), socket, url, protection })
    }

    /// A confinement for the emulator, which needs none of this sandbox's files and no gate.
    pub async fn confinement_of_emulator(&self) -> Result<Confinement, FolderError> {
        let network = network_with_no_cloud(&self.protection).await.map_err(FolderError::Network)?;
        Ok(Confinement::new(self.protection.clone()).on(network.into()))
    }

    /// Only a policy of the caller's own account can be attached, so those count first.
    pub(super) fn adopt_account(&mut self, module_trees: &[ModuleTree], real_plan: Option<&RealPlan>) {
        let look_ups = real_plan.map(RealPlan::look_ups).unwrap_or_default();
        // The root's own look-ups have the shortest addresses.
        let caller = look_ups.iter().filter(|it| it.type_name == CALLER_IDENTITY).min_by_key(|it| it.address.len());
        if let Some(account) = caller.and_then(|it| it.values["account_id"].as_str()).filter(|it| is_an_account(it)) {
            self.account = account.to_owned();
            return;
        }
        let documents =
            module_trees.iter().flat_map(|module_tree| &module_tree.modules).flat_map(|module| &module.documents);
        let fragments = documents.flat_map(|document| &document.outline.fragments);
        let mut counts: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
        for Fragment::Closed(text) | Fragment::Open(text) in
            fragments.chain(module_trees.iter().flat_map(|it| &it.values))
        {
            for (account, resource) in text.split(":iam::").skip(1).filter_map(|rest| rest.split_once(':')) {
                if is_an_account(account) {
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

fn is_an_account(text: &str) -> bool {
    text.len() == DEFAULT_ACCOUNT.len() && text.bytes().all(|byte| byte.is_ascii_digit())
}

async fn network_with_no_cloud(protection: &Protection) -> std::io::Result<GateNetwork> {
    if protection.is_enforced() { GateNetwork::open(protection).await } else { GateNetwork::namespace().await }
}

/// Leads a confined program's calls to the gate. `authority` is the file of the certificate that the proxy signs with.
pub(super) fn direct_to_gate(command: &mut Command, gate: &str, authority: &Path) {
    // Some services put a prefix before the endpoint's host, which only a proxy can then reach.
    command.envs(["AWS_ENDPOINT_URL", "HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, gate)));
    command.env("NO_PROXY", "127.0.0.1").env("SSL_CERT_FILE", authority).env_remove("SSL_CERT_DIR");
    command
        .env("AWS_ACCESS_KEY_ID", "applyrace")
        .env("AWS_SECRET_ACCESS_KEY", "made-up")
        .env("AWS_REGION", DEFAULT_REGION);
    // The switch of the provider's own recorded tests. With it, the waiters of 6.x do not sleep.
    command.env("VCR_MODE", "REPLAY_ONLY").env("VCR_PATH", ".");
}
