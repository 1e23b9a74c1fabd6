//! Certificates for whatever host a confined program asks the proxy for. No connection goes any further.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use applyrace_engine::api::BoxError;
use applyrace_engine::gate::listener::acceptor;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio_rustls::TlsAcceptor;

pub(crate) struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    /// A thumbprint is kept in the state, so a host has one certificate throughout.
    hosts: Mutex<HashMap<String, TlsAcceptor>>,
}

impl Authority {
    pub(crate) fn new() -> Result<Self, BoxError> {
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.distinguished_name.push(DnType::CommonName, "applyrace");
        Ok(Self { issuer: CertifiedIssuer::self_signed(parameters, KeyPair::generate()?)?, hosts: Mutex::default() })
    }

    pub(crate) fn pem(&self) -> String {
        self.issuer.pem()
    }

    pub(crate) fn acceptor_for(&self, host: &str) -> Result<TlsAcceptor, BoxError> {
        let mut hosts = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = hosts.get(host) {
            return Ok(known.clone());
        }
        let key = KeyPair::generate()?;
        let certificate = CertificateParams::new([host.to_owned()])?.signed_by(&key, &self.issuer)?;
        let made = acceptor(vec![certificate.der().clone(), self.issuer.der().clone()], &key)?;
        Ok(hosts.entry(host.to_owned()).or_insert(made).clone())
    }
}
