//! A stand-in for the gate: HTTPS on loopback, in front of a real API server.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use applyrace_k3s::{Cluster, ClusterChoice};
use applyrace_programs::Programs;
use applyrace_terraform::sandbox::{Auth, ClusterConnection};
use http_body_util::BodyExt;
use hyper::{Request, Response, body::Incoming, header, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use kube::client::Body;
use rustls::{ServerConfig, crypto::CryptoProvider, pki_types::PrivateKeyDer};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

type Credentials = Arc<Mutex<BTreeSet<String>>>;

pub struct Gate {
    host: String,
    ca_pem: String,
    credentials: Credentials,
    cluster: Cluster,
}

impl Gate {
    pub async fn start() -> Self {
        let cluster = Cluster::start(&ClusterChoice::Local, &Programs::new()).await.unwrap();
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivateKeyDer::try_from(identity.signing_key.serialize_der()).unwrap();
        let config = ServerConfig::builder_with_provider(CryptoProvider::get_default().unwrap().clone());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = TlsAcceptor::from(Arc::new(config.with_single_cert(vec![identity.cert.der().clone()], key).unwrap()));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let host = format!("https://{}", listener.local_addr().unwrap());
        let credentials = Credentials::default();
        tokio::spawn(serve(listener, tls, cluster.client(), credentials.clone()));
        Self { host, ca_pem: identity.cert.pem(), credentials, cluster }
    }

    pub fn connection(&self, auth: Auth) -> ClusterConnection {
        ClusterConnection { host: self.host.clone(), ca_pem: self.ca_pem.clone(), auth }
    }

    /// The distinct `Authorization` headers since the last call.
    pub fn take_credentials(&self) -> Vec<String> {
        std::mem::take(&mut *self.credentials.lock().unwrap()).into_iter().collect()
    }

    pub async fn config_map_names(&self) -> Vec<String> {
        let request = Request::get("/api/v1/namespaces/default/configmaps").body(Vec::new()).unwrap();
        let list: Value = self.cluster.client().request(request).await.unwrap();
        list["items"].as_array().unwrap().iter().map(|item| item["metadata"]["name"].as_str().unwrap().into()).collect()
    }

    pub async fn patch_config_map(&self, name: &str, patch: Value) {
        let request = Request::patch(format!("/api/v1/namespaces/default/configmaps/{name}"))
            .header(header::CONTENT_TYPE, "application/merge-patch+json");
        self.cluster.client().request_text(request.body(patch.to_string().into()).unwrap()).await.unwrap();
    }

    pub async fn delete_config_map(&self, name: &str) {
        let request = Request::delete(format!("/api/v1/namespaces/default/configmaps/{name}"));
        self.cluster.client().request_text(request.body(Vec::new()).unwrap()).await.unwrap();
    }
}

async fn serve(listener: TcpListener, tls: TlsAcceptor, client: kube::Client, credentials: Credentials) {
    while let Ok((stream, _)) = listener.accept().await {
        let (tls, client, credentials) = (tls.clone(), client.clone(), credentials.clone());
        tokio::spawn(async move {
            let service = service_fn(|request| forward(request, &client, &credentials));
            if let Ok(stream) = tls.accept(stream).await {
                let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
            }
        });
    }
}

async fn forward(
    request: Request<Incoming>,
    client: &kube::Client,
    seen: &Credentials,
) -> kube::Result<Response<Body>> {
    let (mut head, body) = request.into_parts();
    let credential = head.headers.remove(header::AUTHORIZATION);
    seen.lock().unwrap().insert(credential.map_or("none".into(), |value| value.to_str().unwrap().into()));
    let body = body.collect().await.unwrap().to_bytes();
    client.send(Request::from_parts(head, body.into())).await
}
