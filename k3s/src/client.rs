//! The administrator's client. It is built by hand, so that nothing in the user's environment
//! (a kubeconfig, a proxy variable) can point it anywhere but at this machine.

use std::time::Duration;

use applyrace_programs::{kubeconfig, with_sources};
use base64::{Engine, prelude::BASE64_STANDARD};
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::{
    client::ConfigExt,
    config::{AuthInfo, Kubeconfig},
};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::json;
use tower::Layer;

use crate::pki::Pki;

/// Well under the server's 90 s, so that a request never races the closing of its connection.
const IDLE_CONNECTION: Duration = Duration::from_secs(30);

fn url(port: u16) -> String {
    format!("https://127.0.0.1:{port}")
}

/// Whom to trust, and who to be.
pub(crate) struct Credentials {
    authority_pem: Vec<u8>,
    user: AuthInfo,
}

impl Credentials {
    pub(crate) fn from_pki(pki: &Pki) -> Self {
        Self {
            authority_pem: pki.authority.clone().into_bytes(),
            user: AuthInfo {
                client_certificate_data: Some(BASE64_STANDARD.encode(&pki.admin.certificate)),
                client_key_data: Some(BASE64_STANDARD.encode(&pki.admin.key).into()),
                ..AuthInfo::default()
            },
        }
    }

    /// Takes only the embedded certificates and key: never an address, a file or a plugin to run.
    /// Gives no reason on failure, because a parse error would quote the key.
    pub(crate) fn from_kubeconfig(yaml: &str) -> Option<Self> {
        let config = Kubeconfig::from_yaml(yaml).ok()?;
        let cluster = config.clusters.into_iter().next()?.cluster?;
        let user = config.auth_infos.into_iter().next()?.auth_info?;
        Some(Self {
            authority_pem: BASE64_STANDARD.decode(cluster.certificate_authority_data?).ok()?,
            user: AuthInfo {
                client_certificate_data: Some(user.client_certificate_data?),
                client_key_data: Some(user.client_key_data?),
                ..AuthInfo::default()
            },
        })
    }

    pub(crate) fn kubeconfig(&self, port: u16) -> String {
        let authority = BASE64_STANDARD.encode(&self.authority_pem);
        kubeconfig(json!({ "server": url(port), "certificate-authority-data": authority }), json!(self.user))
    }

    /// A client for the server on loopback `port`. It sends each request once, with no retries.
    pub(crate) fn client(&self, port: u16) -> Result<kube::Client, String> {
        self.try_client(port).map_err(|error| format!("its credentials are unusable: {}", with_sources(&*error)))
    }

    fn try_client(&self, port: u16) -> Result<kube::Client, Box<dyn std::error::Error>> {
        let mut config = kube::Config::new(url(port).parse()?);
        config.auth_info = self.user.clone();
        config.root_cert = Some(
            CertificateDer::pem_slice_iter(&self.authority_pem)
                .map(|certificate| certificate.map(|der| der.to_vec()))
                .collect::<Result<_, _>>()?,
        );

        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        // Otherwise a body sent after its headers can wait 40 ms for a delayed acknowledgement.
        tcp.set_nodelay(true);
        let http = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_CONNECTION)
            .build(config.rustls_https_connector_with_connector(tcp)?);
        Ok(kube::Client::new(config.base_uri_layer().layer(http), "default"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KUBECONFIG: &str = "
clusters:
- name: default
  cluster: {server: 'https://example.invalid', certificate-authority-data: Y2E=}
users:
- name: default
  user:
    client-certificate-data: Y2VydA==
    exec: {command: plugin}
    tokenFile: token
    client-key-data: a2V5
";

    #[test]
    fn a_kubeconfig_gives_only_its_embedded_credentials() {
        let credentials = Credentials::from_kubeconfig(KUBECONFIG).unwrap();
        assert_eq!(credentials.authority_pem, b"ca");
        assert!(credentials.user.exec.is_none() && credentials.user.token_file.is_none());
    }

    #[test]
    fn a_half_written_kubeconfig_is_not_used() {
        let (half, _) = KUBECONFIG.split_once("    client-key-data").unwrap();
        assert!(Credentials::from_kubeconfig(half).is_none());
        assert!(Credentials::from_kubeconfig("").is_none());
    }
}
