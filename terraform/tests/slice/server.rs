//! A real API server that the tools can reach, with just enough done for it to finish a deletion.

use std::sync::Arc;

use applyrace_k3s::{Cluster, ClusterChoice};
use applyrace_programs::Programs;
use applyrace_terraform::sandbox::{Auth, ClusterConnection};
use http_body_util::BodyExt;
use hyper::{Method, Request, Response, body::Incoming, header, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::client::Body;
use rustls::{ServerConfig, pki_types::PrivateKeyDer};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

pub struct Server {
    pub connection: ClusterConnection,
    cluster: Cluster,
}

impl Server {
    pub async fn start() -> Self {
        let cluster = Cluster::start(&ClusterChoice::Local, &Programs::new()).await.unwrap();
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivateKeyDer::try_from(identity.signing_key.serialize_der()).unwrap();
        #[allow(deprecated, reason = "the alternative to ring needs cmake")]
        let config = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = TlsAcceptor::from(Arc::new(config.with_single_cert(vec![identity.cert.der().clone()], key).unwrap()));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let host = format!("https://{}", listener.local_addr().unwrap());
        let token = format!("{:032x}", rand::random::<u128>());
        tokio::spawn(serve(listener, tls, cluster.client(), format!("Bearer {token}")));
        Self { connection: ClusterConnection { host, ca_pem: identity.cert.pem(), auth: Auth::Token(token) }, cluster }
    }

    pub async fn apply(&self, manifest: &Value) {
        let version = manifest["apiVersion"].as_str().unwrap();
        let (group, version) = version.split_once('/').unwrap_or(("", version));
        let kind = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, manifest["kind"].as_str().unwrap()));
        let api: Api<DynamicObject> = match manifest["metadata"]["namespace"].as_str() {
            Some(namespace) => Api::namespaced_with(self.cluster.client(), namespace, &kind),
            None => Api::all_with(self.cluster.client(), &kind),
        };
        let name = manifest["metadata"]["name"].as_str().unwrap();
        api.patch(name, &PatchParams::apply("setup"), &Patch::Apply(manifest)).await.unwrap();
    }

    pub async fn get(&self, path: &str) -> Value {
        self.cluster.client().request(Request::get(path).body(Vec::new()).unwrap()).await.unwrap()
    }
}

async fn serve(listener: TcpListener, tls: TlsAcceptor, client: kube::Client, credential: String) {
    while let Ok((stream, _)) = listener.accept().await {
        let (tls, client, credential) = (tls.clone(), client.clone(), credential.clone());
        stream.set_nodelay(true).unwrap();
        tokio::spawn(async move {
            let service = service_fn(|request| forward(request, &client, &credential));
            if let Ok(stream) = tls.accept(stream).await {
                let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
            }
        });
    }
}

async fn forward(request: Request<Incoming>, client: &kube::Client, credential: &str) -> kube::Result<Response<Body>> {
    let (mut head, body) = request.into_parts();
    if head.headers.remove(header::AUTHORIZATION).is_none_or(|given| given != credential) {
        return Ok(Response::builder().status(401).body(Body::empty()).unwrap());
    }
    let body = body.collect().await.unwrap().to_bytes();
    if head.method != Method::DELETE {
        return client.send(Request::from_parts(head, body.into())).await;
    }
    // Any other policy would wait for a controller.
    let path = head.uri.path();
    let response = client
        .send(Request::delete(format!("{path}?propagationPolicy=Background")).body(Body::empty()).unwrap())
        .await?;
    if let Some(name) = path.strip_prefix("/api/v1/namespaces/").filter(|name| !name.contains('/')) {
        let mut namespace: Value = client.request(Request::get(path).body(Vec::new()).unwrap()).await?;
        namespace["spec"] = json!({});
        let finalize = Request::put(format!("/api/v1/namespaces/{name}/finalize"));
        client.request_text(finalize.body(namespace.to_string().into()).unwrap()).await?;
    }
    Ok(response)
}
