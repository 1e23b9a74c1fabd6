//! The gate's AWS side. It names each request and hands it to the trial, and is the proxy for every other host.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use applyrace_engine::api::{BoxError, Streamed};
use applyrace_engine::error::{Result, io};
use applyrace_engine::gate::listener::{Inlet, Listener, in_this_runtime, outgoing};
use applyrace_engine::gate::traffic::Counted;
use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use http::{Method, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::ext::ReasonPhrase;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::action::AwsAction;
use crate::errors::{NOT_EMULATED, Refused};
use crate::models::Models;
use crate::proxy::Authority;
use crate::sts::{self, Principal};

/// Lambda takes an archive of 50 MB, in base64.
const MAX_BODY_BYTES: usize = 72 << 20;

/// What stands behind the listener.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Services {
    /// The emulator answers every call.
    Emulator,
    /// Callers learn who they are, and every other call is refused.
    OnlyIdentity,
}

/// The server that programs take for AWS's endpoints.
pub struct AwsListener {
    server: Arc<AwsServer>,
    /// Who applies the change.
    pub applier: Principal,
    /// What the proxy's certificates are signed by.
    pub ca_pem: String,
    /// Dropping it ends every connection.
    _accepting: JoinSet<()>,
}

struct AwsServer {
    inlet: Inlet,
    models: Models,
    applier: Principal,
    authority: Authority,
    services: Services,
    /// The ARNs of the applier, and of the roles that have been assumed.
    roles: Mutex<BTreeSet<String>>,
}

impl AwsListener {
    /// Serves on a socket of the sandbox's network, for the program with this `secret`. `service_models` is botocore's
    /// folder of them.
    pub fn open(
        socket: &std::net::TcpListener,
        service_models: &Path,
        listener: &Listener,
        secret: &str,
        applier: Principal,
        services: Services,
    ) -> Result<Self> {
        let authority = Authority::new().map_err(std::io::Error::other).map_err(io("make the proxy's certificate"))?;
        let (ca_pem, models, mut accepting) = (authority.pem(), Models::open(service_models), JoinSet::new());
        let server = Arc::new(AwsServer {
            inlet: listener.inlet(secret),
            models,
            applier: applier.clone(),
            authority,
            services,
            roles: BTreeSet::from([applier.arn.clone()]).into(),
        });
        accepting.spawn(server.clone().accept(in_this_runtime(socket)?));
        Ok(Self { server, applier, ca_pem, _accepting: accepting })
    }

    /// The ARNs that its callers have signed in as.
    pub fn roles(&self) -> BTreeSet<String> {
        self.server.roles.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Counts these among the [roles](Self::roles), for callers whose work has been taken from a cache.
    pub fn note_roles(&self, roles: BTreeSet<String>) {
        self.server.roles.lock().unwrap_or_else(PoisonError::into_inner).extend(roles);
    }
}

impl AwsServer {
    async fn accept(self: Arc<Self>, socket: TcpListener) {
        let mut connections = JoinSet::new();
        loop {
            let (stream, peer) = match socket.accept().await {
                Ok(accepted) => accepted,
                Err(cause) if cause.kind() == std::io::ErrorKind::ConnectionAborted => continue,
                // The connections stay open, so that the program does not take this for an error of its own.
                Err(cause) => {
                    self.inlet.fail(cause);
                    return std::future::pending().await;
                }
            };
            while connections.try_join_next().is_some() {}
            stream.set_nodelay(true).ok();
            connections.spawn(self.clone().serve(Counted::new(stream, self.inlet.traffic().clone()), peer.port()));
        }
    }

