//! A control plane of two child processes: etcd and kube-apiserver.

use std::{
    io,
    net::{Ipv4Addr, TcpListener},
};

use applyrace_programs::{Program, Programs, Scratch};

use crate::{
    Error,
    client::Credentials,
    pki::Pki,
    ready::{self, Ready, Starting},
    server::ServerProcess,
    settings,
};

// etcd opens no port. It takes `host:port` as the name of a socket file in its working folder,
// which is private. Relative names also stay within the length limit of a socket's path.
const ETCD_CLIENT_URL: &str = "unix://etcd-client:0";
const ETCD_PEER_URL: &str = "unix://etcd-peer:0";

const EGRESS_FILE: &str = "egress.json";
const PORT_ATTEMPTS: usize = 5;

/// Fields drop in order: the processes must be gone before their folders.
pub(crate) struct Local {
    api_server: ServerProcess,
    etcd: ServerProcess,
    port: u16,
    credentials: Credentials,
    _folder: Scratch,
    _data: Scratch,
}

impl Local {
    pub(crate) async fn start(programs: &Programs) -> Result<(Self, Ready), Error> {
        Self::start_on(programs, settings::api_server(EGRESS_FILE), free_port).await
    }

    pub(crate) async fn start_reference(programs: &Programs) -> Result<(Self, Ready), Error> {
        Self::start_on(programs, settings::reference_api_server(), free_port).await
    }

    pub(crate) fn kubeconfig(&self) -> String {
        self.credentials.kubeconfig(self.port)
    }

    /// The API server cannot pick its own port, so another process may take the one picked for it.
    /// Its certificate keeps the client from mistaking that process for ours; we then try again.
    async fn start_on(
        programs: &Programs,
        settings: Vec<String>,
        mut pick_port: impl FnMut() -> io::Result<u16>,
    ) -> Result<(Self, Ready), Error> {
        let mut attempt = 1;
        loop {
            let plane = Self::spawn(programs, settings.clone(), &mut pick_port).await?;
            match ready::wait(&plane).await {
                Ok(ready) => return Ok((plane, ready)),
                Err(cause) if cause.contains("address already in use") && attempt < PORT_ATTEMPTS => attempt += 1,
                Err(cause) => return Err(Error::LocalStart { cause }),
            }
        }
    }

    async fn spawn(
        programs: &Programs,
        mut settings: Vec<String>,
        pick_port: impl FnOnce() -> io::Result<u16>,
    ) -> Result<Self, Error> {
        let etcd_path = programs.path(Program::Etcd).await?;
        let api_server_path = programs.path(Program::KubeApiserver).await?;

        let folder = Scratch::new("cluster")?;
        let data = Scratch::in_memory("etcd")?;
        let pki = Pki::generate()
            .map_err(|error| Error::LocalStart { cause: format!("cannot make its certificates: {error}") })?;
        let port =
            pick_port().map_err(|error| Error::LocalStart { cause: format!("no loopback port is free: {error}") })?;

        settings.extend(api_server_settings(port));
        for (setting, name, content) in [
            ("client-ca-file", "ca.crt", &pki.authority),
            ("tls-cert-file", "server.crt", &pki.server.certificate),
            ("tls-private-key-file", "server.key", &pki.server.key),
            ("service-account-signing-key-file", "token.key", &pki.token_signing_key),
            ("service-account-key-file", "token.pub", &pki.token_verifying_key),
        ] {
            folder.write(name, content)?;
            settings.push(format!("{setting}={name}"));
        }
        folder.write(EGRESS_FILE, &settings::egress_config())?;

        let etcd = ServerProcess::spawn(Program::Etcd, &etcd_path, &etcd_settings(&data), &folder)?;
        let api_server = ServerProcess::spawn(Program::KubeApiserver, &api_server_path, &settings, &folder)?;
        Ok(Self { api_server, etcd, port, credentials: Credentials::from_pki(&pki), _folder: folder, _data: data })
    }
}

impl Starting for Local {
    async fn connect(&self) -> Result<kube::Client, String> {
        self.credentials.client(self.port)
    }

    async fn death(&self) -> Option<String> {
        // etcd first: if both are dead, it took the API server with it.
        self.etcd.death().or_else(|| self.api_server.death())
    }

    async fn with_log(&self, what: &str) -> String {
        self.api_server.with_log(what)
    }
}

fn free_port() -> io::Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

fn etcd_settings(data: &Scratch) -> Vec<String> {
    vec![
        format!("data-dir={}", data.path().display()),
        format!("listen-client-urls={ETCD_CLIENT_URL}"),
        format!("advertise-client-urls={ETCD_CLIENT_URL}"),
        format!("listen-peer-urls={ETCD_PEER_URL}"),
        format!("initial-advertise-peer-urls={ETCD_PEER_URL}"),
        format!("initial-cluster=default={ETCD_PEER_URL}"),
        "enable-grpc-gateway=false".into(),
        // A lone member still waits out an election before it serves.
        "heartbeat-interval=10".into(),
        "election-timeout=100".into(),
        // These bound the log, in the process and on the tmpfs. The API server compacts the rest.
        "snapshot-count=10000".into(),
        "max-wals=2".into(),
        "max-snapshots=2".into(),
        format!("quota-backend-bytes={}", 4_u64 << 30),
    ]
}

fn api_server_settings(port: u16) -> Vec<String> {
    vec![
        format!("etcd-servers={ETCD_CLIENT_URL}"),
        format!("secure-port={port}"),
        "bind-address=127.0.0.1".into(),
        "advertise-address=127.0.0.1".into(),
        // The reconciler refuses to advertise a loopback address.
        "endpoint-reconciler-type=none".into(),
        // As in k3s.
        "service-cluster-ip-range=10.43.0.0/16".into(),
        "service-account-issuer=https://kubernetes.default.svc.cluster.local".into(),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_port_taken_by_another_process_is_given_up_for_a_new_one() {
        applyrace_programs::install_crypto();
        let squatter = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let taken = squatter.local_addr().unwrap().port();
        let mut first = Some(taken);
        let pick_port = || first.take().map_or_else(free_port, Ok);

        let (plane, ready) =
            Local::start_on(&Programs::new(), settings::api_server(EGRESS_FILE), pick_port).await.unwrap();

        assert_ne!(plane.port, taken);
        assert_eq!(ready.version, format!("v{}", Programs::new().build(Program::KubeApiserver).version));
    }
}
