//! The gate's AWS side. It names each request and hands it to the trial, and is the proxy for every other host.

use std::sync::Arc;

use applyrace_terraform::sandbox::Cloud;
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

use super::proxy::Authority;
use crate::api::aws::sts::{self, Principal};
use crate::api::aws::{Action, Models, NOT_EMULATED};
use crate::api::{BoxError, Streamed};
use crate::error::{Result, io};
use crate::gate::listener::{Inlet, Listener, outgoing};
use crate::gate::traffic::Counted;

/// Lambda takes an archive of 50 MB, in base64.
const MAX_BODY_BYTES: usize = 72 << 20;

pub(crate) struct Front {
    pub(crate) applier: Principal,
    /// What the proxy's certificates are signed by.
    pub(crate) ca_pem: String,
    /// Dropping it ends every connection.
    _accepting: JoinSet<()>,
}

struct Server {
    inlet: Inlet,
    models: Models,
    applier: Principal,
    authority: Authority,
}

impl Front {
    /// Serves the sandbox's network, for the program with this `secret`.
    pub(crate) fn open(cloud: &Cloud, listener: &Listener, secret: &str, applier: Principal) -> Result<Self> {
        let socket = |socket: &std::net::TcpListener| {
            socket.set_nonblocking(true).and_then(|()| TcpListener::from_std(socket.try_clone()?))
        };
        listener.accept_on(socket(&cloud.kubernetes_socket).map_err(io("listen in the sandbox"))?);
        let authority = Authority::new().map_err(std::io::Error::other).map_err(io("make the proxy's certificate"))?;
        let (ca_pem, models, mut accepting) =
            (authority.pem(), Models::open(&cloud.moto.service_models()), JoinSet::new());
        let server = Arc::new(Server { inlet: listener.inlet(secret), models, applier: applier.clone(), authority });
        accepting.spawn(server.accept(socket(&cloud.aws_socket).map_err(io("listen in the sandbox"))?));
        Ok(Self { applier, ca_pem, _accepting: accepting })
    }
}

impl Server {
    async fn accept(self: Arc<Self>, socket: TcpListener) {
        let mut connections = JoinSet::new();
        while let Ok((stream, peer)) = socket.accept().await {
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
        let busy = self.inlet.traffic().busy();
        let Some(action) = Action::of(&request, &self.models, &self.applier) else {
            // A client quotes the status line, and seldom the body.
            let (mut response, why) =
                (empty(), format!("{NOT_EMULATED}: with AWS in it, a folder runs with no network"));
            *response.status_mut() = StatusCode::FORBIDDEN;
            response.extensions_mut().insert(ReasonPhrase::try_from(why)?);
            return Ok(response);
        };
        if let Some(response) = sts::answer(&action).as_ref().and_then(outgoing) {
            return Ok(response);
        }
        request.extensions_mut().insert(Arc::new(action));
        self.inlet.hold(request, port, busy).await
    }
}
