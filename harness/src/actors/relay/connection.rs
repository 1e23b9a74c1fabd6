//! Serves the tool. It opens a connection for each provider configuration, as it would start a process for each.

use std::convert::Infallible;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::UnixListener;
use tokio::task::JoinSet;
use tonic::server::Grpc;
use tonic::{Request, Response, Status};

use super::lock;
use super::operation::TYPE_NAME;
use super::pool::{Configured, Pool, Settings};
use super::wire::{self, MAX_MESSAGE_BYTES, Method, Raw};

/// A field of the answer to `OpenEphemeralResource`.
const EPHEMERAL_RESULT: u32 = 3;

pub(super) struct Connection {
    pub(super) pool: Arc<Pool>,
    configured: Mutex<Option<Configured>>,
    restarts: u64,
}

pub(super) async fn accept(listener: UnixListener, pool: Arc<Pool>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        pool.shared.moved();
        let restarts = pool.shared.restarts.load(SeqCst);
        let connection = Arc::new(Connection { pool: pool.clone(), configured: Mutex::default(), restarts });
        let service = hyper::service::service_fn(move |request| connection.clone().serve(request));
        let mut server = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
        // Every operation that is ready has a call open.
        server.max_concurrent_streams(None);
        // A connection that fails is the tool's to report.
        connections.spawn(server.serve_connection(TokioIo::new(stream), service));
    }
}

impl Connection {
    async fn serve(
        self: Arc<Self>,
        request: http::Request<Incoming>,
    ) -> Result<http::Response<tonic::body::Body>, Infallible> {
        let path = request.uri().path().to_owned();
        self.pool.shared.moved();
        if Method::of(&path) == Method::Plumbing {
            return Ok(Status::unimplemented(path).into_http());
        }
        let service = tower::service_fn(|call: Request<Bytes>| {
            let (connection, path) = (self.clone(), path.clone());
            async move { connection.answer(path, call.into_inner()).await.map(Response::new) }
        });
        Ok(Grpc::new(Raw).max_decoding_message_size(MAX_MESSAGE_BYTES).unary(service, request).await)
    }

    async fn answer(&self, path: String, call: Bytes) -> Result<Bytes, Status> {
        match Method::of(&path) {
            method @ (Method::Plan | Method::ValidateData) => self.prelude(method, &path, call).await,
            method @ (Method::Apply | Method::ReadData) => self.operation(method, &path, call).await,
            Method::Schema => Ok(self.pool.schema.clone()),
            Method::Configure => {
                let _busy = self.pool.shared.busy();
                let message = self.pool.shared.led_to_the_gate(&self.pool.provider.address, call);
                Ok(self.configure(Settings { path, message }).await?.answer)
            }
            Method::OpenEphemeral => {
                let (_busy, resource_type) = (self.pool.shared.busy(), wire::text(&call, TYPE_NAME));
                Ok(self.pool.shared.with_dated_token(
                    &resource_type,
                    self.forward(&path, call).await?,
                    EPHEMERAL_RESULT,
                ))
            }
            Method::Other | Method::Plumbing => {
                let _busy = self.pool.shared.busy();
                self.forward(&path, call).await
            }
        }
    }

    async fn configure(&self, settings: Settings) -> Result<Configured, Status> {
        let configured = self.pool.configured(settings).await?;
        Ok(lock(&self.configured).insert(configured).clone())
    }

    /// A provider that has died is started again, so that its death reaches only the calls that it had.
    pub(super) async fn forward(&self, path: &str, call: Bytes) -> Result<Bytes, Status> {
        let (shared, configured) = (&self.pool.shared, lock(&self.configured).clone());
        if shared.restarts.load(SeqCst) != self.restarts {
            return Err(Status::cancelled("the command is over"));
        }
        let process = match configured {
            Some(Configured { process, .. }) if process.is_running() => process,
            Some(Configured { settings, .. }) => {
                let _busy = shared.busy();
                self.configure(settings).await?.process
            }
            None => self.pool.any().await?,
        };
        let status = match process.call(path, call).await {
            Ok(answer) => return Ok(answer),
            Err(status) => status,
        };
        let _busy = shared.busy();
        let Some(panic) = process.death(&status).await else { return Err(status) };
        lock(&shared.panics).extend(panic);
        Err(Status::unavailable("the provider has ended"))
    }
}