    /// A connection that fails is the program's to report. The future is boxed, as a tunnel is served in turn.
    fn serve(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        port: u16,
    ) -> BoxFuture<'static, ()> {
        let service = hyper::service::service_fn(move |request| self.clone().answer(request, port));
        let connection = hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service);
        connection.with_upgrades().map(drop).boxed()
    }

    async fn answer(self: Arc<Self>, request: http::Request<Incoming>, port: u16) -> Result<Streamed, BoxError> {
        let empty = || Streamed::new(Full::new(Bytes::new()).map_err(BoxError::from).boxed_unsync());
        if request.method() == Method::CONNECT {
            let acceptor = self.authority.acceptor_for(request.uri().host().unwrap_or_default())?;
            // It ends with the program, which closes the tunnel.
            tokio::spawn(async move {
                let tunnel = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
                self.serve(acceptor.accept(tunnel).await.ok()?, port).await;
                Some(())
            });
            return Ok(empty());
        }
        let (head, body) = request.into_parts();
        let mut request =
            http::Request::from_parts(head, Limited::new(body, MAX_BODY_BYTES).collect().await?.to_bytes());
        move_bucket_into_path(&mut request);
        name_the_real_region(&mut request);
        let busy = self.inlet.traffic().busy();
        let Some(action) = AwsAction::of(&request, &self.models, &self.applier) else {
            // A client quotes the status line, and seldom the body.
            let (mut response, why) =
                (empty(), format!("{NOT_EMULATED}: with AWS in it, a folder runs with no network"));
            *response.status_mut() = StatusCode::FORBIDDEN;
            response.extensions_mut().insert(ReasonPhrase::try_from(why)?);
            return Ok(response);
        };
        self.roles.lock().unwrap_or_else(PoisonError::into_inner).insert(action.principal.arn.clone());
        let refusal = || {
            (self.services == Services::OnlyIdentity)
                .then(|| Refused::not_emulated("no emulator runs here").reply_to(&action))
        };
        if let Some(response) = sts::answer(&action).or_else(refusal).as_ref().and_then(outgoing) {
            return Ok(response);
        }
        request.extensions_mut().insert(Arc::new(action));
        self.inlet.hold(request, port, busy).await
    }
}

/// A provider that does not know of `AWS_ENDPOINT_URL` names a bucket in the host, as in `logs.s3.eu-west-1.amazonaws.com`.
/// One that does puts a bucket before the gate's own address if the bucket has a dot in its name.
fn move_bucket_into_path(request: &mut http::Request<Bytes>) {
    let host = request.headers().get(http::header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let signature = request.headers().get(http::header::AUTHORIZATION).and_then(|it| it.to_str().ok());
    let is_for_s3 = signature.is_some_and(|it| it.contains("/s3/aws4_request"));
    let before_gate = host.rfind(".127.0.0.1").filter(|&start| is_for_s3 && host[..start].contains('.'));
    let before_aws = [".s3.", ".s3-"].iter().filter_map(|label| host.rfind(label)).max();
    let before_aws = before_aws
        .filter(|&start| !host[start..].starts_with(".s3-control") && host[start..].contains(".amazonaws.com"));
    let Some((bucket, rest)) = before_gate.or(before_aws).map(|start| host.split_at(start)) else { return };
    let within = request.uri().path_and_query().map_or("", |it| it.as_str());
    let within = if request.uri().path() == "/" { &within[1..] } else { within };
    if let (Ok(uri), Ok(host)) = (format!("/{bucket}{within}").parse(), rest[1..].parse()) {
        *request.uri_mut() = uri;
        request.headers_mut().insert(http::header::HOST, host);
    }
}

/// Such a bucket's calls are signed for S3's global endpoint where others' are for us-east-1, which is the same place.
fn name_the_real_region(request: &mut http::Request<Bytes>) {
    if let Some(signature) = request.headers_mut().get_mut(http::header::AUTHORIZATION)
        && let Some(named) =
            signature.to_str().ok().and_then(|it| it.replace("/aws-global/", "/us-east-1/").parse().ok())
    {
        *signature = named;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_in_the_host_becomes_the_start_of_the_path() {
        for (host, path, wanted) in [
            ("a.b.s3.eu-west-1.amazonaws.com", "/?policy", "/a.b?policy"),
            ("logs.s3.amazonaws.com", "/x/y", "/logs/x/y"),
            ("s3.eu-west-1.amazonaws.com", "/logs", "/logs"),
            ("www.example.com.127.0.0.1:4566", "/?acl", "/www.example.com?acl"),
            ("111122223333.127.0.0.1:4566", "/v20180820", "/v20180820"),
            ("111122223333.s3-control.us-east-1.amazonaws.com", "/v20180820", "/v20180820"),
        ] {
            let signed = http::Request::get(path).header("authorization", "Credential=a/1/eu-west-1/s3/aws4_request");
            let mut request = signed.header("host", host).body(Bytes::new()).unwrap();
            move_bucket_into_path(&mut request);
            assert_eq!(request.uri(), wanted);
        }
    }
}
