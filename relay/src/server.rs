//! Serves the tool. It opens a connection for each provider configuration, as it would start a process for each.

use std::convert::Infallible;
use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use applyrace_programs::Confinement;
use bytes::Bytes;
use futures::StreamExt;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tonic::server::Grpc;
use tonic::{Request, Response, Status};

use crate::socket::Socket;
use crate::wire::{MAX_MESSAGE_BYTES, Protocol, Raw};
use crate::{CallActivity, Method, Provider, ProviderReply, ProviderRequest};

/// One provider, as the tool is to find it.
pub struct ProviderEndpoint {
    /// Its source address, with the host.
    pub address: String,
    /// The version of the protocol that it speaks.
    pub protocol: Protocol,
    /// Makes what answers one connection.
    pub connect: Box<dyn Fn() -> Box<dyn Provider> + Send + Sync>,
}

/// Dropping it ends every connection.
pub struct RelayServer {
    reattachment: String,
    failure: Arc<OnceLock<io::Error>>,
    _serving: JoinSet<()>,
}

impl RelayServer {
    /// For a tool that runs in `confinement`. The paths of Unix sockets start with `prefix`.
    pub fn open(
        endpoints: Vec<ProviderEndpoint>,
        prefix: &Path,
        confinement: &Confinement,
        activity: &Arc<CallActivity>,
    ) -> io::Result<Self> {
        let (mut serving, mut reattachment, failure) = (JoinSet::new(), json!({}), Arc::<OnceLock<_>>::default());
        for (index, endpoint) in endpoints.into_iter().enumerate() {
            let path = format!("{}-{index}", prefix.display());
            let listener = Socket::open(path.as_ref(), confinement)?;
            reattachment[&endpoint.address] = reattachment_of(endpoint.protocol, listener.address()?);
            serving.spawn(accept(listener, endpoint, activity.clone(), failure.clone()));
        }
        Ok(Self { reattachment: reattachment.to_string(), failure, _serving: serving })
    }

    /// Leads one of the tool's commands here.
    pub fn attach(&self, command: &mut tokio::process::Command) {
        command.env("TF_REATTACH_PROVIDERS", &self.reattachment);
    }

    /// Why no more connections are accepted, if that is so.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }
}

fn reattachment_of(protocol: Protocol, address: Value) -> Value {
    // `Test` keeps the tool from ending the process.
    json!({
        "Protocol": "grpc",
        "ProtocolVersion": protocol.number(),
        "Pid": std::process::id(),
        "Test": true,
        "Addr": address,
    })
}

async fn accept(
    listener: Socket,
    endpoint: ProviderEndpoint,
    activity: Arc<CallActivity>,
    failure: Arc<OnceLock<io::Error>>,
) {
    let mut connections = JoinSet::new();
    loop {
        let stream = match listener.accept().await {
            Ok(stream) => stream,
            Err(cause) if cause.kind() == io::ErrorKind::ConnectionAborted => continue,
            // The connections stay open, so that the tool does not take this for an error of the change.
            Err(cause) => {
                failure.get_or_init(|| cause);
                return std::future::pending().await;
            }
        };
        while connections.try_join_next().is_some() {}
        activity.moved();
        let (provider, activity) = (Arc::<dyn Provider>::from((endpoint.connect)()), activity.clone());
        let service = hyper::service::service_fn(move |request| {
            activity.moved();
            serve(provider.clone(), request)
        });
        let mut server = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
        // Every operation that is ready has a call open.
        server.max_concurrent_streams(None);
        // A connection that fails is the tool's to report.
        connections.spawn(server.serve_connection(TokioIo::new(stream), service));
    }
}

async fn serve(
    provider: Arc<dyn Provider>,
    request: http::Request<Incoming>,
) -> Result<http::Response<tonic::body::Body>, Infallible> {
    let call = ProviderRequest::new(request.uri().path(), Bytes::new());
    if call.method == Method::Plumbing {
        return Ok(Status::unimplemented(call.path).into_http());
    }
    // On the wire, one message is a stream of one.
    let service = tower::service_fn(move |request: Request<Bytes>| {
        let (provider, call) = (provider.clone(), call.with(request.into_inner()));
        async move {
            Ok::<_, Status>(Response::new(match provider.call(call).await? {
                ProviderReply::One(message) => futures::stream::iter([Ok(message)]).boxed(),
                ProviderReply::Stream(messages) => messages,
            }))
        }
    });
    Ok(Grpc::new(Raw).max_decoding_message_size(MAX_MESSAGE_BYTES).server_streaming(service, request).await)
}
