//! The keys and certificates of one control plane, made afresh for it.

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};

/// A certificate and its private key, as PEM.
pub(crate) struct CertifiedKey {
    pub(crate) certificate: String,
    pub(crate) key: String,
}

/// All as PEM. The authority's own key is thrown away, so no further credential can be made.
pub(crate) struct Pki {
    pub(crate) authority: String,
    pub(crate) server: CertifiedKey,
    pub(crate) admin: CertifiedKey,
    pub(crate) token_signing_key: String,
    pub(crate) token_verifying_key: String,
}

impl Pki {
    pub(crate) fn generate() -> Result<Self, rcgen::Error> {
        let mut authority = named("applyrace", &[])?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, new_key()?)?;

        let issue = |mut params: CertificateParams, purpose| {
            params.extended_key_usages = vec![purpose];
            let key = new_key()?;
            let certificate = params.signed_by(&key, &authority)?.pem();
            Ok::<_, rcgen::Error>(CertifiedKey { certificate, key: key.serialize_pem() })
        };
        let server = named("kube-apiserver", &["127.0.0.1", "localhost"])?;
        // The same user as k3s's administrator.
        let mut admin = named("system:admin", &[])?;
        admin.distinguished_name.push(DnType::OrganizationName, "system:masters");

        let token_key = new_key()?;
        Ok(Self {
            authority: authority.pem(),
            server: issue(server, ExtendedKeyUsagePurpose::ServerAuth)?,
            admin: issue(admin, ExtendedKeyUsagePurpose::ClientAuth)?,
            token_signing_key: token_key.serialize_pem(),
            token_verifying_key: token_key.public_key_pem(),
        })
    }
}

fn named(common_name: &str, hosts: &[&str]) -> Result<CertificateParams, rcgen::Error> {
    let hosts: Vec<String> = hosts.iter().map(|&host| host.into()).collect();
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    Ok(params)
}

fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)
}
